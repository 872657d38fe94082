//! Each pull request of `testdata/change` as a test of its own, as in `cargo test --test cases flux/`.
//! Those that need helm are ignored unless asked for with `-- --ignored`.
#![allow(clippy::unwrap_used)]

mod case;
#[allow(dead_code)]
#[path = "../reference/generate/dice.rs"]
mod dice;
mod expectation;
mod random_edits;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use std::collections::BTreeSet;

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

use case::Case;
use support::{Outcome, Repo, text};

fn main() {
    let cases = Case::all();
    let mut trials = random_edits::trials(&cases);
    for case in cases {
        let needs_helm = case.needs_helm();
        trials.push(Trial::test(case.name.clone(), move || run(&case)).with_ignored_flag(needs_helm));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn run(case: &Case) -> Result<(), Failed> {
    let repo = case.repository();
    let [report, comment] = ["json", "markdown"].map(|format| case.check(&repo, &format!("--format {format}")));
    let mut problems = case.expected.problems(&report, &comment);
    for hidden in &case.expected.hides {
        let human = case.check(&repo, "");
        if format!("{report:?}{comment:?}{human:?}").contains(hidden) {
            problems.push(format!("shows {hidden}"));
        }
    }
    if case.has_base() {
        let (whole, partial) = (news(&report), news(&case.check(&repo, "--format json --changed-only")));
        if whole != partial {
            problems.push(format!("--changed-only gives {partial:#?} in place of {whole:#?}"));
        }
        problems.extend(missed(case, &repo, &report));
    }
    if !problems.is_empty() {
        return Err(problems.join("\n").into());
    }
    let settings = snapshot_settings();
    settings.bind(|| insta::assert_snapshot!(case.name.replace('/', "--"), digest(&report, &comment)));
    Ok(())
}

/// The findings that a run on the whole tree gains by the pull request, and that the pull request's own run lacks.
fn missed(case: &Case, repo: &Repo, report: &Outcome) -> Vec<String> {
    let findings = |outcome: &Outcome| {
        let mut all = BTreeSet::new();
        // A tree with nothing to check gives no report.
        let report: Value = serde_json::from_str(&outcome.stdout).unwrap_or_default();
        for finding in report["findings"].as_array().into_iter().flatten().filter(|it| it["rule"] != "skipped-target") {
            let resources = finding["resources"].as_array().cloned().unwrap_or_default();
            all.insert(text(&finding["rule"]).to_owned());
            all.extend(resources.iter().map(|resource| format!("{} {}", text(&finding["rule"]), text(resource))));
        }
        all
    };
    let whole = || findings(&repo.check(&case.expected.args.join(" ")));
    let after = whole();
    repo.git(&["checkout", "--quiet", "HEAD~1"]);
    let known = &whole() | &findings(report);
    after.difference(&known).map(|finding| format!("only a full run finds {finding}")).collect()
}

fn snapshot_settings() -> insta::Settings {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings
}

/// A line for each entry of a list in the report, with these of its fields.
fn lines(report: &Value, list: &str, fields: &[&str]) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in report[list].as_array().into_iter().flatten() {
        let mut line = format!("{list}:");
        for value in fields.iter().filter_map(|field| entry.pointer(field)) {
            line += &format!(" {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        lines.push(line);
    }
    lines
}

/// The new findings, the changes, what needs attention, and the edits that were not checked.
fn news(outcome: &Outcome) -> Vec<String> {
    let mut report = outcome.json();
    report["findings"].as_array_mut().unwrap().retain(|finding| finding["existing"] == false);
    [
        lines(&report, "findings", &["/severity", "/rule", "/locations/0/file", "/locations/0/line", "/message"]),
        lines(&report, "changes", &["/action", "/cluster", "/kind", "/namespace", "/name"]),
        lines(&report, "attention", &["/kind", "/cluster", "/source/file", "/message"]),
        lines(&report, "unchecked", &["/path", "/reason", "/remedy"]),
    ]
    .concat()
}

/// The comment's first line and the report, without the diffs and excerpts.
fn digest(outcome: &Outcome, comment: &Outcome) -> String {
    let report = outcome.json();
    let verdict = comment.stdout.lines().take(1).map(str::to_owned).collect();
    let notes = report["notes"].as_array().into_iter().flatten().map(|note| format!("notes: {}", text(note)));
    // The cases run with both major versions of helm.
    let notes = notes.filter(|note| !note.contains("Charts were rendered with helm"));
    let all = [
        verdict,
        news(outcome),
        lines(&report, "unapplied", &["/asked", "/kind", "/name", "/reason"]),
        lines(&report, "files", &["/outcome", "/path"]),
        lines(&report, "targets", &["/status", "/path", "/cluster"]),
        notes.collect(),
    ]
    .concat();
    // Each version of helm words its complaints in its own way.
    let until_helms_words = |line: &String| match line.split_once("helm failed:") {
        Some((start, _)) => format!("{start}helm failed"),
        None => line.clone(),
    };
    Vec::from_iter(all.iter().map(until_helms_words)).join("\n")
}
