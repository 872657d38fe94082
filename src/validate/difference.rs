//! The fields in which two objects differ.

use rustc_hash::FxHashMap;

use super::tree::Lookup;
use crate::schema::{Schema, Shape};
use crate::yaml::{Node, Path, Step};

#[derive(Clone, Debug)]
pub struct Difference {
    pub path: Path,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

/// Named elements are compared by name; a change of their order is one difference, between lists of the names.
pub fn differences(before: &Node, after: &Node, schema: &Schema) -> Vec<Difference> {
    let mut walk = Walk::default();
    walk.compare(Some(before), Some(after), schema);
    walk.found
}

#[derive(Default)]
struct Walk {
    path: Path,
    found: Vec<Difference>,
}

impl Walk {
    fn note(&mut self, before: Option<&Node>, after: Option<&Node>) {
        self.found.push(Difference { path: self.path.clone(), before: before.cloned(), after: after.cloned() });
    }

    fn enter(&mut self, step: Step, before: Option<&Node>, after: Option<&Node>, schema: &Schema) {
        self.path.0.push(step);
        self.compare(before, after, schema);
        self.path.0.pop();
    }

    fn compare(&mut self, before: Option<&Node>, after: Option<&Node>, schema: &Schema) {
        match (before, after) {
            _ if before == after => {}
            (Some(old), Some(new)) if old.is_map() && new.is_map() => self.maps(old, new, schema),
            (Some(old), Some(new)) if old.is_list() && new.is_list() => self.lists(old, new, schema),
            // The first label or variable is reported as any later one would be.
            (Some(only), None) | (None, Some(only)) if !only.is_blank() && !only.is_scalar() => {
                let nothing = Node::null(only.origin);
                let (old, new) = (before.unwrap_or(&nothing), after.unwrap_or(&nothing));
                match schema.shape {
                    Shape::Map(_) if only.is_map() => self.maps(old, new, schema),
                    Shape::List(_) if only.is_list() && named(only, schema).is_some() => self.lists(old, new, schema),
                    _ => self.note(before, after),
                }
            }
            _ => self.note(before, after),
        }
    }

    fn maps(&mut self, old: &Node, new: &Node, schema: &Schema) {
        let (in_old, in_new) = (Lookup::of(old), Lookup::of(new));
        let added = new.entries().iter().filter(|entry| in_old.get(&entry.key).is_none());
        let mut keys: Vec<_> = old.entries().iter().chain(added).map(|entry| &entry.key).collect();
        keys.sort_unstable();
        for key in keys {
            self.enter(Step::Key(key.clone()), in_old.get(key), in_new.get(key), schema.child(key));
        }
    }

    fn lists(&mut self, old: &Node, new: &Node, schema: &Schema) {
        let (Some(in_old), Some(in_new)) = (named(old, schema), named(new, schema)) else {
            if old.items().len() != new.items().len() || !old.items().iter().chain(new.items()).all(Node::is_map) {
                return self.note(Some(old), Some(new));
            }
            for (index, (old, new)) in old.items().iter().zip(new.items()).enumerate() {
                self.enter(schema.step_to(new, index), Some(old), Some(new), schema.item());
            }
            return;
        };
        let steps = |list: &Node| {
            list.items().iter().enumerate().map(|(index, item)| schema.step_to(item, index)).collect::<Vec<_>>()
        };
        let (old_steps, new_steps) = (steps(old), steps(new));
        for step in new_steps.iter().chain(old_steps.iter().filter(|step| !in_new.contains_key(step))) {
            self.enter(step.clone(), in_old.get(step).copied(), in_new.get(step).copied(), schema.item());
        }
        let order = |steps: Vec<Step>, list: &Node| {
            let shared = steps.into_iter().filter(|step| in_old.contains_key(step) && in_new.contains_key(step));
            let name = |step| Node::string(Path(vec![step]).to_string().trim_matches(['[', ']']), list.origin);
            Node::list(shared.map(name).collect(), list.origin)
        };
        let (old_order, new_order) = (order(old_steps, old), order(new_steps, new));
        if old_order != new_order {
            self.note(Some(&old_order), Some(&new_order));
        }
    }
}

/// The elements by their step, if each is a map with a name or key of its own.
fn named<'a>(list: &'a Node, schema: &Schema) -> Option<FxHashMap<Step, &'a Node>> {
    let mut found = FxHashMap::default();
    for (index, element) in list.items().iter().enumerate() {
        let step = schema.step_to(element, index);
        let has_key = element.is_map() && matches!(&step, Step::Item(item) if !item.keys.is_empty());
        if !has_key || found.insert(step, element).is_some() {
            return None;
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn names_each_changed_field_once() {
        let before = node("{env: [{name: A, value: a}, {name: B}], args: [x, y], same: 1}");
        let after = node("{same: 1, args: [y, x], env: [{name: C}, {name: B}, {name: A, value: b}]}");
        let paths: Vec<String> =
            differences(&before, &after, &Schema::default()).iter().map(|found| found.path.to_string()).collect();
        assert_eq!(paths, ["args", "env[name=C]", "env[name=A].value", "env"]);
    }
}
