//! What a Flux `Kustomization` renders.

use std::sync::Arc;

use super::artifact::SOURCE_IGNORE;
use super::listed::ListedFiles;
use super::scan::Scan;
use super::substitute::Substitution;
use crate::gitops::deployer::{Rendering, components, place_of};
use crate::gitops::source_tree::{SourceDoubt, Tree};
use crate::render::{
    BuildMetadata, Builder, Cause, Customized, FieldSpec, Fields, Folder, Image, KUSTOMIZATION_FILES, Kustomization,
    LastStep, Merge, Method, PatchEntry, RenderError, Result, Stamp, Strictness, Word,
};
use crate::source::paths;
use crate::yaml::Node;

pub(super) fn recipe(object: &Node, spec: &Node, tree: &Tree, path: &Word, given: &[Node]) -> (Customized, Rendering) {
    let root = Folder { repository: tree.repository.clone(), path: String::new() };
    let mut scan = None;
    let mut recipe = Customized::new(place_of(object), root, path, |folder| {
        if !has_kustomization(folder, tree) {
            require_folder(folder, tree, path)?;
            scan = Some(Scan::new(folder, &tree.artifact)?);
        }
        method(spec, folder, tree, path, scan.as_ref(), given)
    });
    recipe.watched.extend(tree.watched.iter().cloned());
    recipe.value_files = super::variables::files_of(given, tree.repository.source.files());
    if !recipe.folder.has_kustomization() {
        let above = paths::ancestors(&recipe.folder.path).skip(1);
        recipe.watched.extend(above.map(|folder| paths::child(folder, SOURCE_IGNORE)));
    }
    if tree.doubt == Some(SourceDoubt::OtherBranch) {
        scan = None;
    }
    recipe.obstacle = scan.as_ref().and_then(|scan| scan.obstacle(path));
    (recipe, Rendering { variation: variation(spec, tree), scan: scan.map(Arc::new) })
}

/// What changes the result, though it is not in the object.
fn variation(spec: &Node, tree: &Tree) -> Node {
    let controller = tree.controller;
    let has = |field| spec.get(field).is_some();
    let mut facts: Vec<String> = tree.artifact.describe().collect();
    for (fact, holds) in [
        ("images", has("images") && controller.merges_images()),
        ("postBuild", has("postBuild") && controller.refuses_undefined_variables()),
        ("buildMetadata", has("buildMetadata") && controller.may_have_new_fields()),
        ("substituteStrategy", always_substitutes(spec, tree)),
    ] {
        if holds {
            facts.push(fact.to_owned());
        }
    }
    if facts.is_empty() { Node::null(spec.origin) } else { Node::string(facts.join("\n"), spec.origin) }
}

fn always_substitutes(spec: &Node, tree: &Tree) -> bool {
    spec.text_at(&["postBuild", "substituteStrategy"]) == "Always" && tree.controller.may_have_new_fields()
}

fn has_kustomization(folder: &Folder, tree: &Tree) -> bool {
    let source = folder.source();
    let mut files = KUSTOMIZATION_FILES.iter().map(|name| paths::child(&folder.path, name));
    files.any(|path| source.exists(&path) && tree.artifact.hider(&source.original(&path)).is_none())
}

/// An artifact has no folder of which it has no file.
fn require_folder(folder: &Folder, tree: &Tree, path: &Word) -> Result<()> {
    let source = folder.source();
    let files = source.list(&folder.path, true)?;
    let hiders: Option<Vec<_>> = files.iter().map(|file| tree.artifact.hider(&source.original(file))).collect();
    match hiders.unwrap_or_default().into_iter().find(|pattern| pattern.origin.is_known()) {
        Some(pattern) if tree.artifact.is_certain && !folder.path.is_empty() => {
            let cause = Cause::Ignored { path: source.display(&folder.path), pattern: pattern.line.clone() };
            Err(cause.at(path.origin).see(pattern.origin, "this leaves it out"))
        }
        _ => Ok(()),
    }
}

