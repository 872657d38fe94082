//! Fills parameters into a string or a tree, in either template style.

use std::rc::Rc;

use super::expander::{Expander, Fault, NAME_THE_FOLDERS, Result};
use crate::gitops::template::budget::Budget;
use crate::gitops::template::output::Output;
use crate::gitops::template::value::{Data, OVERHEAD, Value};
use crate::gitops::template::{self, MissingKey, TemplateError};
use crate::render::RenderError;
use crate::yaml::{Entry, Node, Origin, Text};

/// The style without `goTemplate`. A name that has no string stays as it is written.
fn substitute(text: &str, parameters: &Value, budget: &mut Budget) -> std::result::Result<Output, TemplateError> {
    let (mut output, mut rest) = (Output::default(), text);
    let has_tag = text.split('\n').any(|line| line.split_once("{{").is_some_and(|(_, after)| after.contains("}}")));
    while has_tag && let Some((before, after)) = rest.split_once("{{") {
        let tag;
        (tag, rest) = after.split_once("}}").ok_or(TemplateError::Syntax("a `{{` is not closed"))?;
        budget.steps(1)?;
        output.push(before, budget)?;
        match parameters.get(tag.trim()) {
            Some(ref value @ Value { data: Data::String(ref text) | Data::Unknown(ref text), .. }) => {
                output.push_value(text, value, budget)?;
            }
            _ => output.push(&format!("{{{{{tag}}}}}"), budget)?,
        }
    }
    output.push(rest, budget)?;
    Ok(output)
}

fn fault(error: TemplateError, at: Origin) -> Fault {
    let is_certain = match error {
        TemplateError::Limit(limit) => return limit.at(at).into(),
        TemplateError::Syntax(_) | TemplateError::NoFunction(_) | TemplateError::NoVariable(_) => true,
        TemplateError::MissingKey(_) | TemplateError::NoField(..) | TemplateError::Call(..) => false,
    };
    Fault { error: RenderError::invalid(at, format!("Argo CD cannot fill in the template: {error}")), is_certain }
}

/// What a tree is filled with, and whether all that it has taken so far is known.
pub struct Filling<'p> {
    pub parameters: &'p Value,
    pub is_known: bool,
}

impl Expander<'_> {
    pub fn fill(&mut self, text: &str, at: Origin, parameters: &Value) -> Result<Output> {
        self.budget.bytes(text.len())?;
        let filled = match self.go {
            Some(missing_key) => self.run(text, at, parameters, missing_key),
            None => substitute(text, parameters, &mut self.budget),
        };
        // A nested generator's strings have been filled in before, so a message about one could quote a parameter.
        let is_secret = self.mark(at).is_secret;
        filled.map_err(|error| match error {
            TemplateError::Limit(_) => fault(error, at),
            _ if is_secret => RenderError::invalid(at, "Argo CD cannot fill in a template made with this value").into(),
            _ => fault(error, at),
        })
    }

    fn run(
        &mut self,
        text: &str,
        at: Origin,
        parameters: &Value,
        missing_key: MissingKey,
    ) -> std::result::Result<Output, TemplateError> {
        let template = match self.parsed.get(text) {
            Some(template) => template.clone(),
            None => {
                self.budget.bytes(text.len().saturating_mul(OVERHEAD))?;
                let template = Rc::new(template::parse(text, template::Dialect::ArgoCd)?);
                self.parsed.insert(text.into(), template.clone());
                template
            }
        };
        let (output, unfollowed) = template::execute(&template, parameters, missing_key, &mut self.budget)?;
        if let Some(name) = unfollowed {
            self.gap(at, format!("the result of the template function `{name}` is not known here"), NAME_THE_FOLDERS);
        }
        Ok(output)
    }

    /// The filled-in text, and the origin of its parameters if they have one.
    fn fill_text(&mut self, text: &str, at: Origin, filling: &mut Filling<'_>) -> Result<(Text, Origin)> {
        let output = self.fill(text, at, filling.parameters)?;
        let filled = Text::from(&output.text);
        if output.is_unknown {
            filling.is_known = false;
            self.unknown_texts.insert(filled.clone());
        }
        Ok((filled, self.mark(at).then(output.mark()).origin))
    }

    pub fn fill_tree(&mut self, node: &Node, filling: &mut Filling<'_>) -> Result<Node> {
        self.budget.steps(1)?;
        self.budget.bytes(OVERHEAD + node.text().len())?;
        if node.is_list() {
            let items = node.items().iter().map(|item| self.fill_tree(item, filling));
            return Ok(Node::list(items.collect::<Result<_>>()?, node.origin));
        }
        if node.is_map() {
            return self.fill_map(node, filling, |expander, entry, filling| expander.fill_tree(&entry.value, filling));
        }
        match node.as_str().filter(|text| text.contains("{{")) {
            Some(text) => self.fill_text(text, node.origin, filling).map(|(text, origin)| Node::string(text, origin)),
            None => Ok(node.clone()),
        }
    }

    /// Keys are filled in too, and those with a null are dropped.
    pub fn fill_map(
        &mut self,
        map: &Node,
        filling: &mut Filling<'_>,
        fill_value: impl Fn(&mut Self, &Entry, &mut Filling<'_>) -> Result<Node>,
    ) -> Result<Node> {
        let mut entries: Vec<Entry> = Vec::with_capacity(map.entries().len());
        for entry in map.entries().iter().filter(|entry| !entry.value.is_null()) {
            let (mut key, mut value) = (entry.json_key(), fill_value(self, entry, filling)?);
            self.budget.bytes(key.len())?;
            if key.contains("{{") {
                let origin;
                (key, origin) = self.fill_text(&key, entry.value.origin, filling)?;
                if self.mark(origin).is_secret {
                    value.origin = origin;
                }
                self.budget.steps(entries.len())?;
                entries.retain(|earlier| earlier.key != key);
            }
            entries.push(Entry::new(key, value));
        }
        Ok(Node::map(entries, map.origin))
    }
}
