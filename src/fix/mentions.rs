//! Which files of the work tree name another, such as a Makefile that passes a patch to kubectl.
//!
//! What git ignores and what the configuration excludes is searched too: no trial renders that.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{Source, paths};

/// A larger file is data, and no script or manifest.
const MAX_BYTES: u64 = 1 << 20;

pub struct Mention {
    /// The file that has it.
    pub by: String,
    /// As it is written, such as `../prod/two.yaml`.
    pub word: String,
}

/// By the last part of the word.
pub struct Mentions(FxHashMap<String, Vec<Mention>>);

/// What may be a path. A full stop may end a sentence, and a slash the name of a folder.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_in_path = |c: char| c.is_alphanumeric() || "._-+/".contains(c);
    text.split(move |c: char| !is_in_path(c)).map(|word| word.trim_end_matches(['.', '/'])).filter(|it| !it.is_empty())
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
        let names: FxHashSet<&str> = files.flat_map(|path| [path, paths::parent(path)]).map(last_word).collect();
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
        let entries = Vec::from_iter(walk.build().flatten());
        let mentions_in = |entry: &ignore::DirEntry| {
            let by = entry.path().strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let text = text_of(entry)?;
            let found: FxHashSet<&str> = words(&text).filter(|word| names.contains(paths::file_name(word))).collect();
            Some(Vec::from_iter(found.into_iter().map(|word| Mention { by: by.clone(), word: word.to_owned() })))
        };
        let mut by_name: FxHashMap<String, Vec<Mention>> = FxHashMap::default();
        for mention in entries.par_iter().filter_map(mentions_in).flatten_iter().collect::<Vec<_>>() {
            by_name.entry(paths::file_name(&mention.word).to_owned()).or_default().push(mention);
        }
        Self(by_name)
    }

    /// Those that may mean the file or folder at `path`.
    pub fn of<'a>(&'a self, path: &'a str, source: &'a Source) -> impl Iterator<Item = &'a Mention> {
        self.0.get(last_word(path)).into_iter().flatten().filter(move |mention| mention.may_mean(path, source))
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
