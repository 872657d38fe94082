//! Finds what each object of a side was before: by cluster and id, whichever target had it.

mod format_one;
mod handover;
mod overlap;
mod pairing;
mod recorded;

use std::sync::Arc;

pub use format_one::old_copies;
pub use handover::Matched;
pub use recorded::{RecordedRows, adopt_recorded};

use super::side::TargetResult;
use super::{Side, Status};
use crate::baseline::{Deployment, Stored};
use crate::discover::{Clusters, Placement, Row, Visited};
use crate::gitops::Delivery;
use crate::mask::Mask;
use crate::plan::Planner;
use crate::render::Object;
use crate::text::note;

/// A row of the side that is compared.
#[derive(Clone)]
pub struct Current<'a> {
    pub visited: &'a Visited<TargetResult>,
    pub row: &'a Row,
    /// The row's own, or the one that a baseline knows for it.
    pub placement: Arc<Placement>,
    pub delivery: Delivery,
    /// How format 2 records it; `None` for a plain target.
    pub deployment: Option<Deployment>,
}

/// A row of the base commit, or a recorded one.
pub struct Earlier {
    pub name: String,
    pub placement: Placement,
    pub content: Content,
    /// It stays the same when the row is paired with one of another name.
    pub lineage: String,
    /// If no row is paired with it, that is only because its files are a target no more.
    pub lingers: bool,
}

#[derive(Clone)]
pub enum Content {
    Objects(Arc<[Stored]>),
    /// The same as on the side that is compared.
    Unchanged,
    /// It failed or was skipped.
    Unknown(Status),
}

impl<'a> Current<'a> {
    pub fn all_of(side: &'a Side) -> Vec<Self> {
        let mut all = Vec::new();
        for visited in &side.targets {
            for row in &visited.rows {
                let deployment = row.deployer.as_ref().and_then(|deployer| Deployment::new(&row.placement, deployer));
                let (placement, delivery) = (row.placement.clone(), visited.target.delivery());
                all.push(Self { visited, row, placement, delivery, deployment });
            }
        }
        all
    }

    pub fn name(&self) -> &'a str {
        &self.visited.target.name
    }

    pub fn objects(&self) -> Option<&'a Arc<[Object]>> {
        self.visited.outcome.as_ref()?.objects.as_ref()
    }

    fn fails(&self) -> bool {
        self.visited.outcome.as_ref().is_some_and(|result| result.status == Status::Failed)
    }
}

impl Earlier {
    fn new(name: &str, placement: &Placement, content: Content) -> Self {
        let lineage = format!("{name} {} {:?}", placement.root.path, placement.remote);
        Self { name: name.to_owned(), placement: placement.clone(), content, lineage, lingers: false }
    }

    /// The rows of a base commit's target.
    pub fn rows_of(visited: &Visited<TargetResult>) -> Vec<Self> {
        let namespace = visited.target.delivery().namespace().cloned();
        let stored =
            |object: &Object| Stored { default_namespace: namespace.clone(), ..Stored::manifest(object.node.clone()) };
        let changed = match &visited.outcome {
            Some(TargetResult { objects: Some(objects), .. }) => Content::Objects(objects.iter().map(stored).collect()),
            Some(result) => Content::Unknown(result.status),
            None => Content::Unchanged,
        };
        let content = |row: &Row| if row.changed { changed.clone() } else { Content::Unchanged };
        visited.rows.iter().map(|row| Self::new(&visited.target.name, &row.placement, content(row))).collect()
    }

    fn objects(&self) -> &[Stored] {
        match &self.content {
            Content::Objects(objects) => objects,
            _ => &[],
        }
    }
}

pub struct Matcher<'a> {
    pub side: &'a Side,
    pub planner: &'a Planner<'a>,
    pub clusters: &'a Clusters,
    pub mask: &'a Mask,
    /// The earlier rows are the base commit's, so `changed` and `edited` tell how the side differs from them.
    pub is_against_commit: bool,
}

impl Matcher<'_> {
    /// Gives each row the earlier objects that it is compared with. Rows that are gone have no objects.
    pub fn pairs(&self, mut current: Vec<Current<'_>>, mut earlier: Vec<Earlier>) -> Matched {
        pairing::drop_unlisted(&mut current, &mut earlier);
        let renamed = pairing::follow_renamed_roots(&current, &mut earlier, self.is_against_commit);
        let counterparts = pairing::counterparts(&current, &mut earlier, self.clusters);
        let mut matched = self.hand_over(&current, &earlier, &counterparts);
        matched.notes.extend(renamed_note(renamed));
        matched
    }
}

fn renamed_note(renamed: Vec<(String, String)>) -> Option<String> {
    let names = renamed.into_iter().map(|(old, new)| format!("{old} is now {new}"));
    note("Taken to be renamed, since most of their objects are the same", names)
}
