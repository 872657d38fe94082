//! Turns the copies of a recorded baseline into earlier rows.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::format_one::{self, Migration};
use super::rows::{Content, Current, Earlier};
use crate::analysis::compare::scope::{Absence, RunScope};
use crate::analysis::evaluate::Side;
use crate::baseline::{Deployment, ObjectId, RecordedCopy, Stored};
use crate::discover::{Placement, RootKind, Unfollowed};
use crate::gitops::{Delivery, DeployerId, DeployerKind, is_deployer, is_release};
use crate::render::{Explanation, Object, Recipe};
use crate::source::paths;
use crate::yaml::Node;

/// The rows of a side, and the recorded copies that they may continue.
pub struct Rows<'a> {
    pub(super) current: Vec<Current<'a>>,
    pub(super) earlier: Vec<Earlier>,
    pub(super) notes: Vec<String>,
}

/// A run on a part of the repository may not see who deploys a folder, or from which root. Such a row takes the
/// recorded placements. Returns the names of those whose copies were made with settings that this run lacks.
pub fn adopt_recorded(rows: &mut Vec<Current<'_>>, copies: &[RecordedCopy], scope: &RunScope<'_>) -> Vec<String> {
    let mut elsewhere: FxHashMap<&str, Vec<&Deployment>> = FxHashMap::default();
    let plain: FxHashSet<&str> = copies.iter().filter(|it| it.deployment.is_none()).map(|it| &*it.target).collect();
    for copy in copies.iter().filter(|copy| scope.is_partial && scope.absence(copy) == Absence::Unseen) {
        elsewhere.entry(&copy.target).or_default().extend(&copy.deployment);
    }
    let split = split_folders(rows, copies, &elsewhere, &plain);
    let mut lacking_settings = Vec::new();
    for row in std::mem::take(rows) {
        let folder = row.row.deployer.as_ref().map_or_else(|| row.name().to_owned(), |deployer| deployer.folder());
        let mut recorded = elsewhere.get(&*folder).cloned().unwrap_or_default();
        match &row.row.deployer {
            Some(_) if row.placement.root.kind == RootKind::SelfDeploying => recorded.clear(),
            Some(own) => {
                recorded.retain(|it| it.deployed_by.id == own.id && it.deployed_by.file == own.file);
                if own.given.is_empty() && recorded.iter().any(|it| it.has_values) {
                    lacking_settings.push(row.name().to_owned());
                    continue;
                }
            }
            // A release is recorded under its file, and is not that file's manifests.
            None if plain.contains(&*folder) || paths::has_manifest_extension(&folder) => recorded.clear(),
            None if !recorded.is_empty() && recorded.iter().all(|it| it.has_settings)
                || paths::ancestors(&folder).any(|above| split.contains(above)) =>
            {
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

/// The recorded folders that a deployer takes with all below them, and that this run sees as several targets.
fn split_folders<'a>(
    rows: &[Current<'_>],
    copies: &'a [RecordedCopy],
    elsewhere: &FxHashMap<&str, Vec<&Deployment>>,
    plain: &FxHashSet<&str>,
) -> FxHashSet<&'a str> {
    let mut split = FxHashSet::default();
    for row in rows.iter().filter(|row| row.deployment.is_none() && !plain.contains(row.name())) {
        let Some(first) = row.objects().and_then(|objects| objects.first()) else { continue };
        let is_own_target = elsewhere.contains_key(row.name())
            || matches!(row.evaluated.target.recipe, Recipe::Manifests { searched: false, .. });
        for above in paths::ancestors(row.name()).filter(|above| !is_own_target && elsewhere.contains_key(above)) {
            let mut deployed = copies.iter().filter(|copy| copy.deployment.is_some() && copy.target == above);
            split.extend(deployed.find(|copy| holds(copy, first)).map(|copy| copy.target.as_str()));
        }
    }
    split
}

impl<'a> Rows<'a> {
    pub fn recorded(side: &'a Side, copies: &[RecordedCopy], scope: &RunScope<'_>) -> Self {
        let mut current = Current::all_of(side);
        let Migration { copies, notes, unrecordable } = format_one::migrate(&current, copies, scope);
        let copies = &copies[..];
        for (row, why) in current.iter_mut().zip(unrecordable) {
            row.unrecordable = why;
        }
        let all = current.clone();
        let unfit = adopt_recorded(&mut current, copies, scope);
        drop_retired(&mut current, copies, &side.surroundings.unfollowed);
        if !scope.is_partial {
            drop_left_out(&mut current, copies);
        }
        let present: FxHashSet<String> = current.iter().map(Current::folder_name).collect();
        let has_copy: FxHashSet<String> = copies.iter().map(RecordedCopy::folder_name).collect();
        let mut earlier = Vec::new();
        for row in current.iter().filter(|row| !has_copy.contains(&row.folder_name())) {
            let share = share_of_folder(row, copies);
            earlier.extend(share.map(|objects| Earlier::new(row.name(), &row.placement, Content::Objects(objects))));
        }
        let names: FxHashSet<&str> = side.targets.iter().map(|evaluated| evaluated.target.name.as_str()).collect();
        // A plain copy has only its name, and the configuration says where that goes.
        let with_destination = side.rows().filter(|(_, evaluated, _)| evaluated.target.destination.is_some());
        let declared =
            FxHashMap::from_iter(with_destination.map(|(_, it, row)| (it.target.name.as_str(), &*row.placement)));
        for copy in copies {
            let is_present = present.contains(&copy.folder_name());
            let placement = match &copy.deployment {
                Some(deployment) => deployment.placement(),
                // Another target covers the folder now.
                None if !is_present && names.contains(&*copy.target) => continue,
                None => declared.get(&*copy.target).map_or_else(|| Placement::plain(&copy.target), |at| (*at).clone()),
            };
            let absence = if is_present { Absence::Gone } else { scope.absence(copy) };
            if absence != Absence::Unseen {
                let row = Earlier::new(&copy.target, &placement, Content::Objects(copy.objects.clone()));
                earlier.push(Earlier { is_target_no_more: absence == Absence::NoLongerTarget, ..row });
            }
        }
        let objects = copies.iter().flat_map(|copy| copy.objects.iter().map(move |stored| (copy, &stored.node)));
        let mut deployers: FxHashMap<DeployerId, Vec<(&str, &Node)>> = FxHashMap::default();
        for (copy, object) in objects.filter(|(_, object)| is_deployer(object) || is_release(object)) {
            let root = copy.deployment.as_ref().map_or(&copy.target, |deployment| &deployment.root);
            deployers.entry(DeployerId::of(object)).or_default().push((root, object));
        }
        let recorded = |at: &Placement| at.deployed_by.as_ref().and_then(|by| deployers.get(&by.id));
        for row in &mut earlier {
            let own =
                recorded(&row.placement).and_then(|all| all.iter().find(|(root, _)| *root == row.placement.root.path));
            row.delivery = own.map(|(_, object)| Delivery::of(object));
        }
        for row in current.iter_mut().filter(|row| row.objects().is_some() && recorded(&row.placement).is_some()) {
            let why = if row.evaluated.target.is_release() {
                Explanation::new(
                    "it was recorded without its chart",
                    "run `patchlint record --enable-helm`, or pass --base-ref",
                )
            } else if row.row.deployer().is_some_and(|deployer| deployer.kind == DeployerKind::ResourceSet) {
                Explanation::new("it was recorded without its resources", "run `patchlint record`, or pass --base-ref")
            } else {
                continue;
            };
            if !has_copy.contains(&row.folder_name()) {
                row.unrecordable = Some(why);
            }
        }
        for row in current.iter_mut().filter(|row| row.placement.root.kind == RootKind::Chart) {
            let remedy = "declare it under `deployments` in .patchlint.yaml, or pass --base-ref";
            row.unrecordable = Some(Explanation::new("a chart that is only presumed is not recorded", remedy));
        }
        let remedy = "name its cluster, or pass --base-ref";
        let why = Explanation::new("it is recorded with settings from outside these paths", remedy);
        let left_out = all.into_iter().filter(|row| unfit.iter().any(|name| name == row.name()));
        current.extend(left_out.map(|row| Current { unrecordable: Some(why.clone()), ..row }));
        Self { current, earlier, notes }
    }
}

/// The folders of the baseline in which the rows that have a deployer are recorded.
fn deployed_copies(rows: &[Current<'_>]) -> FxHashSet<String> {
    rows.iter().filter_map(|row| Some(row.deployment.as_ref()?.folder_name())).collect()
}

/// A folder whose deployer is gone has become a plain target, but nothing applies it, or what it holds.
fn drop_retired(current: &mut Vec<Current<'_>>, copies: &[RecordedCopy], unfollowed: &Unfollowed) {
    let deployers = deployed_copies(current);
    let mut recorded_roots: FxHashSet<&str> = FxHashSet::default();
    let mut abandoned: FxHashSet<&str> = FxHashSet::default();
    for copy in copies {
        recorded_roots.insert(copy.deployment.as_ref().map_or(&copy.target, |deployment| &deployment.root));
        if let Some(deployment) = &copy.deployment
            && !deployers.contains(&deployment.folder_name())
            && !unfollowed.may_hide(&deployment.deployed_by.id)
        {
            abandoned.insert(&copy.target);
        }
    }
    let named: FxHashSet<&str> = current.iter().filter(|row| row.evaluated.is_named).map(Current::name).collect();
    current.retain(|row| {
        let root = &row.placement.root;
        let is_retired = matches!(root.kind, RootKind::Plain | RootKind::FluxHolder)
            && !named.contains(&*root.path)
            && paths::ancestors(&root.path).any(|above| abandoned.contains(above))
            && !paths::ancestors(&root.path).any(|above| recorded_roots.contains(above));
        !is_retired
    });
}

/// Files that their folder's deployer has come to ignore are a plain target now, but nothing applies them.
fn drop_left_out(current: &mut Vec<Current<'_>>, copies: &[RecordedCopy]) {
    let present = deployed_copies(current);
    let (plain, deployed): (Vec<_>, Vec<_>) = copies.iter().partition(|copy| copy.deployment.is_none());
    let plain: FxHashSet<&str> = plain.into_iter().map(|copy| copy.target.as_str()).collect();
    current.retain(|row| {
        let is_new = matches!(row.evaluated.target.recipe, Recipe::Manifests { searched: true, .. })
            && !plain.contains(row.name());
        let (true, Some(first)) = (is_new, row.objects().and_then(|objects| objects.first())) else { return true };
        let had_it = |copy: &&RecordedCopy| {
            paths::is_within(row.name(), &copy.target) && present.contains(&copy.folder_name()) && holds(copy, first)
        };
        !deployed.iter().any(had_it)
    });
}

/// In whichever namespace.
fn holds(copy: &RecordedCopy, object: &Object) -> bool {
    let id = ObjectId::of(&object.node).in_namespace("");
    copy.objects.iter().any(|stored| ObjectId::of(&stored.node).in_namespace("") == id)
}

/// For a file that was recorded as part of its folder: the folder's objects that the file has.
fn share_of_folder(row: &Current<'_>, copies: &[RecordedCopy]) -> Option<Arc<[Stored]>> {
    let Recipe::Manifests { searched: false, .. } = row.evaluated.target.recipe else { return None };
    let folder = match paths::parent(row.name()) {
        "" => ".",
        folder => folder,
    };
    let copy = copies.iter().find(|copy| copy.target == folder)?;
    let own: FxHashSet<ObjectId> = row.objects()?.iter().map(|object| ObjectId::of(&object.node)).collect();
    let share = copy.objects.iter().filter(|stored| own.contains(&ObjectId::of(&stored.node)));
    Some(share.map(|stored| Stored { default_namespace: None, ..stored.clone() }).collect())
}
