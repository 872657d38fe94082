//! What is deployed from outside: `deployments`, `--repo`, and the git sources of Applications.

use crate::fixtures::config_map;
use crate::gitops::{CLAIM, JOB, argo, flux};
use crate::support::{Outcome, Repo, text};

const OWN_URL: &str = "https://git.example/infra.git";

/// Each as `action namespace/name cluster`.
fn changes(outcome: &Outcome) -> Vec<String> {
    let word = |value: &serde_json::Value| value.as_str().unwrap_or("-").to_owned();
    outcome.each("changes", |it| {
        format!("{} {}/{} {}", text(&it["action"]), word(&it["namespace"]), text(&it["name"]), word(&it["cluster"]))
    })
}

fn hosted(files: &str, url: &str) -> Repo {
    let repo = Repo::new(files);
    repo.commit().git(&["remote", "add", "origin", url]);
    repo
}

fn with_checkout(repo: &Repo, other: &Repo) -> Outcome {
    repo.check(&format!("--base-ref HEAD --repo {}", other.root().display()))
}

#[test]
fn a_pattern_declares_one_deployment_for_each_match() {
    let repo = Repo::new("=== .patchlint.yaml\ndeployments:\n- {path: 'apps/{app}/{cluster}', namespace: '{app}'}");
    for folder in ["apps/shop/east", "apps/shop/west", "apps/mail/west"] {
        repo.write(&format!("{folder}/map.yaml"), config_map("settings"));
    }
    repo.write("apps/shop/README.md", "").commit().edit("apps/shop/west/map.yaml", "value", "other");
    assert_eq!(changes(&repo.check("--base-ref HEAD")), ["update shop/settings west"]);
    assert_eq!(changes(&repo.check("--base-ref HEAD apps/shop/west")), ["update shop/settings west"]);
}

#[test]
fn the_deployments_of_one_cluster_share_their_objects() {
    let repo = Repo::new("=== .patchlint.yaml\ndeployments:\n- {path: a, cluster: lab}\n- {path: b, cluster: lab}");
    repo.write("a/claim.yaml", CLAIM)
        .write("a/map.yaml", config_map("a"))
        .write("b/kustomization.yaml", "resources: []");
    repo.commit().write("b/kustomization.yaml", "resources: [claim.yaml]").git(&["mv", "a/claim.yaml", "b"]);
    assert_eq!(changes(&repo.check("--base-ref HEAD")), [""; 0]);
}

#[test]
fn by_chooses_how_a_folder_is_rendered() {
    let entry = "deployments:\n- {path: apps, cluster: lab, namespace: shop, by: flux, set: {LEVEL: high}}";
    let repo = Repo::new(&format!("=== .patchlint.yaml\n{entry}"));
    repo.write("apps/web/map.yaml", config_map("web")).commit().edit("apps/web/map.yaml", "value", "${LEVEL}");
    let outcome = repo.check("--base-ref HEAD");
    assert_eq!(changes(&outcome), ["update shop/web lab"]);
    let field = &outcome.json()["changes"][0]["fields"][0];
    assert_eq!((text(&field["after"]), text(&field["source"]["file"])), ("high", ".patchlint.yaml"));
}

#[test]
fn a_faulty_entry_is_told_at_its_line() {
    let repo = Repo::new("=== charts/shop/Chart.yaml\nname: shop\n=== envs/west/shop.yaml\ntag: a");
    repo.write("overlays/west/map.yaml", config_map("a"));
    for (entry, told) in [
        (
            "- path: overlay/{cluster}",
            ":2: `overlay/{cluster}` matches nothing; did you mean the likes of `overlays/west`?",
        ),
        ("- path: charts/shpo", ":2: `charts/shpo` matches nothing; did you mean `charts/shop`?"),
        (
            "- path: charts/shop\n  values:\n  - env/{cluster}/shop.yaml",
            ":4: `env/{cluster}/shop.yaml` matches nothing",
        ),
        ("- path: charts/shop\n  set: {region: '{cluster}'}", ":3: `{cluster}` stands for nothing"),
        ("- path: overlays/west\n  by: helm", ":3: helm needs a chart"),
        ("- path: ../elsewhere", ":2: ../elsewhere is outside the repository"),
    ] {
        let outcome = repo.write(".patchlint.yaml", format!("deployments:\n{entry}\n")).run("check");
        assert!(outcome.status == 2 && outcome.stderr.contains(&format!(".patchlint.yaml{told}")), "{outcome:?}");
    }
}

