//! What an edit to a CRD means for the objects of its kind.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{NAMED, quoted};
use crate::text::list;
use crate::validate::tree::{Lookup, is_true};
use crate::yaml::Node;

/// Keywords that no object can feel.
const WORDING: [&str; 4] = ["description", "title", "example", "externalDocs"];
/// Stands in a path for each element of a list, or each value of a map.
const EACH: &str = "[]";

/// The mildest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DefinitionEffect {
    /// Only descriptions, labels or annotations change.
    Wording,
    /// It also gains fields or versions, or accepts more.
    Gains,
    /// A default, the stored version or another setting changes.
    Changes,
    /// It requires more or accepts less.
    Narrows,
    /// A version or a field is gone.
    Loses,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DefinitionChange {
    /// The kind that it defines.
    pub kind: String,
    pub effect: DefinitionEffect,
    /// What it loses, requires or narrows. Each follows "it", as in "stops serving `v1beta1`".
    pub losses: Vec<String>,
    /// All else that it does, the gravest first.
    pub others: Vec<String>,
    /// How many objects of the kind were read in its cluster.
    pub objects: usize,
    /// The names of those that use what it loses or narrows, or lack what it requires.
    pub affected: Vec<String>,
}

/// As in ", which affects `a`, `b`". Empty if no object was read.
pub fn whom_it_affects(changes: &[&DefinitionChange]) -> String {
    let affected = BTreeSet::from_iter(changes.iter().flat_map(|change| &change.affected));
    match changes.iter().map(|change| change.objects).sum() {
        0 => String::new(),
        _ if !affected.is_empty() => format!(", which affects {}", quoted(affected)),
        1 => ", which does not affect the one object here".to_owned(),
        objects => format!(", which affects none of the {objects} objects here"),
    }
}

type FieldPath<'a> = Vec<&'a str>;

/// The differences between two CRDs. A field that differs in several versions is here once.
#[derive(Default)]
pub struct Redefinition<'a> {
    kind: &'a str,
    unserved: Vec<&'a str>,
    served: Vec<&'a str>,
    deprecated: Vec<&'a str>,
    stored: Option<&'a str>,
    /// Other keys of the `spec`, or of a version.
    settings: BTreeSet<&'a str>,
    removed: BTreeSet<FieldPath<'a>>,
    required: BTreeSet<FieldPath<'a>>,
    narrowed: BTreeSet<FieldPath<'a>>,
    defaulted: BTreeSet<FieldPath<'a>>,
    remodelled: BTreeSet<FieldPath<'a>>,
    added: BTreeSet<FieldPath<'a>>,
    widened: BTreeSet<FieldPath<'a>>,
}

fn keys(sides: [&Node; 2]) -> BTreeSet<&str> {
    sides.iter().flat_map(|side| side.entries()).map(|entry| entry.key.as_str()).collect()
}

fn served(definition: &Node) -> impl Iterator<Item = &Node> {
    definition.items_at(&["spec", "versions"]).iter().filter(|version| is_true(version, &["served"]))
}

fn stored(definition: &Node) -> Option<&str> {
    let version = definition.items_at(&["spec", "versions"]).iter().find(|version| is_true(version, &["storage"]))?;
    Some(version.text_at(&["name"]))
}

impl<'a> Redefinition<'a> {
    pub fn between(before: &'a Node, after: &'a Node) -> Self {
        let mut found = Self { kind: after.text_at(&["spec", "names", "kind"]), ..Self::default() };
        for old in served(before) {
            match served(after).find(|new| new.get("name") == old.get("name")) {
                Some(new) => found.compare_version(old, new),
                None => found.unserved.push(old.text_at(&["name"])),
            }
        }
        let is_new = |new: &&Node| served(before).all(|old| new.get("name") != old.get("name"));
        found.served = served(after).filter(is_new).map(|new| new.text_at(&["name"])).collect();
        if stored(before) != stored(after) {
            found.stored = stored(after);
        }
        if let Some((old, new)) = before.get("spec").zip(after.get("spec")) {
            let differs = |key: &&str| *key != "versions" && old.get(key) != new.get(key);
            found.settings.extend(keys([old, new]).into_iter().filter(differs));
        }
        found
    }

