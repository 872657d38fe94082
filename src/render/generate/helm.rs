//! `helmCharts`: which chart and values kustomize hands to helm.

use std::path::Path;
use std::sync::Arc;

use crate::helm::{self, ChartError, Charts, Release, RemoteChart, Wanted};
use crate::patch;
use crate::render::GapKind;
use crate::render::build::{Build, Site};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::{Fields, Word};
use crate::render::folder::Builder;
use crate::render::release::{self, Inflation};
use crate::render::resource::Resource;
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{self, Node, Origin};

#[derive(Clone, Default)]
pub struct Chart {
    pub origin: Origin,
    pub name: Word,
    pub home: Word,
    version: Word,
    repo: Word,
    pub release: Word,
    pub namespace: Word,
    name_template: Word,
    kube_version: Word,
    api_versions: Vec<Word>,
    values_file: Word,
    pub more_values_files: Vec<Word>,
    inline_values: Option<Node>,
    values_merge: Word,
    /// It is a plugin's configuration, to which no kustomization hands its `namespace`.
    stands_alone: bool,
    pub switches: Vec<&'static str>,
}

impl Chart {
    /// Those of a kustomization, in the present and the deprecated spelling.
    pub fn read_all(kustomization: Fields<'_>) -> Result<Vec<Self>> {
        const FIELDS: &str = "name version repo releaseName namespace additionalValuesFiles valuesFile valuesInline valuesMerge \
            includeCRDs skipHooks apiVersions kubeVersion nameTemplate skipTests debug devel";
        const OLD_FIELDS: &str = "chartName chartVersion chartRepoUrl chartHome chartRepoName helmBin helmHome values valuesLocal \
            valuesMerge releaseName releaseNamespace extraArgs";
        let globals = kustomization.section_or_empty("helmGlobals")?.only("chartHome configHome")?;
        let mut charts = kustomization.each("helmCharts", |fields| Self::read(fields.only(FIELDS)?, globals))?;
        charts.extend(kustomization.each("helmChartInflationGenerator", |fields| {
            Ok(Self {
                origin: fields.only(OLD_FIELDS)?.origin,
                name: fields.word("chartName")?,
                home: globals.word("chartHome")?.given().map_or_else(|| fields.word("chartHome"), Ok)?,
                version: fields.word("chartVersion")?,
                repo: fields.word("chartRepoUrl")?,
                release: fields.word("releaseName")?,
                values_file: fields.word("values")?,
                inline_values: fields.get("valuesLocal").cloned(),
                values_merge: fields.word("valuesMerge")?,
                ..Self::default()
            })
        })?);
        Ok(charts)
    }

    pub fn read_plugin(fields: Fields<'_>) -> Result<Self> {
        Ok(Self { stands_alone: true, ..Self::read(fields, fields)? })
    }

    fn read(fields: Fields<'_>, globals: Fields<'_>) -> Result<Self> {
        let mut switches = Vec::new();
        for (field, switch) in [
            ("includeCRDs", "--include-crds"),
            ("skipTests", "--skip-tests"),
            ("skipHooks", "--no-hooks"),
            ("devel", "--devel"),
        ] {
            switches.extend(fields.flag(field)?.then_some(switch));
        }
        Ok(Self {
            origin: fields.origin,
            name: fields.word("name")?,
            home: globals.word("chartHome")?,
            version: fields.word("version")?,
            repo: fields.word("repo")?,
            release: fields.word("releaseName")?,
            namespace: fields.word("namespace")?,
            name_template: fields.word("nameTemplate")?,
            kube_version: fields.word("kubeVersion")?,
            api_versions: fields.words("apiVersions")?,
            values_file: fields.word("valuesFile")?,
            more_values_files: fields.words("additionalValuesFiles")?,
            inline_values: fields.section("valuesInline")?.and(fields.get("valuesInline")).cloned(),
            values_merge: fields.word("valuesMerge")?,
            stands_alone: false,
            switches,
        })
    }

    fn failed(&self, problem: impl std::fmt::Display) -> RenderError {
        Cause::Program(format!("the chart {}: {problem}", self.name.text)).at(self.origin)
    }

    fn skip_or_fail(&self, build: &mut Build<'_>, error: ChartError) -> Result<Vec<Resource>> {
        build.skip(self.origin, GapKind::of_chart(error).map_err(|error| self.not_rendered(error))?);
        Ok(Vec::new())
    }

