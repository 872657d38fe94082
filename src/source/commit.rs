//! A commit, held as its differences from the work tree: its cost follows the change, not the repository.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::conversion::checked_out;
use super::differences::{Blob, Differences, Gaps, Past};
use super::encryption::{ATTRIBUTES_FILE, Attributes};
use super::{GitError, Probe, Source, SourceError, paths, read_limited};

pub(super) struct Commit {
    pub work: Arc<Source>,
    pub gaps: Gaps,
    changed: BTreeMap<String, Past>,
    /// The folders above the commit's own files, which the work tree may have lost.
    folders: FxHashSet<String>,
}

impl Commit {
    /// `commit` is a full hash.
    pub fn open(work: Arc<Source>, commit: &str) -> Result<Self, GitError> {
        let Differences { changed, gaps } = Differences::find(&work, commit)?;
        let present = changed.iter().filter(|(_, past)| !matches!(past, Past::Absent));
        let folders = present.flat_map(|(path, _)| paths::ancestors(path).skip(1)).map(str::to_owned).collect();
        let commit = Self { work, gaps, changed, folders };
        let mut attributes = BTreeMap::new();
        for path in commit.changed_paths().filter(|path| paths::file_name(path) == ATTRIBUTES_FILE) {
            attributes.insert(path.to_owned(), Arc::new(Attributes::parse(&commit.read(path)?.unwrap_or_default())));
        }
        commit.work.disk().encryption.add_commit(attributes);
        Ok(commit)
    }

    pub fn changed_paths(&self) -> impl Iterator<Item = &str> {
        self.changed.keys().map(String::as_str)
    }

    pub fn has_changed(&self, path: &str) -> bool {
        self.changed.contains_key(path)
    }

    /// Whether the work tree is known to answer for `path` as [`Self::probe`] would.
    pub fn is_as_in_work_tree(&self, path: &str) -> bool {
        let folder = paths::parent(path);
        !self.has_changed(path) && !self.folders.contains(path) && self.work.plain_folders.get(folder).is_some()
    }

    pub fn probe(&self, path: &str) -> Result<Probe, SourceError> {
        match self.changed.get(path) {
            _ if self.folders.contains(path) => Ok(Probe::Folder),
            Some(Past::Absent) => Ok(Probe::Missing),
            Some(Past::File(_) | Past::Text(_) | Past::Filtered(_)) => Ok(Probe::File),
            Some(Past::Link(blob)) => Ok(Probe::Link(String::from_utf8_lossy(&stored(path, blob)?).into_owned())),
            Some(Past::Submodule) => Err(SourceError::Unreadable {
                path: path.to_owned(),
                cause: "it is a submodule whose earlier commit is not in this checkout".to_owned(),
            }),
            // Where the work tree has a link in place of a folder, it must not be asked what lies beyond.
            None if !self.work.resolve(paths::parent(path)).is_ok_and(|parent| parent.links.is_empty()) => {
                Ok(Probe::Missing)
            }
            None => self.work.probe(path),
        }
    }

    /// `None` where the work tree's file is the same.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, SourceError> {
        match self.changed.get(path) {
            Some(Past::File(blob)) => stored(path, blob).map(Some),
            Some(Past::Text(blob)) => self.with_line_endings(path, blob).map(Some),
            Some(Past::Filtered(bytes)) => read_limited(&bytes[..], path, bytes.len() as u64).map(Some),
            _ => Ok(None),
        }
    }

    fn with_line_endings(&self, path: &str, blob: &Blob) -> Result<Vec<u8>, SourceError> {
        let bytes = stored(path, blob)?;
        // An editor may have saved the file with LF, which git takes for no change either.
        let has_lf_only = |bytes: &[u8]| bytes.contains(&b'\n') && !bytes.contains(&b'\r');
        if self.work.read(path).is_ok_and(|file| has_lf_only(file.bytes())) {
            return Ok(bytes);
        }
        let repository = &blob.repository;
        let name = paths::relative(path, &repository.folder);
        checked_out(&repository.objects.git, &repository.commit, &name, &blob.id, None)
            .map_err(|cause| SourceError::Unreadable { path: path.to_owned(), cause: cause.to_string() })
    }

    pub fn list(&self, folder: &str, honour_ignores: bool) -> Result<Vec<String>, SourceError> {
        let in_work_tree = self.work.resolve(folder).is_ok_and(|found| found.links.is_empty());
        let mut files = if in_work_tree { self.work.list(folder, honour_ignores)? } else { Vec::new() };
        files.retain(|path| !self.changed.contains_key(path));
        let past = self.changed.iter().filter(|(_, past)| !matches!(past, Past::Absent | Past::Submodule));
        files.extend(past.map(|(path, _)| path).filter(|path| paths::is_within(path, folder)).cloned());
        files.sort();
        Ok(files)
    }
}

fn stored(path: &str, blob: &Blob) -> Result<Vec<u8>, SourceError> {
    blob.repository.objects.read(path, &blob.id)
}
