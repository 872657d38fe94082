//! Flux's `postBuild` substitution of `${VARIABLE}`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::envsubst::{self, Fault, Problem};
use super::variables::{Variable, Variables};
use crate::patch::{Hop, Route};
use crate::render::{
    Author, Cause, Composition, Fields, LastStep, RenderError, Resources, Result, Role, Scope, UndefinedVariable,
    nearest,
};
use crate::yaml::{self, Node, Origin, Scalar, Style, Text};

/// Each is a search of all variables, and more undefined ones than this are no slips.
const MOST_SUGGESTIONS: usize = 50;
const POST_BUILD: &str = "postBuild";
/// That of the edits in which a variable is filled in.
pub const SUBSTITUTION: Role = Role::Transformer(POST_BUILD);

pub const QUOTING_HELP: &str = "kustomize drops the quotes around a variable before Flux substitutes it. Set a variable \
    `quote: '\"'` and write `${quote}${NAME}${quote}`, or put the quotes in the variable's own value.";

pub(super) struct Substitution {
    origin: Origin,
    variables: Variables,
    is_sure_to_run: bool,
    refuses_undefined: bool,
}

#[derive(Default)]
struct Found {
    writes: Vec<(Route, Node)>,
    compositions: Vec<Composition>,
    undefined: Vec<UndefinedVariable>,
}

#[derive(Default)]
struct Expanded {
    text: String,
    origin: Origin,
    holds_secret: bool,
    /// Those of the variables that went into it.
    values: Vec<Node>,
    /// The variables that it needs, and that are sure to be unset.
    undefined: BTreeSet<Text>,
}

