//! Whether a `targetPath` wins over the values that are merged after it.
//!
//! Flux merges the inline `values` in before it writes a `targetPath`, and once more at the end. A merge copies only the
//! maps that both sides have, and shares the rest. So a write either lands in the inline values themselves, and wins over
//! all, or in a copy, and is then overwritten like any other.

use crate::render::overlay_values;
use crate::yaml::{Node, Origin};

#[derive(Debug, PartialEq)]
enum Step {
    Key(String),
    Index(usize),
}

/// As `--set` reads it: `a\.b.hosts[0]` has the keys `a.b` and `hosts`, and then an index.
fn steps(path: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for part in path.replace("\\.", "\0").split('.') {
        let mut pieces = part.split('[');
        steps.extend(pieces.next().map(|key| Step::Key(key.replace('\0', "."))));
        steps.extend(pieces.filter_map(|index| index.trim_end_matches(']').parse().ok()).map(Step::Index));
    }
    steps
}

/// One entry of `valuesFrom`.
pub(super) enum Merged<'a> {
    Tree(Node),
    Path(&'a str),
}

/// For each path among `entries`, in their order, whether its value reaches the chart.
pub(super) fn survivors(entries: &[Merged<'_>], inline: &Node) -> Vec<bool> {
    let (mut so_far, mut survivors) = (Node::map(Vec::new(), Origin::NONE), Vec::new());
    for (position, entry) in entries.iter().enumerate() {
        let steps = match entry {
            Merged::Tree(tree) => {
                overlay_values(&mut so_far, tree);
                continue;
            }
            Merged::Path(path) => steps(path),
        };
        let later = &entries[position + 1..];
        let is_overwritten = overwrites(inline, &steps)
            || later.iter().any(|entry| matches!(entry, Merged::Tree(tree) if overwrites(tree, &steps)));
        survivors.push(!is_overwritten || lands_in_inline(&so_far, inline, &steps));
        overlay_values(&mut so_far, inline);
    }
    survivors
}

/// Whether a merge of `tree` replaces the value at `steps`, or something that holds it.
fn overwrites(tree: &Node, steps: &[Step]) -> bool {
    let mut node = tree;
    for step in steps {
        let Step::Key(key) = step else { return true };
        match node.get(key) {
            Some(inner) if inner.is_map() => node = inner,
            Some(_) => return true,
            None => return false,
        }
    }
    true
}

/// `earlier` is what was merged before. The write lands in the last map or list on its way that is there already.
fn lands_in_inline(earlier: &Node, inline: &Node, steps: &[Step]) -> bool {
    let (mut earlier, mut inline) = (earlier, inline);
    for (position, step) in steps.iter().enumerate() {
        let (Step::Key(key), Some(next)) = (step, steps.get(position + 1)) else { break };
        let Some(inner) = inline.get(key) else { break };
        match (next, earlier.get(key)) {
            // A list that must grow is made anew, and put in the copy of its map.
            (Step::Index(index), _) => return *index < inner.items().len(),
            (Step::Key(_), Some(own)) if own.is_map() && inner.is_map() => (earlier, inline) = (own, inner),
            (Step::Key(_), _) => return inner.is_map(),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    /// Each expectation is what `flux debug helmrelease --show-values` prints.
    #[test]
    fn a_path_wins_only_where_it_lands_in_the_inline_values_or_nothing_later_has_it() {
        for (entries, inline, expected) in [
            (&["a"][..], "{a: 1}", &[false][..]),
            (&["a"], "{b: 1}", &[true]),
            (&["a.b"], "{a: {b: 1}}", &[true]),
            (&["a.b", "a.c"], "{a: {b: 1, c: 1}}", &[true, false]),
            (&["a.b", "a.c"], "{a: {b: 1}}", &[true, true]),
            (&["{a: {c: 2}}", "a.b"], "{a: {b: 1}}", &[false]),
            (&["{a: {c: 2}}", "a.b.c"], "{a: {b: {c: 1}}}", &[true]),
            (&["a.b", "{a: {b: 2}}"], "{}", &[false]),
            (&["a.b", "{a: {b: 2}}"], "{a: {c: 1}}", &[true]),
            (&["a[0].b", "a[1]", "a[2]"], "{a: [{b: 1}, 1]}", &[true, true, false]),
            (&["a\\.b"], "{a.b: 1}", &[false]),
        ] {
            let merged =
                |it: &&'static str| if it.starts_with('{') { Merged::Tree(node(it)) } else { Merged::Path(it) };
            let all = Vec::from_iter(entries.iter().map(merged));
            assert_eq!(survivors(&all, &node(inline)), expected, "{entries:?} {inline}");
        }
    }
}
