//! `vars`: `$(NAME)` in certain fields stands for a field of some resource, as it is at the very end.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::field_path::{FieldPath, Part, split};
use crate::patch::{Hop, Route};
use crate::render::build::Build;
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::{Fields, Word};
use crate::render::log::{Author, Scope};
use crate::render::resource::KustomizeId;
use crate::yaml::{Kind, Node, Number, Scalar, Style};

pub struct Var {
    name: Word,
    object: KustomizeId,
    path: FieldPath,
}

impl Var {
    pub fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("name objref fieldref")?;
        let object = fields.section_or_empty("objref")?.only("apiVersion group version kind name namespace")?;
        let (stated, group) = (object.text("apiVersion")?, object.text("group")?);
        let version = if stated.is_empty() { object.text("version")? } else { stated };
        let api_version =
            if group.is_empty() || version.contains('/') { version } else { format!("{group}/{version}").into() };
        let path = fields.section_or_empty("fieldref")?.only("fieldPath")?.word("fieldPath")?;
        let text = if path.is_empty() { "metadata.name" } else { &path };
        // Here an index may also be written as in `ports[0]`.
        let parts = split(text).into_iter().flat_map(|part| {
            let indexed = part
                .strip_suffix(']')
                .and_then(|rest| rest.rsplit_once('['))
                .filter(|(_, index)| index.parse::<u32>().is_ok());
            indexed.map_or_else(|| vec![Part::new(&part)], |(name, index)| vec![Part::new(name), Part::new(index)])
        });
        Ok(Self {
            name: fields.word("name")?,
            object: KustomizeId {
                api_version,
                kind: object.text("kind")?,
                name: object.text("name")?,
                namespace: object.text("namespace")?,
                cluster_scoped: false,
            },
            path: FieldPath { parts: parts.collect(), text: text.into(), origin: path.origin },
        })
    }

    /// Ties the variable to the resource that it names now, whatever that is called later.
    pub fn bind(self: &Arc<Self>, build: &mut Build<'_>) -> Result<()> {
        let wanted = &self.object;
        let is_it = |id: &KustomizeId| {
            id.is_same(wanted)
                || wanted.namespace.is_empty()
                    && id.is_same(&KustomizeId {
                        namespace: id.namespace.clone(),
                        cluster_scoped: id.cluster_scoped,
                        ..wanted.clone()
                    })
        };
        let slots: Vec<usize> = build
            .resources
            .named(&wanted.name)
            .filter(|(_, resource)| resource.ids().any(is_it))
            .map(|(slot, _)| slot)
            .collect();
        if slots.len() > 1 {
            return Err(Cause::SeveralMatches(format!("the variable {}", self.name.text)).at(self.name.origin));
        }
        if let Some(resource) = slots.first().and_then(|slot| build.resources.memory_of(*slot)) {
            resource.vars.push(self.name.text.clone());
        }
        self.declare(&mut build.vars)
    }

    pub fn declare(self: &Arc<Self>, vars: &mut Vec<Arc<Self>>) -> Result<()> {
        if let Some(first) = vars.iter().find(|other| other.name.text == self.name.text) {
            return Err(Cause::Duplicate(format!("the variable {}", self.name.text))
                .at(self.name.origin)
                .see(first.name.origin, "first defined here"));
        }
        vars.push(self.clone());
        Ok(())
    }
}

