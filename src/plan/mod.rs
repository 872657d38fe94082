//! What an apply would do, and in which fields.

mod action;
mod alone;
mod catalog;
mod chart_noise;
mod controlled;
mod difference;
mod generated;
mod index;
mod lone_edits;
mod memory;
mod merge;
mod patch;
mod planned;
mod planner;
mod platform;
mod predict;
mod problem;
mod quantity;
mod restarts;
mod settings;
mod store;
mod trace;
mod tree;
mod validate;
mod verdict;
mod view;

pub use action::Action;
pub use catalog::Catalog;
pub use difference::Difference;
pub use generated::stem;
pub use planned::{NO_SCHEMA, Plan, Planned, Unapplied};
pub use planner::Planner;
pub use predict::is_awaiting_values;
pub use problem::{ApplyProblem, Correction, Doubt, ProblemKind};
pub use settings::{ApplyRule, DiffConfig, PruneSelector};
pub use trace::{Trace, ValueEdit};
