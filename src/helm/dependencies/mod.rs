//! Gives a chart in a repository the dependencies that it would get from whatever installs it.

mod listed;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::archive::{self, Contents, MAX_DEPTH, Room};
use super::chart::{Chart, document};
use super::error::{ChartError, Result};
use super::local::{read_chart, without_ignored};
use super::mirror::mirrored;
use super::{Charts, RemoteChart, Wanted};
use crate::source::{Source, paths};
use crate::yaml;
use listed::{Dependency, LIST_FILES, Listed, Lock};

/// What fetches the dependencies of a chart.
#[derive(Clone, Debug, Default)]
pub enum Resolver {
    /// A person or a pipeline, which may update the lock first, and may build each `file://` dependency in turn.
    #[default]
    Helm,
    /// It runs `helm dependency build` if charts/ lacks a dependency.
    ArgoCd {
        /// The URL of each repository that it knows by name.
        repositories: BTreeMap<String, String>,
    },
    /// source-controller adds what charts/ lacks. It follows a lock whatever Chart.yaml says.
    Flux,
}

pub struct LocalChart {
    pub chart: Arc<Chart>,
    /// Where the chart does not get what its Chart.yaml asks for, though that stops nothing.
    pub surprises: Vec<Surprise>,
}

pub struct Surprise {
    /// The name of the dependency that it is about.
    pub dependency: String,
    pub text: String,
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

impl LocalError {
    fn of(dependency: &Dependency, error: ChartError) -> Self {
        let name = &dependency.name;
        Self { error: error.about(&format!("its dependency {name}")), dependency: Some(name.clone()) }
    }
}

/// A chart that is in charts/, or is put there.
struct Subchart {
    /// Its folder or archive.
    path: String,
    name: String,
    version: String,
}

struct Assembly<'a> {
    charts: &'a Charts,
    source: &'a Source,
    resolver: &'a Resolver,
    room: Room,
    surprises: Vec<Surprise>,
}

impl Charts {
    /// With its dependencies: `file://` ones from `source`, and the others pulled.
    pub fn local(&self, source: &Source, folder: &str, resolver: &Resolver) -> Result<LocalChart, LocalError> {
        let mut assembly = Assembly { charts: self, source, resolver, room: Room::default(), surprises: Vec::new() };
        let contents = assembly.with_dependencies(folder, 0)?;
        Ok(LocalChart { chart: self.unpacked(contents)?, surprises: assembly.surprises })
    }
}

