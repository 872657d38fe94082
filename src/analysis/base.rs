//! The other side of a pull request.

use std::sync::Arc;

use super::{AnalysisError, Workspace};
use crate::source::{Git, Source};

pub struct BaseOptions {
    pub reference: Option<String>,
}

pub(super) struct BaseCommit {
    pub id: String,
    pub source: Arc<Source>,
}

impl Workspace {
    /// Also returns what the report must say about the base.
    pub(super) fn open_base(
        &mut self,
        options: &BaseOptions,
    ) -> Result<(Option<BaseCommit>, Vec<String>), AnalysisError> {
        let Some(reference) = &options.reference else { return Ok((None, Vec::new())) };
        let id = Git::new(self.source.root()).commit(reference)?;
        let source = Arc::new(Source::at_commit(&self.source, &id)?);
        Ok((Some(BaseCommit { id, source }), Vec::new()))
    }
}
