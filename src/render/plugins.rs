//! Plugin configurations under `generators`, `transformers` and `validators`. Only built-in ones are run, and
//! KSOPS is read.

use std::sync::Arc;

use super::build::{Build, Site};
use super::documents::manifests_in;
use super::error::{RenderError, Result};
use super::field_spec::FieldSpec;
use super::fields::{Fields, Strictness, Word};
use super::folder::Builder;
use super::gap::GapKind;
use super::generate::{Chart, Generator, KeyValues, ksops};
use super::manifests;
use super::provenance::Provenance;
use super::resource::Resource;
use super::transform::{Transformer, images, labels, namespace, patches, replacements, replicas, value_add};
use crate::yaml::Node;

type Runner = fn(&mut Build<'_>, &Site, &Resource, Fields<'_>, Option<Arc<Provenance>>) -> Result<()>;

pub fn generate(build: &mut Build<'_>, site: &Site, entries: &[Word]) -> Result<()> {
    // `build` prints what kustomize prints, and so would need the plain text. Flux has no plugins at all.
    let reads_ksops = !build.renderer.options.is_verbatim && build.inherited.builder != Builder::Flux;
    for config in configurations(build, site, entries)? {
        if reads_ksops && ksops::is_ksops(&config.node, site.folder.source(), &site.folder.path) {
            ksops::run(build, site, &config.node, provenance_of(&config))?;
        } else {
            run_one(build, site, &config, run_generator)?;
        }
    }
    Ok(())
}

pub fn transform(build: &mut Build<'_>, site: &Site, entries: &[Word]) -> Result<()> {
    run_all(build, site, entries, run_transformer)
}

/// A validator is a transformer that may change nothing but one label.
pub fn validate(build: &mut Build<'_>, site: &Site, entries: &[Word]) -> Result<()> {
    run_all(build, site, entries, |build, site, config, fields, _| {
        let snapshot = |build: &Build<'_>| -> Vec<_> {
            build.resources.iter().map(|(_, resource)| (resource.node.clone(), resource.ids().count())).collect()
        };
        let before = snapshot(build);
        run_transformer(build, site, config, fields, None)?;
        let mut after = snapshot(build);
        for (node, _) in &mut after {
            if let Some(mut labels) = node.at(&["metadata", "labels"]).cloned()
                && labels.remove("validated-by").is_some()
            {
                super::finish::set_or_drop(node, "labels", labels);
            }
        }
        if before == after {
            Ok(())
        } else {
            Err(RenderError::invalid(fields.origin, "a validator must not change resources"))
        }
    })
}

fn run_all(build: &mut Build<'_>, site: &Site, entries: &[Word], run: Runner) -> Result<()> {
    configurations(build, site, entries)?.iter().try_for_each(|config| run_one(build, site, config, run))
}

fn run_one(build: &mut Build<'_>, site: &Site, config: &Resource, run: Runner) -> Result<()> {
    if config.id.api_version != "builtin" {
        build.skip(config.declared_at(), GapKind::KustomizePlugin(config.id.to_string()));
        return Ok(());
    }
    let printed = config.node.after_printing();
    let fields = Fields::of(&printed, "a plugin configuration", Strictness::Lenient)?;
    run(build, site, config, fields, provenance_of(config)).map_err(|error| error.or_at(config.declared_at()))
}

fn provenance_of(config: &Resource) -> Option<Arc<Provenance>> {
    config.memory.provenance.as_deref().map(|file| Arc::new(file.clone().configuring(config.id.clone())))
}

/// The path of `path` or `key=path`.
pub(super) fn file_of(entry: &Node) -> &str {
    entry.text().split_once('=').map_or(entry.text(), |(_, path)| path)
}

/// Inline ones come first, then those in files and folders.
fn configurations(build: &mut Build<'_>, site: &Site, entries: &[Word]) -> Result<Vec<Arc<Resource>>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let mut gathered = build.nested();
    let mut paths = Vec::new();
    let result = entries.iter().try_for_each(|entry| {
        let inline = manifests_in(&build.embedded(entry));
        match inline.and_then(|inline| Ok((manifests::resources_in(&inline.documents)?, inline.dropped))) {
            Ok((documents, dropped)) => {
                gathered.layer.dropped_documents.extend(dropped);
                gathered.add_documents(site, documents, &Word::new(site.file_name, entry.origin))
            }
            Err(error) if entry.contains('\n') => Err(error),
            Err(_) => {
                paths.push(entry.clone());
                Ok(())
            }
        }
    });
    let result = result.and_then(|()| gathered.add_resources(site, &paths));
    let built = gathered.end(result);
    build.absorb_log(&built)?;
    Ok(built.resources)
}

