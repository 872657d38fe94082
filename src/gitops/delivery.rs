//! What a target deploys.

use std::sync::Arc;

use super::Edit;
use crate::yaml::{Node, Text};

#[derive(Clone, Debug)]
pub struct Output {
    /// The target as reports name it: a repository path, `.`, `-`, or `FILE#NAME` for a Flux or Argo CD object.
    pub target: String,
    pub delivery: Delivery,
    /// As the API server will read them: YAML 1.1 spellings in plain manifests are already resolved.
    pub objects: Vec<Object>,
}

/// How a target reaches its cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Delivery {
    #[default]
    Kubectl,
    /// Piped in, so its values are in no file of the repository.
    StandardInput,
    Flux,
    ArgoCd {
        /// The Application has `ServerSideApply=true`.
        server_side: bool,
        /// Its destination namespace, for objects that name none.
        namespace: Option<Text>,
    },
}

#[derive(Clone, Debug)]
pub struct Object {
    pub node: Node,
    /// Every change since it was read, oldest first. It tells who removed a field, which the tree cannot.
    pub history: Vec<Arc<Edit>>,
}
