//! Where a release's values come from, and what is said of them.

use super::{NONE, check};
use crate::release_fixtures::{IN_GIT, RELEASE, changes, lines, release, with_local_chart};
use crate::support::{Outcome, Repo, text};

fn holder(kind: &str, name: &str, data: &str) -> String {
    let field = if kind == "Secret" { "stringData" } else { "data" };
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n{field}:\n  {data}\n")
}

/// Each changed field of the Deployment, with the line that causes it.
fn causes(outcome: &Outcome) -> Vec<String> {
    let report = outcome.json();
    let change = report["changes"].as_array().unwrap().iter().find(|it| it["kind"] == "Deployment").unwrap();
    let cause =
        |it: &serde_json::Value| format!("{} {}:{}", it["after"], text(&it["source"]["file"]), it["source"]["line"]);
    change["fields"].as_array().unwrap().iter().map(cause).collect()
}

fn built(repo: &Repo) -> String {
    repo.run("build apps/web.yaml#web --enable-helm").stdout
}

#[test]
#[ignore = "needs helm"]
fn values_merge_in_fluxs_order() {
    let repo = with_local_chart(
        "values: {replicas: 3, image: {tag: inline}}\nvaluesFrom:\n- {kind: ConfigMap, name: tag, valuesKey: v, targetPath: image.tag}\n\
         - {kind: ConfigMap, name: one}\n- {kind: ConfigMap, name: two}\n- {kind: ConfigMap, name: tag, valuesKey: absent, optional: true}",
    );
    repo.write("apps/tag.yaml", holder("ConfigMap", "tag", "v: path"));
    repo.write("apps/one.yaml", holder("ConfigMap", "one", "values.yaml: '{tier: one, replicas: 7, token: one}'"));
    repo.write("apps/two.yaml", holder("ConfigMap", "two", "values.yaml: 'tier: two'"));
    let output = built(&repo);
    assert!(["replicas: 3", "shop:path", "tier: two", "- one"].iter().all(|it| output.contains(it)), "{output}");

    repo.write("own.yaml", "{replicas: 1, tier: t, token: file, image: {}, ingress: {}}")
        .write(RELEASE, release("web", IN_GIT, ""));
    let output = built(repo.edit(RELEASE, "reconcileStrategy", "valuesFiles: [own.yaml], reconcileStrategy"));
    assert!(output.contains("- file") && !output.contains("shop:1.0"), "{output}");
}

#[test]
#[ignore = "needs helm"]
fn each_field_is_traced_to_its_line() {
    let repo = with_local_chart("valuesFrom: [{kind: ConfigMap, name: v}]\nvalues:\n  token: a\n  replicas: 2");
    repo.write(
        "clusters/prod/v.yaml",
        holder("ConfigMap", "v", "values.yaml: |\n    tier: web\n    image:\n      tag: v1"),
    );
    repo.commit().edit(RELEASE, "replicas: 2", "replicas: 5").edit("clusters/prod/v.yaml", "tag: v1", "tag: v22");
    let outcome = check(&repo);
    assert_eq!(causes(&outcome), ["5 apps/web.yaml:9", "\"shop:v22\" clusters/prod/v.yaml:8"]);
    assert!(lines(&outcome, "changes", &["kind", "upgrades"]).contains(&"ConfigMap [web]".to_owned()));
    let outcome = check(repo.commit().edit("clusters/prod/v.yaml", "tier: web", "tier: site"));
    assert_eq!(outcome.findings(), ["immutable-change clusters/prod/v.yaml:6"]);
}

