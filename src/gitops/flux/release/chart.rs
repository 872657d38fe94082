//! Which chart a HelmRelease installs.

use std::sync::Arc;

use super::Reader;
use super::filter::ForeignFilter;
use crate::gitops::SourceDoubt;
use crate::gitops::deployer::place_of;
use crate::gitops::flux::within_artifact;
use crate::helm::{RemoteChart, Resolver, Wanted};
use crate::render::{
    ChartSource, Fields, Folder, Release, RenderError, Result, Strictness, ValuesFile, VersionSuffix, Word,
};
use crate::text::markup;
use crate::yaml::{Node, Origin};

const NAME_THE_CHART: &str = "name a copy of the chart as a PATH, with --values";

fn release(chart: ChartSource, version_at: Origin) -> Release {
    Release { resolver: Resolver::Flux, ..Release::new(chart, version_at, "", "") }
}

fn unknown(reason: String, at: Origin) -> Release {
    release(ChartSource::Unknown { reason, remedy: NAME_THE_CHART }, at)
}

fn in_artifact(path: &Word) -> Word {
    Word::new(within_artifact(path), path.origin)
}

fn not_found(reference: &Node) -> Release {
    let [kind, name] = ["kind", "name"].map(|field| reference.text_at(&[field]));
    unknown(format!("its source {kind}/{name} is not in the repository"), reference.origin)
}

fn in_registry(source: &Node, name: &str, wanted: Wanted, at: Origin) -> Release {
    let repository = source.text_at(&["spec", "url"]).to_owned();
    if format!("{repository} {name} {wanted:?}").contains("${") {
        return unknown("its chart is named by a variable that is not known".to_owned(), at);
    }
    let is_insecure = source.text_at(&["spec", "insecure"]) == "true";
    release(ChartSource::Registry(RemoteChart { repository, name: name.to_owned(), wanted, is_insecure }), at)
}

fn of_oci_repository(source: &Node) -> Release {
    let reference = |field: &str| source.at(&["spec", "ref", field]).filter(|it| !it.text().is_empty());
    let (wanted, at) = match ["digest", "semver", "tag"].map(reference) {
        [Some(digest), ..] => (Wanted::Digest(digest.text().to_owned()), digest.origin),
        [_, Some(range), _] => {
            let filter = reference("semverFilter").map_or("", Node::text).to_owned();
            (Wanted::Semver { range: range.text().to_owned(), filter }, range.origin)
        }
        [.., Some(tag)] => (Wanted::Tag(tag.text().to_owned()), tag.origin),
        _ => (Wanted::Tag("latest".to_owned()), place_of(source)),
    };
    in_registry(source, "", wanted, at)
}

