//! The demo does what the README and this repository's workflow say.

use std::process::Command;

use crate::job::Repository;
use crate::runner::{ACTION_PATH, BINARY};

const README: &str = include_str!("../../README.md");

#[test]
fn the_readmes_command_prints_what_it_shows() {
    let arguments = README.lines().find_map(|line| line.strip_prefix("cargo run -- ")).unwrap();
    let mut command = Command::new(BINARY);
    let output = command.args(arguments.split(' ')).current_dir(ACTION_PATH).env_clear().output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    let (shown, _) = README.split_once("```text\n").unwrap().1.split_once("```").unwrap();
    for part in shown.split('…') {
        assert!(printed.contains(part.trim()), "the README's\n{part}\nis not in\n{printed}");
    }
    assert!(printed.contains("error[delete-clash]"), "{printed}");
}

#[test]
fn the_action_reports_the_demo_against_its_baseline_as_of_the_base() {
    let repository = Repository::new();
    let copy = repository.git(&["rev-parse", "--show-toplevel"]);
    assert!(
        Command::new("cp").args(["-R", &format!("{ACTION_PATH}/testdata/demo"), &copy]).status().unwrap().success()
    );
    repository.git(&["branch", "--force", "main", &repository.commit()]);
    repository.commit();
    let inputs = [("paths", "demo"), ("baseline", "demo/.patchlint/baseline"), ("fail-on", "never")];
    let run = repository.pull_request_job().action(&inputs).exits(0);
    let findings: usize =
        ["errors", "warnings", "existing"].map(|name| run.outputs[name].parse::<usize>().unwrap()).iter().sum();
    assert_eq!((findings, run.outputs["changes"].as_str()), (5, "4"), "{}", run.stdout);
}
