//! Turns the copies of a recorded baseline into earlier rows.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Content, Current, Earlier, old_copies, renamed_note};
use crate::analysis::Side;
use crate::analysis::scope::{Absence, RunScope};
use crate::baseline::{Deployment, ObjectId, RecordedCopy, Stored};
use crate::discover::{Placement, RootKind};
use crate::gitops::Delivery;
use crate::render::Recipe;
use crate::source::paths;
use crate::text::note;

/// A run on a part of the repository may not see who deploys a folder, or from which root. Such a row takes the
/// recorded placements. Returns the names of those whose copies were made with settings that this run lacks.
pub fn adopt_recorded(rows: &mut Vec<Current<'_>>, copies: &[RecordedCopy], scope: &RunScope<'_>) -> Vec<String> {
    let mut elsewhere: FxHashMap<&str, Vec<&Deployment>> = FxHashMap::default();
    let plain: FxHashSet<&str> = copies.iter().filter(|it| it.deployment.is_none()).map(|it| &*it.target).collect();
    for copy in copies.iter().filter(|copy| scope.is_partial && scope.absence(copy) == Absence::Unseen) {
        elsewhere.entry(&copy.target).or_default().extend(&copy.deployment);
    }
    let mut lacking_settings = Vec::new();
    for row in std::mem::take(rows) {
        let folder = row.row.deployer.as_ref().map_or_else(|| row.name().to_owned(), |deployer| deployer.folder());
        let mut recorded = elsewhere.get(&*folder).cloned().unwrap_or_default();
        match &row.row.deployer {
            Some(_) if row.placement.root.kind == RootKind::SelfDeploying => recorded.clear(),
            Some(own) => recorded.retain(|it| it.deployed_by.id == own.id && it.deployed_by.file == own.file),
            None if plain.contains(&*folder) => recorded.clear(),
            None if !recorded.is_empty() && recorded.iter().all(|it| it.has_settings) => {
                lacking_settings.push(folder);
                continue;
            }
            None => recorded.retain(|it| !it.has_settings),
        }
        for deployment in &recorded {
            let mut adopted = Current { placement: Arc::new(deployment.placement()), ..row.clone() };
            adopted.deployment = Some((*deployment).clone());
            if row.row.deployer.is_none() {
                adopted.delivery = Delivery::recorded(&deployment.deployed_by.id, deployment.namespace.clone());
            } else if let Some((adopted, own)) = adopted.deployment.as_mut().zip(row.deployment.as_ref()) {
                (adopted.namespace, adopted.has_settings) = (own.namespace.clone(), own.has_settings);
            }
            rows.push(adopted);
        }
        if recorded.is_empty() {
            rows.push(row);
        }
    }
    lacking_settings
}

/// A side's rows, and the recorded ones that they are compared with.
pub struct RecordedRows<'a> {
    pub current: Vec<Current<'a>>,
    pub earlier: Vec<Earlier>,
    pub notes: Vec<String>,
}

impl<'a> RecordedRows<'a> {
    /// `base` stands in for what an older baseline could not hold.
    pub fn new(side: &'a Side, base: Option<&Side>, copies: &[RecordedCopy], scope: &RunScope<'_>) -> Self {
        let mut current = Current::all_of(side);
        let lacking_settings = adopt_recorded(&mut current, copies, scope);
        drop_retired(&mut current, copies);
        let old = old_copies(&current, copies, scope);
        let mut earlier = Vec::new();
        for (row, position) in current.iter().zip(&old.positions) {
            let objects = position.map(|position| copies[position].objects.clone());
            if let Some(objects) = objects.or_else(|| share_of_folder(row, copies)) {
                let mut own = Earlier::new(row.name(), &row.placement, Content::Objects(objects));
                own.lineage = position.map_or(own.lineage, |position| copies[position].target.clone());
                earlier.push(own);
            }
        }
        let claimed: FxHashSet<usize> = old.positions.iter().flatten().copied().collect();
        let names: FxHashSet<&str> = side.targets.iter().map(|visited| visited.target.name.as_str()).collect();
        let folders: FxHashSet<String> =
            current.iter().filter_map(|row| Some(row.deployment.as_ref()?.folder_name())).collect();
        for (position, copy) in copies.iter().enumerate() {
            let (placement, is_current) = match &copy.deployment {
                Some(deployment) => (deployment.placement(), folders.contains(&deployment.folder_name())),
                None if claimed.contains(&position) || names.contains(&*copy.target) => continue,
                None => (Placement::plain(&copy.target), false),
            };
            let absence = scope.absence(copy);
            if is_current || absence != Absence::Unseen {
                let row = Earlier::new(&copy.target, &placement, Content::Objects(copy.objects.clone()));
                earlier.push(Earlier { lingers: absence == Absence::NoLongerTarget, ..row });
            }
        }
        let notes = [
            renamed_note(old.renamed),
            note("Not compared, since they were recorded with settings from outside these paths", lacking_settings),
        ];
        let mut recording = Self { current, earlier, notes: notes.into_iter().flatten().collect() };
        if copies.iter().all(|copy| copy.deployment.is_none()) {
            recording.fill_gaps(&old.positions, base);
        }
        recording
    }

