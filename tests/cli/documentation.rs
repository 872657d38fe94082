//! The reference stays in step with the code.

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
