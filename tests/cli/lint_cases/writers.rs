//! `images` entries, `replicas` entries and generators clash as patches do.

use super::deliberate::{combine, containers};
use crate::fixtures::{BASE, NONE, config_map};
use crate::gitops::{argo, flux};
use crate::support::{Repo, text};

const ERROR: [&str; 1] = ["conflicting-patches error"];
const WARNING: [&str; 1] = ["conflicting-patches warning"];

fn verdicts(repo: &Repo) -> Vec<String> {
    let outcome = repo.check("--load-restrictor LoadRestrictionsNone");
    outcome.each("findings", |it| format!("{} {}", text(&it["rule"]), text(&it["severity"])))
}

/// The base has the images `api:1` and `api-proxy:1`, the ConfigMap `flags` and the Secret `keys`.
fn overlay(rest: &str) -> Repo {
    let repo = Repo::new(BASE);
    repo.edit("base/api.yaml", "api:1\n", "api:1\n        - {name: proxy, image: 'api-proxy:1'}\n")
        .edit("base/kustomization.yaml", "api.yaml\n", "api.yaml\n  - flags.yaml\n  - keys.yaml\n")
        .write("base/flags.yaml", config_map("flags"))
        .write("base/keys.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\n")
        .write("prod/kustomization.yaml", format!("resources: [../base]\n{rest}"));
    repo
}

/// `prod` lists the components `first` and `second`.
fn components(first: &str, second: &str) -> Repo {
    let repo = overlay("components: [../first, ../second]\n");
    repo.write("first/kustomization.yaml", format!("kind: Component\n{first}"));
    repo.write("second/kustomization.yaml", format!("kind: Component\n{second}"));
    repo
}

fn generator(behavior: &str, literals: &str) -> String {
    format!("configMapGenerator:\n  - {{name: flags, behavior: {behavior}, literals: [{literals}]}}\n")
}

fn count(count: u8) -> String {
    format!("replicas: [{{name: api, count: {count}}}]\n")
}

fn patch(kind: &str, name: &str, data: &str) -> String {
    format!("patches:\n  - patch: '{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}}}, data: {{{data}}}}}'\n")
}

#[test]
fn an_entry_clashes_if_its_tag_or_digest_is_lost() {
    for (entries, expected) in [
        ("{name: api, newTag: a}, {name: api, newTag: b}", &ERROR[..]),
        ("{name: api, newTag: a}, {name: api, digest: 'sha256:0a'}", &ERROR),
        ("{name: api, digest: 'sha256:0a'}, {name: api, newTag: b}", &ERROR),
        ("{name: api, newTag: a, digest: 'sha256:0a'}, {name: api, newTag: b}", &ERROR),
        ("{name: api, newTag: a}, {name: api, newName: web}, {name: web, newTag: b}", &ERROR),
        ("{name: api, newTag: a}, {name: 'api.*', newTag: b}", &ERROR),
        ("{name: api, newTag: a}, {name: api, newTag: changeme}", &ERROR),
        ("{name: 'api.*', newTag: a}, {name: api, newTag: b}", &NONE),
        ("{name: api, newTag: changeme}, {name: api, newTag: b}", &NONE),
        ("{name: api, newTag: a}, {name: api, newTag: a, digest: 'sha256:0a'}", &NONE),
        ("{name: api, newTag: a}, {name: api, tagSuffix: -debug}", &NONE),
        ("{name: api, newTag: a}, {name: api, newName: web}", &NONE),
        ("{name: api, newName: web}, {name: web, newName: app, newTag: b}", &NONE),
    ] {
        assert_eq!(verdicts(&overlay(&format!("images: [{entries}]\n"))), expected, "{entries}");
    }
}

#[test]
fn an_entry_clashes_if_its_count_is_lost() {
    let twice =
        |second: u8| overlay(&format!("replicas:\n- {{name: api, count: 2}}\n- {{name: api, count: {second}}}\n"));
    assert_eq!(verdicts(&twice(3)), ERROR);
    assert_eq!(twice(3).check("").findings(), ["conflicting-patches prod/kustomization.yaml:4"]);
    assert_eq!(verdicts(&twice(2)), NONE);
}