#[test]
fn to_drop_an_entry_is_looser() {
    let repo = Repo::new("=== .patchlint.yaml\ndeployments: [{path: jobs}]");
    repo.write("jobs/job.yaml", JOB).commit().write(".patchlint.yaml", "");
    let report = repo.check("--base-ref HEAD").json();
    assert!(text(&report["loosening"]).contains("drops the deployment of jobs"), "{report}");
}

#[test]
fn the_flux_of_another_repository_is_followed_with_its_patches() {
    let source = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: team, namespace: flux-system}}\n\
         spec: {{interval: 1m, url: '{OWN_URL}'}}\n"
    );
    let patch = "patches: [{target: {name: web}, patch: '- {op: replace, path: /spec/targetNamespace, value: team}'}]";
    let platform = hosted("", "https://git.example/platform.git");
    platform
        .write("clusters/prod/kustomization.yaml", format!("resources: [sync.yaml, web.yaml, source.yaml]\n{patch}"));
    platform
        .write("clusters/prod/sync.yaml", flux("flux-system", "clusters/prod", ""))
        .write("clusters/prod/source.yaml", source);
    platform.write(
        "clusters/prod/web.yaml",
        flux("web", "web", "").replace("name: flux-system}\n  path", "name: team}\n  path"),
    );
    platform.write("broken/kustomization.yaml", "resources: [gone.yaml]");

    let repo = hosted(&format!("=== web/map.yaml\n{}", config_map("web")), OWN_URL);
    let outcome = with_checkout(repo.edit("web/map.yaml", "value", "other"), &platform);
    assert_eq!(
        (changes(&outcome), outcome.targets()),
        (vec!["update team/web prod".to_owned()], vec!["web rendered".to_owned()])
    );
}

#[test]
fn a_folder_of_another_repository_is_read_and_not_linted() {
    let url = "https://git.example/catalogue.git";
    let catalogue = hosted(crate::fixtures::BASE, url);
    crate::fixtures::add_overlay(&catalogue, "prod", &[5, 2]);
    let application =
        argo("api", "prod, kustomize: {images: ['api:2']}", "name: prod, namespace: shop").replace(OWN_URL, url);
    // A file at the same path of this repository has nothing to do with it.
    let repo = hosted(&format!("=== argocd/api.yaml\n{application}=== base/api.yaml\n{}", config_map("own")), OWN_URL);
    let outcome = with_checkout(repo.edit("argocd/api.yaml", "api:2", "api:3"), &catalogue);
    assert_eq!(changes(&outcome), ["update argocd/api -", "update shop/api prod"]);
    assert_eq!((outcome.findings(), outcome.unchecked()), (vec![], vec![]));

    let outcome = with_checkout(repo.commit().edit("base/api.yaml", "value", "other"), &catalogue);
    assert_eq!(outcome.each("targets", |it| it["edited"].to_string()), ["false", "true", "false"]);
}

#[test]
fn a_checkout_needs_a_remote() {
    let (repo, other) = (hosted("", OWN_URL), Repo::new(""));
    let outcome = with_checkout(&repo, other.commit());
    assert!(outcome.status == 2 && outcome.stderr.contains("that has a remote"), "{outcome:?}");
}

