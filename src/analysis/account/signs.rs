//! Whether a file that no target reads may still reach a cluster. Source code, documentation, workflows and other
//! tools' settings must show no sign, or every comment in a monorepo would carry a warning.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::chart_remedies::ChartRemedies;
use super::imports::{self, Imports};
use crate::analysis::evaluate::Side;
use crate::analysis::select::Workspace;
use crate::discover::{Sniffed, TOOLS, UnfollowedObject, sniff, values};
use crate::gitops::{known_folder, value_files_of};
use crate::helm::{FileReads, chart_folders};
use crate::render::{GapKind, Inputs, KUSTOMIZATION_FILES, Recipe, has_kustomization};
use crate::source::{File, IgnoreFiles, OnceMap, Source, paths};
use crate::yaml::Node;

/// The API groups of settings that have an `apiVersion` and a `kind`, and that no cluster is ever sent.
const SETTINGS: [&str; 7] = [
    "eksctl.io",
    "k0sctl.k0sproject.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kubeadm.k8s.io",
    "kwok.x-k8s.io",
    "operatorframework.io",
];

/// The folders of forges and editors. A values file in one is for a test.
const TOOL_FOLDERS: [&str; 8] =
    [".circleci", ".devcontainer", ".forgejo", ".gitea", ".github", ".gitlab", ".idea", ".vscode"];

/// What a file ends with, after `.yaml`, if a tool fills it in.
const TEMPLATE_ENDINGS: [&str; 9] = ["envsubst", "erb", "gotmpl", "in", "j2", "template", "tftpl", "tmpl", "tpl"];

pub(super) struct Signs<'a> {
    /// The head first.
    sides: Vec<&'a Side>,
    passed_over: FxHashMap<&'a str, &'a GapKind>,
    /// What the components read that no kustomization lists.
    of_unlisted_components: Inputs,
    /// The folders and values files that the unfollowed deploying objects name.
    named: FxHashMap<String, &'a UnfollowedObject>,
    remedies: ChartRemedies<'a>,
    imports: OnceLock<Imports>,
    /// By the folder of a chart, for each side.
    reads: OnceMap<String, Arc<[FileReads]>>,
}

impl<'a> Signs<'a> {
    pub fn new(workspace: &'a Workspace, head: &'a Side, base: Option<&'a Side>) -> Self {
        let (sides, mut named) = (Vec::from_iter([head].into_iter().chain(base)), FxHashMap::default());
        for unfollowed in &head.surroundings.unfollowed.objects {
            for source in &unfollowed.sources {
                let folder = known_folder(source.text_at(&["path"])).unwrap_or_default();
                let components = source.items_at(&["components"]);
                let components = Vec::from_iter(components.iter().filter_map(|it| paths::join(&folder, it.text())));
                for folder in components.into_iter().chain([folder]).filter(|folder| !folder.is_empty()) {
                    named.entry(folder).or_insert(unfollowed);
                }
            }
            named.extend(value_files_of(&unfollowed.object).into_iter().map(|file| (file, unfollowed)));
        }
        let passed_over = head.surroundings.passed_over.iter().map(|(path, why)| (path.as_str(), why)).collect();
        let mut of_unlisted_components = Inputs::default();
        for (folder, _) in head.surroundings.passed_over.iter().filter(|(_, why)| *why == GapKind::UnlistedComponent) {
            head.renderer.add_inputs(&Recipe::Kustomization(folder.clone()), &mut of_unlisted_components);
        }
        // A folder that is only watched may hold anything.
        of_unlisted_components.watched.clear();
        let remedies = ChartRemedies { side: head, configured_in: &workspace.config.folder };
        Self {
            sides,
            passed_over,
            of_unlisted_components,
            named,
            remedies,
            imports: OnceLock::new(),
            reads: OnceMap::default(),
        }
    }

