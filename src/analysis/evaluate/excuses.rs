//! Which build failures count. Most of a stranger's YAML is never deployed, and evidence can show that: a target that
//! is named, is deployed or built at the base must build, and any other must unless it has an excuse.

use rustc_hash::{FxHashMap, FxHashSet};

use super::made_files::MadeFiles;
use super::{Evaluated, Outcome, Side};
use crate::analysis::pair::{PairedRow, PairedTarget};
use crate::discover::{Role, Root, RootKind, Standing, is_fragment};
use crate::gitops::{DeployerKind, SourceDoubt, Tool};
use crate::render::{Cause, Recipe, RenderError};
use crate::source::{IgnoreFiles, Source, SourceError, paths};
use crate::text::{Markup, has_bare_markup, markup};
use crate::yaml::Origin;

const IGNORED: &str = "git ignores this file, so it is taken to be made by hand; name the target to have it built";
const TEMPLATE: &str =
    "this seems to be a template; check what it is filled in to, or add it to `exclude` in .patchlint.yaml";
const VALUES: &str =
    "nothing says with which values this chart is installed; give them under `deployments` in .patchlint.yaml";
const SAMPLE: &str = "this seems to be a sample; complete it, or add it to `exclude` in .patchlint.yaml";
const OLDER: &str = "kustomize 4 accepts this and kustomize 5 does not; correct it before you upgrade";

/// Why what a target's render says counts for less.
pub enum Excuse {
    /// Without --enable-helm a release is no finding, unless its folder is a target anyway. If Argo CD is sure to fail
    /// on it, it is still a failed target.
    HelmIsOff { is_skipped: bool },
    /// Nothing deploys it. If it fails, it did not build before either.
    NotDeployed { fails: bool },
    /// Nothing applies its deployer, and its failure says nothing: the folder is deleted, or the deployer is a patch.
    Idle,
    /// The help for each failure that has an excuse, by its place.
    Failures { excused: Vec<(Origin, String)>, is_whole: bool, is_template: bool },
}

impl Excuse {
    /// Whether it leaves no failure, so that the target counts as skipped.
    pub(super) fn is_whole(&self) -> bool {
        matches!(
            self,
            Self::HelmIsOff { is_skipped: true }
                | Self::NotDeployed { fails: true }
                | Self::Idle
                | Self::Failures { is_whole: true, .. }
        )
    }
}

/// Gives the outcomes their excuses, and a role to the rows whose path is missing for a good reason.
pub(super) fn excused(mut head: Side, mut base: Option<Side>) -> (Side, Option<Side>) {
    let is_source_here = proves_assumed_source(&head) || base.as_ref().is_some_and(proves_assumed_source);
    excuse(&mut head, base.as_ref(), is_source_here);
    let Some(earlier) = &mut base else { return (head, base) };
    excuse(earlier, None, is_source_here);
    // An Application that follows another branch deletes nothing when this branch drops its folder.
    for row in head.targets.iter().flat_map(|evaluated| &evaluated.rows) {
        if let (Role::Elsewhere(_), Some(id)) = (row.role, row.counterpart) {
            earlier.targets[id.target].paired.rows[id.row].role = row.role;
        }
    }
    mark_alike_failures(&mut head, earlier);
    mark_alike_failures(earlier, &head);
    (head, base)
}

fn mark_alike_failures(side: &mut Side, other: &Side) {
    for evaluated in side.targets.iter_mut().filter(|evaluated| evaluated.fails()) {
        let theirs = other.outcome_beside(evaluated).filter(|theirs| theirs.fails()).map(|it| it.summary.gaps());
        if let Some(own) = &mut evaluated.outcome {
            own.fails_alike = theirs == Some(own.summary.gaps());
        }
    }
}

fn proves_assumed_source(side: &Side) -> bool {
    let mut deployers = side.rows().filter_map(|(.., row)| row.deployer());
    deployers.any(|deployer| deployer.doubt == Some(SourceDoubt::Assumed) && deployer.recipe.has_own_folder())
}

