//! Finds what each object of a side was before: by cluster and id, whichever target had it.

mod fates;
pub mod format_one;
mod handover;
mod recorded;
mod rows;
mod slot;
mod sources;

use rustc_hash::{FxHashMap, FxHashSet};

pub use fates::Fate;
pub use handover::{Matched, RowComparison, RowGap};
pub use recorded::{Rows, adopt_recorded};
pub use rows::Current;

use super::scope::RunScope;
use crate::analysis::evaluate::{Run, Side};
use crate::analysis::pair::{self, Matching, RowId, RowView};
use crate::analysis::renders::Renders;
use crate::baseline::Stored;
use crate::discover::{Role, Root};
use crate::plan::Planner;
use crate::text::note;
use rows::{Content, Earlier};

pub struct Matcher<'a> {
    pub run: &'a Run,
    /// The one that is compared.
    pub side: &'a Side,
    pub renders: &'a Renders<'a>,
    pub planner: &'a Planner<'a>,
}

/// What the base commit has and a recording lacks. The base commit was applied too, so the head is compared with this.
#[derive(Default)]
pub struct Unrecorded {
    rows: FxHashSet<RowId>,
    /// By the name of a recorded copy: the base commit's row for it, and the objects that only the row has.
    additions: FxHashMap<String, (RowId, Vec<Stored>)>,
}

/// Rows of one side and earlier ones, with the position of the earlier row that each continues.
struct Lineup<'a> {
    current: Vec<Current<'a>>,
    earlier: Vec<Earlier>,
    counterparts: Vec<Option<usize>>,
    notes: Vec<String>,
}

impl<'a> Matcher<'a> {
    /// The head against the base commit, as the run has paired them.
    pub fn with_commit(&self, scope: &RunScope<'_>) -> Matched {
        let mut current = Current::all_of(self.side);
        current.retain(|row| row.row.role == Role::Target);
        let (counterparts, notes) = (vec![None; current.len()], Vec::from_iter(renamed_note(&self.run.renames.roots)));
        let mut lineup = Lineup { current, earlier: Vec::new(), counterparts, notes };
        self.add_base_rows(&mut lineup, |_| true, scope);
        self.hand_over(lineup).0
    }

    pub fn base_with_recording(&self, rows: Rows<'_>) -> (Matched, Unrecorded) {
        let (lineup, mut unrecorded) = (self.line_up(rows), Unrecorded::default());
        let mut copies = Vec::new();
        for (row, counterpart) in lineup.current.iter().zip(&lineup.counterparts) {
            copies.push(counterpart.map(|position| (lineup.earlier[position].copy.clone(), row.id)));
            if counterpart.is_none() {
                unrecorded.rows.insert(row.id);
            }
        }
        let (matched, additions) = self.hand_over(lineup);
        for (copy, objects) in copies.into_iter().zip(additions) {
            unrecorded.additions.extend(copy.map(|(copy, row)| (copy, (row, objects))));
        }
        (matched, unrecorded)
    }

    pub fn head_with_recording(&self, rows: Rows<'_>, base: Option<Unrecorded>, scope: &RunScope<'_>) -> Matched {
        let mut lineup = self.line_up(rows);
        let Some(Unrecorded { rows, additions }) = base else {
            // One that is skipped is listed as such, and what is known of it is no sure creation.
            let is_known = |row: &Current<'_>| row.gaps().is_empty() || row.fails() || row.unrecordable.is_some();
            let all = lineup.current.into_iter().zip(lineup.counterparts);
            (lineup.current, lineup.counterparts) = all.filter(|(row, copy)| copy.is_some() || is_known(row)).unzip();
            return self.hand_over(lineup).0;
        };
        for earlier in &mut lineup.earlier {
            let Some((row, objects)) = additions.get(&earlier.copy) else { continue };
            earlier.base_row = Some(*row);
            if !objects.is_empty() {
                earlier.content = Content::Objects(earlier.objects().iter().chain(objects).cloned().collect());
            }
        }
        for row in &mut lineup.current {
            row.unrecordable = None;
            row.is_in_base = !row.row.is_changed;
        }
        self.add_base_rows(&mut lineup, |id| rows.contains(&id), scope);
        self.hand_over(lineup).0
    }

