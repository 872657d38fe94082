//! `# patchlint: allow RULE -- reason` comments.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::source::{File, Files};
use crate::yaml::{FileId, Origin};

const MARK: &str = "patchlint:";

pub struct Allow {
    pub rule: String,
    pub comment: Origin,
    /// The line that it stands on, or the first one below it that is no comment.
    line: usize,
    pub used: bool,
}

#[derive(Default)]
pub struct Allows(FxHashMap<FileId, Vec<Allow>>);

fn in_file(file: &File) -> Vec<Allow> {
    let text = file.text();
    let mut allows = Vec::new();
    for at in memchr::memmem::find_iter(text.as_bytes(), MARK) {
        let before = text[..at].rsplit('\n').next().unwrap_or_default();
        let Some(code) =
            before.trim_end().strip_suffix('#').filter(|code| code.is_empty() || code.ends_with(char::is_whitespace))
        else {
            continue;
        };
        let comment = text[at..].lines().next().unwrap_or_default();
        let Some(names) = comment[MARK.len()..].trim_start().strip_prefix("allow ") else { continue };
        let own_line = file.position(at as u32).line;
        let is_code = |line: &usize| {
            file.line(*line)
                .is_none_or(|text| !text.trim_start().starts_with('#') && !matches!(text.trim(), "" | "---"))
        };
        let line = if code.trim().is_empty() { (own_line + 1..).find(is_code).unwrap_or(own_line) } else { own_line };
        let names =
            names.split(" --").next().unwrap_or_default().split(',').filter_map(|name| name.split_whitespace().next());
        allows.extend(names.map(|rule| Allow {
            rule: rule.to_owned(),
            comment: Origin::new(file.id, at..at + comment.len()),
            line,
            used: false,
        }));
    }
    allows
}

impl Allows {
    /// The comments in every YAML file that the run has read.
    pub fn read(files: &Files) -> Self {
        let all = files.all().into_par_iter().map(|file| (file.id, in_file(&file)));
        Self(all.filter(|(_, allows)| !allows.is_empty()).collect())
    }

    /// Whether a comment at one of `places` allows `rule`. Every such comment counts as used.
    pub fn silence(&mut self, rule: &str, places: impl Iterator<Item = Origin>, files: &Files) -> bool {
        let mut silenced = false;
        for place in places {
            let Some(allows) = self.0.get_mut(&files.shown(place).file) else { continue };
            let Some((file, position)) = files.locate(place) else { continue };
            // The text of an inline patch or other block scalar starts a line below its key.
            let opens_block = |line: usize| {
                file.line(line).is_some_and(|text| {
                    text.split(" #")
                        .next()
                        .unwrap_or(text)
                        .trim_end()
                        .trim_end_matches(['-', '+'])
                        .ends_with(['|', '>'])
                })
            };
            let covers = |line: usize| line == position.line || line + 1 == position.line && opens_block(line);
            for allow in allows.iter_mut().filter(|allow| allow.rule == rule && covers(allow.line)) {
                allow.used = true;
                silenced = true;
            }
        }
        silenced
    }

    pub fn unused(&self) -> impl Iterator<Item = &Allow> {
        self.0.values().flatten().filter(|allow| !allow.used)
    }
}
