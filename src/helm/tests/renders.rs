//! Which renders a later run reuses.

use std::process::Command;

use super::*;
use crate::helm::Release;

/// Each render prints the chart's template and a number that no other has.
struct Helm(tempfile::TempDir);

impl Helm {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let script = r#"#!/bin/sh
[ "$1" = version ] && exec cat "$0.version"
for chart; do :; done
echo >> "$0.runs"; cat "$chart/template" "$0.runs"
"#;
        std::fs::write(folder.path().join("text"), script).unwrap();
        std::fs::write(folder.path().join("program.version"), "Version:1").unwrap();
        // A child makes the program, since a file that this process has had open for writing may be too busy to run.
        assert!(
            Command::new("install").args(["-m755", "text", "program"]).current_dir(&folder).status().unwrap().success()
        );
        Self(folder)
    }

    /// As a new run.
    fn render(&self, template: &str, release: &Release) -> (Vec<u8>, Option<Vec<u8>>) {
        let command = self.0.path().join("program").display().to_string();
        let charts = Charts::new(HelmOptions { command, ..cached_in(self.0.path()) });
        let chart = charts.unpacked(contents(&[("Chart.yaml", "name: web"), ("template", template)])).unwrap();
        let printed = charts.template(&chart, release, true).unwrap();
        (printed.output, printed.again)
    }

    fn stored(&self) -> Vec<std::path::PathBuf> {
        let entries = std::fs::read_dir(self.0.path().join("helm/renders")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

fn release() -> Release {
    Release { name: "web".into(), namespace: "shop".into(), ..Release::default() }
}

#[test]
fn a_render_is_reused_until_an_input_or_helm_changes() {
    let helm = Helm::new();
    let first = helm.render("a", &release());
    assert_eq!(helm.render("a", &release()), first);

    let entry = &helm.stored()[0];
    std::fs::write(entry, &std::fs::read(entry).unwrap()[..65]).unwrap();
    assert_eq!(helm.render("a", &release()).0, b"a\n\n");

    helm.render("b", &release());
    helm.render("a", &Release { values: vec![b"a: 1".into()], ..release() });
    helm.render("a", &Release { kube_version: "1.30".into(), ..release() });
    std::fs::write(helm.0.path().join("program.version"), "Version:2").unwrap();
    helm.render("a", &release());
    assert_eq!(helm.stored().len(), 5);
}

#[test]
fn the_two_runs_of_a_random_chart_stay_apart() {
    let helm = Helm::new();
    let (output, again) = helm.render("{{ uuidv4 }}", &release());
    assert_ne!(output, again.clone().unwrap());
    assert_eq!(helm.render("{{ uuidv4 }}", &release()), (output, again));
}

#[test]
fn no_secret_and_no_time_is_stored() {
    let helm = Helm::new();
    helm.render("a", &Release { has_secrets: true, ..release() });
    helm.render("a", &Release { namespace: String::new(), ..release() });
    for template in ["kind: Secret\n", r#"a: "{\"kind\": \"Secret\"}""#, "{{ now }}"] {
        helm.render(template, &release());
    }
    assert_eq!(helm.stored().len(), 0);
    helm.render("kind: SecretStore", &release());
    assert_eq!(helm.stored().len(), 1);
}
