//! What a pull request edits that was not checked. A report that has any never says that nothing changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::run::Run;
use super::side::TargetResult;
use super::{Side, Status};
use crate::discover::{Row, Visited};
use crate::gitops::Deployer;
use crate::render::{ENABLE_HELM, Inputs, Recipe};
use crate::source::paths;
use crate::text::list;
use crate::yaml::Origin;

#[derive(Clone)]
pub struct Unchecked {
    /// The edited file; without a base commit, the target.
    pub path: String,
    pub reason: String,
    pub remedy: String,
    /// The targets that it may change, if they are known.
    pub targets: BTreeSet<String>,
}

impl Unchecked {
    pub(super) fn of_target(name: &str, reason: impl Into<String>, remedy: &str) -> Self {
        Self {
            path: name.to_owned(),
            reason: reason.into(),
            remedy: remedy.to_owned(),
            targets: [name.to_owned()].into(),
        }
    }
}

/// `uncompared` are the targets that the comparison left out, by name. `values` are edits to those of a release.
pub(super) fn edits(run: &Run, uncompared: &[Unchecked], values: &[(Origin, String)]) -> Vec<Unchecked> {
    let Some(base) = &run.base else { return uncompared.to_vec() };
    let failing_alike = run.failing_alike();
    let mut found: BTreeMap<String, Unchecked> = unrendered_releases(run, base);
    let mut add = |files: Vec<String>, target: Option<&String>, reason: &str, remedy: &str| {
        for path in files {
            let (reason, remedy, targets) = (reason.to_owned(), remedy.to_owned(), BTreeSet::new());
            let edit = found.entry(path.clone()).or_insert(Unchecked { path, reason, remedy, targets });
            edit.targets.extend(target.cloned());
        }
    };
    for (place, reason) in values {
        add(vec![base.renderer.files().path_of(*place)], None, reason, "make sure of the effect by hand");
    }
    let plain = run.head.results().filter(|(visited, _)| matches!(visited.target.recipe, Recipe::Kustomization(_)));
    let plain: FxHashSet<&String> = plain.map(|(visited, _)| &visited.target.name).collect();
    for (visited, result) in run.head.results().filter(|(visited, _)| visited.changed()) {
        let name = &visited.target.name;
        // A plugin's folder is a plain target as well, which speaks for the files in it.
        let is_plugins = |it: &Arc<Deployer>| it.recipe.is_skipped() && plain.contains(&it.folder());
        if visited.edited && visited.target.deployer.as_ref().is_some_and(is_plugins) || is_unrendered(visited, result)
        {
            continue;
        }
        if let Some(left_out) = uncompared.iter().find(|it| it.path == *name) {
            add(edited_files(&run.head, run, visited, None), Some(name), &left_out.reason, &left_out.remedy);
        } else if let Some(unread) = &result.unread {
            let is_compared = result.objects.is_some() && (!result.fails() || failing_alike.contains(&**name));
            let bearing = is_compared.then_some(&unread.inputs);
            let files = edited_files(&run.head, run, visited, bearing);
            match (unread.failures.first(), unread.skips.first()) {
                // A failure that is new is a finding, and speaks for itself.
                (Some(_), _) if result.status == Status::Failed && !run.failed_before(name) => {}
                (Some(failure), _) => {
                    add(files, Some(name), &format!("{name} does not build: {failure}"), "make it build")
                }
                (None, Some((_, reason, remedy))) => add(files, Some(name), &format!("in {name}, {reason}"), remedy),
                (None, None) => {}
            }
        }
    }
    for (visited, result, (reason, remedy)) in dropped_skips(&run.head, base) {
        let files = edited_files(base, run, visited, result.unread.as_ref().map(|unread| &unread.inputs));
        let name = &visited.target.name;
        add(files, Some(name), &format!("{name} loses a part that was not read: {reason}"), remedy);
    }
    for deployer in repinned(&run.head, base) {
        let reason = format!("{} {} follows another revision, which is not read", deployer.id.kind, deployer.id.name);
        add(
            vec![deployer.file.clone()],
            None,
            &reason,
            "check out the new revision, and give the old one to --base-ref",
        );
    }
    for deployer in lost_from_sight(&run.head, base) {
        let reason = format!("{} {} now has a source or path that is not followed", deployer.id.kind, deployer.id.name);
        add(vec![deployer.file.clone()], None, &reason, "render what it now deploys, and compare that with --baseline");
    }
    let remedy = "name the chart as a PATH, with --enable-helm and its --values";
    add(unread_helm_edits(&run.head, base), None, "Helm reads it, and no release that is rendered names it", remedy);
    for (path, why) in &run.head.passed_over {
        if run.changes.any_within(path) {
            add(vec![path.clone()], None, why, "name it as a PATH, list it in a kustomization, or add it to `exclude`");
        }
    }
    let locked = run.changes.iter().filter(|path| paths::has_manifest_extension(path));
    let locked = locked.filter(|path| [&run.head, base].iter().any(|side| side.renderer.source().is_locked(path)));
    add(
        locked.map(str::to_owned).collect(),
        None,
        "it is encrypted, and this checkout is locked",
        crate::render::UNLOCK,
    );
    if let Some(gaps) = base.renderer.source().gaps() {
        let manifests = gaps.outside_sparse_checkout.iter().filter(|path| paths::has_manifest_extension(path));
        add(manifests.cloned().collect(), None, "it is outside the sparse checkout", "check it out too");
    }
    found.into_values().collect()
}

