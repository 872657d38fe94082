//! What Flux does to a chart before Helm gets it, and to its output before the apply.

use super::{NONE, check};
use crate::registry::Registry;
use crate::release_fixtures::{
    IN_GIT, RELEASE, WEB, changes, cluster, lines, release, with_local_chart, with_oci_chart,
};
use crate::support::Repo;

const EXTRA: &str = "charts/web/templates/extra.yaml";
const HOOK: &str = "annotations: {helm.sh/hook: pre-upgrade}";

fn config_map(metadata: &str, data: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: extra, {metadata}}}\ndata: {{{data}}}\n")
}

/// Without a version, the repository does not install Flux.
fn install_flux(repo: &Repo, version: &str, gates: &str) {
    if !version.is_empty() {
        let instance = format!(
            "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {{name: flux, namespace: flux-system}}\n\
             spec: {{distribution: {{version: {version}, registry: ghcr.io/fluxcd}}}}\n"
        );
        repo.write("clusters/prod/instance.yaml", instance);
    }
    repo.write("bootstrap/values.yaml", format!("argument: --feature-gates={gates}\n"));
}

/// The rule and severity of each finding, once the chart has this file too.
fn verdict_on(path: &str, text: &str, flux: &str, rest: &str) -> Vec<String> {
    let repo = with_local_chart(rest);
    install_flux(&repo, flux, "");
    lines(&check(repo.commit().write(path, text)), "findings", &["rule", "severity"])
}

#[test]
#[ignore = "needs helm"]
fn kustomize_refuses_only_what_passes_through_it() {
    let (repeated_key, hook) = (config_map(HOOK, "a: b, a: c"), config_map(HOOK, ""));
    let hook_and_object = hook.clone() + &config_map("", "");
    for (text, flux, rest, is_refused) in [
        (&config_map("", "a: b, a: c"), "", "", true),
        (&config_map("", "8080: b"), "", "", true),
        (&(config_map("", "") + &config_map("namespace: default", "")), "", "", true),
        (&(config_map("", "") + &config_map("namespace: other", "")), "", "", false),
        (&repeated_key, "", "", false),
        (&repeated_key, "2.8.x", "", false),
        (&repeated_key, "2.9.x", "", true),
        (&repeated_key, "2.9.x", "postRenderStrategy: nohooks", false),
        (&repeated_key, "", "postRenderStrategy: separate", true),
        (&hook_and_object, "", "postRenderStrategy: separate", false),
        (&hook_and_object, "", "postRenderStrategy: combined", true),
    ] {
        let found = verdict_on(EXTRA, text, flux, rest);
        assert_eq!(found.contains(&"render-error error".to_owned()), is_refused, "{text} {flux} {rest}: {found:?}");
    }
    assert_eq!(verdict_on("charts/web/crds/extra.yaml", &config_map("", "a: b, a: c"), "2.9.x", ""), NONE);
}

#[test]
#[ignore = "needs helm"]
fn a_refusal_names_its_template_and_its_mending_is_compared() {
    let repo = with_local_chart("");
    let outcome = check(repo.commit().write(EXTRA, config_map("", "a: b, a: c")));
    let message = "Flux passes what the chart web prints through kustomize, which refuses it: \
        in ConfigMap/extra, the key `a` is repeated (templates/extra.yaml)";
    assert_eq!(lines(&outcome, "findings", &["message"]), [message]);
    let outcome = check(repo.commit().write(EXTRA, config_map("", "a: b")));
    assert_eq!((outcome.status, changes(&outcome)), (0, vec!["update ConfigMap/extra".to_owned()]));
}

#[test]
#[ignore = "needs helm"]
fn a_post_renderer_or_unread_values_may_mend_a_repeated_key() {
    let patch = "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, $patch: delete}";
    let deleting = format!("postRenderers: [{{kustomize: {{patches: [{{patch: '{patch}'}}]}}}}]");
    let repo = with_local_chart(&deleting);
    assert_eq!(repo.write(EXTRA, config_map("", "a: b, a: c")).check("--enable-helm").findings(), NONE);

    let found = verdict_on(EXTRA, &config_map("", "a: b, a: c"), "", "valuesFrom: [{kind: Secret, name: elsewhere}]");
    assert!(found.contains(&"skipped-target warning".to_owned()), "{found:?}");
    assert!(!found.contains(&"render-error error".to_owned()), "{found:?}");
}

