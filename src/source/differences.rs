//! Asks git where a commit differs from the work tree, in the repository and in its submodules.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::conversion::{Conversion, checked_out};
use super::git_settings::GitSettings;
use super::objects::Objects;
use super::{Git, GitError, Source, paths};

const ABSENT: &str = "000000";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// What the commit has at a path where the work tree has something else.
pub(super) enum Past {
    Absent,
    File(Blob),
    /// A file whose lines a checkout may end with CRLF.
    Text(Blob),
    /// A file as git's filters gave it.
    Filtered(Vec<u8>),
    Link(Blob),
    /// One whose files at that time are not to be had.
    Submodule,
}

pub(super) struct Blob {
    pub id: String,
    pub repository: Arc<Repository>,
}

/// The repository itself, or a submodule.
pub(super) struct Repository {
    pub folder: String,
    pub commit: String,
    pub objects: Objects,
}

/// The paths that differ, but that this checkout cannot compare.
#[derive(Default)]
pub struct Gaps {
    pub outside_sparse_checkout: Vec<String>,
    /// Submodules that were removed, or are not checked out.
    pub absent_submodules: Vec<String>,
    /// Submodules that lack their earlier commit, each with that commit.
    pub shallow_submodules: Vec<(String, String)>,
    /// Files of which the commit gives only the pointer into Git LFS.
    pub large_files: Vec<String>,
}

#[derive(Default)]
pub(super) struct Differences {
    pub changed: BTreeMap<String, Past>,
    pub gaps: Gaps,
}

/// A line of `git diff --raw`. The path starts at its own repository.
struct Entry<'a> {
    path: &'a str,
    old_mode: &'a str,
    new_mode: &'a str,
    old_id: &'a str,
}

impl Differences {
    /// Fails unless every file that differs can be read: later, a failure would pass for a fault that the commit had.
    pub fn find(work: &Source, commit: &str) -> Result<Self, GitError> {
        let mut differences = Self::default();
        // The search lists the work tree anyway, so asking git for the untracked files would walk it twice.
        let index = work.disk().index()?;
        for path in work.list("", true)? {
            if !index.covers(&path) {
                differences.changed.insert(path, Past::Absent);
            }
        }
        differences.add_repository(work, "", commit)?;
        Ok(differences)
    }

    fn add_repository(&mut self, work: &Source, folder: &str, commit: &str) -> Result<(), GitError> {
        let objects = Objects::new(Git::new(&work.root().join(folder)));
        let repository = Arc::new(Repository { folder: folder.to_owned(), commit: commit.to_owned(), objects });
        let git = &repository.objects.git;
        let settings = GitSettings::read(git)?;
        let explained = |error| match settings.promisor() {
            Some(_) => GitError::PartialClone(Box::new(error)),
            None => error,
        };
        // `.gitmodules` can tell git to keep quiet about a submodule.
        let flags = ["--raw", "-z", "--no-renames", "--no-abbrev", "--no-ext-diff", "--ignore-submodules=none"];
        let raw = git.run(&[&["diff"], &flags[..], &[commit, "--"]].concat()).map_err(explained)?;
        let raw = String::from_utf8_lossy(&raw);
        let mut entries = parse(&raw);
        if settings.is_sparse() {
            entries = self.set_aside_sparse(work, &repository, entries);
        }

        let (mut files, mut needed) = (Vec::new(), Vec::new());
        for entry in &entries {
            let path = paths::child(folder, entry.path);
            if entry.new_mode == SUBMODULE && entry.old_mode != SUBMODULE {
                self.add_new_submodule(work, &path)?;
            }
            match entry.old_mode {
                ABSENT => drop(self.changed.insert(path, Past::Absent)),
                SUBMODULE => self.add_submodule(work, path, entry.old_id)?,
                LINK => {
                    needed.push(entry.old_id);
                    self.changed.insert(path, Past::Link(entry.blob(&repository)));
                }
                _ => {
                    needed.push(entry.old_id);
                    files.push(entry);
                }
            }
        }
        repository.objects.require(&needed, settings.promisor()).map_err(explained)?;
        self.add_files(&repository, &settings, &files)
    }

