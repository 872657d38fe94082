//! Applies the files in `.gitignore`'s syntax that lie above a path.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use super::{Source, paths};

pub struct IgnoreFiles<'a> {
    source: &'a Source,
    file_name: &'static str,
    by_folder: FxHashMap<String, Gitignore>,
}

impl<'a> IgnoreFiles<'a> {
    /// `defaults` hold for the whole tree, unless a file says otherwise.
    pub fn new(source: &'a Source, file_name: &'static str, defaults: &[&str]) -> Self {
        let root = patterns(source, file_name, defaults);
        Self { source, file_name, by_folder: [(String::new(), root)].into_iter().collect() }
    }

    /// The nearest file that speaks of the path decides.
    pub fn ignores(&mut self, path: &str, is_folder: bool) -> bool {
        for folder in paths::ancestors(path).skip(1) {
            let read = || patterns(self.source, &paths::child(folder, self.file_name), &[]);
            let own = self.by_folder.entry(folder.to_owned()).or_insert_with(read);
            let verdict = own.matched_path_or_any_parents(paths::relative(path, folder), is_folder);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}

fn patterns(source: &Source, path: &str, defaults: &[&str]) -> Gitignore {
    let (file, mut builder) = (source.read(path).ok(), GitignoreBuilder::new(""));
    for line in defaults.iter().copied().chain(file.iter().flat_map(|file| file.text().lines())) {
        // git and Flux pass over a pattern that they cannot read, too.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
