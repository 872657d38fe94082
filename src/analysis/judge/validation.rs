//! Validates every finished target, with or without a baseline. Objects of built-in kinds are sifted as they are
//! rendered; the rest wait until the run's CRDs are known.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::occurrence::{Occurrence, Precedent};
use super::severity::Mitigation;
use super::standing::{self, WholeTargets};
use crate::analysis::evaluate::{Evaluated, Side};
use crate::baseline::ObjectId;
use crate::discover::Output;
use crate::plan::{Planner, Site};
use crate::render::Object;
use crate::rules;
use crate::validate::ProblemKind;

/// For each target, what the server would refuse of it. Also returns the kinds that have no schema.
/// `former` has the base commit's CRDs, if the pull request changes them.
pub fn refusals<'a>(
    planner: &Planner<'_>,
    former: Option<&Planner<'_>>,
    side: &'a Side,
    whole: &WholeTargets<'_>,
) -> (Vec<Vec<Occurrence<'a>>>, BTreeSet<String>) {
    let of_target =
        |evaluated: &'a Evaluated| of_target(planner, former, evaluated, whole.contains(&evaluated.target.name));
    let (refusals, unknown_kinds): (Vec<_>, Vec<_>) = side.targets.par_iter().map(of_target).unzip();
    (refusals, unknown_kinds.into_iter().flatten().collect())
}

fn of_target<'a>(
    planner: &Planner<'_>,
    former: Option<&Planner<'_>>,
    evaluated: &'a Evaluated,
    was_whole: bool,
) -> (Vec<Occurrence<'a>>, BTreeSet<String>) {
    let (mut refusals, mut unknown_kinds, mut judged) = (Vec::new(), BTreeSet::new(), Vec::new());
    let target = &evaluated.target;
    let mut rows = evaluated.suspects_by_row();
    rows.retain(|(row, _)| former.is_some() || row.role.is_checked());
    let precedent = Precedent::InFiles { is_untouched: evaluated.checked_rows().any(|row| !row.is_changed) };
    for (row, objects) in rows.into_iter().filter(|(_, objects)| !objects.is_empty()) {
        // Rows differ only in their cluster, in its CRDs, and in what their deployers object to.
        let delivery = row.delivery(target);
        let site = Site { target: &target.name, placement: Some(&row.placement) };
        let circumstances = |object: &Object| {
            let id = ObjectId::of(&object.node);
            let definition = |planner: &Planner<'_>| planner.catalog.own_definition(site, &id).map(std::ptr::from_ref);
            (delivery.controller().objection(&object.node, true).is_some(), definition(planner), former.map(definition))
        };
        let cluster = (row.placement.root.kind, row.placement.standing, planner.releases_at(&row.placement));
        let way = (cluster, row.role, Vec::from_iter(objects.iter().map(circumstances)));
        if judged.contains(&way) {
            continue;
        }
        judged.push(way);
        let placement = Some(row.placement.clone());
        let output = Output { target: target.name.clone(), placement, delivery, objects: Arc::default() };
        for object in objects {
            let Some(planned) = planner.judge_alone(&output, object) else { continue };
            if planned.lacks_schema() && row.role.is_checked() {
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
                if standing::is_moot(row.placement.standing, &diagnostic) {
                    continue;
                }
                let mitigation = standing::mitigation(row.placement.standing, was_whole, &diagnostic);
                // What the former CRDs would have let through is the pull request's doing.
                let is_new =
                    known.as_ref().is_some_and(|known| known.iter().all(|it| it.identity != diagnostic.identity));
                // Of a release that is not edited, nothing else is the pull request's business.
                if !is_new && !row.role.is_checked() {
                    continue;
                }
                let is_unknown = matches!(diagnostic.problem, Some(ProblemKind::UnknownField | ProblemKind::Unserved));
                let mut refusal =
                    Occurrence::new(diagnostic, &target.name, if is_new { Precedent::None } else { precedent.clone() });
                refusal.mitigation = mitigation;
                if is_new && !is_unknown && !row.placement.is_undeployed() {
                    refusal.mitigation = Some(Mitigation::NewDefinition);
                }
                refusals.push(refusal);
            }
        }
    }
    (refusals, unknown_kinds)
}
