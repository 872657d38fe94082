//! Finds the targets of a repository, with no configuration, and knows which files each one reads.

mod argo;
mod deployer;
mod flux;
mod graph;
mod ownership;
mod search;
mod sniff;
mod substitute;
mod survey;

pub use deployer::Deployer;
pub use graph::{Graph, Inputs, PathSet};
pub use search::{Request, unused_files};
pub use sniff::is_manifest;
pub use survey::{Survey, Visit, Visited, survey};
