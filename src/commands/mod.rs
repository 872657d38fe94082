//! What `record`, `blame`, `merge` and `--fix` do with the stages of the pipeline.

mod blame;
pub mod fixing;
pub mod init;
mod lookup;
mod merge;
mod record;
mod variables;

pub use blame::{BlameQuery, route_to};
pub use lookup::TargetQuery;
pub use merge::Merged;
pub use record::{RecordOptions, Recorded, record};
