//! The text that a template gives, and which parameters went into which part of it.

use std::ops::Range;

use super::budget::{Budget, Limit};
use super::value::{Data, Mark, OVERHEAD, Value};
use crate::yaml::{Node, Origin};

#[derive(Default)]
pub struct Output {
    pub text: String,
    /// It holds markup in place of something that is not known.
    pub is_unknown: bool,
    /// In order, and with no overlap.
    parts: Vec<(Range<usize>, Mark)>,
}

impl Output {
    pub fn push(&mut self, text: &str, budget: &mut Budget) -> Result<(), Limit> {
        Limit::admit(self.text.len() + text.len())?;
        budget.bytes(text.len())?;
        self.text.push_str(text);
        Ok(())
    }

    /// `text` is how `value` is printed.
    pub fn push_value(&mut self, text: &str, value: &Value, budget: &mut Budget) -> Result<(), Limit> {
        let start = self.text.len();
        self.push(text, budget)?;
        self.is_unknown |= value.has_unknown();
        if value.mark.origin.is_known() && !text.is_empty() {
            budget.bytes(OVERHEAD)?;
            self.parts.push((start..self.text.len(), value.mark));
        }
        Ok(())
    }

    pub fn mark_of(&self, span: Range<usize>) -> Mark {
        let first = self.parts.partition_point(|(part, _)| part.end <= span.start);
        let within = self.parts[first..].iter().take_while(|(part, _)| part.start < span.end);
        within.fold(Mark::default(), |mark, (_, next)| mark.then(*next))
    }

    pub fn mark(&self) -> Mark {
        self.parts.iter().fold(Mark::default(), |mark, (_, next)| mark.then(*next))
    }

    pub fn into_value(self) -> Value {
        let mark = self.mark();
        Value {
            data: if self.is_unknown { Data::Unknown(self.text.into()) } else { Data::String(self.text.into()) },
            mark,
        }
    }
}

/// Gives each node the origin of the parameters in it, or else that of the template, `at`.
pub fn attribute(node: &mut Node, output: &Output, at: Origin) {
    let span = node.origin.start as usize..node.origin.end as usize;
    node.origin = output.mark_of(span).origin.or(at);
    for position in 0..node.children().count() {
        if let Some(child) = node.child_mut(position) {
            attribute(child, output, at);
        }
    }
}
