//! Finds the targets of a repository, with no configuration, and the clusters of each.

mod blind_spots;
mod charts;
mod cluster;
mod find;
mod fragment;
mod names;
mod outline;
mod releases;
mod search;
mod shortcut;
mod sniff;
mod standing;
mod suppliers;
mod supply;
mod target;
mod test_files;
mod unfollowed;
mod unused;
pub mod values;
mod walk;
mod waves;

pub use charts::{Environments, LocalCharts, chart_of_environment, charts_of, presumed_targets};
pub use cluster::{ClusterKey, Clusters, DeployedBy, Placement, Root, RootKind, plain_name};
pub use find::{Discovery, discover};
pub use fragment::is_fragment;
pub use names::{NameParts, long_name};
pub use outline::{Outline, Outlines, Supply};
pub use releases::releases;
pub use search::{Former, Request, read_by_kustomizations};
pub use shortcut::has_same_targets;
pub use sniff::{Sniffed, sniff};
pub use standing::Standing;
pub use target::{Destination, Discovered, Output, Role, Row, Target};
pub use unfollowed::{Unfollowed, UnfollowedObject};
pub use unused::{TOOLS, Unused, kustomization_of, newly_unused, unused_files};