impl Reader<'_> {
    pub(super) fn chart(&mut self, spec: &Node) -> Result<Release> {
        let object = self.object;
        let reference = match (spec.at(&["chart", "spec"]), spec.get("chartRef")) {
            (Some(template), None) => return self.packaged(object, template),
            (None, Some(reference)) => reference,
            _ => return Err(RenderError::invalid(spec.origin, "a HelmRelease needs one of `chart` and `chartRef`")),
        };
        if reference.text_at(&["kind"]) == "ExternalArtifact" {
            let release = self.in_git(object, reference, &Word::new("", reference.origin))?;
            return Ok(self.with_digest(release));
        }
        match self.source(object, reference) {
            Some(source) if source.text_at(&["kind"]) == "OCIRepository" => {
                Ok(self.with_digest(of_oci_repository(&source)))
            }
            Some(chart) => self.packaged(&chart, chart.get("spec").unwrap_or(&chart)),
            None => Ok(not_found(reference)),
        }
    }

    fn with_digest(&self, release: Release) -> Release {
        let version_suffix = if self.flux.ignores_chart_digests { None } else { Some(VersionSuffix::Digest) };
        Release { version_suffix, ..release }
    }

    /// One that no target of the cluster has is taken as it is written.
    fn source(&mut self, user: &Node, reference: &Node) -> Option<Node> {
        self.find(user, reference).or_else(|| {
            let written = self.around.sources.written_source(user, reference)?;
            self.given.push(written.clone());
            Some(written)
        })
    }

    /// `spec` is that of a HelmChart, or of the template for one.
    fn packaged(&mut self, user: &Node, spec: &Node) -> Result<Release> {
        let fields = Fields::of(spec, "spec", Strictness::Lenient)?;
        let (name, version) = (fields.word("chart")?, fields.word("version")?);
        let reference = match spec.get("sourceRef") {
            Some(reference) if !name.is_empty() => reference,
            _ => return Err(RenderError::invalid(spec.origin, "a chart needs `chart` and `sourceRef`")),
        };
        let mut release = match reference.text_at(&["kind"]) {
            "GitRepository" => self.in_git(user, reference, &in_artifact(&name))?,
            "HelmRepository" => match self.source(user, reference) {
                Some(source) => {
                    let at = if version.is_empty() { name.origin } else { version.origin };
                    in_registry(&source, &name, Wanted::Version(version.to_string()), at)
                }
                None => not_found(reference),
            },
            kind => unknown(format!("its chart is in a {kind}"), reference.origin),
        };
        let is_optional = fields.flag("ignoreMissingValuesFiles")?;
        let files = fields.word("valuesFile")?.given().into_iter().chain(fields.words("valuesFiles")?);
        release.defaults = files.map(|path| ValuesFile { path: in_artifact(&path), is_optional }).collect();
        let follows_revision = spec.text_at(&["reconcileStrategy"]) == "Revision";
        release.packaging = (!follows_revision).then(|| spec.clone());
        let has_commit = follows_revision && reference.text_at(&["kind"]) == "GitRepository";
        release.version_suffix = match (has_commit, !release.defaults.is_empty()) {
            (true, true) => Some(VersionSuffix::CommitAndGeneration),
            (true, false) => Some(VersionSuffix::Commit),
            (false, true) => Some(VersionSuffix::Generation),
            (false, false) => None,
        };
        Ok(release)
    }

    fn in_git(&mut self, user: &Node, reference: &Node, path: &Word) -> Result<Release> {
        if markup(path).is_some() {
            return Ok(unknown("the path of its chart is not known".to_owned(), path.origin));
        }
        let tree = self.around.sources.flux_source(user, reference, path);
        if let Some(tree) = tree.filter(|tree| tree.doubt != Some(SourceDoubt::OtherBranch) && tree.folder.is_empty()) {
            self.watched = tree.watched;
            return match ChartSource::in_repository(Folder { repository: tree.repository, path: String::new() }, path) {
                Err(_) if tree.doubt == Some(SourceDoubt::Assumed) && self.around.parent.is_none() => {
                    Ok(not_found(reference))
                }
                chart => {
                    let mut release = release(chart?, path.origin);
                    if tree.artifact.is_certain {
                        release.source_filter = Some(tree.artifact);
                    }
                    Ok(release)
                }
            };
        }
        let Some(source) = self.source(user, reference) else { return Ok(not_found(reference)) };
        let mut fields = ["commit", "name", "semver", "tag", "branch"].into_iter();
        let revision = fields.find_map(|field| Some((field, source.at(&["spec", "ref", field])?)));
        let (revision, at) = match revision {
            Some(("semver", range)) => return Ok(unknown("its source follows a range of tags".into(), range.origin)),
            Some((_, revision)) => (revision.text(), revision.origin),
            None => ("", path.origin),
        };
        let url = source.text_at(&["spec", "url"]).trim_end_matches('/');
        let chart = ChartSource::Git(format!("{url}//{}?ref={revision}&submodules=false", path.text));
        let filter = ForeignFilter { ignore: source.at(&["spec", "ignore"]).cloned() };
        Ok(Release { source_filter: Some(Arc::new(filter)), ..release(chart, at) })
    }
}
