//! `helmCharts`: runs the real `helm template` on a copy of the chart.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::patch;
use crate::render::build::{Build, Site};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::{Fields, Word};
use crate::render::resource::Resource;
use crate::render::{Renderer, remote};
use crate::schema::kustomize::PatchSchema;
use crate::source::{Source, paths, process};
use crate::yaml::{self, Node, Origin};

#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    pub command: String,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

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

    pub fn inflate(&self, build: &mut Build<'_>, site: &Site) -> Result<Vec<Resource>> {
        let renderer = build.renderer;
        let Some(options) = &renderer.options.helm else {
            build.skip(self.origin, format!("the chart {} needs Helm", self.name.text), "pass --enable-helm");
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
        let scratch = tempfile::tempdir().map_err(|error| self.failed(error))?;
        let helm = Helm { chart: self, renderer, options, scratch: scratch.path() };
        let chart = helm.obtain_chart(site)?;

        let mut arguments: Vec<String> = vec!["template".into()];
        let inherits = self.namespace.is_empty() && !self.stands_alone;
        let namespace = if inherits { &build.inherited.helm_namespace } else { &self.namespace.text }.clone();
        let kube_version =
            self.kube_version.clone().given().map(|own| own.to_string()).or(options.kube_version.clone());
        let own_apis: Vec<String> = self.api_versions.iter().map(|api| api.to_string()).collect();
        let apis = if own_apis.is_empty() { &options.api_versions } else { &own_apis };
        let settings = [
            ("namespace", &*namespace),
            ("name-template", &self.name_template),
            ("kube-version", kube_version.as_deref().unwrap_or("")),
        ];
        let settings = settings.into_iter().chain(apis.iter().map(|api| ("api-versions", api.as_str())));
        arguments
            .extend(settings.filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("--{name}={value}")));
        arguments.extend(self.switches.iter().map(|switch| switch.to_string()));
        for (number, values) in self.values(build, site, &chart)?.iter().enumerate() {
            let path = scratch.path().join(format!("values-{number}.yaml"));
            std::fs::write(&path, values).map_err(|error| self.failed(error))?;
            arguments.push(format!("--values={}", path.display()));
        }
        arguments.extend(
            if self.release.is_empty() { ["--generate-name", "--"] } else { ["--", &self.release] }.map(String::from),
        );
        arguments.push(chart.display().to_string());

        // What helm prints is in no file, so the chart's entry stands for all of it.
        let printed = renderer.files().add(format!("helm template {}", self.name.text), helm.run(&arguments)?);
        let documents =
            build.resources_of(&printed).map_err(|error| self.failed(format!("in helm's output: {error}")))?;
        let resources = documents.into_iter().map(|mut document| {
            document.root = document.root.attributed_to(self.origin);
            let mut resource = build.new_resource(document, None);
            resource.memory.from_helm = true;
            resource
        });
        Ok(resources.collect())
    }

    /// The contents of the values files, in the order that helm gets them.
    fn values(&self, build: &mut Build<'_>, site: &Site, chart: &Path) -> Result<Vec<Vec<u8>>> {
        let mut read = |path: &Word| {
            Ok::<_, RenderError>(build.read(site, path)?.map(|file| file.bytes().to_vec()).unwrap_or_default())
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

struct Helm<'a> {
    chart: &'a Chart,
    renderer: &'a Renderer,
    options: &'a HelmOptions,
    scratch: &'a Path,
}

impl Helm<'_> {
    fn run(&self, arguments: &[String]) -> Result<Vec<u8>> {
        let mut command = Command::new(&self.options.command);
        // A repository's `configHome` could hold plugins, so helm always gets an empty one.
        for variable in ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"] {
            command.env(variable, self.scratch.join(variable));
        }
        let output = process::run(command.args(arguments), b"", self.renderer.options.timeout)
            .map_err(|error| self.chart.failed(error))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr).replace(&*self.scratch.to_string_lossy(), "");
        Err(self.chart.failed(format!(
            "helm failed: {}",
            said.lines().find(|line| line.starts_with("Error")).unwrap_or(said.trim())
        )))
    }

    /// The chart's folder on disk: a copy of the repository's, or else a download in the cache.
    fn obtain_chart(&self, site: &Site) -> Result<PathBuf> {
        let Chart { name, home, version, repo, .. } = self.chart;
        let versioned = if version.is_empty() || repo.is_empty() {
            String::new()
        } else {
            format!("{}-{}/", name.text, version.text)
        };
        let source = site.folder.source();
        let home = source.join(&site.folder.path, if home.is_empty() { "charts" } else { home })?;
        match source.resolve(&source.join(&home, &format!("{versioned}{}", name.text))?) {
            Ok(found) if found.is_folder => {
                let copy = self.scratch.join("chart").join(paths::file_name(&found.path));
                self.copy(source, &found.path, &copy, 0)?;
                Ok(copy)
            }
            Err(error) if repo.is_empty() => Err(Cause::Source(error).at(name.origin)),
            _ => self.pull(),
        }
    }

    /// Reading through the source keeps links inside the repository, and works for a commit too.
    fn copy(&self, source: &Source, folder: &str, to: &Path, links: usize) -> Result<()> {
        for path in source.list(folder, false)? {
            let (found, copy) = (source.resolve(&path)?, to.join(paths::relative(&path, folder)));
            match (found.is_folder, links) {
                (true, 0..4) => self.copy(source, &found.path, &copy, links + 1)?,
                (true, _) => return Err(self.chart.failed("its links to folders nest too deep")),
                (false, _) => {
                    let file = source.read_resolved(&found)?;
                    let written = copy
                        .parent()
                        .map_or(Ok(()), std::fs::create_dir_all)
                        .and_then(|()| std::fs::write(&copy, file.bytes()));
                    written.map_err(|error| self.chart.failed(error))?;
                }
            }
        }
        Ok(())
    }

    fn pull(&self) -> Result<PathBuf> {
        let Chart { name, version, repo, switches, origin, .. } = self.chart;
        let key = format!("chart {} {} {}", repo.text, name.text, version.text);
        let folder = remote::cached(self.renderer, &key, *origin, |folder| {
            let mut arguments =
                vec!["pull".to_owned(), "--untar".to_owned(), format!("--untardir={}", folder.display())];
            arguments.extend(version.clone().given().map(|version| format!("--version={}", version.text)));
            arguments.extend(switches.iter().filter(|switch| **switch == "--devel").map(|switch| switch.to_string()));
            match repo.starts_with("oci://") {
                true => arguments.push(format!("{}/{}", repo.trim_end_matches('/'), name.text)),
                false => arguments.extend([format!("--repo={}", repo.text), "--".to_owned(), name.to_string()]),
            }
            self.run(&arguments).map(drop)
        })?;
        let unpacked = paths::join("", paths::file_name(name)).filter(|name| !name.is_empty());
        Ok(folder.join(unpacked.ok_or_else(|| self.chart.failed("that is no chart's name"))?))
    }
}
