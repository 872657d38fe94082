//! Where copies of charts and their values live. They may hold secrets, so only the user can read them, they stay out
//! of the cache, and they go when the process ends.

use std::fs::{DirBuilder, OpenOptions};
use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use crate::source::termination;

/// It holds all the others.
static ROOT: Mutex<Option<TempDir>> = Mutex::new(None);

/// A new folder that lasts until it is dropped, or until `remove_scratch`.
pub fn short_lived_folder() -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::fs::Permissions::from_mode(0o700));
    let _postponed = termination::postpone();
    let mut slot = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
    let root = match slot.take() {
        Some(root) => root,
        None => builder.tempdir()?,
    };
    builder.tempdir_in(slot.insert(root))
}

/// A new folder that lasts until `remove_scratch`.
pub fn new_folder() -> std::io::Result<PathBuf> {
    Ok(short_lived_folder()?.keep())
}

/// Makes the folders above the file too.
pub fn write(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let (mut folders, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        folders.mode(0o700);
        file.mode(0o600);
    }
    let _postponed = termination::postpone();
    folders.recursive(true).create(path.parent().unwrap_or(path))?;
    file.write(true).create(true).truncate(true).open(path)?.write_all(content)
}

/// For the end of the process, which does not drop a run's data.
pub fn remove_scratch() {
    let mut root = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
    // A run of helm that has just ended may be removing its own folder, which `remove_dir_all` puts up with.
    *root = None;
}
