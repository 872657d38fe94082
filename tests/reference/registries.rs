//! Pull requests whose charts come from a real chart repository and a real OCI registry.

use crate::registry::{PASSWORD, Registry, USER};
use crate::server::{Response, Server};
use crate::support::{Outcome, Repo, text};

const CHECK: &str = "--enable-helm --base-ref HEAD";

fn deployment(label: &str, replicas: u32) -> String {
    format!(
        "=== values.yaml\n{{}}\n=== templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {label}}}}}
  template:
    metadata: {{labels: {{app: {label}}}}}
    spec: {{containers: [{{name: web, image: web}}]}}"
    )
}

/// 1.1.0 adds a replica, and 2.0.0 changes the selector.
fn stocked(registry: Registry) -> Registry {
    for (version, label, replicas) in [("1.0.0", "web", 1), ("1.1.0", "web", 2), ("2.0.0", "site", 2)] {
        registry.publish("web", version, &deployment(label, replicas));
    }
    registry
}

fn using(url: &str, version: &str) -> Repo {
    let repo = Repo::new(&format!(
        "=== .gitignore\n.patchlint/cache\n=== app/kustomization.yaml
helmCharts:
- name: web
  repo: {url}
  version: '{version}'
  releaseName: web
  namespace: shop"
    ));
    repo.commit();
    repo
}

/// From 1.0.0.
fn bumped(url: &str, version: &str) -> Repo {
    let repo = using(url, "1.0.0");
    repo.edit("app/kustomization.yaml", "1.0.0", version);
    repo
}

