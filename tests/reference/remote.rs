//! Bases in a local git repository, and files from a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::answer::Answer;
use crate::server::{Response, Server};
use crate::support::{Outcome, Repo};

const SETTINGS: &str = "apiVersion: v1\ndata:\n  level: one\nkind: ConfigMap\nmetadata:\n  name: settings\n";

/// A repository whose tag `v1` says `one`, and whose head says `two`.
pub fn upstream() -> Repo {
    let repo = Repo::new(
        "=== apps/web/kustomization.yaml\nresources: [../base]\n=== apps/base/kustomization.yaml\nresources: [settings.yaml]",
    );
    repo.write("apps/base/settings.yaml", SETTINGS).commit().git(&["tag", "v1"]);
    repo.edit("apps/base/settings.yaml", "one", "two").commit();
    repo
}

fn git_url(upstream: &Repo, query: &str) -> String {
    format!("file://{}//apps/web{query}", upstream.root().display())
}

fn listing(url: &str) -> Repo {
    Repo::new(&format!("=== kustomization.yaml\nresources:\n- {url}"))
}

/// Goes to the test's own server whatever proxy the machine has.
fn build(repo: &Repo, flags: &str) -> Outcome {
    Outcome::of(repo.command(&format!("build {flags}")).env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1"))
}

/// Answers one request, and returns its address.
fn serve_once(status: &'static str, body: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
        let _ =
            write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}", body.len());
    });
    address
}

#[test]
fn a_git_base_is_fetched_once_and_then_read_offline() {
    let upstream = upstream();
    let repo = listing(&git_url(&upstream, "?ref=v1"));
    assert_eq!(repo.check("").targets(), [". skipped"]);
    assert_eq!(build(&repo, "--allow-remote").stdout, SETTINGS);
    drop(upstream);
    assert_eq!(build(&repo, "").stdout, SETTINGS);
    assert_eq!(repo.check("").targets(), [". rendered"]);
}

#[test]
fn a_moving_ref_is_fetched_again_only_on_request() {
    let upstream = upstream();
    let repo = listing(&git_url(&upstream, ""));
    assert!(build(&repo, "--allow-remote").stdout.contains("two"));
    upstream.edit("apps/base/settings.yaml", "two", "three").commit();
    assert!(build(&repo, "--allow-remote").stdout.contains("two"));
    assert!(build(&repo, "--allow-remote --refresh-remote").stdout.contains("three"));
}

#[test]
#[ignore = "needs kustomize"]
fn a_git_base_renders_as_in_kustomize() {
    let upstream = upstream();
    for query in ["", "?ref=v1", "?version=main&timeout=90", &format!("?ref={}", upstream.git(&["rev-parse", "v1"]))] {
        let url = git_url(&upstream, query);
        let repo = listing(&format!("{url}\nnamePrefix: p-\nbuildMetadata: [originAnnotations]"));
        for target in [".", &url] {
            let theirs = Answer::of_kustomize(&repo, target);
            assert!(matches!(theirs, Answer::Built(_)), "{theirs:?}");
            assert_eq!(theirs.difference(&Answer::of_patchlint(&repo, &format!("{target} --allow-remote"))), None);
        }
    }
}

