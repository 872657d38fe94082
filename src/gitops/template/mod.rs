//! Go's `text/template` with sprig's and Argo CD's functions.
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

use super::template::budget::Limit;
use crate::yaml::Text;

pub use execute::{MissingKey, execute};
pub use format::print;
pub use functions::normalize;
pub use parse::{Template, parse};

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
