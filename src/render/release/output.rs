//! Turns what helm printed into resources.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Release;
use super::random::{RANDOM, without_random};
use crate::helm::{self, Chart, Printed};
use crate::render::build::Build;
use crate::render::error::{Cause, RenderError, Result};
use crate::schema::{Version, is_served};
use crate::source::File;
use crate::yaml::{self, Document, Node, Origin};

/// An annotation for what comes from a chart's `crds/`, which Helm neither deletes nor upgrades with the rest.
pub const CRD_MARK: &str = "patchlint/crds-folder";

const SOURCE: &str = "\n# Source: ";

fn identity(object: &Node) -> [String; 3] {
    [&["kind"][..], &["metadata", "namespace"], &["metadata", "name"]].map(|keys| object.text_at(keys).to_owned())
}

/// The documents of `file`, in which whatever a second run printed otherwise has become a placeholder.
pub fn documents_of(file: &File, mut documents: Vec<Document>, again: Option<&[u8]>) -> Vec<Document> {
    let text = again.map(String::from_utf8_lossy).unwrap_or_default();
    let others = yaml::parse(&text, file.id).unwrap_or_default();
    let mut unmatched: FxHashMap<_, Vec<&Node>> = FxHashMap::default();
    for other in others.iter().rev().map(|other| &other.root) {
        unmatched.entry(identity(other)).or_default().push(other);
    }
    // Two runs may print in another order, and a name may be random itself.
    let by_name: Vec<_> = documents.iter().map(|own| unmatched.get_mut(&identity(&own.root))?.pop()).collect();
    let mut rest: Vec<&Node> = unmatched.into_values().flatten().collect();
    rest.sort_by_key(|other| other.origin);
    for (document, other) in documents.iter_mut().zip(by_name) {
        let kind = document.root.text_at(&["kind"]);
        let by_kind = || Some(rest.remove(rest.iter().position(|other| other.text_at(&["kind"]) == kind)?));
        if let Some(other) = other.or_else(by_kind) {
            document.root = without_random(&document.root, other);
        }
    }
    let mut counts: FxHashMap<[String; 3], usize> = FxHashMap::default();
    for root in
        documents.iter_mut().map(|it| &mut it.root).filter(|it| it.text_at(&["metadata", "name"]).contains(RANDOM))
    {
        let count = counts.entry(identity(root)).and_modify(|count| *count += 1).or_insert(1);
        if let Some(name) = root.at_mut(&["metadata", "name"]).filter(|_| *count > 1) {
            *name = Node::string(format!("{}-{count}", name.text()), name.origin);
        }
    }
    documents
}

/// Marks the objects that a chart may print otherwise on an upgrade in a real cluster.
pub(super) fn doubt_guesses(build: &mut Build<'_>, release: &Release, chart: &Chart, version: Version) {
    let asks = |words: &[&str]| chart.templates().any(|text| words.iter().any(|word| helm::calls(text, word)));
    for slot in build.resources.slots() {
        let Some(resource) = build.resources.memory_of(slot) else { continue };
        let is_for_one_run = resource.id.kind == "Job" && release.storage_namespace.is_some();
        // helm claims APIs that Kubernetes has long removed.
        let is_removed =
            is_served(&format!("{}/{}", resource.id.api_version, resource.id.kind), version) == Some(false);
        resource.is_unsure |= is_for_one_run && asks(&["Release.Revision", "IsInstall", "IsUpgrade"])
            || is_removed && asks(&["Capabilities"]);
    }
}

/// The objects of `output` that a run with a number for a placeholder prints otherwise, as where `port | int` gives 0.
pub(super) fn computed_objects(output: &[u8], with_numbers: &[u8]) -> Vec<[String; 3]> {
    let parse = |text| yaml::parse(&String::from_utf8_lossy(text), Origin::NONE.file).unwrap_or_default();
    let (own, others) = (parse(output), parse(with_numbers));
    let differing = own.iter().filter(|document| others.iter().all(|other| other.root != document.root));
    differing.map(|document| identity(&document.root)).collect()
}

pub(super) fn doubt_objects(build: &mut Build<'_>, identities: &[[String; 3]]) {
    for slot in build.resources.slots() {
        if let Some(resource) = build.resources.memory_of(slot) {
            resource.is_unsure |= identities.contains(&identity(&resource.node));
        }
    }
}

