//! A Helm release: a chart, its values, and what its controller does to the output.

mod attempt;
mod inflation;
mod kustomize_pass;
mod output;
mod packaging;
mod post_render;
mod random;
mod unknowns;
mod values;

use std::sync::Arc;

use super::build::Build;
use super::customized::LastStep;
use super::error::{Cause, RenderError, Result};
use super::fields::Word;
use super::folder::Folder;
use super::gap::{Explanation, GapKind};
use super::kustomization::Kustomization;
use super::remote::{self, GitUrl};
use super::renderer::Renderer;
use crate::helm::{self, Chart, ChartError, Charts, Complaint, FileReads, RemoteChart, Subject};
use crate::schema::{self, Version};
use crate::source::paths;
use crate::text::{Markup, list};
use crate::yaml::{Node, Origin};

use attempt::{Attempt, FILLED_IN_LATER, Outcome};
pub use inflation::Inflation;
pub use kustomize_pass::HookPass;
pub use output::CRD_MARK;
pub(super) use output::documents_of;
pub use packaging::{HiddenFile, SourceFilter, VersionSuffix};
pub use random::RANDOM;
pub use unknowns::{Reach, UnreadValues};
#[cfg(fuzzing)]
pub use values::named_in;
pub use values::{Setting, Values, ValuesFile, overlay};

#[derive(Clone)]
pub enum ChartSource {
    Local(Folder),
    Registry(RemoteChart),
    /// In another git repository, as kustomize writes such a URL.
    Git(String),
    Unknown {
        reason: String,
        remedy: &'static str,
    },
}

#[derive(Clone)]
pub struct Release {
    pub chart: ChartSource,
    /// What fetches the dependencies of a chart that is in a git repository.
    pub resolver: helm::Resolver,
    /// The line that chooses the version. What is known of no other line is shown there.
    pub version_at: Origin,
    /// Files that take the place of the chart's values.yaml.
    pub defaults: Vec<ValuesFile>,
    /// A later one wins, and `settings` over all.
    pub values: Vec<Values>,
    pub settings: Vec<Setting>,
    /// The name, namespace and switches.
    pub helm: helm::Release,
    /// Present if the chart is in git, and some of its files may not reach its controller.
    pub source_filter: Option<Arc<dyn SourceFilter>>,
    pub version_suffix: Option<VersionSuffix>,
    /// Present if its controller passes the output through kustomize.
    pub kustomize_pass: Option<HookPass>,
    pub post_renderers: Vec<Kustomization>,
    pub last_steps: Vec<Arc<dyn LastStep>>,
    /// The sources of values that are not known.
    pub unknown_values: Vec<String>,
    /// What stands for the values that are encrypted.
    pub ciphertexts: Vec<Node>,
    /// What may make its values differ in the cluster.
    pub unread_values: Vec<UnreadValues>,
    /// Present if Helm itself installs it, and so keeps the chart's `crds/` apart from the rest: where it keeps its records.
    pub storage_namespace: Option<Word>,
    /// Its name and namespaces where they are written, if Helm itself installs it.
    pub installation: Vec<Word>,
    /// Its deployer packages the chart again only when its version or this changes.
    pub packaging: Option<Node>,
    /// The chart was edited but keeps this version, so `chart` is the one from before.
    pub stale_version: Option<Origin>,
}

impl Release {
    pub fn new(chart: ChartSource, version_at: Origin, name: &str, namespace: &str) -> Self {
        Self {
            chart,
            resolver: helm::Resolver::default(),
            version_at,
            defaults: Vec::new(),
            values: Vec::new(),
            settings: Vec::new(),
            helm: helm::Release { name: name.to_owned(), namespace: namespace.to_owned(), ..helm::Release::default() },
            source_filter: None,
            version_suffix: None,
            kustomize_pass: None,
            post_renderers: Vec::new(),
            last_steps: Vec::new(),
            unknown_values: Vec::new(),
            ciphertexts: Vec::new(),
            unread_values: Vec::new(),
            storage_namespace: None,
            installation: Vec::new(),
            packaging: None,
            stale_version: None,
        }
    }

