//! Seeded edits to the objects of `testdata/cluster/subjects.yaml`.

use serde::Deserialize;
use serde_json::{Map, Value, json};

type Edit = Map<String, Value>;

#[derive(Deserialize)]
struct Subject {
    object: Value,
    edits: Vec<Edit>,
    #[serde(default)]
    drift: Vec<Edit>,
}

pub struct Case {
    pub name: String,
    pub before: Value,
    /// A JSON patch that somebody else applies in between.
    pub drift: Option<Value>,
    pub desired: Value,
}

/// SplitMix64, so that a seed means the same cases whatever happens to other crates.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        &options[self.below(options.len())]
    }
}

pub fn subjects() -> Vec<Value> {
    load().into_iter().map(|subject| subject.object).collect()
}

fn load() -> Vec<Subject> {
    serde_yaml::from_str(include_str!("../../testdata/cluster/subjects.yaml")).unwrap()
}

pub fn generate(seed: u64, count: usize, namespace: &str) -> Vec<Case> {
    let (subjects, mut dice) = (load(), Dice(seed));
    let case = |number: usize| {
        let subject = &subjects[if number.is_multiple_of(4) { 0 } else { dice.below(subjects.len()) }];
        let (before, mut desired) = (subject.object.clone(), subject.object.clone());
        for _ in 0..1 + dice.below(2) {
            match dice.below(2) {
                0 => drop(json_patch::patch(&mut desired, &operations(dice.pick(&subject.edits)))),
                _ => edit_blindly(&mut desired, &mut dice),
            }
        }
        let drifts = !subject.drift.is_empty() && dice.below(3) == 0;
        let drift = drifts.then(|| json!(operations(dice.pick(&subject.drift))));
        let name = format!("case-{number}");
        let [before, desired] = [before, desired].map(|object| named(object, &name, namespace));
        Case { name, before, drift, desired }
    };
    (0..count).map(case).collect()
}

pub fn named(mut object: Value, name: &str, namespace: &str) -> Value {
    json_patch::merge(&mut object, &json!({"metadata": {"name": name, "namespace": namespace}}));
    object
}

fn operations(edit: &Edit) -> json_patch::Patch {
    let operation = |(path, value): (&String, &Value)| match value {
        Value::Null => json!({"op": "remove", "path": path}),
        _ if path.ends_with(|c: char| c.is_ascii_digit()) => json!({"op": "replace", "path": path, "value": value}),
        _ => json!({"op": "add", "path": path, "value": value}),
    };
    serde_json::from_value(edit.iter().map(operation).collect()).unwrap()
}

pub fn pointers(value: &Value, here: &str, found: &mut Vec<String>) {
    let keys =
        value.as_object().into_iter().flatten().map(|(key, child)| (key.replace('~', "~0").replace('/', "~1"), child));
    let indices = value.as_array().into_iter().flatten().enumerate().map(|(index, child)| (index.to_string(), child));
    for (step, child) in keys.chain(indices) {
        found.push(format!("{here}/{step}"));
        pointers(child, &format!("{here}/{step}"), found);
    }
}

/// Removes, changes, reorders or misspells something, with no idea of what it means.
fn edit_blindly(object: &mut Value, dice: &mut Dice) {
    let mut places = Vec::new();
    pointers(object, "", &mut places);
    places.retain(|place| !matches!(place.as_str(), "/apiVersion" | "/kind" | "/metadata"));
    if places.is_empty() {
        return;
    }
    let path = dice.pick(&places).clone();
    let operation = match (dice.below(8), object.pointer(&path).unwrap()) {
        (0..=2, _) => json!({"op": "remove", "path": path}),
        (3, _) => json!({"op": "move", "from": path, "path": format!("{path}z")}),
        (_, Value::Array(items)) => json!({"op": "replace", "path": path, "value": Vec::from_iter(items.iter().rev())}),
        (_, Value::Object(_)) => json!({"op": "replace", "path": path, "value": {}}),
        (_, Value::Number(_)) => {
            json!({"op": "replace", "path": path, "value": dice.pick(&[json!(0), json!(3), json!(-1), json!("3")])})
        }
        _ => {
            json!({"op": "replace", "path": path, "value": dice.pick(&[json!("other"), json!("other"), json!(""), json!("Not OK"), json!(1)])})
        }
    };
    // An element cannot be misspelt, and then this edit is none.
    let _ = json_patch::patch(object, &[serde_json::from_value(operation).unwrap()]);
}
