//! A kustomization file, read into the steps that it asks for.

use std::sync::Arc;

use super::documents::{DropCause, DroppedDocument, settings_in};
use super::error::{Cause, RenderError, Result};
use super::fields::{Fields, Strictness, Word, nearest};
use super::generate::{Chart, Generator, KeyValues};
use super::provenance::BuildMetadata;
use super::transform::{self, Step, Transformer, images, labels, namespace, patches, replacements, sort, vars};
use crate::source::File;
use crate::text::is_among;
use crate::yaml::{Entry, Origin};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

const FIELDS: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels commonAnnotations \
    patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars sortOptions resources components \
    crds bases configMapGenerator secretGenerator helmGlobals helmCharts helmChartInflationGenerator generatorOptions \
    configurations generators transformers validators buildMetadata";

#[derive(Clone, Default)]
pub struct Kustomization {
    pub origin: Origin,
    /// The file's name in its folder.
    pub file_name: &'static str,
    pub is_component: bool,
    pub resources: Vec<Word>,
    pub components: Vec<Word>,
    pub configurations: Vec<Word>,
    pub crds: Vec<Word>,
    pub openapi_path: Option<Word>,
    pub generated: Vec<Generator>,
    pub generators: Vec<Word>,
    pub transformers: Vec<Word>,
    pub validators: Vec<Word>,
    pub legacy_merge_patches: Vec<Word>,
    pub patches: Vec<patches::Entry>,
    pub legacy_json_patches: Vec<patches::Entry>,
    pub namespace: Word,
    pub prefix: Word,
    pub suffix: Word,
    pub labels: Vec<labels::Stamp>,
    pub common_labels: Option<labels::Stamp>,
    pub annotations: Option<labels::Stamp>,
    /// Those that an Argo CD Application adds.
    pub later_annotations: Option<labels::Stamp>,
    pub replicas: Vec<transform::replicas::Count>,
    pub images: Vec<images::Image>,
    pub replacements: Vec<replacements::Entry>,
    pub vars: Vec<Arc<vars::Var>>,
    pub order: Option<Result<sort::Order>>,
    pub build_metadata: BuildMetadata,
    pub dropped_documents: Vec<DroppedDocument>,
}

impl Kustomization {
    pub fn read(file: &File, file_name: &'static str) -> Result<Self> {
        let (root, unread) = settings_in(file)?;
        let fields = Fields::of(&root, "a kustomization", Strictness::Strict)?.only(FIELDS)?;
        let says_something = |name: &str| match fields.get(name) {
            Some(_) if matches!(name, "apiVersion" | "kind") => false,
            Some(value) if matches!(name, "bases" | "imageTags" | "helmChartInflationGenerator") => !value.is_blank(),
            value => value.is_some_and(|value| value.as_str() != Some("")),
        };
        if !FIELDS.split([' ']).any(says_something) {
            return Err(match unread.first() {
                Some(lost) => RenderError::invalid(
                    *lost,
                    "kustomize reads only the first document of a kustomization, which is empty and ends before this line",
                ),
                None => Cause::EmptyKustomization.at(file.origin()),
            });
        }
        Ok(Self { dropped_documents: DropCause::NotFirst.of(&unread), ..Self::of(fields, file_name)? })
    }

    /// As Flux reads it: it may be empty, and an unknown field is dropped. A slip for a known one is still an error.
    pub fn read_rewritten(file: &File, file_name: &'static str, notes: &mut Vec<(Origin, String)>) -> Result<Self> {
        let (root, unread) = settings_in(file)?;
        for Entry { key, value, .. } in root.entries().iter().filter(|entry| !is_among(&entry.key, FIELDS)) {
            match nearest(key, FIELDS.split(' ')) {
                Some(known) if known.eq_ignore_ascii_case(key) => {}
                Some(known) => {
                    let slip =
                        Cause::UnknownField { name: key.clone(), nearest: Some(known), is_in_configuration: false };
                    return Err(slip.at(value.origin));
                }
                None => notes.push((value.origin, format!("Flux drops the unknown field `{key}`"))),
            }
        }
        let fields = Fields::of(&root, "a kustomization", Strictness::Strict)?;
        let mut kustomization = Self::of(fields, file_name)?;
        if fields.words("resources")?.is_empty() {
            // That is how Flux keeps kustomize from refusing it as empty.
            kustomization.build_metadata = BuildMetadata { any: true, origins: true, ..BuildMetadata::default() };
        }
        let is_empty = kustomization.resources.is_empty()
            && kustomization.components.is_empty()
            && kustomization.generated.is_empty();
        let cause = if is_empty { DropCause::AfterEmptyKustomization } else { DropCause::NotFirst };
        kustomization.dropped_documents = cause.of(&unread);
        Ok(kustomization)
    }

