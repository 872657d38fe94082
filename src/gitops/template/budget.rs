//! The limits on expanding one set.

use crate::render::{Cause, RenderError};
use crate::yaml::{MAX_NESTING, Node, Origin};

use super::value::Value;

const MAX_STEPS: usize = 5_000_000;
const MAX_TOTAL_MIB: usize = 256;
const MAX_VALUE_MIB: usize = 4;
pub const MAX_TEMPLATE_NESTING: usize = 50;
pub const MAX_VARIABLES: usize = 500;
pub const MAX_ROWS: usize = 50_000;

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

    /// Merging searches a map for each key of the patch.
    pub fn merging(&mut self, original: &Node, patch: &Node) -> Result<(), Limit> {
        let measure = |tree: &Node| {
            let (mut count, mut widest) = (0usize, 0);
            tree.walk(&mut |node| (count, widest) = (count + 1, widest.max(node.children().count())));
            (count, widest)
        };
        let (original, patch) = (measure(original), measure(patch));
        self.steps((original.0 + patch.0) / 8 + patch.0.saturating_mul(original.1 + patch.1) / 64)
    }

    pub fn bytes(&mut self, count: usize) -> Result<(), Limit> {
        self.bytes = self.bytes.saturating_add(count);
        if self.bytes > MAX_TOTAL_MIB << 20 { Err(Limit::Total) } else { Ok(()) }
    }
}