fn is_unrendered(visited: &Visited<TargetResult>, result: &TargetResult) -> bool {
    visited.target.is_release() && result.status == Status::Skipped
}

/// One line for each edited file, however many releases read it.
fn unrendered_releases(run: &Run, base: &Side) -> BTreeMap<String, Unchecked> {
    let mut by_file: BTreeMap<String, (BTreeMap<&String, &str>, &TargetResult)> = BTreeMap::new();
    let names: FxHashSet<&String> = run.head.visible().map(|visited| &visited.target.name).collect();
    for side in [&run.head, base] {
        for (visited, result) in side.results().filter(|(visited, _)| visited.changed()) {
            // What a release deletes when it goes is not known if it did not render.
            let is_lost = result.fails() && visited.target.is_release() && !names.contains(&visited.target.name);
            if !is_unrendered(visited, result) && !is_lost {
                continue;
            }
            let Some(deployer) = &visited.target.deployer else { continue };
            for file in edited_files(side, run, visited, None) {
                by_file
                    .entry(file)
                    .or_insert((BTreeMap::new(), result))
                    .0
                    .insert(&visited.target.name, &deployer.id.name);
            }
        }
    }
    let line = |(path, (releases, result)): (String, (BTreeMap<&String, &str>, &TargetResult))| {
        let names = BTreeSet::from_iter(releases.values());
        let (noun, verb) = if names.len() == 1 { ("release", "is") } else { ("releases", "are") };
        let subject = format!("the {noun} {} {verb} not rendered", list(names, 3));
        let skip = result.unread.as_ref().and_then(|unread| unread.skips.first());
        let (reason, remedy) = match skip.filter(|_| base.renderer.runs_helm()) {
            Some((_, reason, remedy)) => (format!("{subject}: {reason}"), *remedy),
            None if base.renderer.runs_helm() => (format!("{subject} in the base commit"), "look in the cluster"),
            None => (subject, ENABLE_HELM),
        };
        let targets = releases.into_keys().cloned().collect();
        (path.clone(), Unchecked { path, reason, remedy: remedy.to_owned(), targets })
    };
    by_file.into_iter().map(line).collect()
}

