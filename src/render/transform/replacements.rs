//! `replacements`: copies a value from one resource into others.

use std::sync::Arc;

use super::field_path::FieldPath;
use super::structured;
use crate::patch::{Hop, Route};
use crate::render::build::{Build, Site};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::field_spec::Kinds;
use crate::render::fields::{Fields, Strictness, Word};
use crate::render::gap::GapKind;
use crate::render::generate::ksops::holds_ciphertext;
use crate::render::log::{Author, SearchMiss};
use crate::render::resource::{KustomizeId, Resource};
use crate::render::resources::{self, Editor, Resources};
use crate::render::selector::Selector;
use crate::yaml::{Node, Origin, Scalar, Text};

#[derive(Clone)]
pub struct Entry {
    pub origin: Origin,
    /// A file that holds the replacements instead.
    path: Word,
    source: Option<Source>,
    source_value: Option<Word>,
    targets: Vec<Target>,
}

#[derive(Clone)]
struct Source {
    origin: Origin,
    kinds: Kinds,
    name: Text,
    namespace: Text,
    path: FieldPath,
    options: Options,
}

#[derive(Clone)]
struct Target {
    origin: Origin,
    select: Option<Selector>,
    reject: Vec<Selector>,
    paths: Vec<FieldPath>,
    options: Options,
}

#[derive(Clone)]
struct Options {
    delimiter: Text,
    index: i64,
    create: bool,
}

/// The value that a replacement writes.
struct Copied {
    node: Node,
    /// The source's slot and field. A target that changes that field changes what later targets get.
    place: Option<(usize, Route)>,
}

impl Copied {
    fn put(&mut self, editor: &mut Editor<'_>, slot: usize, route: &[Hop], new: Node) -> Result<()> {
        editor.put(route, new)?;
        if resources::route(&["metadata", "annotations"]).starts_with(route) {
            editor.resource.memory = Default::default();
        }
        self.place.take_if(|(own, field)| *own == slot && field.len() > route.len() && field.starts_with(route));
        if let Some((_, field)) = self.place.as_ref().filter(|(own, _)| *own == slot) {
            self.node = Hop::follow(&editor.resource.node, field).unwrap_or(&self.node).clone();
        }
        Ok(())
    }
}

impl Options {
    fn read(holder: Fields<'_>) -> Result<Self> {
        let fields = holder.section_or_empty("options")?.only("delimiter index encoding create")?;
        Ok(Self {
            delimiter: fields.text("delimiter")?,
            index: fields.integer("index")?,
            create: fields.flag("create")?,
        })
    }
}

fn path_or_name(path: &Word) -> FieldPath {
    FieldPath::new(if path.is_empty() { "metadata.name" } else { path }, path.origin)
}

impl Entry {
    pub fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("path source sourceValue targets")?;
        Ok(Self {
            origin: fields.origin,
            path: fields.word("path")?,
            source: fields.section("source")?.map(Source::read).transpose()?,
            source_value: fields.get("sourceValue").map(|_| fields.word("sourceValue")).transpose()?,
            targets: fields.each("targets", Target::read)?,
        })
    }

    /// Whether it reads a value that KSOPS decrypts, or writes a part of one.
    fn needs_plain_text(&self, resources: &mut Resources) -> bool {
        let decrypted = resources.iter().filter(|(_, resource)| resource.is_decrypted);
        let decrypted = Vec::from_iter(decrypted.map(|(slot, resource)| (slot, resource.clone())));
        for (slot, resource) in decrypted {
            if let Some(source) = &self.source
                && resource.ids().any(|id| source.selects(id))
                && let Ok(Some((_, value))) = source.path.lookup(&resource.node)
                && holds_ciphertext(value)
            {
                return true;
            }
            for target in &self.targets {
                let splits_ciphertext = |path: &FieldPath| {
                    structured::first_scalar(&resource.node, path).is_some_and(|(route, value)| {
                        holds_ciphertext(value)
                            && (route.len() < path.parts.len() || !target.options.delimiter.is_empty())
                    })
                };
                if target.paths.iter().any(splits_ciphertext)
                    && target.slots(resources, &target.reject).is_ok_and(|slots| slots.contains(&slot))
                {
                    return true;
                }
            }
        }
        false
    }

    fn run(&self, build: &mut Build<'_>, site: &Site) -> Result<()> {
        let (resources, target) =
            (&mut build.resources, build.inherited.provenance_root.as_deref().unwrap_or_default());
        let mut value = match (&self.source, &self.source_value) {
            (Some(source), None) if !self.targets.is_empty() => source.value(resources, target)?,
            (None, Some(value)) if !self.targets.is_empty() => {
                Copied { node: Node::scalar(Scalar::untagged(value.text.clone()), value.origin), place: None }
            }
            _ => {
                return Err(RenderError::invalid(
                    self.origin,
                    "a replacement needs `targets`, and either `source` or `sourceValue`",
                ));
            }
        };
        for target in &self.targets {
            let slots = target.slots(&mut build.resources, &target.reject)?;
            target.write(&slots, &mut value, &mut build.resources)?;
            // To reject all that is selected is a choice.
            let is_miss = slots.is_empty() && target.slots(&mut build.resources, &[]).is_ok_and(|all| all.is_empty());
            let Some(select) = &target.select else { continue };
            let miss = is_miss.then(|| SearchMiss::Replacement {
                selector: Box::new(select.clone()),
                candidates: build.resources.iter().map(|(_, resource)| resource.id.clone()).collect(),
            });
            build.searched(select.origin, &site.scope, miss);
        }
        Ok(())
    }
}

