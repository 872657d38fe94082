//! What `diff` prints: unified diffs, the requests of an apply, or files for another program.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::changes::{cluster, listed, reason, unapplied};
use super::grouping::{cluster_remark, distinct, fate_of_unapplied, gather, verb};
use super::releases::{self, Chapter};
use super::{Report, text};
use crate::analysis::{Analysis, FindingGroup};
use crate::baseline::flat_name;
use crate::mask::Mask;
use crate::plan::{Plan, Planned};
use crate::validate::Action;

pub fn has_changes(plan: &Plan) -> bool {
    listed(plan).any(|_| true)
}

/// A line for what the controller will not do.
pub fn unapplied_lines(analysis: &Analysis<'_>) -> Vec<String> {
    let all = unapplied(analysis.plan(), &analysis.compared.clusters);
    let mut lines = Vec::new();
    for ((target, asked, reason), members) in gather(all.iter().map(|it| ((&it.target, it.asked, &it.reason), it))) {
        let names = distinct(members.iter().map(|it| format!("{}/{}", it.kind, it.name))).join(", ");
        let clusters = distinct(members.iter().filter_map(|it| it.cluster.as_deref()));
        let (clusters, fate) =
            (cluster_remark(clusters, usize::MAX, str::to_owned), fate_of_unapplied(asked).to_lowercase());
        lines.push(format!("unapplied: {names} in {target}{clusters}: {fate}, since {}", reason.replace('`', "")));
    }
    lines
}

/// A line for each release, since a diff shows neither its version nor that pods restart.
pub fn release_lines(analysis: &Analysis<'_>) -> Vec<String> {
    let report = Report { releases: releases::of(analysis), ..Report::default() };
    let line = |chapter: &Chapter| {
        let heading = chapter.heading(usize::MAX, str::to_owned)?;
        Some(text::line(&format!("release: {heading}{}", chapter.restarts(usize::MAX, str::to_owned))).into_owned())
    };
    releases::chapters(&report, true).iter().filter_map(line).collect()
}

/// A line for each target of each finding.
pub fn finding_lines(findings: &[FindingGroup], mask: &Mask) -> Vec<String> {
    let mut lines = Vec::new();
    for FindingGroup { diagnostic, targets, subjects, .. } in findings {
        let subjects = text::list(subjects.keys(), usize::MAX);
        for target in targets {
            lines.push(format!("{}: {target}: {subjects}: {}", diagnostic.rule.name, mask.scrub(&diagnostic.message)));
        }
    }
    lines
}

pub fn unified(analysis: &Analysis<'_>, mask: &Mask) -> String {
    let one = |(planned, action): (&Planned, Action)| {
        let id = &planned.id;
        let parts = [&*planned.target, &id.kind, &id.namespace, &id.name];
        let name = parts.into_iter().filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
        let reason = reason(planned).map(|reason| format!(": {}", mask.scrub(&reason))).unwrap_or_default();
        let cluster =
            cluster(planned, &analysis.compared.clusters).map(|name| format!(" (cluster {name})")).unwrap_or_default();
        let heading = [
            format!("# {} {id}{cluster}{reason}", verb(action)),
            format!("diff -u -N live/{name} merged/{name}"),
            format!("--- live/{name}"),
            format!("+++ merged/{name}"),
        ];
        let hunks = planned.view(mask).hunks();
        heading.iter().map(String::as_str).chain(hunks.lines()).map(|line| text::line(line) + "\n").collect::<String>()
    };
    listed(analysis.plan()).map(one).collect()
}

/// Folded references are listed too: each needs its own patch.
pub fn requests(analysis: &Analysis<'_>, mask: &Mask) -> String {
    let mut entries = Vec::new();
    for planned in analysis.plan().resources.iter().filter(|planned| planned.action.is_some()) {
        let request = planned.request(analysis.config(), mask);
        let mut entry = json!({
            "target": planned.target,
            "cluster": cluster(planned, &analysis.compared.clusters),
            "apiVersion": planned.manifest.text_at(&["apiVersion"]),
            "kind": planned.id.kind,
            "namespace": Some(&planned.namespace).filter(|namespace| !namespace.is_empty()),
            "name": planned.id.name,
            "action": planned.action,
            "type": request.kind,
            "masked": request.masked,
            "patch": request.patch,
        });
        if let Some(fields) = entry.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        entries.push(entry);
    }
    format!("{:#}\n", Value::Array(entries))
}

/// Makes a folder for each side, with a masked file for each changed resource.
pub fn write_sides(plan: &Plan, mask: &Mask, live: &Path, merged: &Path) -> std::io::Result<()> {
    std::fs::create_dir(live)?;
    std::fs::create_dir(merged)?;
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for (planned, _) in listed(plan).collect::<Vec<_>>() {
        let mut name = flat_name(&planned.target, &planned.id);
        // A target changes once in each of its clusters.
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            name = format!("{}={count}.yaml", name.trim_end_matches(".yaml"));
        }
        let view = planned.view(mask);
        std::fs::write(live.join(&name), view.before)?;
        std::fs::write(merged.join(&name), view.after)?;
    }
    Ok(())
}
