//! Files that git keeps encrypted.

use super::{recorded, reports};
use crate::support::{Outcome, Repo};

const APP: &str = "\
=== .gitattributes
vault* filter=git-crypt diff=git-crypt
=== app/kustomization.yaml
resources: [web.yaml]
patches: [{path: vault.yaml}]
configMapGenerator: [{name: settings, envs: [vault.env], options: {disableNameSuffixHash: true}}]
replacements:
  - source: {kind: ConfigMap, fieldPath: data.LOGIN}
    targets: [{select: {kind: Pod}, fieldPaths: [spec.containers.0.args.0], options: {delimiter: '=', index: 1}}]
=== app/vault.env
LOGIN=hunter
=== app/vault.yaml
apiVersion: v1
kind: Pod
metadata: {name: web} # hunter
spec: {containers: [{name: web, env: [{name: DSN, value: hunter-a}, {name: OTHER, value: hunter-b}]}]}
=== app/web.yaml
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, args: [--as=x], image: 'web:1'}]}}
";

fn unlocked() -> Repo {
    let repo = Repo::new("");
    repo.commit();
    for step in ["clean", "smudge"] {
        repo.git(&["config", &format!("filter.git-crypt.{step}"), "tr A-Za-z N-ZA-Mn-za-m"]);
    }
    repo.add(APP).commit();
    repo
}

#[test]
fn a_value_reaches_no_report_by_a_generator_a_patch_or_an_excerpt() {
    let repo = unlocked();
    repo.edit("app/web.yaml", "web:1", "web:2").edit("app/vault.env", "hunter", "hunter-");
    let printed = reports(&repo, "--base-ref HEAD");
    assert!(printed.contains("web:2") && printed.contains("LOGIN: '*** (after)'"), "{printed}");
    repo.edit("app/vault.yaml", "env:", "evn:");
    assert!(reports(&repo, "--base-ref HEAD").contains("invalid-resource"));
}

#[test]
fn the_attributes_of_either_side_count() {
    let repo = unlocked();
    repo.write(".gitattributes", "").edit("app/vault.env", "hunter", "hunter-").edit("app/web.yaml", "web:1", "web:2");
    assert!(reports(&repo, "--base-ref HEAD").contains("LOGIN: '*** (after)'"));
    repo.commit().write(".gitattributes", "vault* filter=crypt").edit("app/vault.env", "hunter-", "hunter+");
    assert!(reports(&repo, "--base-ref HEAD").contains("LOGIN: '*** (after)'"));
}

#[test]
fn a_baseline_has_no_digest_that_can_confirm_a_guess() {
    let repo = unlocked();
    let text = recorded(&repo);
    assert!(text.contains("patchlint:omitted") && !text.contains("patchlint:sha256:"), "{text}");
    let keyed = |command: &str| Outcome::of(repo.command(command).env("PATCHLINT_SECRET_KEY", "key")).status;
    assert_eq!([keyed("record"), keyed("diff")], [0, 0]);
    repo.edit("app/vault.yaml", "hunter-b", "hunter-c");
    assert_eq!(keyed("diff"), 1);
}

#[test]
fn a_locked_file_is_not_checked_and_is_no_failure() {
    for start in [&b"\0GITCRYPT\0\xff"[..], b"U2FsdGVkX1"] {
        let repo = Repo::new(APP);
        repo.write("plain/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}}");
        let lock = |ending: &[u8]| {
            for path in ["app/vault.env", "app/vault.yaml", "plain/vault.yaml"] {
                repo.write(path, [start, ending].concat());
            }
        };
        lock(b"a");
        assert_eq!(repo.commit().check("").status, 0, "{:?}", repo.check(""));
        lock(b"b");
        let outcome = repo.check("--base-ref HEAD");
        let unchecked = outcome.each("unchecked", |it| it["path"].as_str().unwrap().to_owned());
        assert_eq!(unchecked, ["app/vault.env", "app/vault.yaml", "plain/vault.yaml"], "{outcome:?}");
        assert!(outcome.status == 0 && outcome.stdout.contains("checkout is locked"), "{outcome:?}");
    }
}
