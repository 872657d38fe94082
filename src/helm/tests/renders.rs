//! Which renders are shared, and what helm is given.

use std::process::Command;

use super::*;
use crate::helm::Release;

/// Each render prints the chart's template and a number that no other has.
struct Helm(tempfile::TempDir);

impl Helm {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let script = r#"#!/bin/sh
for chart; do :; done
echo >> "$0.runs"; cat "$chart/template" "$0.runs"
"#;
        std::fs::write(folder.path().join("text"), script).unwrap();
        // A child makes the program, since a file that this process has had open for writing may be too busy to run.
        assert!(
            Command::new("install").args(["-m755", "text", "program"]).current_dir(&folder).status().unwrap().success()
        );
        Self(folder)
    }

    fn new_run(&self) -> Charts {
        let command = self.0.path().join("program").display().to_string();
        Charts::new(HelmOptions { command, ..cached_in(&self.0.path().join("cache")) })
    }
}

fn render(charts: &Charts, template: &str, release: &Release) -> Result<(Vec<u8>, Option<Vec<u8>>), ChartError> {
    let chart = charts.unpacked(contents(&[("Chart.yaml", "name: web"), ("template", template)])).unwrap();
    charts.template(&chart, release, true).map(|printed| (printed.output, printed.again))
}

fn release() -> Release {
    Release { name: "web".into(), namespace: "shop".into(), ..Release::default() }
}

#[test]
fn a_render_is_shared_within_a_run_and_never_stored() {
    let helm = Helm::new();
    let charts = helm.new_run();
    let first = render(&charts, "a", &release()).unwrap();
    assert_eq!(render(&charts, "a", &release()).unwrap(), first);
    for other in
        [Release { values: vec![b"a: 1".into()], ..release() }, Release { kube_version: "1.30".into(), ..release() }]
    {
        assert_ne!(render(&charts, "a", &other).unwrap(), first);
    }
    assert_ne!(render(&helm.new_run(), "a", &release()).unwrap(), first);
    assert!(!helm.0.path().join("cache").exists());
}

#[test]
fn the_two_runs_of_a_random_chart_stay_apart() {
    let helm = Helm::new();
    let charts = helm.new_run();
    let (output, again) = render(&charts, "{{ uuidv4 }}", &release()).unwrap();
    assert_ne!(output, again.clone().unwrap());
    assert_eq!(render(&charts, "{{ uuidv4 }}", &release()).unwrap(), (output, again));
}

#[test]
fn a_missing_helm_is_an_outage_and_a_refusal_is_none() {
    let failure = |command: &str| {
        render(&Charts::new(HelmOptions { command: command.into(), ..options() }), "a", &release()).unwrap_err()
    };
    assert!(matches!(failure("./absent").about("its dependency db"), ChartError::Outage { .. }));
    assert!(!matches!(failure("false"), ChartError::Outage { .. }));
}

#[test]
fn a_schema_that_cannot_be_read_is_replaced_wherever_helm_would_read_it() {
    let deep = format!(r#"{{"$ref": "file:///outside.json", "default": {}{}}}"#, "[".repeat(200), "]".repeat(200));
    let with_schema_at = |path: &str| contents(&[("Chart.yaml", "name: web"), (path, &deep)]);
    let mut outer = contents(&[("Chart.yaml", "name: web")]);
    outer.insert("charts/a/charts/b.tgz".into(), archive::pack(&with_schema_at("values.schema.json")).unwrap());
    let charts = Charts::new(options());
    let copy = |files| charts.with_local_schemas(&charts.unpacked(files).unwrap()).unwrap();
    for files in [with_schema_at("values.schema.json"), with_schema_at("charts/a/values.schema.json"), outer] {
        let given = archive::expanded(&copy(files).unwrap().contents).unwrap();
        assert_eq!(given.keys().filter(|path| path.ends_with("values.schema.json")).count(), 1);
        assert!(given.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("outside.json")));
    }
    assert!(copy(with_schema_at("files/values.schema.json")).is_none());
}