    fn of(fields: Fields<'_>, file_name: &'static str) -> Result<Self> {
        let metadata = fields.section_or_empty("metadata")?.only("name namespace labels annotations")?;
        metadata
            .word("name")
            .and(metadata.word("namespace"))
            .and(metadata.pairs("labels"))
            .and(metadata.pairs("annotations"))?;

        let options = fields.section_or_empty("generatorOptions")?;
        KeyValues::check_options(options)?;
        let key_values = |name: &str, secret| {
            fields.each(name, |entry| {
                KeyValues::read(entry, secret, Some(options)).map(Box::new).map(Generator::KeyValues)
            })
        };
        let charts = Chart::read_all(fields)?.into_iter().map(Box::new).map(Generator::Chart).collect();
        Ok(Self {
            origin: fields.origin,
            file_name,
            is_component: is_component(fields)?,
            resources: [fields.words("resources")?, fields.words("bases")?].concat(),
            components: fields.words("components")?,
            configurations: fields.words("configurations")?,
            crds: fields.words("crds")?,
            openapi_path: openapi_path(fields)?,
            generated: [key_values("configMapGenerator", false)?, key_values("secretGenerator", true)?, charts]
                .into_iter()
                .flatten()
                .collect(),
            generators: fields.words("generators")?,
            transformers: fields.words("transformers")?,
            validators: fields.words("validators")?,
            legacy_merge_patches: fields.words("patchesStrategicMerge")?,
            patches: patches::Entry::read_all(fields)?,
            legacy_json_patches: fields.each("patchesJson6902", patches::Entry::read)?,
            namespace: fields.word("namespace")?,
            prefix: fields.word("namePrefix")?,
            suffix: fields.word("nameSuffix")?,
            labels: fields.each("labels", labels::Stamp::read_labels)?,
            common_labels: labels::Stamp::read_common(fields, "commonLabels")?,
            annotations: labels::Stamp::read_common(fields, "commonAnnotations")?,
            later_annotations: None,
            replicas: fields.each("replicas", transform::replicas::Count::read)?,
            images: [fields.each("images", images::Image::read)?, fields.each("imageTags", images::Image::read)?]
                .concat(),
            replacements: fields.each("replacements", replacements::Entry::read)?,
            vars: fields.each("vars", |var| vars::Var::read(var).map(Arc::new))?,
            order: fields.section("sortOptions")?.map(sort::Order::read).transpose()?,
            build_metadata: BuildMetadata::new(&fields.words("buildMetadata")?),
            dropped_documents: Vec::new(),
        })
    }

    /// The built-in transformers in the order that they run.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let mut steps = Vec::new();
        let mut add = |plugin, at, transformer| steps.push(Step { plugin, at, transformer });
        if let Some(first) = self.legacy_merge_patches.first() {
            add(
                "PatchStrategicMergeTransformer",
                first.origin,
                Transformer::LegacyMergePatches(&self.legacy_merge_patches),
            );
        }
        self.patches.iter().for_each(|entry| add("PatchTransformer", entry.origin, Transformer::Patch(entry)));
        if !self.namespace.is_empty() {
            add(
                "NamespaceTransformer",
                self.namespace.origin,
                Transformer::Namespace(namespace::Move::to(self.namespace.clone())),
            );
        }
        if !self.prefix.is_empty() {
            add("PrefixTransformer", self.prefix.origin, Transformer::Prefix(self.prefix.clone(), None));
        }
        if !self.suffix.is_empty() {
            add("SuffixTransformer", self.suffix.origin, Transformer::Suffix(self.suffix.clone(), None));
        }
        self.labels
            .iter()
            .chain(&self.common_labels)
            .for_each(|stamp| add("LabelTransformer", stamp.origin, Transformer::Stamp(stamp)));
        if !self.labels.is_empty() && self.common_labels.is_none() {
            add("LabelTransformer", self.origin, Transformer::Nothing);
        }
        self.annotations
            .iter()
            .chain(&self.later_annotations)
            .for_each(|stamp| add("AnnotationsTransformer", stamp.origin, Transformer::Stamp(stamp)));
        for entry in &self.legacy_json_patches {
            add("PatchJson6902Transformer", entry.origin, Transformer::LegacyJsonPatch(entry));
        }
        self.replicas
            .iter()
            .for_each(|count| add("ReplicaCountTransformer", count.name.origin, Transformer::Replicas(count, None)));
        // One walk serves all entries that come from one file; each further one only shows in build metadata.
        for images in self.images.chunk_by(|a, b| a.origin.file == b.origin.file) {
            add("ImageTagTransformer", images[0].origin, Transformer::Images(images, None));
            images[1..].iter().for_each(|image| add("ImageTagTransformer", image.origin, Transformer::Nothing));
        }
        if let Some(first) = self.replacements.first() {
            add("ReplacementTransformer", first.origin, Transformer::Replacements(&self.replacements));
        }
        steps
    }
}

fn is_component(fields: Fields<'_>) -> Result<bool> {
    let (kind, api_version) = (fields.word("kind")?, fields.word("apiVersion")?);
    let wanted = match &*kind {
        "" | "Kustomization" => "kustomize.config.k8s.io/v1beta1",
        "Component" => "kustomize.config.k8s.io/v1alpha1",
        _ => return Err(RenderError::invalid(kind.origin, "`kind` must be Kustomization or Component")),
    };
    if !api_version.is_empty() && &*api_version != wanted {
        return Err(RenderError::invalid(api_version.origin, format!("`apiVersion` must be {wanted}")));
    }
    Ok(&*kind == "Component")
}

fn openapi_path(fields: Fields<'_>) -> Result<Option<Word>> {
    let pairs = fields.pairs("openapi")?;
    let setting = |name: &str| pairs.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
    match (setting("path"), setting("version")) {
        (Some(path), Some(_)) => {
            Err(RenderError::invalid(path.origin, "`openapi` takes a path or a version, not both"))
        }
        (None, Some(version)) if !matches!(&*version, "" | "v1.21.2") => {
            Err(RenderError::invalid(version.origin, "the only built-in OpenAPI version is v1.21.2"))
        }
        (path, _) => Ok(path),
    }
}
