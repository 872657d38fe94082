//! Chart repositories, and what holds for every request: retries, redirects, limits.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::server::{Response, Server};
use super::*;
use crate::helm::store::Sha256Digest;
use crate::source::Source;

fn index(versions: &[&str], folder: &str) -> String {
    let mut index = "apiVersion: v1\nentries:\n  none:\n  web:\n  - null\n".to_owned();
    for version in versions {
        let digest = Sha256Digest::of(packed(version));
        index += &format!("  - {{version: {version}, digest: {digest}, urls: ['{folder}web-{version}.tgz']}}\n");
    }
    index
}

fn repository(versions: &[&str]) -> Server {
    let server = Server::empty();
    server.put("/index.yaml", Response::ok(index(versions, "")));
    for version in versions {
        server.put(&format!("/web-{version}.tgz"), Response::ok(packed(version)));
    }
    server
}

#[test]
fn a_run_reads_an_index_once_and_keeps_to_what_it_said() {
    let (server, charts) = (repository(&["1.0.0", "1.10", "2.0.0-rc.1"]), Charts::new(options()));
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(pull(&charts, &server.url, version("")), "1.10"));
        }
    });
    server.put("/index.yaml", Response::ok(index(&["1.11.0"], "")));
    assert_eq!(pull(&charts, &format!("{}/", server.url), version("~1.0")), "1.0.0");
    assert_eq!(server.paths(), ["/index.yaml", "/web-1.10.tgz", "/web-1.0.0.tgz"]);
}

#[test]
fn a_pinned_version_is_read_offline_and_a_range_is_asked_about_again() {
    let (server, cache) = (repository(&["1.0.0"]), tempfile::tempdir().unwrap());
    let run = |options, range| (pull(&Charts::new(options), &server.url, version(range)), server.paths().join(" "));
    let pulled = |paths: &str| ("1.0.0".to_owned(), paths.to_owned());
    assert_eq!(run(cached_in(cache.path()), "1.0.0"), pulled("/index.yaml /web-1.0.0.tgz"));
    assert_eq!(run(cached_in(cache.path()), "1.0.0"), pulled(""));
    assert_eq!(run(cached_in(cache.path()), "1.x"), pulled("/index.yaml"));
    assert_eq!(run(cached_in(cache.path()), "1.x"), pulled("/index.yaml"));

    let refreshing = HelmOptions { cache: Arc::new(Cache::new(Some(cache.path().into()), true)), ..options() };
    assert_eq!(run(refreshing, "1.0.0"), pulled("/index.yaml /web-1.0.0.tgz"));
    let stored = cache.path().join(format!("helm/public/archives/{}", Sha256Digest::of(packed("1.0.0"))));
    std::fs::write(&stored, packed("6.6.6")).unwrap();
    assert_eq!(run(cached_in(cache.path()), "1.0.0"), pulled("/index.yaml /web-1.0.0.tgz"));
    // A file where the folder should be.
    assert_eq!(run(cached_in(&stored), "1.0.0"), pulled("/index.yaml /web-1.0.0.tgz"));
}

