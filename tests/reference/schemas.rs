//! Charts whose values.schema.json refers to URLs, which helm would fetch on its own.

use crate::registry::Registry;
use crate::server::{Response, Server};
use crate::support::{Outcome, Repo};

fn with_schema(schema: &str) -> Repo {
    Repo::new(&format!(
        "=== charts/web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}
=== charts/web/values.yaml\n{{}}
=== charts/web/templates/a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: web}}}}
=== charts/web/values.schema.json\n{schema}"
    ))
}

fn build(repo: &Repo, values: &str, flags: &str) -> Outcome {
    repo.write("kustomization.yaml", format!("helmCharts: [{{name: web, valuesInline: {{{values}}}}}]"));
    repo.run(&format!("build --enable-helm {flags}"))
}

#[track_caller]
fn fails(outcome: Outcome, cause: &str) {
    assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
}

/// `/a/root.json` wants `replicas` to be what `/a/types.json` calls a count.
fn schema_host() -> Server {
    let server = Server::empty();
    server.put("/a/root.json", Response::ok(r#"{"properties": {"replicas": {"$ref": "types.json#/$defs/count"}}}"#));
    server.put("/a/types.json", Response::ok(r#"{"$defs": {"count": {"type": "integer"}}}"#));
    server
}

#[test]
#[ignore = "needs helm"]
fn a_remote_schema_refuses_values_also_while_its_host_is_down() {
    let server = schema_host();
    let repo = with_schema(&format!(r#"{{"$ref": "{}/a/root.json"}}"#, server.url));
    assert_eq!(build(&repo, "replicas: 2", "").status, 0);
    assert_eq!(server.paths(), ["/a/root.json", "/a/types.json"]);
    server.put("/a/types.json", Response::ok(r#"{"$defs": {"count": {"type": "string"}}}"#));
    fails(build(&repo, "replicas: 2", ""), "want string");
    server.set_down(true);
    fails(build(&repo, "replicas: []", ""), "want string");
}

#[test]
#[ignore = "needs helm"]
fn a_schema_is_fetched_only_from_an_allowed_host_or_its_mirror() {
    let (server, allowed, mirror) = (schema_host(), Server::empty(), schema_host());
    let (url, flags) = (&server.url, format!("--allow-host {}", allowed.host));
    allowed.put("/moved.json", Response::redirect(&format!("{url}/a/root.json")));
    allowed.put("/outer.json", Response::ok(format!(r#"{{"$ref": "{url}/a/root.json"}}"#)));
    for schema in [
        format!(r#"{{"$ref": "{url}/a/root.json"}}"#),
        format!(r#"{{"$schema": "{url}/a/root.json"}}"#),
        format!(r#"{{"$id": "{url}/a/own.json", "allOf": [{{"$ref": "root.json"}}]}}"#),
        format!(r#"{{"$ref": "{}/moved.json"}}"#, allowed.url),
        format!(r#"{{"$ref": "{}/outer.json"}}"#, allowed.url),
    ] {
        fails(build(&with_schema(&schema), "replicas: 2", &flags), &format!("{} is not allowed", server.host));
    }
    let repo = with_schema(&format!(r#"{{"$ref": "{url}/a/root.json"}}"#));
    fails(build(&repo, "replicas: []", &format!("{flags} --chart-mirror {url}={}", mirror.url)), "want integer");
    assert_eq!(server.paths(), [""; 0]);
}

#[test]
#[ignore = "needs helm"]
fn what_a_schema_holds_itself_or_never_uses_needs_no_host() {
    let server = Server::empty();
    let schema = r##"{
        "$schema": "http://json-schema.org/draft-07/schema#", "$id": "URL/own.json",
        "properties": {"a": {"$ref": "own.json#/definitions/list"}, "b": {"$ref": "URL/part.json"}},
        "definitions": {
            "list": {"type": "array"},
            "part": {"$id": "part.json", "items": [{"$ref": "#/definitions/n"}], "definitions": {"n": {"type": "integer"}}},
            "unused": {"$ref": "URL/absent.json"}
        }}"##;
    let (repo, flags) = (with_schema(&schema.replace("URL", &server.url)), "--allow-host other.example");
    let outcome = build(&repo, "a: [], b: [1]", flags);
    assert_eq!(outcome.status, 0, "{outcome:?}");
    fails(build(&repo, "a: 1", flags), "want array");
    fails(build(&repo, "b: [[]]", flags), "want integer");
    assert_eq!(server.paths(), [""; 0]);
}

#[test]
#[ignore = "needs helm"]
fn no_schema_makes_helm_open_a_file_outside_the_chart() {
    let outside = Repo::new("=== a.json\n{\"const\": \"hunter2\", \"$defs\": {\"a\": {\"const\": \"hunter2\"}}}");
    let deep = "[".repeat(200) + &"]".repeat(200);
    for (schema, cause) in [
        (r#"{"$ref": "URL"}"#.to_owned(), "helm cannot read"),
        ("\u{feff}{\"$ref\": \"URL\"}".to_owned(), "helm cannot read"),
        (format!(r#"{{"$ref": "URL", "default": {deep}}}"#), "it cannot be read"),
        (r#"{"$ref": "URL", "default": 1e999}"#.to_owned(), "it cannot be read"),
        (r#"{"$ref": "URL", "title": "\ud800"}"#.to_owned(), "it cannot be read"),
        (r#"{"$ref": "URL",}"#.to_owned(), "it is no JSON"),
        (r##"{"$id": "URL", "allOf": [{"$ref": "#/$defs/a"}]}"##.to_owned(), "not found"),
    ] {
        let schema = schema.replace("URL", &format!("file://{}/a.json", outside.root().display()));
        let outcome = build(&with_schema(&schema), "a: 1", "");
        assert!(!format!("{outcome:?}").contains("hunter2"), "{outcome:?}");
        fails(outcome, cause);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_schema_that_helm_reads_or_never_opens_fails_nothing() {
    let repo = with_schema("{}");
    repo.write("charts/web/values.schema.json", b"\xef\xbb\xbf{\"title\": \"caf\xe9\", \"maxProperties\": 1}");
    assert_eq!(build(&repo, "a: 1", "").status, 0);
    fails(build(&repo, "a: 1, b: 2", ""), "maxProperties");

    repo.add(
        "=== charts/web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, condition: hasDb}]}
=== charts/web/values.schema.json\n{}
=== charts/web/charts/db/Chart.yaml\n{apiVersion: v2, name: db, version: 1.0.0}
=== charts/web/charts/db/values.schema.json\n{broken",
    );
    assert_eq!(build(&repo, "hasDb: false", "").status, 0);
    fails(build(&repo, "hasDb: true", ""), "it is no JSON");
}

#[test]
#[ignore = "needs helm"]
fn a_document_behind_a_token_is_not_cached() {
    let server = Server::start(|_| Some(Response::ok("{}")));
    for (query, is_cached) in [("", true), ("?token=1", false)] {
        let repo = with_schema(&format!(r#"{{"$ref": "{}/a.json{query}"}}"#, server.url));
        assert_eq!(build(&repo, "a: 1", "").status, 0);
        assert_eq!(repo.root().join(".patchlint/cache").exists(), is_cached);
    }
}

#[test]
#[ignore = "needs helm"]
fn the_schema_of_a_packed_subchart_is_held_to_the_same_hosts() {
    let (server, registry) = (schema_host(), Registry::http());
    registry.publish("part", "1.0.0", &format!("=== values.schema.json\n{{\"$ref\": \"{}/a/root.json\"}}", server.url));
    let repo = with_schema("{}");
    repo.write("charts/web/charts/.keep", "");
    registry.helm(&format!("pull part --repo {} -d {}/charts/web/charts", registry.url, repo.root().display()));
    fails(build(&repo, "part: {replicas: []}", "--allow-host other.example"), "is not allowed");
    assert_eq!(server.paths(), [""; 0]);
    fails(build(&repo, "part: {replicas: []}", ""), "want integer");
}
