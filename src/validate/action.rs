//! The verdict on one resource.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    /// An immutable field changes.
    Recreate,
    /// The server would refuse it.
    Invalid,
    /// Another field manager owns a field that changes.
    Conflict,
}
