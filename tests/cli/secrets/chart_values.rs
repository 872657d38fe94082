//! What a chart would put in a Secret, in a run that does not render it.

use super::{recorded, reports};
use crate::support::Repo;

const CHART: &str = r#"
=== charts/web/Chart.yaml
{apiVersion: v2, name: web, version: 0.1.0}
=== charts/web/templates/_helpers.tpl
{{- define "web.login" }}{{ .Values.db.login }}{{ end }}
=== charts/web/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Values.colour }}
stringData:
  app.ini: |
    login = {{ include "web.login" . }}
"#;

fn release(chart: &str, rest: &str) -> String {
    format!(
        "=== app/release.yaml\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
         metadata: {{name: web, namespace: shop}}\nspec:\n  interval: 5m\n  \
         chart: {{spec: {{chart: {chart}, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n  {rest}\n"
    )
}

fn assert_only_the_colour_shows(files: &str, edited: &str) {
    let repo = Repo::new(&format!("{files}{CHART}"));
    repo.commit().edit(edited, "yellow", "purple").edit(edited, "hunter", "hunter-");
    let printed = reports(&repo, "--base-ref HEAD");
    assert!(printed.contains("purple") && printed.contains("*** (after)"), "{printed}");
    assert!(recorded(&repo).contains("purple"));
}

#[test]
fn a_local_charts_templates_say_which_values_are_secret() {
    let values = "{colour: yellow, db: {login: hunter}}";
    assert_only_the_colour_shows(&release("./charts/web", &format!("values: {values}")), "app/release.yaml");

    let from = release("./charts/web", "valuesFrom: [{kind: ConfigMap, name: given}]");
    let generator = "resources: [release.yaml]\nnamespace: shop\n\
                     configMapGenerator: [{name: given, files: [values.yaml=given.yaml]}]";
    let files = format!("{from}=== app/kustomization.yaml\n{generator}\n=== app/given.yaml\n{values}\n");
    assert_only_the_colour_shows(&files, "app/given.yaml");

    for helm in [
        format!("{{valuesObject: {values}}}"),
        format!("{{values: '{values}'}}"),
        "{parameters: [{name: colour, value: yellow}, {name: db.login, value: hunter}]}".to_owned(),
    ] {
        let application = format!(
            "=== app/web.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web}}\nspec:\n  \
             project: default\n  destination: {{name: prod, namespace: shop}}\n  \
             source: {{repoURL: 'https://git.example/a.git', path: charts/web, helm: {helm}}}\n"
        );
        assert_only_the_colour_shows(&application, "app/web.yaml");
    }
}

/// The reports after an edit to the colour, with this as the Secret's template.
fn reports_with_template(template: &str, values: &str) -> String {
    let repo = Repo::new(&format!("{}{CHART}", release("./charts/web", &format!("values: {values}"))));
    repo.write("charts/web/templates/secret.yaml", template);
    repo.commit().edit("app/release.yaml", "yellow", "purple");
    reports(&repo, "--base-ref HEAD")
}

#[test]
fn a_value_is_followed_through_variables_scopes_and_functions() {
    let values = "{colour: yellow, db: {login: hunter}}";
    for (above, printed) in [
        ("{{ $colour := .Values.colour }}{{ $db := .Values.db }}{{ $login := $db.login }}\n---", "$login"),
        ("{{ with .Values.colour }}{{ end }}{{ with .Values.db }}\n---", ".login"),
        ("{{ with .Values }}", ".db.login"),
        ("{{ $values := .Values }}\n---", "$values.db.login"),
        ("", r#"dig "db" "login" "" .Values.AsMap"#),
        ("", r#"dig "db" "login" "none" .Values.AsMap | toJson"#),
    ] {
        let template = format!("{above}\nkind: Secret\nstringData:\n  a: {{{{ {printed} }}}}\n");
        assert!(reports_with_template(&template, values).contains("purple"), "{template}");
    }
    let printed = reports_with_template("kind: Secret\nstringData:\n  a: {{ toYaml .Values | quote }}\n", values);
    assert!(printed.contains("colour: '*** (after)'"), "{printed}");
}

#[test]
fn the_look_of_a_value_counts_only_while_a_subchart_cannot_be_read() {
    let values = "values: {colour: yellow, build: Xk29fLq7}";
    for (dependencies, shows) in [("[]", true), ("[{name: db, repository: 'https://a.example'}]", false)] {
        let repo = Repo::new(&format!("{}{CHART}", release("./charts/web", values)));
        repo.edit("charts/web/Chart.yaml", "}", &format!(", dependencies: {dependencies}}}"));
        repo.commit().edit("app/release.yaml", "Xk29", "Xk30");
        assert_eq!(reports(&repo, "--base-ref HEAD").contains("Xk30fLq7"), shows, "{dependencies}");
    }
}

#[test]
fn of_a_chart_that_cannot_be_read_what_looks_like_a_password_is_hidden() {
    let values = "values: {colour: yellow, db: {login: hunter2Xq9Lm}}";
    assert_only_the_colour_shows(&release("elsewhere", values), "app/release.yaml");
}