impl Assembly<'_> {
    fn with_dependencies(&mut self, folder: &str, depth: usize) -> Result<Contents, LocalError> {
        if depth > MAX_DEPTH {
            return Err(archive::too_deep().into());
        }
        let mut contents = read_chart(self.source, folder, &mut self.room)?;
        let listed = Listed::of(&contents)?;
        if listed.dependencies.is_empty() && !matches!(self.resolver, Resolver::Flux) {
            return Ok(contents);
        }
        let loaded = without_ignored(contents.clone());
        let (lock, mut present) = (Lock::of(&loaded)?, subcharts(&loaded)?);
        let wanted = match self.resolver {
            Resolver::Helm => wanted_by_helm(&listed, lock.as_ref(), &present),
            Resolver::Flux => wanted_by_flux(&listed, lock.as_ref(), &present),
            Resolver::ArgoCd { .. } if lacking(&listed.dependencies, &present).is_empty() => Vec::new(),
            Resolver::ArgoCd { .. } => {
                let mut wanted = self.built(&listed, lock.as_ref())?;
                // The build replaces every archive that it can fetch, and leaves folders alone.
                present.retain(|subchart| {
                    let has_no_repository = |it: &Dependency| it.name == subchart.name && it.repository.is_empty();
                    let stays = !archive::is_subchart(&subchart.path) || wanted.iter().any(has_no_repository);
                    if !stays {
                        contents.remove(&subchart.path);
                    }
                    stays
                });
                wanted.retain(|dependency| !present.iter().any(|it| it.satisfies(dependency)));
                wanted
            }
        };
        // Flux adds them after it has read the folder, so a `*.tgz` in .helmignore does not hide them.
        if matches!(self.resolver, Resolver::Flux) && !wanted.is_empty() {
            contents = archive::as_packaged(loaded);
        }
        for dependency in &wanted {
            let subchart = self.fetch(dependency, folder, depth).map_err(|error| LocalError::of(dependency, error))?;
            let about = document(&subchart, "Chart.yaml")?;
            let text = |key| about.as_ref().map_or("", |about| about.text_at(&[key])).to_owned();
            let (name, version) = (text("name"), text("version"));
            let file_name = format!("{}-{version}.tgz", dependency.name).replace(['/', '\\', ':'], "-");
            let path = paths::child("charts", &file_name);
            // In an archive, its files are out of reach of the parent's .helmignore.
            contents.insert(path.clone(), archive::pack(&subchart)?);
            present.push(Subchart { path, name, version });
        }
        if depth == 0 {
            self.note_unmet(&listed, lock.as_ref(), &wanted, &present);
        }
        if matches!(self.resolver, Resolver::Flux) {
            unlist(&mut contents, listed.file, &lacking(&listed.dependencies, &present))?;
        }
        Ok(contents)
    }

    /// What `helm dependency build` fetches.
    fn built(&self, listed: &Listed, lock: Option<&Lock>) -> Result<Vec<Dependency>, LocalError> {
        let Some(lock) = lock else {
            if let Some(dependency) = listed.dependencies.iter().find(|dependency| dependency.version.is_empty()) {
                let reason = "it has no `version`, which Argo CD's `helm dependency build` needs";
                return Err(LocalError::of(dependency, ChartError::Refused(reason.to_owned())));
            }
            return Ok(listed.dependencies.clone());
        };
        let mut resolved = listed.dependencies.clone();
        // The digest covers the URL that a repository's name stood for, and the lock has that.
        for (dependency, locked) in resolved.iter_mut().zip(&lock.dependencies) {
            if dependency.repository_name().is_some() {
                dependency.repository.clone_from(&locked.repository);
            }
        }
        if lock.is_written_for(listed, &resolved) {
            return Ok(lock.dependencies.clone());
        }
        let is_locked = |wanted: &&Dependency| {
            let fits = |it: &Dependency| it.name == wanted.name && it.repository == wanted.repository;
            lock.dependencies.iter().any(|it| fits(it) && wanted.allows(&it.version))
        };
        let at_fault = resolved.iter().find(|wanted| !is_locked(wanted)).or(resolved.first());
        let reason = format!(
            "its {} is out of sync with its {}, so Argo CD's `helm dependency build` fails; run `helm dependency update`",
            lock.file, listed.file
        );
        Err(LocalError { error: ChartError::Refused(reason), dependency: at_fault.map(|it| it.name.clone()) })
    }

    fn fetch(&mut self, dependency: &Dependency, folder: &str, depth: usize) -> Result<Contents> {
        if let Some(path) = dependency.local_path() {
            let found = self.source.resolve(&self.source.join(folder, path)?)?;
            return self.local_dependency(dependency, &found.path, depth);
        }
        if dependency.repository.is_empty() {
            let reason = "it has no `repository`, and is not in charts/ in a version that fits";
            return Err(ChartError::Refused(reason.to_owned()));
        }
        let (repository, wanted) = (self.address(dependency)?, Wanted::Version(dependency.version.clone()));
        let name = dependency.name.clone();
        let pulled = self.charts.download(&RemoteChart { repository, name, wanted, is_insecure: false })?;
        pulled.values().try_for_each(|bytes| self.room.take(bytes.len() as u64))?;
        Ok(Contents::clone(&pulled))
    }

    fn local_dependency(&mut self, dependency: &Dependency, folder: &str, depth: usize) -> Result<Contents> {
        let contents = without_ignored(match self.resolver {
            Resolver::Helm => self.with_dependencies(folder, depth + 1).map_err(|it| it.error)?,
            Resolver::ArgoCd { .. } | Resolver::Flux => read_chart(self.source, folder, &mut self.room)?,
        });
        let shown = self.source.display(folder);
        let Some(about) = document(&contents, "Chart.yaml")? else {
            return Err(ChartError::Refused(format!("{shown} has no Chart.yaml")));
        };
        let version = about.text_at(&["version"]);
        if dependency.version.is_empty() && matches!(self.resolver, Resolver::Flux) {
            return Err(ChartError::Refused("it has no `version`, which Flux needs".to_owned()));
        }
        if !dependency.allows(version) {
            return Err(ChartError::Refused(format!(
                "{shown} has version {version}, and {} is asked for; change that in Chart.yaml, or renew a lock with \
                 `helm dependency update`",
                dependency.version
            )));
        }
        if !matches!(self.resolver, Resolver::Helm) {
            for inner in lacking(&Listed::of(&contents)?.dependencies, &subcharts(&contents)?) {
                let text = format!(
                    "{shown} is rendered without its own dependency {}, since {} fetches none for a `file://` \
                     dependency; commit it in {shown}/charts",
                    inner.name,
                    self.resolver.name()
                );
                self.surprises.push(Surprise { dependency: dependency.name.clone(), text });
            }
        }
        Ok(contents)
    }

    fn address(&self, dependency: &Dependency) -> Result<String> {
        let written = &dependency.repository;
        let Some(name) = dependency.repository_name() else { return Ok(written.clone()) };
        let known = match self.resolver {
            Resolver::Flux => {
                return Err(ChartError::Refused(format!("Flux needs a URL as its `repository`, and not `{written}`")));
            }
            _ if mirrored(&self.charts.options.mirrors, written).is_some() => return Ok(written.clone()),
            Resolver::ArgoCd { repositories } => repositories.get(name),
            Resolver::Helm => None,
        };
        known.or_else(|| self.charts.http.logins().repositories.get(name)).cloned().ok_or_else(|| {
            let remedy = "add it with `helm repo add`, or map it with --chart-mirror";
            ChartError::unavailable(format!("the address of the repository `{written}` is not known"), remedy)
        })
    }

    fn note_unmet(&mut self, listed: &Listed, lock: Option<&Lock>, fetched: &[Dependency], present: &[Subchart]) {
        for dependency in &listed.dependencies {
            if present.iter().any(|subchart| subchart.satisfies(dependency)) {
                continue;
            }
            let (name, asked) = (&dependency.name, &dependency.version);
            let is_fetched = fetched.iter().any(|it| it.name == *name);
            let text = match (present.iter().find(|it| it.name == *name), lock, self.resolver) {
                (Some(Subchart { version, path, .. }), ..) if !is_fetched => {
                    format!("the dependency {name} is rendered in version {version} from {path}, and not in {asked}")
                }
                (Some(Subchart { version, .. }), Some(Lock { file, .. }), Resolver::Flux) => {
                    format!("Flux follows {file}, so the dependency {name} has version {version}, and not {asked}")
                }
                (None, Some(Lock { file, .. }), Resolver::Flux) => {
                    format!("Flux follows {file}, so the dependency {name} is left out")
                }
                _ => continue,
            };
            let text = format!("{text}; run `helm dependency update`");
            self.surprises.push(Surprise { dependency: name.clone(), text });
        }
    }
}

