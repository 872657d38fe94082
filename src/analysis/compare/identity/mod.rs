//! Finds what each object of a side was before: by cluster and id, whichever target had it.

mod fates;
mod format_one;
mod handover;
mod overlap;
mod pairing;
mod recorded;
mod slot;
mod sources;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use fates::Fate;
pub use format_one::{lacks_generated, old_copies};
pub use handover::{Matched, Pair};
pub use recorded::adopt_recorded;

use crate::analysis::evaluate::side::TargetResult;
use crate::analysis::{Side, Unchecked};
use crate::baseline::{Deployment, Stored};
use crate::discover::{Clusters, Placement, Row, Visited};
use crate::gitops::{Delivery, Deployer};
use crate::mask::Mask;
use crate::plan::Planner;
use crate::render::{Object, PathSet};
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
    /// Why a recording may lack it although it is not new, and what helps.
    pub unrecordable: Option<(&'static str, &'static str)>,
}

/// The rows of a side, and those that they are compared with.
pub struct Rows<'a> {
    pub current: Vec<Current<'a>>,
    pub earlier: Vec<Earlier>,
    pub notes: Vec<String>,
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
    /// Its own deployer, in a base commit.
    deployer: Option<Arc<Deployer>>,
    /// That of its deployer, which a recording has as an object.
    delivery: Option<Delivery>,
    /// What was not read of it; `None` for a recorded row, which is whole and knows of no gaps.
    gaps: Option<Vec<String>>,
    fails: bool,
    is_unsure: bool,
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
        for visited in &side.targets {
            for row in &visited.rows {
                let deployment = row.deployer.as_ref().and_then(|deployer| Deployment::new(&row.placement, deployer));
                let (placement, delivery) = (row.placement.clone(), row.delivery(&visited.target));
                all.push(Self { visited, row, placement, delivery, deployment, unrecordable: None });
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

    fn gaps(&self) -> Vec<String> {
        self.visited.outcome.as_ref().map(TargetResult::gaps).unwrap_or_default()
    }

    fn fails(&self) -> bool {
        self.visited.outcome.as_ref().is_some_and(TargetResult::fails)
    }
}

impl Earlier {
    fn new(name: &str, placement: &Placement, content: Content) -> Self {
        let lineage = format!("{name} {} {:?}", placement.root.path, placement.remote);
        let (name, placement) = (name.to_owned(), placement.clone());
        Self {
            name,
            placement,
            content,
            lineage,
            lingers: false,
            deployer: None,
            delivery: None,
            gaps: None,
            fails: false,
            is_unsure: false,
        }
    }

    /// The rows of a base commit's target.
    pub fn rows_of(visited: &Visited<TargetResult>) -> Vec<Self> {
        let namespace = visited.target.delivery().namespace().cloned();
        let stored =
            |object: &Object| Stored { default_namespace: namespace.clone(), ..Stored::manifest(object.node.clone()) };
        let changed = match &visited.outcome {
            Some(TargetResult { objects: Some(objects), .. }) => Content::Objects(objects.iter().map(stored).collect()),
            Some(_) => Content::Unknown,
            None => Content::Unchanged,
        };
        let content = |row: &Row| if row.changed { changed.clone() } else { Content::Unchanged };
        let result = visited.outcome.as_ref();
        let objects = result.and_then(|result| result.objects.as_deref()).unwrap_or_default();
        let earlier = |row: &Row| Self {
            deployer: row.deployer.clone(),
            delivery: row.deployer().map(|deployer| deployer.delivery.clone()),
            gaps: Some(result.map(TargetResult::gaps).unwrap_or_default()),
            fails: result.is_some_and(TargetResult::fails),
            is_unsure: objects.iter().any(|object| object.is_unsure),
            ..Self::new(&visited.target.name, &row.placement, content(row))
        };
        visited.rows.iter().map(earlier).collect()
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
    pub changes: &'a PathSet,
    pub failing_alike: &'a FxHashSet<&'a str>,
    /// The earlier rows are the base commit's, so `changed` and `edited` tell how the side differs from them.
    pub is_against_commit: bool,
}

impl Matcher<'_> {
    /// Gives each row the earlier objects that it is compared with. Rows that are gone have no objects.
    /// `spare` rows of the base commit serve those that a recording lacks.
    pub fn pairs(&self, mut rows: Rows<'_>, spare: Option<Vec<Earlier>>) -> Matched {
        let (renamed, mut counterparts) = self.pair(&mut rows);
        let mut left_out = Vec::new();
        match spare {
            Some(spare) => pairing::add_spare(&mut rows, &mut counterparts, spare, self.clusters),
            None if self.is_against_commit => {}
            None => left_out = leave_out_unrecordable(&mut rows, &mut counterparts),
        }
        let mut matched = self.hand_over(&rows.current, &rows.earlier, &counterparts);
        matched.notes.extend(rows.notes.into_iter().chain(renamed_note(renamed)));
        matched.uncompared.extend(left_out);
        matched
    }

    fn pair(&self, rows: &mut Rows<'_>) -> (Vec<(String, String)>, Vec<Option<usize>>) {
        pairing::drop_unlisted(&mut rows.current, &mut rows.earlier);
        let renamed = pairing::follow_renamed_roots(&rows.current, &mut rows.earlier, self.is_against_commit);
        (renamed, pairing::counterparts(&rows.current, &mut rows.earlier, self.clusters))
    }

    /// The rows of a base commit that a recording lacks.
    pub fn unrecorded(&self, mut rows: Rows<'_>) -> Vec<Earlier> {
        let (_, counterparts) = self.pair(&mut rows);
        let mut lacking = Vec::new();
        for (row, _) in rows.current.iter().zip(counterparts).filter(|(_, counterpart)| counterpart.is_none()) {
            lacking.extend(Earlier::rows_of(row.visited).into_iter().filter(|it| it.placement == *row.row.placement));
        }
        lacking
    }
}

/// Takes out the rows that are no sure creations although a recording lacks them, since it could not have had them.
fn leave_out_unrecordable(rows: &mut Rows<'_>, counterparts: &mut Vec<Option<usize>>) -> Vec<Unchecked> {
    let mut left_out = Vec::new();
    for (row, counterpart) in std::mem::take(&mut rows.current).into_iter().zip(std::mem::take(counterparts)) {
        match row.unrecordable {
            Some((why, remedy)) if counterpart.is_none() => {
                left_out.push(Unchecked::of_target(row.name(), why, remedy));
            }
            // It is listed as skipped.
            None if counterpart.is_none() && !row.gaps().is_empty() && !row.fails() => {}
            _ => {
                rows.current.push(row);
                counterparts.push(counterpart);
            }
        }
    }
    left_out
}

fn renamed_note(renamed: Vec<(String, String)>) -> Option<String> {
    let names = renamed.into_iter().map(|(old, new)| format!("{old} is now {new}"));
    note("Taken to be renamed, since most of their objects are the same", names)
}