/// Why nothing shows that a row's deployer is at work on this tree.
fn doubt(row: &PairedRow, is_source_here: bool, was_at_work: bool) -> Option<&'static str> {
    let deployer = row.deployer()?;
    match deployer.doubt {
        Some(SourceDoubt::OtherBranch) => Some("it follows another branch or a tag"),
        Some(SourceDoubt::Assumed) if !is_source_here => {
            Some("no path of its source exists here, so that seems to be another repository")
        }
        _ if row.placement.standing == Standing::Deployed => None,
        _ if row.placement.is_undeployed() || deployer.kind.tool() == Tool::Flux => {
            Some("no cluster's root reaches it")
        }
        _ if was_at_work => None,
        _ if row.placement.root.kind == RootKind::Chart => Some("its chart may be installed with other values"),
        _ => Some("nothing lists it"),
    }
}

fn excuse(side: &mut Side, base: Option<&Side>, is_source_here: bool) {
    let source = side.renderer.source().clone();
    let templates = templates(side, &source);
    let made_files = MadeFiles::new(&source);
    let runs_helm = side.renderer.runs_helm();
    let earlier_roots = base.map(Side::roots).unwrap_or_default();
    for (number, Evaluated { paired, outcome, .. }) in side.targets.iter_mut().enumerate() {
        let Some(outcome) = outcome else { continue };
        let is_undeployed = paired.is_undeployed();
        let PairedTarget { target, rows, is_named, .. } = paired;
        let deployer = target.deployer.as_deref();
        let has_no_folder = deployer.is_some_and(|deployer| deployer.deploys_chart());
        if !runs_helm && deployer.is_some_and(|deployer| deployer.kind == DeployerKind::HelmRelease) {
            outcome.excuse = Some(Excuse::HelmIsOff { is_skipped: true });
        } else if !runs_helm
            && target.recipe.release().is_some()
            && (has_no_folder || deployer.is_none() && target.destination.is_none())
        {
            outcome.excuse = Some(Excuse::HelmIsOff { is_skipped: false });
        } else if is_undeployed && !outcome.fails() {
            outcome.excuse = Some(Excuse::NotDeployed { fails: false });
        }
        if outcome.excuse.is_some() || !outcome.fails() {
            continue;
        }
        let earlier = rows.iter().filter_map(|row| Some(&base?.targets[row.counterpart?.target]));
        let built = Vec::from_iter(earlier.filter(|earlier| earlier.outcome.is_some() && !earlier.fails()));
        // An Application that deploys others is often applied by hand.
        let had_children = built.iter().any(|earlier| earlier.has_deployers);
        let doubt = |row: &PairedRow| {
            let Root { path, kind } = &row.placement.root;
            doubt(row, is_source_here, had_children || *kind == RootKind::Chart && earlier_roots.contains(&**path))
        };
        // A sample that lacks the core of its kind is for a reader to complete.
        if built.is_empty()
            && is_loose(rows)
            && let Some(object) = deployer.map(|it| it.object())
            && is_fragment(object)
        {
            let is_patch = object.get("spec").is_none();
            let sample = of_failures(outcome, false, |_| Some(SAMPLE.to_owned()));
            outcome.excuse = Some(if is_patch { Excuse::Idle } else { sample });
            continue;
        }
        let is_deployed =
            rows.iter().any(|row| row.role.is_checked() && row.deployer.is_some() && doubt(row).is_none());
        if is_deployed || *is_named {
            continue;
        }
        let is_missing = !has_no_folder && matches!(&target.recipe, Recipe::Customized(recipe) if !recipe.has_folder());
        if is_missing && is_undeployed && !built.is_empty() {
            outcome.excuse = Some(Excuse::Idle);
        } else if is_missing {
            for row in rows.iter_mut().filter(|row| row.role.is_checked()) {
                row.role = doubt(row).map_or(row.role, Role::Elsewhere);
            }
        } else if built.is_empty() && is_undeployed {
            outcome.excuse = Some(Excuse::NotDeployed { fails: true });
        } else if built.is_empty() {
            let has_guessed_values = rows.iter().all(|row| row.placement.root.kind == RootKind::Chart);
            let excuse_for = |failure: &RenderError| match &*failure.cause {
                Cause::Values(_) if has_guessed_values => Some(VALUES.to_owned()),
                _ => excuse_for(failure, &source, &made_files),
            };
            outcome.excuse = Some(of_failures(outcome, templates.contains(&number), excuse_for));
        }
    }
}

