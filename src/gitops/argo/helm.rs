//! A source that Argo CD renders with `helm template`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::encrypted_values;
use super::variables::expand;
use crate::gitops::source_tree::{Sources, Tree};
use crate::helm::{RemoteChart, Resolver, Wanted, named_repositories};
use crate::render::{Cause, ChartSource, Fields, Release, Result, Setting, Values, ValuesFile, Word};
use crate::source::{File, Source, SourceError, paths};
use crate::text::{markup, without_credentials};
use crate::yaml::{Node, Origin};

/// One source of an Application.
pub(super) struct HelmSource<'a> {
    pub object: &'a Node,
    pub source: &'a Node,
    pub sources: &'a dyn Sources,
    /// Those that it reads from this repository, or would if they were there.
    pub files: Vec<String>,
}

/// Where a values file is.
enum Place {
    Here(Arc<Source>, String),
    InPackage(String),
    Elsewhere,
}

/// An `oci://` source needs no `helm` to be a chart, but a packaged chart is at the root of its artifact.
pub(super) fn is_in_registry(object: &Node, source: &Node, sources: &dyn Sources) -> bool {
    let [chart, url, path, revision] = ["chart", "repoURL", "path", "targetRevision"].map(|it| source.text_at(&[it]));
    if !chart.is_empty() {
        return true;
    }
    if !url.starts_with("oci://") || !matches!(path, "" | "." | "./") {
        return false;
    }
    if source.get("helm").is_some() {
        return true;
    }
    let has_other_use = super::SETTINGS.into_iter().chain(["ref"]).any(|key| source.get(key).is_some());
    !has_other_use && sources.argo_source(object, url, path, revision).is_none()
}

/// With only those of Argo CD's repositories that the chart names, so that no other changes the release.
pub(in crate::gitops) fn resolver(chart: &ChartSource, sources: &dyn Sources) -> Resolver {
    let mut repositories = BTreeMap::new();
    if let ChartSource::Local(folder) = chart {
        for name in named_repositories(folder.source(), &folder.path) {
            if let Some(url) = sources.argo_repositories().get(&name) {
                repositories.insert(name, url.clone());
            }
        }
    }
    Resolver::ArgoCd { repositories }
}

/// With the line of its version.
pub(super) fn registry_chart(source: &Node) -> (ChartSource, Origin) {
    let [url, name, version] = ["repoURL", "chart", "targetRevision"].map(|field| source.text_at(&[field]));
    let at = source.get("targetRevision").unwrap_or(source).origin;
    if [url, name].into_iter().any(|text| markup(text).is_some()) || version.contains(['{', '$']) {
        let reason = "its chart is named by a template or variable".to_owned();
        return (ChartSource::Unknown { reason, remedy: "check what it is filled in to" }, at);
    }
    let repository = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
    // With the scheme, the URL is the artifact's own.
    let name = if url.starts_with("oci://") { "" } else { name }.to_owned();
    let wanted = match version {
        revision if url.starts_with("oci://") => Wanted::Revision(revision.to_owned()),
        digest if digest.starts_with("sha256:") => Wanted::Digest(digest.to_owned()),
        version => Wanted::Version(version.to_owned()),
    };
    (ChartSource::Registry(RemoteChart { repository, name, wanted, is_insecure: false }), at)
}

/// A comma would start another setting, unless the value is a list.
fn escaped(value: &str) -> String {
    let is_list = value.starts_with('{') && value.ends_with('}');
    if is_list { value.to_owned() } else { value.replace("\\,", ",").replace(',', "\\,") }
}

