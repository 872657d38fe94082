//! Finds the targets of a repository, with no configuration, and the clusters of each.

mod cluster;
mod find;
mod fragment;
mod names;
mod outline;
mod releases;
mod search;
mod shortcut;
mod sniff;
mod suppliers;
mod supply;
mod target;
mod unfollowed;
mod unused;
mod versions;
mod walk;
mod waves;

pub use cluster::{ClusterKey, Clusters, DeployedBy, Placement, Root, RootKind};
pub use find::{Discovery, discover};
pub use names::{NameParts, long_name};
pub use outline::{Outline, Outlines, Supply};
pub use releases::releases;
pub use search::{Former, Request, read_by_kustomizations};
pub use shortcut::has_same_targets;
pub use sniff::{Sniffed, sniff};
pub use target::{Discovered, Output, Role, Row, Target};
pub use unfollowed::{Unfollowed, UnfollowedObject};
pub use versions::with_cluster_versions;
pub use unused::{TOOLS, Unused, kustomization_of, newly_unused, unused_files};
