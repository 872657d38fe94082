//! The values of a release: what helm is handed, and one merged tree that knows where each was written.

use std::sync::Arc;

use super::Release;
use crate::helm::{self, Chart};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::Word;
use crate::render::folder::Folder;
use crate::source::{File, SourceError, paths};
use crate::yaml::{self, Document, Node, Origin};

#[derive(Clone)]
pub enum Values {
    /// Part of an object, which reaches its controller as JSON.
    Inline(Node),
    /// YAML in a string, with what it parses to.
    Text(Word, Node),
    File(Arc<File>),
    OfChart(ValuesFile),
}

/// From the root of the chart's repository, or of the chart if it is packaged.
#[derive(Clone)]
pub struct ValuesFile {
    pub path: Word,
    pub is_optional: bool,
}

#[derive(Clone)]
pub struct Setting {
    /// `--set`, `--set-string` or `--set-file`.
    pub flag: &'static str,
    pub name: String,
    pub value: Word,
}

fn empty(origin: Origin) -> Node {
    Node::map(Vec::new(), origin)
}

/// Maps merge, and all else is replaced.
pub fn overlay(under: &mut Node, over: &Node) {
    for entry in over.entries() {
        match under.get_mut(&entry.key) {
            Some(old) if old.is_map() && entry.value.is_map() => overlay(old, &entry.value),
            _ => drop(under.set(&entry.key, entry.value.clone())),
        }
    }
}

fn tree_of(documents: &[Document], origin: Origin) -> Result<Node> {
    let mut tree = empty(origin);
    for root in documents.iter().map(|document| &document.root).filter(|root| !root.is_null()) {
        if !root.is_map() {
            let what = "a chart's values".to_owned();
            return Err(Cause::WrongType { what, wanted: "a map", found: root.shape() }.at(root.origin));
        }
        overlay(&mut tree, &root.as_yaml_1_1());
    }
    Ok(tree)
}

/// For text that no file holds as it is.
fn parsed_at(text: &str, origin: Origin) -> Result<Node> {
    let documents = yaml::parse(text, origin.file).map_err(|error| Cause::Yaml(error).at(origin))?;
    let tree = tree_of(&documents, origin).map_err(|error| RenderError { at: origin, ..error })?;
    Ok(tree.attributed_to(origin))
}

impl Values {
    /// `file` holds the string, or is the one that it was read from.
    pub fn in_string(text: Word, file: Option<&File>) -> Result<Self> {
        let tree = match file {
            Some(file) if file.text() == &*text => tree_of(file.documents()?, text.origin)?,
            Some(file) => tree_of(&yaml::parse_embedded(&text.node(), file.text())?, text.origin)?,
            None => parsed_at(&text, text.origin)?,
        };
        Ok(Self::Text(text, tree))
    }

    /// Without comments and layout, where it parses.
    pub fn content(&self) -> Node {
        match self {
            Self::Inline(tree) | Self::Text(_, tree) => tree.clone(),
            Self::File(file) => {
                let tree = file.documents().ok().and_then(|documents| tree_of(documents, file.origin()).ok());
                tree.unwrap_or_else(|| Node::string(file.text(), file.origin()))
            }
            Self::OfChart(file) => file.path.node(),
        }
    }

    /// `None` for an optional file that is missing.
    fn read(&self, chart: &Chart, folder: Option<&Folder>) -> Result<Option<(Vec<u8>, Node)>> {
        Ok(Some(match self {
            Self::Inline(tree) => (yaml::to_json(tree).to_string().into_bytes(), tree.clone()),
            Self::Text(text, tree) => (text.as_bytes().to_vec(), tree.clone()),
            Self::File(file) => (file.bytes().to_vec(), tree_of(file.documents()?, file.origin())?),
            Self::OfChart(file) => return file.read(chart, folder),
        }))
    }
}

impl ValuesFile {
    fn read(&self, chart: &Chart, folder: Option<&Folder>) -> Result<Option<(Vec<u8>, Node)>> {
        let Self { path, is_optional } = self;
        let Some(folder) = folder else {
            let inner = paths::join("", path).unwrap_or_default();
            return match chart.texts().iter().find(|(own, _)| *own == inner) {
                Some((_, text)) => Ok(Some((text.as_bytes().to_vec(), parsed_at(text, path.origin)?))),
                None if *is_optional => Ok(None),
                None => {
                    Err(RenderError::invalid(path.origin, format!("the chart {} has no {}", chart.name, path.text)))
                }
            };
        };
        match folder.source().join("", path).and_then(|path| folder.source().read(&path)) {
            Ok(file) => Values::File(file).read(chart, None),
            Err(SourceError::Missing(_)) if *is_optional => Ok(None),
            Err(error) => Err(Cause::Source(error).at(path.origin)),
        }
    }
}