    pub fn inflate(&self, build: &mut Build<'_>, site: &Site) -> Result<Vec<Resource>> {
        if build.inherited.builder == Builder::Flux {
            let problem = format!(
                "Flux builds without Helm, so it cannot inflate the chart {}; use a HelmRelease",
                self.name.text
            );
            return Err(RenderError::invalid(self.origin, problem));
        }
        let renderer = build.renderer;
        let Some(charts) = &renderer.options.helm else {
            build.skip(self.origin, GapKind::ChartWithoutHelm(self.name.text.to_string()));
            return Ok(Vec::new());
        };
        if let Some(word) = [&self.name, &self.release].into_iter().find(|word| word.starts_with('-')) {
            return Err(RenderError::invalid(word.origin, "a chart or release name must not start with `-`"));
        }
        if self.name.is_empty() || !matches!(&*self.values_merge, "" | "override" | "merge" | "replace") {
            return Err(RenderError::invalid(
                self.origin,
                "a chart needs a `name`, and `valuesMerge` must be override, merge or replace",
            ));
        }
        let chart = match self.obtain(charts, site)? {
            Ok(chart) => chart,
            Err(error) => return self.skip_or_fail(build, error),
        };
        if build.skips_locked_chart(&chart, self.origin) {
            return Ok(Vec::new());
        }
        let inherits = self.namespace.is_empty() && !self.stands_alone;
        let earlier_skips = build.layer.skips.len();
        let mut unmerged_values = Vec::from_iter(self.inline_values.clone());
        let release = Release {
            values: self.values(build, site, &chart.folder, &mut unmerged_values)?,
            name: self.release.to_string(),
            namespace: if inherits { build.inherited.helm_namespace.to_string() } else { self.namespace.to_string() },
            name_template: self.name_template.to_string(),
            kube_version: self.kube_version.to_string(),
            api_versions: self.api_versions.iter().map(|api| api.to_string()).collect(),
            switches: self.switches.clone(),
            ..Release::default()
        };
        if build.layer.skips.len() > earlier_skips {
            // Without one of its values files, all that it printed could be wrong.
            return Ok(Vec::new());
        }
        let printed = match charts.template(&chart, &release, !renderer.options.is_verbatim) {
            Ok(printed) => printed,
            Err(error) => return self.skip_or_fail(build, error),
        };
        let file = renderer.files().add_generated(chart.name.clone(), printed.output, self.origin);
        let documents = build.resources_of(&file).map_err(|error| self.failed(format!("in helm's output: {error}")))?;
        let inflation = Inflation::new(chart, self.version.origin.or(self.origin), file.id);
        let wanted = if self.repo.is_empty() { None } else { Some(Wanted::Version(self.version.to_string())) };
        build.layer.charts.push(Arc::new(Inflation { unmerged_values, wanted, ..inflation }));
        let mut resources = Vec::new();
        for document in release::documents_of(&file, documents, printed.again.as_deref()) {
            let mut resource = build.new_resource(document, None);
            resource.memory.from_helm = true;
            resources.push(resource);
        }
        Ok(resources)
    }

    fn not_rendered(&self, error: ChartError) -> RenderError {
        if let ChartError::Source(error) = error { error.into() } else { self.failed(error) }
    }

    /// The repository's copy, or else a download.
    fn obtain(&self, charts: &Charts, site: &Site) -> Result<Result<Arc<helm::Chart>, ChartError>> {
        let Self { name, home, version, repo, .. } = self;
        let versioned = if version.is_empty() || repo.is_empty() {
            String::new()
        } else {
            format!("{}-{}/", name.text, version.text)
        };
        let source = site.folder.source();
        let home = source.join(&site.folder.path, if home.is_empty() { "charts" } else { home })?;
        match source.resolve(&source.join(&home, &format!("{versioned}{}", name.text))?) {
            Ok(found) if found.is_folder => Ok(charts.local_as_it_is(source, &found.path)),
            Err(error) if repo.is_empty() => Err(Cause::Source(error).at(name.origin)),
            _ => {
                let takes_prereleases = version.is_empty() && self.switches.contains(&"--devel");
                let wanted = Wanted::Version(if takes_prereleases { ">0.0.0-0" } else { version }.to_owned());
                let (repository, name) = (repo.to_string(), name.to_string());
                Ok(charts.pull_as_folder(&RemoteChart { repository, name, wanted, is_insecure: false }))
            }
        }
    }

    /// The contents of the values files, in the order that helm gets them. Their `trees` are added too.
    fn values(&self, build: &mut Build<'_>, site: &Site, chart: &Path, trees: &mut Vec<Node>) -> Result<Vec<Vec<u8>>> {
        let mut read = |path: &Word| {
            let Some(file) = build.read(site, path)? else { return Ok::<_, RenderError>(Vec::new()) };
            trees.extend(file.documents().unwrap_or_default().iter().map(|document| document.root.clone()));
            Ok(file.bytes().to_vec())
        };
        let inline = self.inline_values.as_ref().filter(|inline| !inline.is_blank());
        let mut first = match self.values_file.is_empty() {
            _ if inline.is_some() && &*self.values_merge == "replace" => Vec::new(),
            true => std::fs::read(chart.join("values.yaml"))
                .map_err(|_| self.failed("kustomize needs it to have a values.yaml"))?,
            false => read(&self.values_file)?,
        };
        if let Some(inline) = inline {
            let inline = &patch::as_after_json(&yaml::with_json_keys(inline));
            let parsed = yaml::parse(&String::from_utf8_lossy(&first), self.origin.file)
                .map_err(|error| self.failed(format!("in its values: {error}")))?;
            let merged = match (parsed.first().map(|file| &file.root), &*self.values_merge) {
                (None, _) | (_, "replace") => inline.clone(),
                (Some(file), "merge") => overlaid(inline, file)?,
                (Some(file), _) => overlaid(file, inline)?,
            };
            first = yaml::emit(&merged).into_bytes();
        }
        [Ok(first)].into_iter().chain(self.more_values_files.iter().map(read)).collect()
    }
}

/// kustomize merges values as it does a patch, but takes no notice of the quotes that a value inherits.
fn overlaid(under: &Node, over: &Node) -> Result<Node> {
    let mut merged = under.clone();
    patch::merge(
        &mut merged,
        over,
        PatchSchema::builtin().shape_of(under),
        patch::Base::AsWritten,
        &mut patch::Journal::default(),
    )?;
    let retyped = merged.with_scalars(&mut |scalar, origin| {
        (scalar.tag != Some(scalar.kind)).then(|| Node::plain(scalar.text.clone(), origin))
    });
    Ok(retyped.unwrap_or(merged))
}
