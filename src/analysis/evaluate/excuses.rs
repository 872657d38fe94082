//! Which build failures count. Most of a stranger's YAML is never deployed, and evidence can show that: a target that
//! is named, is deployed or built at the base must build, and any other must unless it has an excuse.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::evaluate::made_files::MadeFiles;
use crate::analysis::evaluate::side::TargetResult;
use crate::analysis::{Side, Status};
use crate::discover::{Placement, RootKind, Row, Target, Visited};
use crate::gitops::SourceDoubt;
use crate::render::{Cause, Recipe, RenderError};
use crate::rules::Severity;
use crate::source::{IgnoreFiles, Source, SourceError, paths};
use crate::text::{Markup, has_bare_markup, markup, note};

const IGNORED: &str = "git ignores this file, so it is taken to be made by hand; name the target to have it built";
const TEMPLATE: &str =
    "this seems to be a template; check what it is filled in to, or add it to `exclude` in .patchlint.yaml";
const OLDER: &str = "kustomize 4 accepts this and kustomize 5 does not; correct it before you upgrade";

pub fn apply(head: &mut Side, mut base: Option<&mut Side>) {
    let is_source_here = proves_assumed_source(head) || base.as_deref().is_some_and(proves_assumed_source);
    let mut built = FxHashMap::default();
    if let Some(base) = &mut base {
        let has_built = |visited: &&Visited<TargetResult>| visited.outcome.as_ref().is_some_and(|it| !it.fails());
        built.extend(base.targets.iter().filter(has_built).map(|it| (it.target.name.clone(), it.has_deployers)));
        excuse(base, &FxHashMap::default(), is_source_here);
    }
    let passed_over = excuse(head, &built, is_source_here);
    // What deploys nothing now had nothing to delete.
    for visited in base.into_iter().flat_map(|base| &mut base.targets).filter(|_| !passed_over.is_empty()) {
        visited.rows.retain(|row| !passed_over.contains(&row.placement));
    }
}

fn proves_assumed_source(side: &Side) -> bool {
    let mut deployers = side.targets.iter().flat_map(|visited| &visited.rows).filter_map(|row| row.deployer.as_ref());
    deployers.any(|deployer| deployer.doubt == Some(SourceDoubt::Assumed) && deployer.recipe.has_own_folder())
}

/// Why nothing shows that a row's deployer is at work on this tree.
fn doubt(row: &Row, is_source_here: bool, had_children: bool) -> Option<&'static str> {
    let deployer = row.deployer.as_ref()?;
    match deployer.doubt {
        Some(SourceDoubt::OtherBranch) => Some("Not checked, since they follow another branch or a tag"),
        Some(SourceDoubt::Assumed) if !is_source_here => {
            Some("Not checked, since no path of their source exists here, so it seems to be another repository")
        }
        _ if deployer.id.is_flux() && matches!(row.placement.root.kind, RootKind::Plain | RootKind::Unlisted) => {
            Some("Not checked, since no cluster's root reaches them")
        }
        // One that deploys others is often applied by hand.
        _ if row.placement.root.kind == RootKind::Unlisted && !had_children => {
            Some("Not checked, since nothing lists them")
        }
        _ => None,
    }
}

/// `built` tells of each target that built at the base whether it held deployers. Returns the rows that it takes out.
fn excuse(side: &mut Side, built: &FxHashMap<String, bool>, is_source_here: bool) -> Vec<Arc<Placement>> {
    let mut removed = Vec::new();
    let source = side.renderer.source().clone();
    let templates = templates(side, &source);
    let made_files = MadeFiles::new(&source);
    let runs_helm = side.renderer.runs_helm();
    let has_flux_roots =
        side.placements().any(|at| matches!(at.root.kind, RootKind::SelfDeploying | RootKind::FluxHolder));
    let mut passed_over: FxHashMap<&str, Vec<String>> = FxHashMap::default();
    for Visited { target, rows, is_named, outcome, .. } in &mut side.targets {
        // Most sets have clusters that are not known, while the folders that they deploy are checked. Its status tells.
        if let Some(result) = outcome.as_mut().filter(|_| target.deployer.as_ref().is_some_and(|it| it.is_set())) {
            result.lint.diagnostics.retain(|diagnostic| diagnostic.rule.name != "skipped-target");
        }
        if let Some(result) = outcome.as_mut().filter(|_| !runs_helm) {
            excuse_without_helm(target, result);
        }
        let Some(result) = outcome.as_mut().filter(|result| result.fails()) else { continue };
        let (has_built, had_children) = (built.contains_key(&target.name), built.get(&target.name) == Some(&true));
        let is_deployed =
            rows.iter().any(|row| row.deployer.is_some() && doubt(row, is_source_here, had_children).is_none());
        if target.deployer.as_ref().is_some_and(|deployer| deployer.is_release) {
            let is_retired = has_flux_roots && rows.iter().all(|row| doubt(row, is_source_here, false).is_some());
            for diagnostic in result.lint.diagnostics.iter_mut().filter(|_| is_retired && !has_built) {
                diagnostic.severity = Severity::Warning;
            }
        } else if let Recipe::Customized(recipe) = &target.recipe
            && !recipe.has_folder()
            && !is_deployed
        {
            removed.extend(rows.iter().map(|row| row.placement.clone()));
            for why in rows.drain(..).filter_map(|row| doubt(&row, is_source_here, had_children)) {
                passed_over.entry(why).or_default().push(target.name.clone());
            }
        } else if !is_deployed && !*is_named && !has_built {
            downgrade(result, templates.contains(&target.name), &source, &made_files);
        }
    }
    let mut notes: Vec<String> = passed_over.into_iter().filter_map(|(why, names)| note(why, names)).collect();
    notes.sort();
    side.notes.extend(notes);
    removed
}

