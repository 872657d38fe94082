//! Unknown fields and wrong types in a manifest as it is written.

use super::field::Field;
use super::quantity::Quantity;
use super::tree::is_templated;
use super::{ApplyProblem, Correction, ProblemKind, ageing, slip};
use crate::schema::{Presence, Schema, Shape, Version};
use crate::text::{decode_base64, may_be_placeholder};
use crate::yaml::{Entry, Kind, Node, Step, Style};

/// The keys that only wrap a pod, and across which fields are most often misplaced.
const WRAPPERS: [&str; 4] = ["spec", "jobTemplate", "template", "containers"];

/// A field that `live` has is known to its cluster. `version` is that of the cluster, if it was stated.
pub fn check_structure(
    manifest: &Node,
    live: Option<&Node>,
    schema: &Schema,
    version: Option<Version>,
) -> Vec<ApplyProblem> {
    if is_well_formed(manifest, schema, Nulls::Pass) {
        return Vec::new();
    }
    let mut walk = Walk { manifest, root: schema, live, version, problems: Vec::new() };
    walk.check(&Field::root(manifest, schema), schema);
    walk.problems
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nulls {
    Pass,
    Fail,
}

/// Whether every field is known to every release, and of its type. Nearly all objects are, and this keeps no path.
pub(super) fn is_well_formed(node: &Node, schema: &Schema, nulls: Nulls) -> bool {
    if node.is_null() || matches!(schema.shape, Shape::Any) {
        return nulls == Nulls::Pass || !node.has_null();
    }
    let fits = |entry: &Entry| {
        schema.field(&entry.key).is_some_and(|it| it.is_in_every_release() && is_well_formed(&entry.value, it, nulls))
    };
    expectation(node, &schema.shape).is_none()
        && node.entries().iter().all(fits)
        && node.items().iter().all(|item| is_well_formed(item, schema.item(), nulls))
}

struct Walk<'a> {
    manifest: &'a Node,
    root: &'a Schema,
    live: Option<&'a Node>,
    version: Option<Version>,
    problems: Vec<ApplyProblem>,
}

impl Walk<'_> {
    /// `outer` is the nearest struct around `place`.
    fn check(&mut self, place: &Field, outer: &Schema) {
        if is_templated(place.text()) || is_well_formed(place.node, place.schema, Nulls::Pass) {
            return;
        }
        if let Some(expected) = expectation(place.node, &place.schema.shape) {
            return self.problems.push(wrong_type(place, expected));
        }
        for child in place.children() {
            let is_live = || self.live.is_some_and(|live| live.follow(&child.path().0).is_some());
            if place.node.is_list() || place.schema.field(child.name()).is_some() {
                let count = self.problems.len();
                let is_settled = child.node.is_null() || child.schema.is_in_every_release() || is_live();
                let absent = if is_settled { None } else { self.absent(&child) };
                self.check(&child, if place.node.is_map() { place.schema } else { outer });
                if let Some(absent) = absent {
                    // What is wrong in a field that the cluster lacks is the same mistake, unless that lack is unsure.
                    if absent.doubt.is_none() {
                        self.problems.truncate(count);
                    }
                    if self.problems.len() == count {
                        self.problems.push(absent);
                    }
                }
            } else if !child.node.is_null() && !is_templated(child.name()) && !is_live() {
                let problem = self.unknown(&child, place.schema, outer);
                // A kind without a schema may be a tool's configuration, with metadata of its own.
                self.problems.extend((self.root.is_known() || problem.help.is_some()).then_some(problem));
            }
        }
    }

    /// For a field that only some releases have.
    fn absent(&self, field: &Field) -> Option<ApplyProblem> {
        let is_absent = |version: &Version| field.schema.presence(*version) == Presence::Absent;
        let (lacking, having): (Vec<Version>, Vec<Version>) = Version::known().partition(is_absent);
        let help = format!(
            "It is a field of Kubernetes {}. `kubernetesVersion` tells patchlint which the cluster has.",
            Version::list(&having)
        );
        let problem = ApplyProblem::unknown_field(field.path()).help(help);
        match self.version {
            Some(stated) if is_absent(&stated) => {
                Some(ApplyProblem { message: format!("{} in Kubernetes {stated}", problem.message), ..problem })
            }
            Some(_) => None,
            None => Some(problem.in_some_releases(&lacking)),
        }
    }

    fn unknown(&self, field: &Field, parent: &Schema, outer: &Schema) -> ApplyProblem {
        let name = field.name();
        let has_it = |schema: &Schema| schema.fields().into_iter().flatten().any(|it| it.0.eq_ignore_ascii_case(name));
        let known = || parent.fields().into_iter().flatten();
        let home = known().filter(|(_, inner)| has_it(inner) || has_it(inner.item())).map(|(key, _)| key).min();
        let problem = ApplyProblem::unknown_field(field.path());
        let problem = match (nearest_field(parent, name), home) {
            (Some(nearest), _) => problem.corrected(Correction::Key(nearest.to_owned())),
            (_, Some(home)) => problem.help(format!("It belongs under `{home}`.")),
            _ if has_it(outer) => problem.help("It belongs one level up."),
            _ => ApplyProblem { help: self.distant_home(field, parent), ..problem },
        };
        if let Some(project) = self.root.catalogued_from.filter(|_| !parent.is_builtin()) {
            let slip = slip::correction(self.manifest, self.root, field);
            return slip.unwrap_or_else(|| problem.doubted(Some(ageing::doubt_of(project))));
        }
        // A slip of the pen is wrong in every version. Anything else may be a field that a later release has.
        let doubt = match self.version {
            _ if !parent.is_builtin() || problem.help.is_some() => None,
            // All kinds share it, and releases have long ceased to add to it.
            _ if parent.name() == "ObjectMeta" => None,
            Some(stated) if stated > Version::NEWEST => {
                Some(format!("patchlint knows Kubernetes up to {}, not {stated}", Version::NEWEST))
            }
            _ => None,
        };
        problem.doubted(doubt)
    }

    /// Where a field of a built-in kind belongs, if that is several wrappers away.
    fn distant_home(&self, field: &Field, parent: &Schema) -> Option<String> {
        let (name, path) = (field.name(), field.path());
        let mut above = path.0.split_last()?.1;
        let has_it = |schema: &Schema| schema.is_builtin() && schema.field(name).is_some();
        let (mut inner, mut way) = (parent, Vec::new());
        while let Some(key) = WRAPPERS.into_iter().find(|key| inner.is_builtin() && inner.field(key).is_some()) {
            way.push(key);
            inner = if key == "containers" { inner.child(key).item() } else { inner.child(key) };
            if has_it(inner) {
                return Some(format!("It belongs under `{}`.", way.join(".")));
            }
        }
        while let Some((Step::Key(key), rest)) = above.split_last()
            && WRAPPERS.contains(&key.as_str())
        {
            above = rest;
            if parent.is_builtin() && has_it(self.root.follow(above)) {
                return Some(format!("It belongs further up, beside `{key}`."));
            }
        }
        None
    }
}

