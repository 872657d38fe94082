//! `configMapGenerator` and `secretGenerator`.

use std::collections::BTreeMap;

use base64::Engine;

use super::skeleton;
use crate::render::build::{Build, Site};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::{Fields, Word};
use crate::render::finish::set_or_drop;
use crate::render::resource::Resource;
use crate::source::{File, paths};
use crate::yaml::{Entry, Node, Origin, Scalar, Style, Text};

#[derive(Clone)]
pub struct KeyValues {
    pub is_secret: bool,
    pub behavior: Word,
    origin: Origin,
    name: Word,
    namespace: Word,
    secret_type: Word,
    env_files: Vec<Word>,
    literals: Vec<Word>,
    files: Vec<Word>,
    labels: BTreeMap<Text, Word>,
    annotations: BTreeMap<Text, Word>,
    keeps_name: bool,
    immutable: bool,
}

/// Each key with its value and the place that gives it.
#[derive(Default)]
struct Pairs(BTreeMap<Text, (Vec<u8>, Origin)>);

impl Pairs {
    fn add(&mut self, key: &str, value: &[u8], origin: Origin) -> Result<()> {
        match self.0.insert(key.into(), (value.to_vec(), origin)) {
            Some((_, first)) => Err(Cause::RepeatedKey(key.into()).at(origin).see(first, "first set here")),
            None => Ok(()),
        }
    }

    fn add_env_file(&mut self, file: &File) -> Result<()> {
        if file.bytes().len() > file.text().len() + '\u{feff}'.len_utf8() || std::str::from_utf8(file.bytes()).is_err()
        {
            return Err(RenderError::invalid(file.origin(), "an env file must be UTF-8"));
        }
        let mut offset = 0;
        for raw in file.text().split_inclusive('\n') {
            let line = raw.strip_suffix('\n').unwrap_or(raw);
            let line = line.strip_suffix('\r').unwrap_or(line);
            let (key, value) = line.trim_start().split_once('=').unwrap_or((line.trim_start(), ""));
            if !key.is_empty() && !key.starts_with('#') {
                self.add(
                    key,
                    value.as_bytes(),
                    Origin::new(file.id, offset + line.len() - value.len()..offset + line.len()),
                )?;
            }
            offset += raw.len();
        }
        Ok(())
    }

    fn add_literal(&mut self, literal: &Word) -> Result<()> {
        let pair = literal.split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, value) = pair.ok_or_else(|| RenderError::invalid(literal.origin, "a literal must be `key=value`"))?;
        let unquoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        self.add(key, unquoted.unwrap_or(value).as_bytes(), literal.origin)
    }
}

/// In lines of 70, once it is that long.
fn wrapped_base64(bytes: &[u8]) -> String {
    let encoded = base64::engine::general_purpose::STANDARD.encode(bytes);
    if encoded.len() < 70 {
        return encoded;
    }
    encoded.as_bytes().chunks(70).flat_map(|line| line.iter().copied().map(char::from).chain(['\n'])).collect()
}

pub(super) fn string_node(text: &str, origin: Origin) -> Node {
    let scalar = if text.contains('\n') { Scalar::string(text).in_style(Style::Literal) } else { Scalar::added(text) };
    Node::scalar(scalar, origin)
}

