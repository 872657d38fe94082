//! Secret values on their way through a chart.

use crate::release_fixtures::{RELEASE, with_local_chart};
use crate::support::Repo;

const ATTRIBUTES: &str = "vault* filter=git-crypt";
const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, \
                   data: {a: 'as {{ .Values.login }}', b: '{{ .Values.colour }}', \
                   c: '{{ .Files.Get \"vault.txt\" | trim }}'}}";

fn assert_hidden_beside_the_edit(repo: &Repo) {
    let diff = repo.run("diff --enable-helm --base-ref HEAD");
    assert!(diff.stdout.contains("purple") && !diff.stdout.contains("otter"), "{diff:?}");
    assert_eq!(repo.run("record --enable-helm").status, 0);
    assert_eq!(repo.run("diff --enable-helm").status, 0);
    repo.git(&["add", ".patchlint/baseline"]);
    let recorded = repo.git(&["diff", "--cached", "--", ".patchlint/baseline"]);
    assert!(recorded.contains("purple") && !recorded.contains("otter"), "{recorded}");
}

#[test]
#[ignore = "needs helm"]
fn what_git_encrypts_stays_secret_as_a_values_file_and_as_a_file_of_the_chart() {
    let repo = Repo::new(&format!(
        "=== .gitattributes\n{ATTRIBUTES}\n=== app/vault.yaml\nlogin: otter\n=== app/kustomization.yaml\n\
         helmCharts: [{{name: web, valuesFile: vault.yaml, valuesInline: {{colour: yellow}}}}]\n\
         === app/charts/web/Chart.yaml\n{{apiVersion: v2, name: web, version: 0.1.0}}\n\
         === app/charts/web/vault.txt\notters\n=== app/charts/web/templates/map.yaml\n{MAP}"
    ));
    repo.commit().edit("app/kustomization.yaml", "yellow", "purple");
    assert_hidden_beside_the_edit(&repo);
}

#[test]
#[ignore = "needs helm"]
fn a_value_inside_a_secrets_file_is_hidden_in_the_release() {
    let repo = with_local_chart("values: {login: otter, tier: yellow}");
    // By a computed key, so that only the output can tell.
    let secret = "{{ $login := index .Values (lower \"LOGIN\") }}\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\n\
                  data: {app.ini: {{ printf \"[db]\\nlogin = %s\\n\" $login | b64enc }}}";
    repo.write("charts/web/templates/secret.yaml", secret).commit().edit(RELEASE, "yellow", "purple");
    assert_hidden_beside_the_edit(&repo);
}

#[test]
#[ignore = "needs helm"]
fn a_value_stays_hidden_in_upper_case_as_a_float_and_within_base64() {
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: printed}\ndata:\n  \
               a: {{ printf \"app:%s\" .Values.db.password | b64enc }}\n  b: as {{ upper .Values.db.password }}\n  \
               c: pin {{ .Values.db.token }}\n  d: {{ .Values.tier }}\n";
    let values = "db: {password: otter7, token: 98765432}";
    let by_name = with_local_chart(&format!("values: {{tier: yellow, {values}}}"));
    by_name.write("charts/web/templates/printed.yaml", map);
    let by_encryption = with_local_chart("values: {tier: yellow}");
    let rename = |text: &str| text.replace("password", "login").replace("token", "pin");
    by_encryption.write(".gitattributes", ATTRIBUTES).write("vault.yaml", rename(values));
    by_encryption.edit(RELEASE, "reconcile", "valuesFiles: [charts/web/values.yaml, vault.yaml], reconcile");
    by_encryption.write("charts/web/templates/printed.yaml", rename(map));
    for repo in [by_name, by_encryption] {
        repo.commit().edit(RELEASE, "yellow", "purple");
        let diff = repo.run("diff --enable-helm --base-ref HEAD").stdout;
        assert!(diff.contains("d: purple") && diff.contains("a: '***'"), "{diff}");
        assert_eq!(repo.run("record --enable-helm").status, 0);
        repo.git(&["add", ".patchlint/baseline"]);
        let printed = diff + &repo.git(&["diff", "--cached", "--", ".patchlint/baseline"]);
        for form in ["YXBwOm90dGVyNw", "OTTER7", "9.8765432e+07"] {
            assert!(!printed.contains(form), "{form} is in {printed}");
        }
    }
}

#[test]
#[ignore = "needs helm"]
fn a_release_with_a_locked_file_is_skipped() {
    for locked in ["vault.yaml", "charts/web/templates/vault.yaml"] {
        let repo = with_local_chart("values: {tier: yellow}");
        repo.write(".gitattributes", ATTRIBUTES).write("vault.yaml", repo.read("charts/web/values.yaml"));
        repo.edit(RELEASE, "reconcileStrategy", "valuesFiles: [vault.yaml], reconcileStrategy");
        repo.write(locked, b"\0GITCRYPT\0\xff").commit().edit(RELEASE, "yellow", "purple");
        let outcome = super::check(&repo);
        assert!(outcome.status == 0 && outcome.stdout.contains("this checkout is locked"), "{outcome:?}");
    }
}
