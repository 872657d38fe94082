//! The work tree.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::{Probe, SourceError, paths, read_limited};

pub(super) struct Disk {
    root: PathBuf,
    label: String,
    /// The folder that displayed paths start from.
    viewpoint: String,
}

/// The nearest folder at or above `start` that is a git work tree.
pub fn repository_root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").exists())
}

impl Disk {
    pub fn confined(root: PathBuf, label: &str) -> Self {
        Self { root, label: label.to_owned(), viewpoint: String::new() }
    }

    pub fn unconfined(working_folder: PathBuf) -> Self {
        let mut disk = Self::confined(working_folder.ancestors().last().unwrap_or(&working_folder).to_owned(), "");
        disk.viewpoint = disk.relative(&working_folder).unwrap_or_default();
        disk
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn display(&self, path: &str) -> String {
        let path = paths::relative(path, &self.viewpoint);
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

    /// Each path comes with whether it is a regular file.
    pub fn list(&self, folder: &str, honour_ignores: bool) -> Result<Vec<(String, bool)>, SourceError> {
        let mut walk = ignore::WalkBuilder::new(self.root.join(folder));
        // Only the repository's own ignore files count, so that every machine finds the same targets.
        walk.standard_filters(false)
            .git_ignore(honour_ignores)
            .parents(honour_ignores && !folder.is_empty())
            .require_git(self.root.join(".git").exists())
            .filter_entry(|entry| entry.file_name() != ".git");
        let mut files = Vec::new();
        for entry in walk.build() {
            let entry = entry.map_err(|cause| self.unreadable(folder, &cause))?;
            if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
                match self.relative(entry.path()) {
                    Some(path) => files.push((path, entry.file_type().is_some_and(|kind| kind.is_file()))),
                    None if paths::has_manifest_extension(&entry.path().to_string_lossy()) => {
                        return Err(
                            self.unreadable(folder, &format!("the name of {:?} is not UTF-8", entry.file_name()))
                        );
                    }
                    None => {}
                }
            }
        }
        files.sort_unstable();
        Ok(files)
    }
}
