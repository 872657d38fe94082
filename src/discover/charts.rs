//! The charts of a repository that nothing in it deploys. Each is presumed to be installed once for each environment.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::values::{has_values, overrides};
use super::{Destination, Root, RootKind, Target};
use crate::gitops::{Delivery, local_chart};
use crate::helm::{FileReads, chart_folders};
use crate::render::{FileList, Inputs, Recipe, Renderer, Word, has_kustomization};
use crate::source::{Source, file_mentioning, paths};
use crate::yaml::{Node, Origin};

/// No Application can name a repository without this word.
const APPLICATION_WORD: &str = "repoURL";

/// Helm or its test tools give these folders of a chart a meaning.
const OWN_FOLDERS: [&str; 5] = ["charts", "ci", "crds", "templates", "tests"];

/// A values file that is called so goes under every environment's.
const SHARED_VALUES: [&str; 6] = ["base", "common", "default", "defaults", "global", "shared"];

/// One that is called so is for a person to copy, or is encrypted.
const OTHER_VALUES: [&str; 7] = ["example", "lint", "sample", "schema", "secret", "secrets", "template"];

/// The folders of a search with a chart that can be installed by itself.
#[derive(Clone, Default)]
pub struct LocalCharts(Vec<String>);

/// The values files of a chart.
#[derive(Default)]
pub struct Environments {
    shared: Vec<String>,
    /// Each name with its file.
    named: Vec<(String, String)>,
}

