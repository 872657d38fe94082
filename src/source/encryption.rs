//! Which files git keeps encrypted, by the `filter` that `.gitattributes` gives them.
//!
//! The files are read here and not by `git check-attr`, so that the answer is the same where git refuses the
//! repository, or is too old to read the attributes of a commit.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use globset::{GlobBuilder, GlobMatcher};

use super::{OnceMap, paths};

pub(super) const ATTRIBUTES_FILE: &str = ".gitattributes";

/// How the ciphertexts of git-crypt, transcrypt, git-agecrypt and strongbox start.
const CIPHERTEXT_STARTS: [&str; 4] = ["\0GITCRYPT\0", "U2FsdGVk", "age-encryption.org/", "# STRONGBOX ENCRYPTED"];

const LOCAL_ATTRIBUTES: &str = ".git/info/attributes";

pub(super) fn is_ciphertext(bytes: &[u8]) -> bool {
    CIPHERTEXT_STARTS.iter().any(|start| bytes.starts_with(start.as_bytes()))
}

/// `git-crypt`, transcrypt's `crypt`, `sops`, and their forms for a named key, such as `git-crypt-prod`.
fn encrypts(filter: &str) -> bool {
    filter.contains("crypt") || filter.contains("sops") || filter == "strongbox"
}

/// One file of attributes.
#[derive(Default)]
pub(super) struct Attributes {
    /// Each pattern with the words after it.
    lines: Vec<(String, Vec<String>)>,
    macros: Vec<(String, Vec<String>)>,
    matchers: OnceMap<usize, Option<Arc<GlobMatcher>>>,
}

impl Attributes {
    pub fn parse(bytes: &[u8]) -> Self {
        let mut attributes = Self::default();
        for line in String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').lines().map(str::trim) {
            let split = match line.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"'),
                None => line.split_once([' ', '\t']),
            };
            let Some((pattern, rest)) = split else { continue };
            let words = rest.split_whitespace().map(str::to_owned).collect();
            if let Some(name) = pattern.strip_prefix("[attr]") {
                attributes.macros.push((name.to_owned(), words));
            } else if !line.starts_with('#') {
                attributes.lines.push((pattern.to_owned(), words));
            }
        }
        attributes
    }

    /// `None` if no line sets or unsets the filter of `path`, which starts at this file's folder.
    fn verdict(&self, path: &str, macros: &[&(String, Vec<String>)]) -> Option<bool> {
        for (number, (pattern, words)) in self.lines.iter().enumerate().rev() {
            let expanded = |word: &String| {
                let (_, definition) = macros.iter().find(|(name, _)| name == word)?;
                definition.iter().rev().find_map(|word| filter_verdict(word))
            };
            let Some(verdict) = words.iter().rev().find_map(|word| filter_verdict(word).or_else(|| expanded(word)))
            else {
                continue;
            };
            if self.matchers.get_or_init(&number, || matcher(pattern)).is_some_and(|it| it.is_match(path)) {
                return Some(verdict);
            }
        }
        None
    }
}

fn filter_verdict(word: &str) -> Option<bool> {
    match word {
        "filter" | "-filter" | "!filter" => Some(false),
        _ => word.strip_prefix("filter=").map(encrypts),
    }
}

/// A pattern without a slash is a file's name in any folder.
fn matcher(pattern: &str) -> Option<Arc<GlobMatcher>> {
    let glob = if pattern.contains('/') { pattern.trim_start_matches('/').to_owned() } else { format!("**/{pattern}") };
    let glob = glob.replace("[[:space:]]", " ").replace('{', "\\{").replace('}', "\\}");
    let glob = GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build().ok()?;
    Some(Arc::new(glob.compile_matcher()))
}

/// The attributes of a work tree, and those of the commits that it is compared with.
#[derive(Default)]
pub(super) struct Encryption {
    /// By the path of their file.
    current: OnceMap<String, Arc<Attributes>>,
    /// By folder, whether the work tree has patterns in it or above it.
    has_patterns: OnceMap<String, bool>,
    /// For each commit, the files of attributes that differ.
    earlier: RwLock<Vec<BTreeMap<String, Arc<Attributes>>>>,
}