    fn compare_version(&mut self, old: &'a Node, new: &'a Node) {
        if is_true(new, &["deprecated"]) && !is_true(old, &["deprecated"]) {
            self.deprecated.push(new.text_at(&["name"]));
        }
        self.settings
            .extend(["subresources", "selectableFields"].into_iter().filter(|key| old.get(key) != new.get(key)));
        if let [Some(old), Some(new)] = [old, new].map(|version| version.at(&["schema", "openAPIV3Schema"])) {
            self.compare(old, new, &mut Vec::new());
        }
    }

    fn compare(&mut self, old: &'a Node, new: &'a Node, path: &mut FieldPath<'a>) {
        for keyword in keys([old, new]) {
            let (was, now) = (old.get(keyword), new.get(keyword));
            if was == now || WORDING.contains(&keyword) {
                continue;
            }
            match (keyword, was, now) {
                ("properties", ..) => self.compare_fields(old, new, path),
                ("items" | "additionalProperties", Some(was), Some(now)) if was.is_map() && now.is_map() => {
                    path.push(EACH);
                    self.compare(was, now, path);
                    path.pop();
                }
                ("required", ..) => self.compare_required(old, new, path),
                ("default", ..) => drop(self.defaulted.insert(path.clone())),
                ("x-kubernetes-list-type" | "x-kubernetes-list-map-keys" | "x-kubernetes-map-type", ..) => {
                    // A list is atomic unless it says otherwise.
                    let is_restated = keyword == "x-kubernetes-list-type"
                        && [was, now].iter().all(|it| it.is_none_or(|it| it.text() == "atomic"));
                    if !is_restated {
                        self.remodelled.insert(path.clone());
                    }
                }
                _ if is_narrowing(keyword, was, now) => drop(self.narrowed.insert(path.clone())),
                _ => drop(self.widened.insert(path.clone())),
            }
        }
    }

    fn compare_fields(&mut self, old: &'a Node, new: &'a Node, path: &mut FieldPath<'a>) {
        let [was, now] = [old, new].map(|schema| schema.get("properties"));
        let (in_old, in_new) = (was.map(Lookup::of), now.map(Lookup::of));
        let names = BTreeSet::from_iter(was.into_iter().chain(now).flat_map(Node::entries).map(|it| it.key.as_str()));
        for name in names {
            path.push(name);
            match [&in_old, &in_new].map(|fields| fields.as_ref().and_then(|fields| fields.get(name))) {
                [Some(was), Some(now)] if was == now => {}
                [Some(was), Some(now)] => self.compare(was, now, path),
                [Some(_), None] if is_true(new, &["x-kubernetes-preserve-unknown-fields"]) => {
                    self.widened.insert(path.clone());
                }
                [Some(_), None] => drop(self.removed.insert(path.clone())),
                [None, _] => drop(self.added.insert(path.clone())),
            }
            path.pop();
        }
    }

    fn compare_required(&mut self, old: &'a Node, new: &'a Node, path: &FieldPath<'a>) {
        let [was, now] = [old, new].map(|schema| schema.items_at(&["required"]));
        let field = |name: &'a Node| [&path[..], &[name.text()]].concat();
        for name in now.iter().filter(|name| !was.contains(name)) {
            // The server fills in a default before it asks.
            if new.at(&["properties", name.text(), "default"]).is_none() {
                self.required.insert(field(name));
            }
        }
        self.widened.extend(was.iter().filter(|name| !now.contains(name)).map(field));
    }

