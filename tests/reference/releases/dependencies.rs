//! A chart's dependencies, as Argo CD, Flux and plain helm fetch them.

use super::{application, check, notes};
use crate::argo_server;
use crate::registry::Registry;
use crate::release_fixtures::{IN_GIT, RELEASE, changes, cluster, release};
use crate::support::{Outcome, Repo, text};

const CHART: &str = "charts/web/Chart.yaml";
const MAP: &str = "=== templates/map.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Chart.Name }}-{{ .Chart.Version }}'}}";
const DB: &str = "{name: db, version: 1.x, repository: 'file://../db'}";
const CACHE: &str = "{name: cache, version: 1.x, repository: 'file://../cache'}";

fn write_chart(repo: &Repo, name: &str, version: &str, dependencies: &str) {
    let about = format!("apiVersion: v2\nname: {name}\nversion: {version}\ndependencies: [{dependencies}]\n");
    repo.write(&format!("charts/{name}/Chart.yaml"), about).add(&MAP.replace("=== ", &format!("=== charts/{name}/")));
}

fn with_charts(repo: Repo, dependencies: &str) -> Repo {
    for (name, dependencies) in [("web", dependencies), ("db", ""), ("cache", "")] {
        write_chart(&repo, name, "1.0.0", dependencies);
    }
    repo
}

fn under_argo_cd(dependencies: &str) -> Repo {
    with_charts(Repo::new(&format!("=== web.yaml\n{}", application("web", "path: charts/web", ""))), dependencies)
}

fn under_flux(dependencies: &str) -> Repo {
    let repo = with_charts(cluster(), dependencies);
    repo.write(RELEASE, release("web", IN_GIT, ""));
    repo
}

/// The real helm writes the lock, and fills charts/.
fn vendor(repo: &Repo, registry: &Registry) {
    registry.helm(&format!("dependency update {}/charts/web", repo.root().display()));
}

fn lock(repo: &Repo, registry: &Registry) {
    vendor(repo, registry);
    std::fs::remove_dir_all(repo.root().join("charts/web/charts")).unwrap();
}

/// The names of the objects, or `error`.
fn built(repo: &Repo, target: &str) -> String {
    let outcome = repo.run(&format!("build {target} --enable-helm"));
    if outcome.status != 0 {
        return "error".to_owned();
    }
    let names = outcome.stdout.lines().filter_map(|line| line.strip_prefix("  name: "));
    sorted(names.map(|name| name.trim_matches('\'')))
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(std::collections::BTreeSet::from_iter(names)).join(" ")
}

fn errors(outcome: &Outcome) -> Vec<String> {
    outcome.each("findings", |finding| text(&finding["message"]).to_owned())
}

#[test]
#[ignore = "needs helm"]
fn a_lock_is_stale_exactly_where_helm_says_so() {
    let helm = Registry::http();
    let edits = [
        ("1.x", "1.x"),
        ("name: db, version: 1.x", "version: '1.x', Name: db, unknown: 1, tags: [], enabled: false"),
        ("version: 1.x", "version: 1.0.0"),
        ("name: db", "name: db, condition: db.enabled"),
        ("name: db", "name: db, alias: store"),
    ];
    let spellings = [
        "version: '>=1.0.0 <2'",
        "version: 1.0",
        "version: 1",
        "version: 1.x, enabled: yes, tags: [back-end, 1], alias: store, condition: \"a.b,\\nc&d\"",
        "version: 1.x, import-values: [data, {parent: é, child: a}]",
    ];
    let mut repos = Vec::new();
    for (old, new) in edits {
        let repo = under_argo_cd(DB);
        lock(&repo, &helm);
        repo.edit(CHART, old, new);
        repos.push(repo);
    }
    for spelling in spellings {
        let repo = under_argo_cd(&DB.replace("version: 1.x", spelling));
        lock(&repo, &helm);
        repos.push(repo);
    }
    let mut stale = 0;
    for repo in repos {
        let said = errors(&repo.check("--enable-helm")).join("\n");
        let real = helm.try_helm(&["dependency", "build", &format!("{}/charts/web", repo.root().display())]);
        assert_eq!(said.contains("out of sync"), real.status != 0, "{}{said}\n{real:?}", repo.read(CHART));
        stale += real.status;
    }
    assert_eq!(stale, 3);
}

