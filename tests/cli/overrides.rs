//! Edits that an override file or an Application's own settings keep from the cluster.

use crate::fixtures::NONE;
use crate::gitops::argo;
use crate::support::{Outcome, Repo, text};

const FILE: &str = "shop/.argocd-source-shop.yaml";
const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shop}\nspec:\n  replicas: 2\n  \
    selector: {matchLabels: {app: shop}}\n  template:\n    metadata: {labels: {app: shop}}\n    \
    spec: {containers: [{name: app, image: 'shop:1.0'}]}\n";

fn application(name: &str, settings: &str) -> String {
    argo(name, &format!("shop, {settings}"), &format!("name: {name}, namespace: shop"))
}

fn kustomized(own: &str, settings: &str, file: &str) -> Repo {
    let repo = Repo::new("");
    repo.write("argocd/shop.yaml", application("shop", settings))
        .write("shop/kustomization.yaml", format!("resources: [shop.yaml]\n{own}\n"))
        .write("shop/shop.yaml", DEPLOYMENT)
        .write(FILE, file)
        .commit();
    repo
}

fn chart(settings: &str, file: &str) -> Repo {
    let repo = Repo::new("");
    repo.write("argocd/shop.yaml", application("shop", settings))
        .write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
        .write("shop/values.yaml", "image:\n  tag: '1.0'\nhosts: [{name: a}]\nport: 80\n")
        .write("shop/prod.yaml", "port: 81\n")
        .write(FILE, file)
        .commit();
    repo
}

/// For each `ineffective-change`, the edited line and the one that overrides it.
fn after(repo: &Repo, file: &str, old: &str, new: &str) -> Vec<String> {
    let outcome: Outcome = repo.edit(file, old, new).check("--base-ref HEAD");
    let mut lines = outcome.each("findings", |finding| {
        let places = finding["locations"].as_array().unwrap().iter();
        let places = Vec::from_iter(places.map(|it| format!("{}:{}", text(&it["file"]), it["line"])));
        if finding["rule"] == "ineffective-change" { places.join(" ") } else { String::new() }
    });
    lines.retain(|line| !line.is_empty());
    lines
}

#[test]
fn a_manifest_loses_to_images_replicas_and_patches() {
    let patch = r#"kustomize: {patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/replicas", "value": 5}]'}]}"#;
    for (file, old, new, line) in [
        ("kustomize: {images: ['shop:0.9']}", "shop:1.0", "shop:1.1", 9),
        ("kustomize: {replicas: [{name: shop, count: 5}]}", "replicas: 2", "replicas: 3", 5),
        (patch, "replicas: 2", "replicas: 3", 5),
    ] {
        let repo = kustomized("", "", file);
        assert_eq!(after(&repo, "shop/shop.yaml", old, new), [format!("shop/shop.yaml:{line} {FILE}:1")]);
        let comment = repo.run("check --base-ref HEAD --format markdown").stdout;
        assert!(comment.split("<details>").next().unwrap().contains(&format!("{FILE}:1")), "{comment}");
    }
}

#[test]
fn the_kustomization_loses_its_own_entries() {
    let file = "kustomize: {images: ['shop:0.9'], replicas: [{name: shop, count: 5}], namePrefix: a-}";
    for (own, old, new) in [
        ("images: [{name: shop, newTag: '1.0'}]", "1.0", "1.1"),
        ("images: []", "[]", "[{name: shop, newTag: '1.1'}]"),
        ("replicas: [{name: shop, count: 2}]", "2", "3"),
        ("namePrefix: b-", "b-", "c-"),
    ] {
        let found = after(&kustomized(own, "", file), "shop/kustomization.yaml", old, new);
        assert_eq!(found, [format!("shop/kustomization.yaml:2 {FILE}:1")], "{own}");
    }
}

#[test]
fn an_edit_that_gets_through_or_agrees_is_silent() {
    for (file, old, new) in [
        ("kustomize: {images: ['shop=mirror.example/shop']}", "shop:1.0", "shop:1.1"),
        ("kustomize: {images: ['shop:0.9']}", "shop:1.0", "shop:0.9"),
        ("kustomize: {images: ['shop:0.9']}", "replicas: 2", "replicas: 3"),
        ("kustomize: {images: ['other:0.9']}", "shop:1.0", "shop:1.1"),
    ] {
        assert_eq!(after(&kustomized("", "", file), "shop/shop.yaml", old, new), NONE, "{file} {new}");
    }
    let repo =
        kustomized("images: [{name: shop, newTag: '1.0'}]", "", "kustomize: {images: ['shop=mirror.example/shop:*']}");
    assert_eq!(after(&repo, "shop/kustomization.yaml", "1.0", "1.1"), NONE);
    let repo = kustomized("", "", "kustomize: {images: ['shop:0.9']}");
    assert_eq!(after(repo.edit(FILE, "0.9", "1.1"), "shop/shop.yaml", "shop:1.0", "shop:1.1"), NONE);
}

#[test]
fn an_application_loses_to_the_file() {
    let expected = [format!("argocd/shop.yaml:5 {FILE}:1")];
    let repo = kustomized("", "kustomize: {images: ['shop:1.0']}", "kustomize: {images: ['shop:0.9']}");
    assert_eq!(after(&repo, "argocd/shop.yaml", "shop:1.0", "shop:1.1"), expected);
    // The file's list takes the place of the whole list.
    let repo = chart("helm: {parameters: [{name: port, value: '82'}]}", "helm: {parameters: [{name: a, value: b}]}");
    assert_eq!(after(&repo, "argocd/shop.yaml", "82", "83"), expected);
}

#[test]
fn a_pin_in_an_application_counts_only_if_no_other_gets_the_edit() {
    let start = || kustomized("", "kustomize: {images: ['shop:0.9']}", "{}");
    assert_eq!(after(&start(), "shop/shop.yaml", "shop:1.0", "shop:1.1"), ["shop/shop.yaml:9 argocd/shop.yaml:5"]);
    let repo = start();
    repo.write("argocd/staging.yaml", application("staging", "")).commit();
    assert_eq!(after(&repo, "shop/shop.yaml", "shop:1.0", "shop:1.1"), NONE);

    let start = || chart("helm: {parameters: [{name: image.tag, value: '0.9'}]}", "{}");
    assert_eq!(after(&start(), "shop/values.yaml", "1.0", "1.1"), ["shop/values.yaml:2 argocd/shop.yaml:5"]);
    let repo = start();
    repo.write("argocd/staging.yaml", application("staging", "")).commit();
    assert_eq!(after(&repo, "shop/values.yaml", "1.0", "1.1"), NONE);
}

#[test]
fn values_lose_to_parameters() {
    let file = "helm:\n  parameters:\n  - {name: image.tag, value: '0.9'}\n  - {name: port, value: '90'}\n  \
        - {name: 'hosts[0].name', value: c}\n  - {name: size, value: '3'}\n";
    let start = || chart("helm: {valueFiles: [prod.yaml], valuesObject: {size: 11}}", file);
    for (edited, old, new, lines) in [
        ("shop/values.yaml", "1.0", "1.1", (2, 3)),
        ("shop/prod.yaml", "81", "82", (1, 4)),
        ("shop/values.yaml", "name: a", "name: b", (3, 5)),
        ("argocd/shop.yaml", "11", "12", (5, 6)),
    ] {
        assert_eq!(after(&start(), edited, old, new), [format!("{edited}:{} {FILE}:{}", lines.0, lines.1)]);
    }
    assert_eq!(after(&start(), "shop/prod.yaml", "81", "90"), NONE);
}
