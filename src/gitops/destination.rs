//! Which cluster a deploying object applies to.

use serde::{Deserialize, Serialize};

use crate::text::markup;

/// A cluster other than the one that the deploying object is itself in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Remote {
    /// As one installation of the controller calls it.
    Name(String),
    /// The API server's URL, which means the same everywhere.
    Server(String),
    /// A template or variable stands where the cluster is named.
    Unknown(String),
}

impl Remote {
    /// `known` wraps a text that needs no filling in.
    pub(super) fn new(text: String, known: fn(String) -> Self) -> Self {
        if markup(&text).is_some() { Self::Unknown(text) } else { known(text) }
    }

    pub fn text(&self) -> &str {
        let (Self::Name(text) | Self::Server(text) | Self::Unknown(text)) = self;
        text
    }
}
