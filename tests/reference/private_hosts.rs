//! A pull request reaches no private host that its base commit does not name. Each host here is our own, on loopback.

use crate::remote::{served, upstream, with_submodule};
use crate::server::{Response, Server};
use crate::support::{Outcome, Repo};

const REFS: &str = "/info/refs?service=git-upload-pack";

fn chart_from(url: &str) -> String {
    format!("helmCharts: [{{name: web, repo: '{url}', version: 1.0.0}}]")
}

/// It adds the kustomization `new` to a base that has the kustomization `old`.
fn pull_request(old: &str, new: &str) -> Repo {
    let repo = Repo::new(&format!("=== .gitignore\n.patchlint\n=== old/kustomization.yaml\n{old}"));
    repo.commit().write("new/kustomization.yaml", new).git(&["add", "--all"]);
    repo
}

fn check(repo: &Repo, flags: &str, proxy: &str) -> Outcome {
    let mut command =
        repo.command(&format!("check new --format json --base-ref HEAD --enable-helm --allow-remote {flags}"));
    for variable in ["ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"] {
        command.env_remove(variable);
    }
    Outcome::of(command.env("HTTP_PROXY", proxy).env("http_proxy", proxy))
}

#[track_caller]
fn is_refused(outcome: &Outcome, server: &Server) {
    let unchecked = outcome.json()["unchecked"].to_string();
    assert!(unchecked.contains("it is private") && unchecked.contains("--allow-host"), "{outcome:?}");
    assert_eq!((outcome.status, server.paths()), (0, Vec::new()), "{outcome:?}");
}

#[test]
fn a_new_private_host_is_not_contacted_in_any_spelling() {
    let server = Server::empty();
    let port = server.host.rsplit(':').next().unwrap();
    let mention = format!("configMapGenerator: [{{name: a, literals: ['API={}']}}]", server.url);
    for host in ["127.0.0.1", "localhost", "0x7f.1", "2130706433", "[::ffff:127.0.0.1]"] {
        let url = format!("http://{host}:{port}");
        for new in [chart_from(&url), format!("resources: ['{url}/a.yaml']"), format!("resources: ['{url}/a/b.git']")] {
            is_refused(&check(&pull_request(&mention, &new), "", ""), &server);
        }
    }
    for new in
        [chart_from(&format!("oci://{}/a", server.host)), format!("resources: ['ssh://git@{}/a/b']", server.host)]
    {
        is_refused(&check(&pull_request(&mention, &new), "", ""), &server);
    }
}

#[test]
fn the_base_a_mirror_or_a_flag_lets_it_through() {
    let server = Server::empty();
    let (unrelated, new) = ("resources: []".to_owned(), chart_from(&server.url));
    for (old, flags) in [
        (chart_from(&format!("{}/other", server.url)), String::new()),
        (unrelated.clone(), format!("--chart-mirror oci://charts.invalid={}/mirror", server.url)),
        (unrelated, "--allow-host 127.0.0.1".to_owned()),
    ] {
        let outcome = check(&pull_request(&old, &new), &flags, "");
        assert_eq!(server.paths(), ["/index.yaml"], "{outcome:?}");
    }
}

#[test]
fn a_named_host_cannot_lead_to_another() {
    let (named, other) = (Server::empty(), Server::empty());
    let index = format!("{{apiVersion: v1, entries: {{web: [{{version: 1.0.0, urls: ['{}/a.tgz']}}]}}}}", other.url);
    named.put("/listed/index.yaml", Response::ok(index));
    for path in ["/moved/index.yaml", "/a.yaml", &format!("/a/b.git{REFS}")] {
        named.put(path, Response::redirect(&format!("{}{path}", other.url)));
    }
    let challenge = Response::status(401).with("www-authenticate", &format!("Bearer realm={}", other.url));
    named.put("/v2/team/web/manifests/1.0.0", challenge);
    let outer = with_submodule(&upstream(), &other.url);
    for new in [
        chart_from(&format!("{}/listed", named.url)),
        chart_from(&format!("{}/moved", named.url)),
        chart_from(&format!("oci://{}/team", named.host)),
        format!("resources: ['{}/a.yaml']", named.url),
        format!("resources: ['{}/a/b.git']", named.url),
        format!("resources: ['file://{}//apps/apps/web']", outer.root().display()),
    ] {
        is_refused(&check(&pull_request(&chart_from(&named.url), &new), "", ""), &other);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_schema_does_not_make_helm_contact_it() {
    let server = Server::empty();
    let repo = pull_request("resources: []", "helmCharts: [{name: web}]");
    repo.write("new/charts/web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    repo.write("new/charts/web/values.yaml", "{}");
    repo.write("new/charts/web/values.schema.json", format!(r#"{{"$ref": "{}/a.json"}}"#, server.url));
    is_refused(&check(&repo, "", ""), &server);
}

#[test]
fn a_repository_that_has_moved_between_named_hosts_is_fetched() {
    let (inner, front) = (upstream(), Server::empty());
    let behind = served(&inner);
    let by_name = behind.url.replace("127.0.0.1", "localhost");
    front.put(&format!("/moved{REFS}"), Response::redirect(&format!("{by_name}{REFS}")));
    let outer = with_submodule(&inner, &format!("{}/moved", front.url));
    let old = format!("resources: ['{}/a.yaml', '{by_name}/a.yaml']", front.url);
    let repo = pull_request(&old, &format!("resources: ['file://{}//apps/apps/web']", outer.root().display()));
    assert_eq!(check(&repo, "", "").targets(), ["new rendered"]);
}

#[test]
fn a_proxy_on_a_private_address_is_used_but_not_asked_for_a_private_name() {
    let proxy = Server::empty();
    let by_name = proxy.url.replace("127.0.0.1", "localhost");
    check(&pull_request("resources: []", &chart_from("http://charts.invalid")), "", &by_name);
    assert_eq!(proxy.paths(), ["http://charts.invalid/index.yaml"]);
    check(&pull_request("resources: []", "resources: ['http://git.invalid/a/b.git']"), "", &by_name);
    assert_eq!(proxy.paths(), [0, 1].map(|_| format!("http://git.invalid/a/b.git{REFS}")));
    is_refused(&check(&pull_request("resources: []", &chart_from("http://a.localhost")), "", &by_name), &proxy);
}
