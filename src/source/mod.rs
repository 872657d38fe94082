//! The files of a repository, on disk or at a commit. Nothing is read from outside it, and nothing twice.
//!
//! Paths are relative to the root and use `/`; the root itself is the empty path.

mod assembled;
mod cache;
mod commit;
mod conversion;
mod differences;
mod disk;
mod edited;
mod encryption;
mod file;
mod git;
mod git_settings;
mod hosts;
mod ignore_files;
mod index;
mod mentions;
mod objects;
mod once;
pub mod paths;
pub mod process;
pub mod termination;
pub mod waiting;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use cache::{Cache, CacheError};
pub use differences::Gaps;
pub use disk::repository_root;
pub use file::{File, Files};
pub use git::{Git, GitError};
pub use hosts::{AllowedHosts, HostPattern, HostRefused, choose_tls_provider, host_and_port};
pub use ignore_files::IgnoreFiles;
pub use mentions::{documents_mentioning, file_mentioning, manifests_mentioning, mentions};
pub use once::OnceMap;

use assembled::Assembled;
use commit::Commit;
use disk::Disk;
use edited::Edited;

pub const MAX_FILE_MIB: u64 = 64;
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{0} does not exist")]
    Missing(String),
    #[error("{0} matches no folder or manifest")]
    NoMatch(String),
    #[error("{0} is outside the repository")]
    Outside(String),
    #[error("{0} is one of git's own files, which are never read")]
    GitInternals(String),
    #[error("{0} is not a regular file")]
    NotAFile(String),
    #[error("{0} is a loop of symbolic links")]
    LinkLoop(String),
    #[error("file size limit: {0} is larger than {MAX_FILE_MIB} MiB")]
    TooLarge(String),
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: String, cause: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Probe {
    Missing,
    File,
    Folder,
    Link(String),
    /// A device, pipe or socket, where a read might never end.
    Special,
}

/// A path that exists, with no symbolic link left in it.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub path: String,
    pub is_folder: bool,
    /// The links that led here.
    pub links: Vec<String>,
}

enum Tree {
    Disk(Disk),
    Commit(Commit),
    Assembled(Assembled),
    Edited(Edited),
}

pub struct Source {
    tree: Tree,
    files: Arc<Files>,
    probes: OnceMap<String, Result<Probe, SourceError>>,
    listings: OnceMap<String, Result<Vec<String>, SourceError>>,
    contents: OnceMap<String, Result<Arc<File>, SourceError>>,
    /// By the path that was asked for, since each search asks for every file again.
    unless_data: OnceMap<String, Result<Option<Arc<File>>, SourceError>>,
    link_targets: OnceMap<String, Arc<[String]>>,
    /// Folders that are reached through no link, so that a path below one is not walked from the root again.
    plain_folders: OnceMap<String, ()>,
}

impl Source {
    /// The files below `root`, which must be canonical. Reports name them `label` + their path.
    pub fn on_disk(root: PathBuf, label: &str, files: Arc<Files>) -> Self {
        Self::new(Tree::Disk(Disk::confined(root, label)), files)
    }

    /// The work tree at `root`, with only the files that git tracks, and the `named` files and folders.
    pub fn without_untracked(root: PathBuf, named: &[PathBuf]) -> Result<Self, GitError> {
        Ok(Self::new(Tree::Disk(Disk::without_untracked(root, named)?), Arc::default()))
    }

    /// The whole file system that holds `working_folder`, as kustomize sees it. Reports name files from there.
    pub fn unconfined(working_folder: PathBuf, files: Arc<Files>) -> Self {
        Self::new(Tree::Disk(Disk::unconfined(working_folder)), files)
    }

    /// The repository of `work` as it was at `commit`, a full hash. Files that are the same on both sides are shared.
    pub fn at_commit(work: &Arc<Source>, commit: &str) -> Result<Self, GitError> {
        Ok(Self::new(Tree::Commit(Commit::open(work.clone(), commit)?), work.files.clone()))
    }

    /// A tree made of other files: each is given by its new path and its path in `from`.
    pub fn assembled(from: &Arc<Source>, files: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::new(Tree::Assembled(Assembled::new(from.clone(), files)), from.files.clone())
    }

