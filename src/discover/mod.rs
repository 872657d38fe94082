//! Finds the targets of a repository, with no configuration, and the clusters of each.

mod cluster;
mod controllers;
mod find;
mod fragment;
mod helm_inputs;
mod names;
mod offers;
mod releases;
mod search;
mod shortcut;
mod sniff;
mod sources;
mod supply;
mod target;
mod unused;
mod walk;
mod waves;

pub use cluster::{ClusterKey, Clusters, DeployedBy, Placement, Root, RootKind};
pub use find::{Discovery, Unfollowed, Visit, Visited, discover};
pub use names::{NameParts, long_name};
pub use releases::releases;
pub use search::{Former, Request};
pub use shortcut::has_same_targets;
pub use target::{Output, Row, Target};
pub use unused::{Unused, kustomization_of, newly_unused, unused_files};