fn unknown(config: &Resource, what: &str) -> RenderError {
    RenderError::invalid(config.declared_at(), format!("{} is no built-in {what}", config.id.kind))
}

fn run_generator(
    build: &mut Build<'_>,
    site: &Site,
    config: &Resource,
    fields: Fields<'_>,
    provenance: Option<Arc<Provenance>>,
) -> Result<()> {
    let generator = match config.id.kind.as_str() {
        "ConfigMapGenerator" => Generator::KeyValues(KeyValues::read(fields, false, None)?.into()),
        "SecretGenerator" => Generator::KeyValues(KeyValues::read(fields, true, None)?.into()),
        "HelmChartInflationGenerator" => Generator::Chart(Chart::read_plugin(fields)?.into()),
        "IAMPolicyGenerator" => Generator::read_iam_policy(fields)?,
        _ => return Err(unknown(config, "generator")),
    };
    generator.run(build, site, provenance)
}

fn run_transformer(
    build: &mut Build<'_>,
    site: &Site,
    config: &Resource,
    fields: Fields<'_>,
    provenance: Option<Arc<Provenance>>,
) -> Result<()> {
    let specs = || fields.each("fieldSpecs", FieldSpec::read);
    let affix = |name: &str| match fields.get("fieldSpecs") {
        Some(_) => Ok((fields.word(name)?, Some(specs()?))),
        None => Err(RenderError::invalid(fields.origin, "`fieldSpecs` is missing")),
    };
    let mut run = |transformer: Transformer<'_>, provenance| transformer.run(build, site, provenance);
    match config.id.kind.as_str() {
        "AnnotationsTransformer" => {
            run(Transformer::Stamp(&labels::Stamp::read_plugin(fields, "annotations", specs()?)?), provenance)
        }
        "LabelTransformer" => {
            run(Transformer::Stamp(&labels::Stamp::read_plugin(fields, "labels", specs()?)?), provenance)
        }
        "NamespaceTransformer" => run(Transformer::Namespace(namespace::Move::read(fields, specs()?)?), provenance),
        "PrefixTransformer" => {
            affix("prefix").and_then(|(prefix, specs)| run(Transformer::Prefix(prefix, specs), provenance))
        }
        "SuffixTransformer" => {
            affix("suffix").and_then(|(suffix, specs)| run(Transformer::Suffix(suffix, specs), provenance))
        }
        "PrefixSuffixTransformer" => {
            affix("prefix").and_then(|(prefix, specs)| run(Transformer::Prefix(prefix, specs), None))?;
            affix("suffix").and_then(|(suffix, specs)| run(Transformer::Suffix(suffix, specs), provenance))
        }
        "ImageTagTransformer" => run(
            Transformer::Images(&[images::Image::read(fields.section_or_empty("imageTag")?)?], Some(specs()?)),
            provenance,
        ),
        "ReplicaCountTransformer" => run(
            Transformer::Replicas(&replicas::Count::read(fields.section_or_empty("replica")?)?, Some(specs()?)),
            provenance,
        ),
        "PatchTransformer" => run(Transformer::Patch(&patches::Entry::read(fields)?), provenance),
        "PatchJson6902Transformer" => {
            let entry = patches::Entry { inline: fields.word("jsonOp")?, ..patches::Entry::read(fields)? };
            run(Transformer::LegacyJsonPatch(&entry), provenance)
        }
        "PatchStrategicMergeTransformer" => {
            let entries: Vec<Word> =
                fields.words("paths")?.into_iter().chain(fields.word("patches")?.given()).collect();
            run(Transformer::LegacyMergePatches(&entries), provenance)
        }
        "ReplacementTransformer" => {
            run(Transformer::Replacements(&fields.each("replacements", replacements::Entry::read)?), provenance)
        }
        "ValueAddTransformer" => run(Transformer::ValueAdd(value_add::ValueAdd::read(fields)?), provenance),
        "HashTransformer" => run(Transformer::Hash, provenance),
        _ => Err(unknown(config, "transformer")),
    }
}
