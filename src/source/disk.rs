//! The work tree.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::encryption::Encryption;
use super::index::Index;
use super::{Git, GitError, OnceMap, Probe, SourceError, paths, read_limited};

type Entries = std::sync::Arc<[(String, fs::FileType)]>;

pub(super) struct Disk {
    root: PathBuf,
    label: String,
    /// The folder that displayed paths start from.
    viewpoint: String,
    is_confined: bool,
    /// If present, all other paths count as missing.
    visible: Option<Index>,
    listed: OnceMap<String, Result<Entries, SourceError>>,
    index: OnceLock<Result<Index, GitError>>,
    pub encryption: Encryption,
}

/// The nearest folder at or above `start` that is a git work tree.
pub fn repository_root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").exists())
}

impl Disk {
    pub fn confined(root: PathBuf, label: &str) -> Self {
        Self {
            root,
            label: label.to_owned(),
            viewpoint: String::new(),
            is_confined: true,
            visible: None,
            listed: OnceMap::default(),
            index: OnceLock::new(),
            encryption: Encryption::default(),
        }
    }

    pub fn without_untracked(root: PathBuf, named: &[PathBuf]) -> Result<Self, GitError> {
        let whole = Self::confined(root, "");
        if !Git::new(&whole.root).is_work_tree() {
            return Ok(whole);
        }
        let index = Index::of_next_commit(&whole.root)?;
        let visible = index.with(named.iter().filter_map(|path| whole.locate(path).ok()));
        Ok(Self { visible: Some(visible), index: OnceLock::from(Ok(index)), ..whole })
    }

    fn is_hidden(&self, path: &str) -> bool {
        let Some(visible) = &self.visible else { return false };
        !path.is_empty() && paths::file_name(path) != ".git" && !visible.covers(path) && !visible.has_files_in(path)
    }

