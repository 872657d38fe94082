//! Go's `text/template` with sprig's functions, as ApplicationSets and ResourceSets have it.
//!
//! Values keep their origins and may be unknown, and all work is charged to a budget. No message holds a value.

pub mod budget;
mod execute;
mod format;
mod functions;
pub mod output;
pub mod overlay;
mod parse;
#[cfg(test)]
mod tests;
mod tokens;
pub mod value;
mod value_uses;

use crate::yaml::Text;

use budget::Limit;
pub use execute::{MissingKey, execute};
pub use format::print;
pub use functions::normalize;
pub use parse::{Template, parse};
pub use value_uses::{ValueStep, ValueUses};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `{{ .name }}`.
    ArgoCd,
    /// `<< inputs.name >>`.
    ResourceSet,
    /// A chart's, which is only read. helm runs it.
    Helm,
}

impl Dialect {
    fn delimiters(self) -> (&'static str, &'static str) {
        match self {
            Self::ArgoCd | Self::Helm => ("{{", "}}"),
            Self::ResourceSet => ("<<", ">>"),
        }
    }

    fn has_function(self, name: &str) -> bool {
        // The Flux Operator has a `slugify` too, with other rules.
        let foreign = match self {
            Self::ArgoCd => "bool",
            Self::ResourceSet => "slugify",
            Self::Helm => return true,
        };
        name != foreign && functions::exists(name)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TemplateError {
    #[error("{0}")]
    Syntax(&'static str),
    #[error("there is no function `{0}` (with goTemplate, a parameter is written `.{0}`)")]
    NoFunction(Text),
    #[error("the variable `{0}` is not declared")]
    NoVariable(Text),
    #[error("there is no parameter `{0}`, and goTemplateOptions has missingkey=error")]
    MissingKey(Text),
    #[error("`.{0}` is asked of {1}")]
    NoField(Text, &'static str),
    #[error("`{0}` {1}")]
    Call(Text, String),
    #[error(transparent)]
    Limit(#[from] Limit),
}

type Result<T> = std::result::Result<T, TemplateError>;