    fn add_files(
        &mut self,
        repository: &Arc<Repository>,
        settings: &GitSettings,
        files: &[&Entry],
    ) -> Result<(), GitError> {
        let (git, commit) = (&repository.objects.git, &repository.commit);
        let names: Vec<&str> = files.iter().map(|entry| entry.path).collect();
        let conversions = Conversion::of(git, settings, commit, &names)?;
        let past = |(entry, conversion): (&&Entry, &Conversion)| match conversion {
            Conversion::None | Conversion::LargeFile => Ok(Past::File(entry.blob(repository))),
            Conversion::LineEndings => Ok(Past::Text(entry.blob(repository))),
            Conversion::Rewritten { filter } => checked_out(git, commit, entry.path, entry.old_id, filter.as_deref())
                .map(Past::Filtered)
                .map_err(|cause| GitError::Filter { path: entry.path.to_owned(), cause: Box::new(cause) }),
        };
        let pasts: Vec<_> = files.par_iter().zip(&conversions).map(past).collect();
        for ((name, conversion), past) in names.iter().zip(&conversions).zip(pasts) {
            let path = paths::child(&repository.folder, name);
            if matches!(conversion, Conversion::LargeFile) {
                self.gaps.large_files.push(path.clone());
            }
            self.changed.insert(path, past?);
        }
        Ok(())
    }

    fn add_submodule(&mut self, work: &Source, path: String, commit: &str) -> Result<(), GitError> {
        let git = Git::new(&work.root().join(&path));
        // A link in the submodule's place could lead to any repository.
        let is_in_place = work.resolve(&path).is_ok_and(|found| found.links.is_empty());
        if is_in_place && git.is_work_tree() {
            match git.commit(commit) {
                Ok(commit) => return self.add_repository(work, &path, &commit),
                Err(GitError::UnknownRevision(_)) => {
                    self.gaps.shallow_submodules.push((path.clone(), commit.to_owned()))
                }
                Err(error) => return Err(error),
            }
        } else {
            self.gaps.absent_submodules.push(path.clone());
        }
        self.changed.insert(path, Past::Submodule);
        Ok(())
    }

    /// Git names only its folder, but each of its files is new.
    fn add_new_submodule(&mut self, work: &Source, path: &str) -> Result<(), GitError> {
        if !Git::new(&work.root().join(path)).is_work_tree() {
            self.gaps.absent_submodules.push(path.to_owned());
            return Ok(());
        }
        for file in work.list(path, false)? {
            self.changed.entry(file).or_insert(Past::Absent);
        }
        Ok(())
    }

    /// What a sparse checkout leaves out is on neither side. Returns the other entries.
    fn set_aside_sparse<'a>(&mut self, work: &Source, repository: &Repository, all: Vec<Entry<'a>>) -> Vec<Entry<'a>> {
        let git = &repository.objects.git;
        let names: String = all.iter().flat_map(|entry| [entry.path, "\0"]).collect();
        let mut command = git.command();
        command.args(["sparse-checkout", "check-rules", "-z"]);
        let answer = git.finish("sparse-checkout", &mut command, names.as_bytes()).ok();
        let answer = answer.as_deref().map(String::from_utf8_lossy);
        let inside: Option<rustc_hash::FxHashSet<&str>> = answer.as_ref().map(|text| text.split('\0').collect());
        let mut kept = Vec::new();
        for entry in all {
            let path = paths::child(&repository.folder, entry.path);
            let is_outside = match &inside {
                Some(inside) => !inside.contains(entry.path),
                // Before 2.41 git cannot be asked, so a deletion counts only if its folder is checked out.
                None => entry.new_mode != ABSENT || !work.exists(paths::parent(&path)),
            };
            if is_outside && !work.exists(&path) {
                self.gaps.outside_sparse_checkout.push(path.clone());
                self.changed.insert(path, Past::Absent);
            } else {
                kept.push(entry);
            }
        }
        kept
    }
}

impl Entry<'_> {
    fn blob(&self, repository: &Arc<Repository>) -> Blob {
        Blob { id: self.old_id.to_owned(), repository: repository.clone() }
    }
}

fn parse(raw: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    let mut fields = raw.split_terminator('\0');
    while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
        let mut words = header.trim_start_matches(':').split(' ');
        let [old_mode, new_mode, old_id] = std::array::from_fn(|_| words.next().unwrap_or_default());
        entries.push(Entry { path, old_mode, new_mode, old_id });
    }
    entries
}
