//! Puts fixed files on disk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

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
    Stage { path: String, cause: io::Error },
    #[error("only the files before {path} were fixed: {cause}")]
    Replace { path: String, cause: io::Error },
}

/// Gives each file its new bytes, or deletes it. None is touched before all are ready.
pub fn write(root: &Path, files: &[(&File, Option<&[u8]>)]) -> Result<(), WriteError> {
    let mut staged = Vec::new();
    for (file, bytes) in files {
        if let Some(link) = paths::ancestors(&file.path).find(|it| !it.is_empty() && root.join(it).is_symlink()) {
            return Err(WriteError::Link(link.to_owned()));
        }
        let (path, failed) = (root.join(&file.path), |cause| WriteError::Stage { path: file.path.clone(), cause });
        let permissions = fs::metadata(&path).map_err(|_| WriteError::Changed(file.path.clone()))?.permissions();
        if permissions.readonly() {
            return Err(WriteError::ReadOnly(file.path.clone()));
        }
        let stage = |bytes: &[u8]| {
            let mut new = NamedTempFile::new_in(path.parent().unwrap_or(root))?;
            new.write_all(bytes)?;
            new.as_file().set_permissions(permissions)?;
            Ok(new.into_temp_path())
        };
        staged.push(bytes.map(stage).transpose().map_err(failed)?);
    }
    if let Some((file, _)) =
        files.iter().find(|(it, _)| !fs::read(root.join(&it.path)).is_ok_and(|now| now == it.bytes()))
    {
        return Err(WriteError::Changed(file.path.clone()));
    }
    for ((file, _), new) in files.iter().zip(staged) {
        let path = root.join(&file.path);
        let outcome = match new {
            Some(new) => new.persist(path).map_err(io::Error::from),
            None => fs::remove_file(path),
        };
        outcome.map_err(|cause| WriteError::Replace { path: file.path.clone(), cause })?;
    }
    Ok(())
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
