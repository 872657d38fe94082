//! Which of a CRD's CEL rules apply to a value, and what it means that one fails.

use super::Place;
use super::budget::Budget;
use super::cel::{self, Verdict};
use crate::validate::tree::{holds_template, is_true};
use crate::validate::{Action, ApplyProblem};
use crate::yaml::{Node, Step};

pub struct Rules<'a> {
    budget: &'a mut Budget,
    pub problems: Vec<ApplyProblem>,
    /// A rule could not be evaluated.
    pub is_incomplete: bool,
}

impl<'a> Rules<'a> {
    pub fn new(budget: &'a mut Budget) -> Self {
        Self { budget, problems: Vec::new(), is_incomplete: false }
    }

    pub fn check(&mut self, place: &Place, is_in_unchanged: bool) {
        if place.node.is_null() {
            return;
        }
        let is_unchanged = is_in_unchanged || place.is_unchanged();
        place.for_each_child(&mut |child| self.check(child, is_unchanged));

        let old = place.old.filter(|old| !old.is_null());
        let mut values = None;
        for rule in place.schema.items_at(&["x-kubernetes-validations"]) {
            let source = rule.text_at(&["rule"]);
            let (is_transition, is_optional) = (source.contains("oldSelf"), is_true(rule, &["optionalOldSelf"]));
            // A value that has not changed may break a rule, unless the rule is about changes.
            let applies = if is_transition { old.is_some() || is_optional } else { !is_unchanged };
            if !applies {
                continue;
            }
            let [own, earlier] = values.get_or_insert_with(|| {
                let is_resource = place.trail.is_start();
                let mut typed = |node| cel::Input::of(node, place.schema, is_resource, self.budget);
                [Some(place.node), old].map(|node| node.filter(|node| !holds_template(node)).and_then(&mut typed))
            });
            let earlier = match earlier {
                _ if !is_transition => Some(None),
                Some(earlier) => Some(Some(&*earlier)),
                None => old.is_none().then_some(None),
            };
            let verdict = match own.as_ref().zip(earlier) {
                Some((own, earlier)) => cel::evaluate(source, own, earlier, is_optional, self.budget),
                None => Verdict::Unknown,
            };
            let cause = match verdict {
                Verdict::Holds => continue,
                Verdict::Broken if !reads_what_the_server_writes(place, source) => None,
                Verdict::Fails(cause) if !reads_what_the_server_writes(place, source) => Some(cause),
                _ => {
                    self.is_incomplete |= !is_unchanged;
                    continue;
                }
            };
            let action = if is_transition && old.is_some() { Action::Recreate } else { Action::Invalid };
            self.problems.push(problem(place, rule, action, cause));
        }
    }
}

fn reads_what_the_server_writes(place: &Place, source: &str) -> bool {
    let is_unnamed = place.node.at(&["metadata", "name"]).is_none();
    place.trail.is_start() && (source.contains("status") || is_unnamed && source.contains("metadata"))
}

/// `messageExpression` is never evaluated, since it can quote any value.
fn problem(place: &Place, rule: &Node, action: Action, cause: Option<&str>) -> ApplyProblem {
    let mut path = place.trail.path();
    if cause.is_none() {
        path.0.extend(field_path(rule.text_at(&["fieldPath"])).into_iter().flatten().map(Step::key));
    }
    let words = Some(rule.text_at(&["message"])).filter(|message| !message.is_empty());
    let words = words.unwrap_or(rule.text_at(&["rule"])).split_whitespace().collect::<Vec<_>>().join(" ");
    let subject = if path.0.is_empty() { "it " } else { "" };
    ApplyProblem {
        help: cause.map(|cause| format!("The rule {cause}, and the server counts that as a failure.")),
        ..ApplyProblem::new(action, path, format!("{subject}breaks a rule of its CRD: {words}"))
    }
}

/// The keys of a rule's `fieldPath`, such as `.labels['app.kubernetes.io/name']`.
pub fn field_path(mut path: &str) -> Option<Vec<&str>> {
    let mut keys = Vec::new();
    while !path.is_empty() {
        let (key, rest) = match path.strip_prefix('.') {
            Some(rest) => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
            None => path.strip_prefix("['")?.split_once("']")?,
        };
        keys.push(key);
        path = rest;
    }
    Some(keys)
}