    /// That of its chart, if that is in the repository which is checked.
    fn own_folder(&self) -> Option<&Folder> {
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

    /// `origin` is the object that asks for it.
    pub(super) fn render(
        &self,
        build: &mut Build<'_>,
        origin: Origin,
        notes: &mut Vec<(Origin, String)>,
    ) -> Result<()> {
        let renderer = build.renderer;
        let Some(charts) = &renderer.options.helm else {
            build.skip(origin, GapKind::ReleaseWithoutHelm(self.helm.name.clone()));
            return Ok(());
        };
        let Some((chart, folder)) = self.obtain(build, charts, notes)? else { return Ok(()) };
        let (mut release, mut defaults, mut values) = match self.arguments(&chart, folder.as_ref()) {
            Err(error) if build.skips_locked(error.at.file, origin) => return Ok(()),
            _ if build.skips_locked_chart(&chart, origin) => return Ok(()),
            arguments => arguments?,
        };
        release.cluster_version = release.cluster_version.or(renderer.options.kubernetes_version);
        let dependencies = folder.as_ref().map(values::dependencies).unwrap_or_default();
        values::take_those_of(&dependencies, &mut defaults, &mut values);
        let unknown_apis = add_apis(&mut release, &chart, charts, renderer.options.is_verbatim);
        if !renderer.options.is_verbatim && self.helm.api_versions.is_empty() {
            for path in chart.asked_values() {
                let keys = Vec::from_iter(path.split('.'));
                release.api_versions.extend(values.at(&keys).or(defaults.at(&keys)).map(|api| api.text().to_owned()));
            }
        }
        let unread_reason = self.unread_values.last().map(|source| &source.reason);
        let doubt = unread_reason.cloned().or_else(|| awaited_value(&values));
        let packaged = match self.version_suffix.map(|suffix| charts.with_version(&chart, &suffix.version_of(&chart))) {
            Some(Ok(packaged)) => packaged,
            Some(Err(error)) => return not_obtained::<()>(build, error, self.version_at).map(drop),
            None => chart.clone(),
        };
        let mut attempt =
            Attempt { charts, chart: &packaged, release: self, arguments: release.clone(), values: &values };
        let printed = match attempt.run(!renderer.options.is_verbatim) {
            Ok(Outcome::Printed(printed)) => printed,
            Ok(Outcome::Refused(Complaint { text, subject })) => {
                let said = format!("the chart {} {}: {text}", chart.name, chart.version);
                let cause = if subject == Subject::Chart { Cause::Program(said) } else { Cause::Values(said) };
                return Err(cause.at(values::named_in(&text, &values).unwrap_or(self.version_at)));
            }
            Ok(Outcome::Excused { complaint, why, remedy }) => {
                let reason = format!("the chart {} does not render, but {why}: {}", chart.name, complaint.text);
                build.skip(self.version_at, GapKind::Chart(Explanation { reason, remedy }));
                return Ok(());
            }
            Err(error) => return not_obtained::<()>(build, error, self.version_at).map(drop),
        };
        let computed = attempt.output_with_numbers().map(|other| output::computed_objects(&printed.output, &other));
        let is_random = printed.again.as_ref().is_some_and(|again| *again != printed.output);
        let templates = output::templates_in(&printed.output);
        let (file, documents) = output::read(build, self, &chart, printed)?;
        let output = file.id;
        if let Some(refusal) = self.post_render(build, origin, documents, &computed.unwrap_or_default())? {
            self.report(build, &chart, &file, refusal);
        }
        output::doubt_guesses(build, self, &chart, release.cluster_version.unwrap_or(Version::NEWEST));
        if !unknown_apis.is_empty() {
            let (name, apis) = (&chart.name, list(&unknown_apis, 3));
            notes.push((
                origin,
                format!("the chart {name} asks for {apis}; pass --helm-api-versions for those that the cluster has"),
            ));
        }
        if let Some(doubt) = unread_reason {
            build.resources.doubt_all();
            notes.push((origin, format!("the release {} may differ in the cluster, since {doubt}", self.helm.name)));
        }
        let has_tests = release.switches.contains(&"--skip-tests")
            && chart.texts().iter().any(|(path, _)| path.contains("/tests/"));
        let unseen = [(is_random, "its random parts are folded away"), (has_tests, "its tests are left out")];
        let unseen = unseen.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why.to_owned());
        let mut installation = self.installation.clone();
        if !installation.is_empty() {
            installation.push(Word::new(&chart.name, self.version_at));
        }
        build.layer.charts.push(Arc::new(Inflation {
            defaults,
            values,
            dependencies,
            templates,
            doubt: doubt.or(unseen),
            ciphertexts: self.ciphertexts.clone(),
            stale_version: self.stale_version,
            installation,
            ..Inflation::new(chart.clone(), self.version_at, output)
        }));
        Ok(())
    }

