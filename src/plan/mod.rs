//! What an apply would do, and in which fields.

mod alone;
mod catalog;
mod chart_noise;
mod controlled;
mod definitions;
mod dropped_fields;
mod fragment;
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
mod reinstall;
mod restarts;
mod served;
mod settings;
mod store;
mod trace;
mod verdict;
mod view;

pub use catalog::{Catalog, Holding};
pub use chart_noise::VERSION_LABELS;
pub use definitions::Site;
pub use generated::stem;
pub use planned::{NO_SCHEMA, Plan, Planned, Unapplied};
pub use planner::Planner;
pub use predict::is_awaiting_values;
pub use restarts::is_workload;
pub use settings::{ApplyRule, DiffConfig, PruneSelector};
pub use trace::{Trace, ValueEdit};
