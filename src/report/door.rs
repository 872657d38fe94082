//! Takes a report through the mask's door. Every text passes, unless its field is listed here.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Report;
use crate::analysis::{Analysis, FindingGroup, Workspace};
use crate::commands::fixing::Offers;
use crate::mask::Mask;
use crate::source::{Source, paths};
use crate::yaml::FileId;

/// Names, paths and fixed words, by their JSON field.
const READABLE: [&str; 24] = [
    "action",
    "apiVersion",
    "asked",
    "baseCommit",
    "cause",
    "chart",
    "cluster",
    "file",
    "fingerprint",
    "flag",
    "helmVersion",
    "kind",
    "name",
    "namespace",
    "outcome",
    "path",
    "restarts",
    "rule",
    "severity",
    "standing",
    "status",
    "target",
    "targets",
    "upgrades",
];
/// These passed before they were printed as YAML or clipped, where keys could still be told from values.
const PASSED: [&str; 4] = ["before", "after", "diff", "excerpt"];

/// Completes the mask. Call it after the analysis, and before anything is put into words.
pub fn prepare(analysis: &Analysis<'_>) {
    let (workspace, planned) = (analysis.workspace, &analysis.plan().resources);
    planned.iter().chain(&analysis.compared.head.undeployed).for_each(|planned| planned.tell_secrets(&workspace.mask));
    analysis.run.head.conceal_open_variables(planned.iter().map(|it| &it.manifest), &workspace.mask);
    prepare_findings(analysis.findings(), workspace, analysis.source());
    workspace.mask.keep_readable(planned.iter().map(|it| it.target.as_str()));
    planned.iter().for_each(|it| workspace.mask.keep_names_readable(&it.manifest));
}

fn prepare_findings(findings: &[FindingGroup], workspace: &Workspace, source: &Source) {
    let (mask, files) = (&workspace.mask, workspace.files());
    mask.survey(source);
    mask.keep_readable(findings.iter().flat_map(|group| group.subjects.keys()).map(String::as_str));
    let labels = findings.iter().flat_map(|group| &group.diagnostic.labels);
    let quoted: BTreeSet<FileId> = labels.map(|label| files.shown(label.origin).file).collect();
    for file in quoted.into_iter().filter_map(|id| files.get(id)) {
        if paths::has_manifest_extension(&file.path) {
            file.documents().unwrap_or_default().iter().for_each(|document| mask.keep_names_readable(&document.root));
        }
    }
}

/// The report of an analysis, fit to leave.
pub fn report(analysis: &Analysis<'_>, offers: &Offers) -> serde_json::Result<Report> {
    prepare(analysis);
    let report = pass(Report::of(analysis, offers), &analysis.workspace.mask)?;
    // Only now are the reasons free of secrets.
    for edit in &report.unchecked {
        tracing::debug!(file = edit.path, "unchecked: {}", edit.reason);
    }
    Ok(report)
}

/// The report of findings alone, fit to leave.
pub fn findings(findings: &[FindingGroup], workspace: &Workspace) -> serde_json::Result<Report> {
    prepare_findings(findings, workspace, &workspace.source);
    pass(Report::of_findings(findings, &Offers::default(), workspace), &workspace.mask)
}

/// The long lists go one entry at a time, since their JSON would add a tenth to a large run's memory.
fn pass(mut report: Report, mask: &Mask) -> serde_json::Result<Report> {
    let (targets, changes) = (std::mem::take(&mut report.targets), std::mem::take(&mut report.changes));
    Ok(Report {
        targets: targets.into_iter().map(|target| scrubbed(target, mask)).collect::<Result<_, _>>()?,
        changes: changes.into_iter().map(|change| scrubbed(change, mask)).collect::<Result<_, _>>()?,
        ..scrubbed(report, mask)?
    })
}

/// By way of JSON, so that a new field of the model is covered without a word here.
fn scrubbed<T: Serialize + DeserializeOwned>(part: T, mask: &Mask) -> serde_json::Result<T> {
    let mut tree = serde_json::to_value(&part)?;
    if scrub(&mut tree, "", mask) { serde_json::from_value(tree) } else { Ok(part) }
}

/// Returns whether it removed anything.
fn scrub(value: &mut Value, field: &str, mask: &Mask) -> bool {
    let mut changed = false;
    match value {
        _ if PASSED.contains(&field) => {}
        Value::String(text) if !READABLE.contains(&field) => {
            if let Cow::Owned(shown) = mask.scrub(text) {
                (*text, changed) = (shown, true);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| changed |= scrub(item, field, mask)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, inner)| changed |= scrub(inner, name, mask)),
        _ => {}
    }
    changed
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_that_is_not_listed_is_covered() {
        let mask = Mask::default();
        mask.learn_object(&crate::yaml::node("{kind: Secret, stringData: {a: sea-otter}}"));
        let mut tree = json!({"targets": [{"path": "sea-otter", "new": ["a sea-otter"]}]});
        assert!(scrub(&mut tree, "", &mask));
        assert_eq!(tree, json!({"targets": [{"path": "sea-otter", "new": ["a ***"]}]}));
    }
}
