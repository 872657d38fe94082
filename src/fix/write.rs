//! Puts fixed files on disk.
//!
//! A file is written in place. So it keeps its owner, mode and access list, which a user may have no right to give to
//! a copy, and a run that is killed leaves no other file behind.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::source::{File, paths};

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("nothing was fixed: {0} has changed since it was read")]
    Changed(String),
    #[error("nothing was fixed: {0} is a symbolic link")]
    Link(String),
    #[error("nothing was fixed: {0} is read-only")]
    ReadOnly(String),
    #[error("nothing was fixed: cannot write {path}: {cause}")]
    Open { path: String, cause: io::Error },
    #[error("not every file was fixed: cannot write {path}: {cause}")]
    Write { path: String, cause: io::Error },
}

/// Gives each file its new bytes, or deletes it. None is touched before all are ready.
pub fn write(root: &Path, files: &[(&File, Option<&[u8]>)]) -> Result<(), WriteError> {
    for (file, _) in files {
        ensure_ready(root, file)?;
    }
    // Deletions come last, so that a failure leaves no entry without its file.
    let (rewritten, deleted): (Vec<_>, Vec<_>) = files.iter().partition(|(_, bytes)| bytes.is_some());
    for (file, bytes) in rewritten.into_iter().chain(deleted) {
        let path = root.join(&file.path);
        let outcome = match bytes {
            // On a full disk the old text still fits where it was.
            Some(bytes) => overwrite(&path, bytes).inspect_err(|_| drop(overwrite(&path, file.bytes()))),
            None => fs::remove_file(path),
        };
        outcome.map_err(|cause| WriteError::Write { path: file.path.clone(), cause })?;
    }
    Ok(())
}

fn ensure_ready(root: &Path, file: &File) -> Result<(), WriteError> {
    if let Some(link) = paths::ancestors(&file.path).find(|it| !it.is_empty() && root.join(it).is_symlink()) {
        return Err(WriteError::Link(link.to_owned()));
    }
    let path = root.join(&file.path);
    if !fs::read(&path).is_ok_and(|now| now == file.bytes()) {
        return Err(WriteError::Changed(file.path.clone()));
    }
    if fs::metadata(&path).is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err(WriteError::ReadOnly(file.path.clone()));
    }
    open(&path).map(drop).map_err(|cause| WriteError::Open { path: file.path.clone(), cause })
}

fn open(path: &Path) -> io::Result<fs::File> {
    fs::OpenOptions::new().write(true).open(path)
}

/// The file is cut to length afterwards, so it is never empty.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Files;

    #[test]
    fn one_file_that_changed_since_it_was_read_stops_all() {
        let (folder, files) = (tempfile::tempdir().unwrap(), Files::default());
        let [first, second] = ["a", "b"].map(|name| files.add(name.to_owned(), b"old".to_vec()));
        fs::write(folder.path().join("a"), "old").unwrap();
        fs::write(folder.path().join("b"), "saved meanwhile").unwrap();
        let outcome = write(folder.path(), &[(&first, Some(b"new")), (&second, None)]);
        assert!(matches!(outcome, Err(WriteError::Changed(path)) if path == "b"));
        assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
