//! Writes a baseline: all of it or none, and never over anything else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use super::format::{self, FormatError};
use super::{ObjectId, RecordedCopy, Stored, layout};
use crate::source::read_limited;

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("cannot record to {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot record over {}: {cause}", path.display())]
    Format { path: PathBuf, cause: FormatError },
    #[error("{} is in the way, and patchlint did not write it; move it, or choose another --baseline", .0.display())]
    InTheWay(PathBuf),
}

fn at(path: &Path) -> impl Fn(io::Error) -> WriteError {
    move |cause| WriteError::Io { path: path.to_owned(), cause }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Add,
    Change,
    Remove,
}

/// The files of some targets, by their path in the baseline.
pub struct Recording {
    files: BTreeMap<PathBuf, String>,
}

/// What a baseline folder holds, measured against a recording.
#[derive(Default)]
struct Survey {
    edits: BTreeMap<PathBuf, Edit>,
    /// Files and links that stay as they are.
    kept: Vec<PathBuf>,
    empty_folders: Vec<PathBuf>,
}

impl Recording {
    /// The objects must be sealed already.
    pub fn new(copies: Vec<RecordedCopy>) -> Self {
        let files = copies.into_par_iter().flat_map(|copy| {
            let (folder, header) = (PathBuf::from(copy.folder_name()), format::header(&copy));
            // Of two manifests of one object, the later is applied last.
            let by_id: BTreeMap<ObjectId, Stored> =
                copy.objects.iter().map(|stored| (ObjectId::of(&stored.node), stored.clone())).collect();
            let (mut taken, mut named) = (BTreeSet::new(), Vec::new());
            for (id, stored) in by_id {
                let usual = layout::file(&id);
                let name = if taken.insert(usual.clone()) { usual } else { layout::fallback_file(&id) };
                named.push((folder.join(name), stored));
            }
            named
                .into_par_iter()
                .map(move |(path, stored)| (path, format::print(&header, &stored.without_volatile_fields())))
        });
        Self { files: files.collect() }
    }

    pub fn resources(&self) -> usize {
        self.files.len()
    }

    /// What [`Self::write`] would do.
    pub fn edits(
        &self,
        folder: &Path,
        replaces: &(impl Fn(RecordedCopy) -> bool + Sync),
    ) -> Result<BTreeMap<PathBuf, Edit>, WriteError> {
        Ok(self.survey(folder, replaces)?.edits)
    }

    /// Writes the files, and removes the other recorded files of each copy that it `replaces`.
    ///
    /// The new baseline is built beside the old, and the two change places in one step.
    pub fn write(
        &self,
        folder: &Path,
        replaces: &(impl Fn(RecordedCopy) -> bool + Sync),
    ) -> Result<BTreeMap<PathBuf, Edit>, WriteError> {
        let parent = folder.parent().unwrap_or(folder);
        fs::create_dir_all(parent).map_err(at(parent))?;
        let _lock = lock(parent).map_err(at(parent))?;
        let staging = parent.join(format!(".{}.patchlint-staging", folder.file_name().unwrap_or_default().display()));
        // A run that was killed leaves this behind.
        remove_staging(&staging)?;
        let survey = self.survey(folder, replaces)?;
        if !survey.edits.is_empty() {
            let next = staging.join("next");
            let written = self.stage(folder, &staging, &next, &survey).and_then(|()| install(&next, folder, &survey));
            written.and(remove_staging(&staging))?;
        }
        Ok(survey.edits)
    }

    fn survey(&self, folder: &Path, replaces: &(impl Fn(RecordedCopy) -> bool + Sync)) -> Result<Survey, WriteError> {
        let mut survey =
            Survey { edits: self.files.keys().map(|path| (path.clone(), Edit::Add)).collect(), ..Survey::default() };
        let mut present = Vec::new();
        match fs::symlink_metadata(folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(survey),
            Ok(found) if !found.is_dir() => return Err(WriteError::InTheWay(folder.to_owned())),
            _ => list(folder, Path::new(""), &mut present, &mut survey.empty_folders)?,
        }
        let needed_folders: BTreeSet<&Path> = self.files.keys().filter_map(|path| path.parent()).collect();
        let judge = |(path, is_file): &(PathBuf, bool)| {
            let full = folder.join(path);
            let text = if *is_file && path.extension().is_some_and(|end| end == "yaml") {
                read(&full)?
            } else {
                String::new()
            };
            let is_record =
                format::is_record(&text).map_err(|cause| WriteError::Format { path: full.clone(), cause })?;
            // Other spellings name the same place on a case-insensitive disk.
            let folded = PathBuf::from(path.to_string_lossy().to_lowercase());
            let blocks =
                needed_folders.contains(&*folded) || folded.ancestors().any(|above| self.files.contains_key(above));
            match self.files.get(path) {
                Some(wanted) if is_record && *wanted == text.replace("\r\n", "\n") => Ok(None),
                Some(_) if is_record => Ok(Some(Edit::Change)),
                None if is_record && replaces(format::owner(&text)) => Ok(Some(Edit::Remove)),
                _ if blocks => Err(WriteError::InTheWay(full)),
                _ => Ok(None),
            }
        };
        let verdicts: Vec<_> = present.par_iter().map(judge).collect();
        for ((path, _), edit) in present.into_iter().zip(verdicts) {
            if let Some(edit) = edit? {
                survey.edits.insert(path, edit);
            } else {
                survey.edits.remove(&path);
                survey.kept.push(path);
            }
        }
        Ok(survey)
    }

