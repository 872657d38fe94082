//! The contents of files in one repository's object store.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use super::{Git, GitError, MAX_FILE_MIB, SourceError};

pub(super) struct Objects {
    pub git: Git,
    batch: Mutex<Option<Batch>>,
}

impl Objects {
    pub fn new(git: Git) -> Self {
        Self { git, batch: Mutex::new(None) }
    }

    /// Fails unless all of `ids` are there. A partial clone gets those it lacks from `promisor`.
    pub fn require(&self, ids: &[&str], promisor: Option<&str>) -> Result<(), GitError> {
        let mut missing = self.missing(&ids.join("\n"))?;
        if !missing.is_empty()
            && let Some(remote) = promisor
        {
            // What git does on meeting a missing object, but in one request for all of them.
            let mut command = self.git.command();
            command.args(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--stdin"]);
            command.args(["--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--", remote]);
            self.git.finish("fetch", &mut command, missing.join("\n").as_bytes())?;
            missing = self.missing(&missing.join("\n"))?;
        }
        missing.into_iter().next().map_or(Ok(()), |id| Err(GitError::MissingObject(id)))
    }

    fn missing(&self, ids: &str) -> Result<Vec<String>, GitError> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = self.git.command();
        command.args(["cat-file", "--batch-check"]).env("GIT_NO_LAZY_FETCH", "1");
        let answers = self.git.finish("cat-file", &mut command, ids.as_bytes())?;
        let answers = String::from_utf8_lossy(&answers);
        Ok(answers.lines().filter_map(|line| line.strip_suffix(" missing")).map(str::to_owned).collect())
    }

    /// The bytes as they are stored. `path` is for messages.
    pub fn read(&self, path: &str, id: &str) -> Result<Vec<u8>, SourceError> {
        let unreadable =
            |cause: std::io::Error| SourceError::Unreadable { path: path.to_owned(), cause: format!("git: {cause}") };
        let mut slot = self.batch.lock().unwrap_or_else(PoisonError::into_inner);
        let mut batch = slot.take().map_or_else(|| Batch::start(&self.git), Ok).map_err(unreadable)?;
        let size = batch.request(id).map_err(unreadable)?;
        if size > MAX_FILE_MIB << 20 {
            return Err(SourceError::TooLarge(path.to_owned()));
        }
        let mut bytes = vec![0; size as usize + 1];
        batch.answers.read_exact(&mut bytes).map_err(unreadable)?;
        bytes.pop();
        *slot = Some(batch);
        Ok(bytes)
    }
}

/// One `git cat-file --batch`.
struct Batch {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Batch {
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

impl Drop for Batch {
    fn drop(&mut self) {
        // It holds nothing that could be lost, and may be blocked in the middle of a refused blob.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
