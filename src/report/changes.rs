//! Turns a plan into a report's changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::review::Meaning;
use super::{Change, DeployerId, FieldChange, SourceLine, Unapplied, Undeployed, text};
use crate::analysis::{Analysis, Workspace};
use crate::discover::{Clusters, Role};
use crate::plan::{Plan, Planned};
use crate::review::{DefinitionEffect, Redefinition};
use crate::source::OnceMap;
use crate::validate::{Action, ApplyProblem, Difference};
use crate::yaml::{self, Origin, Path};

const MAX_REASONS: usize = 3;

/// The resources that are listed as changes.
pub fn listed(plan: &Plan) -> impl ParallelIterator<Item = (&Planned, Action)> {
    plan.resources.par_iter().filter_map(|planned| Some((planned, listed_action(planned)?)))
}

fn listed_action(planned: &Planned) -> Option<Action> {
    if planned.is_folded { None } else { planned.action }
}

/// `meanings` has one for each resource of the plan.
pub fn changes(plan: &Plan, meanings: Vec<Meaning>, clusters: &Clusters, workspace: &Workspace) -> Vec<Change> {
    let shown = OnceMap::default();
    let of_planned = |(planned, meaning): (&Planned, Meaning)| {
        let action = listed_action(planned)?;
        let show = || {
            let view = planned.view(&workspace.mask);
            Arc::new((view.hunks(), view.fields))
        };
        Some(change(planned, action, meaning, &shown.get_or_init(&planned.view_key(), show), clusters, workspace))
    };
    plan.resources.par_iter().zip(meanings).filter_map(of_planned).collect()
}

/// Without what the base commit already had.
pub fn unapplied(plan: &Plan, clusters: &Clusters) -> Vec<Unapplied> {
    let (mut all, reworded) = (Vec::new(), OnceMap::default());
    for planned in plan.resources.iter().filter(|planned| !planned.is_pending) {
        let Some(unapplied) = &planned.unapplied else { continue };
        all.push(Unapplied {
            target: planned.target.clone(),
            cluster: cluster(planned, clusters),
            deployed_by: deployer(planned),
            api_version: planned.manifest.text_at(&["apiVersion"]).to_owned(),
            kind: planned.id.kind.to_string(),
            namespace: namespace(planned),
            name: planned.id.name.to_string(),
            asked: unapplied.action,
            trivial: planned.chart.is_some()
                && unapplied.action != Action::Delete
                && (planned.is_hook() || reworded.get_or_init(&planned.view_key(), || is_reworded(planned))),
            reason: unapplied.reason.to_owned(),
        });
    }
    all
}

fn is_reworded(planned: &Planned) -> bool {
    let (Some(before), Some(after), "CustomResourceDefinition") =
        (planned.before(), planned.after(), &*planned.id.kind)
    else {
        return false;
    };
    Redefinition::between(before, after).change(&[]).effect == DefinitionEffect::Wording
}

/// Of the targets that have changed, or are gone.
pub fn undeployed(analysis: &Analysis<'_>) -> Vec<Undeployed> {
    let mut resources: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for planned in analysis.compared.head.undeployed.iter().filter(|planned| planned.action.is_some()) {
        resources.entry(&planned.target).or_default().insert(planned.id.to_string());
    }
    let (run, mut all) = (&analysis.run, BTreeMap::new());
    let deployed = BTreeSet::from_iter(run.head.checked().filter(|it| !it.is_undeployed()).map(|it| &it.target.name));
    let gone = run.base.iter().flat_map(|base| base.rows());
    let gone = gone.filter(|(_, it, row)| row.counterpart.is_none() && !deployed.contains(&it.target.name));
    for (_, evaluated, row) in run.head.rows().chain(gone) {
        let target = evaluated.target.name.as_str();
        if row.is_changed && row.role == Role::Target && row.placement.is_undeployed() {
            all.entry(target).or_insert_with(|| Undeployed {
                target: target.to_owned(),
                deployed_by: row.placement.deployed_by.as_ref().map(|by| by.id.clone()),
                resources: resources.remove(target).into_iter().flatten().collect(),
            });
        }
    }
    all.into_values().collect()
}

pub fn cluster(planned: &Planned, clusters: &Clusters) -> Option<String> {
    clusters.name(planned.placement.as_ref()?).map(str::to_owned)
}

fn deployer(planned: &Planned) -> Option<DeployerId> {
    Some(planned.placement.as_ref()?.deployed_by.as_ref()?.id.clone())
}

fn namespace(planned: &Planned) -> Option<String> {
    let namespace = planned.deployer_namespace.as_ref().unwrap_or(&planned.id.namespace);
    if namespace.is_empty() { None } else { Some(namespace.to_string()) }
}

pub fn reason(planned: &Planned) -> Option<String> {
    if !planned.problems.is_empty() {
        Some(crate::text::list_with(planned.problems.iter().map(ApplyProblem::to_string), MAX_REASONS, "; ", "; and"))
    } else if !planned.referrers.is_empty() {
        let referrers = text::list(planned.referrers.iter().map(ToString::to_string), MAX_REASONS);
        Some(format!("its new name also updates {referrers}"))
    } else {
        None
    }
}

fn change(
    planned: &Planned,
    action: Action,
    Meaning { definition, stale_pods }: Meaning,
    (hunks, fields): &(String, Vec<Difference>),
    clusters: &Clusters,
    workspace: &Workspace,
) -> Change {
    let line = |origin: Origin| if action == Action::Delete { None } else { SourceLine::at(origin, workspace) };
    let fields = fields.iter().zip(planned.causes(fields)).map(|(field, origin)| FieldChange {
        path: field.path.to_string(),
        before: field.before.as_ref().map(yaml::to_json),
        after: field.after.as_ref().map(yaml::to_json),
        source: line(origin),
    });
    Change {
        target: planned.target.clone(),
        cluster: cluster(planned, clusters),
        deployed_by: deployer(planned),
        api_version: planned.manifest.text_at(&["apiVersion"]).to_owned(),
        kind: planned.id.kind.to_string(),
        namespace: namespace(planned),
        name: planned.id.name.to_string(),
        action,
        pending: planned.is_pending,
        waits_for: planned.waits_for.clone(),
        reason: reason(planned),
        uncertain: !planned.problems.is_empty() && planned.problems.iter().all(|problem| problem.doubt.is_some()),
        dropped: planned.has_only_dropped_fields(),
        existing: planned.has_only_old_faults(),
        restarts: planned.replaces_pods(),
        chart: planned.chart.clone(),
        upgrades: planned.upgrades.clone(),
        hook: planned.is_rerun_hook(),
        definition,
        stale_pods,
        fields: fields.collect(),
        source: line(planned.origin(&Path::default())),
        diff: hunks.clone(),
    }
}
