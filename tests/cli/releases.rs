//! Helm releases without `--enable-helm`. tests/reference/releases.rs has those that are rendered.

#[allow(dead_code)]
mod fixtures;

use fixtures::{RELEASE, WEB, changes, lines, with_local_chart, with_oci_chart};

use crate::fixtures::NONE;
use crate::support::Repo;

const STRICT: &str = "--base-ref HEAD --fail-on warning";

#[test]
fn an_edit_gets_one_line_however_many_releases_read_it_and_no_finding() {
    let repo = with_oci_chart("oci://registry.example.com");
    repo.commit().edit("apps/source.yaml", "1.0.0", "1.1.0");
    let outcome = repo.check(STRICT);
    assert_eq!((outcome.status, outcome.findings()), (0, Vec::new()));
    let line = "apps/source.yaml the releases admin, web are not rendered pass --enable-helm";
    assert_eq!(lines(&outcome, "unchecked", &["path", "reason", "remedy"]), [line]);
    assert_eq!(lines(&outcome, "changes", &["kind", "upgrades"]), ["OCIRepository [admin,web]"]);
}

#[test]
fn a_release_whose_inputs_are_the_same_is_not_listed() {
    let repo = with_local_chart("timeout: 1m");
    assert_eq!(repo.check("").targets(), ["apps rendered", "clusters/prod rendered"]);
    repo.commit().edit(RELEASE, "1m", "5m").write("charts/web/README.md", "A chart.");
    let outcome = repo.check(STRICT);
    assert_eq!(outcome.targets(), ["apps rendered", "clusters/prod rendered"]);
    assert_eq!(lines(&outcome, "unchecked", &["path"]), NONE);

    repo.commit().git(&["mv", "clusters/prod", "clusters/live"]);
    repo.edit("clusters/live/flux.yaml", "clusters/prod", "clusters/live");
    assert_eq!(lines(&repo.check(STRICT), "unchecked", &["path"]), NONE);
}

#[test]
fn a_file_of_a_chart_counts_if_helm_can_read_it() {
    for (template, values, expected) in [
        ("", "", &[][..]),
        (r#"{{ .Files.Get "files/upgrade.sh" }}"#, "", &["charts/web/files/upgrade.sh"]),
        ("", r#"values: {note: '{{ .Files.Get "README.md" }}'}"#, &["charts/web/README.md"]),
        (r#"{{ include "library.all" . }}"#, "", &["charts/web/README.md", "charts/web/files/upgrade.sh"]),
    ] {
        let repo = with_local_chart(values);
        repo.write("charts/web/templates/more.yaml", template).commit();
        for file in ["charts/web/README.md", "charts/web/files/upgrade.sh"] {
            let unchecked = lines(&repo.write(file, "new").check(STRICT), "unchecked", &["path"]);
            assert_eq!(unchecked == [file], expected.contains(&file), "{file}: {template}{values}");
            repo.commit();
        }
    }
}

#[test]
fn a_broken_or_removed_release_is_only_not_checked() {
    let repo = with_local_chart("");
    repo.commit().edit(RELEASE, "charts/web", "charts/gone");
    for _ in 0..2 {
        let outcome = repo.check(STRICT);
        assert_eq!((outcome.status, changes(&outcome).len()), (0, 1));
        assert_eq!(lines(&outcome, "unchecked", &["path"]), [RELEASE]);
        repo.write(RELEASE, "");
    }
}

#[test]
fn a_repository_of_charts_alone_says_what_would_check_them() {
    let repo = Repo::new(&WEB.replace("=== ", "=== web/"));
    repo.write("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n").commit();
    let outcome = repo.check("");
    assert_eq!((outcome.status, outcome.unchecked()), (0, vec!["web".to_owned()]));
    assert_eq!(repo.check("web --fail-on warning").targets(), ["web skipped"]);
    repo.edit("web/values.yaml", "replicas: 1", "replicas: 2");
    assert_eq!(lines(&repo.check(STRICT), "unchecked", &["path"]), ["web/values.yaml"]);
    assert!(repo.check("--values web/values.yaml").stderr.contains("--values needs a PATH with a Chart.yaml"));
}

#[test]
fn an_applications_chart_folder_is_a_skipped_target_without_helm() {
    let repo = Repo::new(
        "=== chart/Chart.yaml\nname: web\n=== argocd/web.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\n\
         metadata: {name: web}\nspec: {project: default, destination: {name: in-cluster}, source: {repoURL: any, path: chart}}\n",
    );
    assert_eq!(lines(&repo.check(""), "findings", &["rule"]), ["skipped-target"]);
}