impl Resolver {
    fn name(&self) -> &'static str {
        match self {
            Self::Helm => "helm",
            Self::ArgoCd { .. } => "Argo CD",
            Self::Flux => "Flux",
        }
    }
}

impl Subchart {
    fn satisfies(&self, dependency: &Dependency) -> bool {
        self.name == dependency.name && dependency.allows(&self.version)
    }
}

/// helm looks for a dependency by its name alone.
fn lacking(dependencies: &[Dependency], present: &[Subchart]) -> Vec<Dependency> {
    let is_lacking = |dependency: &&Dependency| present.iter().all(|subchart| subchart.name != dependency.name);
    dependencies.iter().filter(is_lacking).cloned().collect()
}

/// A pulled one has the version of the lock, unless that was written for another range.
fn wanted_by_helm(listed: &Listed, lock: Option<&Lock>, present: &[Subchart]) -> Vec<Dependency> {
    let mut wanted = lacking(&listed.dependencies, present);
    for dependency in wanted.iter_mut().filter(|dependency| dependency.local_path().is_none()) {
        let fits = |locked: &&Dependency| locked.name == dependency.name && dependency.allows(&locked.version);
        let Some(locked) = lock.and_then(|lock| lock.dependencies.iter().find(fits)) else { continue };
        dependency.version.clone_from(&locked.version);
        if dependency.repository_name().is_some() {
            dependency.repository.clone_from(&locked.repository);
        }
    }
    wanted
}

