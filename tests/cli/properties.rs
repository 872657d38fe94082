//! Seeded property tests on generated sibling patches.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::support::{Repo, text};

/// A field of the Deployment below: its way from the pod spec, where `list/name` is a keyed element.
const FIELDS: [&str; 9] = [
    "priorityClassName",
    "nodeSelector.disk",
    "nodeSelector.zone",
    "containers/app.workingDir",
    "containers/app.env/MODE.value",
    "containers/app.env/REGION.value",
    "containers/app.resources.limits.memory",
    "containers/proxy.workingDir",
    "containers/proxy.env/MODE.value",
];

fn deployment(pod: Value) -> Value {
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": {"template": {"spec": pod}}})
}

fn base() -> Value {
    let container = |name: &str| {
        let env = json!([{"name": "MODE", "value": "base"}, {"name": "REGION", "value": "base"}]);
        json!({"name": name, "image": name, "workingDir": "base", "env": env, "resources": {"limits": {"memory": "base", "cpu": "1"}}})
    };
    deployment(
        json!({"priorityClassName": "base", "nodeSelector": {"disk": "base", "zone": "base"}, "containers": [container("app"), container("proxy")]}),
    )
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Set,
    /// Deletes this many levels above the field.
    Delete(usize),
    /// Replaces the map that holds the field with one that has only the field.
    Replace,
}

#[derive(Clone, Copy, Debug)]
struct Edit {
    field: usize,
    operation: Operation,
    /// Patches that pick the same number write the same value.
    value: u8,
    as_json: bool,
}

impl Edit {
    fn steps(&self) -> Vec<&'static str> {
        let steps: Vec<&str> = FIELDS[self.field].split('.').collect();
        let up = if let Operation::Delete(up) = self.operation { up.min(steps.len() - 1) } else { 0 };
        steps[..steps.len() - up].to_vec()
    }

    fn value(&self) -> String {
        format!("value-{}", self.value)
    }

    /// `$patch: replace` is ignored on a list's element, and on the pod spec it would take everything.
    fn replaces(&self) -> bool {
        self.operation == Operation::Replace
            && self.steps().iter().rev().nth(1).is_some_and(|parent| !parent.contains('/'))
    }

    fn deletes(&self) -> bool {
        matches!(self.operation, Operation::Delete(_))
    }

    /// The steps to all that it may change.
    fn extent(&self) -> Vec<&'static str> {
        self.steps()[..self.steps().len() - usize::from(self.replaces())].to_vec()
    }

    fn merge_patch(&self) -> Value {
        let steps = self.steps();
        let mut value = match steps.last() {
            Some(last) if self.deletes() && last.contains('/') => json!({"$patch": "delete"}),
            _ if self.deletes() => Value::Null,
            _ => json!(self.value()),
        };
        for (depth, step) in steps.iter().rev().enumerate() {
            value = match step.split_once('/') {
                Some((list, name)) => {
                    value["name"] = json!(name);
                    json!({list: [value]})
                }
                None if depth == 0 && self.replaces() => json!({*step: value, "$patch": "replace"}),
                None => json!({*step: value}),
            };
        }
        deployment(value)
    }

    /// Its indices are those of `current`, and tests say that they are meant.
    fn json_patch(&self, current: &Value) -> Option<Value> {
        let (mut pointer, mut operations) = ("/spec/template/spec".to_owned(), Vec::new());
        for step in self.extent() {
            let (key, name) = step.split_once('/').unwrap_or((step, ""));
            pointer = format!("{pointer}/{key}");
            if !name.is_empty() {
                let index =
                    current.pointer(&pointer)?.as_array()?.iter().position(|element| element["name"] == name)?;
                pointer = format!("{pointer}/{index}");
                operations.push(json!({"op": "test", "path": format!("{pointer}/name"), "value": name}));
            }
        }
        current.pointer(&pointer)?;
        let value = if self.replaces() { json!({*self.steps().last()?: self.value()}) } else { json!(self.value()) };
        operations.push(if self.deletes() {
            json!({"op": "remove", "path": pointer})
        } else {
            json!({"op": "replace", "path": pointer, "value": value})
        });
        Some(json!(operations))
    }

    /// Whether the resource still shows what this edit asked for.
    fn holds_in(&self, resource: &Value) -> bool {
        let found = self.steps().iter().try_fold(&resource["spec"]["template"]["spec"], |node, step| {
            match step.split_once('/') {
                Some((list, name)) => node.get(list)?.as_array()?.iter().find(|element| element["name"] == name),
                None => node.get(step),
            }
        });
        if self.deletes() { found.is_none() } else { found == Some(&json!(self.value())) }
    }
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let operation = prop_oneof![4 => Just(Operation::Set), 2 => (0..3usize).prop_map(Operation::Delete), 1 => Just(Operation::Replace)];
    let edit = (0..FIELDS.len(), operation, 0..3u8, any::<bool>())
        .prop_map(|(field, operation, value, as_json)| Edit { field, operation, value, as_json });
    prop::collection::vec(edit, 2..5)
}

