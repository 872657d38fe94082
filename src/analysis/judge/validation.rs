//! Validates every finished target, with or without a baseline. Objects of built-in kinds are sifted as they are
//! rendered; the rest wait until the run's CRDs are known.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::analysis::Side;
use crate::analysis::compare::comparer::{doubt_unreached, unreached};
use crate::analysis::evaluate::side::TargetResult;
use crate::discover::{Output, Target, Visited};
use crate::plan::{Planned, Planner, UNKNOWN_FIELD};
use crate::render::{Object, Rendered};
use crate::rules::{self, Diagnostic, Severity};
use crate::text::doubt;

/// The objects that need a closer look.
pub fn sift(planner: &Planner<'_>, target: &Target, rendered: &Rendered) -> Vec<Object> {
    let output =
        Output { target: target.name.clone(), placement: None, delivery: target.delivery(), objects: Arc::default() };
    let objects = rendered.resources.iter().filter(|_| rendered.is_finished).map(|resource| resource.object());
    objects.filter(|object| planner.may_be_refused(&output, object)).collect()
}

/// The findings on an object. Those that the `former` CRDs would not give are the pull request's doing.
fn judge(planned: &Planned, former: Option<&Planner<'_>>, output: &Output, object: &Object) -> Vec<Diagnostic> {
    let mut diagnostics = rules::check_change(planned);
    let Some(former) = former.filter(|_| !diagnostics.is_empty()) else { return diagnostics };
    let known = former.judge_alone(output, object).map(|planned| rules::check_change(&planned)).unwrap_or_default();
    for diagnostic in diagnostics.iter_mut().filter(|it| known.iter().all(|old| old.identity != it.identity)) {
        diagnostic.is_from_new_definition = true;
        if diagnostic.severity == Severity::Error && !diagnostic.identity.ends_with(UNKNOWN_FIELD) {
            diagnostic.severity = Severity::Warning;
            diagnostic.message += &doubt("the CRD changes, and a server lets a stored value stay until it is edited");
        }
    }
    diagnostics
}

/// Gives each target its findings, and returns the kinds that have no schema.
pub fn finish(planner: &Planner<'_>, former: Option<&Planner<'_>>, side: &mut Side) -> BTreeSet<String> {
    let unreached: FxHashSet<String> = unreached(side).into_iter().map(str::to_owned).collect();
    let of_target = |Visited { target, rows, outcome, .. }: &mut Visited<TargetResult>| {
        let mut unknown = BTreeSet::new();
        let Some(result) = outcome.as_mut().filter(|result| !result.suspects.is_empty()) else { return unknown };
        let (objects, mut judged) = (std::mem::take(&mut result.suspects), Vec::new());
        for row in rows.iter() {
            // Rows differ only in what their deployers object to.
            let delivery = row.delivery(target);
            let objects_to = |object: &Object| delivery.controller().objection(&object.node, true).is_some();
            let way = (row.placement.root.kind, Vec::from_iter(objects.iter().map(objects_to)));
            if judged.contains(&way) {
                continue;
            }
            judged.push(way);
            let output = Output {
                target: target.name.clone(),
                placement: Some(row.placement.clone()),
                delivery,
                objects: Arc::default(),
            };
            for object in &objects {
                let Some(planned) = planner.judge_alone(&output, object) else { continue };
                unknown.extend(planned.lacks_schema().then(|| planned.id.kind.to_string()));
                result.lint.diagnostics.extend(judge(&planned, former, &output, object).into_iter().map(
                    |mut diagnostic| {
                        if unreached.contains(&target.name) {
                            doubt_unreached(&mut diagnostic);
                        }
                        Diagnostic { is_of_object_alone: true, ..diagnostic }
                    },
                ));
            }
        }
        unknown
    };
    side.targets.par_iter_mut().flat_map_iter(of_target).collect()
}