    /// Format 1 has nothing that a named folder deploys, so to lack that is no sign that it is new.
    fn fill_gaps(&mut self, positions: &[Option<usize>], base: Option<&Side>) {
        let mut missing = positions.iter().map(Option::is_none);
        let Some(base) = base else {
            let mut names = Vec::new();
            self.current.retain(|row| {
                let is_gap = missing.next() == Some(true) && row.visited.is_outside;
                if is_gap {
                    names.push(row.name());
                }
                !is_gap
            });
            self.notes.extend(note("Not compared, since the baseline predates them; run `patchlint record`", names));
            return;
        };
        let key = |at: &Placement| (at.root.path.clone(), at.deployed_by.as_ref().map(|by| by.id.clone()));
        let known: FxHashSet<_> = self.earlier.iter().map(|row| key(&row.placement)).collect();
        let rows = base.targets.iter().filter(|visited| visited.is_outside).flat_map(Earlier::rows_of);
        self.earlier.extend(rows.filter(|row| !known.contains(&key(&row.placement))));
    }
}

/// A folder whose deployer is gone has become a plain target, but nothing applies it, or what it holds.
fn drop_retired(current: &mut Vec<Current<'_>>, copies: &[RecordedCopy]) {
    let deployers: FxHashSet<_> =
        current.iter().filter_map(|row| row.deployment.as_ref()).map(|it| it.folder_name()).collect();
    let mut recorded_roots: FxHashSet<&str> = FxHashSet::default();
    let mut abandoned: FxHashSet<&str> = FxHashSet::default();
    for copy in copies {
        recorded_roots.insert(copy.deployment.as_ref().map_or(&copy.target, |deployment| &deployment.root));
        if copy.deployment.as_ref().is_some_and(|deployment| !deployers.contains(&deployment.folder_name())) {
            abandoned.insert(&copy.target);
        }
    }
    let named: FxHashSet<&str> = current.iter().filter(|row| row.visited.is_named).map(Current::name).collect();
    current.retain(|row| {
        let root = &row.placement.root;
        let is_retired = matches!(root.kind, RootKind::Plain | RootKind::FluxHolder)
            && !named.contains(&*root.path)
            && paths::ancestors(&root.path).any(|above| abandoned.contains(above))
            && !paths::ancestors(&root.path).any(|above| recorded_roots.contains(above));
        !is_retired
    });
}

/// For a file that was recorded as part of its folder: the folder's objects that the file has.
fn share_of_folder(row: &Current<'_>, copies: &[RecordedCopy]) -> Option<Arc<[Stored]>> {
    let Recipe::Manifests { searched: false, .. } = row.visited.target.recipe else { return None };
    let folder = Some(paths::parent(row.name())).filter(|folder| !folder.is_empty()).unwrap_or(".");
    let copy = copies.iter().find(|copy| copy.target == folder)?;
    let own: FxHashSet<ObjectId> = row.objects()?.iter().map(|object| ObjectId::of(&object.node)).collect();
    let share = copy.objects.iter().filter(|stored| own.contains(&ObjectId::of(&stored.node)));
    Some(share.map(|stored| Stored { default_namespace: None, ..stored.clone() }).collect())
}