    /// Adds those of the base commit's rows that `counts`, for the rows that continue them and have no counterpart yet.
    fn add_base_rows(&self, lineup: &mut Lineup<'_>, counts: impl Fn(RowId) -> bool, scope: &RunScope<'_>) {
        let Some(base) = &self.run.base else { return };
        let roots = roots_of(&lineup.current);
        let positions: FxHashMap<RowId, usize> =
            lineup.current.iter().enumerate().map(|(at, row)| (row.id, at)).collect();
        let mut contents: FxHashMap<usize, Content> = FxHashMap::default();
        let mut added = Vec::new();
        for (id, evaluated, row) in base.rows().filter(|(id, _, row)| row.role == Role::Target && counts(*id)) {
            let content = if row.is_changed {
                contents.entry(id.target).or_insert_with(|| Content::of(evaluated)).clone()
            } else {
                Content::Unchanged
            };
            let mut earlier = Earlier::of_base(id, evaluated, row, content);
            match row.counterpart.and_then(|later| positions.get(&later)) {
                Some(position) if lineup.counterparts[*position].is_some() => continue,
                Some(position) => {
                    earlier.continue_as(&lineup.current[*position]);
                    lineup.counterparts[*position] = Some(lineup.earlier.len() + added.len());
                }
                None => {
                    earlier.is_target_no_more = scope.is_target_no_more(&row.placement.root);
                    earlier.move_to_present_root(&self.run.renames, &roots);
                }
            }
            added.push(earlier);
        }
        lineup.earlier.extend(added);
    }

    /// Pairs rows with recorded copies, as the run pairs them with the base commit's.
    fn line_up<'r>(&self, Rows { current, earlier, mut notes }: Rows<'r>) -> Lineup<'r> {
        let views = Vec::from_iter(current.iter().map(|row| {
            let mut view = RowView::new(row.name(), &row.placement, row.row.deployer());
            view.is_as_written &= row.unrecordable.is_none();
            view
        }));
        let copies = Vec::from_iter(earlier.iter().map(|copy| RowView::new(&copy.name, &copy.placement, None)));
        let recorded = Vec::from_iter(earlier.iter().map(|copy| pair::Content {
            objects: copy.objects().iter().map(|stored| &stored.node).collect(),
            ..pair::Content::default()
        }));
        let rendered = Vec::from_iter(current.iter().map(|row| pair::Content {
            fails: row.fails(),
            may_be_renamed: true,
            objects: row.evaluated.kept_objects().iter().map(|it| &it.node).collect(),
        }));
        let matched = Matching::by_key(copies, views, &self.run.clusters).finish(&recorded, &rendered);
        notes.extend(renamed_note(&matched.renames.roots));

        let mut lineup = Lineup { current: Vec::new(), earlier: Vec::new(), counterparts: Vec::new(), notes };
        let roots = roots_of(&current);
        let mut copies = Vec::from_iter(earlier.into_iter().map(Some));
        for (old, new) in matched.pairs {
            if old.is_some_and(|old| !matched.is_applied[0][old]) || new.is_some_and(|new| !matched.is_applied[1][new])
            {
                continue;
            }
            let mut copy = old.and_then(|old| copies[old].take());
            match (&mut copy, new) {
                (Some(copy), Some(new)) => copy.continue_as(&current[new]),
                (Some(copy), None) => copy.move_to_present_root(&matched.renames, &roots),
                (None, _) => {}
            }
            if let Some(new) = new {
                lineup.current.push(current[new].clone());
                lineup.counterparts.push(if copy.is_some() { Some(lineup.earlier.len()) } else { None });
            }
            lineup.earlier.extend(copy);
        }
        lineup
    }
}

fn roots_of<'a>(rows: &'a [Current<'_>]) -> FxHashMap<&'a str, &'a Root> {
    rows.iter().map(|row| (&*row.placement.root.path, &row.placement.root)).collect()
}

fn renamed_note<'a>(renamed: impl IntoIterator<Item = (&'a String, &'a String)>) -> Option<String> {
    let names = renamed.into_iter().map(|(old, new)| format!("{old} is now {new}"));
    note("Taken to be renamed, since most of their objects are the same", names)
}
