//! A finding names one cause, and its help does no harm.

use super::deliberate::{CONTAINERS, add_component, combine, containers, patched, rules};
use crate::fixtures::{BASE, add_overlay, config_map, conflict, replicas};
use crate::support::{Repo, text};

fn help(repo: &Repo, arguments: &str) -> String {
    repo.check(arguments).each("findings", |it| text(&it["help"]).to_owned()).join("\n")
}

#[test]
fn a_patch_file_with_two_entries_is_left_alone() {
    let repo = Repo::new(
        "=== app/kustomization.yaml\nresources: [a.yaml, b.yaml]\npatches:\n\
         - {path: own.yaml, target: {name: a}}\n- {path: both.yaml, target: {name: a}}\n\
         === app/own.yaml\n- {op: remove, path: /data/key}\n\
         === app/both.yaml\n- {op: add, path: /data/key, value: other}\n",
    );
    repo.write("app/a.yaml", config_map("a")).write("app/b.yaml", config_map("b"));
    let fingerprints = || repo.check("").each("findings", |it| it["fingerprint"].to_string());
    let alone = fingerprints();
    assert_eq!(repo.check("").findings(), ["delete-clash app/both.yaml:1"]);

    repo.write(
        "app/kustomization.yaml",
        repo.read("app/kustomization.yaml") + "- {path: both.yaml, target: {name: b}}",
    );
    assert_eq!(repo.check("").findings(), ["delete-clash app/kustomization.yaml:4"]);
    assert_eq!(
        help(&repo, ""),
        "since other entries share both.yaml, drop this entry, or give it a copy and there remove the edit; \
         or, in app/own.yaml, remove the delete"
    );
    assert_eq!(fingerprints(), alone);
}

#[test]
fn a_patch_file_that_another_overlay_lists_is_left_alone() {
    let repo = conflict();
    repo.write(".patchlint.yaml", "loadRestrictor: LoadRestrictionsNone\n");
    repo.write("dev/kustomization.yaml", "resources: [../base]\npatches: [{path: ../prod/0.yaml}]\n");
    for arguments in ["", "prod"] {
        assert!(help(&repo, arguments).contains("since other entries share 0.yaml"), "{arguments}");
    }
}

#[test]
fn a_component_that_works_elsewhere_is_left_alone() {
    let repo = Repo::new(BASE);
    add_component(&repo, "three", &replicas(3));
    add_component(&repo, "scaled", &replicas(0).replace('0', "null"));
    combine(&repo, "prod", "../three, ../scaled");
    assert!(help(&repo, "").starts_with("if it should go"));
    combine(&repo, "dev", "../three");
    assert!(help(&repo, "").contains("since other targets use three, leave it out here"));
}

#[test]
fn only_a_resource_that_is_near_is_suggested() {
    let help_for = |target: &str, prefix: &str| {
        let repo = Repo::new(BASE);
        add_overlay(&repo, "prod", &[5]);
        help(repo.edit("prod/kustomization.yaml", "0.yaml", &format!("0.yaml\n    target: {{{target}}}\n{prefix}")), "")
    };
    for target in ["name: orders-api", "name: api2", "name: web", "kind: Service, name: api", "namespace: other"] {
        assert!(help_for(target, "").starts_with("no resource here comes near"), "{target}");
    }
    assert!(help_for("name: apii", "").ends_with("write `name: api`"));
    assert!(help_for("kind: StatefulSet, name: api", "").ends_with("write `kind: Deployment`"));
    assert!(help_for("name: orders-api", "namePrefix: orders-").contains("write `name: api`. Patches run before"));

    let repo = patched(&[&replicas(5), &replicas(2)]);
    repo.edit("prod/kustomization.yaml", "1.yaml, target: {name: api}", "1.yaml, target: {name: app}");
    assert!(help(&repo, "").starts_with("Deployment/api is near, but has a patch of its own"));
}

#[test]
fn a_cause_hides_its_own_refusal_and_no_other() {
    let probe = |handler: &str| containers(&format!("{{name: app, livenessProbe: {{{handler}}}}}"));
    let sidecar = |tag: u32| format!("- {{op: add, path: {CONTAINERS}/-, value: {{name: logs, image: 'logs:{tag}'}}}}");
    for (rule, patches) in [
        ("incomplete-element", [replicas(2), containers("{name: ap, tty: true}")]),
        ("exclusive-fields", [probe("tcpSocket: {port: 80}"), probe("exec: {command: [ok]}")]),
        ("conflicting-patches", [sidecar(1), sidecar(2)]),
    ] {
        let repo = patched(&[&replicas(2), &replicas(3)]);
        repo.commit().write("prod/0.yaml", &patches[0]).write("prod/1.yaml", &patches[1]);
        // Created anew, since an update would merge two containers of one name.
        repo.edit("base/kustomization.yaml", "resources", "namespace: shop\nresources");
        assert_eq!(rules(&repo, "--base-ref HEAD"), [rule]);

        repo.write(".patchlint.yaml", format!("rules: {{{rule}: off}}\n"));
        assert_eq!(rules(&repo, "--base-ref HEAD"), ["invalid-resource"], "{rule}");
        repo.write(".patchlint.yaml", "rules: {}\n").edit(
            "base/api.yaml",
            "  selector:",
            "  minReadySeconds: -1\n  selector:",
        );
        assert_eq!(rules(&repo, "--base-ref HEAD"), ["invalid-resource", rule]);
    }
}