impl HelmSource<'_> {
    pub fn release(&mut self, fields: Fields<'_>, chart: ChartSource, version_at: Origin) -> Result<Release> {
        let given_or = |field: &str, keys: &[&str]| -> Result<String> {
            Ok(fields.word(field)?.given().as_deref().unwrap_or(self.object.text_at(keys)).to_owned())
        };
        let name = given_or("releaseName", &["metadata", "name"])?;
        let namespace = given_or("namespace", &["spec", "destination", "namespace"])?;
        let mut release = Release::new(chart, version_at, &name, &namespace);
        release.resolver = resolver(&release.chart, self.sources);
        release.helm.kube_version = fields.word("kubeVersion")?.to_string();
        release.helm.api_versions = fields.words("apiVersions")?.iter().map(|api| api.to_string()).collect();
        for (switch, is_wanted) in [
            ("--include-crds", !fields.flag("skipCrds")?),
            ("--skip-tests", fields.flag("skipTests")?),
            ("--skip-schema-validation", fields.flag("skipSchemaValidation")?),
        ] {
            if is_wanted {
                release.helm.switches.push(switch);
            }
        }
        self.add_value_files(fields, &mut release)?;
        match (fields.get("valuesObject"), fields.word("values")?.given()) {
            (Some(object), _) => release.values.push(Values::Inline(object.as_yaml_1_1())),
            (None, Some(text)) => {
                let file = self.sources.own_repository().source.files().get(text.origin.file);
                release.values.push(Values::in_string(text, file.as_deref())?);
            }
            (None, None) => {}
        }
        release.settings = fields.each("parameters", |parameter| {
            let (name, value) = (parameter.word("name")?, parameter.word("value")?);
            let flag = if parameter.flag("forceString")? { "--set-string" } else { "--set" };
            let text = escaped(&expand(&value, self.object, self.source));
            Ok(Setting { flag, name: name.to_string(), value: Word::new(text, value.origin.or(name.origin)) })
        })?;
        for (name, path) in fields.each("fileParameters", |it| Ok((it.word("name")?, it.word("path")?)))? {
            let Place::Here(source, at) = self.place(&path, &release.chart)? else {
                give_up(&mut release, &path);
                return Ok(release);
            };
            let file = self.read(&source, &at).map_err(|error| Cause::Source(error).at(path.origin))?;
            let value = Word::new(file.text(), file.origin());
            release.settings.push(Setting { flag: "--set-file", name: name.to_string(), value });
        }
        Ok(release)
    }

    fn add_value_files(&mut self, fields: Fields<'_>, release: &mut Release) -> Result<()> {
        let is_optional = fields.flag("ignoreMissingValueFiles")?;
        let mut places = Vec::new();
        for written in fields.words("valueFiles")? {
            let path = encrypted_values::path(&written).map_or(written.clone(), |path| Word::new(path, written.origin));
            places.push((self.place(&path, &release.chart)?, written));
        }
        let named = places.iter().filter_map(|(place, _)| if let Place::Here(_, at) = place { Some(at) } else { None });
        let named: Vec<String> = named.cloned().collect();
        for (place, written) in places {
            let is_encrypted = encrypted_values::path(&written).is_some();
            match place {
                Place::Here(source, at) => {
                    for path in matching_files(&source, &at, &named) {
                        match self.read(&source, &path) {
                            Ok(file) if is_encrypted => encrypted_values::add(&file, release)?,
                            Ok(file) => release.values.push(Values::File(file)),
                            Err(SourceError::Missing(_)) if is_optional => {}
                            Err(error) => return Err(Cause::Source(error).at(written.origin)),
                        }
                    }
                }
                Place::InPackage(path) if !is_encrypted => {
                    release
                        .values
                        .push(Values::OfChart(ValuesFile { path: Word::new(path, written.origin), is_optional }));
                }
                Place::InPackage(_) | Place::Elsewhere => give_up(release, &written),
            }
        }
        Ok(())
    }

    fn read(&mut self, source: &Source, path: &str) -> Result<Arc<File>, SourceError> {
        if std::ptr::eq(source, &*self.sources.own_repository().source) {
            self.files.push(path.to_owned());
            self.files.extend(source.resolve(path).map(|found| found.path));
        }
        source.read(path)
    }

    fn place(&self, written: &Word, chart: &ChartSource) -> Result<Place> {
        let joined = |source: &Arc<Source>, folder: &str, path: &str| {
            let (folder, path) = path.strip_prefix('/').map_or((folder, path), |path| ("", path));
            let path = source.join(folder, path).map_err(|error| Cause::Source(error).at(written.origin))?;
            Ok(Place::Here(source.clone(), path))
        };
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let is_referred_to = |other: &&Node| first.strip_prefix('$') == Some(other.text_at(&["ref"]));
        if let Some(other) = super::sources(self.object).iter().find(is_referred_to) {
            let path = expand(rest, self.object, self.source);
            return match self.tree_of(other, &path) {
                Some(tree) if !path.contains("{{") => joined(&tree.repository.source, &tree.folder, &path),
                _ => Ok(Place::Elsewhere),
            };
        }
        let path = expand(written, self.object, self.source);
        match chart {
            _ if path.contains("://") || path.contains("{{") => Ok(Place::Elsewhere),
            ChartSource::Local(folder) => joined(&folder.repository.source, &folder.path, &path),
            _ => Ok(Place::InPackage(path.trim_start_matches('/').to_owned())),
        }
    }

    /// `None` unless a source is this repository at its usual branch.
    fn tree_of(&self, source: &Node, file: &str) -> Option<Tree> {
        let [url, revision] = ["repoURL", "targetRevision"].map(|field| source.text_at(&[field]));
        let top = file.split('/').find(|name| !matches!(*name, "" | ".")).unwrap_or_default();
        self.sources.argo_source(self.object, url, top, revision).filter(|tree| tree.doubt.is_none())
    }
}

/// The files of a pattern, less those that are `named` outright. Without any, the pattern, which is then missing.
fn matching_files(source: &Source, pattern: &str, named: &[String]) -> Vec<String> {
    let is_pattern = |path: &str| path.contains(['*', '?', '[']);
    let mut files = Vec::new();
    if is_pattern(pattern)
        && let Ok(glob) = globset::GlobBuilder::new(pattern).literal_separator(true).build()
    {
        let (glob, folder) = (glob.compile_matcher(), paths::ancestors(pattern).find(|above| !is_pattern(above)));
        files = source.list(folder.unwrap_or_default(), true).unwrap_or_default();
        files.retain(|path| glob.is_match(path));
    }
    if files.is_empty() {
        return vec![pattern.to_owned()];
    }
    files.retain(|path| !named.contains(path));
    files
}

/// Without some of its values, all that it printed could be wrong.
fn give_up(release: &mut Release, path: &Word) {
    let reason =
        format!("its values in {} are not in this repository, or not on this branch", without_credentials(path));
    let remedy = "give that repository to --repo, or name the chart as a PATH with --values";
    (release.chart, release.version_at) = (ChartSource::Unknown { reason, remedy }, path.origin);
}
