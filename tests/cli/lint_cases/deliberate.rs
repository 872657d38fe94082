//! What looks like a slip and is meant, each beside the slip that it resembles.

use crate::fixtures::{BASE, NONE, add_overlay, config_map, replicas};
use crate::support::{Repo, text};

pub const CONTAINERS: &str = "/spec/template/spec/containers";

/// A merge patch with these containers.
pub fn containers(list: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: api}}\nspec: {{template: {{spec: {{containers: [{list}]}}}}}}\n"
    )
}

/// An overlay `prod` that applies `0.yaml`, `1.yaml` and so on to the base's Deployment.
pub fn patched(patches: &[&str]) -> Repo {
    let repo = Repo::new(BASE);
    let mut kustomization = "resources: [../base]\npatches:\n".to_owned();
    for (number, patch) in patches.iter().enumerate() {
        kustomization += &format!("  - {{path: {number}.yaml, target: {{name: api}}}}\n");
        repo.write(&format!("prod/{number}.yaml"), patch);
    }
    repo.write("prod/kustomization.yaml", kustomization);
    repo
}

pub fn rules(repo: &Repo, arguments: &str) -> Vec<String> {
    repo.check(arguments).each("findings", |it| text(&it["rule"]).to_owned())
}

pub fn add_component(repo: &Repo, name: &str, patch: &str) {
    repo.write(&format!("{name}/kustomization.yaml"), "kind: Component\npatches: [{path: patch.yaml}]\n");
    repo.write(&format!("{name}/patch.yaml"), patch);
}

pub fn combine(repo: &Repo, overlay: &str, components: &str) {
    repo.write(&format!("{overlay}/kustomization.yaml"), format!("resources: [../base]\ncomponents: [{components}]\n"));
}

fn bucket(value: &str) -> String {
    containers(&format!("{{name: app, env: [{{name: BUCKET, value: '{value}'}}]}}"))
}