impl LocalCharts {
    pub(super) fn of(source: &Source, files_found: &FileList) -> Self {
        let listed = files_found.files.iter().filter(|path| paths::file_name(path) == "Chart.yaml");
        let all = BTreeSet::from_iter(listed.map(|path| paths::parent(path)));
        let dependencies = FxHashSet::from_iter(all.iter().flat_map(|it| chart_folders(source, it).split_off(1)));
        let mut charts = Vec::new();
        for folder in &all {
            let is_subchart = paths::ancestors(folder)
                .any(|above| paths::file_name(above) == "charts" && all.contains(paths::parent(above)));
            if !is_subchart && !dependencies.contains(*folder) && is_installable(source, folder) {
                charts.push((*folder).to_owned());
            }
        }
        Self(charts)
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(super) fn any_prints_applications(&self, source: &Source) -> bool {
        self.folders().any(|folder| prints_applications(source, folder))
    }
}

fn is_installable(source: &Source, folder: &str) -> bool {
    let Ok(file) = source.read(&paths::child(folder, "Chart.yaml")) else { return false };
    let is_library = file.documents().is_ok_and(|all| all.iter().any(|it| it.root.text_at(&["type"]) == "library"));
    !is_library && !has_kustomization(source, folder)
}

pub(super) fn prints_applications(source: &Source, chart: &str) -> bool {
    let mut files = chart_folders(source, chart).into_iter().flat_map(|it| source.list(&it, true).unwrap_or_default());
    files.any(|path| !path.ends_with(".md") && file_mentioning(source, &path, &[APPLICATION_WORD]).is_some())
}

/// Whether helm may print Applications for a target, as a release or for a kustomization's `helmCharts`.
pub(super) fn may_print_applications(renderer: &Renderer, target: &Target) -> bool {
    if let Some(release) = target.recipe.release() {
        return release.mentions(APPLICATION_WORD);
    }
    let (source, mut inputs) = (renderer.source(), Inputs::default());
    renderer.add_built_inputs(&target.recipe, &mut inputs);
    inputs.folders.iter().any(|folder| {
        let links = renderer.graph().links(folder);
        let kustomization = links.file.as_ref().map(|(_, name)| paths::child(folder, name));
        let mut files = links.others.iter().chain(&kustomization);
        !links.charts.is_empty()
            && (files.any(|path| file_mentioning(source, path, &[APPLICATION_WORD]).is_some())
                || links.charts.iter().any(|chart| prints_applications(source, chart)))
    })
}

/// The charts in this repository that a target renders.
pub fn charts_of(renderer: &Renderer, recipe: &Recipe) -> Vec<String> {
    if let Some(release) = recipe.release() {
        return release.chart_folders();
    }
    let mut inputs = Inputs::default();
    renderer.add_inputs(recipe, &mut inputs);
    let mut charts = Vec::from_iter(inputs.folders.iter().flat_map(|it| renderer.graph().links(it).charts.clone()));
    // A plugin may well run helm, and a source that does not render is still meant for its chart.
    if let Recipe::Customized(recipe) = recipe
        && recipe.folder.is_own()
    {
        charts.push(recipe.folder.path.clone());
    }
    charts
}

impl Environments {
    pub fn of(source: &Source, chart: &str) -> Self {
        let mut environments = Self::default();
        let mut files = source.list(chart, true).unwrap_or_default();
        files.retain(|path| may_be_values_file(source, chart, path));
        let sure = FxHashSet::from_iter(files.iter().filter(|path| is_values_file(source, chart, path)).cloned());
        // One that is empty or does not parse shows nothing itself, but its neighbours do.
        let folders = FxHashSet::from_iter(sure.iter().map(|path| paths::parent(path)).filter(|it| *it != chart));
        files.retain(|path| sure.contains(path) || folders.contains(paths::parent(path)) && says_nothing(source, path));
        if files.is_empty() {
            return environments;
        }
        let reads = FileReads::of_folders(source, &[chart.to_owned()], []);
        for path in files {
            let inner = paths::relative(&path, chart);
            let name = environment_name(&inner);
            if reads.asks_for(&inner) || name.split(['-', '_', '.', '/']).any(|word| OTHER_VALUES.contains(&word)) {
                continue;
            }
            if name.is_empty() || SHARED_VALUES.contains(&name.as_str()) {
                environments.shared.push(path);
            } else if environments.named.iter().any(|(other, _)| *other == name) {
                environments.named.push((inner, path));
            } else {
                environments.named.push((name, path));
            }
        }
        let leaves = Vec::from_iter(environments.named.iter().map(|(_, path)| leaves_of(source, path)));
        let others = environments.shared.extract_if(.., |path| {
            !environment_name(&paths::relative(path, chart)).is_empty()
                && is_one_more(&leaves_of(source, path), &leaves)
        });
        let others = others.map(|path| (environment_name(&paths::relative(&path, chart)), path));
        environments.named.extend(others);
        environments
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.named.iter().any(|(_, own)| own == path)
    }
}

/// The paths of the values that a file sets.
fn leaves_of(source: &Source, path: &str) -> FxHashSet<String> {
    fn add(node: &Node, path: &str, leaves: &mut FxHashSet<String>) {
        if !node.is_map() {
            leaves.insert(path.to_owned());
        }
        node.entries().iter().for_each(|entry| add(&entry.value, &format!("{path}.{}", entry.key), leaves));
    }
    let mut leaves = FxHashSet::default();
    if let Ok(file) = source.read(path) {
        file.documents().unwrap_or_default().iter().for_each(|document| add(&document.root, "", &mut leaves));
    }
    leaves
}

/// A shared file has what the environments lack. One that sets all that each of them sets, and little that none does, is
/// another of them, whatever it is called.
fn is_one_more(own: &FxHashSet<String>, environments: &[FxHashSet<String>]) -> bool {
    let [first, _, ..] = environments else { return false };
    let common = Vec::from_iter(first.iter().filter(|leaf| environments.iter().all(|other| other.contains(*leaf))));
    let known = own.iter().filter(|leaf| environments.iter().any(|other| other.contains(*leaf))).count();
    !common.is_empty() && common.iter().all(|leaf| own.contains(*leaf)) && known * 4 > own.len() * 3
}

fn may_be_values_file(source: &Source, chart: &str, path: &str) -> bool {
    let inner = paths::relative(path, chart);
    let top = inner.split('/').next().unwrap_or_default();
    let is_in_other_chart = paths::ancestors(path)
        .take_while(|above| *above != chart)
        .any(|above| source.is_file(&paths::child(above, "Chart.yaml")));
    (path.ends_with(".yaml") || path.ends_with(".yml"))
        && !matches!(top, "Chart.yaml" | "values.yaml" | "requirements.yaml")
        && !top.starts_with('.')
        && !OWN_FOLDERS.contains(&top)
        && !is_in_other_chart
}

fn says_nothing(source: &Source, path: &str) -> bool {
    source.read(path).is_ok_and(|file| file.documents().unwrap_or_default().iter().all(|it| it.root.is_blank()))
}

fn is_values_file(source: &Source, chart: &str, path: &str) -> bool {
    let inner = paths::relative(path, chart);
    let Ok(file) = source.read(path) else { return false };
    let is_something_else =
        |root: &Node| root.get("sops").is_some() || root.get("apiVersion").is_some() && root.get("kind").is_some();
    let documents = file.documents().unwrap_or_default();
    let defaults = source.read(&paths::child(chart, "values.yaml"));
    !documents.iter().any(|document| is_something_else(&document.root))
        && (inner.starts_with("values") || has_values(&inner, &file) || defaults.is_ok_and(|it| overrides(&file, &it)))
}

/// `prod` for `values-prod.yaml`, `prod.values.yaml`, `envs/prod.yaml` and `envs/prod/values.yaml`.
fn environment_name(inner: &str) -> String {
    let stem = inner.rsplit_once('.').map_or(inner, |(stem, _)| stem);
    let mut parts = Vec::new();
    for part in stem.split('/') {
        let part = part.strip_prefix("values").or(part.strip_suffix("values")).unwrap_or(part);
        parts.push(part.trim_matches(['-', '_', '.']));
    }
    // The first of several names the folder that holds them all.
    if parts.iter().filter(|part| !part.is_empty()).count() > 1 {
        parts.remove(0);
    }
    parts.retain(|part| !part.is_empty());
    parts.join("/")
}

/// One for each environment of the chart, or else one with its defaults.
pub fn presumed_targets(renderer: &Renderer, chart: &str) -> Vec<Target> {
    let source = renderer.source();
    let Environments { shared, named } = Environments::of(source, chart);
    let about = paths::child(chart, "Chart.yaml");
    let at = source.read(&about).map_or(Origin::NONE, |file| file.origin());
    // A folder may be called anything, and helm is strict about a release's name.
    let name = paths::file_name(chart).to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let name = if name.trim_matches('-').is_empty() { "release-name" } else { name.trim_matches('-') };
    let target = |environment: Option<&(String, String)>| {
        let files = shared.iter().chain(environment.map(|(_, file)| file));
        let files = Vec::from_iter(files.map(|path| Word::new(path, at)));
        let recipe = local_chart(renderer.repository(), &Word::new(chart, at), &files, |release| {
            name.clone_into(&mut release.helm.name);
        });
        let root = Root { path: source.display(environment.map_or(&about, |(_, file)| file)), kind: RootKind::Chart };
        let cluster = environment.map(|(name, _)| name.clone());
        let suffix = cluster.as_ref().map(|cluster| format!("#{cluster}")).unwrap_or_default();
        Target {
            destination: Some(Arc::new(Destination { root, cluster, delivery: Delivery::default() })),
            ..Target::plain(source.display(chart) + &suffix, Recipe::Customized(Arc::new(recipe)))
        }
    };
    if named.is_empty() { vec![target(None)] } else { named.iter().map(Some).map(target).collect() }
}

/// The chart of Applications that has this file for one of its environments.
pub fn chart_of_environment<'a>(source: &Source, path: &'a str) -> Option<&'a str> {
    let chart = paths::ancestors(path).skip(1).find(|above| source.is_file(&paths::child(above, "Chart.yaml")))?;
    if Environments::of(source, chart).has_file(path) && prints_applications(source, chart) {
        Some(chart)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_environment_is_called_by_what_sets_its_file_apart() {
        for (file, name) in [
            ("values-prod.yaml", "prod"),
            ("values.eu-west.yaml", "eu-west"),
            ("prod-values.yml", "prod"),
            ("values/prod.yaml", "prod"),
            ("envs/prod.yaml", "prod"),
            ("envs/prod/values.yaml", "prod"),
            ("prod/values.yaml", "prod"),
            ("values/prod/eu.yaml", "prod/eu"),
        ] {
            assert_eq!(super::environment_name(file), name, "{file}");
        }
    }
}