#[test]
#[ignore = "needs helm"]
fn a_secrets_values_stay_hidden_wherever_the_chart_puts_them() {
    let repo = with_local_chart("valuesFrom: [{kind: Secret, name: v}]");
    repo.edit("charts/web/templates/web.yaml", r#"default "none""#, "toJson | quote");
    repo.write("apps/v.yaml", holder("Secret", "v", "values.yaml: 'token: sea&otter1'")).commit();
    repo.edit("apps/v.yaml", "otter1", "otter2");
    for command in ["check", "check --format json", "check --format markdown", "diff"] {
        let outcome = repo.run(&format!("{command} --enable-helm --base-ref HEAD"));
        assert!(outcome.stdout.contains("Deployment") && !format!("{outcome:?}").contains("otter"), "{outcome:?}");
    }
    assert_eq!(repo.run("record --enable-helm").status, 0);
    let grep = repo.isolated("grep").args(["-r", "otter", ".patchlint"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&grep.stdout), "");
}

#[test]
#[ignore = "needs helm"]
fn values_that_are_not_known_accuse_nothing() {
    let repo = with_local_chart("valuesFrom: [{kind: Secret, name: by-hand}]\nvalues: {tier: a}");
    let outcome = check(repo.commit().edit(RELEASE, "tier: a", "tier: b"));
    assert_eq!((outcome.status, outcome.findings().len()), (0, 1));
    repo.commit().write("charts/web/templates/needs.yaml", r#"# {{ required "give a key" .Values.key }}"#);
    assert_eq!(check(&repo).findings(), ["skipped-target apps/web.yaml:5"]);

    let repo = with_local_chart("values: {replicas: 3}");
    let outcome =
        check(repo.commit().edit(RELEASE, "values: {replicas: 3}", "valuesFrom: [{kind: Secret, name: by-hand}]"));
    assert_eq!(changes(&outcome), ["update HelmRelease/web"]);
    assert_eq!(lines(&outcome, "unchecked", &["path"]), [RELEASE]);
}

#[test]
#[ignore = "needs helm"]
fn a_value_that_the_schema_refuses_is_an_error_at_its_line() {
    let repo = with_local_chart("values:\n  tier: a\n  replicas: 2");
    let schema = r#"{"properties": {"replicas": {"type": "integer"}, "image": {"properties": {"tag": {}}, "additionalProperties": false}}}"#;
    repo.write("charts/web/values.schema.json", schema).commit();
    assert_eq!(check(repo.edit(RELEASE, "replicas: 2", "replicas: two")).findings(), ["render-error apps/web.yaml:8"]);
    assert_eq!(
        check(repo.edit(RELEASE, "replicas: two", "image:\n      tag: a\n      name: b")).findings(),
        ["render-error apps/web.yaml:10"]
    );
}

#[test]
#[ignore = "needs helm"]
fn an_edit_without_effect_is_told_only_where_the_chart_proves_it() {
    let findings = |values: &str, template: &str| {
        let repo = with_local_chart("values: {replicas: 2, old: x}");
        let outcome =
            check(repo.write("charts/web/templates/more.yaml", template).commit().edit(RELEASE, "old: x", values));
        (outcome.findings().join(" "), lines(&outcome, "unchecked", &["path"]).len())
    };
    let told = |rule: &str| (format!("{rule} apps/web.yaml:6"), 0);
    let asks = r#"{{- if .Capabilities.APIVersions.Has "example.com/v1" }}{{ .Values.ingress.host }}{{ end }}"#;
    assert_eq!(findings("ingress: {host: other}", ""), told("ineffective-change"));
    assert_eq!(findings("ingress: {host: other}", asks), (String::new(), 1));
    assert_eq!(findings("colour: red", asks), told("ineffective-change"));
    assert_eq!(findings("image: {tga: v2}", ""), told("unknown-value"));
    assert_eq!(
        findings(
            "image: {tga: v2}",
            "{kind: ConfigMap, apiVersion: v1, metadata: {name: a}, data: {{ toJson .Values.image }} }"
        ),
        (String::new(), 0)
    );
    for harmless in ["", "tier: web"] {
        assert_eq!(findings(harmless, ""), (String::new(), 0));
    }
}

#[test]
#[ignore = "needs helm"]
fn a_shared_value_needs_an_effect_in_only_one_release() {
    let from = "valuesFrom: [{kind: ConfigMap, name: v}]";
    let repo = with_local_chart(from);
    repo.write("apps/admin.yaml", release("admin", IN_GIT, &format!("{from}\nvalues: {{ingress: {{enabled: true}}}}")));
    repo.write("apps/v.yaml", holder("ConfigMap", "v", "values.yaml: 'ingress: {host: one}'")).commit();
    let outcome = check(repo.edit("apps/v.yaml", "one", "two"));
    assert_eq!(changes(&outcome), ["update ConfigMap/host", "update ConfigMap/v"]);
    assert_eq!(outcome.findings(), NONE);
}

#[test]
#[ignore = "needs helm"]
fn a_deletion_points_at_the_value_that_causes_it() {
    let repo = with_local_chart("values:\n  persist: true");
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n\
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    repo.write("charts/web/templates/claim.yaml", ["{{- if .Values.persist }}", claim, "{{- end }}"].join("\n"))
        .commit();
    assert_eq!(
        check(repo.edit(RELEASE, "persist: true", "persist: false")).findings(),
        ["destructive-delete apps/web.yaml:7"]
    );
}

#[test]
#[ignore = "needs helm"]
fn a_chart_can_be_named_with_its_values() {
    let repo = with_local_chart("");
    repo.write("prod.yaml", "tier: a\n").commit().edit("prod.yaml", "tier: a", "tier: b");
    let outcome = repo.check("charts/web --values prod.yaml --enable-helm --base-ref HEAD");
    assert_eq!(outcome.findings(), ["immutable-change prod.yaml:1"]);
}

#[test]
#[ignore = "needs helm"]
fn later_values_overwrite_a_target_path() {
    let repo = with_local_chart(
        "values: {tier: inline}\nvaluesFrom:\n- {kind: ConfigMap, name: word, valuesKey: v, targetPath: tier}\n\
         - {kind: ConfigMap, name: word, valuesKey: v, targetPath: token}\n- {kind: ConfigMap, name: later}\n\
         - {kind: ConfigMap, name: word, valuesKey: v, targetPath: image.tag}",
    );
    repo.write("apps/word.yaml", holder("ConfigMap", "word", "v: path"));
    repo.write("apps/later.yaml", holder("ConfigMap", "later", "values.yaml: '{token: later, image: {tag: later}}'"));
    let output = built(&repo);
    assert!(["tier: inline", "- later", "shop:path"].iter().all(|it| output.contains(it)), "{output}");
}

#[test]
#[ignore = "needs helm"]
fn a_slip_is_seen_behind_with_range_and_variables_and_not_in_what_is_handed_on() {
    let repo = with_local_chart(
        "values:\n  queue: {host: a, hots: b}\n  users: [{name: a}, {name: b, role: c, rloe: d}]\n  \
         zones: {east: {size: 1, szie: 2}}\n  free: {host: a, hots: b, host.name: c}\n  queue.host: c",
    );
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: all}\ndata:\n\
        {{- with .Values.queue }}\n  host: {{ .host }}\n{{- end }}\n\
        {{- range .Values.users }}\n  {{ .name }}: role-{{ .role }}\n{{- end }}\n\
        {{- $zones := .Values.zones }}{{ range $name, $zone := $zones }}\n  {{ $name }}: x{{ $zone.size }}\n{{- end }}\n\
        {{- with .Values.free }}\n  free: {{ .host }}-{{ toJson . | b64enc }}\n{{- end }}\n";
    let outcome = repo.write("charts/web/templates/all.yaml", template).check("--enable-helm");
    let unread = ["queue.hots", "users[1].rloe", "zones.east.szie", r"[\queue.host\]"];
    let expected = unread.map(|path| format!("the chart web does not read {path}"));
    assert_eq!(lines(&outcome, "findings", &["message"]), expected);
}