    fn affects(&self, object: &Node) -> bool {
        let version = object.text_at(&["apiVersion"]).rsplit('/').next().unwrap_or_default();
        let lacks = |path: &FieldPath<'_>| {
            path.split_last().is_some_and(|(name, above)| at(object, above).iter().any(|it| it.get(name).is_none()))
        };
        self.unserved.contains(&version)
            || self.removed.iter().chain(&self.narrowed).any(|path| !at(object, path).is_empty())
            || self.required.iter().any(lacks)
    }

    /// `objects` are those of its kind in its cluster.
    pub fn change(&self, objects: &[&Node]) -> DefinitionChange {
        let (mut losses, mut changes, mut gains) = (Vec::new(), Vec::new(), Vec::new());
        if !self.unserved.is_empty() {
            losses.push(format!("stops serving {}", quoted(&self.unserved)));
        }
        changes.extend(self.stored.map(|version| format!("now stores `{version}`")));
        if !self.deprecated.is_empty() {
            changes.push(format!("deprecates {}", quoted(&self.deprecated)));
        }
        if !self.settings.is_empty() {
            changes.push(format!("changes its {}", quoted(&self.settings)));
        }
        if !self.served.is_empty() {
            gains.push(format!("starts to serve {}", quoted(&self.served)));
        }
        let tell = |words: &str, paths: &BTreeSet<FieldPath<'_>>| {
            if paths.is_empty() { None } else { Some(format!("{words} {}", fields(paths))) }
        };
        losses.extend(tell("loses", &self.removed));
        losses.extend(tell("now requires", &self.required));
        losses.extend(tell("accepts less in", &self.narrowed));
        changes.extend(tell("changes the default of", &self.defaulted));
        changes.extend(tell("changes how an apply merges", &self.remodelled));
        gains.extend(tell("gains", &self.added));
        gains.extend(tell("accepts more in", &self.widened));
        let effect = match (losses.is_empty(), changes.is_empty(), gains.is_empty()) {
            _ if !self.unserved.is_empty() || !self.removed.is_empty() => DefinitionEffect::Loses,
            (false, ..) => DefinitionEffect::Narrows,
            (_, false, _) => DefinitionEffect::Changes,
            (.., false) => DefinitionEffect::Gains,
            _ => DefinitionEffect::Wording,
        };
        let affected =
            objects.iter().filter(|it| self.affects(it)).map(|it| it.text_at(&["metadata", "name"]).to_owned());
        DefinitionChange {
            kind: self.kind.to_owned(),
            effect,
            losses,
            others: [changes, gains].concat(),
            objects: objects.len(),
            affected: Vec::from_iter(BTreeSet::from_iter(affected)),
        }
    }
}

/// Whether a value that was valid may no longer be. What is not understood counts as that.
fn is_narrowing(keyword: &str, was: Option<&Node>, now: Option<&Node>) -> bool {
    let number = |node: &Node| node.text().parse::<f64>().ok();
    let is_on = |node: Option<&Node>| node.is_some_and(|it| it.text() != "false");
    match (keyword, was, now) {
        (
            "nullable" | "additionalProperties" | "x-kubernetes-preserve-unknown-fields" | "x-kubernetes-int-or-string",
            ..,
        ) => is_on(was) && (!is_on(now) || now.is_some_and(Node::is_map)),
        (.., None) => false,
        // Generators add these, and an integer that fits them is all that a Go program could read anyway.
        ("format", None, Some(now)) => !matches!(now.text(), "int32" | "int64"),
        (_, None, Some(_)) => true,
        ("enum", Some(was), Some(now)) => was.items().iter().any(|value| !now.items().contains(value)),
        ("x-kubernetes-validations", Some(was), Some(now)) => {
            now.items().iter().any(|new| was.items().iter().all(|old| old.get("rule") != new.get("rule")))
        }
        (_, Some(was), Some(now)) if keyword.starts_with("min") => number(now) > number(was),
        (_, Some(was), Some(now)) if keyword.starts_with("max") => number(now) < number(was),
        _ => true,
    }
}

/// The values of an object at a path.
fn at<'n>(node: &'n Node, path: &[&str]) -> Vec<&'n Node> {
    match path.split_first() {
        None => vec![node],
        Some((&EACH, rest)) => node.children().flat_map(|child| at(child, rest)).collect(),
        Some((key, rest)) => node.get(key).map(|child| at(child, rest)).unwrap_or_default(),
    }
}

/// The shallowest first, and a long path by its two ends.
fn fields(paths: &BTreeSet<FieldPath<'_>>) -> String {
    const LONGEST: usize = 5;
    let mut paths =
        Vec::from_iter(paths.iter().map(|path| Vec::from_iter(path.iter().copied().filter(|it| *it != EACH))));
    paths.sort_by_key(|path| (path.first() == Some(&"status"), path.len()));
    let mut shown = Vec::new();
    for path in &paths {
        let name = match path.len() {
            0 => "the whole object".to_owned(),
            1..=LONGEST => format!("`{}`", path.join(".")),
            length => format!("`{}…{}`", path[..2].join("."), path[length - 2..].join(".")),
        };
        // Only the first few are shown, so only those need to differ.
        if shown.len() >= NAMED || !shown.contains(&name) {
            shown.push(name);
        }
    }
    list(shown, NAMED - 1)
}
