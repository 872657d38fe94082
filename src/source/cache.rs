//! The folder in which downloads are kept, so that later runs can do without the network.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::OnceMap;

#[derive(Clone, Debug, thiserror::Error)]
pub enum CacheError {
    #[error("there is no cache folder: pass --cache-dir")]
    NoFolder,
    #[error("cannot write to the cache: {0}")]
    Unwritable(String),
    /// Why the entry's content could not be had.
    #[error("{0}")]
    Unfilled(String),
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

    pub fn contains(&self, key: &str) -> bool {
        self.entry(key).is_some_and(|entry| entry.is_dir())
    }

    /// The folder for `key`. If there is none, `fill` fills one, which appears whole or not at all.
    pub fn get_or_fill(
        &self,
        key: &str,
        fill: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Result<PathBuf, CacheError> {
        self.entries.get_or_init(key, || {
            let entry = self.entry(key).ok_or(CacheError::NoFolder)?;
            if self.refresh || !entry.is_dir() {
                self.fill(&entry, fill)?;
            }
            entry.canonicalize().map_err(unwritable)
        })
    }

    fn fill(&self, entry: &Path, fill: impl FnOnce(&Path) -> Result<(), String>) -> Result<(), CacheError> {
        let cache = entry.parent().unwrap_or(entry);
        std::fs::create_dir_all(cache).map_err(unwritable)?;
        let scratch = tempfile::tempdir_in(cache).map_err(unwritable)?;
        let fresh = scratch.path().join("new");
        std::fs::create_dir(&fresh).map_err(unwritable)?;
        fill(&fresh).map_err(CacheError::Unfilled)?;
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