fn changed_fields(outcome: &Outcome) -> Vec<String> {
    outcome.each("changes", |it| format!("{} {}", text(&it["fields"][0]["path"]), it["fields"][0]["after"]))
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_bump_pulls_both_versions_once_and_a_warm_cache_needs_no_network() {
    for registry in Registry::both().map(stocked) {
        let repo = bumped(&registry.url, "1.1.0");
        let cold = repo.check(CHECK);
        assert_eq!((cold.status, changed_fields(&cold)), (0, vec!["spec.replicas 2".to_owned()]), "{cold:?}");
        assert_eq!(registry.downloads(), ["web-1.0.0", "web-1.1.0"]);

        assert_eq!(repo.check(CHECK).stdout, cold.stdout);
        assert_eq!(registry.server.paths(), [""; 0]);

        assert_eq!(repo.check(&format!("{CHECK} --refresh-remote")).stdout, cold.stdout);
        assert_eq!(registry.downloads(), ["web-1.0.0", "web-1.1.0"]);
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_bump_that_changes_a_selector_is_refused() {
    for registry in Registry::both().map(stocked) {
        let outcome = bumped(&registry.url, "2.x").check(CHECK);
        assert_eq!(outcome.findings(), ["immutable-change app/kustomization.yaml:2"]);
        assert_eq!(registry.downloads(), ["web-1.0.0", "web-2.0.0"]);
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_missing_version_is_an_error_and_deletes_nothing() {
    for registry in Registry::both().map(stocked) {
        let outcome = bumped(&registry.url, "1.0.5").check(CHECK);
        assert_eq!(outcome.findings(), ["render-error app/kustomization.yaml:2"]);
        assert!(outcome.stdout.contains("no version 1.0.5 (nearest: 1.0.0, 1.1.0; latest: 2.0.0)"), "{outcome:?}");
        assert_eq!(changed_fields(&outcome), [""; 0]);
        assert_eq!(registry.downloads(), ["web-1.0.0"]);
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn an_outage_deletes_nothing_and_is_not_remembered() {
    for registry in Registry::both().map(stocked) {
        let repo = using(&registry.url, "1.0.0");
        assert_eq!((repo.check(CHECK).status, registry.downloads()), (0, vec!["web-1.0.0".to_owned()]));
        repo.edit("app/kustomization.yaml", "1.0.0", "1.1.0");
        registry.server.set_down(true);
        let outcome = repo.check(CHECK);
        assert!(outcome.stdout.contains("answered 503") && changed_fields(&outcome).is_empty(), "{outcome:?}");
        assert_eq!(registry.server.paths().len(), 3);

        registry.server.set_down(false);
        assert_eq!(changed_fields(&repo.check(CHECK)), ["spec.replicas 2"]);
        assert_eq!(registry.downloads(), ["web-1.1.0"]);
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn either_kind_mirrors_either_kind_and_needs_no_allowing() {
    let origin = Server::empty();
    for mirror in Registry::both().map(stocked) {
        for url in [format!("oci://{}/team", origin.host), origin.url.clone()] {
            let flags = format!("{CHECK} --allow-host other.example");
            let repo = bumped(&url, "1.1.0");
            assert!(repo.check(&flags).stdout.contains(&format!("the host {} is not allowed", origin.host)));
            let outcome = repo.check(&format!("{flags} --chart-mirror {url}={}", mirror.url));
            assert_eq!(changed_fields(&outcome), ["spec.replicas 2"]);
            assert_eq!(mirror.downloads(), ["web-1.0.0", "web-1.1.0"]);
        }
    }
    assert!(origin.paths().is_empty());
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn parallel_runs_share_a_cache() {
    let registry = stocked(Registry::oci());
    let repo = bumped(&registry.url, "1.1.0");
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(changed_fields(&repo.check(CHECK)), ["spec.replicas 2"]));
        }
    });
    registry.server.set_down(true);
    assert_eq!(changed_fields(&repo.check(CHECK)), ["spec.replicas 2"]);
}

fn build_with(repo: &Repo, variable: &str, value: impl AsRef<std::ffi::OsStr>) -> Outcome {
    let outcome = Outcome::of(repo.command("build app --enable-helm --refresh-remote").env(variable, value));
    assert!(!format!("{outcome:?}").contains(PASSWORD));
    outcome
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_private_registry_takes_the_login_that_helm_stored() {
    let registry = stocked(Registry::private_oci());
    let (repo, host) = (using(&registry.url, "1.0.0"), &registry.server.host);
    let said = |outcome: Outcome| outcome.stdout + &outcome.stderr;
    assert!(said(build_with(&repo, "HELM_CONFIG_HOME", registry.helm_home())).contains("wants credentials"));
    let wrong = format!("{host}={USER}:not-{PASSWORD}");
    assert!(said(build_with(&repo, "PATCHLINT_REGISTRY_LOGINS", wrong)).contains("refused the credentials"));

    registry.helm(&format!("registry login {host} --plain-http --username {USER} --password {PASSWORD}"));
    assert!(said(build_with(&repo, "HELM_CONFIG_HOME", registry.helm_home())).contains("replicas: 1"));
    let flag = format!("--registry-config {}/registry/config.json", registry.helm_home().display());
    assert!(said(repo.run(&format!("build app --enable-helm --refresh-remote {flag}"))).contains("replicas: 1"));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_repository_gets_the_login_that_helm_stored() {
    let registry = stocked(Registry::http());
    registry.helm(&format!("repo add shop {} --username {USER} --password {PASSWORD}", registry.url));
    let helms = registry.server.requests()[0].header("authorization").to_owned();
    assert!(helms.starts_with("Basic "));
    assert_eq!(build_with(&using(&registry.url, "1.0.0"), "HELM_CONFIG_HOME", registry.helm_home()).status, 0);
    assert_eq!(Vec::from_iter(registry.server.requests().iter().map(|it| it.header("authorization"))), [&helms; 2]);
}

#[cfg(unix)]
#[test]
fn a_credential_helper_is_asked_for_its_host() {
    let server = Server::start(|_| Some(Response::status(404)));
    let repo = using(&server.url, "1.0.0");
    repo.write("config.json", format!(r#"{{"auths": {{"{}": {{}}}}, "credsStore": "test"}}"#, server.host));
    repo.write("text", "#!/bin/sh\ncat > asked\necho '{\"Username\": \"me\", \"Secret\": \"hunter2\"}'\n");
    assert!(repo.isolated("install").args(["-m755", "text", "docker-credential-test"]).status().unwrap().success());
    let path = format!("{}:{}", repo.root().display(), std::env::var("PATH").unwrap());
    Outcome::of(repo.command("build app --enable-helm --registry-config config.json").env("PATH", path));
    assert_eq!(repo.read("asked"), server.host);
    assert_eq!(server.requests()[0].header("authorization"), "Basic bWU6aHVudGVyMg==");
}

#[test]
#[ignore = "needs helm"]
fn a_range_takes_the_version_that_helm_takes() {
    let registry = Registry::http();
    let versions =
        "0.0.3 0.0.4 0.2.5 0.3.0 1.2.0 1.2.9 1.3.0-beta.2 1.3.0-beta.10 v1.10.0 2.0.0-rc.1 2.0.0+b 2.1.0-rc.1";
    for version in versions.split(' ') {
        registry.publish("web", version, "=== values.yaml\n{}");
    }
    let ranges = "*; x; 1; 1.x; 1.X.x; 1.2; 1.2.*; v1.2.0; =1.10.0; 2.0.0; 2.0.0+c; 1.2.1; ~1; ~1.2; ~>1.2.3; ~0.0.0; ~0; \
        ^1.2.3; ^0.2; ^0.0.3; ^0.0; ^0; ^0.x; >1; >2; >1.2 <2; <1.2; <=1.2; <=1; =<1.2.0; =>2; < 2.0.0; !=2.0.0; \
        !=2.x; <2 !=1.10; 0.1 - 1.2; 1.0.0 - 1.2.5; >=1.0.0,<1.5.0; >= 1.0.0, < 1.5.0; 0.0.x || 1.2.x; 7 || ^0.2; \
        >=0.0.0-0; ~1.3.0-0; >=1.3.0-0 <1.4.0; <2.0.0-0; >=1.0.0 <2.0.0-rc.2; 1.x-0; ^2.0.0-0; 2.0.0-rc.1; \
        ^0.2.0-0 || 2.x; latest; 1.2.3.4; >=; 1 ||";
    for range in ranges.split("; ") {
        registry.try_helm(&["pull", "web", "--repo", &registry.url, &format!("--version={range}")]);
        let theirs = registry.downloads();
        using(&registry.url, range).run("build app --enable-helm --helm-command ./absent");
        assert_eq!(registry.downloads(), theirs, "{range}");
        assert!(range != "*" || theirs == ["web-2.0.0+b"]);
    }
}
