//! Runs the rules about what an Application's settings override.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::occurrence::{Occurrence, Precedent};
use crate::analysis::evaluate::{Evaluated, Run, Side};
use crate::gitops::{Deployer, DeployerKind, Overridden, values_in_effect};
use crate::rules::{self, OverrideView};
use crate::yaml::{Node, Origin};

/// With the findings `of_releases`, less those that say of an overridden edit only that it changes nothing.
pub fn beside<'a>(mut of_releases: Vec<Occurrence<'a>>, run: &'a Run) -> Vec<Occurrence<'a>> {
    let overridden = check(run);
    let cause = |it: &Occurrence<'_>| (it.diagnostic.rule.name, it.diagnostic.places().next());
    of_releases.retain(|other| overridden.iter().all(|own| cause(own) != cause(other)));
    of_releases.extend(overridden);
    of_releases
}

fn check(run: &Run) -> Vec<Occurrence<'_>> {
    let mut occurrences = Vec::new();
    let Some(base) = &run.base else { return occurrences };
    let effective = LazyCell::new(|| effective_values(&run.head));
    for evaluated in &run.head.targets {
        for row in evaluated.rows.iter().filter(|row| !row.placement.is_undeployed()) {
            let Some((earlier, earlier_row)) = row.counterpart.map(|id| base.row(id)) else { continue };
            let (Some(old), Some(new)) = (earlier_row.deployer(), row.deployer()) else { continue };
            // A release counts as unchanged if the edited setting never reaches helm.
            if !row.is_changed && old.written().eq(new.written()) && !evaluated.is_edited {
                continue;
            }
            let view = OverrideView {
                before: &overridden(earlier, old),
                after: &overridden(evaluated, new),
                files: run.head.renderer.files(),
                takes_effect: &|value| effective.contains(&value),
            };
            for diagnostic in rules::check_overrides(&view) {
                occurrences.push(Occurrence::new(diagnostic, &evaluated.target.name, Precedent::None));
            }
        }
    }
    occurrences
}

fn overridden(evaluated: &Evaluated, deployer: &Deployer) -> Vec<Overridden> {
    let mut all = deployer.overridden_inputs();
    // Deployers with equal settings share a target, whose objects have the origins of one of them.
    if let (Some(renderer), Some(objects)) = (&evaluated.target.deployer, evaluated.objects()) {
        all.extend(renderer.overridden_fields(objects));
    }
    all
}

/// The origins of all that the changed targets print, and of the values that their charts get.
fn effective_values(head: &Side) -> FxHashSet<Origin> {
    let mut origins = FxHashSet::default();
    for (evaluated, _) in head.results().filter(|(evaluated, _)| evaluated.is_changed()) {
        // An Application holds its inline values, whether or not its chart gets them.
        for object in evaluated.kept_objects().iter().filter(|object| !is_application(&object.node)) {
            object.node.walk(&mut |node| _ = origins.insert(node.origin));
        }
        if let Some(release) = evaluated.target.recipe.release() {
            origins.extend(values_in_effect(release));
        }
    }
    origins
}

fn is_application(object: &Node) -> bool {
    matches!(
        DeployerKind::named(object.text_at(&["kind"])),
        Some(DeployerKind::Application | DeployerKind::ApplicationSet)
    )
}