#[test]
fn only_what_the_repository_is_known_to_lack_is_refused() {
    let server = repository(&["1.0.0", "1.2.0", "1.3.0", "1.4.0", "2.0.0"]);
    server.put("/web-1.2.0.tgz", Response::status(404)).put("/web-1.3.0.tgz", Response::ok(packed("6.6.6")));
    server.put("/web-1.4.0.tgz", Response::status(403)).put("/page/index.yaml", Response::ok("<p>note: sign in"));
    server.put("/other/index.yaml", Response::ok(r#"{"apiVersion": "v1", "entries": {}}"#));
    server.put("/loop/index.yaml", Response::redirect("/loop/index.yaml"));
    let charts = Charts::new(options());
    for (path, range, expected) in [
        ("", "1.1.0", "refused: web in http://HOST/ has no version 1.1.0 (nearest: 1.0.0, 1.2.0; latest: 2.0.0)"),
        ("", "newest", "refused: `newest` is no version or range of versions"),
        ("", "1.2.0", "refused: http://HOST/web-1.2.0.tgz is in the index, but does not exist"),
        ("/other", "", "refused: http://HOST/other has no chart web"),
        ("", "1.3.0", "unavailable: http://HOST/web-1.3.0.tgz does not match its digest"),
        ("", "1.4.0", "unavailable: HOST wants credentials (403 Forbidden)"),
        ("/page", "", "unavailable: http://HOST/page/index.yaml is no index of charts"),
        ("/absent?token=hunter2", "", "unavailable: http://HOST/absent/index.yaml was not found"),
        ("/loop", "", "unavailable: HOST redirects more than 10 times"),
    ] {
        let said = pull(&charts, &format!("http://me:hunter2@{}{path}", server.host), version(range));
        assert_eq!(said.replace(&server.host, "HOST"), expected);
    }
    assert!(pull(&charts, "s3://bucket", version("")).starts_with("unavailable: only https://"));
    assert!(pull(&charts, "https://me:hunter2/@", version("")).starts_with("refused: its repository's URL is broken"));
}

#[test]
fn an_index_may_be_compressed_and_its_urls_keep_the_repositorys_query() {
    let mut compressed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    compressed.write_all(index(&["1.0.0"], "../files/").as_bytes()).unwrap();
    let server = Server::empty();
    server.put("/a/index.yaml?key=1", Response::ok(compressed.finish().unwrap()).with("content-encoding", "gzip"));
    server.put("/files/web-1.0.0.tgz?key=1", Response::ok(packed("1.0.0")).with("content-encoding", "gzip"));
    assert_eq!(pull(&Charts::new(options()), &format!("{}/a?key=1", server.url), version("")), "1.0.0");
}

#[test]
fn an_index_is_read_in_each_form_that_helm_takes() {
    let plain = index(&["1.0.0"], "");
    let stale = plain.replace(&Sha256Digest::of(packed("1.0.0")).to_string(), &"0".repeat(64));
    let json = r#"{"entries": {"web": [null, {"version": "1.0.0", "urls": ["web-1.0.0.tgz"]}]}, "apiVersion": "v1"}"#;
    for text in [
        format!("\u{feff}{plain}"),
        format!("---\n{plain}---\n"),
        plain.replace('\n', "\r\n"),
        stale,
        format!("\u{feff}{json}"),
        "apiVersion: v1\nentries:\n  a: &a\n  - {b: &b 1.0.0, version: *b, urls: [web-1.0.0.tgz]}\n  web: *a"
            .to_owned(),
    ] {
        let server = repository(&["1.0.0"]);
        server.put("/index.yaml", Response::ok(text.clone()));
        assert_eq!(pull(&Charts::new(options()), &server.url, version("")), "1.0.0", "{text}");
    }
}

#[test]
fn an_index_may_be_larger_than_any_other_file() {
    // In a second document, since a build for tests would take long to parse that much.
    let padded = index(&["1.0.0"], "") + "---\n" + &"- a\n".repeat(17 << 20);
    let server = repository(&["1.0.0"]);
    server.put("/index.yaml", Response::ok(padded));
    assert_eq!(pull(&Charts::new(options()), &server.url, version("")), "1.0.0");
}

#[test]
fn an_ignore_file_counts_only_where_the_archive_is_unpacked_first() {
    let (server, charts) = (repository(&["1.0.0"]), Charts::new(options()));
    let files = contents(&[("Chart.yaml", "{name: web, version: 1.0.0}"), (".helmignore", "examples/")]);
    server.put("/web-1.0.0.tgz", Response::ok(archive::pack(&files).unwrap()));
    let (repository, name) = (server.url.clone(), "web".to_owned());
    let chart = RemoteChart { repository, name, wanted: version(""), is_insecure: false };
    assert!(!charts.pull(&chart).unwrap().folder.join(".helmignore").exists());
    assert!(charts.pull_as_folder(&chart).unwrap().folder.join(".helmignore").exists());
}

#[test]
fn a_passing_fault_is_tried_again() {
    let answered = AtomicUsize::new(0);
    let server = Server::start(move |_| match answered.fetch_add(1, Ordering::Relaxed) {
        0 => Some(Response::status(502)),
        1 => Some(Response::status(429).with("retry-after", "1")),
        _ => Some(Response::ok(packed("1.0.0"))),
    });
    server.put("/index.yaml", Response::ok(index(&["1.0.0"], "")));
    assert_eq!(pull(&Charts::new(options()), &server.url, version("")), "1.0.0");
    assert_eq!(server.paths().len(), 4);
}

#[test]
fn a_host_that_is_down_is_not_asked_for_every_chart() {
    let silent = Server::start(|_| None);
    let limited = Server::start(|_| Some(Response::status(429).with("retry-after", "3600")));
    let failing = Server::empty();
    failing.set_down(true);
    for (server, seconds, reason, requests) in [
        (silent, 2, "gave no answer in 2 s", 1),
        (limited, 60, "answered 429 Too Many Requests", 1),
        (failing, 60, "answered 503 Service Unavailable", 9),
    ] {
        let charts = Charts::new(HelmOptions { timeout: Duration::from_secs(seconds), ..options() });
        for number in 0..200 {
            let said = pull(&charts, &format!("{}/{number}", server.url), version("1.0.0"));
            assert_eq!(said, format!("outage: {} {reason}", server.host));
        }
        assert_eq!(server.paths().len(), requests, "{reason}");
    }
}

#[test]
fn one_broken_chart_does_not_stop_the_others() {
    let (server, charts) = (repository(&["1.0.0", "2.0.0"]), Charts::new(options()));
    server.put("/web-1.0.0.tgz", Response::status(500));
    assert!(pull(&charts, &server.url, version("1.0.0")).starts_with("outage"));
    assert_eq!(pull(&charts, &server.url, version("2.0.0")), "2.0.0");
}

#[test]
fn a_host_that_cannot_be_reached_is_no_outage() {
    // The port stays ours, as that of a connection, but nothing listens on it.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
    let host = connection.local_addr().unwrap();
    let said = pull(&Charts::new(options()), &format!("http://{host}"), version(""));
    assert!(said.starts_with(&format!("unavailable: {host} cannot be reached")), "{said}");
}

/// A host that sends these bytes to whatever it is asked, and hangs up.
fn hanging_up_after(answer: &'static str) -> std::net::SocketAddr {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.read(&mut [0; 4096]);
            let _ = stream.write_all(answer.as_bytes());
        }
    });
    host
}

