use crate::analysis::fixture::{PullRequest, config_map};
use crate::rules::Severity;

/// Two patches that set one key.
fn clash(request: &PullRequest, values: [&str; 2]) {
    request.write("web/kustomization.yaml", "{resources: [main.yaml], patches: [{path: 0.yaml}, {path: 1.yaml}]}");
    request.write("web/main.yaml", &config_map("web", "first"));
    for (number, value) in values.iter().enumerate() {
        request.write(&format!("web/{number}.yaml"), &config_map("web", value));
    }
}

/// Each finding's severity, and whether the base commit has it.
fn verdicts(request: &PullRequest) -> Vec<(Severity, bool)> {
    request.with_analysis(|analysis| analysis.findings().iter().map(|it| (it.severity, it.existing)).collect())
}

#[test]
fn a_finding_is_old_until_its_values_change() {
    let request = PullRequest::new();
    clash(&request, ["a", "b"]);
    request.commit().write("web/1.yaml", &format!("# Moved down a line.\n{}", config_map("web", "b")));
    assert_eq!(verdicts(&request), [(Severity::Error, true)]);
    clash(&request, ["a", "c"]);
    assert_eq!(verdicts(&request), [(Severity::Error, false)]);
}

#[test]
fn another_failure_in_the_same_file_is_new() {
    let request = PullRequest::new();
    request.write("web/kustomization.yaml", "resources: [one.yaml]").commit();
    assert_eq!(verdicts(request.write("web/kustomization.yaml", "\nresources: [one.yaml]")), [(Severity::Error, true)]);
    assert_eq!(verdicts(request.write("web/kustomization.yaml", "resources: [two.yaml]")), [(Severity::Error, false)]);
}

#[test]
fn the_configuration_sets_the_severity() {
    let request = PullRequest::new();
    request.write(".patchlint.yaml", "rules: {conflicting-patches: warning}").commit();
    clash(&request, ["a", "b"]);
    assert_eq!(verdicts(&request), [(Severity::Warning, false)]);
}
