//! Follows secret values into strings that were built from them, which have another origin.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::charts::may_tell;
use super::disguises::{as_helm_prints_number, encoded_runs, spellings_in};
use super::structure::Secrecy;
use super::values::MIN_BYTES;
use super::words::{is_ordinary, says};
use super::{Known, Mask};
use crate::helm::whole_words;
use crate::patch::{Remark, Write};
use crate::render::{Composition, Edit, Inflation, Resource, Role};
use crate::yaml::{Node, Path};

/// A shorter value turns up in a string by chance.
pub const MIN_SPLICED_BYTES: usize = 4;

/// Whether an edit builds strings from other values.
pub fn composes(edit: &Edit) -> bool {
    match edit.author.role {
        Role::Transformer("vars" | "postBuild") => true,
        _ => edit.journal.remarks.iter().any(|remark| matches!(remark, Remark::Spliced)),
    }
}

fn substitutes(edit: &Edit) -> bool {
    edit.author.role == Role::Transformer("postBuild")
}

impl Mask {
    /// `secrets` are the values of the resource's own render, so that the outcome does not depend on other targets.
    pub(super) fn conceal_composed(&self, resource: &Resource, secrets: &[String]) {
        for edit in resource.history.iter().filter(|edit| composes(edit)) {
            // Flux's variables are mostly plain settings, so it takes a longer match.
            let shortest = if substitutes(edit) { MIN_BYTES } else { MIN_SPLICED_BYTES };
            for Write { before, after, .. } in &edit.journal.writes {
                let was_secret = before.as_ref().is_some_and(|old| self.read().conceals(old));
                let old = before.as_ref().map_or("", Node::text);
                let is_new_in = |text: &str, secret: &String| {
                    secret.len() >= shortest && text.contains(secret) && !old.contains(secret)
                };
                for after in after.iter() {
                    after.walk(&mut |new| {
                        if new.is_scalar() && (was_secret || secrets.iter().any(|it| is_new_in(new.text(), it))) {
                            self.write().add_copy(new);
                        }
                    });
                }
            }
        }
    }

    /// A variable may be set from a secret one, in a target above.
    pub(super) fn conceal_compositions(&self, resource: &Resource) {
        for Composition { result, parts } in &resource.compositions {
            if parts.iter().any(|part| self.read().conceals(part)) {
                result.walk(&mut |node| self.write().add_copy(node));
            }
        }
    }

    /// What a chart prints from secret values has the origins of its output.
    pub(super) fn conceal_given(&self, inflation: &Inflation, output: &[Arc<Resource>]) {
        let mut secrets = Vec::new();
        // Flux's `valuesFiles` become the defaults.
        for given in inflation.given().chain([&inflation.defaults]) {
            given.walk(&mut |value| {
                let may_tell = value.text().len() >= MIN_SPLICED_BYTES && value.as_bool().is_none();
                if may_tell && self.read().conceals(value) {
                    secrets.push(value.text());
                }
            });
        }
        self.conceal_printed(&secrets, output);
        self.conceal_named_values(inflation, output);
    }

    /// Conceals what a chart prints of a value such as `password`, and leaves the rest of the string.
    fn conceal_named_values(&self, inflation: &Inflation, output: &[Arc<Resource>]) {
        let (mut values, place) = (Vec::new(), Path::of_keys(&["spec", "values"]));
        for given in inflation.given().chain([&inflation.defaults]) {
            self.structure().replace("HelmRelease", &place, given, &mut |_, value, secrecy| {
                if secrecy == Secrecy::Named && may_tell(value) {
                    values.push(value.text().to_owned());
                }
                None
            });
        }
        if values.is_empty() {
            return;
        }
        for resource in output {
            resource.node.walk(&mut |node| {
                for (run, decoded) in encoded_runs(node.text()) {
                    if values.iter().any(|value| !spellings_in(&decoded, value).is_empty()) {
                        self.write().add_piece(node.origin, run);
                    }
                }
                // With `password: postgres`, the image must still show.
                for value in values.iter().filter(|value| !is_ordinary(value)) {
                    for spelling in spellings_in(node.text(), value) {
                        self.write().add_piece(node.origin, spelling);
                    }
                }
            });
        }
    }

