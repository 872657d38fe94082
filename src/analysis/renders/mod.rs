//! The one place where the pipeline renders. Each render tells the mask its secrets, and leaves a small summary that
//! every later question is answered from, in this run and in the trials of its fixes.

mod footprint;
mod key;
mod summary;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use footprint::Footprint;
pub use summary::{Status, Summary, Validator};

use super::select::Workspace;
use crate::discover::{Discovery, Outline, Outlines, Supply, Target};
use crate::mask::SecretCollector;
use crate::render::{Object, PathSet, Rendered, Renderer};
use crate::rules::Linter;
use crate::rules::cluster::Inventory;
use crate::source::Source;
use footprint::Shelf;
use key::Key;

/// Is told how far the rendering has come.
pub trait Progress: Sync {
    /// More targets have been found.
    fn expect(&self, count: usize);
    fn advance(&self);
    fn finish(&self);
}

/// Tells nobody.
pub struct Silent;

impl Progress for Silent {
    fn expect(&self, _: usize) {}
    fn advance(&self) {}
    fn finish(&self) {}
}

/// For which targets the objects are kept after they have been linted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    None,
    /// Those that differ from the base commit's.
    Changed,
    All,
}

/// How much of a tree a run looks at.
#[derive(Clone)]
pub struct Depth {
    pub changes: Arc<PathSet>,
    pub is_changed_only: bool,
    pub keep: Keep,
}

/// The renders of both sides of a pull request, or of the work tree alone.
pub struct Trees<'a> {
    pub head: &'a Renders<'a>,
    pub base: Option<&'a Renders<'a>>,
    /// That of the head. Of the base, only what changed is ever looked at.
    pub depth: Depth,
}

/// The renders of one tree.
pub struct Renders<'a> {
    pub renderer: Arc<Renderer>,
    workspace: &'a Workspace,
    /// Present if targets are to be linted and validated.
    validator: Option<Arc<Validator<'a>>>,
    progress: &'a dyn Progress,
    /// With this, a target that discovery renders is summarised at once if the run will need that.
    depth: Depth,
    linter: Linter<'a>,
    secrets: SecretCollector<'a>,
    /// By the hash of their keys.
    entries: Mutex<Entries>,
    /// The targets of the whole repository, once a run that covers less has had to ask.
    pub(super) repository: OnceLock<Discovery>,
}

type Entries = FxHashMap<u64, SmallVec<[Arc<Entry>; 1]>>;

/// What is known of one render. The render itself is not kept, since 5,000 overlays would not fit in memory.
struct Entry {
    key: Key,
    outline: OnceLock<Outline>,
    supplies: OnceLock<Arc<[Supply]>>,
    inventory: OnceLock<Arc<Inventory>>,
    footprint: OnceLock<Option<Arc<Footprint>>>,
    summary: Mutex<Option<Arc<Summary>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Keep {
    pub fn covers(self, is_changed: bool) -> bool {
        self == Self::All || self == Self::Changed && is_changed
    }
}

impl Depth {
    /// Every target of a run that has no base.
    pub fn whole(keep: Keep) -> Self {
        Self { changes: Arc::default(), is_changed_only: false, keep }
    }

    pub fn includes(&self, is_changed: bool) -> bool {
        is_changed || !self.is_changed_only
    }

    pub fn only_changed(&self) -> Self {
        Self { is_changed_only: true, ..self.clone() }
    }
}

impl<'a> Renders<'a> {
    /// Those of the work tree.
    pub fn new(
        workspace: &'a Workspace,
        validator: Option<Arc<Validator<'a>>>,
        depth: Depth,
        progress: &'a dyn Progress,
    ) -> Self {
        Self {
            renderer: workspace.renderer.clone(),
            workspace,
            validator,
            progress,
            depth,
            linter: linter(workspace),
            secrets: SecretCollector::new(&workspace.mask),
            entries: Mutex::default(),
            repository: OnceLock::new(),
        }
    }

    /// Those of the base commit.
    pub fn at_commit(&self, source: Arc<Source>) -> Self {
        let renders = Self::new(self.workspace, self.validator.clone(), self.depth.only_changed(), self.progress);
        Self { renderer: Arc::new(self.renderer.at_commit(source)), ..renders }
    }

    /// Those of a repository that is only read.
    pub fn of_other_repository(&self, source: Arc<Source>) -> Self {
        let depth = Depth { is_changed_only: true, ..Depth::whole(Keep::None) };
        let renders = Self::new(self.workspace, None, depth, &Silent);
        Self { renderer: Arc::new(self.renderer.of_other_repository(source)), ..renders }
    }

    /// Those of this tree with some `edits`. What reads none of them is not rendered again.
    pub fn edited(&self, source: Arc<Source>, edits: &PathSet, depth: Depth) -> Self {
        let mut entries = lock(&self.entries).clone();
        entries.par_iter_mut().for_each(|(_, alike)| {
            alike.retain(|entry| !self.renderer.is_affected(entry.key.recipe(), edits));
        });
        let renders = Self::new(self.workspace, self.validator.clone(), depth, &Silent);
        Self { renderer: Arc::new(self.renderer.at_commit(source)), entries: Mutex::new(entries), ..renders }
    }

    pub fn source(&self) -> &Arc<Source> {
        self.renderer.source()
    }

    /// Whether targets are linted and validated.
    pub fn lints(&self) -> bool {
        self.validator.is_some()
    }

    pub fn finish(&self) {
        self.progress.finish();
    }

    /// The summaries of these targets, each with its objects if its flag says so.
    pub fn summaries(&self, targets: &[(&Target, bool)]) -> Vec<Arc<Summary>> {
        self.progress.expect(targets.len());
        let summarise = |(target, needs_objects): &(&Target, bool)| {
            let summary = self.summary(target, *needs_objects);
            self.progress.advance();
            summary
        };
        targets.par_iter().map(summarise).collect()
    }

