//! Validates every finished target, with or without a baseline. Objects of built-in kinds are sifted as they are
//! rendered; the rest wait until the run's CRDs are known.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::occurrence::{Occurrence, Precedent};
use super::severity::Mitigation;
use crate::analysis::evaluate::{Evaluated, Side};
use crate::discover::{Output, RootKind};
use crate::plan::Planner;
use crate::render::{Object, Recipe};
use crate::rules;
use crate::validate::ProblemKind;

/// For each target, what the server would refuse of it. Also returns the kinds that have no schema.
/// `former` has the base commit's CRDs, if the pull request changes them.
pub fn refusals<'a>(
    planner: &Planner<'_>,
    former: Option<&Planner<'_>>,
    side: &'a Side,
) -> (Vec<Vec<Occurrence<'a>>>, BTreeSet<String>) {
    let unreached = unreached(side);
    let of_target = |evaluated: &'a Evaluated| {
        let (mut refusals, unknown_kinds) = of_target(planner, former, evaluated);
        if unreached.contains(&*evaluated.target.name) {
            for refusal in &mut refusals {
                refusal.mitigation.get_or_insert(Mitigation::Unreached);
            }
        }
        (refusals, unknown_kinds)
    };
    let (refusals, unknown_kinds): (Vec<_>, Vec<_>) = side.targets.par_iter().map(of_target).unzip();
    (refusals, unknown_kinds.into_iter().flatten().collect())
}

fn of_target<'a>(
    planner: &Planner<'_>,
    former: Option<&Planner<'_>>,
    evaluated: &'a Evaluated,
) -> (Vec<Occurrence<'a>>, BTreeSet<String>) {
    let (mut refusals, mut unknown_kinds, mut judged) = (Vec::new(), BTreeSet::new(), Vec::new());
    let (target, objects) = (&evaluated.target, evaluated.outcome.as_ref().map_or(&[][..], |it| it.suspects()));
    if objects.is_empty() {
        return (refusals, unknown_kinds);
    }
    let precedent = Precedent::InFiles { is_untouched: evaluated.checked_rows().any(|row| !row.is_changed) };
    for row in evaluated.checked_rows() {
        // Rows differ only in their cluster, and in what their deployers object to.
        let delivery = row.delivery(target);
        let objects_to = |object: &Object| delivery.controller().objection(&object.node, true).is_some();
        let way = (row.placement.root.kind, planner.releases_at(&row.placement), Vec::from_iter(objects.iter().map(objects_to)));
        if judged.contains(&way) {
            continue;
        }
        judged.push(way);
        let placement = Some(row.placement.clone());
        let output = Output { target: target.name.clone(), placement, delivery, objects: Arc::default() };
        for object in objects {
            let Some(planned) = planner.judge_alone(&output, object) else { continue };
            if planned.lacks_schema() {
                unknown_kinds.insert(planned.id.kind.to_string());
            }
            let diagnostics = rules::check_change(&planned);
            if diagnostics.is_empty() {
                continue;
            }
            let known = former.map(|former| {
                former.judge_alone(&output, object).map(|planned| rules::check_change(&planned)).unwrap_or_default()
            });
            for diagnostic in diagnostics {
                // What the former CRDs would have let through is the pull request's doing.
                let is_new =
                    known.as_ref().is_some_and(|known| known.iter().all(|it| it.identity != diagnostic.identity));
                let is_unknown_field = diagnostic.problem == Some(ProblemKind::UnknownField);
                let mut refusal =
                    Occurrence::new(diagnostic, &target.name, if is_new { Precedent::None } else { precedent.clone() });
                if is_new && !is_unknown_field {
                    refusal.mitigation = Some(Mitigation::NewDefinition);
                }
                refusals.push(refusal);
            }
        }
    }
    (refusals, unknown_kinds)
}

/// The folders of plain files that nothing deploys, in a repository whose deployers are all known.
pub fn unreached(side: &Side) -> FxHashSet<&str> {
    let mut names = FxHashSet::default();
    let deploys_folder = |it: &Evaluated| it.target.deployer.as_ref().is_some_and(|deployer| !deployer.deploys_chart());
    if !side.surroundings.unfollowed.is_empty() || !side.checked().any(deploys_folder) {
        return names;
    }
    for evaluated in side.checked().filter(|evaluated| !evaluated.has_deployers) {
        if matches!(evaluated.target.recipe, Recipe::Manifests { searched: true, .. })
            && evaluated.checked_rows().all(|row| row.placement.root.kind == RootKind::Plain)
        {
            names.insert(evaluated.target.name.as_str());
        }
    }
    names
}
