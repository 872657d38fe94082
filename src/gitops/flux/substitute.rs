//! Flux's `postBuild` substitution of `${VARIABLE}`.

use std::sync::Arc;

use super::envsubst::{self, Fault, Problem};
use super::variables::{Variable, Variables};
use crate::patch::{Hop, Route};
use crate::render::{Author, Cause, Fields, LastStep, Resources, Result, Scope};
use crate::yaml::{self, Node, Origin, Scalar, Style};

pub const QUOTING_HELP: &str = "kustomize drops the quotes around a variable before Flux substitutes it. Set a variable \
    `quote: '\"'` and write `${quote}${NAME}${quote}`, or put the quotes in the variable's own value.";

pub(super) struct Substitution {
    origin: Origin,
    variables: Variables,
    is_sure_to_run: bool,
    refuses_undefined: bool,
}

impl LastStep for Substitution {
    fn run(&self, resources: &mut Resources, scope: &Arc<Scope>) -> Result<()> {
        resources.begin(Author::transformer("postBuild", self.origin), scope);
        for slot in resources.slots() {
            let Some(resource) = resources.get(slot) else { continue };
            let opts_out = |field| {
                resource.node.text_at(&["metadata", field, "kustomize.toolkit.fluxcd.io/substitute"]) == "disabled"
            };
            let mut writes = Vec::new();
            if !opts_out("labels") && !opts_out("annotations") {
                // A step that was not carried out may have opted the resource out.
                let is_strict = self.is_sure_to_run && !resource.is_unsure;
                self.collect(&resource.node, is_strict, &mut Vec::new(), &mut writes)?;
            }
            resources.put_all(slot, writes)?;
        }
        Ok(())
    }
}

impl Substitution {
    /// `None` where there are no variables, since Flux then substitutes nothing, unless it is told to `always`.
    pub fn read(fields: Fields<'_>, given: &[Node], always: bool, refuses_undefined: bool) -> Result<Option<Self>> {
        let variables = Variables::read(fields, given)?;
        let is_sure_to_run = always || variables.is_surely_any;
        let is_in_use = is_sure_to_run || variables.may_be_more;
        Ok(is_in_use.then_some(Self { origin: fields.origin, variables, is_sure_to_run, refuses_undefined }))
    }

    fn collect(&self, node: &Node, is_strict: bool, route: &mut Route, writes: &mut Vec<(Route, Node)>) -> Result<()> {
        if let Some(text) = node.as_str().filter(|text| text.contains('$')) {
            let (new, origin) = self.expand(text, node.origin, is_strict, false)?;
            writes.extend((new != text).then(|| (route.clone(), retyped(text, new, origin))));
        }
        let hops = node.entries().iter().map(|entry| Hop::Key(entry.key.clone())).chain((0..).map(Hop::Index));
        for (child, hop) in node.children().zip(hops) {
            route.push(hop);
            self.collect(child, is_strict, route, writes)?;
            route.pop();
        }
        if node.entries().iter().any(|entry| entry.key.contains("${")) {
            let (mut renamed, inner) =
                (node.clone(), writes.iter().position(|(below, _)| below.starts_with(route)).unwrap_or(writes.len()));
            for (below, value) in writes.split_off(inner) {
                let shape = crate::schema::kustomize::PatchSchema::builtin().shape_of(&value);
                crate::patch::put(&mut renamed, &below[route.len()..], value, shape, &mut Default::default());
            }
            for entry in renamed.entries_mut().into_iter().flatten() {
                entry.key = self.expand(&entry.key, entry.value.origin, is_strict, true)?.0.into();
            }
            writes.push((route.clone(), renamed));
        }
        Ok(())
    }

    /// The origin is that of the last variable used, or else `at`. A secret one's comes first, so that the result is
    /// masked. A key has no origin to mask it by, and so gets no secret value.
    fn expand(&self, text: &str, at: Origin, is_strict: bool, is_key: bool) -> Result<(String, Origin)> {
        let Variables { known, may_be_more, .. } = &self.variables;
        let (mut origin, mut holds_secret) = (at, false);
        let mut lookup = |name: &str| match known.get(name) {
            Some(Variable::Plain(word)) => {
                origin = if holds_secret { origin } else { word.origin };
                Some(&**word)
            }
            Some(Variable::Secret(word)) if !is_key => {
                (origin, holds_secret) = (word.origin, true);
                Some(&**word)
            }
            Some(_) => None,
            None => (!may_be_more).then_some(""),
        };
        let is_refused = |name: &str| is_strict && self.refuses_undefined && !may_be_more && !known.contains_key(name);
        match envsubst::expand(text, &mut lookup, &is_refused) {
            Ok(expanded) => Ok((expanded, origin)),
            Err(Fault { problem: problem @ Problem::TooLarge, .. }) => {
                Err(Cause::Limit { name: "substitution", detail: problem.to_string() }.at(at))
            }
            Err(Fault { problem, offset }) if is_strict => {
                let line = text[..offset].matches('\n').count() + 1;
                let place = if text.contains('\n') { format!("line {line} of this text") } else { "this text".into() };
                let cause = Cause::Substitution(format!("{place}: {problem}"));
                Err(cause.at(at).or_at(self.origin).see(self.origin, "this has Flux substitute variables"))
            }
            Err(_) => Ok((text.to_owned(), at)),
        }
    }
}

/// Flux substitutes in printed YAML and reads it again, so what was printed without quotes may change type.
fn retyped(old: &str, new: String, origin: Origin) -> Node {
    let reread = (Style::for_string(old) == Style::Plain)
        .then(|| yaml::parse(&format!("value: {new}"), origin.file).ok())
        .flatten();
    match reread.as_ref().and_then(|documents| documents.first()?.root.get("value")).filter(|_| !new.contains("${")) {
        Some(value) => value.as_yaml_1_1().attributed_to(origin),
        None => Node::scalar(Scalar::string(new).in_style(Style::DoubleQuoted), origin),
    }
}