pub fn expand_all(build: &mut Build<'_>, scope: &Arc<Scope>) -> Result<()> {
    let Some(first) = build.vars.first() else { return Ok(()) };
    let resources = &mut build.resources;
    let mut values: FxHashMap<&str, Node> = FxHashMap::default();
    for var in &build.vars {
        let holder = resources.iter().find(|(_, resource)| resource.vars.contains(&var.name.text));
        if build.layer.partial && holder.is_none_or(|(_, holder)| holder.is_unsure) {
            continue;
        }
        let (_, holder) =
            holder.ok_or_else(|| Cause::NoMatch(format!("the variable {}", var.name.text)).at(var.name.origin))?;
        let (_, value) =
            var.path.lookup(&holder.node)?.ok_or_else(|| var.path.error(&format!("finds nothing in {}", holder.id)))?;
        if let Some(scalar) = value.as_scalar() {
            let scalar =
                value_of(scalar).ok_or_else(|| var.path.error("leads to a number that is not in plain decimals"))?;
            values.insert(&var.name, Node::scalar(scalar, value.origin));
        }
    }
    let specs = build.tables.named("varReference");
    resources.begin(Author::transformer("vars", first.name.origin), scope);
    for slot in resources.slots() {
        for spec in &specs {
            let Some(resource) = resources.get(slot).filter(|resource| spec.kinds.include(&resource.id)) else {
                continue;
            };
            let sites = spec.sites(&resource.node, false, scope.origin)?;
            let mut writes = sites.litter;
            for (route, node) in sites.leaves.into_iter().filter_map(|site| Some((site.route, site.found?))) {
                expand_site(route, &node, &values, &mut writes)?;
            }
            resources.put_all(slot, writes)?;
        }
    }
    Ok(())
}

fn value_of(scalar: &Scalar) -> Option<Scalar> {
    let text = scalar.text.as_str();
    Some(match scalar.tag {
        Some(Kind::Int) => Scalar::plain(text.parse::<i64>().ok()?.to_string()),
        Some(Kind::Float) => Scalar { tag: scalar.tag, ..Scalar::plain(text.parse::<f64>().ok()?.to_string()) },
        Some(Kind::Bool) => Scalar::plain(text.to_lowercase()),
        _ => Scalar::string(text),
    })
}

/// A very large or small float is spelt with an exponent there.
fn within_text(value: &Node) -> String {
    let float =
        value.as_scalar().filter(|scalar| scalar.tag == Some(Kind::Float)).and_then(|scalar| scalar.text.parse().ok());
    match float.filter(|float: &f64| *float != 0.0 && !(1e-4..1e21).contains(&float.abs())) {
        Some(float) => Number::go_float(float),
        None => value.text().to_owned(),
    }
}

/// What has no tag counts as a string here.
fn as_string(node: &Node) -> Option<&Scalar> {
    let is_merge_key = |scalar: &Scalar| scalar.text == "<<" && scalar.style == Style::Plain;
    node.as_scalar().filter(|scalar| scalar.tag.is_none_or(|tag| tag == Kind::String && !is_merge_key(scalar)))
}

fn expand_site(
    route: Route,
    node: &Node,
    values: &FxHashMap<&str, Node>,
    writes: &mut Vec<(Route, Node)>,
) -> Result<()> {
    let below = |hop: Hop| [route.as_slice(), &[hop]].concat();
    for (index, item) in node.items().iter().enumerate() {
        if as_string(item).is_none() {
            return Err(RenderError::invalid(
                item.origin,
                "with `vars`, this list may hold only strings: put the value in quotes",
            ));
        }
        writes.extend(expand(item, values).map(|new| (below(Hop::Index(index)), new)));
    }
    for entry in node.entries() {
        writes.extend(expand(&entry.value, values).map(|new| (below(Hop::Key(entry.key.clone())), new)));
    }
    writes.extend(expand(node, values).map(|new| (route, new)));
    Ok(())
}

/// `$$` is a dollar sign. A string that is one variable takes the variable's type.
fn expand(node: &Node, values: &FxHashMap<&str, Node>) -> Option<Node> {
    // Even a string without variables is written anew, which takes away what made it fragile.
    let is_respelt = |scalar: &Scalar| scalar.kind != Kind::String || scalar.style == Style::Folded;
    let scalar = as_string(node).filter(|scalar| scalar.text.contains('$') || is_respelt(scalar))?;
    let text = scalar.text.as_str();
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        rest = after.strip_prefix('$').unwrap_or(after);
        match after.strip_prefix('(').and_then(|inner| inner.split_once(')')) {
            Some((name, after)) => {
                match values.get(name) {
                    Some(value) if text.len() == name.len() + 3 => return Some(value.clone()),
                    Some(value) => expanded.push_str(&within_text(value)),
                    None => expanded.extend(["$(", name, ")"]),
                }
                rest = after;
            }
            None => expanded.push('$'),
        }
    }
    expanded.push_str(rest);
    (expanded != text || is_respelt(scalar)).then(|| Node::string(expanded, node.origin))
}
