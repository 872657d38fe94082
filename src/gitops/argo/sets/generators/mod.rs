//! The generators, each of which gives rows of parameters.

mod clusters;
mod git;
mod globs;
mod list;
mod matrix;
mod merge;
mod missing_paths;
mod selector;

use super::expander::{Expander, Fault, NAME_THE_FOLDERS, Result, Row, fields};
use super::fill::Filling;
use crate::gitops::template::print;
use crate::gitops::template::value::{Data, Entries, Holds, Value};
use crate::render::{Fields, nearest};
use crate::yaml::{Entry, Node, Origin};
use selector::Selector;

/// In the order in which Argo CD runs those of one entry.
const KINDS: [&str; 9] =
    ["list", "clusters", "git", "scmProvider", "clusterDecisionResource", "pullRequest", "matrix", "merge", "plugin"];

/// How many matrix and merge generators may be around a generator.
const MAX_DEPTH: usize = 2;

/// Stands for all that an unknown generator gives.
fn any_row(origin: Origin) -> Vec<Row> {
    vec![Row { parameters: Value::map(Entries::new(), Holds::More), is_sure: false, origin }]
}

/// Whether it, or a map in it, has keys that are not known.
fn is_open(value: &Value) -> bool {
    value.holds() == Holds::More || value.has_unknown() && value.entries().values().any(is_open)
}

fn as_string(value: &Value) -> Value {
    if value.is_unknown() { value.clone() } else { Value::string(print(value)).marked(value.mark) }
}

