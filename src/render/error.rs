//! Why a target does not build. No message holds a resource's values, which may be secret.

use crate::patch::{self, PatchError};
use crate::source::{CacheError, SourceError};
use crate::yaml::{Origin, ParseError, Text};

pub type Result<T, E = RenderError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct RenderError {
    pub at: Origin,
    /// A second place, with what it is.
    pub related: Option<(Origin, &'static str)>,
    pub cause: Box<Cause>,
    /// Whether nothing that a build did after this could be trusted.
    pub is_final: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Cache(CacheError),
    #[error(transparent)]
    Yaml(ParseError),
    #[error(transparent)]
    Patch(patch::PatchErrorKind),
    #[error("{0} has no kustomization.yaml")]
    NoKustomization(String),
    #[error("the kustomization is empty")]
    EmptyKustomization,
    #[error("{0} has more than one kustomization file")]
    SeveralKustomizations(String),
    #[error(
        "{0} is not in or below the kustomization's folder, so kustomize refuses it without --load-restrictor LoadRestrictionsNone"
    )]
    Restricted(String),
    #[error("include cycle: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    #[error("kustomize refuses to include {above}, since it holds the including folder {below}")]
    IncludesParent { above: String, below: String },
    #[error("{name} limit: {detail}")]
    Limit { name: &'static str, detail: String },
    #[error("unknown field `{name}`{}", .nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    UnknownField { name: Text, nearest: Option<&'static str>, is_in_configuration: bool },
    #[error("{what} must be {wanted}, but is {found}")]
    WrongType { what: String, wanted: &'static str, found: &'static str },
    /// kustomize 3 took a file's path there.
    #[error("`patches` must be a map, but is a string")]
    PatchAsPath,
    /// A setting that kustomize refuses, in words.
    #[error("{0}")]
    Invalid(String),
    #[error("Flux cannot substitute in {0}")]
    Substitution(String),
    #[error("Flux substitutes this value in printed YAML, which then does not parse")]
    BrokenBySubstitution,
    #[error("Flux does not get {path}, since the pattern `{pattern}` leaves it out of the source's artifact")]
    Ignored { path: String, pattern: String },
    #[error("{folder} has no kustomization, so Flux reads all YAML below it, and stops at patchlint's {files}")]
    Scanned { folder: String, files: String, remedy: String },
    #[error("{0} is defined twice")]
    Duplicate(String),
    #[error("{0} matches no resource")]
    NoMatch(String),
    #[error("{0} matches more than one resource")]
    SeveralMatches(String),
    #[error("the key `{0}` is repeated")]
    RepeatedKey(Text),
    #[error("the key `{0}` is no string, which kustomize cannot print: put it in quotes")]
    TypedKey(Text),
    #[error("{0}")]
    Program(String),
    /// What helm says of a chart that other values might mend.
    #[error("{0}")]
    Values(String),
}

impl Cause {
    pub fn at(self, at: Origin) -> RenderError {
        RenderError { at, related: None, cause: Box::new(self), is_final: false }
    }
}

impl RenderError {
    pub fn invalid(at: Origin, problem: impl Into<String>) -> Self {
        Cause::Invalid(problem.into()).at(at)
    }

    pub fn see(mut self, origin: Origin, what: &'static str) -> Self {
        self.related = Some((origin, what));
        self
    }

    pub fn in_configuration(mut self) -> Self {
        if let Cause::UnknownField { is_in_configuration, .. } = &mut *self.cause {
            *is_in_configuration = true;
        }
        self
    }

    /// Gives a place to an error that has none.
    pub fn or_at(mut self, fallback: Origin) -> Self {
        self.at = self.at.or(fallback);
        self
    }
}

impl From<ParseError> for RenderError {
    fn from(error: ParseError) -> Self {
        let at = error.at;
        Cause::Yaml(error).at(at)
    }
}

impl From<PatchError> for RenderError {
    fn from(error: PatchError) -> Self {
        Cause::Patch(error.problem).at(error.at)
    }
}

impl From<SourceError> for RenderError {
    fn from(error: SourceError) -> Self {
        Cause::Source(error).at(Origin::NONE)
    }
}