impl LastStep for Substitution {
    fn run(&self, resources: &mut Resources, scope: &Arc<Scope>) -> Result<()> {
        resources.begin(Author::transformer(POST_BUILD, self.origin), scope);
        for slot in resources.slots() {
            let Some(resource) = resources.get(slot) else { continue };
            let opts_out = |field| {
                resource.node.text_at(&["metadata", field, "kustomize.toolkit.fluxcd.io/substitute"]) == "disabled"
            };
            let mut found = Found::default();
            if !opts_out("labels") && !opts_out("annotations") {
                // A step that was not carried out may have opted the resource out.
                let is_strict = self.is_sure_to_run && !resource.is_unsure;
                self.collect(&resource.node, is_strict, &mut Vec::new(), &mut found)?;
            }
            resources.put_all(slot, found.writes)?;
            resources.note_compositions(slot, found.compositions);
            for mut variable in found.undefined {
                if resources.undefined_variables.len() < MOST_SUGGESTIONS {
                    let known = self.variables.known.keys().map(Text::as_str);
                    variable.nearest = nearest(&variable.name, known).map(Text::from);
                }
                resources.undefined_variables.push(variable);
            }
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

    fn collect(&self, node: &Node, is_strict: bool, route: &mut Route, found: &mut Found) -> Result<()> {
        if let Some(text) = node.as_str().filter(|text| text.contains('$')) {
            let Expanded { text: new, mut origin, holds_secret, values, undefined } =
                self.expand(text, node.origin, is_strict, false)?;
            // A patch or a file in a string is read line by line later, and its faults lie where it is written.
            // So do those of a text that lacks a variable.
            let is_patch = matches!(route.last(), Some(Hop::Key(key)) if key == "patch");
            if !holds_secret && (is_patch || text.trim_end().contains('\n') || !undefined.is_empty()) {
                origin = node.origin;
            }
            for name in undefined {
                found.undefined.push(UndefinedVariable { name, at: node.origin, nearest: None });
            }
            if new != text {
                let is_item = matches!(route.last(), Some(Hop::Index(_)));
                let new = match self.reread(text, &new, origin, is_item) {
                    Some(reread) => reread,
                    None if is_strict && !new.contains("${") => return Err(broken_yaml(origin, node.origin)),
                    None => Node::scalar(Scalar::string(new).in_style(Style::DoubleQuoted), origin),
                };
                found.compositions.push(Composition { result: new.clone(), parts: values });
                found.writes.push((route.clone(), new));
            }
        }
        let hops = node.entries().iter().map(|entry| Hop::Key(entry.key.clone())).chain((0..).map(Hop::Index));
        for (child, hop) in node.children().zip(hops) {
            route.push(hop);
            self.collect(child, is_strict, route, found)?;
            route.pop();
        }
        if node.entries().iter().any(|entry| entry.key.contains("${")) {
            let writes = &mut found.writes;
            let (mut renamed, inner) =
                (node.clone(), writes.iter().position(|(below, _)| below.starts_with(route)).unwrap_or(writes.len()));
            for (below, value) in writes.split_off(inner) {
                let shape = crate::schema::kustomize::PatchSchema::builtin().shape_of(&value);
                crate::patch::put(&mut renamed, &below[route.len()..], value, shape, &mut Default::default());
            }
            for entry in renamed.entries_mut().into_iter().flatten() {
                entry.key = self.expand(&entry.key, entry.value.origin, is_strict, true)?.text.into();
            }
            writes.push((route.clone(), renamed));
        }
        Ok(())
    }

    /// The origin is that of the last variable used, or else `at`. A secret one's comes first, so that the result is
    /// masked. A key has no origin to mask it by, and so gets no secret value.
    fn expand(&self, text: &str, at: Origin, is_strict: bool, is_key: bool) -> Result<Expanded> {
        let Variables { known, may_be_more, .. } = &self.variables;
        let (mut origin, mut holds_secret, mut values) = (at, false, Vec::new());
        let mut lookup = |name: &str| match known.get(name) {
            Some(Variable::Plain(word)) => {
                origin = if holds_secret { origin } else { word.origin };
                values.push(word.node());
                Some(&**word)
            }
            Some(Variable::Secret(word)) if !is_key => {
                (origin, holds_secret) = (word.origin, true);
                Some(&**word)
            }
            Some(_) => None,
            None => (!may_be_more).then_some(""),
        };
        let undefined = RefCell::new(BTreeSet::new());
        let is_refused = |name: &str| {
            let is_undefined = is_strict && !may_be_more && !known.contains_key(name);
            if is_undefined {
                undefined.borrow_mut().insert(name.into());
            }
            is_undefined && self.refuses_undefined
        };
        match envsubst::expand(text, &mut lookup, &is_refused) {
            Ok(text) => Ok(Expanded { text, origin, holds_secret, values, undefined: undefined.take() }),
            Err(Fault { problem: problem @ Problem::TooLarge, .. }) => {
                Err(Cause::Limit { name: "substitution", detail: problem.to_string() }.at(at))
            }
            Err(Fault { problem, offset }) if is_strict => {
                let line = text[..offset].matches('\n').count() + 1;
                let place = if text.contains('\n') { format!("line {line} of this text") } else { "this text".into() };
                let cause = Cause::Substitution(format!("{place}: {problem}"));
                Err(cause.at(at).or_at(self.origin).see(self.origin, "this has Flux substitute variables"))
            }
            Err(_) => Ok(Expanded { text: text.to_owned(), origin: at, ..Expanded::default() }),
        }
    }

    /// Flux substitutes in printed YAML and reads it again, so a value may change type, or break the text around it.
    /// `None` if it does that, or still holds a variable.
    fn reread(&self, old: &str, new: &str, origin: Origin, is_item: bool) -> Option<Node> {
        let written = match Style::for_string(old) {
            _ if new.contains("${") => return None,
            Style::Plain => new.to_owned(),
            Style::SingleQuoted => {
                format!("'{}'", self.expand(&old.replace('\'', "''"), origin, false, false).ok()?.text)
            }
            _ => return Some(Node::scalar(Scalar::string(new).in_style(Style::DoubleQuoted), origin)),
        };
        let documents =
            yaml::parse(&format!("{} {written}", if is_item { "-" } else { "value:" }), origin.file).ok()?;
        Some(documents.first()?.root.children().next()?.as_yaml_1_1().attributed_to(origin))
    }
}

fn broken_yaml(value: Origin, place: Origin) -> RenderError {
    Cause::BrokenBySubstitution.at(value).see(place, "it is substituted here")
}