    fn head(&self) -> &'a Source {
        self.sides[0].renderer.source()
    }

    fn sources(&self) -> impl Iterator<Item = &'a Arc<Source>> {
        self.sides.iter().map(|side| side.renderer.source())
    }

    /// What the checkout keeps from the comparison, whoever reads it.
    pub fn of_checkout(&self, path: &str) -> Option<GapKind> {
        let gaps = self.sources().find_map(|source| source.gaps())?;
        let is_among = |paths: &[String]| paths.iter().any(|other| other == path);
        let may_be_input = paths::has_manifest_extension(path) || imports::by_name(path).is_some();
        if may_be_input && self.sources().any(|source| source.is_locked(path)) {
            Some(GapKind::Locked(path.to_owned()))
        } else if is_among(&gaps.absent_submodules) {
            Some(GapKind::Submodule)
        } else if gaps.shallow_submodules.iter().any(|(other, _)| other == path) {
            Some(GapKind::ShallowSubmodule)
        } else if may_be_input && !is_of_a_forge(path) && is_among(&gaps.outside_sparse_checkout) {
            Some(GapKind::OutsideSparseCheckout)
        } else if may_be_input && is_among(&gaps.large_files) {
            Some(GapKind::LargeFile)
        } else {
            None
        }
    }

    /// Who else may read a file that a compared target reads. `is_named` is false if it only lies in that one's chart.
    pub fn of_other_readers(&self, path: &str, is_named: bool) -> Option<GapKind> {
        let chart = self.chart_of(path)?;
        if let Some(sign) = self.of_importer(path) {
            return Some(sign);
        }
        // As `values-prod.yaml`, where only the release with `values-dev.yaml` is known.
        let inner = paths::relative(path, chart);
        let is_helms = inner == "values.yaml" || inner.starts_with("templates/") || inner.starts_with("crds/");
        if is_named || is_helms || is_of_tests(&inner) || self.reads(chart).iter().any(|reads| reads.asks_for(&inner)) {
            return None;
        }
        if self.versions(path).any(|file| self.has_values(path, &file)) { Some(self.of_values(path)) } else { None }
    }

    /// What a followed object names counts wherever it lies. A file's own name or shape counts only if it `is_covered`.
    pub fn of_unread(&self, path: &str, is_covered: bool, is_excluded: bool) -> Option<GapKind> {
        if is_excluded {
            return None;
        }
        if self.sides.iter().any(|side| side.surroundings.value_files.contains(path)) {
            return Some(self.named.get(path).map_or_else(|| self.of_values(path), |it| it.gap_of_named_file()));
        }
        if self.of_unlisted_components.contains(path) {
            return Some(GapKind::UnlistedComponent);
        }
        let is_of_a_test = self.sides.iter().any(|side| side.surroundings.test_files.contains(path));
        if !is_covered || is_of_a_forge(path) || is_of_a_test {
            return None;
        }
        if self.versions(path).any(|file| imports::is_helmfile(&file)) {
            return Some(GapKind::Helmfile);
        }
        if let Some(sign) = imports::by_name(path).or_else(|| self.of_importer(path)) {
            return Some(sign);
        }
        if let Some(chart) = self.chart_of(path) {
            let inner = paths::relative(path, chart);
            // A chart's folder may be a whole project.
            let may_be_packed = !is_of_tests(&inner) && !is_prose(path) && !self.helm_ignores(path);
            if self.reads(chart).iter().any(|reads| reads.names(&inner) || may_be_packed && reads.includes(&inner)) {
                return Some(GapKind::ChartFile(self.remedies.for_file_in(chart, path)));
            }
            if is_of_tests(&inner) {
                return None;
            }
        }
        if !is_yaml_or_json(path) {
            return None;
        }
        if let Some(deployer) = paths::ancestors(path).find_map(|above| self.named.get(above)) {
            return Some(deployer.gap_of_named_file());
        }
        // Whatever applies a manifest by hand deletes nothing when the file goes.
        self.versions(path).find_map(|file| match self.of_manifest(path, &file) {
            Some(sign) if self.head().is_file(path) => Some(sign),
            None if self.has_values(path, &file) => Some(self.of_values(path)),
            Some(_) | None => None,
        })
    }

    fn of_values(&self, path: &str) -> GapKind {
        if !paths::has_manifest_extension(path) {
            return GapKind::Values(
                "it is a template, so commit what it is filled in to, and add it to `exclude`".into(),
            );
        }
        GapKind::Values(match self.chart_of(path) {
            Some(chart) => self.remedies.for_file_in(chart, path),
            None => self.remedies.for_values(path),
        })
    }

    /// What each side has at `path`, if that is YAML or JSON.
    fn versions(&self, path: &str) -> impl Iterator<Item = Arc<File>> {
        let sides = if is_yaml_or_json(path) || path.ends_with(".gotmpl") { &self.sides[..] } else { &[] };
        sides.iter().filter_map(move |side| side.renderer.source().read_unless_data(path).ok().flatten())
    }

    fn of_importer(&self, path: &str) -> Option<GapKind> {
        if is_prose(path) {
            return None;
        }
        self.imports.get_or_init(|| Imports::of(self.head())).sign(path)
    }

    fn reads(&self, chart: &str) -> Arc<[FileReads]> {
        let of_side = |source: &Arc<Source>| FileReads::of_folders(source, &chart_folders(source, chart), []);
        self.reads.get_or_init(chart, || self.sources().map(of_side).collect())
    }

    /// In a chart, it is enough that most of what it sets is among the chart's defaults.
    fn has_values(&self, path: &str, file: &File) -> bool {
        let Some(chart) = self.chart_of(path) else { return values::has_values(path, file) };
        let defaults = paths::child(chart, "values.yaml");
        values::has_values(path, file) || self.versions(&defaults).any(|defaults| values::overrides(file, &defaults))
    }

    fn helm_ignores(&self, path: &str) -> bool {
        IgnoreFiles::new(self.head(), ".helmignore", &[]).ignores(path, false)
    }

    /// The innermost chart that a path lies in, on either side.
    pub fn chart_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        let is_chart = |folder: &&str| self.sources().any(|source| source.is_file(&paths::child(folder, "Chart.yaml")));
        paths::ancestors(path).skip(1).find(is_chart)
    }

    fn of_manifest(&self, path: &str, file: &File) -> Option<GapKind> {
        let documents = file.documents().unwrap_or_default();
        let mut objects =
            documents.iter().map(|it| &it.root).filter(|root| root.get("apiVersion").is_some()).peekable();
        let has_header = objects.peek().is_some_and(|root| root.get("kind").is_some());
        if objects.peek().is_some() && objects.all(is_settings) {
            return None;
        }
        // A component's patch need not look like anything.
        let nearest = paths::ancestors(path).skip(1).find(|folder| has_kustomization(self.head(), folder));
        if let Some(why) = self.passed_over.get(path).or_else(|| self.passed_over.get(nearest?)) {
            return Some((*why).clone());
        }
        match sniff(file) {
            Sniffed::Manifests => Some(GapKind::UnreadManifest),
            Sniffed::Template => Some(GapKind::Template),
            Sniffed::Fragments => Some(GapKind::Fragment),
            Sniffed::Other if has_header || KUSTOMIZATION_FILES.contains(&paths::file_name(path)) => {
                Some(GapKind::UnreadManifest)
            }
            Sniffed::Other => None,
        }
    }
}

