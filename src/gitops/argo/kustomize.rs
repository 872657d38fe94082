//! A source's `kustomize` settings. Argo CD carries them out with `kustomize edit`, whose rules these are.

use std::collections::BTreeMap;

use crate::gitops::deployer::components;
use crate::render::{
    Builder, Fields, Folder, Image, Kustomization, Merge, Method, PatchEntry, RenderError, ReplicaCount, Result, Stamp,
    Word, split_image,
};
use crate::yaml::Text;

struct Edits {
    forces_labels: bool,
    forces_annotations: bool,
}

/// The settings that take the place of the kustomization's own.
pub(super) fn overriding(fields: Fields<'_>) -> Result<Kustomization> {
    Ok(Kustomization {
        namespace: fields.word("namespace")?,
        prefix: fields.word("namePrefix")?,
        suffix: fields.word("nameSuffix")?,
        images: Image::noting_repeats(fields.words("images")?.iter().map(image).collect::<Result<_>>()?),
        replicas: fields.each("replicas", replicas)?,
        ..Kustomization::default()
    })
}

pub(super) fn method(fields: Fields<'_>, folder: &Folder) -> Result<Method> {
    let mut additions = Kustomization {
        patches: fields.each("patches", PatchEntry::read)?,
        components: components(fields, folder)?,
        annotations: stamp(fields, "commonAnnotations")?,
        ..overriding(fields)?
    };
    if let Some(labels) = stamp(fields, "commonLabels")? {
        match (fields.flag("labelWithoutSelector")?, fields.flag("labelIncludeTemplates")?) {
            (true, templates) => additions.labels.push(Stamp::labels(labels.origin, labels.pairs, false, templates)),
            (false, false) => additions.common_labels = Some(labels),
            (false, true) => {
                let at = fields.get("labelIncludeTemplates").map_or(labels.origin, |flag| flag.origin);
                return Err(RenderError::invalid(at, "`labelIncludeTemplates` needs `labelWithoutSelector: true`"));
            }
        }
    }
    let edits = Edits {
        forces_labels: fields.flag("forceCommonLabels")?,
        forces_annotations: fields.flag("forceCommonAnnotations")?,
    };
    Ok(Method::Kustomize {
        generated: None,
        additions: Box::new(additions),
        merge: Box::new(edits),
        last_steps: Vec::new(),
        builder: Builder::Kustomize,
    })
}

/// A value loses one pair of double quotes on the way.
fn stamp(fields: Fields<'_>, field: &'static str) -> Result<Option<Stamp>> {
    let mut stamp = Stamp::read_common(fields, field)?;
    for (_, value) in stamp.iter_mut().flat_map(|stamp| &mut stamp.pairs) {
        if let Some(inner) = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            value.text = inner.into();
        }
    }
    Ok(stamp)
}

fn replicas(entry: Fields<'_>) -> Result<ReplicaCount> {
    let written = entry.word("count")?;
    let count: i64 = match entry.get("count") {
        None => 0,
        Some(_) => {
            written.parse().map_err(|_| RenderError::invalid(written.origin, "`count` must be a whole number"))?
        }
    };
    Ok(ReplicaCount { name: entry.word("name")?, count: Word::new(count.to_string(), written.origin) })
}

/// `name:tag`, `name@digest` or `name=new-name:tag`.
fn image(entry: &Word) -> Result<Image> {
    let (old, new) = entry.split_once('=').map_or((None, &**entry), |(old, new)| (Some(old), new));
    let (name, tag, digest) = split_image(new);
    if old.is_none() && name == new {
        let problem = "an image override must be `name:tag`, `name@digest` or `name=new-name`";
        return Err(RenderError::invalid(entry.origin, problem));
    }
    let word = |text: &str| Word::new(text, entry.origin);
    Ok(Image {
        origin: entry.origin,
        name: word(old.unwrap_or(name)),
        new_name: word(if old.is_some() { name } else { "" }),
        new_tag: word(tag),
        digest: word(digest),
        ..Image::default()
    })
}

impl Merge for Edits {
    fn merge(&self, own: &mut Kustomization, additions: &Kustomization) -> Result<()> {
        for component in &additions.components {
            if own.components.iter().all(|listed| listed.text != component.text) {
                own.components.push(component.clone());
            }
        }
        if !additions.images.is_empty() {
            let mut images = additions.images.clone();
            images.iter_mut().for_each(|image| fill_stars(image, &own.images));
            own.images = set_by_name(&own.images, &images, |image| &image.name);
        }
        if !additions.replicas.is_empty() {
            own.replicas = set_by_name(&own.replicas, &additions.replicas, |count| &count.name);
        }
        for new in &additions.labels {
            match own.labels.iter().position(|stamp| stamp.reaches_as_far_as(new)) {
                Some(position) => {
                    make_way(&mut own.labels[position], new, self.forces_labels, "forceCommonLabels")?;
                    own.labels.insert(position + 1, own.labels[position].for_pairs_of(new));
                }
                None => own.labels.push(new.clone()),
            }
        }
        if let Some(new) = &additions.common_labels
            && let Some(mut old) = own.common_labels.replace(new.clone())
        {
            make_way(&mut old, new, self.forces_labels, "forceCommonLabels")?;
            own.labels.push(old);
        }
        if let Some((old, new)) = own.annotations.as_mut().zip(additions.annotations.as_ref()) {
            make_way(old, new, self.forces_annotations, "forceCommonAnnotations")?;
        }
        own.later_annotations.clone_from(&additions.annotations);
        Ok(())
    }
}

/// A `*` keeps that part of the kustomization's own entry.
fn fill_stars(new: &mut Image, own: &[Image]) {
    let old = own.iter().find(|old| old.name.text == new.name.text).cloned().unwrap_or_default();
    for (new, old) in
        [(&mut new.new_name, old.new_name), (&mut new.new_tag, old.new_tag), (&mut new.digest, old.digest)]
    {
        if new.text == "*" {
            *new = old;
        }
    }
}

/// One entry for each name, sorted: the last of `new`, or else the first of `own`.
fn set_by_name<T: Clone>(own: &[T], new: &[T], name: fn(&T) -> &Word) -> Vec<T> {
    let by_name: BTreeMap<&Text, &T> = own.iter().rev().chain(new).map(|entry| (&name(entry).text, entry)).collect();
    by_name.into_values().cloned().collect()
}

/// Takes the keys of `new` out of `old`, which only `flag` allows.
fn make_way(old: &mut Stamp, new: &Stamp, is_forced: bool, flag: &str) -> Result<()> {
    for (key, value) in &new.pairs {
        let Some(position) = old.pairs.iter().position(|(own, _)| own == key) else { continue };
        let (_, replaced) = old.pairs.remove(position);
        if !is_forced {
            let problem = format!("the kustomization sets `{key}` too, which Argo CD refuses without `{flag}: true`");
            return Err(RenderError::invalid(value.origin, problem).see(replaced.origin, "also set here"));
        }
    }
    Ok(())
}
