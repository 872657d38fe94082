//! A Helm release: a chart, its values, and what its controller does to the output.

mod apis;
mod attempt;
mod inflation;
mod inputs;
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
use crate::helm::{self, Chart, ChartError, Charts, Complaint, RemoteChart, Subject};
use crate::schema::Version;
use crate::text::{Markup, list};
use crate::yaml::{Node, Origin};

use apis::add_apis;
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
            is_local: self.own_folder().is_some(),
            wanted: if let ChartSource::Registry(remote) = &self.chart { Some(remote.wanted.clone()) } else { None },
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
