//! An edit that the apply would not carry out.

use super::support::chart_reads::Reads;
use super::{Check, Diagnostic, ReleaseView, Rule, Severity, overridden_edit, unknown_value};
use crate::plan::{Planned, Unapplied};
use crate::yaml::Step;

pub const RULE: Rule = Rule {
    name: "ineffective-change",
    default: Some(Severity::Warning),
    documentation: include_str!("ineffective_change.md"),
    checks: &[Check::Change(check), Check::Release(check_release), Check::Overrides(overridden_edit::check)],
};

fn check(planned: &Planned) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for edit in &planned.ineffective {
        let path = &edit.path;
        let help = match path.0.last() {
            _ if planned.id.kind == "Secret" => "Write the Secret's values under `data`, with this key set to null.",
            Some(Step::Key(key)) if key == "serviceAccountName" => "Write `serviceAccountName: default`.",
            Some(Step::Key(key)) if key == "clusterIP" => "A Service stays headless for life; give it a new name.",
            Some(Step::Item(_)) => {
                "Client-side apply takes elements with one merge key for the same. Apply server-side."
            }
            _ => "Write the value that you want in place of leaving it out.",
        };
        let outcome = if edit.is_removal {
            "is removed, but the object will keep it"
        } else {
            "is changed, but the object will not be"
        };
        let diagnostic = Diagnostic::new(&RULE, planned.id.to_string(), format!("{path} {outcome}"))
            .identified_by(path)
            .at(planned.origin(path), if edit.is_removal { "removed from here" } else { "this has no effect" })
            .help(help);
        diagnostics.push(diagnostic);
    }
    if let Some(Unapplied { reason, surprise: Some(path), .. }) = &planned.unapplied {
        let message = format!("{path} is changed, but that is not applied, since {reason}");
        let diagnostic = Diagnostic::new(&RULE, planned.id.to_string(), message.trim_start())
            .identified_by(path)
            .at(planned.origin(path), "this has no effect")
            .help("If the cluster is to get this edit, lift that setting, or make the edit there by hand.");
        diagnostics.push(diagnostic);
    }
    diagnostics
}

fn check_release(view: &ReleaseView<'_>) -> Vec<Diagnostic> {
    let (mut diagnostics, chart) = (Vec::new(), &view.after.chart);
    if let Some(version) = view.after.stale_version {
        let message =
            format!("the chart {} is edited but keeps its version, so Flux does not package it again", chart.name);
        let help = "Raise the version, or give the HelmRelease's chart `reconcileStrategy: Revision`.";
        diagnostics.push(
            Diagnostic::new(&RULE, "", message)
                .identified_by(&chart.name)
                .at(version, "this has not changed")
                .help(help),
        );
    }
    if view.idle_edits.is_empty() {
        return diagnostics;
    }
    let (reads, is_certain) = (Reads::of(view.after), view.doubt().is_none());
    let mut told = Vec::new();
    for edit in &view.idle_edits {
        let (path, help) = match reads.unread_part(&edit.path) {
            Some(unread) if unknown_value::meant(&reads, view.after, &unread).is_some() => continue,
            Some(unread) => {
                (unread, "No template reads it. Look in the chart's values.yaml for the key that you want.")
            }
            None if is_certain => {
                (edit.path.clone(), "Look for the value that turns this one on, or a post-renderer that overrides it.")
            }
            None => continue,
        };
        if !told.contains(&path) {
            let message = format!("{path} is changed, but the objects of the chart {} stay the same", chart.name);
            diagnostics.push(
                Diagnostic::new(&RULE, "", message)
                    .identified_by(format!("{} {path}", chart.name))
                    .at(edit.origin, "this has no effect")
                    .help(help),
            );
            told.push(path);
        }
    }
    diagnostics
}
