//! Finds the targets of a repository, with no configuration.

mod search;
mod sniff;
mod sources;
mod target;
mod waves;

pub use search::{Request, unused_files};
pub use target::{Output, Target};
pub use waves::{Discovery, Visit, Visited, discover, has_same_targets};