fn for_generated_edits(cases: u32, test: impl Fn(Vec<Edit>) -> Result<(), TestCaseError>) {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha)).run(&edits(), test).unwrap();
}

/// Lists the patches in the kustomization and renders it.
fn apply(repo: &Repo, patches: &[Value]) -> Value {
    let entries = patches.iter().enumerate().map(|(number, patch)| {
        repo.write(&format!("{number}.json"), format!("{patch:#}"));
        json!({"path": format!("{number}.json"), "target": patch.is_array().then(|| json!({"kind": "Deployment"}))})
    });
    repo.write("base.json", base().to_string());
    repo.write(
        "kustomization.yaml",
        json!({"resources": ["base.json"], "patches": entries.collect::<Vec<_>>()}).to_string(),
    );
    let built = repo.run("build");
    serde_yaml::from_str(&built.stdout).ok().filter(|_| built.status == 0).unwrap_or_else(|| panic!("{built:?}"))
}

#[test]
fn lost_writes_are_always_reported_and_separate_fields_never() {
    let (losses, separate) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    for_generated_edits(200, |edits| {
        let repo = Repo::new("");
        let (mut patches, mut states) = (Vec::new(), vec![base()]);
        for edit in &edits {
            patches.push(
                edit.json_patch(&states[patches.len()]).filter(|_| edit.as_json).unwrap_or_else(|| edit.merge_patch()),
            );
            states.push(apply(&repo, &patches));
        }
        let clashes = repo.check("").each("findings", |it| {
            let is_clash =
                ["conflicting-patches", "delete-clash", "double-delete", "replace-clash"].contains(&text(&it["rule"]));
            if is_clash {
                format!("{} {}", it["locations"][0]["file"], it["locations"][1]["file"])
            } else {
                String::new()
            }
        });
        for (second, _) in edits.iter().enumerate() {
            let undoes =
                |first: &usize| edits[*first].holds_in(&states[second]) && !edits[*first].holds_in(&states[second + 1]);
            // Where several patches had made the same write, one finding stands for them all.
            let is_reported = |first: usize| clashes.contains(&format!("\"{second}.json\" \"{first}.json\""));
            if (0..second).any(|first| undoes(&first)) {
                losses.set(losses.get() + 1);
                prop_assert!((0..second).any(is_reported), "patch {second} undoes another: {clashes:?}");
            }
        }
        let overlap = |a: &Edit, b: &Edit| a.extent().iter().zip(b.extent()).all(|(a, b)| *a == b);
        if !edits.iter().enumerate().any(|(number, a)| edits[..number].iter().any(|b| overlap(a, b))) {
            separate.set(separate.get() + 1);
            prop_assert!(clashes.iter().all(String::is_empty), "{clashes:?}");
        }
        Ok(())
    });
    assert!(losses.get() > 40 && separate.get() > 40, "{losses:?} {separate:?}");
}

fn with_keyed_lists_sorted(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => {
            *items = items.drain(..).map(with_keyed_lists_sorted).collect();
            items.sort_by_key(|item| item["name"].to_string());
        }
        Value::Object(map) => map.values_mut().for_each(|child| *child = with_keyed_lists_sorted(child.take())),
        _ => {}
    }
    value
}

#[test]
fn a_merged_patch_does_what_the_patches_do_in_turn() {
    let merged_count = std::cell::Cell::new(0);
    for_generated_edits(200, |edits| {
        let (repo, patches) = (Repo::new(""), edits.iter().map(Edit::merge_patch).collect::<Vec<_>>());
        let in_turn = apply(&repo, &patches);
        let files: Vec<String> = (0..patches.len()).map(|number| format!("{number}.json")).collect();
        let merged = repo.run(&format!("merge {}", files.join(" ")));
        if merged.status != 0 {
            prop_assert_eq!((merged.status, repo.check("").status), (1, 1), "{:?}", merged);
            return Ok(());
        }
        merged_count.set(merged_count.get() + 1);
        let at_once = apply(&repo, &[serde_yaml::from_str(&merged.stdout).unwrap()]);
        prop_assert_eq!(with_keyed_lists_sorted(at_once), with_keyed_lists_sorted(in_turn));
        Ok(())
    });
    assert!(merged_count.get() > 80, "{merged_count:?}");
}
