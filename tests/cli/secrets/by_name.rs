//! Values that are secret because of their names.

use super::{assert_hidden, recorded, reports};
use crate::support::Repo;

const APP: &str = "\
=== app/kustomization.yaml
resources: [web.yaml]
configMapGenerator:
  - name: settings
    literals: [API_TOKEN=hunter-a, MODE=fast]
    files: [app.ini]
    options: {disableNameSuffixHash: true}
=== app/app.ini
password = hunter-b
workers = 2
client_secret = hunter-c
-----BEGIN PRIVATE KEY-----
hunterhunterhunterhunter
-----END PRIVATE KEY-----
=== app/web.yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      args: [--password=hunter-d, --token, hunter-e]
      image: web:1
      env:
        - name: DB_PASSWORD
          value: hunter
        - valueFrom: {secretKeyRef: {key: password, name: mail}}
          name: SMTP_PASSWORD
";

#[test]
fn a_change_shows_and_a_value_does_not_against_a_commit_or_a_recording() {
    for against in ["--base-ref HEAD", ""] {
        let repo = Repo::new(APP);
        if against.is_empty() {
            let text = recorded(&repo);
            assert!(text.contains("workers = 2") && text.contains("key: password\n"), "{text}");
        }
        repo.commit().edit("app/app.ini", "= 2", "= 3").edit("app/app.ini", "hunter-c", "hunter-x");
        repo.edit("app/web.yaml", "value: hunter", "value: hunter-y").edit("app/web.yaml", "[--", "[--fast, --");
        let printed = reports(&repo, against);
        for shown in [
            "     password = ***\n-    workers = 2\n-    client_secret = *** (before)\n",
            "+    workers = 3\n+    client_secret = *** (after)\n",
            "+      value: '*** (after)'\n",
            "name: SMTP_PASSWORD",
        ] {
            assert!(printed.contains(shown), "{shown} is not in {printed}");
        }
        assert!(!printed.contains("data.API_TOKEN") && !printed.contains("--password=*** ("), "{printed}");
    }
}

#[test]
fn a_baseline_with_the_value_in_plain_text_shows_only_real_changes() {
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {token: hunter-a, a: 'pass=hunter-b'}}";
    let repo = Repo::new(&format!(
        "=== app/m.yaml\n{map}\n=== .patchlint/baseline/app/configmap_m.yaml\n\
         patchlintBaseline: 1\ntarget: app\nstate: manifest\nobject: {map}"
    ));
    assert_eq!(repo.check("").changes(), [""; 0]);
    let current = repo.run("record --check");
    assert!(current.stderr.contains("protect their secret values better"), "{current:?}");
    repo.edit("app/m.yaml", "hunter-a", "hunter-c");
    assert_eq!(repo.check("").each("changes", |it| it["fields"][0]["path"].to_string()), ["\"data.token\""]);
    reports(&repo, "");
}

#[test]
fn lines_without_a_digest_count_as_the_same() {
    let map =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {a: \"pass=hunter-a\\nb=1\\npass=hunter-b\"}}";
    let repo = Repo::new("");
    repo.run_with_input("record -", map);
    assert_hidden(&repo.read(".patchlint/baseline/@stdin/configmap_m.yaml"));
    let same = repo.run_with_input("diff -", map);
    assert!(same.status == 0 && same.stderr.contains("not compared"), "{same:?}");
    assert!(repo.run_with_input("diff -", &map.replace("b=1", "b=2")).stdout.contains("-    b=1\n+    b=2\n"));
}

#[test]
fn rules_see_the_value_and_neither_findings_nor_fixes_show_it() {
    let operation = |value| {
        format!(
            "  - target: {{kind: Pod}}\n    patch: |\n      \
             - {{op: replace, path: /spec/containers/0/env/0/value, value: {value}}}\n"
        )
    };
    let repo = Repo::new(APP);
    let patches = format!("patches:\n{}{}configMapGenerator:", operation("hunter-x"), operation("hunter-y"));
    repo.edit("app/kustomization.yaml", "configMapGenerator:", &patches);
    assert!(reports(&repo, "").contains("conflicting-patches"));

    let repo = Repo::new(&APP.replace("value: hunter", "value: 918273"));
    let printed = reports(&repo, "");
    assert!(printed.contains("invalid-resource") && !printed.contains("918273"), "{printed}");
}

#[test]
fn a_flux_variable_is_hidden_in_the_string_that_it_goes_into() {
    let repo = Repo::new(
        "=== clusters/prod/app.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {name: app, namespace: flux-system}\nspec:\n  path: app\n  interval: 5m\n  prune: true\n  \
         sourceRef: {kind: GitRepository, name: flux-system}\n  \
         postBuild: {substitute: {DB_PASSWORD: hunter, ME: me}}\n\
         === app/m.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: a}, \
         data: {a: '${DB_PASSWORD}:${ME}@one'}}",
    );
    repo.commit().edit("app/m.yaml", "one", "two");
    assert!(reports(&repo, "--base-ref HEAD").contains("***:me@two"));
    recorded(&repo);
}

#[test]
fn a_value_is_learnt_after_a_definition_however_that_ends() {
    for separator in ["---", "--- # a", "---#a"] {
        let repo = Repo::new(&format!(
            "=== kustomization.yaml\nresources: [all.yaml, service.yaml]\n\
             === all.yaml\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: a}}\n\
             {separator}\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: password=hunter81kQp0Lm3}}}}\n\
             === service.yaml\n{{apiVersion: v1, kind: Service, metadata: {{name: a}}, spec: {{type: hunter81kQp0Lm3}}}}"
        ));
        assert!(reports(&repo, "").contains("spec: {type: ***}"), "{separator}");
    }
}
