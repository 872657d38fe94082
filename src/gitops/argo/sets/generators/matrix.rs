//! The matrix generator.

use super::as_string;
use crate::gitops::argo::sets::expander::{Expander, Fault, Result, Row};
use crate::gitops::template::overlay::{Effects, Winner, overlay};
use crate::gitops::template::value::{Entries, Holds, Value};
use crate::render::{Fields, RenderError};
use crate::yaml::Node;

pub const MIXED_TYPES: &str =
    "Argo CD crashes at merging this map into the `values` or labels of a clusters or git generator";

/// Without `goTemplate`, the two may not disagree.
fn union(first: &Row, second: &Row) -> Result<Value> {
    let mut entries: Entries =
        first.parameters.entries().iter().map(|(key, it)| (key.clone(), as_string(it))).collect();
    for (key, value) in second.parameters.entries() {
        let value = as_string(value);
        match entries.get(key).filter(|other| !other.is_unknown()) {
            None => drop(entries.insert(key.clone(), value)),
            Some(other) if value.is_unknown() || *other == value => {}
            Some(other) => {
                let advice = if key.starts_with("path") { "; set `pathParamPrefix` on one" } else { "" };
                let problem = format!("the children of a matrix give different values for `{key}`{advice}");
                let error = RenderError::invalid(value.mark.origin.or(second.origin), problem);
                return Err(error.see(other.mark.origin.or(first.origin), "the other value").into());
            }
        }
    }
    let is_open = [first, second].iter().any(|row| row.parameters.holds() == Holds::More);
    Ok(Value::map(entries, if is_open { Holds::More } else { Holds::Anything }))
}

impl Expander<'_> {
    pub(super) fn matrix(&mut self, settings: Fields<'_>, depth: usize) -> Result<Vec<Row>> {
        let children = settings.get("generators");
        let [first, second] = children.map_or(&[][..], Node::items) else {
            let (at, count) = children.map_or((settings.origin, 0), |list| (list.origin, list.items().len()));
            let problem = format!("a matrix generator needs exactly two generators, but has {count}");
            return Err(Fault::certain(at, problem));
        };
        let mut rows = Vec::new();
        for outer in self.child(first, None, depth)? {
            let inner =
                self.attempt(outer.is_sure, |expander| expander.child(second, Some(&outer.parameters), depth))?;
            for inner in inner.into_iter().flatten() {
                let (is_sure, origin) = (outer.is_sure && inner.is_sure, inner.origin);
                if let Some(parameters) = self.attempt(is_sure, |expander| expander.combine(&outer, inner))? {
                    self.add(&mut rows, Row { parameters, is_sure, origin })?;
                }
            }
        }
        Ok(rows)
    }

    fn combine(&mut self, first: &Row, second: Row) -> Result<Value> {
        if self.go.is_none() {
            self.budget.bytes(first.parameters.weight())?;
            return union(first, &second);
        }
        let mut effects = Effects::default();
        self.budget.bytes(second.parameters.weight())?;
        let merged = overlay(second.parameters, &first.parameters, Winner::Upper, &mut effects);
        if effects.mixes_types { Err(RenderError::invalid(first.origin, MIXED_TYPES).into()) } else { Ok(merged) }
    }
}