/// Whether only a search found the file of their deployer.
fn is_loose(rows: &[PairedRow]) -> bool {
    rows.iter().all(|row| matches!(row.placement.root.kind, RootKind::Plain | RootKind::Unlisted))
}

/// The failed targets that have markup, and those that lie beside one where most fail.
fn templates(side: &Side, source: &Source) -> FxHashSet<usize> {
    let mut templates = FxHashSet::default();
    // For each folder: its targets, those that fail, and whether one is a template.
    let mut folders: FxHashMap<&str, (usize, Vec<usize>, bool)> = FxHashMap::default();
    for (number, evaluated) in
        side.targets.iter().enumerate().filter(|(_, it)| it.is_checked() && !it.target.is_release())
    {
        let (count, failed, has_template) = folders.entry(paths::parent(&evaluated.target.name)).or_default();
        *count += 1;
        let Some(outcome) = evaluated.outcome.as_ref().filter(|outcome| outcome.fails()) else { continue };
        failed.push(number);
        if outcome.summary.failures().iter().any(|failure| is_in_template(failure, source)) {
            *has_template = true;
            templates.insert(number);
        }
    }
    for (count, failed, has_template) in folders.into_values() {
        if has_template && (failed.len() - 1) * 2 > count - 1 {
            templates.extend(failed);
        }
    }
    templates
}

/// Markup counts in a path, outside a string, or where a value of another type belongs.
fn is_in_template(failure: &RenderError, source: &Source) -> bool {
    let Some((file, position)) = source.files().locate(failure.at) else { return false };
    let is_markup = |text: &str| matches!(markup(text), Some(Markup::Template | Markup::Variable));
    match &*failure.cause {
        Cause::Source(SourceError::Missing(path) | SourceError::Outside(path)) => {
            // The folder's own name is no evidence.
            markup(&paths::relative(path, paths::parent(&file.path))).is_some() || has_bare_markup(file.text())
        }
        Cause::WrongType { .. } | Cause::PatchAsPath if file.line(position.line).is_some_and(is_markup) => true,
        _ => has_bare_markup(file.text()),
    }
}

fn excuse_for(failure: &RenderError, source: &Source, made_files: &MadeFiles<'_>) -> Option<String> {
    match &*failure.cause {
        Cause::Source(SourceError::Missing(path)) if is_ignored(source, path) => Some(IGNORED.into()),
        Cause::Source(SourceError::Missing(path)) => {
            Some(format!("{} makes this file; run that first to have the target built", made_files.maker_of(path)?))
        }
        Cause::EmptyKustomization | Cause::PatchAsPath | Cause::UnknownField { is_in_configuration: true, .. } => {
            Some(OLDER.into())
        }
        _ => None,
    }
}

/// Whether git would leave out a file or folder at `path`.
fn is_ignored(source: &Source, path: &str) -> bool {
    let may_be_folder = !paths::file_name(path).contains('.');
    IgnoreFiles::new(source, ".gitignore", &[]).ignores(path, may_be_folder)
}

fn of_failures(outcome: &Outcome, is_template: bool, excuse_for: impl Fn(&RenderError) -> Option<String>) -> Excuse {
    let (failures, mut excused) = (outcome.summary.failures(), Vec::new());
    for failure in failures {
        match excuse_for(failure) {
            Some(help) => excused.push((failure.at, help)),
            None if is_template => excused.push((failure.at, TEMPLATE.to_owned())),
            None => {}
        }
    }
    Excuse::Failures { is_whole: excused.len() == failures.len(), excused, is_template }
}
