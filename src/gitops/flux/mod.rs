//! Reads a Flux `Kustomization`.

mod envsubst;
mod substitute;

use super::deployer::{Deployer, Sources, components, is_kind, place_of, settings};
use super::{Delivery, Remote};
use crate::render::{
    Customized, FieldSpec, Fields, Folder, Image, KUSTOMIZATION_FILES, Kustomization, LastStep, Method, PatchEntry,
    Result, Stamp, Strictness, Word,
};
use crate::source::{IgnoreFiles, paths};
use crate::yaml::Node;
use substitute::Substitution;

pub(super) const MANAGER: &str = "kustomize-controller";

pub(super) const SETTINGS: [&str; 8] =
    ["targetNamespace", "namePrefix", "nameSuffix", "patches", "images", "components", "commonMetadata", "postBuild"];

const SOURCE_IGNORE: &str = ".sourceignore";

/// What Flux leaves out of every artifact, as far as it could be taken for a manifest.
const ALWAYS_IGNORED: [&str; 12] = [
    ".github/",
    ".circleci/",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".flux.yaml",
    ".goreleaser.yml",
    ".sops.yaml",
];

pub(super) fn is_kustomization(object: &Node) -> bool {
    is_kind(object, "kustomize.toolkit.fluxcd.io", "Kustomization")
}

/// Whether an object's annotation, or else its label, gives Flux this setting.
pub(super) fn has_setting(object: &Node, name: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{name}");
    let setting = ["annotations", "labels"].iter().find_map(|section| object.at(&["metadata", section, &key]));
    setting.is_some_and(|setting| setting.text().eq_ignore_ascii_case(value))
}

pub(super) fn deployer(object: &Node, sources: &dyn Sources) -> Option<Deployer> {
    let spec = object.get("spec")?;
    let path = Word::new(spec.text_at(&["path"]), spec.get("path").unwrap_or(spec).origin);
    let tree = sources.flux_source(object, &path)?;
    let root = Folder { repository: tree.repository, path: String::new() };
    let mut recipe = Customized::new(place_of(object), root, &path, |folder| method(spec, folder, &path));
    recipe.watched.extend(tree.watched);
    if !recipe.folder.has_kustomization() {
        let above = paths::ancestors(&recipe.folder.path).skip(1);
        recipe.watched.extend(above.map(|folder| paths::child(folder, SOURCE_IGNORE)));
    }
    Some(Deployer::new(object, recipe, Delivery::Flux, tree.doubt, settings(spec, &SETTINGS)))
}

/// The cluster of `kubeConfig`, known by the Secret or ConfigMap that describes it.
pub(super) fn remote(object: &Node) -> Option<Remote> {
    let config = object.at(&["spec", "kubeConfig"])?;
    let name = config.at(&["secretRef", "name"]).or(config.at(&["configMapRef", "name"]))?.text();
    Some(Remote::new(paths::child(object.text_at(&["metadata", "namespace"]), name), Remote::Name))
}

/// The folder that a FluxInstance has Flux apply.
pub fn synced_path(object: &Node) -> Option<String> {
    if !is_kind(object, "fluxcd.controlplane.io", "FluxInstance") {
        return None;
    }
    paths::join("", object.at(&["spec", "sync", "path"])?.text())
}

fn method(spec: &Node, folder: &Folder, path: &Word) -> Result<Method> {
    let fields = Fields::of(spec, "spec", Strictness::Lenient)?;
    let additions = Kustomization {
        namespace: fields.word("targetNamespace")?,
        prefix: fields.word("namePrefix")?,
        suffix: fields.word("nameSuffix")?,
        patches: fields.each("patches", PatchEntry::read)?,
        images: fields.each("images", Image::read)?,
        components: components(fields, folder)?,
        ..Kustomization::default()
    };
    let metadata = fields.section_or_empty("commonMetadata")?;
    let generated = if folder.has_kustomization() { None } else { Some(generate(folder, path)?) };
    let mut last_steps: Vec<Box<dyn LastStep>> = Vec::new();
    if let Some(substitution) = Substitution::read(fields.section_or_empty("postBuild")?)? {
        last_steps.push(Box::new(substitution));
    }
    for field in ["labels", "annotations"] {
        let only_metadata = vec![FieldSpec::new(&format!("metadata/{field}"), true)];
        last_steps.push(Box::new(Stamp::read_plugin(metadata, field, only_metadata)?));
    }
    Ok(Method::Kustomize { generated, additions: Box::new(additions), last_steps, is_rewritten: true })
}

/// Without a kustomization, Flux takes every YAML file below the folder, and each kustomization as a whole.
fn generate(folder: &Folder, entry: &Word) -> Result<Vec<Word>> {
    let source = folder.source();
    let mut ignored = IgnoreFiles::new(source, SOURCE_IGNORE, &ALWAYS_IGNORED);
    let mut files = source.list(&folder.path, true)?;
    files.retain(|path| !path.contains(".patchlint") && !ignored.ignores(path, false));
    let kustomized: rustc_hash::FxHashSet<&str> = files
        .iter()
        .filter(|path| KUSTOMIZATION_FILES.contains(&paths::file_name(path)))
        .map(|path| paths::parent(path))
        .collect();
    let mut resources: Vec<&str> = files
        .iter()
        .filter_map(|path| {
            let outermost = paths::ancestors(path).filter(|above| kustomized.contains(above)).last();
            outermost.or((path.ends_with(".yaml") || path.ends_with(".yml")).then_some(path.as_str()))
        })
        .collect();
    resources.dedup();
    Ok(resources.into_iter().map(|path| Word::new(paths::relative(path, &folder.path), entry.origin)).collect())
}
