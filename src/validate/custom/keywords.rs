//! The keywords of OpenAPI with which a CRD limits a value.

use super::budget::{BYTES_OF_STEP, Budget};
use super::{Place, formats, is_embedded, pattern};
use crate::schema::Schema;
use crate::validate::field::{Field, Problems};
use crate::validate::tree::{holds_template, is_templated, is_true};
use crate::validate::{ApplyProblem, ProblemKind};
use crate::yaml::{Node, Number};

pub struct Keywords<'a> {
    /// Without one, no pattern is compiled.
    budget: Option<&'a mut Budget>,
    pub problems: Vec<ApplyProblem>,
    /// Something could not be judged.
    pub is_incomplete: bool,
    /// A value is missing, too large, or of the wrong type, format or choice.
    pub is_malformed: bool,
}

impl<'a> Keywords<'a> {
    pub fn new(budget: Option<&'a mut Budget>) -> Self {
        Self { budget, problems: Vec::new(), is_incomplete: false, is_malformed: false }
    }

    pub fn check(&mut self, place: &Place) {
        // The server lets a value pass that has not changed, even if the schema now refuses it.
        let takes_default = place.node.is_null() && place.schema.get("default").is_some();
        if place.is_unchanged() || is_templated(place.node.text()) || takes_default {
            return;
        }
        // Alternatives visit one value many times.
        let steps = 1 + place.node.text().len() / BYTES_OF_STEP + place.node.items().len() + place.node.entries().len();
        let lists = ["enum", "required"].map(|keyword| place.schema.items_at(&[keyword]).len());
        if self.budget.as_mut().is_some_and(|budget| budget.spend(steps + lists[0] + lists[1]).is_none()) {
            self.is_incomplete = true;
            return;
        }
        if let Some(expected) = expected_type(place.node, place.schema) {
            self.is_malformed = true;
            return self.refuse(place, format!("must be {expected}, not {}", place.node.shape()));
        }
        self.choice(place);
        if place.node.is_null() {
            return;
        }
        self.bounds(place);
        if let Some(text) = place.node.as_str() {
            self.text(place, text);
        } else if let Some(number) = number(place.node) {
            self.number(place, number);
        } else if place.node.is_map() {
            self.required(place);
        }
        place.for_each_child(&mut |child| self.check(child));
        self.alternatives(place);
    }

    fn refuse(&mut self, place: &Place, message: impl Into<String>) {
        self.problems.push(refusal(place, message));
    }

    fn choice(&mut self, place: &Place) {
        let allowed = place.schema.items_at(&["enum"]);
        let is_same = |it: &Node| it == place.node || number(it).is_some_and(|it| number(place.node) == Some(it));
        if allowed.is_empty() || allowed.iter().any(is_same) || holds_template(place.node) {
            return;
        }
        if allowed.iter().any(holds_template) {
            self.is_incomplete = true;
            return;
        }
        self.is_malformed = true;
        if place.node.is_null() || !place.node.is_scalar() {
            self.refuse(place, "must be one of the values that its CRD lists");
        } else {
            let (schema, mut problems) =
                (Schema { allowed: allowed.to_vec(), ..Schema::default() }, Problems::default());
            problems.allowed_value(&Field::root(place.node, &schema));
            self.problems.extend(problems.0.into_iter().map(|it| ApplyProblem { path: place.trail.path(), ..it }));
        }
    }

    fn required(&mut self, place: &Place) {
        let implied = if is_embedded(place.schema) { &["apiVersion", "kind"][..] } else { &[] };
        let listed = place.schema.items_at(&["required"]).iter().map(Node::text).filter(|key| !implied.contains(key));
        for key in listed.chain(implied.iter().copied()) {
            let is_excused = || {
                (key == "status" && place.trail.is_start())
                    || is_templated(key)
                    || place.node.entries().iter().any(|entry| is_templated(&entry.key))
            };
            if place.node.get(key).is_none() && !is_excused() {
                self.is_malformed = true;
                self.problems.push(ApplyProblem::invalid(place.trail.key(key).path(), "is required"));
            }
        }
    }

    fn bounds(&mut self, place: &Place) {
        let node = place.node;
        let (measure, keywords, verb, unit) = match (number(node), node.as_str()) {
            (Some(number), _) => (number, ["minimum", "maximum"], "be", ""),
            (_, Some(text)) => (text.chars().count() as f64, ["minLength", "maxLength"], "have", " characters"),
            _ if node.is_list() => (node.items().len() as f64, ["minItems", "maxItems"], "have", " elements"),
            _ if node.is_map() => (node.entries().len() as f64, ["minProperties", "maxProperties"], "have", " keys"),
            _ => return,
        };
        let sides =
            [(1.0, "exclusiveMinimum", "at least", "more than"), (-1.0, "exclusiveMaximum", "at most", "less than")];
        for (keyword, (sign, exclusive, inclusive_words, exclusive_words)) in keywords.into_iter().zip(sides) {
            let Some(bound) = place.schema.get(keyword).and_then(number) else { continue };
            let margin = sign * (measure - bound);
            let is_exclusive = unit.is_empty() && is_true(place.schema, &[exclusive]);
            if margin < 0.0 || (is_exclusive && margin == 0.0) {
                let words = if is_exclusive { exclusive_words } else { inclusive_words };
                let is_too_long = sign < 0.0 && !unit.is_empty();
                self.is_malformed |= is_too_long;
                let kind = if is_too_long { ProblemKind::TooLong } else { ProblemKind::Refusal };
                self.problems.push(refusal(place, format!("must {verb} {words} {bound}{unit}")).of_kind(kind));
            }
        }
    }

