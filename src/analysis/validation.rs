//! Validates every finished target, with or without a baseline. Objects of built-in kinds are sifted as they are
//! rendered; the rest wait until the run's CRDs are known.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Side;
use super::comparer::{doubt_unreached, unreached};
use super::side::TargetResult;
use crate::discover::{Output, Target, Visited};
use crate::plan::Planner;
use crate::render::{Object, Rendered};
use crate::rules;

/// The objects that need a closer look.
pub fn sift(planner: &Planner<'_>, target: &Target, rendered: &Rendered) -> Vec<Object> {
    let output =
        Output { target: target.name.clone(), placement: None, delivery: target.delivery(), objects: Arc::default() };
    let objects = rendered.resources.iter().filter(|_| rendered.is_finished).map(|resource| resource.object());
    objects.filter(|object| planner.may_be_refused(&output, object)).collect()
}

/// Gives each target its findings, and returns the kinds that have no schema.
pub fn finish(planner: &Planner<'_>, side: &mut Side) -> BTreeSet<String> {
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
            for planned in objects.iter().filter_map(|object| planner.judge_alone(&output, object)) {
                unknown.extend(planned.lacks_schema().then(|| planned.id.kind.to_string()));
                result.lint.diagnostics.extend(rules::check_change(&planned).into_iter().map(|mut diagnostic| {
                    if unreached.contains(&target.name) {
                        doubt_unreached(&mut diagnostic);
                    }
                    rules::Diagnostic { is_of_object_alone: true, ..diagnostic }
                }));
            }
        }
        unknown
    };
    side.targets.par_iter_mut().flat_map_iter(of_target).collect()
}