    /// `under` with new bytes for some of its files, or with none to delete them.
    pub fn edited(under: &Arc<Source>, files: BTreeMap<String, Option<Vec<u8>>>) -> Self {
        let add = |(path, bytes): (String, Option<_>)| (path.clone(), bytes.map(|it| under.add_file(&path, it)));
        let files = files.into_iter().map(add).collect();
        Self::new(Tree::Edited(Edited { under: under.clone(), files }), under.files.clone())
    }

    fn new(tree: Tree, files: Arc<Files>) -> Self {
        let (probes, listings, contents, unless_data, link_targets, plain_folders) = Default::default();
        Self { tree, files, probes, listings, contents, unless_data, link_targets, plain_folders }
    }

    pub fn files(&self) -> &Arc<Files> {
        &self.files
    }

    fn disk(&self) -> &Disk {
        match &self.tree {
            Tree::Disk(disk) => disk,
            Tree::Commit(commit) => commit.work.disk(),
            Tree::Assembled(assembled) => assembled.from.disk(),
            Tree::Edited(edited) => edited.under.disk(),
        }
    }

    /// The root of the work tree.
    pub fn root(&self) -> &std::path::Path {
        self.disk().root()
    }

    /// A path as reports show it.
    pub fn display(&self, path: &str) -> String {
        self.disk().display(&self.original(path))
    }

    /// The repository's path for a path of an assembled tree; for any other tree, the same path.
    pub fn original(&self, path: &str) -> String {
        match &self.tree {
            Tree::Assembled(assembled) => assembled.original(path),
            _ => path.to_owned(),
        }
    }