#[test]
#[ignore = "needs helm"]
fn a_lock_of_helm_2_is_accepted() {
    use sha2::Digest;
    let (helm, repo) = (Registry::http(), under_argo_cd(""));
    let listed = r#"{"dependencies":[{"name":"db","version":"1.0.0","repository":"file://../db"}]}"#;
    let digest = format!(r#"{{"digest":"sha256:{}","#, hex::encode(sha2::Sha256::digest(listed)));
    repo.write(CHART, "{apiVersion: v1, name: web, version: 1.0.0}").write("charts/web/requirements.yaml", listed);
    repo.write("charts/web/requirements.lock", listed.replacen('{', &digest, 1));
    assert_eq!(built(&repo, "charts/web"), "db-1.0.0 web-1.0.0");
    helm.helm(&format!("dependency build {}/charts/web", repo.root().display()));
}

/// Each with what Argo CD renders of it.
fn charts_for_argo_cd() -> Vec<(Repo, &'static str)> {
    let helm = Registry::http();
    let case = |expected, dependencies: &str, prepare: &dyn Fn(&Repo)| {
        let repo = under_argo_cd(dependencies);
        prepare(&repo);
        (repo, expected)
    };
    let bump = |repo: &Repo, version| write_chart(repo, "db", version, "");
    vec![
        case("db-1.1.0 web-1.0.0", DB, &|repo| bump(repo, "1.1.0")),
        case("error", DB, &|repo| bump(repo, "2.0.0")),
        case("error", &DB.replace("version: 1.x, ", ""), &|_| {}),
        case("db-1.0.0 web-1.0.0", DB, &|repo| write_chart(repo, "db", "1.0.0", CACHE)),
        case("error", DB, &|repo| {
            lock(repo, &helm);
            bump(repo, "1.1.0");
        }),
        case("db-1.1.0 web-1.0.0", DB, &|repo| {
            lock(repo, &helm);
            bump(repo, "1.1.0");
            repo.write("charts/web/.helmignore", "Chart.lock\n");
        }),
        // With all in charts/, nothing is built, and so the lock is not read.
        case("db-1.0.0 web-1.0.0", DB, &|repo| {
            vendor(repo, &helm);
            bump(repo, "2.0.0");
            repo.edit(CHART, "1.x", "2.x");
        }),
        // With one missing, all are.
        case("cache-1.0.0 db-1.1.0 web-1.0.0", DB, &|repo| {
            vendor(repo, &helm);
            bump(repo, "1.1.0");
            write_chart(repo, "web", "1.0.0", &format!("{DB}, {CACHE}"));
            std::fs::remove_file(repo.root().join("charts/web/Chart.lock")).unwrap();
        }),
    ]
}

#[test]
#[ignore = "needs helm, argocd and a cluster"]
fn argo_server_builds_the_same_dependencies() {
    let (repos, expected): (Vec<_>, Vec<_>) = charts_for_argo_cd().into_iter().unzip();
    assert_eq!(Vec::from_iter(repos.iter().map(|repo| built(repo, "charts/web"))), expected);
    let names = |answers: &Vec<serde_json::Value>| match answers[0]["manifests"].as_array() {
        Some(objects) => sorted(objects.iter().map(|object| text(&object["metadata"]["name"]))),
        None => "error".to_owned(),
    };
    assert_eq!(Vec::from_iter(argo_server::answers(&repos).iter().map(names)), expected);
}

#[test]
#[ignore = "needs helm"]
fn flux_follows_a_stale_lock_and_a_note_says_so() {
    let registry = Registry::http();
    registry.publish("queue", "1.0.0", MAP).publish("queue", "2.0.0", MAP);
    let repo = under_flux(&format!("{{name: queue, version: 1.0.0, repository: '{}'}}", registry.url));
    lock(&repo, &registry);
    repo.commit().edit(CHART, "queue, version: 1.0.0", "queue, version: 2.0.0").edit(
        CHART,
        "}]",
        &format!("}}, {DB}]"),
    );
    let outcome = check(&repo);
    assert_eq!((outcome.status, changes(&outcome)), (0, Vec::new()), "{outcome:?}");
    for said in ["queue has version 1.0.0, and not 2.0.0", "db is left out"] {
        assert!(notes(&outcome).contains(&format!("Flux follows Chart.lock, so the dependency {said}")), "{outcome:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn only_a_pipeline_may_build_the_dependencies_of_a_dependency_or_renew_a_lock() {
    let (flux, presumed) = (under_flux(DB), with_charts(Repo::new(""), DB));
    flux.write("charts/web/.helmignore", "*.tgz\n");
    lock(&presumed, &Registry::http());
    for repo in [&flux, &presumed] {
        write_chart(repo.commit(), "db", "1.1.0", CACHE);
    }
    let outcome = check(&flux);
    assert_eq!(changes(&outcome), ["create ConfigMap/db-1.1.0", "delete ConfigMap/db-1.0.0"]);
    assert!(notes(&outcome).contains("charts/db is rendered without its own dependency cache"), "{outcome:?}");
    let outcome = check(&presumed);
    assert!(outcome.status == 0 && changes(&outcome).contains(&"create ConfigMap/cache-1.0.0".into()), "{outcome:?}");
}

#[test]
#[ignore = "needs helm"]
fn a_repository_has_the_name_that_argo_cd_or_helm_gave_it() {
    let (registry, named) = (Registry::http(), "{name: queue, version: 1.x, repository: '@acme'}");
    registry.publish("queue", "1.0.0", MAP).helm(&format!("repo add acme {}", registry.url));
    let status = |repo: &Repo, flags: &str| {
        let targets = repo.check(&format!("--enable-helm {flags}")).targets();
        targets.into_iter().find_map(|it| Some(it.strip_prefix("charts/web ")?.to_owned())).unwrap()
    };
    let repo = under_argo_cd(named);
    assert_eq!(status(&repo, ""), "skipped");
    assert_eq!(status(&repo, &format!("--chart-mirror @acme={}", registry.url)), "rendered");
    let helms_own = format!("--repository-config {}/repositories.yaml", registry.helm_home().display());
    assert_eq!(status(&repo, &helms_own), "rendered");
    repo.write(
        "argocd/values.yaml",
        format!("configs: {{repositories: {{a: {{name: acme, url: '{}'}}}}}}", registry.url),
    );
    assert_eq!(status(&repo, ""), "rendered");

    let locked = under_argo_cd(named);
    lock(&locked, &registry);
    assert_eq!(status(&locked, ""), "rendered");
    let said = errors(&under_flux(named).check(&format!("--enable-helm {helms_own}")));
    assert!(said[0].contains("Flux needs a URL"), "{said:?}");
}

#[test]
#[ignore = "needs helm"]
fn a_dependency_that_gets_a_range_is_not_routine() {
    let repo = under_flux("{name: db, alias: store, version: 1.0.0, repository: 'file://../db'}");
    let report = check(repo.commit().edit(CHART, "store, version: 1.0.0", "store, version: '*'")).json();
    let attention = Vec::from_iter(report["attention"].as_array().unwrap().iter().map(|it| text(&it["message"])));
    assert_eq!(attention, ["Chart `db` `1.0.0` → `*`"]);
    assert_eq!(report["routine"], false);
}

#[test]
#[ignore = "needs helm"]
fn a_range_is_bumped_while_another_alias_keeps_the_old_one() {
    let registry = Registry::http();
    registry.publish("db", "1.0.0", MAP).publish("db", "1.1.0", MAP);
    let entry = |alias| format!("{{name: db, alias: {alias}, version: 1.0.x, repository: '{}'}}", registry.url);
    let repo = under_argo_cd(&format!("{},\n  {}", entry("one"), entry("two")));
    let report = check(repo.commit().edit(CHART, "two, version: 1.0.x", "two, version: 1.1.x")).json();
    assert!(!report["changes"].as_array().unwrap().is_empty(), "{report}");
    assert!(report["attention"].as_array().unwrap().iter().all(|it| it["kind"] != "unknown-version"), "{report}");
}