    fn stage(&self, folder: &Path, staging: &Path, next: &Path, survey: &Survey) -> Result<(), WriteError> {
        fs::create_dir_all(next).and_then(|()| fs::write(staging.join(".gitignore"), "*\n")).map_err(at(staging))?;
        let written: Vec<(&PathBuf, &String)> =
            self.files.iter().filter(|(path, _)| survey.edits.contains_key(*path)).collect();
        let parents = written.iter().map(|(path, _)| *path).chain(&survey.kept).filter_map(|path| path.parent());
        for inner in parents.chain(survey.empty_folders.iter().map(PathBuf::as_path)).collect::<BTreeSet<_>>() {
            fs::create_dir_all(next.join(inner)).map_err(at(&folder.join(inner)))?;
        }
        written
            .par_iter()
            .try_for_each(|(path, text)| fs::write(next.join(path), text).map_err(at(&folder.join(path))))?;
        survey.kept.par_iter().try_for_each(|path| {
            let (old, new) = (folder.join(path), next.join(path));
            let copy =
                |cause| if old.is_symlink() || !old.is_file() { Err(cause) } else { fs::copy(&old, &new).map(drop) };
            fs::hard_link(&old, &new).or_else(copy).map_err(at(&old))
        })
    }
}

fn read(path: &Path) -> Result<String, WriteError> {
    let file = fs::File::open(path).map_err(at(path))?;
    let bytes = read_limited(file, "it", 0).map_err(io::Error::other).map_err(at(path))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Lists all that is no folder, and whether it is a regular file. Links are not followed.
fn list(
    root: &Path,
    inner: &Path,
    found: &mut Vec<(PathBuf, bool)>,
    empty: &mut Vec<PathBuf>,
) -> Result<(), WriteError> {
    let folder = root.join(inner);
    let entries: Vec<fs::DirEntry> = fs::read_dir(&folder).and_then(Iterator::collect).map_err(at(&folder))?;
    if entries.is_empty() {
        empty.push(inner.to_owned());
    }
    for entry in entries {
        let (path, kind) = (inner.join(entry.file_name()), entry.file_type().map_err(at(&folder))?);
        if kind.is_dir() {
            list(root, &path, found, empty)?;
        } else {
            found.push((path, kind.is_file()));
        }
    }
    Ok(())
}

/// Held until it is dropped or the process ends. Where a folder can be locked, no file is left behind.
fn lock(parent: &Path) -> io::Result<fs::File> {
    let file = if cfg!(unix) { fs::File::open(parent)? } else { fs::File::create(parent.join(".patchlint-lock"))? };
    file.lock()?;
    Ok(file)
}

fn remove_staging(staging: &Path) -> Result<(), WriteError> {
    match fs::remove_dir_all(staging) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(at(staging)(cause)),
        _ => Ok(()),
    }
}

fn install(next: &Path, folder: &Path, survey: &Survey) -> Result<(), WriteError> {
    if !folder.exists() {
        return fs::rename(next, folder).map_err(at(folder));
    }
    if exchange(next, folder) {
        return Ok(());
    }
    // Without an exchange, the files move one by one. They are all written, so a full disk no longer matters.
    for (path, edit) in &survey.edits {
        let place = folder.join(path);
        let parent = place.parent().unwrap_or(folder);
        match edit {
            Edit::Remove => fs::remove_file(&place).map(|()| drop(fs::remove_dir(parent))),
            _ => fs::create_dir_all(parent).and_then(|()| fs::rename(next.join(path), &place)),
        }
        .map_err(at(&place))?;
    }
    Ok(())
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(one: &Path, other: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}
