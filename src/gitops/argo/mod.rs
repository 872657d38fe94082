//! Reads an Argo CD `Application`.

use globset::Glob;

use super::deployer::{Deployer, Plan, has_kustomization};
use super::flux;
use super::ownership::SourceResolver;
use crate::render::error::{RenderError, Result};
use crate::render::fields::{Fields, Strictness, Word};
use crate::render::folder::Folder;
use crate::render::kustomization::Kustomization;
use crate::render::output::Delivery;
use crate::render::transform::{images, labels::Stamp, patches, replicas};
use crate::source::paths;
use crate::yaml::Node;

pub(super) fn deployers(object: &Node, ownership: &SourceResolver<'_>) -> Vec<Deployer> {
    let several = object.at(&["spec", "sources"]).map(Node::items).filter(|sources| !sources.is_empty());
    let sources = several.or(object.at(&["spec", "source"]).map(std::slice::from_ref)).unwrap_or_default();
    let options = object.at(&["spec", "syncPolicy", "syncOptions"]).map_or(&[][..], Node::items);
    let delivery = Delivery::ArgoCd {
        server_side: options.iter().any(|option| option.text() == "ServerSideApply=true"),
        namespace: Some(object.text_at(&["spec", "destination", "namespace"]))
            .filter(|name| !name.is_empty())
            .map(Into::into),
    };
    let deployer = |source: &Node| {
        let path = source
            .get("path")
            .filter(|_| source.get("chart").is_none())
            .map(|path| Word::new(path.text(), path.origin))?;
        let root = Folder {
            repository: ownership.argo_source(object, source.text_at(&["repoURL"]), &path)?,
            path: String::new(),
        };
        Some(
            Deployer::new(object, root, &path, delivery.clone(), |folder| plan(source, folder))
                .with_settings(source, "kustomize directory helm plugin"),
        )
    };
    sources.iter().filter_map(deployer).collect()
}

fn plan(source: &Node, folder: &Folder) -> Result<Plan> {
    let fields = Fields::of(source, "source", Strictness::Lenient)?;
    let skip = |what: &str| Plan::Skip {
        reason: format!("Argo CD renders {} with {what}", folder.source().display(&folder.path)),
        remedy: "pipe the rendered manifests in, as in `helm template CHART | patchlint check -`",
    };
    let is_chart =
        fields.get("kustomize").is_none() && folder.source().is_file(&paths::child(&folder.path, "Chart.yaml"));
    Ok(match fields.get("directory") {
        _ if fields.get("plugin").is_some() => skip("a plugin"),
        None if is_chart => skip("Helm"),
        None if has_kustomization(folder) || fields.get("kustomize").is_some() => {
            let additions = Box::new(additions(fields.section_or_empty("kustomize")?, folder)?);
            Plan::Kustomize { generated: None, additions, stamps: Vec::new(), substitution: None }
        }
        _ => match directory(fields.section_or_empty("directory")?, folder)? {
            files if files.iter().any(|file| file.ends_with(".jsonnet")) => skip("Jsonnet"),
            files => Plan::Manifests(files),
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
        patches: fields.each("patches", patches::Entry::read)?,
        components: flux::components(fields, folder)?,
        images: fields.words("images")?.iter().map(image).collect(),
        replicas: fields
            .each("replicas", |entry| Ok(replicas::Count { name: entry.word("name")?, count: entry.word("count")? }))?,
        labels: labels.transpose()?.into_iter().collect(),
        annotations: Stamp::read_common(fields, "commonAnnotations")?,
        ..Kustomization::default()
    })
}

/// `name:tag`, `name@digest` or `name=new-name:tag`.
fn image(entry: &Word) -> images::Image {
    let (old, new) = entry.split_once('=').map_or((None, &**entry), |(old, new)| (Some(old), new));
    let (name, tag, digest) = images::split(new);
    let word = |text: &str| Word::new(text, entry.origin);
    images::Image {
        origin: entry.origin,
        name: word(old.unwrap_or(name)),
        new_name: word(if old.is_some() { name } else { "" }),
        new_tag: word(tag),
        digest: word(digest),
        ..images::Image::default()
    }
}