/// The base's targets with an unread part that the head lacks, each with the reason and the remedy.
fn dropped_skips<'a>(
    head: &Side,
    base: &'a Side,
) -> Vec<(&'a Visited<TargetResult>, &'a TargetResult, (&'a str, &'static str))> {
    let earlier: FxHashSet<&String> = base.visible().map(|visited| &visited.target.name).collect();
    // The targets with new names stand together under `None`, since one that is gone may have become any of them.
    let mut gaps: FxHashMap<Option<&String>, FxHashSet<String>> = FxHashMap::default();
    for (visited, result) in head.results() {
        let name = Some(&visited.target.name).filter(|name| earlier.contains(name));
        gaps.entry(name).or_default().extend(result.gaps());
    }
    let mut dropped = Vec::new();
    for (visited, result) in base.results().filter(|(visited, _)| visited.changed() && !visited.target.is_release()) {
        let now = gaps.get(&Some(&visited.target.name)).or(gaps.get(&None));
        let mut skips = result.unread.iter().flat_map(|unread| &unread.skips);
        if let Some((_, reason, remedy)) = skips.find(|(_, reason, _)| now.is_none_or(|now| !now.contains(reason))) {
            dropped.push((visited, result, (reason.as_str(), *remedy)));
        }
    }
    dropped
}

/// The deployers that the pull request points at another revision of this repository.
fn repinned<'a>(head: &'a Side, base: &'a Side) -> Vec<&'a Deployer> {
    let changed = |side: &'a Side| {
        let rows = side.targets.iter().flat_map(|visited| &visited.rows).filter(|row| row.changed);
        rows.filter_map(|row| {
            Some(((&row.placement.root.path, row.placement.deployed_by.as_ref()?), row.deployer.as_deref()?))
        })
    };
    let before: BTreeMap<_, &Deployer> = changed(base).collect();
    let differs = |(key, now): &(_, &Deployer)| {
        before.get(key).is_some_and(|it| it.delivery.pinned_to() != now.delivery.pinned_to())
    };
    changed(head).filter(differs).map(|(_, deployer)| deployer).collect()
}

/// The deployers whose folder the base knows, and the head does not.
fn lost_from_sight<'a>(head: &Side, base: &'a Side) -> impl Iterator<Item = &'a Deployer> {
    let rows = base.targets.iter().flat_map(|visited| &visited.rows).filter(|row| row.changed);
    rows.filter_map(Row::deployer).filter(|it| head.unfollowed.contains(&it.id) && !base.unfollowed.contains(&it.id))
}

/// The edited charts and values files that no target reads.
fn unread_helm_edits(head: &Side, base: &Side) -> Vec<String> {
    let mut files: Vec<String> = head.helm_edits.iter().chain(&base.helm_edits).cloned().collect();
    let mut inputs = Inputs::default();
    for side in [head, base].into_iter().filter(|_| !files.is_empty()) {
        for visited in side.visible().filter(|visited| visited.edited) {
            side.renderer.add_inputs(&visited.target.recipe, &mut inputs);
        }
    }
    files.retain(|file| !inputs.contains(file));
    files
}

/// The changed files among `inputs`, or else among all that the target reads, and those of its changed deployers.
fn edited_files(side: &Side, run: &Run, visited: &Visited<TargetResult>, inputs: Option<&Inputs>) -> Vec<String> {
    let mut all = Inputs::default();
    let inputs = inputs.unwrap_or_else(|| {
        side.renderer.add_inputs(&visited.target.recipe, &mut all);
        &all
    });
    let mut files: Vec<String> = run.changes.iter().filter(|path| inputs.contains(path)).map(str::to_owned).collect();
    if let Some(release) = visited.target.deployer.as_ref().filter(|_| visited.target.is_release()) {
        // Its version and its values may be written anywhere.
        let mut written = BTreeSet::from([release.file.clone()]);
        release.variation.walk(&mut |node| written.extend([side.renderer.files().path_of(node.origin)]));
        files.extend(written.into_iter().filter(|path| run.changes.contains(path)));
        files.extend(files.is_empty().then(|| release.file.clone()));
    } else if !visited.edited {
        let changed = visited.rows.iter().filter(|row| row.changed).filter_map(|row| row.deployer.as_ref());
        files.extend(changed.map(|deployer| deployer.file.clone()));
    }
    files
}
