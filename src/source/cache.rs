//! The folder in which downloads are kept, so that later runs can do without the network.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::{HostRefused, OnceMap};

#[derive(Clone, Debug, thiserror::Error)]
pub enum CacheError {
    #[error("there is no cache folder: pass --cache-dir")]
    NoFolder,
    #[error("cannot write to the cache: {0}")]
    Unwritable(String),
    /// Why the entry's content could not be had.
    #[error("{0}")]
    Unfilled(String),
    /// Its content lies on, or leads to, a host that may not be contacted.
    #[error(transparent)]
    Refused(#[from] HostRefused),
}

#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    /// Fill again, once in this run, the entries that are already there.
    refresh: bool,
    entries: OnceMap<String, Result<PathBuf, CacheError>>,
}

impl Cache {
    pub fn new(folder: Option<PathBuf>, refresh: bool) -> Self {
        Self { folder, refresh, entries: OnceMap::default() }
    }

    fn entry(&self, key: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(hex::encode(&Sha256::digest(key)[..16])))
    }

    pub fn refreshes(&self) -> bool {
        self.refresh
    }

    pub fn contains(&self, key: &str) -> bool {
        self.entry(key).is_some_and(|entry| entry.is_dir())
    }

    /// The folder for `key`. If there is none, `fill` fills one, which appears whole or not at all.
    pub fn get_or_fill(
        &self,
        key: &str,
        fill: impl FnOnce(&Path) -> Result<(), CacheError>,
    ) -> Result<PathBuf, CacheError> {
        self.entries.get_or_init(key, || {
            let entry = self.entry(key).ok_or(CacheError::NoFolder)?;
            if self.refresh || !entry.is_dir() {
                self.fill(&entry, fill)?;
            }
            entry.canonicalize().map_err(unwritable)
        })
    }

    /// The file that `write` stored at `path`, unless this run refreshes.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let mut file = std::fs::File::open(self.folder.as_ref().filter(|_| !self.refresh)?.join(path)).ok()?;
        // The time of the last use tells what can be pruned.
        file.set_modified(SystemTime::now()).ok();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    /// The file appears whole or not at all. Its content can be had again, so a failure costs only time.
    pub fn write(&self, path: &str, bytes: &[u8]) {
        let Some(path) = self.folder.as_ref().map(|folder| folder.join(path)) else { return };
        let folder = path.parent().unwrap_or(&path);
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(bytes)?;
            file.persist(&path)?;
            Ok(())
        };
        write().ok();
    }

    fn fill(&self, entry: &Path, fill: impl FnOnce(&Path) -> Result<(), CacheError>) -> Result<(), CacheError> {
        let cache = entry.parent().unwrap_or(entry);
        std::fs::create_dir_all(cache).map_err(unwritable)?;
        let scratch = tempfile::tempdir_in(cache).map_err(unwritable)?;
        let fresh = scratch.path().join("new");
        std::fs::create_dir(&fresh).map_err(unwritable)?;
        super::waiting::for_download(|| fill(&fresh))?;
        if self.refresh && entry.is_dir() {
            std::fs::rename(entry, scratch.path().join("old")).map_err(unwritable)?;
        }
        match std::fs::rename(&fresh, entry) {
            Err(error) if !entry.is_dir() => Err(unwritable(error)),
            // Another run may have got there first, which is as good.
            _ => Ok(()),
        }
    }
}

fn unwritable(error: std::io::Error) -> CacheError {
    CacheError::Unwritable(error.to_string())
}
