//! What is not known of a release excuses only a failure that it could cause.

use super::check;
use crate::release_fixtures::{IN_GIT, RELEASE, release, with_local_chart};

const SCHEMA: &str = r#"{"properties": {
    "replicas": {"type": "integer"},
    "host": {"pattern": "^[a-z.]+$"},
    "size": {"anyOf": [{"type": "integer"}, {"properties": {"unit": {"enum": ["Gi"]}}, "type": "object"}]},
    "image": {"properties": {"tag": {}}, "additionalProperties": false}
}}"#;

const BY_HAND: &str = "valuesFrom: [{kind: Secret, name: by-hand}]";

/// The status of the release, once it has these settings and its chart has one more template.
fn status(settings: &str, template: &str) -> String {
    let repo = with_local_chart("");
    repo.write("charts/web/values.schema.json", SCHEMA).commit();
    repo.write(RELEASE, release("web", IN_GIT, settings)).write("charts/web/templates/more.yaml", template);
    let targets = repo.check("--enable-helm").targets();
    targets.iter().find_map(|target| target.strip_prefix("apps/web.yaml#web ")).unwrap().to_owned()
}

#[test]
#[ignore = "needs helm"]
fn a_schema_is_excused_only_for_the_keys_that_are_unknown() {
    for (settings, expected) in [
        ("values: {replicas: '${N}', host: 'web.${DOMAIN}', size: {unit: '${UNIT}'}}", "rendered"),
        ("values: {replicas: two, host: '${DOMAIN}'}", "failed"),
        ("values: {image: {tag: '${TAG}', tga: a}}", "failed"),
        (&format!("{BY_HAND}\nvalues: {{replicas: two}}"), "failed"),
    ] {
        assert_eq!(status(settings, ""), expected, "{settings}");
    }
}

#[test]
#[ignore = "needs helm"]
fn nothing_excuses_a_template_that_does_not_parse() {
    for settings in ["values: {replicas: '${N}'}", BY_HAND, "releaseName: ${NAME}"] {
        assert_eq!(status(settings, "{{ if }}"), "failed", "{settings}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_template_is_excused_only_by_a_value_that_it_depends_on() {
    let helper = "{{ define \"check\" }}\n{{ if ne .Values.mode \"a\" }}\n{{ fail \"no\" }}\n{{ end }}{{ end }}\n";
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: ";
    for (template, expected) in [
        ("# {{ .Values.mode }}\n# {{ required \"give a key\" .Values.key }}", "failed"),
        ("# {{ .Values.mode }}\n# {{ .Values.absent.key }}", "failed"),
        ("# {{ .Values.mode }}\na: b: c", "failed"),
        ("{{ if ne .Values.mode \"x-a\" }}\n{{ fail \"no\" }}\n{{ end }}", "skipped"),
        ("{{ $mode := .Values.mode }}\n{{ if gt $mode 1 }}{{ end }}", "skipped"),
        (&format!("{helper}{{{{ include \"check\" . }}}}"), "skipped"),
        (&format!("{map}{{{{ .Values.mode }}}} }}}}"), "skipped"),
    ] {
        assert_eq!(status("values: {mode: 'x-${MODE}'}", template), expected, "{template}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_variable_counts_by_its_path_and_not_by_its_last_key() {
    let values = "values: {modes: {x: '${MODE}'}, ingress: {host: 'a.${DOMAIN}'}, text: '{{ .Values.modes.x }}'}";
    let helpers =
        "{{ define \"mode\" }}{{ .Values.modes.x }}{{ end }}\n{{ define \"no\" }}{{ fail \"no\" }}{{ end }}\n";
    let failing_if = |condition: &str| format!("{helpers}{{{{ {condition} }}}}\n{{{{ fail \"no\" }}}}{{{{ end }}}}");
    for (template, expected) in [
        (failing_if("range $key, $mode := .Values.modes"), "skipped"),
        (failing_if("if ne (index .Values \"modes\" \"x\") \"a\""), "skipped"),
        (failing_if("if ne (include \"mode\" .) \"a\""), "skipped"),
        (failing_if("if ne (include (print \"mo\" \"de\") .) \"a\""), "skipped"),
        (failing_if("if ne (tpl .Values.text .) \"a\""), "skipped"),
        (failing_if("if not .Values.ingress.class"), "failed"),
        (format!("{helpers}{{{{ include \"no\" . }}}}"), "failed"),
        ("# {{ .Values.ingres.host }}".to_owned(), "failed"),
    ] {
        assert_eq!(status(values, &template), expected, "{template}");
    }
}

#[test]
#[ignore = "needs helm"]
fn an_absent_secret_excuses_only_what_reads_a_value_that_it_can_set() {
    for (template, expected) in [
        ("# {{ include \"typo\" . }}", "failed"),
        ("# {{ .Values.key }}\n# {{ .Relase.Name }}", "failed"),
        ("a:\n  b: c\n d: e", "failed"),
        ("{{ if .Values.tier }}\n{{ fail \"no\" }}{{ end }}", "failed"),
        ("# {{ .Values.db.password }}", "skipped"),
        ("{{ if not .Values.key }}\n{{ fail \"no\" }}{{ end }}", "skipped"),
        ("a: [{{ .Values.key }}, b]", "skipped"),
    ] {
        assert_eq!(status(&format!("{BY_HAND}\nvalues: {{tier: a}}"), template), expected, "{template}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_subchart_reads_variables_from_below_its_name() {
    for (values, expected) in [
        ("{db: {auth: {mode: '${MODE}'}}}", 0),
        ("{db: {enabled: '${DB}', auth: {mode: b}}}", 0),
        ("{db: {auth: {mode: b}, other: {mode: '${MODE}'}}}", 1),
    ] {
        let repo = with_local_chart("values: {db: {auth: {mode: a}}}");
        repo.write("charts/web/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
        let template = "{{ if ne .Values.auth.mode \"a\" }}\n{{ fail \"no\" }}{{ end }}";
        repo.write("charts/web/charts/db/templates/a.yaml", template).commit();
        assert_eq!(check(repo.edit(RELEASE, "{db: {auth: {mode: a}}}", values)).status, expected, "{values}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_name_is_refused_only_for_what_is_written_out() {
    assert_eq!(status("releaseName: web-${NAME:=a}", ""), "skipped");
    assert_eq!(status("targetNamespace: ${SPACE}", ""), "skipped");
    assert_eq!(status("releaseName: Web_${NAME}", ""), "failed");
}

#[test]
#[ignore = "needs helm"]
fn a_number_that_is_computed_from_a_variable_is_not_refused() {
    let repo = with_local_chart("values: {port: 80}");
    let service =
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n  - port: {{ int .Values.port }}";
    repo.write("charts/web/templates/service.yaml", service).commit();
    assert_eq!(check(repo.edit(RELEASE, "80", "'${PORT}'")).status, 0);
    assert_eq!(check(repo.edit(RELEASE, "${PORT}", "eighty")).status, 1);
}
