//! Which folders and files each kustomization refers to, found without rendering it.

use std::sync::{Arc, OnceLock};

use super::build::{MAX_INCLUDE_DEPTH, too_deep};
use super::documents::first_document;
use super::error::{Cause, Result};
use super::folder::kustomization_file;
use super::generate::ksops;
use super::inputs::{Inputs, PathSet};
use super::plugins::file_of;
use crate::source::{File, OnceMap, Source, paths};
use crate::yaml::{Document, FirstDocument, Node, Origin};

/// Read leniently, so that a kustomization with a mistake in it still claims its files.
#[derive(Default)]
pub struct Links {
    /// The kustomization itself, and its name in the folder.
    pub file: Option<(Arc<File>, &'static str)>,
    pub is_component: bool,
    pub includes: Vec<(String, Origin)>,
    /// Files that hold resources.
    pub manifests: Vec<String>,
    /// All other files, and the symbolic links on the way to any.
    pub others: Vec<String>,
    /// Paths at or below which any change matters: charts, the files of plugins, and what is missing.
    pub watched: Vec<String>,
    /// The folder of each of its `helmCharts`, which need not be there.
    pub charts: Vec<String>,
}

impl Links {
    pub fn same_inputs(&self, other: &Self) -> bool {
        (self.is_component, &self.manifests, &self.others) == (other.is_component, &other.manifests, &other.others)
            && self.includes.iter().map(|(folder, _)| folder).eq(other.includes.iter().map(|(folder, _)| folder))
    }
}

type Known = OnceMap<String, Arc<Links>>;

pub struct Graph {
    source: Arc<Source>,
    links: Arc<Known>,
    /// How deep the includes go, for folders known to have no cycle.
    heights: OnceMap<String, usize>,
    /// The work tree's links, and where this commit differs from it.
    inherited: OnceLock<(Arc<Known>, PathSet)>,
}

fn field<'a>(map: &'a Node, name: &str) -> &'a [Node] {
    let found = map.entries().iter().rev().find(|entry| entry.key.eq_ignore_ascii_case(name)).map(|entry| &entry.value);
    found.map_or(&[], |value| if value.is_list() { value.items() } else { std::slice::from_ref(value) })
}

impl Graph {
    pub fn new(source: Arc<Source>) -> Self {
        Self { source, links: Arc::default(), heights: OnceMap::default(), inherited: OnceLock::new() }
    }

    pub fn inherit_from(&self, work: &Self) {
        self.inherited.get_or_init(|| (work.links.clone(), PathSet::new(self.source.changed_paths())));
    }

    pub fn links(&self, folder: &str) -> Arc<Links> {
        let unchanged = self
            .inherited
            .get()
            .and_then(|(known, changes)| known.get(folder).filter(|links| !changes.touch(folder, links)));
        unchanged.unwrap_or_else(|| {
            self.links.get_or_init(folder, || {
                let mut scan = Scan { source: &self.source, folder, links: Links::default() };
                scan.kustomization();
                Arc::new(scan.links)
            })
        })
    }

    /// Fails on an include cycle, or on includes past the limit, at or below `folder`.
    pub fn ensure_finite(&self, folder: &str) -> Result<()> {
        self.height(folder, &mut Vec::new(), Origin::NONE).map(drop)
    }

    fn height(&self, folder: &str, way: &mut Vec<(String, Origin)>, entry: Origin) -> Result<usize> {
        if let Some(height) = self.heights.get(folder).filter(|height| height + way.len() <= MAX_INCLUDE_DEPTH) {
            return Ok(height);
        }
        if let Some(start) = way.iter().position(|(other, _)| other == folder) {
            // Told from its first folder, so that it is one finding however it is entered.
            let mut cycle = way.split_off(start);
            cycle[0].1 = entry;
            let first = (0..cycle.len()).min_by_key(|index| &cycle[*index].0).unwrap_or(0);
            cycle.rotate_left(first);
            let names = cycle.iter().chain(cycle.first()).map(|(folder, _)| self.source.display(folder));
            return Err(Cause::Cycle(names.collect()).at(cycle[0].1));
        }
        if way.len() > MAX_INCLUDE_DEPTH {
            return Err(too_deep(entry));
        }
        way.push((folder.to_owned(), entry));
        let mut height = 0;
        for (included, entry) in &self.links(folder).includes {
            height = height.max(1 + self.height(included, way, *entry)?);
        }
        way.pop();
        Ok(self.heights.get_or_init(folder, || height))
    }

    pub fn add_inputs(&self, folder: &str, inputs: &mut Inputs) {
        let mut pending = vec![folder.to_owned()];
        let original = |path: &String| self.source.original(path);
        while let Some(folder) = pending.pop() {
            if inputs.folders.insert(original(&folder)) {
                let links = self.links(&folder);
                inputs.files.extend(links.manifests.iter().chain(&links.others).map(original));
                inputs.watched.extend(links.watched.iter().map(original));
                pending.extend(links.includes.iter().map(|(included, _)| included.clone()));
            }
        }
    }

    /// Whether the kustomization in `folder` reads any of `changes`, itself or through its includes.
    pub fn is_affected(&self, folder: &str, changes: &PathSet) -> bool {
        let links = self.links(folder);
        changes.touch(folder, &links)
            || links.includes.iter().any(|(included, _)| {
                changes.affected.get_or_init(&(std::ptr::from_ref(self).addr(), included.clone()), || {
                    let mut inputs = Inputs::default();
                    self.add_inputs(included, &mut inputs);
                    changes.touches_inputs(&inputs)
                })
            })
    }
}

struct Scan<'a> {
    source: &'a Source,
    folder: &'a str,
    links: Links,
}

