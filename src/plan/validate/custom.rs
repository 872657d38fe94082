//! Custom resources, by the schema in their CRD.

use regex::Regex;
use rustc_hash::FxHashSet;

use super::cel;
use super::field::{Field, Problems};
use crate::plan::tree::holds_template;
use crate::plan::{Action, ApplyProblem};
use crate::schema::{Constraints, ListType};
use crate::yaml::{self, Node, Number, Step};

/// Returns whether a rule had to be skipped.
pub(super) fn check(place: &Field, old: Option<&Node>, problems: &mut Problems) -> bool {
    // The server lets a value pass that has not changed, even if the schema now refuses it.
    let Some(constraints) =
        place.schema.constraints.as_deref().filter(|_| old != Some(place.node) && !place.node.is_null())
    else {
        return false;
    };
    problems.allowed_value(place);
    bounds(place, constraints, problems);
    for field in constraints
        .list("required")
        .iter()
        .filter(|field| place.node.is_map() && place.node.get(field.text()).is_none())
    {
        problems.refuse_if(
            field.text() != "status" || !place.path.0.is_empty(),
            &place.key(field.text()),
            "is required",
        );
    }
    if let (Some(text), Some(pattern)) = (place.node.as_str(), constraints.get("pattern")) {
        let is_mismatch = Regex::new(pattern.text()).is_ok_and(|pattern| !pattern.is_match(text));
        problems.refuse_if(is_mismatch, place, format!("must match {}", pattern.text()));
    }
    let mut skipped = false;
    let mut seen = FxHashSet::default();
    for child in place.children() {
        let counterpart = match (child.path.0.last(), &place.schema.list_type) {
            (Some(Step::Key(key)), _) => old.and_then(|old| old.get(key)),
            (Some(Step::Item(item)), ListType::Map(_)) => old.and_then(|old| item.find(old)),
            _ => old.and_then(|old| old.items().iter().find(|item| *item == child.node)),
        };
        if !matches!(place.schema.list_type, ListType::Atomic) {
            problems.refuse_if(!seen.insert(child.path.0.last().cloned()), &child, "is listed twice");
        }
        skipped |= check(&child, counterpart, problems);
    }
    constraints
        .list("x-kubernetes-validations")
        .iter()
        .fold(skipped, |skipped, rule| !evaluate(rule, place, old, problems) | skipped)
}

fn number(node: &Node) -> Option<f64> {
    Some(match node.as_scalar()?.number()? {
        Number::Int(int) => int as f64,
        Number::Float(float) => float,
    })
}

fn bounds(place: &Field, constraints: &Constraints, problems: &mut Problems) {
    let node = place.node;
    let (measure, keywords, verb, unit) = match (number(node), node.as_str()) {
        (Some(number), _) => (number, ["minimum", "maximum"], "be", ""),
        (_, Some(text)) => (text.chars().count() as f64, ["minLength", "maxLength"], "have", " characters"),
        _ if node.is_list() => (node.items().len() as f64, ["minItems", "maxItems"], "have", " elements"),
        _ => (node.entries().len() as f64, ["minProperties", "maxProperties"], "have", " keys"),
    };
    let sides =
        [(1.0, "exclusiveMinimum", "at least", "more than"), (-1.0, "exclusiveMaximum", "at most", "less than")];
    for (keyword, (sign, exclusive, inclusive_words, exclusive_words)) in keywords.into_iter().zip(sides) {
        let Some(bound) = constraints.get(keyword).and_then(number) else { continue };
        let (margin, is_exclusive) = (sign * (measure - bound), unit.is_empty() && constraints.is_set(exclusive));
        let words = if is_exclusive { exclusive_words } else { inclusive_words };
        problems.refuse_if(
            margin < 0.0 || (is_exclusive && margin == 0.0),
            place,
            format!("must {verb} {words} {bound}{unit}"),
        );
    }
}

/// Returns whether the rule could be judged.
fn evaluate(rule: &Node, place: &Field, old: Option<&Node>, problems: &mut Problems) -> bool {
    let source = rule.text_at(&["rule"]);
    let is_transition = source.contains("oldSelf");
    if is_transition && old.is_none() && rule.get("optionalOldSelf").is_none() {
        return true;
    }
    if holds_template(place.node) || old.is_some_and(holds_template) || rule.get("optionalOldSelf").is_some() {
        return false;
    }
    let holds = cel::evaluate(source, &yaml::to_json(place.node), old.map(yaml::to_json).as_ref());
    if holds == Some(false) {
        let words = rule.get("message").map_or(source, Node::text).split_whitespace().collect::<Vec<_>>().join(" ");
        let action = if is_transition { Action::Recreate } else { Action::Invalid };
        let subject = if place.path.0.is_empty() { "it " } else { "" };
        problems.0.push(ApplyProblem::new(
            action,
            place.path.clone(),
            format!("{subject}breaks a rule of its CRD: {words}"),
        ));
    }
    holds.is_some()
}
