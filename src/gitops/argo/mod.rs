//! Reads an Argo CD `Application`.

mod clusters;
pub mod sets;

use globset::Glob;

use super::Delivery;
use super::deployer::{Deployer, Sources, components, is_kind, place_of, settings};
use crate::render::{
    Customized, Fields, Folder, Image, Kustomization, Method, PatchEntry, RenderError, ReplicaCount, Result, Stamp,
    Strictness, Word, split_image,
};
use crate::source::paths;
use crate::yaml::Node;

pub use clusters::{Registration, destination, registration};

pub(super) const MANAGER: &str = "argocd-controller";

pub(super) const SETTINGS: [&str; 4] = ["kustomize", "directory", "helm", "plugin"];

pub(super) fn is_application(object: &Node) -> bool {
    is_kind(object, "argoproj.io", "Application")
}

pub fn is_application_set(object: &Node) -> bool {
    is_kind(object, "argoproj.io", "ApplicationSet")
}

/// Whether an object asks for an option, such as `Prune=false`.
pub(super) fn has_sync_option(object: &Node, option: &str) -> bool {
    let options = object.text_at(&["metadata", "annotations", "argocd.argoproj.io/sync-options"]);
    options.split(',').any(|own| own.trim() == option)
}

pub(super) fn is_hook(object: &Node) -> bool {
    ["argocd.argoproj.io/hook", "helm.sh/hook"].iter().any(|key| object.at(&["metadata", "annotations", key]).is_some())
}

pub(super) fn sources(object: &Node) -> &[Node] {
    let several = object.at(&["spec", "sources"]).map(Node::items).filter(|sources| !sources.is_empty());
    several.or(object.at(&["spec", "source"]).map(std::slice::from_ref)).unwrap_or_default()
}

/// The paths of an Application's Helm values files, each in the repository of its source.
pub fn value_files_of(object: &Node) -> Vec<String> {
    let mut files = Vec::new();
    for source in sources(object) {
        for written in source.at(&["helm", "valueFiles"]).map_or(&[][..], Node::items).iter().map(Node::text) {
            // `$name/` is the root of another source, and `/` that of this one.
            files.extend(
                match written.split_once('/').filter(|(first, _)| first.is_empty() || first.starts_with('$')) {
                    Some((_, from_root)) => paths::join("", from_root),
                    None => source.get("path").and_then(|path| paths::join(&paths::join("", path.text())?, written)),
                },
            );
        }
    }
    files
}

pub(super) fn deployers(object: &Node, resolver: &dyn Sources) -> Vec<Deployer> {
    let options = object.at(&["spec", "syncPolicy", "syncOptions"]).map_or(&[][..], Node::items);
    let delivery = Delivery::ArgoCd {
        server_side: options.iter().any(|option| option.text() == "ServerSideApply=true"),
        namespace: Some(object.text_at(&["spec", "destination", "namespace"]))
            .filter(|name| !name.is_empty())
            .map(Into::into),
    };
    let mut deployers = Vec::new();
    for source in sources(object).iter().filter(|source| source.get("chart").is_none()) {
        let Some(path) = source.get("path").map(|path| Word::new(path.text(), path.origin)) else { continue };
        let (url, revision) = (source.text_at(&["repoURL"]), source.text_at(&["targetRevision"]));
        let Some(tree) = resolver.argo_source(object, url, &path, revision) else { continue };
        let root = Folder { repository: tree.repository, path: String::new() };
        let recipe = Customized::new(place_of(object), root, &path, |folder| method(source, folder));
        deployers.push(Deployer::new(object, recipe, delivery.clone(), tree.doubt, settings(source, &SETTINGS)));
    }
    deployers
}

fn method(source: &Node, folder: &Folder) -> Result<Method> {
    let fields = Fields::of(source, "source", Strictness::Lenient)?;
    let skip = |what: &str| Method::Skip {
        reason: format!("Argo CD renders {} with {what}", folder.source().display(&folder.path)),
        remedy: "pipe the rendered manifests in, as in `helm template CHART | patchlint check -`",
    };
    let is_chart =
        fields.get("kustomize").is_none() && folder.source().is_file(&paths::child(&folder.path, "Chart.yaml"));
    Ok(match fields.get("directory") {
        _ if fields.get("plugin").is_some() => skip("a plugin"),
        None if is_chart => skip("Helm"),
        None if folder.has_kustomization() || fields.get("kustomize").is_some() => {
            let additions = Box::new(additions(fields.section_or_empty("kustomize")?, folder)?);
            Method::Kustomize { generated: None, additions, last_steps: Vec::new(), is_rewritten: false }
        }
        _ => match directory(fields.section_or_empty("directory")?, folder)? {
            files if files.iter().any(|file| file.ends_with(".jsonnet")) => skip("Jsonnet"),
            files => Method::Manifests(files),
        },
    })
}

fn directory(settings: Fields<'_>, folder: &Folder) -> Result<Vec<String>> {
    let glob = |name: &str| -> Result<_> {
        let Some(pattern) = settings.word(name)?.given() else { return Ok(None) };
        Glob::new(&pattern)
            .map(|glob| Some(glob.compile_matcher()))
            .map_err(|error| RenderError::invalid(pattern.origin, error.to_string()))
    };
    let (include, exclude, recurse) = (glob("include")?, glob("exclude")?, settings.flag("recurse")?);
    let mut files = folder.source().list(&folder.path, true)?;
    files.retain(|path| {
        let inner = paths::relative(path, &folder.path);
        (paths::has_manifest_extension(path) || path.ends_with(".jsonnet"))
            && !path.contains(".patchlint")
            && (recurse || !inner.contains('/'))
            && include.as_ref().is_none_or(|glob| glob.is_match(&inner))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(&inner))
    });
    Ok(files)
}

fn additions(fields: Fields<'_>, folder: &Folder) -> Result<Kustomization> {
    let labels = fields.get("commonLabels").map(|labels| -> Result<Stamp> {
        Ok(Stamp::labels(
            labels.origin,
            fields.pairs("commonLabels")?,
            !fields.flag("labelWithoutSelector")?,
            fields.flag("labelIncludeTemplates")?,
        ))
    });
    Ok(Kustomization {
        namespace: fields.word("namespace")?,
        prefix: fields.word("namePrefix")?,
        suffix: fields.word("nameSuffix")?,
        patches: fields.each("patches", PatchEntry::read)?,
        components: components(fields, folder)?,
        images: fields.words("images")?.iter().map(image).collect(),
        replicas: fields
            .each("replicas", |entry| Ok(ReplicaCount { name: entry.word("name")?, count: entry.word("count")? }))?,
        labels: labels.transpose()?.into_iter().collect(),
        annotations: Stamp::read_common(fields, "commonAnnotations")?,
        ..Kustomization::default()
    })
}

/// `name:tag`, `name@digest` or `name=new-name:tag`.
fn image(entry: &Word) -> Image {
    let (old, new) = entry.split_once('=').map_or((None, &**entry), |(old, new)| (Some(old), new));
    let (name, tag, digest) = split_image(new);
    let word = |text: &str| Word::new(text, entry.origin);
    Image {
        origin: entry.origin,
        name: word(old.unwrap_or(name)),
        new_name: word(if old.is_some() { name } else { "" }),
        new_tag: word(tag),
        digest: word(digest),
        ..Image::default()
    }
}
