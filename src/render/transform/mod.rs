//! The transformers, a file for each.

pub mod affix;
mod field_path;
pub mod hash;
pub mod images;
pub mod labels;
pub mod name_references;
pub mod namespace;
mod patch_body;
pub mod patches;
pub mod replacements;
pub mod replicas;
pub mod sort;
pub mod stand_ins;
mod structured;
pub mod value_add;
pub mod vars;

use std::sync::Arc;

use super::build::{Build, Site};
use super::error::{Cause, Result};
use super::field_spec::FieldSpec;
use super::fields::Word;
use super::provenance::Provenance;
use crate::yaml::{Node, Origin, Scalar};

/// A plugin's own field specs; `None` stands for the kustomization's tables.
type OwnSpecs = Option<Vec<FieldSpec>>;

pub enum Transformer<'a> {
    LegacyMergePatches(&'a [Word]),
    Patch(&'a patches::Entry),
    LegacyJsonPatch(&'a patches::Entry),
    Namespace(namespace::Move),
    Prefix(Word, OwnSpecs),
    Suffix(Word, OwnSpecs),
    Stamp(&'a labels::Stamp),
    Replicas(&'a replicas::Count, OwnSpecs),
    Images(&'a [images::Image], OwnSpecs),
    Replacements(&'a [replacements::Entry]),
    ValueAdd(value_add::ValueAdd),
    Hash,
    /// Changes nothing, but shows in build metadata.
    Nothing,
}

pub struct Step<'a> {
    /// The kind of the built-in plugin that kustomize runs for it.
    pub plugin: &'static str,
    pub at: Origin,
    pub transformer: Transformer<'a>,
}

impl Transformer<'_> {
    pub fn run(self, build: &mut Build<'_>, site: &Site, provenance: Option<Arc<Provenance>>) -> Result<()> {
        let is_patch = matches!(self, Self::LegacyMergePatches(_) | Self::Patch(_) | Self::LegacyJsonPatch(_));
        build.fragments.transform(&self);
        // The source of a replacement may be among what was not read.
        if build.layer.partial && matches!(self, Self::Replacements(_)) {
            build.resources.doubt_all();
        }
        let result = if is_patch {
            self.apply(build, site)
        } else {
            stand_ins::without_sketches(build, |build| self.apply(build, site))
        };
        match result {
            Err(error) if build.may_stem_from_skip(&error) => {}
            // A stand-in has only what its patches gave it.
            Err(error)
                if !is_patch && !build.stand_ins.is_empty() && matches!(*error.cause, Cause::WrongType { .. }) =>
            {
                build.resources.doubt_all();
            }
            other => other?,
        }
        if let Some(provenance) = provenance {
            for slot in build.resources.slots() {
                let Some(resource) = build.resources.memory_of(slot) else { continue };
                super::finish::rewrite_annotations(resource);
                match resource.memory.provenance {
                    None => resource.memory.provenance = Some(provenance.clone()),
                    Some(_) => resource.memory.transformations.push(provenance.clone()),
                }
            }
        }
        Ok(())
    }

    fn apply(self, build: &mut Build<'_>, site: &Site) -> Result<()> {
        let specs = |own: OwnSpecs, table| own.unwrap_or_else(|| build.tables.named(table));
        match self {
            Self::LegacyMergePatches(entries) => patches::apply_legacy_merges(build, site, entries),
            Self::Patch(entry) => patches::apply(build, site, entry),
            Self::LegacyJsonPatch(entry) => patches::apply_legacy_json(build, site, entry),
            Self::Namespace(namespace) => namespace.apply_to_all(build, &site.scope),
            Self::Prefix(text, own) => {
                affix::apply(affix::End::Front, &text, &specs(own, "namePrefix"), &mut build.resources, &site.scope)
            }
            Self::Suffix(text, own) => {
                affix::apply(affix::End::Back, &text, &specs(own, "nameSuffix"), &mut build.resources, &site.scope)
            }
            Self::Stamp(stamp) => stamp.apply(&mut build.resources, &build.tables, &site.scope),
            Self::Replicas(count, own) => count.apply(&specs(own, "replicas"), &mut build.resources, &site.scope),
            Self::Images(entries, own) => images::apply(entries, &specs(own, "images"), build, &site.scope),
            Self::Replacements(entries) => replacements::apply(build, site, entries),
            Self::ValueAdd(value) => value.apply(build, site),
            Self::Hash => hash::add_suffixes(build, &site.scope),
            Self::Nothing => Ok(()),
        }
    }
}

/// The node that overwrites `old` with a scalar, which inherits its quoting.
fn overwriting(old: Option<&Node>, new: Scalar, origin: Origin, field: &str) -> Result<Node> {
    match old.map(|old| (old, old.as_scalar())) {
        None => Ok(Node::scalar(new, origin)),
        Some((_, Some(old))) => Ok(Node::scalar(new.replacing(old), origin)),
        Some((old, None)) => Err(Cause::WrongType { what: field.to_owned(), wanted: "a scalar", found: old.shape() }
            .at(old.origin.or(origin))),
    }
}