pub fn apply(build: &mut Build<'_>, site: &Site, entries: &[Entry]) -> Result<()> {
    for entry in entries {
        let mut from_file = Vec::new();
        if !entry.path.is_empty() {
            if entry.source.is_some() || !entry.targets.is_empty() {
                return Err(RenderError::invalid(
                    entry.origin,
                    "a replacement takes a `path` or its own fields, not both",
                ));
            }
            let Some(document) = build.read_settings(site, &entry.path)? else { continue };
            if document.is_null() {
                let problem = "the first document of this file is empty, and kustomize wants its replacements there";
                return Err(RenderError::invalid(entry.path.origin, problem));
            }
            for item in if document.is_list() { document.items() } else { std::slice::from_ref(&document) } {
                from_file.push(Entry::read(Fields::of(item, "a replacement", Strictness::Lenient)?)?);
            }
        }
        for replacement in if entry.path.is_empty() { std::slice::from_ref(entry) } else { &from_file } {
            if replacement.needs_plain_text(&mut build.resources) {
                let what = "a replacement".to_owned();
                build.skip(replacement.origin, GapKind::Encrypted { what, part: "the value that it works on" });
                continue;
            }
            build.resources.begin(Author::transformer("replacements", replacement.origin), &site.scope);
            // In a partial layer, the source or the field may be among what was skipped.
            replacement.run(build, site).or_else(|error| if build.layer.partial { Ok(()) } else { Err(error) })?;
        }
    }
    Ok(())
}

impl Source {
    fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("group version kind name namespace fieldPath options")?;
        Ok(Self {
            origin: fields.origin,
            kinds: Kinds::read(fields)?,
            name: fields.text("name")?,
            namespace: fields.text("namespace")?,
            path: path_or_name(&fields.word("fieldPath")?),
            options: Options::read(fields)?,
        })
    }

    fn selects(&self, id: &KustomizeId) -> bool {
        let namespace = if id.namespace.is_empty() { "default" } else { &id.namespace };
        (self.name.is_empty() || self.name == id.name)
            && (self.namespace.is_empty() || self.namespace == namespace)
            && self.kinds.include(id)
    }

    fn value(&self, resources: &mut Resources, target: &str) -> Result<Copied> {
        let takes_annotations = matches!(&*self.path.text, "metadata" | "metadata.annotations");
        let tree = |resource: &Resource| match takes_annotations {
            true => resource.with_bookkeeping(target, self.origin),
            false => resource.node.clone(),
        };
        let selected = |(slot, resource): (usize, &Arc<Resource>)| {
            resource.ids().any(|id| self.selects(id)).then(|| (slot, tree(resource)))
        };
        let found: Vec<(usize, Node)> = match self.name.as_str() {
            "" => resources.iter().filter_map(selected).take(2).collect(),
            name => resources.named(name).filter_map(selected).take(2).collect(),
        };
        let what = || {
            format!(
                "the source {}",
                KustomizeId { kind: self.kinds.kind.clone(), name: self.name.clone(), ..KustomizeId::default() }
            )
        };
        let (slot, node) = match found.as_slice() {
            [] => return Err(Cause::NoMatch(what()).at(self.origin)),
            [only] => only,
            _ => return Err(Cause::SeveralMatches(what()).at(self.origin)),
        };
        let (route, value) = self
            .path
            .lookup(node)?
            .filter(|(_, value)| !value.is_blank())
            .ok_or_else(|| self.path.error("finds nothing in the source"))?;
        if self.options.delimiter.is_empty() {
            return Ok(Copied { node: value.clone(), place: (!takes_annotations).then_some((*slot, route)) });
        }
        let scalar =
            value.as_scalar().ok_or_else(|| self.path.error("must lead to a scalar, since there is a `delimiter`"))?;
        let piece = usize::try_from(self.options.index)
            .ok()
            .and_then(|index| scalar.text.split(&*self.options.delimiter).nth(index));
        let piece = piece
            .ok_or_else(|| self.path.error(&format!("leads to a value that has no part {}", self.options.index)))?;
        Ok(Copied { node: Node::scalar(scalar.with_text(piece), value.origin), place: None })
    }
}

