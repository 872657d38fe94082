//! The `ValueAddTransformer` plugin, which writes a value or the folder's name into fields.

use super::field_path::{FieldPath, Part};
use super::{namespace, overwriting};
use crate::render::build::{Build, Site};
use crate::render::error::{RenderError, Result};
use crate::render::field_spec::split_escaped;
use crate::render::fields::{Fields, Strictness, Word};
use crate::render::log::Author;
use crate::render::resources::Editor;
use crate::render::selector::Selector;
use crate::source::paths;
use crate::yaml::{Node, Scalar};

pub struct ValueAdd {
    value: Word,
    targets: Vec<Target>,
    targets_file: Word,
}

struct Target {
    selector: Selector,
    path: Word,
    /// Where in a file path the value is inserted, from 1; at 0 it replaces the field.
    position: usize,
}

impl Target {
    fn read(fields: Fields<'_>) -> Result<Self> {
        let path = fields.word("fieldPath")?.given().zip(usize::try_from(fields.integer("filePathPosition")?).ok());
        let (path, position) = path.ok_or_else(|| {
            RenderError::invalid(fields.origin, "a target needs a `fieldPath`, and no negative position")
        })?;
        Ok(Self { selector: Selector::read(fields.section_or_empty("selector")?)?, path, position })
    }

    fn write(&self, editor: &mut Editor<'_>, value: &Word) -> Result<()> {
        if &*self.path == "metadata/namespace" {
            return namespace::Move::to(value.clone()).apply(editor, &[]);
        }
        let parts = split_escaped(&self.path, '/').iter().map(|part| Part::new(part)).collect();
        let path = FieldPath { parts, text: self.path.text.clone(), origin: self.path.origin };
        let matches = path.find(&editor.resource.node, &path.parts, true)?;
        matches.additions.into_iter().try_for_each(|(route, element)| editor.put(&route, element))?;
        let place =
            matches.places.first().filter(|place| !place.is_lost).ok_or_else(|| path.error("leads to no field"))?;
        let old = place.found.as_ref().map_or("", Node::text);
        let mut names: Vec<&str> = old.split('/').filter(|name| !name.is_empty() && self.position > 0).collect();
        names.insert(self.position.saturating_sub(1).min(names.len()), value);
        let root = if self.position > 0 && old.starts_with('/') { "/" } else { "" };
        editor.put(
            &place.route,
            overwriting(
                place.found.as_ref(),
                Scalar::untagged([root, &names.join("/")].concat()),
                value.origin,
                &self.path,
            )?,
        )
    }
}

impl ValueAdd {
    pub fn read(fields: Fields<'_>) -> Result<Self> {
        Ok(Self {
            value: fields.word("value")?,
            targets: fields.each("targets", Target::read)?,
            targets_file: fields.word("targetFilePath")?,
        })
    }

    pub fn apply(mut self, build: &mut Build<'_>, site: &Site) -> Result<()> {
        if let Some(document) =
            self.targets_file.given().map(|path| build.read_settings(site, &path)).transpose()?.flatten()
        {
            self.targets.extend(
                Fields::of(&document, "a file of targets", Strictness::Lenient)?.each("targets", Target::read)?,
            );
        }
        if self.targets.is_empty() {
            return Err(RenderError::invalid(self.value.origin, "a ValueAddTransformer needs a target"));
        }
        let root_name = site.folder.source().root().file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let choices = [self.value.trim(), paths::file_name(&site.folder.path), root_name];
        let value = Word::new(choices.into_iter().find(|text| !text.is_empty()).unwrap_or_default(), self.value.origin);
        build.resources.begin(Author::transformer("ValueAddTransformer", value.origin), &site.scope);
        for target in &self.targets {
            for slot in target.selector.select(&mut build.resources)? {
                build.resources.edit(slot, |editor| target.write(editor, &value))?;
            }
        }
        Ok(())
    }
}
