//! A commit, held as its differences from the work tree: its cost follows the change, not the repository.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::{Git, GitError, MAX_FILE_MIB, Probe, Source, SourceError, paths};

/// What the commit has at a path where the work tree has something else.
enum Past {
    Absent,
    File { blob: String },
    Link { blob: String },
    Submodule,
}

pub(super) struct Commit {
    pub work: Arc<Source>,
    changed: BTreeMap<String, Past>,
    /// The folders above the commit's own files, which the work tree may have lost.
    folders: FxHashSet<String>,
    blobs: Mutex<Option<Blobs>>,
}

impl Commit {
    pub fn open(work: Arc<Source>, commit: &str) -> Result<Self, GitError> {
        let git = Git::new(work.root());
        let commit = git.commit(commit)?;
        let differences =
            git.run(&["diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-ext-diff", &commit, "--"])?;
        // The search lists the work tree anyway, so asking git for the untracked files would walk it twice.
        let index = git.run(&["ls-files", "-z"])?;
        let tracked: FxHashSet<&[u8]> = index.split(|byte| *byte == 0).filter(|path| !path.is_empty()).collect();
        let mut untracked = work.list("", true)?;
        // A submodule is tracked as its folder.
        untracked.retain(|path| !paths::ancestors(path).any(|above| tracked.contains(above.as_bytes())));
        let mut changed: BTreeMap<String, Past> = untracked.into_iter().map(|path| (path, Past::Absent)).collect();
        let differences = String::from_utf8_lossy(&differences);
        let mut fields = differences.split_terminator('\0');
        while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
            let blob = header.split(' ').nth(2).unwrap_or_default().to_owned();
            let past = match header.split(' ').next() {
                Some(":000000") => Past::Absent,
                Some(":120000") => Past::Link { blob },
                Some(":160000") => Past::Submodule,
                _ => Past::File { blob },
            };
            changed.insert(path.to_owned(), past);
        }
        let present = changed.iter().filter(|(_, past)| !matches!(past, Past::Absent));
        let folders = present.flat_map(|(path, _)| paths::ancestors(path).skip(1)).map(str::to_owned).collect();
        Ok(Self { work, changed, folders, blobs: Mutex::new(None) })
    }

    pub fn changed_paths(&self) -> impl Iterator<Item = &str> {
        self.changed.keys().map(String::as_str)
    }

    pub fn probe(&self, path: &str) -> Result<Probe, SourceError> {
        match self.changed.get(path) {
            _ if self.folders.contains(path) => Ok(Probe::Folder),
            Some(Past::Absent) => Ok(Probe::Missing),
            Some(Past::File { .. }) => Ok(Probe::File),
            Some(Past::Link { blob }) => Ok(Probe::Link(String::from_utf8_lossy(&self.blob(path, blob)?).into_owned())),
            Some(Past::Submodule) => Err(SourceError::Unreadable {
                path: path.to_owned(),
                cause: "it is a submodule, checked out at another commit".to_owned(),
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
            Some(Past::File { blob }) => self.blob(path, blob).map(Some),
            _ => Ok(None),
        }
    }

    pub fn list(&self, folder: &str, honour_ignores: bool) -> Result<Vec<String>, SourceError> {
        let in_work_tree = self.work.resolve(folder).is_ok_and(|found| found.links.is_empty());
        let mut files = if in_work_tree { self.work.list(folder, honour_ignores)? } else { Vec::new() };
        files.retain(|path| !self.changed.contains_key(path));
        let past = self.changed.iter().filter(|(_, past)| matches!(past, Past::File { .. } | Past::Link { .. }));
        files.extend(past.map(|(path, _)| path).filter(|path| paths::is_within(path, folder)).cloned());
        files.sort();
        Ok(files)
    }

    fn blob(&self, path: &str, id: &str) -> Result<Vec<u8>, SourceError> {
        let unreadable =
            |cause: std::io::Error| SourceError::Unreadable { path: path.to_owned(), cause: format!("git: {cause}") };
        let mut slot = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut blobs =
            slot.take().map_or_else(|| Blobs::start(&Git::new(self.work.root())), Ok).map_err(unreadable)?;
        let size = blobs.request(id).map_err(unreadable)?;
        if size > MAX_FILE_MIB << 20 {
            return Err(SourceError::TooLarge(path.to_owned()));
        }
        let mut bytes = vec![0; size as usize + 1];
        blobs.answers.read_exact(&mut bytes).map_err(unreadable)?;
        bytes.pop();
        *slot = Some(blobs);
        Ok(bytes)
    }
}

/// One `git cat-file --batch`.
struct Blobs {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    fn start(git: &Git) -> std::io::Result<Self> {
        let mut child =
            git.command().args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, answers) = child.stdin.take().zip(child.stdout.take()).ok_or(std::io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, requests, answers: BufReader::new(answers) })
    }

    /// Asks for a blob and returns its size.
    fn request(&mut self, id: &str) -> std::io::Result<u64> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse().ok());
        size.ok_or_else(|| std::io::Error::other(format!("object {id} is missing")))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // It holds nothing that could be lost, and may be blocked in the middle of a refused blob.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
