//! A tree with some files changed in memory, on which a fix is tried.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{File, Source};

pub(super) struct Edited {
    pub under: Arc<Source>,
    /// `None` for a deleted file.
    pub files: BTreeMap<String, Option<Arc<File>>>,
}

impl Edited {
    pub fn is_deleted(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(Option::is_none)
    }
}
