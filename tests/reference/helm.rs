//! Charts, with the real helm and with programs that stand in for a broken one.

use crate::answer::Answer;
use crate::support::Repo;

const CHART: &str = r#"
=== base/charts/shop/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
=== base/charts/shop/values.yaml
tag: "1.0"
replicas: 1
enabled: yes
unset:
limits: {cpu: 1, memory: 1Gi}
hosts: [a, b]
=== base/charts/shop/crds/widget.yaml
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}
=== base/charts/shop/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  namespace: {{ .Release.Namespace }}
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
  widgets: {{ .Capabilities.APIVersions.Has "example.com/v1" | quote }}
  values: {{ toJson .Values | quote }}
=== base/charts/shop/templates/hook.yaml
apiVersion: v1
kind: Pod
metadata: {name: smoke, annotations: {helm.sh/hook: test}}
=== base/more.yaml
limits: {cpu: 4}
=== base/values.yaml
replicas: 7
=== top/kustomization.yaml
namespace: prod
namePrefix: p-
resources: [../base]
patches:
  - {target: {kind: ConfigMap}, patch: '[{"op": "add", "path": "/data/patched", "value": "yes"}]'}
"#;

fn with_chart(kustomization: &str) -> Repo {
    let repo = Repo::new(CHART);
    repo.write("base/kustomization.yaml", kustomization);
    repo
}

#[test]
#[ignore = "needs kustomize and helm"]
fn a_local_chart_renders_as_in_kustomize() {
    let inline = "valuesInline: {tag: 2, replicas: '3', limits: {memory: null, gpu: 1}, hosts: [c], on: no}";
    let listed = [
        "releaseName: web".to_owned(),
        "namespace: own, includeCRDs: true, skipTests: true".to_owned(),
        "releaseName: web, skipHooks: true, kubeVersion: 1.29.1, apiVersions: [example.com/v1]".to_owned(),
        "nameTemplate: named, valuesFile: values.yaml, additionalValuesFiles: [more.yaml]".to_owned(),
        format!("releaseName: web, {inline}"),
        format!("releaseName: web, valuesMerge: merge, {inline}"),
        format!("releaseName: web, valuesMerge: replace, {inline}"),
    ];
    let other_forms = [
        "helmChartInflationGenerator: [{chartName: shop, releaseName: old, valuesLocal: {replicas: 2}}]",
        "generators:\n- |\n  {apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, name: shop, releaseName: web}",
        "helmGlobals: {chartHome: ./charts/}\nhelmCharts: [{name: shop, releaseName: web}]\nnamespace: near",
    ];
    let listed = listed.map(|settings| format!("helmCharts: [{{name: shop, {settings}}}]"));
    for kustomization in listed.iter().map(String::as_str).chain(other_forms) {
        let (repo, arguments) = (with_chart(kustomization), "top --enable-helm --helm-kube-version 1.31.0");
        let theirs = Answer::of_kustomize(&repo, arguments);
        assert!(matches!(&theirs, Answer::Built(text) if text.contains("patched")), "{kustomization}: {theirs:?}");
        let difference = theirs.difference(&Answer::of_patchlint(&repo, arguments));
        assert!(difference.is_none(), "{kustomization}: {}", difference.unwrap());
    }
}

#[test]
#[ignore = "needs kustomize and helm"]
fn a_chart_that_kustomize_refuses_is_refused() {
    for settings in ["name: absent", "name: shop, valuesFile: absent.yaml", "name: shop, valuesInline: {limits: 1}"] {
        let repo = with_chart(&format!("helmCharts: [{{{settings}}}]"));
        for program in [Answer::of_kustomize, Answer::of_patchlint] {
            assert!(matches!(program(&repo, "top --enable-helm"), Answer::Refused(_)), "{settings}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_helm_that_hangs_is_stopped() {
    let repo = with_chart("helmCharts: [{name: shop}]");
    repo.write("slow-helm", "#!/bin/sh\nexec sleep 600\n");
    // A child makes the program, since a file that this process has had open for writing may be too busy to run.
    assert!(repo.isolated("install").args(["-m755", "slow-helm", "helm"]).status().unwrap().success());
    let outcome = repo.run("build top --enable-helm --helm-command ./helm --fetch-timeout 1");
    assert!(outcome.status == 2 && outcome.stderr.contains("gave no answer in 1 s"), "{outcome:?}");
}

#[test]
fn a_missing_helm_is_named() {
    let outcome = with_chart("helmCharts: [{name: shop}]").run("build top --enable-helm --helm-command ./absent");
    assert!(outcome.stderr.contains("base/kustomization.yaml:1: cannot run ./absent"), "{outcome:?}");
}

#[test]
fn a_name_cannot_pass_for_an_option() {
    for settings in ["name: --version", "name: shop, releaseName: --debug"] {
        let repo = with_chart(&format!("helmCharts: [{{{settings}}}]"));
        let outcome = repo.run("build top --enable-helm --helm-command ./absent");
        assert!(outcome.status == 2 && outcome.stderr.contains("must not start with `-`"), "{outcome:?}");
    }
}
