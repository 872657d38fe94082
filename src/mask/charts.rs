//! The values of a release that its chart puts in a Secret: as its output shows, or else as its templates do.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::copies::MIN_SPLICED_BYTES;
use super::generators::FilesByPath;
use super::structure::is_secret_kind;
use super::templates::{self, Reading, ValuePath};
use super::{Mask, decoded};
use crate::render::{Inflation, Resource};
use crate::source::{File, paths};
use crate::yaml::{self, Node, Origin, Path, Text};

/// A `valuesFrom` entry of a release whose chart is in the repository.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ValuesSource {
    config_map: String,
    key: String,
    /// Within the text under that key. An empty path is all of it.
    secret_values: BTreeSet<ValuePath>,
}

/// A switch or a port turns up in any file by chance.
pub(super) fn may_tell(value: &Node) -> bool {
    let is_small_number = value.as_i64().is_some_and(|number| number < 100_000);
    value.text().len() >= MIN_SPLICED_BYTES && value.as_bool().is_none() && !is_small_number
}

fn words_in(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// A chart may quote, escape or indent a value, which leaves its words as they are, and in their order.
fn is_printed_in(value: &str, words_of_texts: &[Vec<&str>]) -> bool {
    let words = words_in(value);
    !words.is_empty() && words_of_texts.iter().any(|text| text.windows(words.len()).any(|window| window == words))
}

impl Mask {
    /// Conceals each given value that is part of a Secret in the output, such as one line of a file there.
    pub(super) fn conceal_used_in_secrets(&self, inflation: &Inflation, output: &[Arc<Resource>]) {
        let mut texts = Vec::new();
        for secret in output.iter().filter(|resource| is_secret_kind(&resource.id.kind)) {
            for (path, scalar, _) in self.structure().secrets(&secret.id.kind, &Path::default(), &secret.node) {
                texts.extend(decoded(&path, &scalar));
                texts.push(scalar.text().to_owned());
            }
        }
        let words_of_texts = Vec::from_iter(texts.iter().map(|text| words_in(text)));
        for given in inflation.given() {
            given.walk(&mut |value| {
                if may_tell(value) && is_printed_in(value.text(), &words_of_texts) {
                    self.write().add_piece(value.origin, value.text());
                }
            });
        }
    }

    /// Conceals what a HelmRelease or Application gives to a chart of this repository for a Secret.
    pub(super) fn conceal_release(&self, object: &Node) {
        let Some(spec) = object.at(&["spec", "template", "spec"]).or(object.get("spec")) else { return };
        if let Some(chart) = spec.at(&["chart", "spec", "chart"]) {
            let reading = self.reading_of(chart.text());
            let secret_values = &reading.secret_values;
            if let Some(values) = spec.get("values") {
                self.conceal_values(values, secret_values);
                // A folder may have the name of a repository's chart by chance.
                if spec.text_at(&["chart", "spec", "sourceRef", "kind"]) != "HelmRepository" {
                    self.note_read(values, &reading);
                }
            }
            for reference in spec.items_at(&["valuesFrom"]) {
                self.add_values_source(reference, secret_values);
            }
        }
        for source in spec.items_at(&["sources"]).iter().chain(spec.get("source")) {
            let (Some(helm), Some(chart)) = (source.get("helm"), source.get("path")) else { continue };
            let reading = self.reading_of(chart.text());
            let secret_values = &reading.secret_values;
            self.note_read(helm, &reading);
            for values in ["values", "valuesObject"].iter().filter_map(|field| helm.get(field)) {
                self.conceal_values(values, secret_values);
            }
            for parameter in helm.items_at(&["parameters"]) {
                if let Some(value) = parameter.get("value")
                    && is_set_by(parameter.text_at(&["name"]), secret_values)
                {
                    self.conceal_values(value, &BTreeSet::from([Vec::new()]));
                }
            }
        }
    }

    fn note_read(&self, values: &Node, reading: &Reading) {
        if !reading.is_complete {
            return;
        }
        let mut known = self.write();
        values.walk(&mut |value| {
            if value.is_scalar() && value.origin.is_known() {
                known.values_of_read_charts.insert(value.origin);
            }
        });
    }

    fn reading_of(&self, chart: &str) -> Arc<Reading> {
        let source = self.read().source.clone();
        self.charts.get_or_init(chart, || {
            let folder = paths::join("", chart.trim_start_matches('/'));
            Arc::new(source.zip(folder).map(|(source, it)| templates::read(&source, &it)).unwrap_or_default())
        })
    }

    /// `values` is a map, or a string that holds one.
    pub(super) fn conceal_values(&self, values: &Node, secret_values: &BTreeSet<ValuePath>) {
        if secret_values.is_empty() {
            return;
        }
        let documents = yaml::parse(values.text(), Origin::NONE.file).unwrap_or_default();
        let embedded = documents.iter().map(|document| document.root.attributed_to(values.origin));
        for tree in embedded.chain([values.clone()]) {
            for path in secret_values {
                let Some(found) = path.iter().try_fold(&tree, |node, key| node.get(key)) else { continue };
                found.walk(&mut |value| {
                    if may_tell(value) {
                        self.write().add_piece(value.origin, value.text());
                    }
                });
            }
        }
    }

    fn add_values_source(&self, reference: &Node, secret_values: &BTreeSet<ValuePath>) {
        let secret_values = match reference.get("targetPath") {
            Some(target) if is_set_by(target.text(), secret_values) => BTreeSet::from([Vec::new()]),
            Some(_) => return,
            None => secret_values.clone(),
        };
        if !secret_values.is_empty() {
            let config_map = reference.text_at(&["name"]).to_owned();
            let key = reference.get("valuesKey").map_or("values.yaml", Node::text).to_owned();
            self.write().values_sources.insert(ValuesSource { config_map, key, secret_values }.into());
        }
    }

    /// Conceals such values in a ConfigMap that a release reads, or in the generator of one.
    pub(super) fn conceal_values_sources(&self, root: &Node, file: &File, read: &FilesByPath<'_>) {
        let sources = self.read().values_sources.clone();
        for source in &sources {
            // A kustomization may have added a prefix or a hash to the name.
            let is_named = |name: &str| !name.is_empty() && source.config_map.contains(name);
            if let Some(values) = root.at(&["data", &source.key])
                && is_named(root.text_at(&["metadata", "name"]))
            {
                self.conceal_values(values, &source.secret_values);
            }
            let generators = root.items_at(&["configMapGenerator"]);
            for generator in generators.iter().filter(|generator| is_named(generator.text_at(&["name"]))) {
                for values in generated(generator, &source.key, file, read) {
                    self.conceal_values(&values, &source.secret_values);
                }
            }
        }
    }
}

/// Whether `--set` with this name, such as `auth.users[0].login`, writes one of the values.
fn is_set_by(name: &str, secret_values: &BTreeSet<ValuePath>) -> bool {
    secret_values.iter().any(|path| path.iter().zip(name.split(['.', '['])).all(|(key, step)| key == step))
}

/// What a generator in `file` puts under `key`, on either side of the pull request.
fn generated(generator: &Node, key: &str, file: &File, read: &FilesByPath<'_>) -> Vec<Node> {
    let mut found = Vec::new();
    for literal in generator.items_at(&["literals"]) {
        let value = literal.text().strip_prefix(key).and_then(|rest| rest.strip_prefix('='));
        found.extend(value.map(|value| Node::string(value, literal.origin)));
    }
    for entry in generator.items_at(&["files"]).iter().map(Node::text) {
        let (own_key, path) = entry.split_once('=').unwrap_or((paths::file_name(entry), entry));
        let Some(path) = paths::join(paths::parent(&file.path), path) else { continue };
        if own_key == key {
            let whole = |it: &&File| Node::string(Text::from(it.text()), Origin::new(it.id, 0..it.text().len()));
            found.extend(read.get(&*path).into_iter().flatten().map(whole));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_in_a_secret_only_with_its_words_in_sequence() {
        let texts = [words_in(r#"host=10.0.0.1 login="sea \"otter\"""#)];
        let values = ["sea \"otter\"", "10.0.0.1", "1.0.0", "otter sea", "----"];
        assert_eq!(values.map(|value| is_printed_in(value, &texts)), [true, true, false, false, false]);
    }
}