impl Setting {
    /// An index stays part of its key, which is enough to tell where a value comes from.
    pub fn tree(&self) -> Node {
        let Word { text, origin } = self.value.clone();
        let mut tree = if self.flag == "--set" { Node::plain(text, origin) } else { Node::string(text, origin) };
        for key in self.name.replace("\\.", "\0").rsplit('.') {
            let inner = std::mem::replace(&mut tree, empty(origin));
            tree.set(&key.replace('\0', "."), inner);
        }
        tree
    }
}

impl Release {
    /// What helm is told, the chart's defaults, and the release's own values.
    pub(super) fn arguments(&self, chart: &Chart, folder: Option<&Folder>) -> Result<(helm::Release, Node, Node)> {
        let (mut release, mut defaults, mut values) =
            (self.helm.clone(), empty(self.version_at), empty(self.version_at));
        if self.defaults.is_empty() {
            let own = paths::child(folder.map_or("", |folder| &folder.path), "values.yaml");
            let own = ValuesFile { path: Word::new(own, self.version_at), is_optional: true };
            // If it does not parse, helm says so.
            defaults = own.read(chart, folder).ok().flatten().map_or(defaults, |(_, tree)| tree);
        } else {
            for file in &self.defaults {
                file.read(chart, folder)?.iter().for_each(|(_, tree)| overlay(&mut defaults, tree));
            }
            release.defaults = Some(yaml::to_json(&defaults).to_string().into_bytes());
        }
        for given in &self.values {
            let Some((bytes, tree)) = given.read(chart, folder)? else { continue };
            release.values.push(bytes);
            overlay(&mut values, &tree);
        }
        for setting @ Setting { flag, name, value } in &self.settings {
            match *flag {
                "--set-file" => release.set_files.push((name.clone(), value.as_bytes().to_vec())),
                _ => release.set.push((flag, format!("{name}={}", value.text))),
            }
            overlay(&mut values, &setting.tree());
        }
        Ok((release, defaults, values))
    }
}

/// The value that helm's complaint is about, as a JSON pointer of its schema or as `.Values.a.b`.
pub fn named_in(complaint: &str, values: &Node) -> Option<Origin> {
    let words: Vec<&str> = complaint.split([' ', '\'', '"', '<', '>', ':', ',']).filter(|it| !it.is_empty()).collect();
    let mut deepest = None;
    for (position, word) in words.iter().enumerate() {
        let path =
            word.strip_prefix('/').map(|it| it.split('/')).or_else(|| Some(word.split_once("Values.")?.1.split('.')));
        let Some(path) = path else { continue };
        let (mut node, mut depth) = (values, 0);
        // A schema names a key that it does not allow after the map that has it.
        let extra = words[position + 1..].strip_prefix(&["additional", "properties"]).and_then(|rest| rest.first());
        for key in path.chain(extra.copied()) {
            let Some(inner) = node.get(key).or_else(|| node.items().get(key.parse::<usize>().ok()?)) else { break };
            (node, depth) = (inner, depth + 1);
        }
        if depth > deepest.map_or(0, |(depth, _)| depth) {
            deepest = Some((depth, node.origin));
        }
    }
    let at_top = words.windows(4).find(|it| it[..3] == ["at", "additional", "properties"]);
    deepest.map(|(_, origin)| origin).or_else(|| Some(values.get(at_top?[3])?.origin))
}

/// Those of a chart in a repository, each by the key of its values, with its version.
pub(super) fn dependencies(chart: &Folder) -> Vec<(String, Word)> {
    let Ok(file) = chart.source().read(&paths::child(&chart.path, "Chart.yaml")) else { return Vec::new() };
    let listed = file.documents().unwrap_or_default().iter().filter_map(|about| about.root.get("dependencies"));
    let read = |entry: &Node| {
        let version = entry.get("version").unwrap_or(entry);
        let keys = ["name", "alias"].into_iter().filter_map(|field| entry.get(field));
        Vec::from_iter(keys.map(|key| (key.text().to_owned(), Word::new(version.text(), version.origin))))
    };
    listed.flat_map(Node::items).flat_map(read).collect()
}

/// What a chart's own values.yaml gives a dependency is written for that one, as a release's values are.
pub(super) fn take_those_of(dependencies: &[(String, Word)], defaults: &mut Node, values: &mut Node) {
    let mut written = empty(values.origin);
    for (key, _) in dependencies {
        defaults.remove(key).into_iter().for_each(|own| drop(written.set(key, own)));
    }
    overlay(&mut written, values);
    *values = written;
}