#[test]
fn a_count_may_be_overridden_by_a_lister_a_deployer_or_an_exception() {
    let repo = components(&count(2), "namePrefix: a-\n");
    repo.edit("prod/kustomization.yaml", "components", &format!("{}components", count(3)));
    assert_eq!(verdicts(&repo), NONE);

    let source = "prod, kustomize: {replicas: [{name: api, count: 3}]}";
    let repo = overlay(&count(2));
    assert_eq!(verdicts(repo.write("deployer.yaml", argo("api", source, "name: prod, namespace: shop"))), NONE);

    for (names, expected) in [(["api", "a-api"], &NONE[..]), (["a-api", "api"], &ERROR)] {
        let repo = overlay(&format!("replicas: [{{name: {}, count: 2}}, {{name: {}, count: 3}}]", names[0], names[1]));
        repo.edit("prod/kustomization.yaml", "../base", "../a, ../b");
        for copy in ["a", "b"] {
            repo.write(&format!("{copy}/kustomization.yaml"), format!("resources: [../base]\nnamePrefix: {copy}-\n"));
        }
        assert_eq!(verdicts(&repo), expected, "{names:?}");
    }
}

#[test]
fn a_clash_of_entries_names_both_and_either_may_allow_it() {
    let repo = overlay("images:\n  - name: api\n    newTag: a\n  - name: api\n    newTag: b\n");
    let outcome = repo.check("");
    assert_eq!(outcome.findings(), ["conflicting-patches prod/kustomization.yaml:6"]);
    assert!(text(&outcome.json()["findings"][0]["message"]).ends_with(r#"is set to "api:a", then to "api:b""#));
    repo.edit("prod/kustomization.yaml", "a\n  - name", "a\n  # patchlint: allow conflicting-patches\n  - name");
    assert_eq!(verdicts(&repo), NONE);
}

#[test]
fn a_deployer_overrides_an_entry_but_not_its_own() {
    let as_flux = |tags: &[&str]| {
        let entries = Vec::from_iter(tags.iter().map(|tag| format!("{{name: api, newTag: {tag}}}")));
        flux("api", "prod", &format!("images: [{}]", entries.join(", ")))
    };
    let as_argo = |tags: &[&str]| {
        let source = format!("prod, kustomize: {{images: ['api:{}']}}", tags.join("', 'api:"));
        argo("api", &source, "name: prod, namespace: shop")
    };
    for (tags, expected) in [(&["b"][..], &NONE[..]), (&["b", "c"], &ERROR)] {
        for deployer in [as_flux(tags), as_argo(tags)] {
            let repo = overlay("images: [{name: api, newTag: a}]\n");
            assert_eq!(verdicts(repo.write("deployer.yaml", &deployer)), expected, "{deployer}");
        }
    }
}

#[test]
fn components_clash_unless_the_earlier_value_survives_in_another_target() {
    let tag = |tag: &str| format!("images: [{{name: api, newTag: {tag}}}]\n");
    for (first, second) in [
        (tag("a"), tag("b")),
        (count(2), count(3)),
        (generator("merge", "key=a"), generator("merge", "key=b")),
        (generator("merge", "key=a"), patch("ConfigMap", "flags", "key: b")),
        (patch("ConfigMap", "flags", "key: a"), generator("merge", "key=b")),
        (generator("replace", "key=a"), generator("replace", "key=b")),
    ] {
        let repo = components(&first, &second);
        assert_eq!(verdicts(&repo), WARNING, "{first}{second}");
        // Neither a new name nor a merge of another key takes the value away.
        repo.write("third/kustomization.yaml", format!("kind: Component\n{}", generator("merge", "other=c")));
        combine(&repo, "staging", "../first, ../third");
        repo.edit("staging/kustomization.yaml", "components", "images: [{name: api, newName: web}]\ncomponents");
        assert_eq!(verdicts(&repo), NONE, "{first}{second}");
    }
}

#[test]
fn an_entry_is_not_blamed_for_what_a_patch_or_its_lister_overwrites() {
    let tag = "images: [{name: api, newTag: a}]\n";
    let repo = components(tag, "patches: [{path: image.yaml}]\nimages: [{name: api, newTag: b}]\n");
    assert_eq!(verdicts(repo.write("second/image.yaml", containers("{name: app, image: api}"))), NONE);
    let repo = components(tag, "namePrefix: a-\n");
    repo.edit("prod/kustomization.yaml", "components", "images: [{name: api, newTag: b}]\ncomponents");
    assert_eq!(verdicts(&repo), NONE);
}

#[test]
fn a_merged_key_clashes_with_its_siblings() {
    let second = |literal: &str| format!("  - {{name: flags, behavior: merge, literals: [{literal}]}}\n");
    let flags = |data: &str| patch("ConfigMap", "flags", data);
    for (behavior, literal, rest, expected) in [
        ("merge", "key=a", second("key=b"), &ERROR[..]),
        ("merge", "key=a", second("other=b") + &flags("key: c"), &ERROR),
        ("merge", "key=a", flags("key: null"), &["delete-clash error"]),
        ("merge", "key=a", second("other=b").replace("merge", "replace"), &["replace-clash error"]),
        ("merge", "key=a", second("key=a"), &NONE),
        ("merge", "key=changeme", flags("key: b"), &NONE),
        ("merge", "other=a", flags("key: b"), &NONE),
        ("replace", "key=a", flags("key: b"), &NONE),
        ("replace", "key=a", second("key=b"), &NONE),
    ] {
        assert_eq!(verdicts(&overlay(&(generator(behavior, literal) + &rest))), expected, "{literal} {rest}");
    }
}

#[test]
fn a_key_from_a_shared_file_or_lost_to_a_component_is_a_warning() {
    let shared = "configMapGenerator: [{name: flags, behavior: merge, envs: [../common.env]}]\n";
    let repo = overlay(&(shared.to_owned() + &patch("ConfigMap", "flags", "key: b")));
    assert_eq!(verdicts(repo.write("common.env", "key=a\n")), WARNING);

    let repo = overlay(&(generator("merge", "key=a") + "components: [../first]\n"));
    repo.write("first/kustomization.yaml", format!("kind: Component\n{}", generator("merge", "key=b")));
    assert_eq!(verdicts(&repo), WARNING);
    repo.edit("prod/kustomization.yaml", &generator("merge", "key=a"), &patch("ConfigMap", "flags", "key: a"));
    assert_eq!(verdicts(&repo), NONE);
}

#[test]
fn generators_clash_over_a_base_that_was_not_read() {
    let repo = overlay(&(generator("merge", "key=a") + &patch("ConfigMap", "flags", "key: b")));
    repo.edit("prod/kustomization.yaml", "../base", "'https://git.example/base.git//a?ref=v1'");
    assert_eq!(verdicts(&repo), [ERROR[0], "skipped-target warning"]);
}

#[test]
fn a_secret_is_compared_decoded_and_not_shown() {
    let secret = |literal: &str| {
        let generator = format!("secretGenerator: [{{name: keys, behavior: merge, literals: [pin={literal}]}}]\n");
        overlay(&(generator + &patch("Secret", "keys", "pin: c2Vjb25kLXBpbg==")))
    };
    assert_eq!(verdicts(&secret("changeme")), NONE);
    let repo = secret("first-pin");
    assert_eq!(verdicts(&repo), ERROR);
    for format in ["human", "json", "markdown"] {
        let shown = repo.run(&format!("check --format {format}")).stdout;
        assert!(["first-pin", "Zmlyc3QtcGlu", "c2Vjb25k"].iter().all(|it| !shown.contains(it)), "{shown}");
    }
}