fn method(
    spec: &Node,
    folder: &Folder,
    tree: &Tree,
    path: &Word,
    scan: Option<&Scan>,
    given: &[Node],
) -> Result<Method> {
    let fields = Fields::of(spec, "spec", Strictness::Lenient)?;
    if let Some(remote) = fields.words("components")?.iter().find(|entry| is_remote(entry)) {
        return Err(RenderError::invalid(remote.origin, "Flux takes only a relative path for a component"));
    }
    let mut additions = Kustomization {
        namespace: fields.word("targetNamespace")?,
        prefix: fields.word("namePrefix")?,
        suffix: fields.word("nameSuffix")?,
        patches: fields.each("patches", PatchEntry::read)?,
        images: Image::noting_repeats(fields.each("images", Image::read)?),
        components: components(fields, folder)?,
        ..Kustomization::default()
    };
    if tree.controller.may_have_new_fields() {
        additions.build_metadata = BuildMetadata::new(&fields.words("buildMetadata")?);
    }
    let metadata = fields.section_or_empty("commonMetadata")?;
    let generated = scan.map(|scan| scan.resources(path));
    let mut last_steps: Vec<Box<dyn LastStep>> = Vec::new();
    if tree.artifact.is_certain {
        let mut entries = generated.clone().unwrap_or_else(|| vec![Word::new(".", path.origin)]);
        entries.extend(additions.components.iter().cloned());
        last_steps.push(Box::new(ListedFiles { artifact: tree.artifact.clone(), folder: folder.clone(), entries }));
    }
    let (always, refuses_undefined) = (always_substitutes(spec, tree), tree.controller.refuses_undefined_variables());
    if let Some(substitution) =
        Substitution::read(fields.section_or_empty("postBuild")?, given, always, refuses_undefined)?
    {
        last_steps.push(Box::new(substitution));
    }
    for stamp in common_metadata(metadata)? {
        last_steps.push(Box::new(stamp));
    }
    let merge = Box::new(Edits { merges_images: tree.controller.merges_images() });
    Ok(Method::Kustomize { generated, additions: Box::new(additions), merge, last_steps, builder: Builder::Flux })
}

/// A Kustomization's or a HelmRelease's `commonMetadata` reaches no selector and no template.
pub(super) fn common_metadata(metadata: Fields<'_>) -> Result<[Stamp; 2]> {
    let stamp = |field| Stamp::read_plugin(metadata, field, vec![FieldSpec::new(&format!("metadata/{field}"), true)]);
    Ok([stamp("labels")?, stamp("annotations")?])
}

fn is_remote(entry: &str) -> bool {
    entry.contains("://")
        || ["git::", "gh:", "git@", "github.com:", "github.com/"].iter().any(|it| entry.starts_with(it))
}

struct Edits {
    merges_images: bool,
}

impl Merge for Edits {
    fn merge(&self, own: &mut Kustomization, additions: &Kustomization) -> Result<()> {
        own.components.extend(additions.components.iter().cloned());
        if additions.build_metadata.any {
            own.build_metadata = additions.build_metadata;
        }
        for new in &additions.images {
            match own.images.iter_mut().find(|image| image.name.text == new.name.text) {
                Some(old) if self.merges_images => *old = merged(old, new),
                Some(old) => *old = new.clone(),
                None => own.images.push(new.clone()),
            }
        }
        Ok(())
    }
}

/// The tag and the digest go together.
fn merged(old: &Image, new: &Image) -> Image {
    let version = if new.new_tag.is_empty() && new.digest.is_empty() { old } else { new };
    Image {
        new_name: new.new_name.clone().given().unwrap_or_else(|| old.new_name.clone()),
        new_tag: version.new_tag.clone(),
        digest: version.digest.clone(),
        tag_suffix: old.tag_suffix.clone(),
        ..new.clone()
    }
}