/// For a path in a chart.
fn is_of_tests(inner: &str) -> bool {
    inner.starts_with("ci/") || inner.starts_with("tests/")
}

fn is_of_a_forge(path: &str) -> bool {
    path.split('/').any(|name| TOOL_FOLDERS.contains(&name))
}

/// Also as a template, such as `web.yaml.j2`.
fn is_yaml_or_json(path: &str) -> bool {
    let plain = path.rsplit_once('.').filter(|(_, ending)| TEMPLATE_ENDINGS.contains(ending)).map_or(path, |it| it.0);
    paths::has_manifest_extension(plain) || KUSTOMIZATION_FILES.contains(&paths::file_name(path))
}

/// Kubernetes has one version without a group. Talos, for one, has `v1alpha1`.
fn is_settings(object: &Node) -> bool {
    match object.text_at(&["apiVersion"]).split_once('/') {
        Some((group, _)) => TOOLS.contains(&group) || SETTINGS.contains(&group),
        None => object.text_at(&["apiVersion"]) != "v1" || object.text_at(&["kind"]) == "Config",
    }
}

/// What is written for people. Something that may read any file of a folder is not taken to read these.
pub(super) fn is_prose(path: &str) -> bool {
    let name = paths::file_name(path);
    [".md", ".mdx", ".rst", ".adoc", ".md.gotmpl"].iter().any(|ending| name.ends_with(ending))
        || matches!(name, "LICENSE" | "NOTICE" | "OWNERS" | "CODEOWNERS")
}