/// Without --enable-helm a release is no finding, unless Argo CD is sure to fail on it or its folder is a target anyway.
fn excuse_without_helm(target: &Target, result: &mut TargetResult) {
    if target.deployer.as_ref().is_some_and(|deployer| deployer.is_release && deployer.id.is_flux()) {
        result.status = Status::Skipped;
        result.lint.diagnostics.clear();
    } else if target.recipe.release().is_some_and(|release| release.skip_identity.is_none()) {
        result.lint.diagnostics.clear();
    }
}

/// The failed targets that have markup, and those that lie beside one where most fail.
fn templates(side: &Side, source: &Source) -> FxHashSet<String> {
    let mut templates = FxHashSet::default();
    // For each folder: its targets, those that fail, and whether one is a template.
    let mut folders: FxHashMap<&str, (usize, Vec<&String>, bool)> = FxHashMap::default();
    for Visited { target, outcome, .. } in side.visible() {
        let (count, failed, has_template) = folders.entry(paths::parent(&target.name)).or_default();
        *count += 1;
        let Some(result) = outcome.as_ref().filter(|result| result.fails()) else { continue };
        failed.push(&target.name);
        if result.failures().iter().any(|failure| is_in_template(failure, source)) {
            *has_template = true;
            templates.insert(target.name.clone());
        }
    }
    for (count, failed, has_template) in folders.into_values() {
        if has_template && (failed.len() - 1) * 2 > count - 1 {
            templates.extend(failed.into_iter().cloned());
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
        Cause::WrongType { .. } if file.line(position.line).is_some_and(is_markup) => true,
        _ => has_bare_markup(file.text()),
    }
}

fn excuse_for(failure: &RenderError, source: &Source, made_files: &MadeFiles<'_>) -> Option<String> {
    match &*failure.cause {
        Cause::Source(SourceError::Missing(path)) if is_ignored(source, path) => Some(IGNORED.into()),
        Cause::Source(SourceError::Missing(path)) => {
            Some(format!("{} makes this file; run that first to have the target built", made_files.maker_of(path)?))
        }
        Cause::EmptyKustomization | Cause::UnknownField { is_in_configuration: true, .. } => Some(OLDER.into()),
        Cause::WrongType { what, found, .. } if what == "`patches`" && *found == "a string" => Some(OLDER.into()),
        _ => None,
    }
}

/// Whether git would leave out a file or folder at `path`.
fn is_ignored(source: &Source, path: &str) -> bool {
    let may_be_folder = !paths::file_name(path).contains('.');
    IgnoreFiles::new(source, ".gitignore", &[]).ignores(path, may_be_folder)
}

/// An excused failure is a warning, and a target that has no other is skipped.
fn downgrade(result: &mut TargetResult, is_template: bool, source: &Source, made_files: &MadeFiles<'_>) {
    let mut is_whole_excused = true;
    for failure in result.failures().to_vec() {
        let Some(help) = excuse_for(&failure, source, made_files).or_else(|| is_template.then(|| TEMPLATE.into()))
        else {
            is_whole_excused = false;
            continue;
        };
        for diagnostic in &mut result.lint.diagnostics {
            if diagnostic.labels.first().is_none_or(|label| label.origin == failure.at) {
                (diagnostic.severity, diagnostic.help) = (Severity::Warning, help.clone());
            }
        }
    }
    if is_whole_excused {
        result.status = Status::Skipped;
    }
    if is_template {
        (result.objects, result.suspects, result.inventory) = Default::default();
    }
}
