//! A chart's files in memory, and the archives that hold them.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::error::{ChartError, Result};
use super::scratch;
use crate::source::paths;

pub const MAX_PACKED_MIB: u64 = 20;
/// As in helm.
const MAX_UNPACKED_MIB: u64 = 100;
const MAX_FILES: usize = 20_000;
pub const MAX_DEPTH: usize = 8;
pub const IGNORE_FILE: &str = ".helmignore";

/// By their paths in the chart.
pub type Contents = BTreeMap<String, Vec<u8>>;

/// What is left of the limits. A chart and the archives inside it share one.
pub struct Room {
    bytes: u64,
    files: usize,
}

impl Default for Room {
    fn default() -> Self {
        Self { bytes: MAX_UNPACKED_MIB << 20, files: MAX_FILES }
    }
}

impl Room {
    pub fn take(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.bytes || self.files == 0 {
            return Err(ChartError::Refused(format!(
                "chart size limit: it holds more than {MAX_UNPACKED_MIB} MiB or {MAX_FILES} files"
            )));
        }
        self.bytes -= bytes;
        self.files -= 1;
        Ok(())
    }
}

/// Whether helm reads the file as a subchart's archive.
pub fn is_subchart(path: &str) -> bool {
    path.ends_with(".tgz") && paths::file_name(paths::parent(path)) == "charts"
}

/// The files below the archive's top folder. Like helm, it takes a link for an empty file.
pub fn unpack(archive: &[u8], room: &mut Room) -> Result<Contents> {
    let broken = |error: std::io::Error| ChartError::Refused(format!("it is no chart archive: {error}"));
    // Long names are read before their entry is seen, so the stream has a limit of its own.
    let mut reader = tar::Archive::new(MultiGzDecoder::new(archive).take((2 * MAX_UNPACKED_MIB) << 20));
    let mut contents = Contents::new();
    for entry in reader.entries().map_err(broken)? {
        let mut entry = entry.map_err(broken)?;
        room.take(entry.size())?;
        let (kind, name) = (entry.header().entry_type(), String::from_utf8_lossy(&entry.path_bytes()).into_owned());
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        let name = name.replace('\\', "/");
        let below_top = name.split_once('/').map_or("", |(_, rest)| rest);
        let is_relative = !(below_top.starts_with('/') || cfg!(windows) && below_top.contains(':'));
        let Some(path) = paths::join("", below_top).filter(|path| is_relative && !path.is_empty()) else {
            return Err(ChartError::Refused(format!("its archive holds {name:?}, which is outside the chart")));
        };
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).map_err(broken)?;
        contents.insert(path, bytes);
    }
    Ok(contents)
}

/// helm takes every file of an archive. It is given a folder here, in which it would heed the ignore file.
pub fn as_packaged(mut contents: Contents) -> Contents {
    contents.remove(IGNORE_FILE);
    contents
}

/// Equal contents give equal bytes. It is compressed, since helm limits the size of each file in a chart.
pub fn pack(contents: &Contents) -> Result<Vec<u8>> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, bytes) in contents {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        builder.append_data(&mut header, format!("chart/{path}"), bytes.as_slice())?;
    }
    Ok(builder.into_inner()?.finish()?)
}

/// With each subchart's archive as a folder of the archive's name.
pub fn expanded(contents: &Contents) -> Result<Contents> {
    let mut all = Contents::new();
    expand(contents.clone(), "", 0, &mut Room::default(), &mut all)?;
    Ok(all)
}

fn expand(contents: Contents, folder: &str, depth: usize, room: &mut Room, all: &mut Contents) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    for (path, bytes) in contents {
        let path = paths::child(folder, &path);
        if is_subchart(&path) {
            expand(unpack(&bytes, room).map_err(|error| error.about(&path))?, &path, depth + 1, room, all)?;
        } else {
            all.insert(path, bytes);
        }
    }
    Ok(())
}

pub fn too_deep() -> ChartError {
    ChartError::Refused(format!("dependency limit: charts nest more than {MAX_DEPTH} deep, or in a cycle"))
}

pub fn write(contents: &Contents, folder: &Path) -> std::io::Result<()> {
    for (path, bytes) in contents {
        scratch::write(&folder.join(path), bytes)?;
    }
    Ok(())
}
