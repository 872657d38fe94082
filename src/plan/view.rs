//! A planned change as reports show it: masked, and without the defaults that merely come along.

use std::time::Duration;

use rustc_hash::FxHashMap;
use similar::{Algorithm, TextDiff};

use super::Planned;
use crate::mask::{HIDDEN, Mask, hide_keys, replace_scalars};
use crate::schema::Schema;
use crate::validate::difference::{Difference, differences};
use crate::validate::tree::{Finder, Lookup, is_default};
use crate::yaml::{self, Node, Origin, Path, Step, Text};

/// Past this, a diff is still right but no longer the shortest.
const DIFF_EFFORT: Duration = Duration::from_secs(2);
/// Stands in for a value of several lines while the rest is printed.
const BLOCK_MARK: &str = "\u{e000}block";

pub struct View {
    /// As YAML; empty where the object does not exist.
    pub before: String,
    pub after: String,
    /// Empty for a resource that is created or deleted.
    pub fields: Vec<Difference>,
}

impl View {
    /// The hunks of a unified diff.
    pub fn hunks(&self) -> String {
        let diff = TextDiff::configure()
            .algorithm(Algorithm::Myers)
            .timeout(DIFF_EFFORT)
            .diff_lines(&self.before, &self.after);
        diff.unified_diff().to_string()
    }
}

impl Planned {
    pub fn view(&self, mask: &Mask) -> View {
        let (before, after) = (self.before.as_ref(), self.after.as_ref());
        let sides = [
            before.map(|node| without_defaults(node, after, &self.schema)),
            after.map(|node| without_defaults(node, before, &self.schema)),
        ];
        // Where a default is the whole change, it has to show.
        let sides = if sides[0] == sides[1] { [before.cloned(), after.cloned()] } else { sides };
        let [mut before, mut after] = masked(sides, &self.id.kind, mask);
        before.iter_mut().chain(&mut after).for_each(hide_keys);
        let fields = match (&before, &after) {
            (Some(before), Some(after)) => differences(before, after, &self.schema),
            _ => Vec::new(),
        };
        let [before, after] = [before, after].map(|side| side.as_ref().map(text).unwrap_or_default());
        View { before, after, fields }
    }

    /// `before`, and what the cluster will have, with their defaults.
    pub fn masked_sides(&self, before: Option<&Node>, mask: &Mask) -> [Option<Node>; 2] {
        masked([before.cloned(), self.after.clone()], &self.id.kind, mask)
    }

    /// Equal for those whose views are, because they share their trees.
    pub fn view_key(&self) -> [Option<usize>; 2] {
        [&self.before, &self.after].map(|side| side.as_ref().map(Node::address))
    }

    /// The place that causes each of a view's fields.
    pub fn causes(&self, fields: &[Difference]) -> Vec<Origin> {
        let finder = Finder::default();
        fields.iter().map(|field| self.cause(field, &finder)).collect()
    }

    /// In a list of plain values, the first that is new or moved.
    fn cause<'a>(&'a self, Difference { path, before, after }: &Difference, finder: &Finder<'a>) -> Origin {
        let [old, new] = [before, after].map(|side| side.as_ref().map_or(&[][..], Node::items));
        let first = new.iter().enumerate().find(|(index, item)| old.get(*index) != Some(item));
        let written = finder.follow(&self.manifest, &path.0).map_or(&[][..], Node::items);
        first
            .and_then(|(index, item)| written.get(index).filter(|own| *own == item))
            .map_or(Origin::NONE, |own| self.traced(own.origin, path, Some(own)))
            .or(self.find_origin(path, finder))
    }
}

/// A default stays only where the other side has something else in its place.
fn without_defaults(node: &Node, other: Option<&Node>, schema: &Schema) -> Node {
    let mut shown = node.clone();
    if let Some(entries) = shown.entries_mut() {
        let others = other.map(Lookup::of);
        entries.retain_mut(|entry| {
            let counterpart = others.as_ref().and_then(|others| others.get(&entry.key));
            let is_noise =
                is_default(&entry.value) && counterpart.is_none_or(|other| is_default(other) && *other == entry.value);
            let is_default_list = is_default(&entry.value) && entry.value.is_list();
            if !is_noise && !is_default_list {
                entry.value = without_defaults(&entry.value, counterpart, schema.child(&entry.key));
            }
            !is_noise
        });
    }
    for (index, item) in shown.items_mut().into_iter().flatten().enumerate() {
        let counterpart = other.and_then(|list| match schema.step_to(item, index) {
            Step::Item(element) if !element.keys.is_empty() => element.find(list),
            _ => list.items().get(index),
        });
        *item = without_defaults(item, counterpart, schema.item());
    }
    shown
}

/// What the sides have at a path where either has a secret.
#[derive(Default)]
struct Hidden {
    is_whole: bool,
    /// Each with its text after its secret parts are removed, if it has any.
    values: Vec<(Node, Option<String>)>,
}