impl Encryption {
    pub fn add_commit(&self, differing: BTreeMap<String, Arc<Attributes>>) {
        if !differing.is_empty() {
            self.earlier.write().unwrap_or_else(PoisonError::into_inner).push(differing);
        }
    }

    /// Whether either side encrypts `path`. `read` gives a file of the work tree, or nothing.
    pub fn covers(&self, path: &str, read: impl Fn(&str) -> Vec<u8>) -> bool {
        let earlier = self.earlier.read().unwrap_or_else(PoisonError::into_inner);
        if earlier.is_empty() && !self.has_patterns(paths::parent(path), &read) {
            return false;
        }
        // In the order in which they win.
        let mut places = vec![("", LOCAL_ATTRIBUTES.to_owned())];
        places.extend(paths::ancestors(path).skip(1).map(|folder| (folder, paths::child(folder, ATTRIBUTES_FILE))));
        let is_covered = |differing: &BTreeMap<String, Arc<Attributes>>| {
            let mut files = Vec::new();
            for (folder, file) in &places {
                files.push((*folder, differing.get(file).cloned().unwrap_or_else(|| self.current(file, &read))));
            }
            let macros = Vec::from_iter(files.iter().flat_map(|(_, attributes)| &attributes.macros));
            let mut verdicts = files.iter().filter_map(|(folder, attributes)| {
                attributes.verdict(path.strip_prefix(folder)?.trim_start_matches('/'), &macros)
            });
            verdicts.next().unwrap_or(false)
        };
        is_covered(&BTreeMap::new()) || earlier.iter().any(is_covered)
    }

    fn current(&self, file: &str, read: &impl Fn(&str) -> Vec<u8>) -> Arc<Attributes> {
        self.current.get_or_init(file, || Arc::new(Attributes::parse(&read(file))))
    }

    fn has_patterns(&self, folder: &str, read: &impl Fn(&str) -> Vec<u8>) -> bool {
        let has_any = |file: &str| !self.current(file, read).lines.is_empty();
        self.has_patterns.get_or_init(folder, || {
            let above = if folder.is_empty() {
                has_any(LOCAL_ATTRIBUTES)
            } else {
                self.has_patterns(paths::parent(folder), read)
            };
            above || has_any(&paths::child(folder, ATTRIBUTES_FILE))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Git;

    #[test]
    fn only_a_filter_that_encrypts_counts() {
        let covers = |filter| Encryption::default().covers("a.yaml", |_| format!("*.yaml filter={filter}").into());
        assert_eq!(["sops", "sops-yaml", "strongbox", "lfs"].map(covers), [true, true, true, false]);
    }

    #[test]
    fn agrees_with_git() {
        let root = tempfile::tempdir().unwrap();
        let top = "[attr]locked filter=git-crypt -diff\n# *.md filter=crypt\n*.key filter=git-crypt diff=git-crypt\n\
                   /top.yaml filter=crypt\nvault/** filter=git-crypt-prod\nvault/open.* !filter\nflat/* locked\n\
                   \"a b.yaml\" filter=crypt\n*.bin filter=lfs\nfolder filter=crypt\n\
                   {x,y}.env filter=crypt\n*.key text\n";
        for (path, text) in [(".gitattributes", top), ("app/.gitattributes", "*.env filter=crypt\nopen.key -filter\n")]
        {
            std::fs::create_dir_all(root.path().join(paths::parent(path))).unwrap();
            std::fs::write(root.path().join(path), text).unwrap();
        }
        let (git, encryption) = (Git::new(root.path()), Encryption::default());
        git.run(&["init", "--quiet"]).unwrap();
        let candidates = "a.key,app/b/a.key,app/open.key,top.yaml,app/top.yaml,vault/a/b.yaml,vault/open.yaml,flat/a,\
                          flat/a/b,a b.yaml,a.bin,a.md,folder/a,x.env,app/x.env";
        let mut covered = 0;
        for path in candidates.split(',') {
            let ours = encryption.covers(path, |file| std::fs::read(root.path().join(file)).unwrap_or_default());
            assert_eq!(ours, git.text(&["check-attr", "filter", "--", path]).unwrap().contains("crypt"), "{path}");
            covered += usize::from(ours);
        }
        assert_eq!(covered, 7);
    }
}