/// The field of `schema` that `name` may be a misspelling of.
pub(super) fn nearest_field<'a>(schema: &'a Schema, name: &str) -> Option<&'a str> {
    let distance = |known: &str| strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase());
    let known = schema.fields()?.keys().map(|key| (distance(key), key.as_str()));
    known.filter(|(distance, _)| *distance <= 1 + name.len() / 8).min().map(|(_, key)| key)
}

/// What the value should have been, if it is not.
pub(super) fn expectation(node: &Node, shape: &Shape) -> Option<&'static str> {
    let is_number = node.as_scalar().is_some_and(|scalar| matches!(scalar.kind, Kind::Int | Kind::Float));
    let (fits, expected) = match shape {
        Shape::Any => return None,
        Shape::String => (node.as_str().is_some(), "a string"),
        Shape::Bytes => (node.as_str().and_then(decode_base64).is_some(), "base64 text"),
        Shape::Int32 => (node.as_i64().is_some_and(|number| i32::try_from(number).is_ok()), "a 32-bit integer"),
        Shape::Integer => (node.as_i64().is_some(), "an integer"),
        Shape::Number => (is_number, "a number"),
        Shape::Boolean => (node.as_bool().is_some(), "true or false"),
        Shape::IntOrString => (node.as_i64().is_some() || node.as_str().is_some(), "an integer or a string"),
        Shape::Quantity => (Quantity::of(node).is_some(), "a quantity such as 500m or 1Gi"),
        Shape::List(_) => (node.is_list(), "a list"),
        Shape::Map(_) | Shape::Builtin(_) | Shape::Custom { .. } => (node.is_map(), "a map"),
    };
    (!fits).then_some(expected)
}

fn wrong_type(place: &Field, expected: &str) -> ApplyProblem {
    let scalar = place.node.as_scalar();
    let unquoted = scalar
        .filter(|scalar| scalar.style != Style::Plain && Correction::may_unquote(&scalar.text))
        .map(|scalar| Node::plain(scalar.text.clone(), place.node.origin));
    let (found, correction) = match place.schema.shape {
        Shape::Bytes | Shape::Quantity if place.node.as_str().is_some() => (String::new(), None),
        Shape::String if scalar.is_some() => (format!(", not {}", place.node.shape()), Some(Correction::Quoted)),
        ref shape => {
            let fits_unquoted = unquoted.is_some_and(|value| expectation(&value, shape).is_none());
            (format!(", not {}", place.node.shape()), fits_unquoted.then_some(Correction::Unquoted))
        }
    };
    let mut problem = ApplyProblem::invalid(place.path(), format!("must be {expected}{found}"));
    // Text that is no base64 most often stands where a secret is to go.
    if !matches!(place.schema.shape, Shape::Bytes) && !place.node.as_str().is_some_and(may_be_placeholder) {
        problem = problem.of_kind(ProblemKind::WrongType);
    }
    correction.into_iter().fold(problem, ApplyProblem::corrected)
}
