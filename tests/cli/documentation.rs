//! The reference and the configuration's schema stay in step with the code.

use serde_json::Value;

use crate::support::{Repo, project_path};

fn rule_names() -> Vec<String> {
    Repo::new("").run("explain").stdout.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

fn read(path: &str) -> String {
    std::fs::read_to_string(project_path(path)).unwrap()
}

#[test]
fn the_reference_is_what_explain_prints() {
    assert!(
        Repo::new("").run("explain --all").stdout == read("docs/rules.md"),
        "run `cargo run -- explain --all > docs/rules.md`"
    );
}

#[test]
fn every_rule_is_documented_under_the_same_headings() {
    for name in rule_names() {
        let page = Repo::new("").run(&format!("explain {name}")).stdout;
        assert!(
            ["## Why it matters", "## Example", "## What to do"].iter().all(|heading| page.contains(heading)),
            "{name}"
        );
    }
    assert!(Repo::new("").run("explain no-efect").stderr.contains("did you mean `no-effect`?"));
}

#[test]
fn the_schema_has_every_rule_and_every_key() {
    let schema: Value = serde_json::from_str(&read("docs/patchlint.schema.json")).unwrap();
    assert_eq!(schema["definitions"]["rules"]["propertyNames"]["enum"], serde_json::json!(rule_names()));
    for (config, section) in [("qqqqqq: 1", "/properties"), ("diff: {qqqqqq: 1}", "/properties/diff/properties")] {
        let said = Repo::new("").write(".patchlint.yaml", config).run("check").stderr;
        let accepted: Vec<&str> = said.split('`').skip(3).step_by(2).collect();
        assert_eq!(
            schema.pointer(section).unwrap().as_object().unwrap().keys().collect::<Vec<_>>(),
            accepted,
            "{said}"
        );
    }
}