#[test]
fn a_bad_ref_is_refused_at_its_line() {
    let upstream = upstream();
    for (query, cause) in [("?ref=--dry-run", "must not start with `-`"), ("?ref=absent", "cannot fetch")] {
        let outcome = build(&listing(&git_url(&upstream, query)), "--allow-remote");
        assert!(outcome.stderr.contains("kustomization.yaml:2") && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn a_host_cannot_pass_for_an_option() {
    for url in ["ssh://-V/team/infra", "git@-V:team/infra.git"] {
        let outcome = build(&listing(url), "--allow-remote");
        assert!(outcome.status == 2 && outcome.stderr.contains("must not start with `-`"), "{outcome:?}");
    }
}

#[test]
fn an_http_file_is_fetched_once_and_then_read_offline() {
    for path in ["settings.yaml", "releases/latest/manifest"] {
        let repo = listing(&format!("http://{}/{path}", serve_once("200 OK", SETTINGS)));
        assert_eq!(repo.check("").targets(), [". skipped"]);
        assert_eq!(build(&repo, "--allow-remote").stdout, SETTINGS);
        assert_eq!(build(&repo, "").stdout, SETTINGS);
    }
}

#[test]
fn a_failed_download_shows_no_token_and_is_not_cached() {
    let repo = listing(&format!("http://{}/settings.yaml?token=hunter2", serve_once("404 Not Found", "")));
    let outcome = build(&repo, "--allow-remote");
    assert!(outcome.stderr.contains("404") && !outcome.stderr.contains("hunter2"), "{outcome:?}");
    assert_eq!(repo.check("").targets(), [". skipped"]);
}

#[test]
fn a_silent_server_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let outcome =
        build(&listing(&format!("http://{}/a.yaml", silent.local_addr().unwrap())), "--allow-remote --fetch-timeout 1");
    assert!(outcome.status == 2 && outcome.stderr.contains("timed out"), "{outcome:?}");
}

#[test]
fn https_opens_with_a_tls_handshake() {
    const HANDSHAKE_RECORD: u8 = 0x16;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let repo = listing(&format!("https://{}/a.yaml", listener.local_addr().unwrap()));
    let outcome = build(&repo, "--allow-remote --fetch-timeout 3");
    assert!(outcome.status == 2 && outcome.stderr.contains("cannot fetch"), "{outcome:?}");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(BufReader::new(listener.accept().unwrap().0).fill_buf().unwrap()[0], HANDSHAKE_RECORD);
}

#[test]
fn a_file_that_moves_to_a_branch_is_not_routine() {
    let server = Server::start(|request| Some(Response::ok(SETTINGS.replace("one", &request.path))));
    for (revision, is_routine) in [("v1.0.1", true), ("main", false)] {
        let repo = listing(&format!("{}/v1.0.0/settings.yaml", server.url));
        repo.commit().edit("kustomization.yaml", "v1.0.0", revision);
        let report = repo.check("--base-ref HEAD --allow-remote").json();
        assert_eq!(report["routine"], is_routine, "{report}");
    }
}

#[test]
fn only_an_allowed_host_is_contacted() {
    let (allowed, other) = (Server::empty(), Server::start(|_| Some(Response::ok(SETTINGS))));
    let flags = format!("--allow-remote --allow-host {}", allowed.host);
    for path in ["settings.yaml", "team/infra", "team/infra.git//apps?ref=v1"] {
        let outcome = listing(&format!("{}/{path}", other.url)).check(&flags);
        assert!(outcome.targets() == [". skipped"] && outcome.stdout.contains("--allow-host"), "{outcome:?}");
    }

    allowed.put("/settings.yaml", Response::redirect(&other.url));
    let refs = "/team/infra.git/info/refs?service=git-upload-pack";
    allowed.put(refs, Response::redirect(&format!("{}{refs}", other.url)));
    for path in ["settings.yaml", "team/infra.git"] {
        let outcome = build(&listing(&format!("{}/{path}", allowed.url)), &flags);
        assert!(outcome.status == 2 && outcome.stderr.contains("is not allowed"), "{outcome:?}");
    }
    assert!(other.paths().is_empty());

    let flags = format!("{flags} --allow-host {}", other.host);
    assert_eq!(build(&listing(&format!("{}/settings.yaml", allowed.url)), &flags).stdout, SETTINGS);
}

/// Commits `inner` as the submodule `apps` of a new repository.
pub fn with_submodule(inner: &Repo, url: &str) -> Repo {
    let outer = Repo::new(&format!("=== .gitmodules\n[submodule \"apps\"]\npath = apps\nurl = {url}"));
    let link = format!("160000,{},apps", inner.git(&["rev-parse", "HEAD"]));
    outer.commit().git(&["update-index", "--add", "--cacheinfo", &link]);
    outer.git(&["commit", "--quiet", "--message=link"]);
    outer
}

/// Over git's plain-file protocol.
pub fn served(repo: &Repo) -> Server {
    repo.git(&["update-server-info"]);
    let folder = repo.root().join(".git");
    Server::start(move |request| {
        let file = std::fs::read(folder.join(&request.path.split('?').next().unwrap()[1..]));
        Some(file.map_or(Response::status(404), Response::ok))
    })
}

#[test]
fn a_submodule_at_any_depth_is_fetched_only_from_an_allowed_host() {
    let inner = upstream();
    let inner_server = served(&inner);
    let middle = with_submodule(&inner, &inner_server.url);
    let middle_server = served(&middle);
    let outer = with_submodule(&middle, &middle_server.url);
    let repo = listing(&format!("file://{}//apps/apps/apps/web", outer.root().display()));

    let outcome = build(&repo, &format!("--allow-remote --allow-host {}", middle_server.host));
    assert!(outcome.stderr.contains(&format!("{} is not allowed", inner_server.host)), "{outcome:?}");
    assert!(inner_server.paths().is_empty());
    let outcome = build(&repo, "--allow-remote");
    assert!(outcome.stdout.contains("level: two"), "{outcome:?}");
}
