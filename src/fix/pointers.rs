//! Edits to the paths of a JSON patch.

use super::outline::Outline;
use super::{Splice, insertion};
use crate::yaml::{Origin, Text};

pub fn reindex(
    outline: &Outline,
    at: Origin,
    depth: usize,
    by: isize,
    test: Option<&(&str, Text)>,
) -> Option<Vec<Splice>> {
    let pointer = outline.find(at)?;
    let patch = outline.parts[outline.operation(pointer)?].parent?;
    let element = Vec::from_iter(outline.word(pointer).split('/').take(depth + 2)).join("/");
    let (list, index) = element.rsplit_once('/')?;
    let moved = index.parse::<usize>().ok()?.checked_add_signed(by)?.to_string();
    let mut splices = Vec::new();
    for operation in outline.parts[patch].children.iter().copied() {
        for field in ["path", "from"].into_iter().filter_map(|name| outline.child(operation, name)) {
            if !outline.word(field).strip_prefix(&element).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            {
                continue;
            }
            let is_test = outline.child(operation, "op").is_some_and(|op| outline.word(op) == "test");
            if let Some((below, value)) = test
                && splices.is_empty()
                && !is_test
            {
                let fields = [("op", "test"), ("path", &format!("{list}/{moved}{below}")), ("value", value)];
                splices.push(insertion::element_before(outline, operation, &fields)?);
            }
            let written = outline.parts[field].value.clone();
            let start = written.start + outline.text()[written].find(&element)? + list.len() + 1;
            splices.push((start..start + index.len(), moved.clone()));
        }
    }
    Some(splices)
}