#[test]
#[ignore = "needs helm"]
fn hooks_are_post_rendered_by_the_version_of_flux() {
    for (flux, gates, strategy, is_post_rendered) in [
        ("2.7.x", "", "", false),
        ("2.9.x", "", "", true),
        ("2.9.x", "UseHelm3Defaults=true", "", false),
        ("2.9.x", "UseHelm3Defaults=true", "postRenderStrategy: separate", true),
        ("", "", "", true),
    ] {
        let repo = with_local_chart(&format!("commonMetadata: {{labels: {{team: a}}}}\n{strategy}"));
        install_flux(&repo, flux, gates);
        repo.write(EXTRA, config_map(HOOK, "")).commit().edit(RELEASE, "team: a", "team: b");
        let changed = changes(&check(&repo));
        assert!(changed.contains(&"update Deployment/web".to_owned()));
        assert_eq!(changed.contains(&"update ConfigMap/extra".to_owned()), is_post_rendered, "{flux} {gates}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_version_gets_the_suffix_of_its_source_and_that_is_no_change() {
    let files = "valuesFiles: [charts/web/values.yaml],";
    for (settings, expected) in [
        (String::new(), "1.0.0"),
        ("reconcileStrategy: Revision,".to_owned(), "1.0.0+commit000000"),
        (files.to_owned(), "1.0.0+1"),
        (format!("{files} reconcileStrategy: Revision,"), "1.0.0+commit000000.1"),
    ] {
        let repo = with_local_chart("values: {replicas: 2}");
        repo.write(EXTRA, config_map("", "version: '{{ .Chart.Version }}'"));
        repo.edit(RELEASE, "reconcileStrategy: Revision,", &settings);
        let output = repo.run("build apps/web.yaml#web --enable-helm").stdout;
        assert!(output.contains(&format!("version: {expected}\n")), "{output}");
        let outcome = check(repo.commit().edit(RELEASE, "replicas: 2", "replicas: 3"));
        assert_eq!(changes(&outcome), ["update Deployment/web", "update HelmRelease/web"]);
        assert_eq!((outcome.findings(), lines(&outcome, "releases", &["to"])), (Vec::new(), vec!["1.0.0".to_owned()]));
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_digest_lands_in_a_label_unless_its_gate_is_set() {
    let registry = Registry::oci();
    registry.publish("web", "1.0.0", &WEB.replace(r#" | replace "+" "_""#, ""));
    let repo = with_oci_chart(&registry.url);
    let outcome = repo.check("--enable-helm");
    assert!(outcome.status == 1 && outcome.findings().iter().all(|it| it.starts_with("invalid-resource")));
    install_flux(&repo, "", "Other=false,DisableChartDigestTracking=true");
    assert_eq!(repo.check("--enable-helm").findings(), NONE);
}

#[test]
#[ignore = "needs helm"]
fn an_unknown_field_is_an_error_only_where_the_apply_is_surely_server_side() {
    for (is_new, flux, gates, rest, severity) in [
        (false, "2.8.x", "", "", "warning"),
        (false, "2.8.x", "", "install: {serverSideApply: true}", "warning"),
        (false, "", "", "upgrade: {serverSideApply: enabled}", "error"),
        (true, "2.8.x", "", "", "error"),
        (true, "2.8.x", "", "install: {serverSideApply: false}", "warning"),
        (true, "2.8.x", "UseHelm3Defaults=true", "", "warning"),
        (true, "2.7.x", "", "", "warning"),
        (true, "", "", "", "warning"),
        (true, "", "", "install: {serverSideApply: true}", "error"),
    ] {
        let repo = with_local_chart(rest);
        install_flux(&repo, flux, gates);
        if is_new {
            repo.write(RELEASE, "");
        }
        repo.commit().write(RELEASE, release("web", IN_GIT, rest)).write(EXTRA, config_map("owner: me", ""));
        let found = lines(&check(&repo), "findings", &["rule", "severity"]);
        assert_eq!(found, [format!("invalid-resource {severity}")], "{is_new} {flux} {gates} {rest}");
    }
}

#[test]
#[ignore = "needs helm"]
fn turning_server_side_apply_on_fails_for_a_field_that_was_let_through() {
    let repo = with_local_chart("upgrade: {serverSideApply: disabled}");
    repo.write(EXTRA, config_map("owner: me", "")).commit().edit(RELEASE, "disabled", "enabled");
    let outcome = check(&repo);
    assert_eq!(lines(&outcome, "findings", &["rule", "severity", "existing"]), ["invalid-resource error false"]);
}

#[test]
#[ignore = "needs helm"]
fn an_ignored_template_is_not_in_the_package() {
    let repo = with_local_chart("");
    repo.write(EXTRA, config_map("", "")).commit().write("charts/.sourceignore", "extra.yaml\n");
    let outcome = check(&repo);
    assert_eq!((changes(&outcome), outcome.unchecked()), (vec!["delete ConfigMap/extra".to_owned()], Vec::new()));

    // Without a new version, the package from before stays.
    repo.write("charts/.sourceignore", "").edit(RELEASE, "reconcileStrategy: Revision,", "").commit();
    let outcome = check(repo.write("charts/.sourceignore", "extra.yaml\n"));
    assert_eq!(changes(&outcome), NONE);
    assert_eq!(outcome.findings(), ["ineffective-change charts/web/Chart.yaml:3"]);

    let outcome = check(repo.write("charts/.sourceignore", "*.md\n").write("charts/web/README.md", "text"));
    assert_eq!((outcome.findings(), lines(&outcome, "releases", &["name"])), (Vec::new(), Vec::new()));
}

#[test]
#[ignore = "needs helm"]
fn the_sources_ignore_may_hide_a_chart_or_its_values_file() {
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: flux-system}\n\
        spec:\n  url: https://git.example.com/acme/platform\n  interval: 5m\n  ignore: |\n    /docs\n";
    for (pattern, hidden) in [("/charts", "charts/web/Chart.yaml"), ("/own.yaml", "own.yaml")] {
        let repo = with_local_chart("");
        repo.write("own.yaml", repo.read("charts/web/values.yaml")).write("clusters/prod/source.yaml", source);
        repo.edit(RELEASE, "reconcileStrategy: Revision", "valuesFiles: [own.yaml]").commit();
        let outcome = check(repo.edit("clusters/prod/source.yaml", "/docs", pattern));
        let message =
            format!("Flux does not get {hidden}, since the pattern `{pattern}` leaves it out of the source's artifact");
        assert_eq!((outcome.status, lines(&outcome, "findings", &["message"])), (1, vec![message]));
    }
}

#[test]
#[ignore = "needs helm"]
fn another_repository_is_filtered_by_its_own_file_and_by_the_source() {
    let upstream = with_local_chart("");
    upstream.write(EXTRA, config_map("", "")).write(".sourceignore", "extra.yaml\n").commit();
    let repo = cluster();
    let source = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: vendor, namespace: shop}}\n\
         spec: {{url: 'file://{}', interval: 5m, ignore: /docs}}\n",
        upstream.root().display()
    );
    repo.write("apps/source.yaml", source).write(RELEASE, release("web", &IN_GIT.replace("flux-system", "vendor"), ""));
    let output = repo.commit().run("build apps/web.yaml#web --enable-helm --allow-remote").stdout;
    assert!(output.contains("kind: Deployment") && !output.contains("kind: ConfigMap"), "{output}");
    let outcome =
        repo.edit("apps/source.yaml", "/docs", "/charts").check("--enable-helm --allow-remote --base-ref HEAD");
    assert_eq!((outcome.status, lines(&outcome, "findings", &["rule"])), (1, vec!["render-error".to_owned()]));
}
