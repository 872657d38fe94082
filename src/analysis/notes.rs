//! What a report says besides its findings and its ledger. No note says that an edit was not checked.

use std::collections::{BTreeMap, BTreeSet};

use super::evaluate::Side;
use super::renders::Keep;
use crate::discover::Role;
use crate::gitops::{DeployerId, Obstacle};
use crate::render::GapKind;
use crate::text::{count, note};

/// What a search passed over. With a base commit, that is for the job summary, and not for each comment.
/// `undeployed` is how many findings were left out.
pub fn on_repository(side: &Side, undeployed: usize) -> Vec<String> {
    let mut names: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut add = |why: &str, name: &str| names.entry(format!("Passed over, {why}")).or_default().push(name.to_owned());
    for (path, why) in &side.surroundings.passed_over {
        match why {
            GapKind::UnlistedComponent => add("as components that no target lists", path),
            GapKind::Template => add("as templates that are no YAML until a tool fills them in", path),
            _ => add("as parts of manifests that nothing applies", path),
        }
    }
    for name in &side.surroundings.guesses.passed_over {
        add("as their source is another repository, though their path exists here", name);
    }
    for unfollowed in side.surroundings.unfollowed.objects.iter().filter(|it| it.obstacle == Obstacle::too_deep()) {
        add("as deploying objects nest too deep", &DeployerId::of(&unfollowed.object).to_string());
    }
    for evaluated in &side.targets {
        for row in &evaluated.rows {
            match row.role {
                Role::Elsewhere(doubt) => {
                    add(&format!("as its path does not exist, and {doubt}"), &evaluated.target.name)
                }
                Role::Unlisted => add("as nothing lists them", &evaluated.target.name),
                Role::Target | Role::NotApplied | Role::Covered | Role::UnchangedRelease | Role::NotAskedFor => {}
            }
        }
    }
    let mut notes = Vec::from_iter(names.into_iter().filter_map(|(why, names)| note(&why, names)));
    let left_out =
        if undeployed == 0 { String::new() } else { format!(", with {} left out", count(undeployed, "finding")) };
    let names = BTreeSet::from_iter(side.checked().filter(|it| it.is_undeployed()).map(|it| &it.target.name));
    notes.extend(note(&format!("Not deployed, since no cluster's root reaches them{left_out}"), names));
    for (source, entry) in &side.surroundings.guesses.presumed {
        notes.push(match entry {
            Some(entry) => format!(
                "{source} is taken for this repository. To settle that, add `repositories: [{entry}]` to .patchlint.yaml."
            ),
            None => format!("{source} is defined elsewhere, and is taken for this repository, which has its paths."),
        });
    }
    notes
}

/// The releases that the change can reach and that did not render.
pub fn on_unedited(side: &Side) -> Option<String> {
    let unread = side.targets.iter().filter(|it| it.unedited.as_ref().is_some_and(|it| it.footprint.is_none()));
    let names = BTreeSet::from_iter(unread.filter_map(|it| it.target.recipe.release()).map(|it| &it.helm.name));
    note("Their objects and CRDs are not known, since these releases do not render", names)
}

/// The notes of the targets that are compared and changed, and those of the others that are compared.
pub fn on_targets(side: &Side, compared: Keep) -> [Vec<String>; 2] {
    let (files, [mut of_changed, mut of_others]) = (side.renderer.files(), [Vec::new(), Vec::new()]);
    for (evaluated, outcome) in side.results().filter(|(evaluated, _)| compared.covers(evaluated.is_changed())) {
        let notes = if evaluated.is_changed() { &mut of_changed } else { &mut of_others };
        notes.extend(outcome.summary.notes.iter().map(|(at, note)| files.with_place(*at, note)));
        // The ledger has those that the pull request edits.
        of_others.extend(outcome.summary.left_out.iter().map(|it| files.with_place(it.gap.at, &it.gap.kind.reason())));
    }
    [of_changed, of_others]
}
