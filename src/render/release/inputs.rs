//! What a release reads, as far as that can be told without running helm.

use super::{ChartSource, HookPass, Release, Setting, Values};
use crate::helm::{self, FileReads};
use crate::render::folder::Folder;
use crate::render::renderer::Renderer;
use crate::source::paths;
use crate::yaml::Node;

impl Release {
    /// That of its chart, if that is in the repository which is checked.
    pub(super) fn own_folder(&self) -> Option<&Folder> {
        match &self.chart {
            ChartSource::Local(folder) if folder.is_own() => Some(folder),
            _ => None,
        }
    }

    /// The places of this repository that hold the chart and its dependencies, or that their links lead to.
    pub fn chart_folders(&self) -> Vec<String> {
        let Some(folder) = self.own_folder() else { return Vec::new() };
        let mut paths = helm::chart_folders(folder.source(), &folder.path);
        paths.extend(paths.clone().iter().flat_map(|path| folder.source().link_targets(path).to_vec()));
        paths.extend(self.defaults.iter().filter_map(|file| folder.source().join("", &file.path).ok()));
        paths.iter().map(|path| folder.source().original(path)).collect()
    }

    /// The values files in a local chart's repository that helm is given.
    pub fn values_files(&self) -> Vec<String> {
        let Some(folder) = self.own_folder() else { return Vec::new() };
        let source = folder.source();
        let mut files = Vec::from_iter(self.defaults.iter().filter_map(|file| source.join("", &file.path).ok()));
        for values in &self.values {
            match values {
                Values::OfChart(file) => files.extend(source.join("", &file.path).map(|path| source.original(&path))),
                Values::File(file) => files.push(file.path.clone()),
                Values::Inline(_) | Values::Text(..) => {}
            }
        }
        files
    }

    /// Whether any of these files of the repository may matter. Only one in the chart that helm cannot read does not.
    pub fn may_read_any(&self, files: &[&str]) -> bool {
        if files.is_empty() {
            return false;
        }
        let Some((folders, reads)) = self.file_reads() else { return true };
        let given = self.values_files();
        files.iter().any(|file| {
            let mut holders = folders.iter().filter(|folder| paths::is_within(file, folder)).peekable();
            holders.peek().is_none()
                || holders.any(|folder| file == folder || reads.includes(&paths::relative(file, folder)))
                || given.iter().any(|path| path == file)
        })
    }

    /// Whether these are all YAML files in its chart that it is not given, such as the values of other environments.
    pub fn leaves_aside(&self, files: &[&str]) -> bool {
        let is_plain_yaml =
            |file: &&str| paths::has_manifest_extension(file) && !paths::file_name(file).starts_with('.');
        !files.is_empty() && files.iter().all(is_plain_yaml) && !self.may_read_any(files)
    }

    /// The folders of a local chart, and what helm can read in them.
    fn file_reads(&self) -> Option<(Vec<String>, FileReads)> {
        let folder = self.own_folder()?;
        let source = folder.source();
        let folders = helm::chart_folders(source, &folder.path);
        let values: Vec<Node> = self.values.iter().map(Values::content).collect();
        let mut texts: Vec<&str> = self.settings.iter().map(|setting| &*setting.value).collect();
        values.iter().for_each(|tree| tree.walk(&mut |node| texts.push(node.text())));
        let given: Vec<_> = self.values_files().iter().filter_map(|path| source.read(path).ok()).collect();
        texts.extend(given.iter().map(|file| file.text()));
        let reads = FileReads::of_folders(source, &folders, texts);
        Some((folders, reads))
    }

    /// Equal for two releases that give helm the same, apart from a local chart's files.
    pub fn inputs(&self) -> Node {
        let chart = match &self.chart {
            ChartSource::Local(folder) => format!("{} {:?} {:?}", folder.path, folder.repository.remote, self.resolver),
            ChartSource::Registry(chart) => format!("{chart:?}"),
            ChartSource::Git(url) => url.clone(),
            ChartSource::Unknown { reason, .. } => reason.clone(),
        };
        let helm::Release { name, namespace, kube_version, api_versions, switches, .. } = &self.helm;
        let defaults =
            Vec::from_iter(self.defaults.iter().map(|it| &it.path).chain(&self.storage_namespace).map(|it| &it.text));
        let settings = Vec::from_iter(self.settings.iter().map(|it| (it.flag, &it.name, &*it.value)));
        let facts = format!("{:?}", (chart, name, namespace, kube_version, api_versions, switches, defaults, settings));
        // With nothing to post-render, hooks are the same either way.
        let is_post_rendered = !self.post_renderers.is_empty() || !self.last_steps.is_empty();
        let spares_hooks = is_post_rendered && self.kustomize_pass == Some(HookPass::Spared);
        let facts = format!("{facts} {:?} {spares_hooks}", self.version_suffix);
        let mut parts = vec![Node::string(facts, self.version_at)];
        parts.extend(self.filtered_inputs());
        parts.extend(self.values.iter().map(Values::content));
        parts.extend(self.unknown_values.iter().map(|source| Node::string(source, self.version_at)));
        parts.extend(self.ciphertexts.iter().cloned());
        Node::list(parts, self.version_at)
    }

    /// The values that the repository writes for it, those of a local chart included.
    pub fn written_values(&self) -> Vec<Node> {
        let mut trees = Vec::from_iter(self.settings.iter().map(Setting::tree));
        for values in self.values.iter().rev().filter(|values| !matches!(values, Values::OfChart(_))) {
            trees.push(values.content());
        }
        if let Some(folder) = self.own_folder() {
            let mut files = self.values_files();
            files.push(paths::child(&folder.path, "values.yaml"));
            trees.extend(files.iter().flat_map(|path| folder.source().read(path)).map(|it| Values::File(it).content()));
        }
        trees
    }

    /// Equal for two runs in which its chart is the same and runs in the same way. `None` if that cannot be told.
    pub fn chart_key(&self, renderer: &Renderer) -> Option<String> {
        let charts = renderer.options.helm.as_ref()?;
        let chart = match &self.chart {
            ChartSource::Registry(chart) if chart.wanted.is_pinned() => format!("{chart:?}"),
            ChartSource::Registry(chart) => charts.pull(chart).ok()?.digest.clone(),
            ChartSource::Local(folder) if folder.is_own() => {
                charts.local(folder.source(), &folder.path, &self.resolver).ok()?.chart.digest.clone()
            }
            ChartSource::Local(_) | ChartSource::Git(_) | ChartSource::Unknown { .. } => return None,
        };
        let version = self.helm.cluster_version.or(renderer.options.kubernetes_version);
        let unread = Vec::from_iter(self.unread_values.iter().map(|source| &source.reason));
        Some(format!("{:?}", (chart, version, unread, charts.setup())))
    }

    /// Whether the values that it is given have this word.
    pub fn values_mention(&self, word: &str) -> bool {
        let mut found = false;
        for values in &self.values {
            values.content().walk(&mut |node| found |= node.get(word).is_some() || node.text().contains(word));
        }
        found
    }

    /// Whether a file of the repository that it reads has this word.
    pub fn mentions(&self, word: &str) -> bool {
        let found = self.values_mention(word);
        let ChartSource::Local(folder) = &self.chart else { return found };
        let source = folder.source();
        let mut files = helm::chart_folders(source, &folder.path).into_iter().flat_map(|it| source.list(&it, true));
        found || files.any(|paths| paths.iter().any(|path| source.read(path).is_ok_and(|it| it.text().contains(word))))
    }
}