#[test]
fn a_break_is_an_outage_once_the_connection_stands() {
    for (scheme, answer, kind, reason) in [
        ("http", "", "outage", "broke off its answer"),
        ("http", "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\napiVersion: v1", "outage", "broke off its answer"),
        ("http", "HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\n\r\n\x1f", "outage", "sent a broken answer"),
        ("https", "", "unavailable", "cannot be reached"),
    ] {
        let host = hanging_up_after(answer);
        let said = pull(&Charts::new(options()), &format!("{scheme}://{host}"), version(""));
        assert!(said.starts_with(&format!("{kind}: {host} {reason}")), "{said}");
    }
}

#[test]
fn a_chart_that_was_pulled_with_a_login_is_not_cached() {
    let (server, storage) = (repository(&["1.0.0"]), repository(&["1.0.0"]));
    server.put("/away/index.yaml", Response::ok(index(&["1.0.0"], &format!("{}/", storage.url))));
    server.put("/index.yaml?token=1", Response::ok(index(&["1.0.0"], &format!("{}/", storage.url))));
    let away = format!("{}/away", server.url);
    assert!(is_cached_after_pull(options(), &away));
    assert!(is_cached_after_pull(logged_in(&["other.example"]), &server.url));
    assert!(!is_cached_after_pull(logged_in(&[&server.host]), &server.url));
    assert!(!is_cached_after_pull(logged_in(&[&server.host]), &away));
    assert!(!is_cached_after_pull(logged_in(&[&storage.host]), &away));
    assert!(!is_cached_after_pull(options(), &format!("http://me:hunter2@{}/away", server.host)));
    assert!(!is_cached_after_pull(options(), &format!("{}?token=1", server.url)));
}

