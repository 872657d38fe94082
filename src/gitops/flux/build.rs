//! What a Flux `Kustomization` renders.

use super::substitute::Substitution;
use crate::gitops::deployer::components;
use crate::render::{
    FieldSpec, Fields, Folder, Image, KUSTOMIZATION_FILES, Kustomization, LastStep, Method, PatchEntry, Result, Stamp,
    Strictness, Word,
};
use crate::source::{IgnoreFiles, paths};
use crate::yaml::Node;

pub(super) const SOURCE_IGNORE: &str = ".sourceignore";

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

pub(super) fn method(spec: &Node, folder: &Folder, path: &Word) -> Result<Method> {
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