    pub fn summary(&self, target: &Target, needs_objects: bool) -> Arc<Summary> {
        let entry = self.entry(target);
        let known = lock(&entry.summary).clone();
        match known {
            Some(summary) if summary.keeps_objects || !needs_objects => summary,
            _ => self.summarise(&entry, target, &self.render(&entry, target), needs_objects, &self.linter),
        }
    }

    /// One target may quote a value before another shows it to be secret, and which comes first is up to the threads.
    /// So once all is rendered, such a target is linted again.
    pub fn hide_late_secrets(&self, summaries: &mut [(&Target, &mut Arc<Summary>)]) {
        // The first linter remembers what it said of each base.
        let linter = linter(self.workspace);
        summaries.par_iter_mut().for_each(|(target, summary)| {
            if summary.lint.quoted.iter().any(|value| self.workspace.mask.is_concealed(value)) {
                let entry = self.entry(target);
                **summary =
                    self.summarise(&entry, target, &self.render(&entry, target), summary.keeps_objects, &linter);
            }
        });
    }

    /// For a target that the run does not look at otherwise.
    pub fn inventory(&self, target: &Target) -> Arc<Inventory> {
        let entry = self.entry(target);
        if let Some(known) = entry.inventory.get() {
            return known.clone();
        }
        let inventory = Arc::new(Inventory::of(&self.render(&entry, target)));
        entry.inventory.get_or_init(|| inventory).clone()
    }

    /// Those of releases that the run does not look at otherwise; `None` for one that does not render.
    pub fn footprints(&self, releases: &[&Target]) -> Vec<Option<Arc<Footprint>>> {
        self.progress.expect(releases.len());
        let (mask, made) = (&self.workspace.mask, Mutex::new(Vec::new()));
        let make = |entry: &Entry, target| {
            let shelf = Shelf::of(target, &self.renderer)?;
            shelf.read(mask).or_else(|| {
                let footprint = shelf.footprint(&self.render(entry, target))?;
                lock(&made).push((shelf, footprint.clone()));
                Some(footprint)
            })
        };
        let footprint = |position: usize| {
            let entry = self.entry(releases[position]);
            let footprint = entry.footprint.get().cloned().unwrap_or_else(|| make(&entry, releases[position]));
            self.progress.advance();
            entry.footprint.get_or_init(|| footprint).clone()
        };
        let all = (0..releases.len()).into_par_iter().map(footprint).collect();
        // Only now has each release told the mask its secrets.
        lock(&made).iter().for_each(|(shelf, footprint)| shelf.write(footprint, mask));
        all
    }

    /// For one look at a target whose objects are not kept.
    pub fn objects(&self, target: &Target) -> Arc<[Object]> {
        self.render(&self.entry(target), target).objects()
    }

    fn entry(&self, target: &Target) -> Arc<Entry> {
        let key = Key::of(target);
        let hash = key.hash();
        let mut entries = lock(&self.entries);
        let alike = entries.entry(hash).or_default();
        if let Some(known) = alike.iter().find(|entry| entry.key == key) {
            return known.clone();
        }
        let (outline, supplies, inventory, footprint, summary) = Default::default();
        let entry = Arc::new(Entry { key, outline, supplies, inventory, footprint, summary });
        alike.push(entry.clone());
        entry
    }

    fn render(&self, entry: &Entry, target: &Target) -> Rendered {
        let rendered = self.renderer.render(&target.recipe);
        self.secrets.conceal(&rendered);
        entry.outline.get_or_init(|| Outline::of(&rendered, self.source()));
        if Supply::will_be_asked_for(&rendered) {
            entry.supplies.get_or_init(|| Supply::all_of(&rendered));
        }
        rendered
    }

    /// Renders for discovery, and summarises too where that saves a second render.
    fn render_ahead(&self, entry: &Entry, target: &Target) -> Rendered {
        let rendered = self.render(entry, target);
        let is_edited = self.renderer.is_affected(&target.recipe, &self.depth.changes);
        if self.depth.includes(is_edited) && lock(&entry.summary).is_none() {
            self.summarise(entry, target, &rendered, self.depth.keep.covers(is_edited), &self.linter);
        }
        rendered
    }

    fn summarise(
        &self,
        entry: &Entry,
        target: &Target,
        rendered: &Rendered,
        keeps_objects: bool,
        linter: &Linter<'_>,
    ) -> Arc<Summary> {
        let mut summary = Summary::of(target, rendered, &self.renderer, keeps_objects);
        if let Some(validator) = &self.validator {
            summary.check(target, rendered, &self.renderer, validator, linter);
            entry.inventory.get_or_init(|| summary.inventory.clone());
        }
        lock(&entry.summary).insert(Arc::new(summary)).clone()
    }
}

fn linter(workspace: &Workspace) -> Linter<'_> {
    Linter::new(&workspace.mask, workspace.files(), !workspace.allows_foreign_files)
}

impl Outlines for Renders<'_> {
    fn outline(&self, target: &Target) -> Outline {
        let entry = self.entry(target);
        if entry.outline.get().is_none() {
            self.render_ahead(&entry, target);
        }
        entry.outline.get().cloned().unwrap_or_default()
    }

    fn supplies(&self, target: &Target) -> Arc<[Supply]> {
        let entry = self.entry(target);
        if let Some(known) = entry.supplies.get() {
            return known.clone();
        }
        let supplies = Supply::all_of(&self.render_ahead(&entry, target));
        entry.supplies.get_or_init(|| supplies).clone()
    }
}
