//! Where copies of the repository's charts live. They may hold secrets, so they stay out of the cache.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

static FOLDERS: Mutex<Vec<TempDir>> = Mutex::new(Vec::new());

/// A new folder that lasts until `remove_scratch`.
pub fn new_folder() -> std::io::Result<PathBuf> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().to_owned();
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).push(folder);
    Ok(path)
}

/// For the end of the process, which does not drop a run's data.
pub fn remove_scratch() {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).clear();
}
