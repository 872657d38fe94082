//! One cause is one finding, though two rules or two objects show it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::occurrence::Occurrence;
use crate::analysis::evaluate::Side;
use crate::analysis::select::Workspace;
use crate::yaml::{Origin, Text};

/// A cause hides the server's refusal of it. Where the refusal is the more severe, that stays and tells of its cause.
pub fn join_refusals_to_causes(
    workspace: &Workspace,
    causes: &mut Vec<Occurrence<'_>>,
    refusals: &mut Vec<Occurrence<'_>>,
) {
    let mut by_value: FxHashMap<(&str, Origin), Vec<usize>> = FxHashMap::default();
    for (number, cause) in causes.iter().enumerate() {
        for value in &cause.diagnostic.refused {
            by_value.entry((&cause.target, *value)).or_default().push(number);
        }
    }
    let mut told = FxHashSet::default();
    refusals.retain_mut(|refusal| {
        let Some(place) = refusal.diagnostic.places().next() else { return true };
        let mut explanation = None;
        for number in by_value.get(&(&*refusal.target, place)).into_iter().flatten() {
            let cause = &causes[*number];
            if !cause.diagnostic.causes(&refusal.diagnostic) {
                continue;
            }
            match cause.severity(workspace).zip(refusal.severity(workspace)) {
                Some((of_cause, of_refusal)) if of_cause <= of_refusal => return false,
                Some(_) => explanation = explanation.or(Some(*number)),
                None => {}
            }
        }
        if let Some(number) = explanation {
            refusal.diagnostic.to_mut().explain_by(&causes[number].diagnostic);
            told.insert(number);
        }
        true
    });
    let mut numbers = 0..;
    causes.retain(|_| numbers.next().is_some_and(|number| !told.contains(&number)));
}

/// What is wrong in an ApplicationSet's template is told of the set, and not again of each Application.
pub fn leave_out_generated_copies(workspace: &Workspace, head: &Side, refusals: &mut Vec<Occurrence<'_>>) {
    let mut in_templates = FxHashMap::default();
    for refusal in refusals.iter().filter(|refusal| refusal.diagnostic.problem.is_some()) {
        if let Some(path) = refusal.diagnostic.identity.parts.strip_prefix("spec.template.")
            && let Some(severity) = refusal.severity(workspace)
        {
            in_templates.insert((refusal.diagnostic.subject.clone(), path.to_owned()), severity);
        }
    }
    if in_templates.is_empty() {
        return;
    }
    let mut sets: FxHashMap<Text, String> = FxHashMap::default();
    for evaluated in &head.targets {
        if let Some(deployer) = evaluated.target.deployer.as_ref().filter(|deployer| deployer.kind.generates()) {
            sets.insert(evaluated.target.name.as_str().into(), format!("{}/{}", deployer.id.kind, deployer.id.name));
        }
    }
    refusals.retain(|refusal| {
        let Some(set) = sets.get(&refusal.target) else { return true };
        let of_set = in_templates.get(&(set.clone(), refusal.diagnostic.identity.parts.clone()));
        !of_set.zip(refusal.severity(workspace)).is_some_and(|(of_set, own)| *of_set <= own)
    });
}