#[test]
fn a_placeholder_may_be_filled_but_not_written_over_a_value() {
    for (values, clashes) in [
        (&["<bucket>", "logs"][..], false),
        (&["${BUCKET}", "logs"], false),
        (&["logs", "changeme"], true),
        (&["${BUCKET}", "${STORE}"], true),
        (&["COLD_STORE", "logs"], true),
        (&["changeme", "logs", "audit"], true),
    ] {
        let patches: Vec<String> = values.iter().map(|value| bucket(value)).collect();
        let repo = patched(&patches.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(rules(&repo, ""), &["conflicting-patches"][..usize::from(clashes)], "{values:?}");
    }
}

#[test]
fn filling_a_placeholder_in_a_list_excuses_nothing_else_in_it() {
    let args = |list: &str| containers(&format!("{{name: app, args: [{list}]}}"));
    assert_eq!(rules(&patched(&[&args("--zone, TODO, -v"), &args("--zone, north, -v")]), ""), NONE);
    assert_eq!(rules(&patched(&[&args("--zone, TODO, -v"), &args("--zone, north")]), ""), ["conflicting-patches"]);
}

#[test]
fn a_component_may_override_a_scalar_that_survives_elsewhere() {
    let repo = Repo::new(BASE);
    add_component(&repo, "usual", &replicas(2));
    add_component(&repo, "busy", &replicas(9));
    combine(&repo, "prod", "../usual, ../busy");
    assert_eq!(rules(&repo, ""), ["conflicting-patches"]);
    combine(&repo, "dev", "../usual");
    assert_eq!((rules(&repo, ""), rules(&repo, "prod")), (vec![], vec![]));

    // The value is gone again once that target overwrites it, and the change that does so is told.
    repo.commit().edit("dev/kustomization.yaml", "components", "replicas: [{name: api, count: 4}]\ncomponents");
    assert_eq!(repo.check("--base-ref HEAD").each("findings", |it| it["existing"].to_string()), ["false"]);
}

#[test]
fn a_component_that_replaces_anothers_list_overrides_nothing() {
    let repo = Repo::new(BASE);
    add_component(&repo, "trace", &containers("{name: app, args: [--trace]}"));
    add_component(&repo, "quiet", &containers("{name: app, args: [--quiet]}"));
    combine(&repo, "prod", "../trace, ../quiet");
    combine(&repo, "dev", "../trace");
    assert_eq!(rules(&repo, ""), ["conflicting-patches"]);
}

#[test]
fn a_component_may_restate_its_base_but_not_a_sibling_or_itself() {
    let repo = Repo::new(BASE);
    add_component(&repo, "single", &replicas(1));
    combine(&repo, "prod", "../single");
    assert_eq!(rules(&repo, ""), NONE);

    add_component(&repo, "pair", &replicas(2));
    add_component(&repo, "copy", &replicas(2));
    combine(&repo, "dev", "../pair, ../copy");
    add_component(&repo, "own", &config_map("extra"));
    repo.write("own/extra.yaml", config_map("extra"));
    repo.edit("own/kustomization.yaml", "patches", "resources: [extra.yaml]\npatches");
    combine(&repo, "lab", "../own");
    assert_eq!(repo.check("").findings(), ["no-effect copy/patch.yaml:1", "no-effect own/patch.yaml:1"]);
}

#[test]
fn a_field_that_every_overlay_pins_is_no_dead_weight() {
    let repo = Repo::new(BASE);
    add_overlay(&repo, "east", &[1]);
    for user in ["east-a", "east-b"] {
        repo.write(&format!("{user}/kustomization.yaml"), "resources: [../east]\n");
    }
    assert_eq!(rules(&repo, ""), ["no-effect"]);
    add_overlay(&repo, "west", &[1]);
    assert_eq!((rules(&repo, ""), rules(&repo, "west")), (vec![], vec![]));
    repo.write("north/kustomization.yaml", "resources: [../base]\n");
    assert_eq!((rules(&repo, "").len(), rules(&repo, "west").len()), (2, 1));
}

fn with_sidecars(patches: &[&str]) -> Repo {
    let repo = patched(patches);
    let sidecars = "        - {name: logs, image: logs:1, command: [ship]}\n        - {name: stats, image: stats:1}\n";
    repo.write("base/api.yaml", repo.read("base/api.yaml") + sidecars);
    repo
}

#[test]
fn an_index_follows_the_order_that_a_move_chose() {
    let reorder = format!("- {{op: move, from: {CONTAINERS}/-1, path: {CONTAINERS}/0}}");
    let prepend = containers("{name: mesh, image: mesh:1}");
    let edit = |index: usize| format!("- {{op: add, path: {CONTAINERS}/{index}/tty, value: true}}");
    assert_eq!(rules(&with_sidecars(&[&reorder, &edit(0), &edit(1)]), ""), NONE);
    assert_eq!(rules(&with_sidecars(&[&prepend, &reorder, &edit(0)]), ""), NONE);
    assert_eq!(rules(&with_sidecars(&[&prepend, &reorder, &edit(1)]), ""), ["index-shift"]);
    let outcome = with_sidecars(&[&reorder, &prepend, &edit(0)]).check("");
    assert!(outcome.stdout.contains(r#"is \"stats\" after an earlier `move`, but \"mesh\""#), "{outcome:?}");
}

#[test]
fn an_index_is_meant_if_only_its_element_has_the_path() {
    let to_front = containers("{name: logs, tty: true}");
    let found = |operations: &[(&str, &str, &str)]| {
        let line = |(op, path, value): &(&str, &str, &str)| {
            format!("- {{op: {op}, path: {CONTAINERS}/0/{path}, value: {value}}}\n")
        };
        rules(&with_sidecars(&[&to_front, &operations.iter().map(line).collect::<String>()]), "")
    };
    assert_eq!(found(&[("replace", "image", "logs:2"), ("add", "command/-", "all")]), NONE);
    assert_eq!(found(&[("add", "command", "[serve]")]), ["index-shift"]);
    assert_eq!(found(&[("add", "args", "[]"), ("add", "args/-", "all")]), ["index-shift"]);
}

#[test]
fn a_replacement_may_overwrite_the_value_that_it_searches_for() {
    for (selector, expected) in [("[=peer-name]", &[][..]), ("[=peer]", &["masked-patch"]), ("0", &["masked-patch"])] {
        let repo = patched(&[&containers("{name: app, args: [peer-name]}")]);
        let path = format!("spec.template.spec.containers.0.args.{selector}");
        let entry = format!("- source: {{name: api}}\n  targets: [{{select: {{name: api}}, fieldPaths: ['{path}']}}]");
        repo.edit("prod/kustomization.yaml", "patches:", &format!("replacements:\n{entry}\npatches:"));
        assert_eq!(rules(&repo, ""), expected, "{selector}");
    }
}

#[test]
fn two_elements_with_one_merge_key_are_one_place() {
    let append = |list: &str, element: &str| format!("- {{op: add, path: {CONTAINERS}/0/{list}/-, value: {element}}}");
    let variable = |name: &str| append("env", &format!("{{name: {name}, value: audit}}"));
    assert_eq!(rules(&patched(&[&bucket("logs"), &variable("BUCKET")]), ""), ["conflicting-patches"]);
    assert_eq!(rules(&patched(&[&bucket("logs"), &variable("ARCHIVE")]), ""), NONE);
    let port = containers("{name: app, ports: [{name: a, containerPort: 514}]}");
    let again = |protocol: &str| append("ports", &format!("{{name: b, containerPort: 514, protocol: {protocol}}}"));
    assert_eq!(rules(&patched(&[&port, &again("TCP")]), ""), ["conflicting-patches"]);
    assert_eq!(rules(&patched(&[&port, &again("UDP")]), ""), NONE);
}

#[test]
fn a_delete_without_its_key_is_an_error_only_if_more_goes_than_it_means() {
    const SCRATCH: &str = "{name: scratch, mountPath: /scratch}";
    const DELETE: &str = "{name: scratch, $patch: delete}";
    let both = format!("{SCRATCH}, {{name: logs, mountPath: /logs}}");
    for (mounts, written, severity) in [
        (SCRATCH, DELETE.to_owned(), "warning"),
        (&both, format!("{{mountPath: /logs, $patch: delete}}, {DELETE}"), "warning"),
        (&both, DELETE.to_owned(), "error"),
        (SCRATCH, DELETE.replace("scratch", "logs"), "error"),
        (SCRATCH, "{name: scratch, readOnly: true}".to_owned(), "error"),
    ] {
        let repo = patched(&[&containers(&format!("{{name: app, volumeMounts: [{written}]}}"))]);
        let volumes = "volumes: [{name: scratch, emptyDir: {}}, {name: logs, emptyDir: {}}]";
        repo.edit("base/api.yaml", "api:1\n", &format!("api:1\n          volumeMounts: [{mounts}]\n      {volumes}\n"));
        let found = repo.check("").each("findings", |it| format!("{} {}", text(&it["rule"]), text(&it["severity"])));
        assert_eq!(found, [format!("missing-merge-key {severity}")], "{mounts}; {written}");
    }
}