    /// With its folder, if it is in a git repository. `None` where the target is skipped.
    fn obtain(
        &self,
        build: &mut Build<'_>,
        charts: &Charts,
        notes: &mut Vec<(Origin, String)>,
    ) -> Result<Option<(Arc<Chart>, Option<Folder>)>> {
        let folder = match &self.chart {
            ChartSource::Local(folder) => folder.clone(),
            ChartSource::Registry(chart) => {
                return charts
                    .pull(chart)
                    .map(|it| Some((it, None)))
                    .or_else(|it| not_obtained(build, it, self.version_at));
            }
            ChartSource::Git(url) => match self.fetch(build, url)? {
                Some(folder) => folder,
                None => return Ok(None),
            },
            ChartSource::Unknown { reason, remedy } => {
                build.skip(self.version_at, GapKind::Chart(Explanation::new(reason, remedy)));
                return Ok(None);
            }
        };
        let folder = self.filtered(folder)?;
        let place = |dependency: Option<&String>| {
            let listed = values::dependencies(&folder);
            let entry = listed.iter().find(|(name, _)| Some(name) == dependency);
            entry.map_or(self.version_at, |(_, version)| version.origin)
        };
        match charts.local(folder.source(), &folder.path, &self.resolver) {
            Ok(helm::LocalChart { chart, surprises }) => {
                notes.extend(
                    surprises.into_iter().map(|helm::Surprise { dependency, text }| (place(Some(&dependency)), text)),
                );
                Ok(Some((chart, Some(folder))))
            }
            Err(helm::LocalError { error, dependency }) => not_obtained(build, error, place(dependency.as_ref())),
        }
    }

    fn fetch(&self, build: &mut Build<'_>, url: &str) -> Result<Option<Folder>> {
        let url =
            GitUrl::parse(url).ok_or_else(|| RenderError::invalid(self.version_at, "its source is no git URL"))?;
        match remote::fetch_folder(build, &url, self.version_at) {
            Err(error) if matches!(*error.cause, Cause::Cache(_)) => {
                let remedy = "check the ref, and that git can reach the repository";
                build.skip(self.version_at, GapKind::Fetch(Explanation::new(error.to_string(), remedy)));
                Ok(None)
            }
            fetched => fetched.map_err(|error| error.or_at(self.version_at)),
        }
    }
}

fn not_obtained<T>(build: &mut Build<'_>, error: ChartError, at: Origin) -> Result<Option<T>> {
    match GapKind::of_chart(error) {
        Ok(gap) => build.skip(at, gap),
        Err(ChartError::Source(error)) => return Err(Cause::Source(error).at(at)),
        Err(refusal) => return Err(Cause::Program(refusal.to_string()).at(at)),
    }
    Ok(None)
}

/// helm knows few of Kubernetes' own APIs by the names that charts ask for. And a value that turns on an object of
/// another API shows that the cluster has that. Returns the APIs that stay unknown.
fn add_apis(release: &mut helm::Release, chart: &Chart, charts: &Charts, is_verbatim: bool) -> Vec<String> {
    if !release.api_versions.is_empty() {
        return Vec::new();
    }
    let (stated, mut unknown) = (charts.stated_apis(), Vec::new());
    for api in chart.asked_apis().into_iter().filter(|api| !stated.contains(api)) {
        match schema::is_served(&api, release.cluster_version.unwrap_or(Version::NEWEST)) {
            Some(is_served) => release.api_versions.extend(is_served.then_some(api)),
            None if !is_verbatim && chart.prints_on_request(&api) => release.api_versions.push(api),
            None => unknown.push(api),
        }
    }
    // Such a chart prints the object anyway, in a version that it falls back on and that few clusters still serve.
    for (group, version) in chart.asked_versions().filter(|_| !is_verbatim) {
        if !stated.iter().any(|api| api.split('/').next() == Some(group)) {
            let kinds = schema::catalogued_kinds(group, version).into_iter();
            release.api_versions.extend(kinds.map(|kind| format!("{group}/{version}/{kind}")));
        }
    }
    release.api_versions.extend_from_slice(stated);
    unknown
}

/// A value that is nothing but a variable or a ciphertext may have any type in the cluster.
fn awaited_value(values: &Node) -> Option<String> {
    let mut is_awaited = false;
    values.walk(&mut |node| {
        is_awaited |= matches!(Markup::spanning(node.text()), Some(Markup::Variable | Markup::Encrypted));
    });
    is_awaited.then(|| FILLED_IN_LATER.to_owned())
}

impl ChartSource {
    /// The chart that `path` names from the root of a repository.
    pub fn in_repository(root: Folder, path: &Word) -> Result<Self> {
        let source = root.source();
        let found = source.join("", path.trim_start_matches('/')).and_then(|path| source.resolve(&path));
        let path = found.map_err(|error| Cause::Source(error).at(path.origin))?.path;
        Ok(Self::Local(Folder { path, ..root }))
    }
}
