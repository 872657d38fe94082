//! The recorded copies that a run cannot judge: those of targets that did not render, and of all that they deployed.

use rustc_hash::FxHashSet;

use crate::analysis::compare::Current;
use crate::baseline::RecordedCopy;
use crate::discover::{NameParts, RootKind};
use crate::gitops::{is_deployer, is_release};
use crate::source::paths;
use crate::yaml::Node;

#[derive(Default)]
pub struct Kept<'a> {
    /// By their folders in the baseline.
    copies: FxHashSet<String>,
    /// The repository's folders that are recorded as deployed among them.
    deployed: FxHashSet<&'a str>,
    stored: FxHashSet<String>,
}

impl<'a> Kept<'a> {
    pub fn of(rows: &[Current<'_>], stored: &'a [RecordedCopy]) -> Self {
        let mut kept = Self { stored: stored.iter().map(RecordedCopy::folder_name).collect(), ..Self::default() };
        let unknown: Vec<&Current<'_>> = rows.iter().filter(|row| !row.evaluated.is_rendered()).collect();
        let folders: FxHashSet<&str> = unknown.iter().map(|row| folder_of(row.name())).collect();
        // A broken file may be the one that made its folder part of a deployed target, so that it now stands alone.
        let alone: FxHashSet<&str> = unknown
            .iter()
            .filter(|row| row.deployment.is_none() && !kept.stored.contains(&row.folder_name()))
            .flat_map(|row| paths::ancestors(row.name()))
            .collect();
        let (mut pending, mut others): (Vec<&RecordedCopy>, Vec<_>) = stored.iter().partition(|copy| {
            let folder = folder_of(&copy.target);
            folders.contains(folder) || copy.deployment.is_some() && alone.contains(folder)
        });
        while let Some(copy) = pending.pop() {
            kept.copies.insert(copy.folder_name());
            if copy.deployment.is_some() {
                kept.deployed.insert(&copy.target);
            }
            for object in copy.objects.iter().map(|stored| &stored.node).filter(|it| is_deployer(it) || is_release(it))
            {
                pending.extend(others.extract_if(.., |other| deploys(object, copy, other)));
            }
        }
        kept
    }

    pub fn contains(&self, copy: &RecordedCopy) -> bool {
        self.copies.contains(&copy.folder_name())
    }

    /// Whether a row is new only because its deployer was not rendered. To record it would store its objects twice.
    pub fn is_orphan(&self, row: &Current<'_>) -> bool {
        !self.deployed.is_empty()
            && row.placement.root.kind != RootKind::SelfDeploying
            && !self.stored.contains(&row.folder_name())
            && paths::ancestors(folder_of(row.name())).any(|above| self.deployed.contains(above))
    }
}

fn folder_of(name: &str) -> &str {
    NameParts::of(name).folder
}

/// Whether `object`, which is part of `holder`, may be what deployed `other`.
fn deploys(object: &Node, holder: &RecordedCopy, other: &RecordedCopy) -> bool {
    let Some(deployment) = &other.deployment else {
        // Format 1 does not name the deployer, but the deployer names the folder.
        let (folder, mut is_named) = (folder_of(&other.target), false);
        object.walk(&mut |node| {
            let path = node.get("path").and_then(|path| paths::join("", path.text().trim_start_matches('/')));
            is_named |= path.is_some_and(|path| path == folder || path.is_empty() && folder == ".");
        });
        return is_named;
    };
    let id = &deployment.deployed_by.id;
    holder.deployment.as_ref().is_none_or(|own| own.root == deployment.root)
        && id.kind == object.text_at(&["kind"])
        && id.name == object.text_at(&["metadata", "name"])
}
