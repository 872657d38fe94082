//! Finds the targets of a repository, with no configuration, and knows which files each one reads.

#[path = "../../gitops/argo/mod.rs"]
mod argo;
#[path = "../../gitops/deployer.rs"]
mod deployer;
#[path = "../../gitops/flux/mod.rs"]
mod flux;
#[path = "../graph.rs"]
mod graph;
#[path = "../../discover/sources.rs"]
mod ownership;
#[path = "../../discover/search.rs"]
mod search;
#[path = "../../discover/sniff.rs"]
mod sniff;
#[path = "../../gitops/flux/substitute.rs"]
mod substitute;
#[path = "../../discover/waves.rs"]
mod survey;

pub use deployer::Deployer;
pub use graph::{Graph, Inputs, PathSet};
pub use search::{Request, unused_files};
pub use sniff::is_manifest;
pub use survey::{Survey, Visit, Visited, survey};