    /// Conceals each string of a chart's `output` that has one of the values in it.
    pub(super) fn conceal_printed(&self, values: &[&str], output: &[Arc<Resource>]) {
        let mut secrets = Vec::new();
        for value in values {
            self.write().values.learn(value);
            // A chart may quote, escape or indent it, which leaves its words as they are.
            let words = value.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() >= 3);
            let words: Vec<String> = words.map(str::to_ascii_lowercase).collect();
            if words.concat().len() >= MIN_SPLICED_BYTES {
                secrets.push(words);
            }
            secrets.push(vec![value.to_ascii_lowercase()]);
            secrets.push(vec![BASE64_STANDARD.encode(value).to_ascii_lowercase()]);
            secrets.extend(as_helm_prints_number(value).map(|number| vec![number]));
        }
        if secrets.is_empty() {
            return;
        }
        for resource in output {
            resource.node.walk(&mut |node| {
                let mut text = node.text().to_owned();
                for (_, decoded) in encoded_runs(node.text()) {
                    text.extend(["\n", &decoded]);
                }
                text.make_ascii_lowercase();
                if secrets.iter().any(|words| words.iter().all(|word| text.contains(word))) {
                    self.write().add_copy(node);
                }
            });
        }
    }

    /// A JSON `copy` or `move` takes a value out of its field, but not out of its resource.
    pub(super) fn conceal_copied(&self, resource: &Resource, own_secrets: &[String]) {
        for edit in resource.history.iter().filter(|edit| edit.author.role == Role::JsonPatch) {
            for after in edit.journal.writes.iter().filter_map(|write| write.after.as_ref()) {
                after.walk(&mut |new| {
                    if !new.text().is_empty() && own_secrets.iter().any(|secret| secret == new.text()) {
                        self.write().add_copy(new);
                    }
                });
            }
        }
    }

    /// The value of `${DB_PASSWORD}` is secret whatever the field is called that it goes into.
    pub(super) fn conceal_named_variables(&self, resource: &Resource) {
        let edits = resource.history.iter().filter(|edit| substitutes(edit));
        for write in edits.flat_map(|edit| &edit.journal.writes) {
            let (Some(before), Some(after)) = (&write.before, &write.after) else { continue };
            for (name, value) in filled_in(before.text(), after.text()) {
                if !says(name).hides(value) {
                    continue;
                }
                if whole_words(after.text(), value).is_empty() {
                    self.write().add_copy(after);
                } else {
                    self.write().add_piece(after.origin, value);
                }
            }
        }
    }

    /// The Flux variables that went into a secret string. Its origin tells only of the last.
    pub(super) fn conceal_variables(&self, resource: &Resource) -> Vec<String> {
        let mut found = Vec::new();
        for edit in resource.history.iter().filter(|edit| substitutes(edit)) {
            for write in &edit.journal.writes {
                let (Some(before), Some(after)) = (&write.before, &write.after) else { continue };
                if self.structure().secrets(&resource.id.kind, &write.path, after).is_empty() {
                    continue;
                }
                for (_, value) in filled_in(before.text(), after.text()) {
                    let mut known = self.write();
                    known.add_copy(&Node::string(value, edit.author.entry));
                    known.values.learn(value);
                    found.push(value.to_owned());
                }
            }
        }
        found
    }
}

impl Known {
    pub(super) fn add_copy(&mut self, scalar: &Node) {
        self.copies.entry(scalar.origin.file).or_default().insert(scalar.text().into());
    }
}

/// The name of each `${…}` in `template`, and what stands for it in `filled`.
fn filled_in<'a>(template: &'a str, filled: &'a str) -> Vec<(&'a str, &'a str)> {
    let mut parts = template.split("${").peekable();
    let Some(mut rest) = parts.next().and_then(|start| filled.strip_prefix(start)) else { return Vec::new() };
    let mut values = Vec::new();
    while let Some(part) = parts.next() {
        let literal = part.split_once('}').map_or("", |(_, literal)| literal);
        let split = match parts.peek() {
            Some(_) => rest.split_once(literal),
            None => rest.strip_suffix(literal).map(|value| (value, "")),
        };
        let Some((value, after)) = split else { break };
        if !value.is_empty() && !value.contains("${") {
            let name = part.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
            values.push((name, value));
        }
        rest = after;
    }
    values
}

#[cfg(test)]
mod tests {
    #[test]
    fn variables_are_told_from_the_text_around_them() {
        assert_eq!(super::filled_in("db://${A}:${B:=x}@${C}/d", "db://me:pw@${C}/d"), [("A", "me"), ("B", "pw")]);
    }
}