impl KeyValues {
    pub fn check_options(options: Fields<'_>) -> Result<Fields<'_>> {
        options.only("labels annotations disableNameSuffixHash immutable")
    }

    /// `common` is the kustomization's `generatorOptions`; a plugin configuration has none.
    pub fn read(fields: Fields<'_>, is_secret: bool, common: Option<Fields<'_>>) -> Result<Self> {
        let fields = match is_secret {
            true => fields.only("name namespace behavior literals files envs env options type")?,
            false => fields.only("name namespace behavior literals files envs env options")?,
        };
        let metadata = fields.section_or_empty("metadata")?;
        let own_or_metadata = |name: &str| fields.word(name)?.given().map_or_else(|| metadata.word(name), Ok);
        let mut generator = Self {
            is_secret,
            behavior: fields.word("behavior")?,
            origin: fields.origin,
            name: own_or_metadata("name")?,
            namespace: own_or_metadata("namespace")?,
            secret_type: fields.word("type")?,
            env_files: fields
                .words("envs")?
                .into_iter()
                .chain(fields.word("env")?.given().filter(|_| common.is_some()))
                .collect(),
            literals: fields.words("literals")?,
            files: fields.words("files")?,
            labels: BTreeMap::new(),
            annotations: BTreeMap::new(),
            keeps_name: false,
            immutable: false,
        };
        for options in common.into_iter().chain([Self::check_options(fields.section_or_empty("options")?)?]) {
            generator.labels.extend(options.pairs("labels")?);
            generator.annotations.extend(options.pairs("annotations")?);
            generator.keeps_name |= options.flag("disableNameSuffixHash")?;
            generator.immutable |= options.flag("immutable")?;
        }
        Ok(generator)
    }

    fn pairs(&self, build: &mut Build<'_>, site: &Site) -> Result<Pairs> {
        let mut pairs = Pairs::default();
        for path in &self.env_files {
            build.read(site, path)?.map(|file| pairs.add_env_file(&file)).transpose()?;
        }
        self.literals.iter().try_for_each(|literal| pairs.add_literal(literal))?;
        for entry in &self.files {
            let (key, path) = entry.split_once('=').unwrap_or((paths::file_name(entry), entry));
            if key.is_empty() || path.is_empty() || path.contains('=') {
                return Err(RenderError::invalid(entry.origin, "a file entry must be `path` or `key=path`"));
            }
            if let Some(file) = build.read(site, &Word::new(path, entry.origin))? {
                let whole = Origin::new(file.id, 0..file.text().len());
                pairs.add(key, file.bytes(), whole).map_err(|error| RenderError {
                    at: entry.origin,
                    related: None,
                    ..error
                })?;
            }
        }
        Ok(pairs)
    }

    pub fn generate(&self, build: &mut Build<'_>, site: &Site) -> Result<Resource> {
        if self.name.is_empty() {
            return Err(RenderError::invalid(self.origin, "a generator needs a `name`"));
        }
        let mut node =
            skeleton(if self.is_secret { "Secret" } else { "ConfigMap" }, &self.name, &self.namespace, self.origin);
        let (mut data, mut binary, mut size) = (Vec::new(), Vec::new(), 0);
        for (key, (bytes, origin)) in self.pairs(build, site)?.0 {
            size += bytes.len();
            match std::str::from_utf8(&bytes) {
                Ok(text) if !self.is_secret => data.push(Entry::unquoted(key, string_node(text, origin))),
                _ if self.is_secret => data.push(Entry::unquoted(key, string_node(&wrapped_base64(&bytes), origin))),
                _ => binary.push(Entry::unquoted(key, string_node(&wrapped_base64(&bytes), origin))),
            }
        }
        for (field, entries) in [("data", data), ("binaryData", binary)] {
            if !entries.is_empty() || self.is_secret && field == "data" {
                node.set(field, Node::map(entries, self.origin));
            }
        }
        if self.is_secret {
            node.set("type", self.secret_type.clone().given().unwrap_or(Word::new("Opaque", self.origin)).node());
        }
        if self.immutable {
            node.set("immutable", Node::plain("true", self.origin));
        }
        for (field, pairs) in [("labels", &self.labels), ("annotations", &self.annotations)] {
            let entries = pairs.iter().map(|(key, value)| {
                Entry::unquoted(key.clone(), Node::scalar(Scalar::added(value.text.clone()), value.origin))
            });
            set_or_drop(&mut node, field, Node::map(entries.collect(), self.origin));
        }
        let mut irregular = false;
        node.walk(&mut |node| {
            irregular |=
                node.entries().iter().any(|entry| entry.typed_key) || node.as_scalar().is_some_and(Scalar::is_fragile);
        });
        let mut resource = Resource { irregular, ..Resource::new(node, build.resources.schema()) };
        let behavior = ["create", "merge", "replace"].into_iter().find(|known| *known == &*self.behavior);
        resource.memory.behavior = behavior.or(Some("unspecified"));
        (resource.memory.needs_hash, resource.size) = (!self.keeps_name, size);
        Ok(resource)
    }
}
