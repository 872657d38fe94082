//! OCI registries.

use std::collections::HashMap;

use serde_json::json;

use super::server::{Response, Server};
use super::*;
use crate::helm::store::Sha256Digest;

const HELM_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const FLUX_LAYER: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";

/// Each layer as its type and the version of its chart.
fn manifest(layers: &[(&str, &str)]) -> String {
    let layer = |(kind, version): &(&str, &str)| json!({"mediaType": kind, "digest": format!("sha256:{}", Sha256Digest::of(packed(version)))});
    json!({"layers": Vec::from_iter(layers.iter().map(layer))}).to_string()
}

fn blob(version: &str) -> String {
    format!("/v2/team/web/blobs/sha256:{}", Sha256Digest::of(packed(version)))
}

/// It answers `challenge` to a request without the `Authorization` header `pass`.
fn guarded(pass: &'static str, challenge: &str) -> (Server, String) {
    let mut paths = HashMap::new();
    for version in ["1.0.0", "1.1.0+b", "v1.2.0", "2.0.0-beta.1", "2.0.0-rc.1"] {
        let manifest = manifest(&[(HELM_LAYER, version)]);
        for name in [version.replace('+', "_"), format!("sha256:{}", Sha256Digest::of(&manifest))] {
            paths.insert(format!("/v2/team/web/manifests/{name}"), Response::ok(manifest.clone()));
        }
        paths.insert(blob(version), Response::ok(packed(version)));
    }
    let first = Response::ok(r#"{"tags": ["1.0.0", "9", "latest", "2.0.0-beta.1", "2.0.0-rc.1"]}"#);
    paths.insert("/v2/team/web/tags/list".into(), first.with("link", r#"</v2/team/web/tags/list?last=a>; rel="next""#));
    paths.insert("/v2/team/web/tags/list?last=a".into(), Response::ok(r#"{"tags": ["1.1.0_b", "v1.2.0"]}"#));
    let refusal = Response::status(401).with("www-authenticate", challenge);
    let server = Server::start(move |request| match paths.get(&request.path) {
        _ if request.header("authorization") != pass => Some(refusal.clone()),
        found => found.cloned().or(Some(Response::status(404))),
    });
    let address = format!("oci://{}/team", server.host);
    (server, address)
}

fn registry() -> (Server, String) {
    guarded("", "")
}

fn digest_of(version: &str) -> Wanted {
    Wanted::Digest(format!("sha256:{}", Sha256Digest::of(manifest(&[(HELM_LAYER, version)]))))
}

#[test]
fn a_chart_is_found_by_tag_digest_or_range() {
    let ((server, address), charts) = (registry(), Charts::new(options()));
    let filtered = Wanted::Semver { range: ">=0.0.0-0".into(), filter: "beta".into() };
    for (wanted, expected) in [
        (version("1.1.0+b"), "1.1.0+b"),
        (Wanted::Tag("1.1.0_b".into()), "1.1.0+b"),
        (digest_of("1.0.0"), "1.0.0"),
        (version(""), "v1.2.0"),
        (version("~1.1"), "1.1.0+b"),
        (version(">=0.0.0-0"), "2.0.0-rc.1"),
        (Wanted::Semver { range: "1.2.0".into(), filter: String::new() }, "v1.2.0"),
        (filtered, "2.0.0-beta.1"),
    ] {
        assert_eq!(pull(&charts, &address, wanted), expected);
    }
    assert_eq!(server.paths().iter().filter(|path| path.contains("/tags/")).count(), 2);
}

#[test]
fn the_chart_layer_counts_or_else_the_first_archive() {
    let ((server, address), charts) = (registry(), Charts::new(options()));
    for (tag, layers, expected) in [
        ("both", [(FLUX_LAYER, "1.0.0"), (HELM_LAYER, "v1.2.0")], "v1.2.0"),
        ("flux", [("text/plain", "v1.2.0"), (FLUX_LAYER, "1.0.0")], "1.0.0"),
        ("text", [("text/plain", "1.0.0"); 2], "holds no chart"),
    ] {
        server.put(&format!("/v2/team/web/manifests/{tag}"), Response::ok(manifest(&layers)));
        assert!(pull(&charts, &address, Wanted::Tag(tag.into())).ends_with(expected), "{tag}");
    }
}

#[test]
fn an_image_index_leads_to_its_chart() {
    let ((server, address), charts) = (registry(), Charts::new(options()));
    let image = manifest(&[("application/vnd.oci.image.layer.v1.tar+gzip", "1.0.0")]);
    let digests = [&image, &manifest(&[(HELM_LAYER, "v1.2.0")])].map(|it| format!("sha256:{}", Sha256Digest::of(it)));
    server.put(&format!("/v2/team/web/manifests/{}", digests[0]), Response::ok(image));
    let index = json!({"manifests": digests.map(|digest| json!({"digest": digest}))});
    server.put("/v2/team/web/manifests/3.0.0", Response::ok(index.to_string()));
    assert_eq!(pull(&charts, &address, version("3.0.0")), "v1.2.0");
}

#[test]
fn a_revision_is_a_digest_a_tag_or_a_range_and_may_be_no_chart() {
    let ((server, address), charts) = (registry(), Charts::new(options()));
    for (tag, layer) in [("stable", HELM_LAYER), ("1.1", HELM_LAYER), ("manifests", FLUX_LAYER)] {
        server.put(&format!("/v2/team/web/manifests/{tag}"), Response::ok(manifest(&[(layer, "1.0.0")])));
    }
    let Wanted::Digest(digest) = digest_of("v1.2.0") else { unreachable!() };
    for (revision, expected) in [
        ("stable", "1.0.0"),
        ("1.1", "1.0.0"),
        ("1.1.x", "1.1.0+b"),
        (&digest, "v1.2.0"),
        ("stabel", "refused: "),
        ("manifests", "unavailable: the artifact"),
    ] {
        let said = pull(&charts, &address, Wanted::Revision(revision.into()));
        assert!(said.starts_with(expected), "{revision}: {said}");
    }
}

#[test]
fn what_is_missing_is_refused_and_what_is_corrupt_is_unavailable() {
    let ((server, address), charts) = (registry(), Charts::new(options()));
    server.put(&blob("1.0.0"), Response::ok(packed("6.6.6")));
    let Wanted::Digest(swapped) = digest_of("v1.2.0") else { unreachable!() };
    server.put(&format!("/v2/team/web/manifests/{swapped}"), Response::ok(manifest(&[(HELM_LAYER, "1.1.0+b")])));
    for (path, wanted, start, end) in [
        ("", version("1.0.5"), "refused", "web has no version 1.0.5 (nearest: 1.0.0, 1.1.0+b; latest: v1.2.0)"),
        ("", version("3.x"), "refused", "web has no version 3.x (latest: v1.2.0)"),
        ("/absent", version("1.0.0"), "refused: there is no chart", "/team/absent/web"),
        ("", digest_of("7.0.0"), "refused", ""),
        ("", Wanted::Digest("sha256:../a".into()), "refused", "is no SHA-256 digest"),
        ("", Wanted::Tag("../tags/list".into()), "refused", "is no OCI tag"),
        ("/a b", version(""), "refused", "is no address of an OCI repository"),
        ("", version("1.0.0"), "unavailable", "does not match its digest"),
        ("", digest_of("v1.2.0"), "unavailable", "does not match its digest"),
    ] {
        let said = pull(&charts, &format!("{address}{path}"), wanted);
        assert!(said.starts_with(start) && said.ends_with(end), "{said}");
    }
}

#[test]
fn a_tag_that_is_no_version_is_asked_about_in_each_run() {
    let ((server, address), cache) = (registry(), tempfile::tempdir().unwrap());
    let run = |wanted| pull(&Charts::new(cached_in(cache.path())), &address, wanted);
    for version in ["1.0.0", "v1.2.0"] {
        server.put("/v2/team/web/manifests/latest", Response::ok(manifest(&[(HELM_LAYER, version)])));
        assert_eq!(run(Wanted::Tag("latest".into())), version);
    }
    server.paths();
    for _ in 0..2 {
        assert_eq!([run(Wanted::Tag("1.0.0".into())), run(digest_of("v1.2.0"))], ["1.0.0", "v1.2.0"]);
    }
    let paths = server.paths();
    assert!(paths.len() == 2 && paths.iter().all(|path| path.contains("/manifests/")), "{paths:?}");
}

#[test]
fn a_basic_challenge_gets_the_hosts_login_and_its_storage_does_not() {
    let (server, address) = guarded(BASIC, r#"Basic realm="charts""#);
    let said = pull(&Charts::new(options()), &address, version("1.0.0"));
    assert_eq!(said, format!("unavailable: {} wants credentials (401 Unauthorized)", server.host));

    let storage = Server::start(|_| Some(Response::ok(packed("1.0.0"))));
    server.put(&blob("1.0.0"), Response::redirect(&storage.url));
    assert_eq!(pull(&Charts::new(logged_in(&[&server.host])), &address, version("1.0.0")), "1.0.0");
    assert_eq!(storage.requests()[0].header("authorization"), "");
}

#[test]
fn a_token_host_gets_only_its_own_login_and_must_be_allowed() {
    let realm = Server::start(|request| match request.header("authorization") {
        BASIC => Some(Response::ok(r#"{"access_token": "granted"}"#)),
        _ => Some(Response::status(401)),
    });
    let (server, address) = guarded("Bearer granted", &format!(r#"Bearer realm="{}/t",service="a, b""#, realm.url));
    let run = |options| pull(&Charts::new(options), &address, version("1.x"));

    assert_eq!(run(logged_in(&[&realm.host])), "v1.2.0");
    assert_eq!(realm.paths(), ["/t?service=a%2C+b&scope=repository%3Ateam%2Fweb%3Apull"]);
    assert_eq!(run(allowing(&server.host)), format!("unavailable: the host {} is not allowed", realm.host));
    assert!(realm.paths().is_empty());
    let said = run(logged_in(&[&server.host]));
    assert_eq!(said, format!("unavailable: {} wants credentials (401 Unauthorized)", realm.host));
}

#[test]
fn only_a_chart_that_anyone_gets_a_token_for_is_cached() {
    let realm = Server::start(|_| Some(Response::ok(r#"{"token": "granted"}"#)));
    let (_server, address) = guarded("Bearer granted", &format!("Bearer realm={}", realm.url));
    assert!(is_cached_after_pull(options(), &address));
    assert!(!is_cached_after_pull(logged_in(&[&realm.host]), &address));
    let (server, address) = guarded(BASIC, "Basic");
    assert!(!is_cached_after_pull(logged_in(&[&server.host]), &address));
}

#[test]
fn an_expired_login_does_not_hide_a_public_chart() {
    let realm = Server::start(|request| match request.header("authorization") {
        "" => Some(Response::ok(r#"{"token": "public"}"#)),
        _ => Some(Response::status(403)),
    });
    let (_server, address) = guarded("Bearer public", &format!("bearer realm={}", realm.url));
    assert_eq!(pull(&Charts::new(logged_in(&[&realm.host])), &address, version("1.0.0")), "1.0.0");
}

#[test]
fn an_index_or_a_mirror_can_lead_to_a_registry() {
    let ((_server, address), repository) = (registry(), Server::empty());
    let index = format!("{{apiVersion: v1, entries: {{web: [{{version: 1.0.0, urls: ['{address}/web:1.0.0']}}]}}}}");
    repository.put("/index.yaml", Response::ok(index));
    assert_eq!(pull(&Charts::new(options()), &repository.url, version("")), "1.0.0");

    let mirrors = vec![format!("{}={address}", repository.url).parse().unwrap()];
    assert_eq!(pull(&Charts::new(HelmOptions { mirrors, ..options() }), &repository.url, version("1.2.0")), "v1.2.0");
    assert_eq!(repository.paths(), ["/index.yaml"]);
}