    fn number(&mut self, place: &Place, value: f64) {
        if let Some(factor) = place.schema.get("multipleOf").and_then(number).filter(|factor| *factor > 0.0) {
            let times = value / factor;
            if (times - times.round()).abs() > 1e-9 * times.abs().max(1.0) {
                self.refuse(place, format!("must be a multiple of {factor}"));
            }
        }
    }

    fn text(&mut self, place: &Place, text: &str) {
        if let Some(source) = place.schema.get("pattern").and_then(Node::as_str) {
            let budget = self.budget.as_deref_mut().filter(|_| !source.contains("${"));
            match budget.and_then(|budget| pattern::compiled(source, text, budget)) {
                Some(pattern) if pattern.is_match(text) => {}
                Some(_) => self.refuse(place, format!("must match {source}")),
                None => self.is_incomplete = true,
            }
        }
        if let Some(expected) = formats::expectation(place.schema.text_at(&["format"]), text) {
            self.is_malformed = true;
            self.refuse(place, format!("must be {expected}"));
        }
    }

    /// Whether the value fits `schema`; `None` if that cannot be told.
    fn fits(&mut self, place: &Place, schema: &Node) -> Option<bool> {
        let mut trial = Keywords::new(self.budget.as_deref_mut());
        trial.check(&Place { schema, old: None, ..*place });
        if !trial.problems.is_empty() {
            return Some(false);
        }
        self.is_incomplete |= trial.is_incomplete;
        let is_about_values = schema.entries().iter().any(|entry| entry.key != "required");
        let is_templated = if is_about_values {
            holds_template(place.node)
        } else {
            place.node.entries().iter().any(|entry| is_templated(&entry.key))
        };
        // The status is not known, and is taken to be whatever the schema asks for.
        let is_about_status = place.trail.is_start() && mentions_status(schema);
        (!trial.is_incomplete && !is_templated && !is_about_status).then_some(true)
    }

    fn alternatives(&mut self, place: &Place) {
        for schema in place.schema.items_at(&["allOf"]) {
            self.check(&Place { schema, ..*place });
        }
        let any_of = place.schema.items_at(&["anyOf"]);
        if !any_of.is_empty() && any_of.iter().all(|schema| self.fits(place, schema) == Some(false)) {
            self.refuse(place, demand("at least one", "anyOf", any_of));
        }
        let one_of = place.schema.items_at(&["oneOf"]);
        if !one_of.is_empty() {
            let fits: Vec<Option<bool>> = one_of.iter().map(|schema| self.fits(place, schema)).collect();
            if fits.iter().all(|fits| *fits == Some(false)) || fits.iter().filter(|it| **it == Some(true)).count() > 1 {
                self.refuse(place, demand("exactly one", "oneOf", one_of));
            }
        }
        if let Some(schema) = place.schema.get("not").filter(|schema| schema.is_map())
            && self.fits(place, schema) == Some(true)
        {
            match required_fields(schema) {
                Some(fields) => self.refuse(place, format!("may not have {fields}")),
                None => self.refuse(place, "has a form that its CRD rules out with `not`"),
            }
        }
    }
}

fn refusal(place: &Place, message: impl Into<String>) -> ApplyProblem {
    let subject = if place.trail.is_start() { "it " } else { "" };
    ApplyProblem::invalid(place.trail.path(), format!("{subject}{}", message.into()))
}

fn mentions_status(schema: &Node) -> bool {
    let mut found = false;
    schema.walk(&mut |node| found |= node.text() == "status" || node.get("status").is_some());
    found
}

fn demand(count: &str, keyword: &str, alternatives: &[Node]) -> String {
    match alternatives.iter().map(required_fields).collect::<Option<Vec<_>>>() {
        Some(fields) => format!("must have {count} of: {}", fields.join(", ")),
        None => format!("must fit {count} of the forms that its CRD lists under `{keyword}`"),
    }
}

/// The fields that a schema requires, if it asks for nothing else.
fn required_fields(schema: &Node) -> Option<String> {
    let is_idle = |properties: &Node| properties.children().all(Node::is_blank);
    let asks_no_more =
        schema.entries().iter().all(|it| it.key == "required" || it.key == "properties" && is_idle(&it.value));
    let fields: Vec<&str> = schema.items_at(&["required"]).iter().map(Node::text).collect();
    (asks_no_more && !fields.is_empty()).then(|| fields.join(" with "))
}

pub fn number(node: &Node) -> Option<f64> {
    Some(match node.as_scalar()?.number()? {
        Number::Int(int) => int as f64,
        Number::Float(float) => float,
    })
}

/// What the value should have been, if it is not.
fn expected_type(node: &Node, schema: &Node) -> Option<&'static str> {
    let is_integer = || number(node).is_some_and(|number| number.fract() == 0.0);
    let (fits, expected) = match schema.text_at(&["type"]) {
        _ if node.is_null() && is_true(schema, &["nullable"]) => return None,
        _ if is_true(schema, &["x-kubernetes-int-or-string"]) => {
            (is_integer() || node.as_str().is_some(), "an integer or a string")
        }
        "string" => (node.as_str().is_some(), "a string"),
        "integer" => (is_integer(), "an integer"),
        "number" => (number(node).is_some(), "a number"),
        "boolean" => (node.as_bool().is_some(), "true or false"),
        "array" => (node.is_list(), "a list"),
        "object" => (node.is_map(), "a map"),
        _ => return None,
    };
    (!fits).then_some(expected)
}
