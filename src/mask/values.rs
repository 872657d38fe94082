//! The texts that are known to be secret, and where they occur in another text.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::text::Markup;
use crate::yaml::Text;

/// Real Secrets also hold `true`, `admin` and `5432`. Those are left to the structure.
pub const MIN_BYTES: usize = 8;

/// It grows while targets render and is searched meanwhile, so it is no automaton that is built once.
#[derive(Default)]
pub struct Values {
    /// The values whose forms are among the texts. Each target that shares a Secret tells them again.
    learnt: FxHashSet<Text>,
    texts: FxHashSet<Box<str>>,
    /// For the first bytes of each text, the lengths of those that start so.
    lengths: FxHashMap<[u8; MIN_BYTES], SmallVec<[usize; 2]>>,
}

impl Values {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// Adds a value in each form that it may be quoted in: whole, in base64, line by line, and escaped.
    pub fn learn(&mut self, value: &str) {
        // A placeholder, a ciphertext or a baseline's digest only stands for a value.
        if Markup::spanning(value).is_some() || value.starts_with("patchlint:") || self.learnt.contains(value) {
            return;
        }
        self.learnt.insert(value.into());
        self.add(&BASE64_STANDARD.encode(value));
        let value = value.trim();
        self.add(&BASE64_STANDARD.encode(value));
        self.add_escaped(value);
        if value.contains('\n') {
            value.lines().map(str::trim).filter(|line| !is_boilerplate(line)).for_each(|line| self.add_escaped(line));
        }
    }

    fn add_escaped(&mut self, text: &str) {
        self.add(text);
        if text.contains(|c: char| matches!(c, '"' | '\\') || c.is_control() || !c.is_ascii()) {
            for quoted in [format!("{text:?}"), serde_json::Value::from(text).to_string()] {
                self.add(&quoted[1..quoted.len() - 1]);
            }
        }
    }

    fn add(&mut self, text: &str) {
        let Some(start) = text.as_bytes().first_chunk() else { return };
        let lengths = self.lengths.entry(*start).or_default();
        if !lengths.contains(&text.len()) {
            lengths.push(text.len());
        }
        self.texts.insert(text.into());
    }

    pub fn forget(&mut self, text: &str) {
        self.texts.remove(text);
    }

    /// Every occurrence, also of texts that overlap.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.is_empty() {
            return found;
        }
        for (at, start) in text.as_bytes().array_windows().enumerate() {
            for length in self.lengths.get(start).into_iter().flatten() {
                if text.get(at..at + length).is_some_and(|part| self.texts.contains(part)) {
                    found.push(at..at + length);
                }
            }
        }
        found
    }
}

/// A line that a file in a Secret has in common with any manifest.
fn is_boilerplate(line: &str) -> bool {
    line.ends_with(':') || line.starts_with("apiVersion: ") || line.starts_with("kind: ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_in_each_form_and_a_short_one_is_not() {
        let mut values = Values::default();
        ["tall \"giraffe\"", "kind: Config\n  first-line\nsecond-line\n", "admin", "${PLACEHOLDER}"]
            .iter()
            .for_each(|value| values.learn(value));
        for text in ["a tall \"giraffe\"!", r#"tall \"giraffe\""#, "dGFsbCAiZ2lyYWZmZSI=", "é first-line"] {
            assert_eq!(values.find(text).len(), 1, "{text}");
        }
        assert!(values.find("kind: Config admin ${PLACEHOLDER}").is_empty());
    }
}
