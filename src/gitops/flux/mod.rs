//! Reads a Flux `Kustomization`.

use ignore::gitignore::GitignoreBuilder;

use super::deployer::{Deployer, Plan, has_kustomization};
use super::ownership::SourceResolver;
use super::substitute::Substitution;
use crate::render::error::Result;
use crate::render::field_spec::FieldSpec;
use crate::render::fields::{Fields, Strictness, Word};
use crate::render::folder::Folder;
use crate::render::kustomization::{FILE_NAMES, Kustomization};
use crate::render::output::Delivery;
use crate::render::transform::{images, labels::Stamp, patches};
use crate::source::paths;
use crate::yaml::Node;

const SETTINGS: &str = "targetNamespace namePrefix nameSuffix patches images components commonMetadata postBuild";

/// What Flux leaves out of every artifact, as far as it could be taken for a manifest.
const ALWAYS_IGNORED: [&str; 9] = [
    ".github/",
    ".circleci/",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    ".goreleaser.yml",
    ".sops.yaml",
];

pub(super) fn deployer(object: &Node, ownership: &SourceResolver<'_>) -> Option<Deployer> {
    let spec = object.get("spec")?;
    let path = Word::new(spec.text_at(&["path"]), spec.get("path").unwrap_or(spec).origin);
    let tree = ownership.flux_source(object, &path)?;
    let root = Folder { repository: tree.repository, path: String::new() };
    let mut deployer = Deployer::new(object, root, &path, Delivery::Flux, |folder| plan(spec, folder, &path))
        .with_settings(spec, SETTINGS);
    deployer.watched.extend(tree.watched);
    Some(deployer)
}

fn plan(spec: &Node, folder: &Folder, path: &Word) -> Result<Plan> {
    let fields = Fields::of(spec, "spec", Strictness::Lenient)?;
    let additions = Kustomization {
        namespace: fields.word("targetNamespace")?,
        prefix: fields.word("namePrefix")?,
        suffix: fields.word("nameSuffix")?,
        patches: fields.each("patches", patches::Entry::read)?,
        images: fields.each("images", images::Image::read)?,
        components: components(fields, folder)?,
        ..Kustomization::default()
    };
    let metadata = fields.section_or_empty("commonMetadata")?;
    let stamp = |field| Stamp::read_plugin(metadata, field, vec![FieldSpec::new(&format!("metadata/{field}"), true)]);
    Ok(Plan::Kustomize {
        generated: (!has_kustomization(folder)).then(|| generate(folder, path)).transpose()?,
        additions: Box::new(additions),
        stamps: vec![stamp("labels")?, stamp("annotations")?],
        substitution: fields.section("postBuild")?.map(Substitution::read).transpose()?.flatten(),
    })
}

/// Argo CD has the same two fields.
pub(super) fn components(fields: Fields<'_>, folder: &Folder) -> Result<Vec<Word>> {
    let mut components = fields.words("components")?;
    if fields.flag("ignoreMissingComponents")? {
        components.retain(|entry| {
            folder.source().join(&folder.path, entry).is_ok_and(|path| folder.source().is_folder(&path))
        });
    }
    Ok(components)
}

/// Without a kustomization, Flux takes every YAML file below the folder, and each kustomization as a whole.
fn generate(folder: &Folder, entry: &Word) -> Result<Vec<Word>> {
    let source = folder.source();
    let mut ignored = GitignoreBuilder::new("");
    let own_patterns = source.read(".sourceignore").ok();
    for pattern in ALWAYS_IGNORED.into_iter().chain(own_patterns.iter().flat_map(|file| file.text().lines())) {
        // Flux passes over a pattern that it cannot read, too.
        let _ = ignored.add_line(None, pattern);
    }
    let ignored = ignored.build().ok();
    let mut files = source.list(&folder.path, true)?;
    files.retain(|path| {
        !path.contains(".patchlint")
            && ignored.as_ref().is_none_or(|rules| !rules.matched_path_or_any_parents(path, false).is_ignore())
    });
    let kustomized: rustc_hash::FxHashSet<&str> = files
        .iter()
        .filter(|path| FILE_NAMES.contains(&paths::file_name(path)))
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
