//! The limits on expanding one set.

use crate::render::{Cause, RenderError};
use crate::yaml::{MAX_NESTING, Origin};

use super::value::Value;

const MAX_STEPS: usize = 5_000_000;
const MAX_TOTAL_MIB: usize = 128;
const MAX_VALUE_MIB: usize = 4;
pub const MAX_TEMPLATE_NESTING: usize = 50;
pub const MAX_VARIABLES: usize = 500;
pub const MAX_ROWS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Limit {
    #[error("expanding it takes more than {MAX_STEPS} steps")]
    Steps,
    #[error("its templates and generators handle more than {MAX_TOTAL_MIB} MiB")]
    Total,
    #[error("a template makes a value of more than {MAX_VALUE_MIB} MiB or {MAX_NESTING} levels")]
    Value,
    #[error("a template's blocks, parentheses and calls are more than {MAX_TEMPLATE_NESTING} levels deep")]
    Nesting,
    #[error("a template has more than {MAX_VARIABLES} variables")]
    Variables,
    #[error("it generates more than {MAX_ROWS} sets of parameters")]
    Rows,
}

impl Limit {
    pub fn at(self, at: Origin) -> RenderError {
        Cause::Limit { name: "ApplicationSet", detail: self.to_string() }.at(at)
    }

    /// Asked before a value of this many bytes is made.
    pub fn admit(bytes: usize) -> Result<(), Self> {
        if bytes > MAX_VALUE_MIB << 20 { Err(Self::Value) } else { Ok(()) }
    }

    pub fn admit_value(value: &Value) -> Result<(), Self> {
        if value.height() > MAX_NESTING { Err(Self::Value) } else { Self::admit(value.weight()) }
    }
}

/// What has been spent so far.
#[derive(Default)]
pub struct Budget {
    steps: usize,
    bytes: usize,
}

impl Budget {
    pub fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS || self.bytes > MAX_TOTAL_MIB << 20
    }

    pub fn steps(&mut self, count: usize) -> Result<(), Limit> {
        self.steps = self.steps.saturating_add(count);
        if self.steps > MAX_STEPS { Err(Limit::Steps) } else { Ok(()) }
    }

    pub fn bytes(&mut self, count: usize) -> Result<(), Limit> {
        self.bytes = self.bytes.saturating_add(count);
        if self.bytes > MAX_TOTAL_MIB << 20 { Err(Limit::Total) } else { Ok(()) }
    }
}