#[test]
fn a_bump_of_a_revision_shows_its_effect_once_it_may_be_fetched() {
    let upstream = Repo::new("");
    upstream.write("deploy/job.yaml", JOB).commit().git(&["tag", "v1.0.0"]);
    upstream.edit("deploy/job.yaml", "migrate:1", "migrate:2").commit().git(&["tag", "v1.1.0"]);
    let url = format!("file://{}", upstream.root().display());
    let application =
        argo("jobs", "deploy, targetRevision: v1.0.0", "name: prod, namespace: shop").replace(OWN_URL, &url);
    let repo = hosted(&format!("=== argocd/jobs.yaml\n{application}=== .gitignore\n.patchlint"), OWN_URL);
    let remedies = |outcome: &Outcome| outcome.each("unchecked", |it| text(&it["remedy"]).to_owned());

    repo.edit("argocd/jobs.yaml", "v1.0.0", "v1.1.0");
    assert_eq!(remedies(&repo.check("--base-ref HEAD")), ["pass --allow-remote"]);
    let outcome = repo.check("--base-ref HEAD --allow-remote");
    assert_eq!(changes(&outcome), ["update argocd/jobs -", "recreate shop/migrate prod"]);
    assert_eq!((outcome.status, outcome.unchecked()), (1, vec![]));

    let outcome = repo.edit("argocd/jobs.yaml", "v1.1.0", "v9.0.0").check("--base-ref HEAD --allow-remote");
    assert_eq!(changes(&outcome), ["update argocd/jobs -"]);
    assert!(remedies(&outcome)[0].starts_with("check the revision"), "{outcome:?}");
}

#[test]
fn a_revision_that_becomes_a_branch_is_not_routine() {
    let upstream = Repo::new("=== deploy/kustomization.yaml\nresources: [map.yaml]");
    upstream.write("more/kustomization.yaml", "resources: [map.yaml]").write("more/map.yaml", config_map("more"));
    upstream.write("deploy/map.yaml", config_map("settings")).commit().git(&["tag", "v1.0.0"]);
    upstream.edit("deploy/map.yaml", "value", "other").commit().git(&["tag", "v1.0.1"]);
    upstream.git(&["branch", "next"]);
    let url = format!("file://{}", upstream.root().display());
    let application =
        argo("jobs", "deploy, targetRevision: v1.0.0", "name: prod, namespace: shop").replace(OWN_URL, &url);
    let overlay = format!("resources: ['{url}//deploy?ref=v1.0.0']\n");
    let with_sibling = format!("resources: ['{url}//more?ref=v1.0.0', '{url}//deploy?ref=v1.0.0']\n");
    for (file, content, old) in [
        ("argocd/jobs.yaml", application, "v1.0.0"),
        ("app/kustomization.yaml", overlay, "v1.0.0"),
        ("app/kustomization.yaml", with_sibling, "deploy?ref=v1.0.0"),
    ] {
        let repo = hosted(&format!("=== {file}\n{content}=== .gitignore\n.patchlint"), OWN_URL);
        let bumped = old.replace("v1.0.0", "v1.0.1");
        let report = repo.edit(file, old, &bumped).check("--base-ref HEAD --allow-remote").json();
        assert_eq!(report["routine"], true, "{report}");
        let report = repo.edit(file, "v1.0.1", "next").check("--base-ref HEAD --allow-remote").json();
        assert_eq!(report["routine"], false, "{report}");
        assert_eq!(report["attention"][0]["message"], format!("Repository `{url}` `v1.0.0` → `next`"));
        assert_eq!(report["attention"][0]["source"]["file"], file);
    }
}

#[test]
fn the_line_that_a_remedy_gives_works() {
    let application = argo("web", "web", "name: prod, namespace: shop").replace(OWN_URL, "https://mirror.example/a/b");
    let repo = hosted(&format!("=== argocd/web.yaml\n{application}=== web/map.yaml\n{}", config_map("web")), OWN_URL);
    let before =
        repo.edit("argocd/web.yaml", "path: web", "path: web, directory: {recurse: true}").check("--base-ref HEAD");
    let remedy = before.each("unchecked", |it| text(&it["remedy"]).to_owned()).remove(0);
    repo.write(".patchlint.yaml", remedy.split('`').nth(1).unwrap());
    assert_eq!(repo.check("--base-ref HEAD").unchecked(), [""; 0]);
}