#[test]
fn an_archive_over_the_limit_is_refused() {
    let server = repository(&["1.0.0"]);
    server.put("/web-1.0.0.tgz", Response::ok(vec![0; (20 << 20) + 1]));
    let said = pull(&Charts::new(options()), &server.url, version(""));
    assert!(said.starts_with("refused: download limit") && said.ends_with("larger than 20 MiB"), "{said}");
}

#[test]
fn another_host_gets_no_login_and_must_be_allowed() {
    let (server, other) = (repository(&["1.0.0"]), repository(&["1.0.0"]));
    server.put("/web-1.0.0.tgz", Response::redirect(&format!("{}/web-1.0.0.tgz", other.url)));
    server.put("/away/index.yaml", Response::ok(index(&["1.0.0"], &format!("{}/", other.url))));
    for url in [server.url.clone(), format!("{}/away", server.url)] {
        assert_eq!(pull(&Charts::new(logged_in(&[&server.host])), &url, version("")), "1.0.0");
        assert!(server.requests().iter().all(|request| request.header("authorization") == BASIC));
        assert_eq!(Vec::from_iter(other.requests().iter().map(|request| request.header("authorization"))), [""]);

        let said = pull(&Charts::new(allowing(&server.host)), &url, version(""));
        assert_eq!(said, format!("unavailable: the host {} is not allowed", other.host));
        assert!(other.paths().is_empty() && !server.paths().is_empty());
    }
}

#[test]
fn a_repository_can_mirror_a_registry_and_the_urls_of_an_index() {
    let (origin, mirror) = (Server::empty(), repository(&["1.0.0+a"]));
    mirror.put("/away/index.yaml", Response::ok(index(&["1.0.0+a"], &format!("{}/", origin.url))));
    let prefixes = [format!("oci://{}/team", origin.host), origin.url.clone()];
    let mirrors = prefixes.each_ref().map(|prefix| format!("{prefix}={}", mirror.url).parse().unwrap()).into();
    let charts = Charts::new(HelmOptions { mirrors, ..options() });
    let (repository, wanted) = (format!("{}/web", prefixes[0]), Wanted::Tag("1.0.0_a".into()));
    let whole = RemoteChart { repository, name: String::new(), wanted, is_insecure: false };
    assert_eq!(charts.pull(&whole).unwrap().version, "1.0.0+a");
    assert_eq!(pull(&charts, &format!("{}/away", mirror.url), version("1.0.0")), "1.0.0+a");
    assert!(pull(&charts, &prefixes[0], Wanted::Tag("latest".into())).starts_with("unavailable"));
    assert!(origin.paths().is_empty());
}

#[test]
fn a_locked_version_counts_only_inside_the_range() {
    let server = repository(&["1.0.0", "1.1.0", "2.0.0", "2.1.0"]);
    for (range, expected) in [("1.x", "charts/web-1.0.0.tgz"), ("2.x", "charts/web-2.1.0.tgz")] {
        let listing =
            |version| format!("dependencies: [{{name: web, version: {version}, repository: '{}'}}]", server.url);
        let folder = tempfile::tempdir().unwrap();
        let files = contents(&[("Chart.yaml", &listing(range)), ("Chart.lock", &listing("1.0.0"))]);
        archive::write(&files, folder.path()).unwrap();
        let source = Source::on_disk(folder.path().canonicalize().unwrap(), "", Arc::default());
        let chart = Charts::new(options()).local(&source, "", &Default::default()).unwrap().chart;
        assert_eq!(Vec::from_iter(chart.contents.keys()), ["Chart.lock", "Chart.yaml", expected]);
    }
}
