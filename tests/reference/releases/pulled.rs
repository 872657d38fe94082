//! Releases whose charts come from a real chart repository or OCI registry.

use super::{NONE, check};
use crate::registry::Registry;
use crate::release_fixtures::{RELEASE, WEB, changes, cluster, lines, release, with_oci_chart};
use crate::support::Repo;

/// 1.0.1 differs only in its version, 1.1.0 has another image, and 2.0.0 another selector.
fn stocked(registry: Registry) -> Registry {
    registry.publish("web", "1.0.0", WEB).publish("web", "1.0.1", WEB).publish("other", "1.0.0", WEB);
    registry.publish("web", "1.1.0", &WEB.replace("1.0", "1.1"));
    registry.publish(
        "web",
        "2.0.0",
        &WEB.replace("tier: web", "tier: site").replace(".Values.replicas", ".Values.count"),
    );
    registry
}

/// Beside a release of another chart, which is never to be pulled.
fn bumped(registry: &Registry, version: &str) -> Repo {
    let repo = cluster();
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: all, namespace: shop}";
    repo.write("apps/source.yaml", format!("{source}\nspec: {{url: '{}'}}\n", registry.url));
    for name in ["web", "other"] {
        let chart = format!(
            "chart: {{spec: {{chart: {name}, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: all}}}}}}"
        );
        repo.write(&format!("apps/{name}.yaml"), release(name, &chart, "values: {replicas: 3}"));
    }
    repo.commit().edit(RELEASE, "1.0.0", version);
    repo
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_bump_pulls_only_its_own_chart_and_a_warm_cache_nothing() {
    for registry in Registry::both().map(stocked) {
        let repo = bumped(&registry, "1.1.0");
        let cold = check(&repo);
        assert_eq!(changes(&cold), ["update Deployment/web", "update HelmRelease/web"]);
        assert_eq!(lines(&cold, "releases", &["name", "from", "to", "restarts"]), ["web 1.0.0 1.1.0 [Deployment/web]"]);
        let fields = &cold.json()["changes"][1]["fields"];
        assert_eq!((fields.as_array().unwrap().len(), &fields[0]["source"]["line"]), (1, &5.into()));
        assert_eq!(registry.downloads(), ["web-1.0.0", "web-1.1.0"]);
        assert_eq!(check(&repo).stdout, cold.stdout);
        assert_eq!(registry.server.paths(), NONE);
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_refused_bump_points_at_the_version_and_at_the_value_that_is_lost() {
    for registry in Registry::both().map(stocked) {
        let outcome = check(&bumped(&registry, "2.x"));
        assert_eq!(outcome.findings(), ["immutable-change apps/web.yaml:5", "unknown-value apps/web.yaml:6"]);
        // Its pods get other labels, which another release may select by.
        assert_eq!(registry.downloads(), ["other-1.0.0", "web-1.0.0", "web-2.0.0"]);
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_version_that_becomes_a_range_is_not_routine() {
    let registry = Registry::oci();
    registry.publish("web", "1.0.0", WEB).publish("web", "1.1.0", WEB).publish("other", "1.0.0", WEB);
    for (old, new, expected) in [
        ("1.1.0", "'>=1.0.0'", &["unknown-version Chart `web` `1.1.0` → `>=1.0.0`"][..]),
        ("1.0.0", "'*'", &["unknown-version Chart `web` `1.0.0` → `*`"]),
        ("1.0.x", "1.x", &["unknown-version Chart `web` `1.0.x` → `1.x`"]),
        ("'<1.1.0'", "'<9.0.0'", &["unknown-version Chart `web` `<1.1.0` → `<9.0.0`"]),
        ("'<1.1.0'", "'<1.2.0'", &[]),
        ("1.0.x", "1.1.x", &[]),
        ("1.x", "1.1.0", &[]),
    ] {
        let repo = bumped(&registry, old);
        let outcome = check(repo.commit().edit(RELEASE, old, new));
        assert_eq!(lines(&outcome, "attention", &["kind", "message"]), expected, "{old} to {new}");
        assert!(expected.is_empty() || outcome.json()["routine"] == false, "{old} to {new}");
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_missing_version_is_an_error_and_an_outage_is_status_2_and_neither_deletes() {
    for registry in Registry::both().map(stocked) {
        let repo = bumped(&registry, "1.0.5");
        let outcome = check(&repo);
        assert_eq!((outcome.status, outcome.findings()), (1, vec!["render-error apps/web.yaml:5".to_owned()]));
        assert_eq!(changes(&outcome), ["update HelmRelease/web"]);
        assert_eq!(registry.downloads(), ["web-1.0.0"]);

        registry.server.set_down(true);
        let outcome = check(repo.edit(RELEASE, "1.0.5", "1.1.0"));
        assert_eq!((outcome.status, outcome.findings()), (2, vec!["skipped-target apps/web.yaml:5".to_owned()]));
        assert_eq!(changes(&outcome), ["update HelmRelease/web"]);
        assert_eq!(lines(&outcome, "unchecked", &["path"]), [RELEASE]);
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_bump_from_a_version_that_does_not_render_is_not_checked() {
    let registry = stocked(Registry::oci());
    let repo = with_oci_chart(&registry.url);
    repo.edit("apps/source.yaml", "1.0.0", "0.9.0").commit().edit("apps/source.yaml", "0.9.0", "1.0.0");
    let outcome = check(&repo);
    assert_eq!(changes(&outcome), ["update OCIRepository/web"]);
    assert_eq!(lines(&outcome, "unchecked", &["path"]), ["apps/source.yaml"]);
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_source_names_its_releases_and_version_labels_only_restart_pods() {
    let registry = stocked(Registry::oci());
    let repo = with_oci_chart(&registry.url);
    repo.commit().edit("apps/source.yaml", "1.0.0", "1.0.1");
    assert_eq!(lines(&check(&repo), "changes", &["kind", "upgrades"]), ["OCIRepository [admin,web]"]);
    assert_eq!(registry.downloads(), ["web-1.0.0", "web-1.0.1"]);
    let comment = repo.run("check --enable-helm --base-ref HEAD --format markdown").stdout;
    let line = "| `admin`, `web` | Chart `web` `1.0.0` → `1.0.1`<br>Only its version labels and checksums \
        change<br>Pods restart |";
    assert!(comment.contains(line), "{comment}");
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn an_application_takes_its_chart_from_a_registry_and_its_values_from_here() {
    for registry in Registry::both().map(stocked) {
        let repo = Repo::new(&format!(
            "=== .gitignore\n.patchlint/cache\n=== values/web.yaml\nreplicas: 2\n=== argocd/web.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: web}}
spec:
  destination: {{name: prod, namespace: shop}}
  sources:
  - {{repoURL: '{}', chart: web, targetRevision: 1.0.0, helm: {{valueFiles: [$here/values/*.yaml]}}}}
  - {{repoURL: 'https://git.example.com/platform', ref: here}}",
            registry.url.trim_start_matches("oci://")
        ));
        let outcome = check(repo.commit().edit("values/web.yaml", "2", "4"));
        assert_eq!(lines(&outcome, "changes", &["cluster", "namespace", "name"]), ["prod shop web"]);
        assert_eq!(outcome.json()["changes"][0]["fields"][0]["source"]["file"], "values/web.yaml");
        assert_eq!(registry.downloads(), ["web-1.0.0"]);
        let outcome = check(repo.commit().write("values/z.yaml", "replicas: 5"));
        assert_eq!(outcome.json()["changes"][0]["fields"][0]["after"], 5);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_dependency_is_told_of_by_its_own_version_and_values() {
    let registry = stocked(Registry::http());
    let repo = Repo::new(&format!(
        "=== .gitignore\n.patchlint/cache\n=== shop/values.yaml\nweb: {{replicas: 2}}\n=== shop/Chart.yaml\napiVersion: v2\n\
         name: shop\nversion: 0.1.0\ndependencies:\n- {{name: web, version: 1.0.0, repository: '{}'}}",
        registry.url
    ));
    let check = |repo: &Repo| repo.check("shop --enable-helm --base-ref HEAD");
    let outcome = check(repo.commit().edit("shop/Chart.yaml", "1.0.0", "2.0.0"));
    assert_eq!(outcome.findings(), ["immutable-change shop/Chart.yaml:5", "unknown-value shop/values.yaml:1"]);
    assert_eq!(lines(&outcome, "releases", &["to"]), ["0.1.0 with web 2.0.0"]);
    assert_eq!(check(repo.edit("shop/Chart.yaml", "2.0.0", "1.0.5")).findings(), ["render-error shop/Chart.yaml:5"]);
    repo.edit("shop/Chart.yaml", "1.0.5", "1.0.0").edit("shop/values.yaml", "replicas", "replica");
    assert_eq!(check(&repo).findings(), ["unknown-value shop/values.yaml:1"]);
}
