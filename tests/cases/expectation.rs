//! What a case expects. testdata/change/README.md explains the keys.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Outcome, text};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expectation {
    why: String,
    exit: i32,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub removed: Vec<String>,
    findings: Option<Vec<Entry>>,
    changes: Option<Vec<Entry>>,
    unchecked: Option<BTreeSet<String>>,
    tick: Option<bool>,
    routine: Option<bool>,
    max_bytes: Option<usize>,
    #[serde(default)]
    targets: BTreeMap<String, usize>,
    #[serde(default)]
    shows: Vec<String>,
    #[serde(default)]
    unfolded: Vec<String>,
    #[serde(default)]
    pub hides: Vec<String>,
}

/// A finding or a change.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    rule: Option<String>,
    severity: Option<String>,
    action: Option<String>,
    kind: Option<String>,
    namespace: Option<String>,
    name: Option<String>,
    at: Vec<String>,
    shows: Vec<String>,
    optional: bool,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Entry {
    fn fits(&self, got: &Value) -> bool {
        let Self { rule, severity, action, kind, namespace, name, .. } = self;
        let fields = [
            ("rule", rule),
            ("severity", severity),
            ("action", action),
            ("kind", kind),
            ("namespace", namespace),
            ("name", name),
        ];
        for (field, wanted) in fields {
            if wanted.as_ref().is_some_and(|wanted| !wanted.split('|').any(|choice| got[field] == choice)) {
                return false;
            }
        }
        let has_place = |place: &String| {
            list(&got["locations"])
                .iter()
                .any(|at| at["file"] == *place || *place == format!("{}:{}", text(&at["file"]), at["line"]))
        };
        self.at.iter().all(has_place) && self.shows.iter().all(|shown| format!("{got:#}").contains(shown))
    }
}

/// Each wanted entry takes one of `got`, and nothing may be left over.
fn claim(wanted: &[Entry], mut got: Vec<&Value>, problems: &mut Vec<String>) {
    for entry in wanted {
        match got.iter().position(|it| entry.fits(it)) {
            Some(position) => drop(got.remove(position)),
            None if entry.optional => {}
            None => problems.push(format!("missing {entry:?}")),
        }
    }
    problems.extend(got.iter().map(|it| format!("unexpected {it}")));
}

impl Expectation {
    pub fn problems(&self, outcome: &Outcome, comment: &Outcome) -> Vec<String> {
        let (report, mut problems) = (outcome.json(), Vec::new());
        if let Some(findings) = &self.findings {
            let new = list(&report["findings"]).iter().filter(|it| it["existing"] == false);
            claim(findings, new.collect(), &mut problems);
        }
        if let Some(changes) = &self.changes {
            claim(changes, list(&report["changes"]).iter().collect(), &mut problems);
        }
        let unchecked = BTreeSet::from_iter(list(&report["unchecked"]).iter().map(|it| text(&it["path"]).to_owned()));
        if self.unchecked.as_ref().is_some_and(|wanted| *wanted != unchecked) {
            problems.push(format!("not checked: {unchecked:?}"));
        }
        let verdict = comment.stdout.lines().next().unwrap_or_default();
        if self.tick.is_some_and(|tick| tick != verdict.contains('✅')) {
            problems.push(format!("the verdict is {verdict}"));
        }
        if self.routine.is_some_and(|routine| report["routine"] != routine) {
            problems.push(format!("routine is {}", report["routine"]));
        }
        if self.max_bytes.is_some_and(|most| comment.stdout.len() > most) {
            problems.push(format!("the comment has {} bytes", comment.stdout.len()));
        }
        for (status, count) in &self.targets {
            let found = list(&report["targets"]).iter().filter(|it| it["status"] == *status).count();
            if found != *count {
                problems.push(format!("{found} targets are {status}"));
            }
        }
        for shown in &self.shows {
            if !outcome.stdout.contains(shown) {
                problems.push(format!("does not show {shown}"));
            }
        }
        let top = comment.stdout.split("<details").next().unwrap_or_default();
        for shown in self.unfolded.iter().filter(|shown| !top.contains(*shown)) {
            problems.push(format!("has no {shown} above the fold"));
        }
        if outcome.status != self.exit {
            problems.push(format!("exit {}", outcome.status));
        }
        if !problems.is_empty() {
            problems.push(format!("why: {}", self.why));
        }
        problems
    }
}
