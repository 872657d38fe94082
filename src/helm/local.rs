//! Reads the files of a chart in a repository.

use std::sync::Arc;

use ignore::gitignore::GitignoreBuilder;

use super::Charts;
use super::archive::{self, Contents, IGNORE_FILE, Room};
use super::chart::Chart;
use super::error::{ChartError, Result};
use crate::source::{Source, paths};

const MAX_NESTED_LINKS: usize = 4;

impl Charts {
    /// With only the dependencies that it holds, as kustomize hands it to helm.
    pub fn local_as_it_is(&self, source: &Source, folder: &str) -> Result<Arc<Chart>> {
        self.unpacked(read_chart(source, folder, &mut Room::default())?)
    }
}

/// What `helm package` would keep.
pub(super) fn without_ignored(mut contents: Contents) -> Contents {
    let mut builder = GitignoreBuilder::new("");
    let listed = contents.get(IGNORE_FILE).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    for line in listed.unwrap_or_default().lines().chain(["templates/.?*"]) {
        // A line that is no pattern leaves nothing out.
        builder.add_line(None, line.trim()).ok();
    }
    if let Ok(patterns) = builder.build() {
        contents.retain(|path, _| !patterns.matched_path_or_any_parents(path, false).is_ignore());
    }
    contents
}

pub(super) fn read_chart(source: &Source, folder: &str, room: &mut Room) -> Result<Contents> {
    let found = source.resolve(folder)?;
    if !found.is_folder {
        return Ok(archive::as_packaged(archive::unpack(source.read_resolved(&found)?.bytes(), room)?));
    }
    let mut contents = Contents::new();
    read_folder(source, &found.path, "", 0, room, &mut contents)?;
    Ok(contents)
}

/// Reading through the source keeps links inside the repository, and works for a commit too.
fn read_folder(
    source: &Source,
    folder: &str,
    to: &str,
    links: usize,
    room: &mut Room,
    contents: &mut Contents,
) -> Result<()> {
    if links > MAX_NESTED_LINKS {
        return Err(ChartError::Refused("its links to folders nest too deep".to_owned()));
    }
    for path in source.list(folder, false)? {
        let (found, copy) = (source.resolve(&path)?, paths::child(to, &paths::relative(&path, folder)));
        if found.is_folder {
            room.take(0)?;
            read_folder(source, &found.path, &copy, links + 1, room, contents)?;
        } else {
            let file = source.read_resolved(&found)?;
            room.take(file.bytes().len() as u64)?;
            contents.insert(copy, file.bytes().to_vec());
        }
    }
    Ok(())
}
