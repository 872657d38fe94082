//! A planned change as reports show it: masked, and without the defaults that merely come along.

use std::time::Duration;

use rustc_hash::FxHashMap;
use similar::{Algorithm, TextDiff};

use super::Planned;
use super::difference::{Difference, differences};
use super::tree::{Lookup, is_default};
use crate::mask::{HIDDEN, Mask, replace_scalars};
use crate::schema::Schema;
use crate::yaml::{self, Node, Origin, Path, Step, Text};

/// Past this, a diff is still right but no longer the shortest.
const DIFF_EFFORT: Duration = Duration::from_secs(2);
/// Stands in for a value of several lines while the rest is printed.
const BLOCK_MARK: &str = "\u{e000}block";

pub struct View {
    /// As YAML; empty where the object does not exist.
    pub before: String,
    pub after: String,
    /// Each with the place that causes it. Empty for a resource that is created or deleted.
    pub fields: Vec<(Origin, Difference)>,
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
        let [before, after] = masked(sides, &self.id.kind, mask);
        let changed =
            before.as_ref().zip(after.as_ref()).map(|(before, after)| differences(before, after, &self.schema));
        let fields = changed.into_iter().flatten().map(|field| (self.cause(&field), field)).collect();
        let [before, after] = [before, after].map(|side| side.as_ref().map(text).unwrap_or_default());
        View { before, after, fields }
    }

    /// In a list of plain values, the first that is new or moved.
    fn cause(&self, Difference { path, before, after }: &Difference) -> Origin {
        let [old, new] = [before, after].map(|side| side.as_ref().map_or(&[][..], Node::items));
        let first = new.iter().enumerate().find(|(index, item)| old.get(*index) != Some(item));
        let written = self.manifest.follow(&path.0).map_or(&[][..], Node::items);
        first
            .and_then(|(index, item)| written.get(index).filter(|own| *own == item))
            .map_or(Origin::NONE, |own| own.origin)
            .or(self.origin(path))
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

/// What is secret on one side is hidden on both, and a changed value says so.
fn masked(sides: [Option<Node>; 2], kind: &str, mask: &Mask) -> [Option<Node>; 2] {
    let mut secrets: FxHashMap<String, Vec<Node>> = FxHashMap::default();
    for side in sides.iter().flatten() {
        mask.replace_secrets(kind, &Path::default(), side, &mut |path, value| {
            secrets.entry(path.to_string()).or_default();
            value.clone()
        });
    }
    if secrets.is_empty() {
        return sides;
    }
    for side in sides.iter().flatten() {
        replace_scalars(side, &mut Path::default(), &mut |path, value| {
            secrets.get_mut(&path.to_string())?.push(value.clone());
            None
        });
    }
    let hide = |side: Option<Node>, when: &str| {
        let side = side?;
        let hidden = replace_scalars(&side, &mut Path::default(), &mut |path, value| {
            let is_changed = matches!(&secrets.get(&path.to_string())?[..], [first, others @ ..] if others.iter().any(|other| other != first));
            Some(Node::string(if is_changed { format!("{HIDDEN} ({when})") } else { HIDDEN.to_owned() }, value.origin))
        });
        hidden.or(Some(side))
    };
    let [before, after] = sides;
    [hide(before, "before"), hide(after, "after")]
}

/// YAML in which every value of several lines is a block, even one that the emitter would have to quote.
fn text(node: &Node) -> String {
    let mut blocks: Vec<Text> = Vec::new();
    let marked = node.with_scalars(&mut |scalar, origin| {
        scalar.text.contains('\n').then(|| {
            blocks.push(scalar.text.clone());
            Node::string(format!("{BLOCK_MARK}{}", blocks.len() - 1), origin)
        })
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
            line.chars()
                .for_each(|c| if c.is_control() && c != '\t' { text.extend(c.escape_default()) } else { text.push(c) });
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