/// The files of the chart that have printed something, each from the chart's folder.
pub(super) fn templates_in(output: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(output);
    let sources = text.split(SOURCE).skip(1).filter_map(|rest| rest.lines().next()?.split_once('/'));
    sources.map(|(_, path)| path.to_owned()).collect()
}

/// What a chart has printed.
pub(super) struct Documents {
    pub templated: Vec<Document>,
    /// Those of `crds/`, if Helm keeps them apart.
    pub crds: Vec<Document>,
}

/// The file of the chart that printed what stands at a place of helm's output.
pub(super) fn template_at(output: &File, place: Origin) -> Option<&str> {
    if place.file != output.id {
        return None;
    }
    let before = output.text().get(..place.start as usize)?;
    Some(before.rsplit_once(SOURCE)?.1.lines().next()?.split_once('/')?.1)
}

pub(super) fn read(
    build: &Build<'_>,
    release: &Release,
    chart: &Chart,
    Printed { output, again }: Printed,
) -> Result<(Arc<File>, Documents)> {
    let file: Arc<File> = build.renderer.files().add_generated(chart.name.clone(), output, release.version_at);
    let written = file.documents().map_err(|error| in_output(error.into(), release))?;
    let mut documents = documents_of(&file, written.to_vec(), again.as_deref());
    let mut crds = Vec::new();
    if release.storage_namespace.is_some() {
        let starts: Vec<usize> = file.text().match_indices(SOURCE).map(|(at, _)| at + SOURCE.len()).collect();
        let is_crd = |document: &mut Document| {
            let before = &starts[..starts.partition_point(|start| *start < document.root.origin.start as usize)];
            let path = before.last().and_then(|start| file.text()[*start..].lines().next()).unwrap_or_default();
            path.contains("/crds/") && !path.contains("/templates/")
        };
        crds.extend(documents.extract_if(.., is_crd));
        drop_repeated_keys(&mut crds);
    }
    if !build.renderer.options.is_verbatim {
        crds.iter_mut().filter_map(|crd| crd.root.get_mut("metadata")).for_each(mark);
        // A chart that ranges over the keys of a map prints them in another order each time.
        for of_one_kind in documents.chunk_by_mut(|a, b| a.root.get("kind") == b.root.get("kind")) {
            of_one_kind.sort_by_cached_key(|document| identity(&document.root));
        }
    }
    Ok((file, Documents { templated: documents, crds }))
}

pub(super) fn add_documents(build: &mut Build<'_>, release: &Release, documents: Vec<Document>) -> Result<()> {
    build.add_as_applied(documents, false, |_| false).map_err(|error| in_output(error, release))?;
    for slot in build.resources.slots() {
        build.resources.memory_of(slot).into_iter().for_each(|resource| resource.memory.from_helm = true);
    }
    Ok(())
}

fn in_output(error: RenderError, release: &Release) -> RenderError {
    match *error.cause {
        Cause::Limit { .. } => error,
        _ => Cause::Values(format!("in helm's output: {error}")).at(release.version_at),
    }
}

fn mark(metadata: &mut Node) {
    let written = metadata.get("annotations").filter(|annotations| annotations.is_map()).cloned();
    let mut annotations = written.unwrap_or_else(|| Node::map(Vec::new(), metadata.origin));
    annotations.set(CRD_MARK, Node::string("true", metadata.origin));
    metadata.set("annotations", annotations);
}

pub(super) fn drop_repeated_keys(documents: &mut [Document]) {
    for document in documents.iter_mut().filter(|document| document.irregular) {
        keep_last_keys(&mut document.root);
    }
}

/// Of a repeated key, Helm and Argo CD take the last.
pub(super) fn keep_last_keys(node: &mut Node) {
    if let Some(entries) = node.entries_mut() {
        let mut seen = FxHashSet::default();
        entries.reverse();
        entries.retain(|entry| seen.insert(entry.key.clone()));
        entries.reverse();
        entries.iter_mut().for_each(|entry| keep_last_keys(&mut entry.value));
    }
    node.items_mut().into_iter().flatten().for_each(keep_last_keys);
}