    pub fn unconfined(working_folder: PathBuf) -> Self {
        let mut disk = Self::confined(working_folder.ancestors().last().unwrap_or(&working_folder).to_owned(), "");
        disk.viewpoint = disk.relative(&working_folder).unwrap_or_default();
        Self { is_confined: false, ..disk }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Read on first use, so a run that meets no ignored file and has no base never asks git.
    pub fn index(&self) -> Result<&Index, GitError> {
        self.index.get_or_init(|| Index::read(&self.root)).as_ref().map_err(Clone::clone)
    }

    pub fn index_error(&self) -> Option<&GitError> {
        self.index.get()?.as_ref().err()
    }

    pub fn display(&self, path: &str) -> String {
        let path = if self.viewpoint.is_empty() && !path.is_empty() {
            path.to_owned()
        } else {
            paths::relative(path, &self.viewpoint)
        };
        if self.label.is_empty() { path } else { format!("{}{path}", self.label) }
    }

    pub fn relative(&self, absolute: &Path) -> Option<String> {
        let names: Option<Vec<&str>> =
            absolute.strip_prefix(&self.root).ok()?.components().map(|name| name.as_os_str().to_str()).collect();
        paths::join("", &names?.join("/"))
    }

    pub fn locate(&self, given: &Path) -> Result<String, SourceError> {
        let outside = || SourceError::Outside(given.display().to_string());
        let absolute = std::path::absolute(given).map_err(|_| outside())?;
        let is_direct = !absolute.components().any(|name| name == Component::ParentDir);
        // The way to the root may itself pass through links, as `/tmp` does on macOS.
        let through_links = || {
            let (existing, real) = absolute.ancestors().find_map(|above| Some((above, above.canonicalize().ok()?)))?;
            self.relative(&real.join(absolute.strip_prefix(existing).ok()?))
        };
        self.relative(&absolute).filter(|_| is_direct).or_else(through_links).ok_or_else(outside)
    }

    fn unreadable(&self, path: &str, cause: &dyn std::fmt::Display) -> SourceError {
        SourceError::Unreadable { path: self.display(path), cause: cause.to_string() }
    }

    pub fn probe(&self, path: &str) -> Result<Probe, SourceError> {
        if self.is_hidden(path) {
            return Ok(Probe::Missing);
        }
        let full = self.root.join(path);
        let absent = [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::InvalidFilename];
        match fs::symlink_metadata(&full) {
            Ok(found) if found.is_file() => Ok(Probe::File),
            Ok(found) if found.is_dir() => Ok(Probe::Folder),
            Ok(found) if found.is_symlink() => fs::read_link(&full)
                .map(|target| Probe::Link(target.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")))
                .map_err(|cause| self.unreadable(path, &cause)),
            Ok(_) => Ok(Probe::Special),
            Err(cause) if absent.contains(&cause.kind()) => Ok(Probe::Missing),
            Err(cause) => Err(self.unreadable(path, &cause)),
        }
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, SourceError> {
        let file = fs::File::open(self.root.join(path)).map_err(|cause| self.unreadable(path, &cause))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        read_limited(file, &self.display(path), size)
    }

    /// A folder's entries, sorted by name. They also answer later probes, which saves a call to the system each.
    fn entries(&self, folder: &str) -> Result<Entries, SourceError> {
        self.listed.get_or_init(folder, || {
            let mut entries = Vec::new();
            for entry in fs::read_dir(self.root.join(folder)).map_err(|cause| self.unreadable(folder, &cause))? {
                let (kind, name) = entry
                    .and_then(|entry| Ok((entry.file_type()?, entry.file_name())))
                    .map_err(|cause| self.unreadable(folder, &cause))?;
                match name.into_string() {
                    Ok(name) => entries.push((name, kind)),
                    Err(name) if paths::has_manifest_extension(&name.to_string_lossy()) => {
                        return Err(self.unreadable(folder, &format!("the name of {name:?} is not UTF-8")));
                    }
                    Err(_) => {}
                }
            }
            if self.visible.is_some() {
                entries.retain(|(name, _)| !self.is_hidden(&paths::child(folder, name)));
            }
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            Ok(entries.into())
        })
    }

    /// What the listing of its folder says of `path`; `None` if the system must be asked.
    pub fn recall(&self, path: &str) -> Option<Probe> {
        // Outside a repository, a folder on the way may be far too large to list for one name.
        let listed = if self.is_confined {
            Some(self.entries(paths::parent(path)))
        } else {
            self.listed.get(paths::parent(path))
        };
        let (entries, name) = (listed?.ok()?, paths::file_name(path));
        match entries.binary_search_by(|(other, _)| other.as_str().cmp(name)).map(|position| entries[position].1) {
            Ok(kind) if kind.is_file() => Some(Probe::File),
            Ok(kind) => kind.is_dir().then_some(Probe::Folder),
            // Some disks find a name in any case or Unicode form.
            Err(_) => (name.is_ascii() && !entries.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)))
                .then_some(Probe::Missing),
        }
    }

    /// A file of git's settings, which is never read through a link.
    fn read_settings(&self, path: &str) -> Option<Vec<u8>> {
        let is_file = self.recall(path).map_or_else(|| self.probe(path).ok(), Some) == Some(Probe::File);
        if is_file { self.read(path).ok() } else { None }
    }

    /// Whether git keeps the file encrypted, now or in a commit that has been opened.
    pub fn is_encrypted(&self, path: &str) -> bool {
        self.encryption.covers(path, |attributes| self.read_settings(attributes).unwrap_or_default())
    }

    /// Only the repository's own ignore files count, so that every machine finds the same targets.
    fn ignores_in(&self, folder: &str) -> Option<Gitignore> {
        let text = self.read_settings(&paths::child(folder, ".gitignore"))?;
        let mut patterns = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines() {
            // git passes over a pattern that it cannot read, too.
            let _ = patterns.add_line(None, line);
        }
        patterns.build().ok()
    }

    pub fn list(&self, folder: &str, honour_ignores: bool) -> Result<Vec<String>, SourceError> {
        let above = paths::ancestors(folder).skip(1).filter(|_| honour_ignores);
        let outer: Vec<Gitignore> = above.filter_map(|above| self.ignores_in(above)).collect();
        let mut files = Vec::new();
        self.walk(folder, honour_ignores.then(|| outer.iter().collect::<Vec<_>>()).as_deref(), &mut files)?;
        files.sort();
        Ok(files)
    }

    /// `ignores` are those of the folders above, the nearest first.
    fn walk(&self, folder: &str, ignores: Option<&[&Gitignore]>, files: &mut Vec<String>) -> Result<(), SourceError> {
        let entries = self.entries(folder)?;
        let own = ignores.and_then(|_| self.ignores_in(folder));
        let ignores: Option<Vec<&Gitignore>> = ignores.map(|outer| own.iter().chain(outer.iter().copied()).collect());
        for (name, kind) in entries.iter().filter(|(name, _)| name != ".git") {
            let path = paths::child(folder, name);
            let verdict = ignores
                .iter()
                .flatten()
                .map(|patterns| patterns.matched(&path, kind.is_dir()))
                .find(|verdict| !verdict.is_none());
            match verdict {
                Some(verdict) if verdict.is_ignore() => self.add_tracked(path, *kind, files)?,
                _ if kind.is_dir() => self.walk(&path, ignores.as_deref(), files)?,
                _ => files.push(path),
            }
        }
        Ok(())
    }

    /// What git tracks at or below an ignored path, since ignore files speak only of untracked ones.
    fn add_tracked(&self, path: String, kind: fs::FileType, files: &mut Vec<String>) -> Result<(), SourceError> {
        let Ok(index) = self.index() else { return Ok(()) };
        if !kind.is_dir() {
            files.extend(index.has(&path).then_some(path));
        } else if index.has_files_in(&path) {
            for (name, kind) in self.entries(&path)?.iter() {
                self.add_tracked(paths::child(&path, name), *kind, files)?;
            }
        }
        Ok(())
    }
}