impl Scan<'_> {
    fn kustomization(&mut self) {
        let Ok((file, name)) = kustomization_file(self.source, self.folder) else { return };
        self.links.file = Some((file.clone(), name));
        if let Some(found) =
            self.source.resolve(&paths::child(self.folder, name)).ok().filter(|found| !found.links.is_empty())
        {
            self.links.others.extend(found.links.into_iter().chain([found.path]));
        }
        let Ok(FirstDocument { document: Some(Document { root, .. }), unread }) = &first_document(&file) else {
            return self.guess(file.text(), file.origin());
        };
        if let Some(lost) = unread.first() {
            self.guess(file.text().get(lost.start as usize..).unwrap_or_default(), file.origin());
        }
        self.links.is_component = root.text_at(&["kind"]) == "Component";
        for entry in root.entries() {
            let values =
                || if entry.value.is_list() { entry.value.items() } else { std::slice::from_ref(&entry.value) }.iter();
            match entry.key.to_ascii_lowercase().as_str() {
                "resources" | "bases" | "components" => {
                    values().for_each(|path| self.refer(path.text(), path.origin, true))
                }
                "crds" | "configurations" | "patchesstrategicmerge" => {
                    values().for_each(|path| self.refer(path.text(), path.origin, false))
                }
                "generators" | "transformers" | "validators" => values().for_each(|plugin| self.plugin(plugin)),
                "helmcharts" | "helmchartinflationgenerator" => {
                    values().for_each(|chart| self.chart(chart, field(root, "helmGlobals").first()))
                }
                _ => values().for_each(|settings| self.settings(settings)),
            }
        }
    }

    /// In text that is not read, whatever looks like an entry counts, so that its patches become no targets.
    fn guess(&mut self, text: &str, at: Origin) {
        for word in
            text.lines().filter_map(|line| line.split_whitespace().last()).filter(|word| word.contains(['.', '/']))
        {
            self.refer(word.trim_matches(['"', '\'']), at, false);
        }
        self.links.includes.clear();
    }

    fn refer(&mut self, written: &str, origin: Origin, holds_resources: bool) {
        let Some(path) =
            self.source.join(self.folder, written).ok().filter(|_| !written.is_empty() && !written.contains('\n'))
        else {
            return;
        };
        let Ok(found) = self.source.resolve(&path) else { return self.links.watched.push(path) };
        self.links.others.extend(found.links);
        match (found.is_folder, holds_resources) {
            (true, true) => self.links.includes.push((found.path, origin)),
            (true, false) => {}
            (false, true) => self.links.manifests.push(found.path),
            (false, false) => self.links.others.push(found.path),
        }
    }

    /// The files that a patch entry, a generator or a plugin's configuration names.
    fn settings(&mut self, settings: &Node) {
        const FIELDS: [&str; 9] = [
            "path",
            "paths",
            "files",
            "envs",
            "env",
            "values",
            "valuesFile",
            "additionalValuesFiles",
            "targetFilePath",
        ];
        for path in FIELDS.iter().filter(|_| settings.is_map()).flat_map(|name| field(settings, name)) {
            self.refer(file_of(path), path.origin, false);
        }
    }

    fn chart(&mut self, chart: &Node, globals: Option<&Node>) {
        self.settings(chart);
        let home = [Some(chart), globals].into_iter().flatten().flat_map(|holder| field(holder, "chartHome")).next();
        if let Ok(home) = self.source.join(self.folder, home.map_or("charts", Node::text)) {
            let name = field(chart, "name").iter().chain(field(chart, "chartName")).next();
            self.links.charts.extend(paths::join(&home, name.map_or("", Node::text)));
            self.links
                .watched
                .extend(self.source.resolve(&home).ok().map(|found| found.path).into_iter().chain([home]));
        }
    }

    /// Any word of another program's configuration may be a file that it reads, or did before that was removed.
    fn foreign_plugin(&mut self, configuration: &Node) {
        configuration.walk(&mut |node| {
            let words = node.text().split(|c: char| c.is_whitespace() || "\"'{}[],=".contains(c));
            for word in words.chain([file_of(node)]).filter(|word| word.contains(['.', '/']) && !word.contains('\n')) {
                let path = self.source.join(self.folder, word).ok();
                self.links.watched.extend(path.filter(|path| !self.source.is_folder(path)));
            }
        });
    }

    /// Paths in a plugin's configuration start from the kustomization that uses it, wherever it is kept.
    fn plugin(&mut self, entry: &Node) {
        let (manifests, includes) = (self.links.manifests.len(), self.links.includes.len());
        self.refer(entry.text(), entry.origin, true);
        let mut files = self.links.manifests.split_off(manifests);
        self.links.others.extend(files.iter().cloned());
        for (folder, _) in &self.links.includes[includes..] {
            files.extend(
                self.source
                    .list(folder, true)
                    .unwrap_or_default()
                    .into_iter()
                    .filter(|path| paths::has_manifest_extension(path)),
            );
        }
        let stored = files.iter().filter_map(|path| Some(self.source.read(path).ok()?.documents().ok()?.to_vec()));
        let configurations: Vec<_> =
            stored.chain(crate::yaml::parse(entry.text(), entry.origin.file)).flatten().collect();
        for configuration in configurations.iter().map(|document| &document.root) {
            if ksops::is_ksops(configuration, self.source, self.folder) {
                for path in ksops::listed_files(configuration) {
                    self.refer(file_of(path), path.origin, false);
                }
            }
            if configuration.text_at(&["apiVersion"]) != "builtin" {
                self.foreign_plugin(configuration);
                continue;
            }
            field(configuration, "replacements").iter().for_each(|replacement| self.settings(replacement));
            match configuration.text_at(&["kind"]) {
                "HelmChartInflationGenerator" => self.chart(configuration, None),
                _ => self.settings(configuration),
            }
        }
    }
}
