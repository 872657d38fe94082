//! Follows a field of a chart's output back to the line of the values that changed it.

use std::sync::Arc;

use crate::render::{Inflation, overlay_values};
use crate::yaml::{FileId, Node, Origin, Path, Step};

/// A shorter value is part of another by chance.
const MIN_PART_BYTES: usize = 3;

/// A value that the chart gets otherwise than before.
#[derive(Clone)]
pub struct ValueEdit {
    pub path: Path,
    /// Of the new value, or else of the map that has lost it.
    pub origin: Origin,
    /// The release writes it, so it is neither a removal nor the chart's own default.
    pub is_written: bool,
    text: String,
}

pub struct Trace {
    /// What the chart prints, and what it printed before.
    outputs: [Option<FileId>; 2],
    pub edits: Vec<ValueEdit>,
    /// What causes the changes that no value accounts for; `None` if the chart is the same.
    otherwise: Option<Origin>,
    /// That of the chart which prints this release's Application.
    parent: Option<Arc<Trace>>,
}

fn effective(inflation: &Inflation) -> Node {
    let mut values = inflation.defaults.clone();
    if !values.is_map() {
        values = Node::map(Vec::new(), inflation.version_at);
    }
    for given in inflation.given() {
        overlay_values(&mut values, given);
    }
    values
}

impl Trace {
    /// `template` is the file of the chart that was edited, where there is just one.
    pub fn new(before: Option<&Inflation>, after: &Inflation, template: Option<Origin>) -> Self {
        let is_same_chart = before.is_some_and(|before| before.has_same_templates(after));
        let otherwise = if is_same_chart {
            None
        } else {
            let bumped = before.and_then(|before| after.bumped_dependency(before));
            Some(bumped.map(|(_, version)| version.origin).or(template).unwrap_or(after.version_at))
        };
        let mut trace = Self {
            outputs: [Some(after.output), before.map(|before| before.output)],
            edits: Vec::new(),
            otherwise,
            parent: None,
        };
        let now = if before.is_some() { effective(after) } else { after.values.clone() };
        let written = [before.map(|before| &before.values), Some(&after.values)];
        trace.compare([before.map(effective).as_ref(), Some(&now)], written, &Path::default(), after.values.origin);
        trace
    }

    pub fn below(&self, parent: &Arc<Self>) -> Self {
        Self { edits: self.edits.clone(), parent: Some(parent.clone()), ..*self }
    }

    /// `values` are the old and new ones at `path`, and `written` those of them that the release gives.
    fn compare(&mut self, values: [Option<&Node>; 2], written: [Option<&Node>; 2], path: &Path, around: Origin) {
        let [old, new] = values;
        if old == new {
            return;
        }
        let around = written[1].map_or(around, |node| node.origin);
        if let Some(new) = new.filter(|new| !new.entries().is_empty()) {
            let lost = old.map_or(&[][..], Node::entries).iter().filter(|entry| new.get(&entry.key).is_none());
            for key in new.entries().iter().chain(lost).map(|entry| &entry.key) {
                let [values, written] = [values, written].map(|sides| sides.map(|side| side?.get(key)));
                self.compare(values, written, &path.join(Step::key(key.clone())), around);
            }
            return;
        }
        let is_written = written[1].is_some();
        let mut add = |origin, text: &str| {
            self.edits.push(ValueEdit { path: path.clone(), origin, is_written, text: text.to_owned() })
        };
        let new = match new {
            Some(new) if is_written || written[0].is_none() => new,
            _ => return add(around, new.map_or("", Node::text)),
        };
        let (mut former, mut added) = (Vec::new(), Vec::new());
        if let Some(old) = old {
            old.walk(&mut |node| former.push(node.text()));
        }
        new.walk(&mut |node| {
            if node.is_scalar() && !former.contains(&node.text()) {
                added.push(node);
            }
        });
        if added.is_empty() {
            added.push(new);
        }
        for node in added {
            add(node.origin, node.text());
        }
    }

    /// The cause of `value`, which stands at `path`. `origin` stays if the chart did not print it.
    pub fn place(&self, origin: Origin, path: &Path, value: Option<&Node>) -> Origin {
        let above = |origin, path: &Path, value: Option<&Node>| {
            self.parent.as_ref().map_or(origin, |parent| parent.place(origin, path, value))
        };
        if !self.outputs.contains(&Some(origin.file)) {
            return above(origin, path, value);
        }
        let mut texts = Vec::new();
        if let Some(value) = value {
            value.walk(&mut |node| texts.push(node.text()));
        }
        let score = |edit: &ValueEdit| {
            let is_long = edit.text.len() >= MIN_PART_BYTES;
            let holds = |text: &&str| !text.is_empty() && (*text == edit.text || is_long && text.contains(&edit.text));
            let shared_keys = edit.path.0.iter().filter(|key| path.0.contains(key)).count();
            (texts.iter().any(holds), shared_keys, edit.text.len())
        };
        // Of several that fit as well, the first.
        let best = self.edits.iter().rev().max_by_key(|edit| score(edit));
        match best.filter(|edit| score(edit).0 || self.otherwise.is_none()) {
            Some(edit) => above(edit.origin, &edit.path, Some(&Node::string(&edit.text, edit.origin))),
            None => above(self.otherwise.unwrap_or(origin), path, value),
        }
    }
}