impl Target {
    fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("select reject fieldPaths options")?;
        let mut paths: Vec<FieldPath> =
            fields.words("fieldPaths")?.iter().map(|path| FieldPath::new(path, path.origin)).collect();
        if paths.is_empty() {
            paths.push(path_or_name(&Word::new("", fields.origin)));
        }
        Ok(Self {
            origin: fields.origin,
            select: fields.section("select")?.map(Selector::read).transpose()?,
            reject: fields.each("reject", Selector::read)?,
            paths,
            options: Options::read(fields)?,
        })
    }

    fn slots(&self, resources: &mut Resources, rejected: &[Selector]) -> Result<Vec<usize>> {
        let select = self
            .select
            .as_ref()
            .ok_or_else(|| RenderError::invalid(self.origin, "a replacement's target needs `select`"))?;
        rejected.iter().try_for_each(Selector::check_patterns)?;
        let named_by = |selector: &Selector, resource: &Resource| {
            resource.ids().any(|id| {
                selector.name.matches(&id.name)
                    && selector.matches_type(id)
                    && selector.namespace.matches(&id.namespace)
            })
        };
        let labels = select.label_test();
        let rejected_labels: Vec<_> =
            rejected.iter().filter(|reject| reject.has_label_tests()).map(Selector::label_test).collect();
        select.filter(resources, |resource| {
            let mut wanted = labels(resource)? && named_by(select, resource);
            for test in &rejected_labels {
                wanted = wanted && !test(resource)?;
            }
            Ok(wanted && !rejected.iter().any(|reject| reject.has_patterns() && named_by(reject, resource)))
        })
    }

    fn write(&self, slots: &[usize], value: &mut Copied, resources: &mut Resources) -> Result<()> {
        for &slot in slots {
            resources.edit(slot, |editor| {
                self.paths.iter().try_for_each(|path| self.write_path(editor, slot, path, value))
            })?;
        }
        Ok(())
    }

    fn write_path(&self, editor: &mut Editor<'_>, slot: usize, path: &FieldPath, value: &mut Copied) -> Result<()> {
        let inside_string = structured::write(&editor.resource.node, path, &value.node, self.options.create);
        let is_partial = inside_string.is_some() || !self.options.delimiter.is_empty();
        editor.journal.remarks.extend(is_partial.then_some(crate::patch::Remark::Spliced));
        if let Some((route, new)) = inside_string {
            return value.put(editor, slot, &route, new);
        }
        if path.text.starts_with("metadata.annotations") {
            editor.resource.open_annotations();
        }
        let matches = path.find(&editor.resource.node, &path.parts, self.options.create)?;
        if matches.places.is_empty() {
            let hint = if self.options.create { "" } else { "; to add it, set `options.create`" };
            return Err(path.error(&format!("finds nothing in {}{hint}", editor.resource.id)));
        }
        matches.additions.into_iter().try_for_each(|(route, element)| editor.put(&route, element))?;
        for place in matches.places {
            let old = place.found.as_ref();
            if let Some(marker) = old.filter(|old| path.names_value(old.text())) {
                editor.journal.remarks.push(crate::patch::Remark::FoundByValue { value: marker.origin });
            }
            let new = assign(old, &self.spliced(old, &value.node, path)?, path);
            // Inside a string that a wildcard or pattern leads to, kustomize writes to a copy and drops it.
            if !place.is_lost {
                value.put(editor, slot, &place.route, new)?;
            }
        }
        Ok(())
    }

    /// With a delimiter, the value takes the place of one part of the old text.
    fn spliced(&self, old: Option<&Node>, value: &Node, path: &FieldPath) -> Result<Node> {
        let delimiter = &*self.options.delimiter;
        if delimiter.is_empty() {
            return Ok(value.clone());
        }
        if !old.unwrap_or(value).is_scalar() {
            return Err(path.error("must lead to a scalar, since there is a `delimiter`"));
        }
        let mut pieces: Vec<&str> =
            old.and_then(Node::as_scalar).map_or("", |old| &old.text).split(delimiter).collect();
        match usize::try_from(self.options.index) {
            Err(_) => pieces.insert(0, value.text()),
            Ok(index) if index >= pieces.len() => pieces.push(value.text()),
            Ok(index) => pieces[index] = value.text(),
        }
        Ok(Node::string(pieces.join(delimiter), value.origin))
    }
}

/// A scalar takes the value's text but keeps its own type. A new field is typed by how the text reads.
pub(super) fn assign(old: Option<&Node>, value: &Node, path: &FieldPath) -> Node {
    let text = value.as_scalar().map(|scalar| scalar.text.clone()).unwrap_or_default();
    let new = match old.map(Node::as_scalar) {
        None if value.is_scalar() => Scalar::untagged(text),
        None | Some(None) if value.is_scalar() => return value.clone(),
        None | Some(None) => return Node { origin: path.origin, ..value.clone() },
        Some(Some(old)) => old.with_text(text),
    };
    // A misfit is refused only if it lasts until the resource is printed, and then the path is what to correct.
    let origin = if new.fits_its_tag() { value.origin } else { path.origin };
    Node::scalar(new, origin)
}