impl Expander<'_> {
    /// For each generator of an entry, its own template and its rows. `outer` is a row of a matrix's first child.
    pub fn generate(
        &mut self,
        entry: &Node,
        outer: Option<&Value>,
        depth: usize,
    ) -> Result<Vec<(Option<Node>, Vec<Row>)>> {
        // The entry's selector is read before any parameters are filled in.
        let selector = Selector::read(self, fields(entry, "a generator")?.section_or_empty("selector")?)?;
        let filled = match outer.filter(|parameters| parameters.truth() != Some(false)) {
            Some(parameters) => self.fill_entry(entry, &mut Filling { parameters, is_known: true })?,
            None => entry.clone(),
        };
        let mut generated = Vec::new();
        for kind in KINDS {
            let Some(generator) = filled.get(kind).filter(|generator| !generator.is_null()) else { continue };
            let settings = fields(generator, kind)?;
            let all = match kind {
                "list" => self.list(settings)?,
                "clusters" => self.clusters(settings)?,
                "git" => self.git(settings)?,
                "matrix" | "merge" if depth == MAX_DEPTH => {
                    let problem = "matrix and merge generators nest only two levels deep";
                    return Err(Fault::certain(generator.origin, problem));
                }
                "matrix" => self.matrix(settings, depth + 1)?,
                "merge" => self.merge(settings, depth + 1)?,
                _ => {
                    let reason = format!("the {kind} generator needs a running Argo CD");
                    self.gap(generator.origin, reason, NAME_THE_FOLDERS);
                    any_row(generator.origin)
                }
            };
            let template = if depth == 0 { settings.get("template") } else { None };
            if let (Some(own), Some(shared)) = (template, self.set.at(&["spec", "template"])) {
                self.budget.merging(own, shared)?;
            }
            generated.push((template.cloned(), self.selected(all, &selector)?));
        }
        if generated.is_empty() {
            let near = entry.entries().iter().filter(|it| !it.value.is_null()).find_map(|it| nearest(&it.key, KINDS));
            let hint = near.map(|kind| format!("; did you mean `{kind}`?")).unwrap_or_default();
            let problem = format!("the entry has no generator that Argo CD knows{hint}");
            if depth > 0 {
                return Err(Fault::certain(entry.origin, problem));
            }
            // The controller only logs it, and goes on with the others.
            self.gap(entry.origin, problem, "name a generator, as in `clusters: {}`, or remove the entry");
        }
        Ok(generated)
    }

    /// The rows of a matrix's or merge's child.
    fn child(&mut self, entry: &Node, outer: Option<&Value>, depth: usize) -> Result<Vec<Row>> {
        match <[_; 1]>::try_from(self.generate(entry, outer, depth)?) {
            Ok([(_, rows)]) => Ok(rows),
            Err(_) => {
                Err(Fault::certain(entry.origin, "a child of a matrix or merge must be one generator, but is several"))
            }
        }
    }

    fn selected(&mut self, all: Vec<Row>, selector: &Selector) -> Result<Vec<Row>> {
        if selector.is_empty() {
            return Ok(all);
        }
        let mut rows = Vec::new();
        for row in all {
            let holds = if is_open(&row.parameters) { Holds::More } else { Holds::Anything };
            let labels = Value::map(self.flattened(&row.parameters)?, holds);
            self.budget.steps(selector.size())?;
            match selector.matches(&labels) {
                Some(true) => rows.push(row),
                Some(false) => {}
                None => rows.push(Row { is_sure: false, ..row }),
            }
        }
        Ok(rows)
    }

    /// Fills in everything but `values`, which each generator fills from its own parameters.
    fn fill_entry(&mut self, entry: &Node, filling: &mut Filling<'_>) -> Result<Node> {
        self.fill_map(entry, filling, |expander, generator, filling| {
            if !generator.value.is_map() {
                return Ok(generator.value.clone());
            }
            expander.fill_map(&generator.value, filling, |expander, Entry { key, value, .. }, filling| {
                match key.as_str() {
                    "values" => Ok(value.clone()),
                    "generators" if value.is_list() => {
                        let children = value.items().iter().map(|child| expander.fill_entry(child, filling));
                        Ok(Node::list(children.collect::<Result<_>>()?, value.origin))
                    }
                    _ => expander.fill_tree(value, filling),
                }
            })
        })
    }

    /// Adds a generator's `values`, which may use its other parameters.
    fn with_values(&mut self, parameters: Value, settings: Fields<'_>) -> Result<Value> {
        let mut values = Entries::new();
        for (key, word) in settings.pairs("values")? {
            self.budget.steps(1)?;
            let filled = self.fill(&word, word.origin, &parameters)?.into_value();
            let mark = self.mark(word.origin).then(filled.mark);
            values.insert(key, filled.marked(mark));
        }
        if values.is_empty() {
            return Ok(parameters);
        }
        let mut entries = parameters.entries().clone();
        if self.go.is_some() {
            entries.insert("values".into(), Value::map(values, Holds::OneType));
        } else {
            entries.extend(values.into_iter().map(|(key, value)| (format!("values.{key}").into(), value)));
        }
        Ok(Value::map(entries, parameters.holds()))
    }

    /// Every scalar as a string, under a name such as `ports.0.name`.
    fn flattened(&mut self, parameters: &Value) -> Result<Entries> {
        let mut flat = Entries::new();
        let mut pending: Vec<_> = parameters.entries().iter().map(|(key, value)| (key.to_string(), value)).collect();
        while let Some((name, value)) = pending.pop() {
            self.budget.steps(1)?;
            match &value.data {
                Data::Map(map) => {
                    self.budget.bytes(name.len().saturating_mul(map.content.len()))?;
                    pending.extend(map.content.iter().map(|(key, value)| (format!("{name}.{key}"), value)));
                }
                Data::List(list) if list.holds == Holds::Anything => {
                    self.budget.bytes(name.len().saturating_mul(list.content.len()))?;
                    pending.extend(list.content.iter().enumerate().map(|(at, item)| (format!("{name}.{at}"), item)));
                }
                _ => {
                    self.budget.bytes(value.weight())?;
                    flat.insert(name.into(), as_string(value));
                }
            }
        }
        Ok(flat)
    }
}
