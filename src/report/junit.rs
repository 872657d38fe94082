//! The report as JUnit XML: a case for each finding, for each edit that was not checked, and for each other target.

use std::collections::{BTreeMap, BTreeSet};

use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::overview::Overview;
use super::{Finding, Report, Status, concise, text};

pub fn render(report: &Report) -> Result<String, SerializeError> {
    let mut cases = Cases { suite: TestSuite::new("patchlint"), uses: BTreeMap::new() };
    if let Some(cause) = &report.error {
        cases.add("patchlint", "run", saying(TestCaseStatus::non_success(NonSuccessKind::Error), cause));
    }
    let mut with_new_findings = BTreeSet::new();
    for finding in &report.findings {
        let file = finding.locations.first().map_or(".", |place| &place.file);
        cases.add(file, &format!("{}: {}", finding.rule, finding.message), status_of(finding));
        if !finding.existing {
            with_new_findings.extend(&finding.targets);
        }
    }
    for edit in &report.unchecked {
        cases.add(&edit.path, "not checked", saying(TestCaseStatus::skipped(), &edit.why()));
    }
    for target in report.distinct_targets().filter(|target| !with_new_findings.contains(&target.path)) {
        let status = match target.status {
            Status::Rendered => TestCaseStatus::success(),
            _ => saying(TestCaseStatus::skipped(), target.reason.as_deref().unwrap_or("it was not rendered")),
        };
        cases.add(&target.path, "target", status);
    }
    // With `--fail-on-diff`, say, no case above explains the exit status.
    if report.failed && cases.suite.failures + cases.suite.errors == 0 {
        let verdict = Overview::of(report).verdict(false, &super::human::WORDING);
        cases.add("patchlint", "run", saying(TestCaseStatus::non_success(NonSuccessKind::Failure), &verdict));
    }
    let mut document = quick_junit::Report::new("patchlint");
    document.add_test_suite(cases.suite);
    // Jenkins' strict schema has `skipped` for a suite only, and quick-junit always writes it for the root too.
    let written = document.to_string()?.replacen(&format!(" skipped=\"{}\"", document.skipped), "", 1);
    // `##[` starts a command anywhere in a line of an Actions log.
    Ok(written.replace("##[", "##&#91;"))
}

struct Cases {
    suite: TestSuite,
    uses: BTreeMap<(String, String), usize>,
}

impl Cases {
    fn add(&mut self, class: &str, name: &str, status: TestCaseStatus) {
        // GitLab shows only one of the cases that share a name.
        let uses = self.uses.entry((class.to_owned(), name.to_owned())).or_default();
        *uses += 1;
        let name = if *uses == 1 { name.to_owned() } else { format!("{name} ({uses})") };
        let mut case = TestCase::new(one_line(&name), status);
        case.set_classname(one_line(class));
        self.suite.add_test_case(case);
    }
}

/// XML has no way to write the last two characters of the basic plane.
fn one_line(words: &str) -> String {
    text::line(words).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn saying(mut status: TestCaseStatus, message: &str) -> TestCaseStatus {
    status.set_message(one_line(message));
    status
}

fn status_of(finding: &Finding) -> TestCaseStatus {
    if finding.existing {
        return saying(TestCaseStatus::skipped(), "the base commit has it too");
    }
    let mut lines = Vec::new();
    for place in &finding.locations {
        let side = if place.in_base { concise::IN_BASE } else { "" };
        lines.push(one_line(&format!("at {}:{}:{}{side}: {}", place.file, place.line, place.column, place.label)));
    }
    lines.push(one_line(&format!("help: {}", finding.help)));
    let mut status = saying(TestCaseStatus::non_success(NonSuccessKind::Failure), &finding.message);
    status.set_type(one_line(&concise::tag(finding))).set_description(lines.join("\n"));
    status
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples;

    #[test]
    fn every_part_of_a_report_is_a_case() {
        insta::assert_snapshot!(render(&samples::full()).unwrap());
    }

    #[test]
    fn no_text_becomes_markup_or_a_command() {
        let written = render(&samples::saying("\"/><a>&x;]]>\n::b\u{1b}\u{ffff}##[c]")).unwrap();
        let plain = render(&samples::saying("x")).unwrap();
        assert_eq!(written.matches(['<', '"', '\n']).count(), plain.matches(['<', '"', '\n']).count());
        assert!(!written.contains(['\u{1b}', '\u{ffff}']) && !written.contains("##[") && !written.contains("&x;"));
    }

    #[test]
    fn a_run_that_fails_has_a_case_that_fails() {
        let on_diff = Report { findings: Vec::new(), ..samples::full() };
        assert_eq!(render(&on_diff).unwrap().matches("<failure").count(), 1);
        assert!(render(&Report::stopped("no base".into())).unwrap().contains("<error message=\"no base\""));
    }
}
