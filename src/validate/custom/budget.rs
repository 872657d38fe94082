//! Bounds the work that a CRD can ask for. A step is about one value copied or compared, or 16 bytes of text.

use rustc_hash::FxHashSet;

const STEPS_OF_RESOURCE: usize = 10_000_000;
pub const STEPS_OF_RULE: usize = 1_000_000;
pub const BYTES_OF_STEP: usize = 16;

#[derive(Default)]
pub struct Budget {
    pub steps: usize,
    /// The rules and patterns that are paid for. A resource pays even if another had them compiled, so that its
    /// verdict does not depend on the order of the work.
    compiled: FxHashSet<String>,
}

impl Budget {
    pub fn of_resource() -> Self {
        Self { steps: STEPS_OF_RESOURCE, ..Self::default() }
    }

    /// `None` if there are not that many steps left, and then there are none.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.steps.checked_sub(steps);
        self.steps = left.unwrap_or(0);
        left.map(drop)
    }

    pub fn spend_once(&mut self, source: &str, steps: usize) -> Option<()> {
        if !self.compiled.contains(source) {
            self.spend(steps)?;
            self.compiled.insert(source.to_owned());
        }
        self.spend(1 + source.len() / BYTES_OF_STEP)
    }
}