fn wanted_by_flux(listed: &Listed, lock: Option<&Lock>, present: &[Subchart]) -> Vec<Dependency> {
    let wanted = lock.map_or(&listed.dependencies, |lock| &lock.dependencies);
    // Flux counts before it compares names.
    if wanted.len() == present.len() { Vec::new() } else { lacking(wanted, present) }
}

/// helm-controller installs a chart that lacks a dependency, which `helm template` would refuse.
fn unlist(contents: &mut Contents, file: &str, left_out: &[Dependency]) -> Result<()> {
    if left_out.is_empty() {
        return Ok(());
    }
    let Some(mut root) = document(contents, file)? else { return Ok(()) };
    if let Some(entries) = root.get_mut("dependencies").and_then(|list| list.items_mut()) {
        entries.retain(|entry| left_out.iter().all(|dependency| dependency.name != entry.text_at(&["name"])));
    }
    contents.insert(file.to_owned(), yaml::emit(&root).into_bytes());
    Ok(())
}

fn subcharts(contents: &Contents) -> Result<Vec<Subchart>> {
    let all = archive::expanded(contents)?;
    let mut subcharts = Vec::new();
    for path in all.keys() {
        if let ["charts", folder, "Chart.yaml"] = path.split('/').collect::<Vec<_>>()[..]
            && !folder.starts_with(['_', '.'])
            && let Some(about) = document(&all, path)?
        {
            let [name, version] = ["name", "version"].map(|key| about.text_at(&[key]).to_owned());
            subcharts.push(Subchart { path: paths::parent(path).to_owned(), name, version });
        }
    }
    Ok(subcharts)
}

/// A fault in the list is the render's to report.
fn listed_in(source: &Source, folder: &str) -> Vec<Dependency> {
    let read = |name: &str| Some((name.to_owned(), source.read(&paths::child(folder, name)).ok()?.bytes().into()));
    let lists = LIST_FILES.into_iter().filter_map(read).collect();
    Listed::of(&lists).map(|listed| listed.dependencies).unwrap_or_default()
}

/// The names of the repositories that a chart's dependencies give in place of a URL.
pub fn named_repositories(source: &Source, folder: &str) -> Vec<String> {
    listed_in(source, folder).iter().filter_map(|it| it.repository_name().map(str::to_owned)).collect()
}

/// The folders of `source` that a chart reads: its own, and its `file://` dependencies at any depth.
pub fn chart_folders(source: &Source, folder: &str) -> Vec<String> {
    let mut folders = vec![folder.to_owned()];
    let mut next = 0;
    while let Some(folder) = folders.get(next).cloned() {
        next += 1;
        for dependency in listed_in(source, &folder) {
            let Some(path) = dependency.local_path().and_then(|path| source.join(&folder, path).ok()) else { continue };
            let path = source.resolve(&path).map_or(path, |found| found.path);
            if !folders.contains(&path) {
                folders.push(path);
            }
        }
    }
    folders
}
