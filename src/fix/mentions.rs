//! Which files of the work tree name another, such as a Makefile that passes a patch to kubectl.
//!
//! What git ignores and what the configuration excludes is searched too: no trial renders that.

use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{Source, paths};

/// A larger file is data, and no script or manifest.
const MAX_BYTES: u64 = 1 << 20;

pub struct Mention {
    /// The file that has it.
    pub by: String,
    /// As it is written, such as `../prod/two.yaml`.
    pub word: String,
    /// What follows the word if that is a folder, such as `*.yaml` in `prod/*.yaml`.
    pattern: Option<String>,
}

/// By the last part of the word.
pub struct Mentions(FxHashMap<String, Vec<Mention>>);

/// What may be a path. A full stop may end a sentence, and a slash the name of a folder.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_in_path = |c: char| c.is_alphanumeric() || "._-+/".contains(c);
    text.split(move |c: char| !is_in_path(c)).map(|word| word.trim_end_matches(['.', '/'])).filter(|it| !it.is_empty())
}

/// What starts a wildcard, a regular expression or a variable.
const PATTERN_SIGNS: [char; 9] = ['*', '?', '[', '{', '(', '$', '%', '+', '\\'];

/// Each folder that is followed by a pattern, with that pattern, as in `prod/*.yaml` and `prod/.+\.yaml$`.
fn folders_with_patterns(text: &str) -> Vec<(String, String)> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([\w./-]*[\w-])/([\w.-]*[*?\[{($%+\\])").expect("a constant"));
    // A regular expression may escape its slashes, and JSON those backslashes.
    let text = text.replace(r"\\/", "/").replace(r"\/", "/");
    let mut found = Vec::new();
    for start in START.captures_iter(&text) {
        let (Some(folder), Some(pattern)) = (start.get(1), start.get(2)) else { continue };
        // No path is longer, and a minified file may have no end of a word.
        let rest = &text[pattern.start()..text.floor_char_boundary(pattern.end() + 255)];
        let pattern = rest.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next().unwrap_or_default();
        // Renovate writes a regular expression between slashes.
        found.push((folder.as_str().to_owned(), pattern.trim_end_matches('/').to_owned()));
    }
    found
}

/// Whether a glob or a regular expression may match a file that lies at `path` from its folder.
fn may_match(pattern: &str, path: &str) -> bool {
    let start = pattern.split(PATTERN_SIGNS).next().unwrap_or_default();
    // One that ends in a plain name, as `*/two.yaml` does, is a mention of that name.
    if !path.starts_with(start.trim_end_matches('.')) || !paths::file_name(pattern).contains(PATTERN_SIGNS) {
        return false;
    }
    // From further up it must ask for manifests: `prod/**` only says when a workflow runs.
    let enters_folders = ["/", "**", ".*", ".+"].iter().any(|sign| pattern.contains(sign));
    !path.contains('/') || enters_folders && ["ml", "json"].iter().any(|extension| pattern.contains(extension))
}

/// The last word of a path's last part, which for `my patch.yaml` is less than the whole name.
fn last_word(path: &str) -> &str {
    words(paths::file_name(path)).last().unwrap_or_default()
}

/// For a symbolic link, where it leads. What cannot be read names nothing.
fn text_of(entry: &ignore::DirEntry) -> Option<String> {
    if entry.path_is_symlink() {
        return Some(std::fs::read_link(entry.path()).ok()?.to_string_lossy().into_owned());
    }
    let metadata = entry.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return None;
    }
    let bytes = std::fs::read(entry.path()).ok()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') { None } else { Some(text.into_owned()) }
}

impl Mentions {
    /// Reads the tree once, for the names of `files` and of their folders.
    pub fn search<'a>(root: &Path, files: impl Iterator<Item = &'a str>) -> Self {
        let names: FxHashSet<&str> = files.flat_map(paths::ancestors).map(last_word).collect();
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
        let entries = Vec::from_iter(walk.build().flatten());
        let mentions_in = |entry: &ignore::DirEntry| {
            let by = entry.path().strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let text = text_of(entry)?;
            let plain = words(&text).map(|word| (word, None));
            let patterns = folders_with_patterns(&text);
            let all = plain.chain(patterns.iter().map(|(folder, pattern)| (folder.as_str(), Some(pattern.as_str()))));
            let found: FxHashSet<_> = all.filter(|(word, _)| names.contains(paths::file_name(word))).collect();
            let mention = |(word, pattern): (&str, Option<&str>)| Mention {
                by: by.clone(),
                word: word.to_owned(),
                pattern: pattern.map(str::to_owned),
            };
            Some(Vec::from_iter(found.into_iter().map(mention)))
        };
        let mut by_name: FxHashMap<String, Vec<Mention>> = FxHashMap::default();
        for mention in entries.par_iter().filter_map(mentions_in).flatten_iter().collect::<Vec<_>>() {
            by_name.entry(paths::file_name(&mention.word).to_owned()).or_default().push(mention);
        }
        Self(by_name)
    }

    /// Those that may mean the file or folder at `path`.
    pub fn of<'a>(&'a self, path: &'a str, source: &'a Source) -> impl Iterator<Item = &'a Mention> {
        let naming = move |place: &'a str| {
            self.0.get(last_word(place)).into_iter().flatten().filter(move |mention| mention.may_mean(place, source))
        };
        let by_pattern = paths::ancestors(paths::parent(path)).flat_map(move |folder| {
            let below = paths::relative(path, folder);
            naming(folder).filter(move |mention| mention.pattern.as_ref().is_some_and(|it| may_match(it, &below)))
        });
        naming(path).chain(by_pattern)
    }
}

impl Mention {
    /// A word that leads to nothing from its own folder or from the root, as `$(ENV)/two.yaml` does, may mean any
    /// file of that name.
    fn may_mean(&self, path: &str, source: &Source) -> bool {
        if self.word.starts_with('/') {
            return true;
        }
        let places = [paths::parent(&self.by), ""].map(|folder| paths::join(folder, &self.word));
        let mut places = places.iter().flatten();
        places.clone().any(|place| place == path) || !places.any(|place| source.exists(place))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_covers_what_may_match_it_below_its_folder() {
        for (text, expected) in [
            ("for p in prod/patches/*.yaml; do", true),
            (r#"["^prod/patches/.+\\.yaml$"]"#, true),
            (r"/prod\/patches\/scale\.ya?ml/", true),
            ("prod/patches/s*", true),
            ("prod/patches/$(NAME).yaml", true),
            ("$(ENV)/patches/%.yaml", true),
            ("prod/**/*.yaml", true),
            ("prod/.*ya?ml", true),
            ("prod/patches/other-*.yaml", false),
            ("prod/*.yaml", false),
            ("prod/**", false),
            ("prod/*/values.yaml", false),
            ("prod/patches/ holds *.yaml", false),
        ] {
            let covers = |(folder, pattern): (String, String)| {
                let below = if folder.ends_with("patches") { "scale.yaml" } else { "patches/scale.yaml" };
                super::may_match(&pattern, below)
            };
            assert_eq!(super::folders_with_patterns(text).into_iter().any(covers), expected, "{text}");
        }
    }
}
