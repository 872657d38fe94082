//! kustomize's two kinds of patch, and the log that every write to a resource goes through.

mod combine;
mod json;
mod keyed_list;
mod log;
mod route;
mod strategic;

pub use combine::combine;
pub use json::{JsonPatch, as_after_json, has_pointer};
pub use log::{ImageRewrite, Journal, Remark, Write, WriteKind, weigh};
pub use route::{Hop, Route, put};
pub use strategic::{Base, DIRECTIVE, Merged, merge};

use crate::yaml::{MAX_NESTING, Origin, Path, Text};

pub const MAX_RESOURCE_MIB: usize = 64;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}")]
pub struct PatchError {
    pub at: Origin,
    pub problem: PatchErrorKind,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum PatchErrorKind {
    #[error("{path} is {found}, but the patch gives {given}")]
    WrongShape { path: Path, found: &'static str, given: &'static str },
    #[error("{path} is merged by key, but holds {found} where a map belongs")]
    NoElement { path: Path, found: &'static str },
    #[error("`$patch` must be delete, replace or merge")]
    UnknownDirective,
    #[error("a JSON patch is a list of operations, each a map")]
    NotOperations,
    #[error("a patch that starts with `[` must be strict JSON")]
    NotJson,
    #[error("`op` must be add, remove, replace, move, copy or test")]
    UnknownOperation,
    #[error("the operation has no `{0}`")]
    MissingField(&'static str),
    #[error("cannot {op} {pointer}: {missing} does not exist")]
    NoSuchPlace { op: Text, pointer: Text, missing: Text },
    #[error("the test of {0} fails")]
    TestFailed(Text),
    #[error("rendered size limit: a resource grows past {MAX_RESOURCE_MIB} MiB or {MAX_NESTING} levels")]
    TooLarge,
}

impl PatchErrorKind {
    pub fn at(self, at: Origin) -> PatchError {
        PatchError { at, problem: self }
    }
}
