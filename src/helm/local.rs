//! Charts in a repository, and their dependencies.

use std::sync::Arc;

use ignore::gitignore::GitignoreBuilder;

use super::archive::{self, Contents, MAX_DEPTH, Room};
use super::chart::{Chart, document};
use super::error::{ChartError, Result};
use super::versions::Range;
use super::{Charts, RemoteChart, Wanted};
use crate::source::{Source, paths};

const MAX_NESTED_LINKS: usize = 4;
const MAX_DEPENDENCIES: usize = 200;

struct Dependency {
    name: String,
    version: String,
    repository: String,
}

/// Why a chart in a repository cannot be put together.
#[derive(Debug)]
pub struct LocalError {
    pub error: ChartError,
    /// The name of the dependency at fault, if one is.
    pub dependency: Option<String>,
}

impl From<ChartError> for LocalError {
    fn from(error: ChartError) -> Self {
        Self { error, dependency: None }
    }
}

impl Charts {
    /// With its dependencies: vendored ones as they are, `file://` ones from `source`, and the others pulled.
    pub fn local(&self, source: &Source, folder: &str) -> Result<Arc<Chart>, LocalError> {
        Ok(self.unpacked(self.with_dependencies(source, folder, 0, &mut Room::default())?)?)
    }

    /// With only the dependencies that it holds, as kustomize hands it to helm.
    pub fn local_as_it_is(&self, source: &Source, folder: &str) -> Result<Arc<Chart>> {
        self.unpacked(read_chart(source, folder, &mut Room::default())?)
    }

    fn with_dependencies(
        &self,
        source: &Source,
        folder: &str,
        depth: usize,
        room: &mut Room,
    ) -> Result<Contents, LocalError> {
        if depth > MAX_DEPTH {
            return Err(archive::too_deep().into());
        }
        let mut contents = read_chart(source, folder, room)?;
        let wanted = dependencies(&contents)?;
        let vendored = if wanted.is_empty() { Vec::new() } else { subchart_names(&contents)? };
        for dependency in wanted.iter().filter(|dependency| !vendored.contains(&dependency.name)) {
            let subchart = self.dependency(dependency, source, folder, depth, room);
            let subchart = subchart.map_err(|error| LocalError {
                error: error.about(&format!("its dependency {}", dependency.name)),
                dependency: Some(dependency.name.clone()),
            })?;
            let version = document(&subchart, "Chart.yaml")?.map(|about| about.text_at(&["version"]).to_owned());
            let name = format!("{}-{}", dependency.name, version.unwrap_or_default()).replace(['/', '\\', ':'], "-");
            // In an archive, its files are out of reach of the parent's .helmignore.
            contents.insert(format!("charts/{name}.tgz"), archive::pack(&subchart)?);
        }
        Ok(contents)
    }

    fn dependency(
        &self,
        Dependency { name, version, repository }: &Dependency,
        source: &Source,
        folder: &str,
        depth: usize,
        room: &mut Room,
    ) -> Result<Contents> {
        if let Some(path) = repository.strip_prefix("file://") {
            let found = source.resolve(&source.join(folder, path)?)?;
            return Ok(without_ignored(
                self.with_dependencies(source, &found.path, depth + 1, room).map_err(|it| it.error)?,
            ));
        }
        if repository.is_empty() {
            return Err(ChartError::Refused("it has no `repository`, and is not in charts/".to_owned()));
        }
        let (repository, wanted) = (repository.clone(), Wanted::Version(version.clone()));
        let pulled = self.pull(&RemoteChart { repository, name: name.clone(), wanted, is_insecure: false })?;
        pulled.contents.values().try_for_each(|bytes| room.take(bytes.len() as u64))?;
        Ok(pulled.contents.clone())
    }
}

/// The folders of `source` that a chart reads: its own, and its `file://` dependencies at any depth.
pub fn chart_folders(source: &Source, folder: &str) -> Vec<String> {
    let mut folders = vec![folder.to_owned()];
    let mut next = 0;
    while let Some(folder) = folders.get(next).cloned() {
        next += 1;
        let read = |name: &str| Some((name.to_owned(), source.read(&paths::child(&folder, name)).ok()?.bytes().into()));
        let lists = ["Chart.yaml", "requirements.yaml"].into_iter().filter_map(read).collect();
        for dependency in dependencies(&lists).unwrap_or_default() {
            let written = dependency.repository.strip_prefix("file://");
            let Some(path) = written.and_then(|path| source.join(&folder, path).ok()) else { continue };
            let path = source.resolve(&path).map_or(path, |found| found.path);
            if !folders.contains(&path) {
                folders.push(path);
            }
        }
    }
    folders
}

/// Each at the version of the lock file, unless that was written for another range.
fn dependencies(contents: &Contents) -> Result<Vec<Dependency>> {
    let listed_in = |names: [&str; 2]| {
        let mut listed = Vec::new();
        for file in names.map(|name| document(contents, name)) {
            for entry in file?.iter().filter_map(|file| file.get("dependencies")).flat_map(|list| list.items()) {
                let [name, version, repository] =
                    ["name", "version", "repository"].map(|key| entry.text_at(&[key]).to_owned());
                listed.push(Dependency { name, version, repository });
            }
        }
        Ok::<_, ChartError>(listed)
    };
    let mut wanted = listed_in(["Chart.yaml", "requirements.yaml"])?;
    if wanted.len() > MAX_DEPENDENCIES {
        return Err(ChartError::Refused(format!("dependency limit: it has more than {MAX_DEPENDENCIES}")));
    }
    let locked = listed_in(["Chart.lock", "requirements.lock"])?;
    for dependency in &mut wanted {
        let Ok(range) = Range::parse(&dependency.version) else { continue };
        let fits = |lock: &&Dependency| lock.name == dependency.name && range.contains(&lock.version);
        if let Some(lock) = locked.iter().find(fits) {
            dependency.version = lock.version.clone();
        }
    }
    Ok(wanted)
}

fn subchart_names(contents: &Contents) -> Result<Vec<String>> {
    let all = archive::expanded(contents)?;
    let mut names = Vec::new();
    for path in all.keys() {
        if let ["charts", folder, "Chart.yaml"] = path.split('/').collect::<Vec<_>>()[..]
            && !folder.starts_with(['_', '.'])
        {
            names.extend(document(&all, path)?.map(|about| about.text_at(&["name"]).to_owned()));
        }
    }
    Ok(names)
}

/// What `helm package` would keep.
fn without_ignored(mut contents: Contents) -> Contents {
    let mut builder = GitignoreBuilder::new("");
    let listed = contents.get(".helmignore").map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    for line in listed.unwrap_or_default().lines().chain(["templates/.?*"]) {
        // A line that is no pattern leaves nothing out.
        builder.add_line(None, line.trim()).ok();
    }
    if let Ok(patterns) = builder.build() {
        contents.retain(|path, _| !patterns.matched_path_or_any_parents(path, false).is_ignore());
    }
    contents
}

fn read_chart(source: &Source, folder: &str, room: &mut Room) -> Result<Contents> {
    let found = source.resolve(folder)?;
    if !found.is_folder {
        return archive::unpack(source.read_resolved(&found)?.bytes(), room);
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
