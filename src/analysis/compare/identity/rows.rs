//! A row as a comparison sees it, and the earlier one that it is compared with.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::evaluate::{Evaluated, Side};
use crate::analysis::pair::{PairedRow, Renames, RowId};
use crate::baseline::{Deployment, RecordedCopy, Stored};
use crate::discover::{Placement, Root};
use crate::gitops::{Delivery, Deployer};
use crate::render::{Explanation, GapKind, Object};

/// A row of the side that is compared.
#[derive(Clone)]
pub struct Current<'a> {
    pub id: RowId,
    pub evaluated: &'a Evaluated,
    pub row: &'a PairedRow,
    /// The row's own, or the one that a baseline knows for it.
    pub placement: Arc<Placement>,
    pub delivery: Delivery,
    /// How it is recorded; `None` for a plain target.
    pub deployment: Option<Deployment>,
    /// Why a recording may lack its objects although they are not new.
    pub(super) unrecordable: Option<Explanation>,
    /// The base commit has it as it is, so what a recording lacks of it is not new.
    pub(super) is_in_base: bool,
}

/// A row of the base commit, or a recorded copy.
pub struct Earlier {
    pub name: String,
    pub placement: Placement,
    pub content: Content,
    /// Its name and cluster as they were, which stay when it is paired with a row of another name.
    pub copy: String,
    /// The base commit's row that it is, or that it is the recording of.
    pub base_row: Option<RowId>,
    /// If no row is paired with it, that is only because its files are a target no more.
    pub is_target_no_more: bool,
    /// Its own deployer, in a base commit.
    pub deployer: Option<Arc<Deployer>>,
    /// That of its deployer, which a recording has as an object.
    pub delivery: Option<Delivery>,
    /// What was not read of it; `None` for a recorded copy, which is whole and knows of no gaps.
    pub gaps: Option<Vec<GapKind>>,
    pub fails: bool,
    pub is_unsure: bool,
}

#[derive(Clone)]
pub enum Content {
    Objects(Arc<[Stored]>),
    /// The same as on the side that is compared.
    Unchanged,
    /// Its build did not get to its end.
    Unknown,
}

impl<'a> Current<'a> {
    pub fn all_of(side: &'a Side) -> Vec<Self> {
        let mut all = Vec::new();
        for (id, evaluated, row) in side.rows() {
            let deployment = row.deployer().and_then(|deployer| Deployment::new(&row.placement, deployer));
            let (placement, delivery) = (row.placement.clone(), row.delivery(&evaluated.target));
            all.push(Self {
                id,
                evaluated,
                row,
                placement,
                delivery,
                deployment,
                unrecordable: None,
                is_in_base: false,
            });
        }
        all
    }

    pub fn name(&self) -> &'a str {
        &self.evaluated.target.name
    }

    /// The folder of the baseline that it is recorded in.
    pub fn folder_name(&self) -> String {
        let (target, deployment) = (self.name().to_owned(), self.deployment.clone());
        RecordedCopy { target, deployment, objects: Arc::default() }.folder_name()
    }

    pub fn objects(&self) -> Option<&'a Arc<[Object]>> {
        self.evaluated.objects()
    }

    pub(super) fn gaps(&self) -> Vec<GapKind> {
        self.evaluated.outcome.as_ref().map(|outcome| outcome.summary.gaps()).unwrap_or_default()
    }

    pub(super) fn fails(&self) -> bool {
        self.evaluated.fails()
    }

    pub(super) fn fails_alike(&self) -> bool {
        self.evaluated.outcome.as_ref().is_some_and(|outcome| outcome.fails_alike)
    }
}

impl Content {
    /// That of a changed target of the base commit.
    pub fn of(evaluated: &Evaluated) -> Self {
        let Some(objects) = evaluated.objects() else { return Self::Unknown };
        let namespace = evaluated.target.delivery().namespace().cloned();
        let stored =
            |object: &Object| Stored { default_namespace: namespace.clone(), ..Stored::manifest(object.node.clone()) };
        Self::Objects(objects.iter().map(stored).collect())
    }
}

impl Earlier {
    pub fn new(name: &str, placement: &Placement, content: Content) -> Self {
        let by = placement.deployed_by.as_ref().map(|by| (&by.id, by.ordinal));
        Self {
            name: name.to_owned(),
            placement: placement.clone(),
            content,
            copy: format!("{name} {} {:?} {by:?}", placement.root.path, placement.remote),
            base_row: None,
            is_target_no_more: false,
            deployer: None,
            delivery: None,
            gaps: None,
            fails: false,
            is_unsure: false,
        }
    }

    pub fn of_base(id: RowId, evaluated: &Evaluated, row: &PairedRow, content: Content) -> Self {
        Self {
            base_row: Some(id),
            deployer: row.deployer.clone(),
            delivery: row.deployer().map(|deployer| deployer.delivery.clone()),
            gaps: Some(evaluated.outcome.as_ref().map(|outcome| outcome.summary.gaps()).unwrap_or_default()),
            fails: evaluated.fails(),
            is_unsure: evaluated.objects().is_some_and(|objects| objects.iter().any(|object| object.is_unsure)),
            ..Self::new(&evaluated.target.name, &row.placement, content)
        }
    }

    pub fn objects(&self) -> &[Stored] {
        match &self.content {
            Content::Objects(objects) => objects,
            Content::Unchanged | Content::Unknown => &[],
        }
    }

    /// Moves it to the cluster of the row that continues it.
    pub fn continue_as(&mut self, row: &Current<'_>) {
        if let (Content::Objects(objects), Some(_), None) =
            (&self.content, &self.placement.deployed_by, &row.placement.deployed_by)
        {
            // A plain target does not know its deployer's namespace.
            let objects = objects.iter().map(|stored| Stored { default_namespace: None, ..stored.clone() });
            self.content = Content::Objects(objects.collect());
        }
        self.placement = (*row.placement).clone();
    }

    /// For one that is gone, though its root may go on under another name.
    pub fn move_to_present_root(&mut self, renames: &Renames, roots: &FxHashMap<&str, &Root>) {
        let Some(root) = renames.root_now(&self.placement.root, roots) else { return };
        if self.name == self.placement.root.path {
            self.name.clone_from(&root.path);
        }
        self.placement.root = root.clone();
    }
}