    /// The paths at which this commit differs from the work tree, or this edited tree from the one under it; none for the work tree itself.
    pub fn changed_paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match &self.tree {
            Tree::Commit(commit) => Box::new(commit.changed_paths()),
            Tree::Edited(edited) => Box::new(edited.files.keys().map(String::as_str)),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Whether a symbolic link that the run has met leads to `path`, or to a folder above it.
    pub fn is_behind_link(&self, path: &str) -> bool {
        let links = self.probes.keys_where(|probe| matches!(probe, Ok(Probe::Link(_))));
        links.iter().filter_map(|link| self.resolve(link).ok()).any(|found| paths::is_within(path, &found.path))
    }

    /// What this commit cannot show; `None` for any other tree.
    pub fn gaps(&self) -> Option<&Gaps> {
        match &self.tree {
            Tree::Commit(commit) => Some(&commit.gaps),
            Tree::Edited(edited) => edited.under.gaps(),
            _ => None,
        }
    }

    /// Whether git may have files at `path` that this checkout lacks: it is sparse, or has left out a submodule.
    pub fn may_lack_files(&self, path: &str) -> bool {
        let Ok(index) = self.disk().index() else { return true };
        let is_sparse = || git_settings::GitSettings::read(&Git::new(self.root())).is_ok_and(|it| it.is_sparse());
        paths::ancestors(path).any(|above| index.has(above) && self.is_folder(above))
            || (index.covers(path) || index.has_files_in(path)) && is_sparse()
    }

    /// Why git could not say which files it tracks, if a listing has had to ask.
    pub fn tracking_error(&self) -> Option<&GitError> {
        self.disk().index_error()
    }

    /// The path in this source of a path that the user gave, which need not exist.
    pub fn locate(&self, given: &std::path::Path) -> Result<String, SourceError> {
        self.disk().locate(given)
    }

    /// Joins a path written in a file to its folder.
    pub fn join(&self, folder: &str, written: &str) -> Result<String, SourceError> {
        let joined = if written.starts_with('/') {
            self.disk().relative(written.as_ref())
        } else {
            paths::join(folder, written)
        };
        joined.ok_or_else(|| SourceError::Outside(written.to_owned()))
    }

    /// What the work tree's listings say of `path`, where they hold for this tree.
    fn recall(&self, path: &str) -> Option<Probe> {
        match &self.tree {
            Tree::Disk(disk) => disk.recall(path),
            Tree::Commit(commit) if commit.is_as_in_work_tree(path) => commit.work.recall(path),
            _ => None,
        }
    }

    fn probe(&self, path: &str) -> Result<Probe, SourceError> {
        if let Some(known) = self.recall(path) {
            return Ok(known);
        }
        self.probes.get_or_init(path, || match &self.tree {
            Tree::Disk(disk) => disk.probe(path),
            Tree::Commit(commit) => commit.probe(path),
            Tree::Assembled(assembled) => Ok(assembled.probe(path)),
            Tree::Edited(edited) if edited.is_deleted(path) => Ok(Probe::Missing),
            Tree::Edited(edited) => edited.under.probe(path),
        })
    }

    /// Follows symbolic links one name at a time, so that none can lead out of the root.
    pub fn resolve(&self, path: &str) -> Result<Resolved, SourceError> {
        let mut resolved = Resolved { path: String::with_capacity(path.len()), is_folder: true, links: Vec::new() };
        let (folder, asked) = (paths::parent(path), || self.display(path));
        if self.plain_folders.get(folder).is_some() {
            resolved.path.push_str(folder);
        } else {
            self.descend(folder, &mut resolved, &asked)?;
            if resolved.is_folder && resolved.links.is_empty() && resolved.path == folder {
                self.plain_folders.get_or_init(folder, || ());
            }
        }
        self.descend(paths::file_name(path), &mut resolved, &asked)?;
        Ok(resolved)
    }

    fn descend(&self, path: &str, at: &mut Resolved, asked: &dyn Fn() -> String) -> Result<(), SourceError> {
        for name in path.split(['/']).filter(|name| !matches!(*name, "" | ".")) {
            if !at.is_folder {
                return Err(SourceError::Missing(asked()));
            }
            let parent = at.path.len();
            match name {
                ".." if parent == 0 => return Err(SourceError::Outside(asked())),
                ".." => {
                    at.path.truncate(paths::parent(&at.path).len());
                    continue;
                }
                // On Windows these would leave the folder, or name a drive.
                _ if cfg!(windows) && name.contains(['\\', ':']) => return Err(SourceError::Outside(asked())),
                // A checkout keeps its token there.
                _ if name.eq_ignore_ascii_case(".git") => return Err(SourceError::GitInternals(asked())),
                _ => at.path.extend([if parent == 0 { "" } else { "/" }, name]),
            }
            match self.probe(&at.path)? {
                Probe::Folder => {}
                Probe::File => at.is_folder = false,
                Probe::Missing => return Err(SourceError::Missing(asked())),
                Probe::Special => return Err(SourceError::NotAFile(asked())),
                Probe::Link(_) if at.links.len() >= MAX_LINKS => return Err(SourceError::LinkLoop(asked())),
                Probe::Link(mut target) => {
                    at.links.push(at.path.clone());
                    at.path.truncate(parent);
                    if std::path::Path::new(&target).has_root() {
                        target = self.disk().relative(target.as_ref()).ok_or_else(|| SourceError::Outside(asked()))?;
                        at.path.clear();
                    }
                    self.descend(&target, at, asked)?;
                }
            }
        }
        Ok(())
    }

    /// Also true of what cannot be read, so that reading it says why.
    pub fn exists(&self, path: &str) -> bool {
        // Most questions are for names that a folder might have, and so this saves making the error.
        let (folder, name) = (paths::parent(path), paths::file_name(path));
        let is_ordinary = !matches!(name, "" | "." | "..") && !name.eq_ignore_ascii_case(".git");
        if is_ordinary && self.plain_folders.get(folder).is_some() && self.recall(path) == Some(Probe::Missing) {
            return false;
        }
        !matches!(self.resolve(path), Err(SourceError::Missing(_)))
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.resolve(path).is_ok_and(|found| !found.is_folder)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.resolve(path).is_ok_and(|found| found.is_folder)
    }

    pub fn read(&self, path: &str) -> Result<Arc<File>, SourceError> {
        self.read_resolved(&self.resolve(path)?)
    }

    pub fn read_resolved(&self, found: &Resolved) -> Result<Arc<File>, SourceError> {
        let path = found.path.as_str();
        if found.is_folder {
            return Err(SourceError::NotAFile(self.display(path)));
        }
        self.contents.get_or_init(path, || {
            let bytes = match &self.tree {
                Tree::Disk(disk) => disk.read(path)?,
                Tree::Assembled(assembled) => return assembled.from.read(&assembled.original(path)),
                Tree::Edited(edited) => {
                    return edited
                        .files
                        .get(path)
                        .cloned()
                        .flatten()
                        .map_or_else(|| edited.under.read_resolved(found), Ok);
                }
                Tree::Commit(commit) => match commit.read(path)? {
                    Some(bytes) => bytes,
                    None => return commit.work.read_resolved(found),
                },
            };
            Ok(self.add_file(path, bytes))
        })
    }

    fn add_file(&self, path: &str, bytes: Vec<u8>) -> Arc<File> {
        let file = self.files.add(self.display(path), bytes);
        if self.disk().is_encrypted(path) {
            self.files.mark_encrypted(&file);
        }
        file
    }

    /// Whether git keeps the file encrypted, and this checkout lacks the key.
    pub fn is_locked(&self, path: &str) -> bool {
        self.disk().is_encrypted(path) && self.read(path).is_ok_and(|file| self.files.is_locked(file.id))
    }

    /// As [`Self::read`], but `None` for a large file that cannot hold a manifest. Such a file is not kept.
    pub fn read_unless_data(&self, path: &str) -> Result<Option<Arc<File>>, SourceError> {
        self.unless_data.get_or_init(path, || {
            let found = self.resolve(path)?;
            match &self.tree {
                _ if found.is_folder => {}
                Tree::Commit(commit) if !commit.has_changed(&found.path) => {
                    return commit.work.read_unless_data(&found.path);
                }
                Tree::Edited(edited) if !edited.files.contains_key(&found.path) => {
                    return edited.under.read_unless_data(&found.path);
                }
                Tree::Disk(disk) => return self.read_from_disk_unless_data(disk, &found.path),
                _ => {}
            }
            self.read_resolved(&found).map(Some)
        })
    }

    fn read_from_disk_unless_data(&self, disk: &Disk, path: &str) -> Result<Option<Arc<File>>, SourceError> {
        if let Some(known) = self.contents.get(path) {
            return Ok(Some(known?).filter(|file| !file::is_bulk_data(file.bytes())));
        }
        let bytes = disk.read(path)?;
        if file::is_bulk_data(&bytes) {
            return Ok(None);
        }
        self.contents.get_or_init(path, || Ok(self.add_file(path, bytes))).map(Some)
    }

    /// The files and folders outside `folder` that the links below it lead to or through, and so on from those.
    pub fn link_targets(&self, folder: &str) -> Arc<[String]> {
        self.link_targets.get_or_init(folder, || {
            let (mut places, mut next) = (vec![folder.to_owned()], 0);
            while let Some(place) = places.get(next).cloned() {
                next += 1;
                let files =
                    if self.is_folder(&place) { self.list(&place, true).unwrap_or_default() } else { Vec::new() };
                for found in files.iter().filter_map(|path| self.resolve(path).ok()) {
                    for path in found.links.into_iter().chain([found.path]) {
                        if !places.iter().any(|known| paths::is_within(&path, known)) {
                            places.push(path);
                        }
                    }
                }
            }
            places.split_off(1).into()
        })
    }

    /// Every file below `folder`, sorted. With `honour_ignores`, untracked files that `.gitignore` matches are left out.
    /// Links to folders are not followed.
    pub fn list(&self, folder: &str, honour_ignores: bool) -> Result<Vec<String>, SourceError> {
        match &self.tree {
            Tree::Disk(disk) if honour_ignores => self.listings.get_or_init(folder, || disk.list(folder, true)),
            Tree::Disk(disk) => disk.list(folder, false),
            Tree::Assembled(assembled) => Ok(assembled.list(folder)),
            Tree::Commit(commit) => commit.list(folder, honour_ignores),
            Tree::Edited(edited) => {
                Ok(edited.under.list(folder, honour_ignores)?.into_iter().filter(|it| !edited.is_deleted(it)).collect())
            }
        }
    }
}

/// Reads to the end, or refuses at the size limit.
pub fn read_limited(reader: impl std::io::Read, name: &str, size_hint: u64) -> Result<Vec<u8>, SourceError> {
    use std::io::Read;
    let limit = MAX_FILE_MIB << 20;
    if size_hint > limit {
        return Err(SourceError::TooLarge(name.to_owned()));
    }
    let mut bytes = Vec::with_capacity(size_hint as usize + 1);
    match reader.take(limit + 1).read_to_end(&mut bytes) {
        Ok(size) if size as u64 > limit => Err(SourceError::TooLarge(name.to_owned())),
        Ok(_) => Ok(bytes),
        Err(cause) => Err(SourceError::Unreadable { path: name.to_owned(), cause: cause.to_string() }),
    }
}