impl Hidden {
    fn text_of(&self, value: &Node) -> String {
        if self.is_whole {
            return HIDDEN.to_owned();
        }
        let own = self.values.iter().find(|(other, _)| other == value).and_then(|(_, scrubbed)| scrubbed.as_deref());
        // A baseline may have an earlier value in the same place, which nothing else knows to be secret.
        let frames = |scrubbed: &&str| {
            let (start, end) = (scrubbed.split(HIDDEN).next(), scrubbed.rsplit(HIDDEN).next());
            value.text().starts_with(start.unwrap_or_default()) && value.text().ends_with(end.unwrap_or_default())
        };
        let others = || self.values.iter().filter_map(|(_, scrubbed)| scrubbed.as_deref()).find(frames);
        own.or_else(others).unwrap_or(value.text()).to_owned()
    }

    /// A change that the masking would hide says so.
    fn shown(&self, path: &Path, value: &Node, when: &str, mask: &Mask) -> Option<Node> {
        let text = self.text_of(value);
        let is_changed = self.values.iter().any(|(other, _)| other != value && self.text_of(other) == text);
        let own = mask.secret_parts(path, value);
        let marked = match self.values.iter().find(|(other, _)| other != value) {
            Some((other, _)) if !self.is_whole && !own.is_empty() => {
                own.hidden_beside(&mask.secret_parts(path, other), when)
            }
            _ => text.clone(),
        };
        let text =
            if is_changed && marked == text { text.replace(HIDDEN, &format!("{HIDDEN} ({when})")) } else { marked };
        (text != value.text()).then(|| Node::string(text, value.origin))
    }
}

/// What is secret on one side is hidden on both.
fn masked(sides: [Option<Node>; 2], kind: &str, mask: &Mask) -> [Option<Node>; 2] {
    let mut secrets: FxHashMap<String, Hidden> = FxHashMap::default();
    for side in sides.iter().flatten() {
        mask.replace_secrets(kind, &Path::default(), side, &mut |path, value| {
            secrets.entry(path.to_string()).or_default().is_whole = true;
            value.clone()
        });
        replace_scalars(side, &mut Path::default(), &mut |path, value| {
            if !mask.secret_parts(path, value).is_empty() {
                secrets.entry(path.to_string()).or_default();
            }
            None
        });
    }
    if secrets.is_empty() {
        return sides;
    }
    for side in sides.iter().flatten() {
        replace_scalars(side, &mut Path::default(), &mut |path, value| {
            let hidden = secrets.get_mut(&path.to_string())?;
            let parts = mask.secret_parts(path, value);
            hidden.values.push((value.clone(), (!parts.is_empty()).then(|| parts.hidden())));
            None
        });
    }
    let hide = |side: Option<Node>, when: &str| {
        let side = side?;
        let mut shown = |path: &Path, value: &Node| secrets.get(&path.to_string())?.shown(path, value, when, mask);
        replace_scalars(&side, &mut Path::default(), &mut shown).or(Some(side))
    };
    let [before, after] = sides;
    [hide(before, "before"), hide(after, "after")]
}

/// YAML in which every value of several lines is a block, even one that the emitter would have to quote.
fn text(node: &Node) -> String {
    let mut blocks: Vec<Text> = Vec::new();
    let marked = node.with_scalars(&mut |scalar, origin| {
        if !scalar.text.contains('\n') {
            return None;
        }
        blocks.push(scalar.text.clone());
        Some(Node::string(format!("{BLOCK_MARK}{}", blocks.len() - 1), origin))
    });
    let Some(marked) = marked else { return yaml::emit(node) };
    let mut text = String::new();
    for line in yaml::emit(&marked).lines() {
        let block = line
            .rsplit_once(BLOCK_MARK)
            .and_then(|(start, number)| Some((start, blocks.get(number.parse::<usize>().ok()?)?)));
        let Some((start, block)) = block else {
            text.extend([line, "\n"]);
            continue;
        };
        let key = start.trim_start_matches([' ', '-']);
        let indent = " ".repeat(start.len() - key.len() + if key.is_empty() { 0 } else { 2 });
        let ending = if block.ends_with("\n\n") {
            "+"
        } else if block.ends_with('\n') {
            ""
        } else {
            "-"
        };
        text.extend([start, "|", ending, "\n"]);
        for line in block.split_terminator('\n') {
            text.push_str(if line.is_empty() { "" } else { &indent });
            for c in line.chars() {
                if c.is_control() && c != '\t' { text.extend(c.escape_default()) } else { text.push(c) }
            }
            text.push('\n');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn values_of_several_lines_are_always_blocks() {
        assert_eq!(
            text(&node(r#"{a: [{b: "x \n\ty\r\n"}, "p\nq"]}"#)),
            "a:\n- b: |\n    x \n    \ty\\r\n- |-\n  p\n  q\n"
        );
    }
}
