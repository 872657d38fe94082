//! The second stop for secrets: whatever route a value took, it is removed from the text that leaves.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::structure::{Secrecy, declares_secret};
use super::words::is_ordinary;
use super::{Known, Mask, SecretParts, assignments, encrypted, generators, urls};
use crate::gitops::DeployerKind;
use crate::source::{File, Source, paths};
use crate::yaml::{Node, Path};

impl Mask {
    /// `text` without the known values and the credentials of URLs. Call it before escaping or clipping.
    pub fn scrub<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let known = self.read();
        let mut found = known.occurrences(text);
        for stray in &known.strays {
            found.extend(crate::helm::whole_words(text, stray));
        }
        without(text, found)
    }

    /// Completes what is known from every file that the run has read, including those of targets that failed or were
    /// not rendered. Call it once all rendering is over.
    pub fn survey(&self, source: &Source) {
        let files = source.files().all();
        let manifests: Vec<&File> = files.iter().map(|file| &**file).filter(|file| is_yaml(&file.path)).collect();
        let mut read = generators::FilesByPath::default();
        files.iter().for_each(|file| read.entry(&file.path).or_default().push(file));
        manifests.par_iter().filter(|file| self.may_be_in(file)).for_each(|file| {
            for document in file.documents().unwrap_or_default() {
                self.learn_object(&document.root);
                generators::learn(self, &document.root, file, source, &read);
            }
        });
        self.learn_encrypted_files();
        files.par_iter().for_each(|file| {
            // Schemas only describe passwords.
            let documents = file.outside_definitions().flat_map(|(_, text)| text.split("\n---"));
            documents.for_each(|document| self.learn_assignments(document));
        });
        if !self.read().values_sources.is_empty() {
            for file in manifests.iter().filter(|file| file.text().contains("onfigMap")) {
                let documents = file.documents().unwrap_or_default();
                documents.iter().for_each(|document| self.conceal_values_sources(&document.root, file, &read));
            }
        }
        self.keep_readable(files.iter().map(|file| file.path.as_str()));
    }

    /// A password may be copied to a field whose name says nothing, or be quoted in a message. One that is an ordinary
    /// word is hidden only where it is named.
    fn learn_assignments(&self, text: &str) {
        for value in assignments::secrets(text).into_iter().map(|at| &text[at]) {
            let is_prose = value.contains(' ') && !value.contains('\n');
            if !is_ordinary(value) && !is_prose {
                self.write().values.learn(value);
            }
        }
    }

    fn may_be_in(&self, file: &File) -> bool {
        let has_sign = |text: &str| {
            declares_secret(text) || ["helm", "ecretGenerator", "stringData"].iter().any(|word| text.contains(word))
        };
        file.outside_definitions().any(|(_, text)| has_sign(text))
            || self.rules.iter().any(|rule| file.text().contains(rule.field.last_word()))
    }

    /// Learns the values of an object that no target rendered, such as a cluster's.
    pub fn learn_object(&self, object: &Node) {
        let kind = object.text_at(&["kind"]);
        self.conceal_passed_on(kind, object);
        if !kind.is_empty() && self.may_hold_secrets(object) {
            self.learn(self.structure().secrets(kind, &Path::default(), object));
            self.learn_keys(object);
        }
    }

    /// Conceals what a deploying object hands to a chart or a template for a Secret.
    pub(super) fn conceal_passed_on(&self, kind: &str, object: &Node) {
        match DeployerKind::named(kind) {
            Some(DeployerKind::HelmRelease | DeployerKind::Application | DeployerKind::ApplicationSet) => {
                self.conceal_release(object);
            }
            Some(DeployerKind::ResourceSet) => self.conceal_inputs(object),
            Some(DeployerKind::FluxKustomization) | None => {}
        }
    }

    pub(super) fn learn(&self, secrets: Vec<(Path, Node, Secrecy)>) {
        let mut pending = secrets;
        while let Some((path, scalar, secrecy)) = pending.pop() {
            if secrecy == Secrecy::Holder {
                pending.extend(self.structure().secrets_within(scalar.text()));
            } else {
                let decoded = super::decoded(&path, &scalar);
                let mut known = self.write();
                decoded.as_deref().into_iter().chain([scalar.text()]).for_each(|text| known.values.learn(text));
            }
        }
    }

    pub(super) fn learn_keys(&self, object: &Node) {
        for key in super::keys::malformed_keys(object) {
            self.write().values.learn(&key);
        }
    }
}

impl Known {
    pub(super) fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.values.find(text);
        found.extend(urls::credentials(text));
        found.extend(encrypted::ciphertexts(text));
        found
    }
}

fn is_yaml(path: &str) -> bool {
    path == "-" || paths::has_manifest_extension(path) || paths::file_name(path) == "Kustomization"
}

/// `text` with one stand-in for each run of the parts, which may overlap.
pub(super) fn without(text: &str, parts: Vec<Range<usize>>) -> Cow<'_, str> {
    if parts.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(SecretParts::new(text, parts).hidden()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn values_that_overlap_leave_no_fragment_and_names_stay() {
        let mask = Mask::default();
        mask.learn_object(&node("{kind: Secret, stringData: {a: red-green, b: green-blue, c: postgres}}"));
        assert_eq!(mask.scrub("<red-green-blue> postgres"), "<***> ***");
        mask.keep_readable(["StatefulSet/postgres-0"].into_iter());
        assert_eq!(mask.scrub("postgres"), "postgres");
    }
}
