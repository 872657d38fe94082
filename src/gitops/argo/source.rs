//! What one source of an Application renders.

use globset::Glob;

use crate::gitops::deployer::components;
use crate::render::{
    Fields, Folder, Image, Kustomization, Method, PatchEntry, RenderError, ReplicaCount, Result, Stamp, Strictness,
    Word, split_image,
};
use crate::source::paths;
use crate::yaml::Node;

pub(super) fn method(source: &Node, folder: &Folder) -> Result<Method> {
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
