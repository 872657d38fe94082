//! The fields of an object that its controller is told to leave as they are.

use std::sync::LazyLock;

use regex::Regex;

use crate::yaml::{self, Node, Text};

pub struct IgnoredFields {
    pub(super) paths: Vec<FieldPath>,
    /// Why an edit to one is not applied.
    pub reason: &'static str,
    /// They only start no sync, and one that something else starts applies them.
    pub are_sent: bool,
    /// A rule could not be read, so other fields may be ignored too.
    pub may_be_more: bool,
}

#[derive(Debug, PartialEq)]
enum Step {
    /// A key, or an index.
    Child(Text),
    Each,
    /// Goes on only where a field has a value.
    Where(Text, Text),
}

#[derive(Debug, PartialEq)]
pub(super) struct FieldPath(Vec<Step>);

impl FieldPath {
    pub fn of_pointer(pointer: &str) -> Self {
        Self(yaml::parse_pointer(pointer).into_iter().map(Step::Child).collect())
    }

    /// Of jq, only paths and `select(.key == "value")`.
    fn of_jq(expression: &str) -> Option<Self> {
        static STEP: LazyLock<Regex> = LazyLock::new(|| {
            let child = r#"\.(\w+)|\."([^"\\]*)"|\.?\["([^"\\]*)"\]|\.?\[(\d+)\]"#;
            let test = r#"select\(\s*\.(\w+)\s*==\s*"([^"\\]*)"\s*\)"#;
            Regex::new(&format!(r"^[\s|]*(?:{child}|\.?\[\]|{test})\??")).expect("a constant")
        });
        let (mut rest, mut steps) = (expression.trim(), Vec::new());
        while !rest.is_empty() {
            let found = STEP.captures(rest)?;
            let parts: Vec<Text> = found.iter().skip(1).flatten().map(|part| part.as_str().into()).collect();
            steps.push(match &parts[..] {
                [child] => Step::Child(child.clone()),
                [key, value] => Step::Where(key.clone(), value.clone()),
                _ => Step::Each,
            });
            rest = &rest[found[0].len()..];
        }
        Some(Self(steps))
    }
}

impl IgnoredFields {
    pub(super) fn kept(reason: &'static str) -> Self {
        Self { paths: Vec::new(), reason, are_sent: false, may_be_more: false }
    }

    /// One of Argo CD's.
    pub(super) fn add_rule(&mut self, rule: &Node) {
        let texts = |field| rule.items_at(&[field]).iter().map(Node::text);
        self.paths.extend(texts("jsonPointers").map(FieldPath::of_pointer));
        for expression in texts("jqPathExpressions") {
            match FieldPath::of_jq(expression) {
                Some(path) => self.paths.push(path),
                None => self.may_be_more = true,
            }
        }
    }

    /// `new` with these fields as `old` has them.
    pub fn restore(&self, new: &Node, old: &Node) -> Node {
        let mut restored = new.clone();
        for path in self.paths.iter().filter(|path| !path.0.is_empty()) {
            restored = restore(Some(&restored), Some(old), &path.0).unwrap_or(restored);
        }
        restored
    }
}

fn restore(new: Option<&Node>, old: Option<&Node>, steps: &[Step]) -> Option<Node> {
    let Some((step, rest)) = steps.split_first() else { return old.cloned() };
    let mut node = match (step, new) {
        (Step::Where(key, value), _) if new.or(old)?.text_at(&[key]) == value => return restore(new, old, rest),
        (Step::Where(..), _) => return new.cloned(),
        (_, Some(new)) => new.clone(),
        // Removing the map around an ignored field does not remove the field.
        (Step::Child(key), None) => {
            let (old, kept) = (old?, restore(None, old?.get(key), rest)?);
            return Some(Node::map(vec![yaml::Entry::new(key.clone(), kept)], old.origin));
        }
        (Step::Each, None) => return None,
    };
    let is_chosen = |name: &str| !matches!(step, Step::Child(own) if own != name);
    if let Some(items) = node.items_mut() {
        let olds = old.map_or(&[][..], Node::items);
        for (index, item) in std::mem::take(items).into_iter().enumerate() {
            if !is_chosen(&index.to_string()) {
                items.push(item);
                continue;
            }
            let is_namesake = |other: &&Node| {
                *step == Step::Each && item.get("name").is_some() && other.get("name") == item.get("name")
            };
            items.extend(restore(Some(&item), olds.iter().find(is_namesake).or(olds.get(index)), rest));
        }
        return Some(node);
    }
    let keys = node.entries().iter().chain(old.map_or(&[][..], Node::entries)).map(|entry| entry.key.clone());
    for key in keys.filter(|key| is_chosen(key)).collect::<Vec<Text>>() {
        match restore(node.get(&key), old.and_then(|old| old.get(&key)), rest) {
            Some(value) => node.set(&key, value),
            None => node.remove(&key),
        };
    }
    Some(node)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    fn restored(rule: &str, new: &str) -> (Node, bool) {
        let mut fields = IgnoredFields::kept("");
        fields.add_rule(&node(rule));
        let old = node("{a/b: 1, map: {kept: 1}, list: [{name: x, size: 1}, {name: y, size: 1}]}");
        (fields.restore(&node(new), &old), fields.may_be_more)
    }

    #[test]
    fn only_the_ignored_fields_keep_their_values() {
        let list = "list: [{name: y, size: 2}, {name: x, size: 2}]";
        for (rule, new, expected) in [
            ("jsonPointers: [/a~1b, /added]", "{a/b: 2, added: 2, other: 2}", "{a/b: 1, other: 2}"),
            ("jsonPointers: [/map/kept]", "{}", "map: {kept: 1}"),
            ("jsonPointers: [/list/1/size]", list, "list: [{name: y, size: 2}, {name: x, size: 1}]"),
            (r#"jqPathExpressions: ['.["a/b"]']"#, "a/b: 2", "a/b: 1"),
            ("jqPathExpressions: ['.list[]?.size']", list, "list: [{name: y, size: 1}, {name: x, size: 1}]"),
            (
                r#"jqPathExpressions: ['.list[] | select(.name == "y") | .size']"#,
                list,
                "list: [{name: y, size: 1}, {name: x, size: 2}]",
            ),
        ] {
            assert_eq!(restored(rule, new), (node(expected), false), "{rule}");
        }
    }

    #[test]
    fn other_jq_is_owned_up_to() {
        assert_eq!(restored("jqPathExpressions: ['.. | .size?']", "size: 2"), (node("size: 2"), true));
    }
}
