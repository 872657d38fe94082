//! Turns an analysis into the report model. Secret values are masked here.

use rayon::prelude::*;

use super::{
    ChangedFile, Excerpt, Finding, Images, Location, Overwritten, Report, SourceLine, Target, Unchecked, VERSION,
    attention, changes, fixes, releases, review, text,
};
use crate::analysis::{Analysis, FindingGroup, Workspace, account, helm_notes};
use crate::commands::fixing::{Fix, Offers};
use crate::mask::Excerpts;
use crate::render::Remedy;
use crate::rules::Label;
use crate::yaml::Origin;

const NAMED_SUBJECTS: usize = 3;

impl Report {
    pub fn of(analysis: &Analysis<'_>, offers: &Offers) -> Self {
        let (workspace, clusters, ledger) = (analysis.workspace, &analysis.compared.clusters, &analysis.ledger);
        let (mut targets, has_base) = (Vec::new(), analysis.run.base.is_some());
        for (evaluated, outcome) in analysis.run.head.results() {
            for placement in evaluated.checked_rows().map(|row| &row.placement) {
                targets.push(Target {
                    path: evaluated.target.name.clone(),
                    cluster: clusters.name(placement).map(str::to_owned),
                    deployed_by: placement.deployed_by.as_ref().map(|by| by.id.clone()),
                    standing: Some(placement.standing),
                    status: outcome.status(),
                    reason: outcome.summary.reason(workspace.files()),
                    resources: outcome.summary.resources,
                    edited: if has_base { Some(evaluated.is_edited) } else { None },
                });
            }
        }
        let (mut notes, repository_notes) = analysis.notes();
        if offers.untried > 0 {
            let findings = text::count(offers.untried, "finding");
            notes.push(format!("Fixes were not tried for {findings}; --fix-diff has no limit."));
        }
        let files = ledger.files.iter().map(|(path, outcome)| ChangedFile { path: path.clone(), outcome: *outcome });
        let review = review::review(analysis);
        let (accepted, attention): (Vec<_>, Vec<_>) = review.attention.iter().partition(|it| it.is_accepted);
        let entries = |all: Vec<_>| all.into_iter().map(|it| attention::entry(it, analysis)).collect();
        Self {
            targets,
            attention: entries(attention),
            accepted: entries(accepted),
            images: Images {
                added: review.added_images.into_iter().collect(),
                removed: review.removed_images.into_iter().collect(),
            },
            cluster_titles: clusters.titles(),
            changes: changes::changes(analysis.plan(), review.meanings, clusters, workspace),
            unapplied: changes::unapplied(analysis.plan(), clusters),
            undeployed: changes::undeployed(analysis),
            releases: releases::of(analysis),
            helm_version: helm_notes::version(&analysis.run).map(ToString::to_string),
            baseline: analysis.baseline().cloned(),
            base_commit: workspace.base.as_ref().map(|base| base.id.clone()),
            error: analysis.outage(),
            allowed: analysis.judged.allowed,
            notes,
            repository_notes,
            loosening: workspace.loosening.clone(),
            files: if has_base { Some(files.collect()) } else { None },
            unchecked: ledger.unchecked.iter().map(|edit| unchecked(edit, workspace)).collect(),
            inputs_changed: analysis.inputs_changed(),
            ..Self::of_findings(analysis.findings(), offers, workspace)
        }
    }

    pub fn of_findings(groups: &[FindingGroup], offers: &Offers, workspace: &Workspace) -> Self {
        // Quoting a line means searching its file for secrets.
        let excerpts = Excerpts::new(&workspace.mask);
        let with_fixes = |(number, group)| {
            let offered = offers.fixes.get(&number).map_or(&[][..], Vec::as_slice);
            finding(group, offered, workspace, &excerpts)
        };
        let mut findings: Vec<Finding> = groups.par_iter().enumerate().map(with_fixes).collect();
        findings.sort_by_cached_key(|finding| {
            let place = finding.locations.first().map(|at| (at.file.clone(), at.line, at.column));
            (finding.existing, finding.severity, place, finding.rule.clone(), finding.message.clone())
        });
        Self { version: VERSION, findings, ..Self::default() }
    }
}

fn unchecked(edit: &account::Unchecked, workspace: &Workspace) -> Unchecked {
    Unchecked {
        path: edit.path.clone(),
        deleted: workspace.is_deleted(&edit.path),
        reason: edit.reason.clone(),
        remedy: edit.gap.remedy().to_string(),
        flag: match edit.gap.remedy() {
            Remedy::Flag(flag) => Some(flag.to_owned()),
            Remedy::Advice(_) => None,
        },
        targets: Vec::from_iter(edit.targets.clone()),
    }
}

impl SourceLine {
    pub(super) fn at(origin: Origin, workspace: &Workspace) -> Option<Self> {
        let (file, position) = workspace.files().locate(origin)?;
        Some(Self { file: file.path.clone(), line: position.line })
    }
}

impl Finding {
    pub(super) fn message_of(resources: &[String], problem: &str) -> String {
        if resources.is_empty() {
            return problem.to_owned();
        }
        format!("{}: {problem}", text::list(resources, NAMED_SUBJECTS))
    }
}

fn finding(group: &FindingGroup, offered: &[Fix], workspace: &Workspace, excerpts: &Excerpts) -> Finding {
    let diagnostic = &group.diagnostic;
    let resources = Vec::from_iter(group.subjects.keys().filter(|subject| !subject.is_empty()).cloned());
    let message = Finding::message_of(&resources, &diagnostic.message);
    let mut locations: Vec<Location> =
        diagnostic.labels.iter().filter_map(|label| location(label, workspace, excerpts)).collect();
    if locations.is_empty() {
        let file = group.targets.first().map_or(".", String::as_str).to_owned();
        let label = "in this target".to_owned();
        locations.push(Location { file, line: 1, column: 1, end_column: 1, label, in_base: false, excerpt: None });
    }
    Finding {
        rule: diagnostic.rule.name.to_owned(),
        severity: group.severity,
        existing: group.existing,
        message,
        help: diagnostic.help.clone(),
        resources,
        targets: group.targets.iter().cloned().collect(),
        locations,
        fingerprint: group.subjects.values().next().cloned().unwrap_or_default(),
        cause: diagnostic
            .rivals
            .map(|patches| patches.map(|it| workspace.files().describe(it).unwrap_or_default()).join(" ")),
        overwritten: diagnostic.field.clone().map(|field| Overwritten { field, problem: diagnostic.message.clone() }),
        fixes: offered.iter().filter_map(|fix| fixes::of(fix, &workspace.mask, excerpts)).collect(),
    }
}

fn location(label: &Label, workspace: &Workspace, excerpts: &Excerpts) -> Option<Location> {
    let origin = workspace.files().shown(label.origin);
    let (file, start) = workspace.files().locate(origin)?;
    let end = file.position(origin.end);
    let line_end = || file.line(start.line).map_or(0, |line| line.trim_end().chars().count()) + 1;
    let end_column =
        if end.line == start.line && end.column > start.column { end.column } else { line_end().max(start.column) };
    let (first_line, lines) = excerpts.around(&file, start.line);
    Some(Location {
        file: file.path.clone(),
        line: start.line,
        column: start.column,
        end_column,
        label: label.text.clone(),
        in_base: workspace.is_only_in_base(&file),
        excerpt: Some(Excerpt { first_line, lines }),
    })
}
