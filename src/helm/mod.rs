//! Finds, pulls and caches charts, and runs the real `helm template` on a copy.

mod complaint;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use complaint::whole_words;

use crate::source::process::{self, ProcessError};
use crate::source::{Cache, CacheError, Source, SourceError, paths};

const MAX_NESTED_LINKS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    pub command: String,
    /// What charts see, unless their release says otherwise.
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum HelmError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Cache(#[from] CacheError),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("helm failed: {0}")]
    Failed(String),
    #[error("its links to folders nest too deep")]
    NestedLinks,
    #[error("that is no chart's name")]
    BadName,
}

/// A chart in an HTTP or OCI repository.
pub struct RemoteChart<'a> {
    pub repository: &'a str,
    pub name: &'a str,
    /// Empty for the latest.
    pub version: &'a str,
    pub devel: bool,
}

/// What `helm template` is told. Empty settings are left to helm.
pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub name_template: &'a str,
    pub kube_version: &'a str,
    pub api_versions: Vec<String>,
    pub switches: &'a [&'static str],
    /// The contents of the values files; a later one wins.
    pub values: Vec<Vec<u8>>,
}

/// The helm program, with a scratch folder of its own.
pub struct Helm<'a> {
    options: &'a HelmOptions,
    timeout: Duration,
    scratch: tempfile::TempDir,
}

impl<'a> Helm<'a> {
    pub fn new(options: &'a HelmOptions, timeout: Duration) -> Result<Self, HelmError> {
        Ok(Self { options, timeout, scratch: tempfile::tempdir()? })
    }

    fn run(&self, arguments: &[String]) -> Result<Vec<u8>, HelmError> {
        let mut command = Command::new(&self.options.command);
        // A repository's `configHome` could hold plugins, so helm always gets an empty one.
        for variable in ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"] {
            command.env(variable, self.scratch.path().join(variable));
        }
        let output = process::run(command.args(arguments), b"", self.timeout)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr).replace(&*self.scratch.path().to_string_lossy(), "");
        Err(HelmError::Failed(said.lines().find(|line| line.starts_with("Error")).unwrap_or(said.trim()).to_owned()))
    }

    /// Copies a chart of the repository to where helm can read it.
    pub fn copy_chart(&self, source: &Source, folder: &str) -> Result<PathBuf, HelmError> {
        let copy = self.scratch.path().join("chart").join(paths::file_name(folder));
        copy_folder(source, folder, &copy, 0)?;
        Ok(copy)
    }

    /// The chart's folder in the cache.
    pub fn pull(&self, chart: &RemoteChart<'_>, cache: &Cache) -> Result<PathBuf, HelmError> {
        let RemoteChart { repository, name, version, devel } = *chart;
        let folder = cache.get_or_fill(&format!("chart {repository} {name} {version}"), |folder| {
            let mut arguments =
                vec!["pull".to_owned(), "--untar".to_owned(), format!("--untardir={}", folder.display())];
            if !version.is_empty() {
                arguments.push(format!("--version={version}"));
            }
            if devel {
                arguments.push("--devel".to_owned());
            }
            if repository.starts_with("oci://") {
                arguments.push(format!("{}/{name}", repository.trim_end_matches('/')));
            } else {
                arguments.extend([format!("--repo={repository}"), "--".to_owned(), name.to_owned()]);
            }
            self.run(&arguments).map(drop).map_err(|error| error.to_string())
        })?;
        let unpacked = paths::join("", paths::file_name(name)).filter(|name| !name.is_empty());
        Ok(folder.join(unpacked.ok_or(HelmError::BadName)?))
    }

    /// What `helm template` prints.
    pub fn template(&self, chart: &Path, release: &Release<'_>) -> Result<Vec<u8>, HelmError> {
        let kube_version = match release.kube_version {
            "" => self.options.kube_version.as_deref().unwrap_or_default(),
            own => own,
        };
        let apis = if release.api_versions.is_empty() { &self.options.api_versions } else { &release.api_versions };
        let mut settings = vec![
            ("namespace", release.namespace),
            ("name-template", release.name_template),
            ("kube-version", kube_version),
        ];
        settings.extend(apis.iter().map(|api| ("api-versions", api.as_str())));

        let mut arguments = vec!["template".to_owned()];
        for (name, value) in settings {
            if !value.is_empty() {
                arguments.push(format!("--{name}={value}"));
            }
        }
        arguments.extend(release.switches.iter().map(ToString::to_string));
        for (number, values) in release.values.iter().enumerate() {
            let path = self.scratch.path().join(format!("values-{number}.yaml"));
            std::fs::write(&path, values)?;
            arguments.push(format!("--values={}", path.display()));
        }
        let name = if release.name.is_empty() { ["--generate-name", "--"] } else { ["--", release.name] };
        arguments.extend(name.map(String::from));
        arguments.push(chart.display().to_string());
        self.run(&arguments).map_err(|error| match error {
            HelmError::Failed(said) => {
                let name = chart.file_name().unwrap_or_default().to_string_lossy();
                HelmError::Failed(complaint::without_values(&said, &release.values, &name))
            }
            other => other,
        })
    }
}

/// Reading through the source keeps links inside the repository, and works for a commit too.
fn copy_folder(source: &Source, folder: &str, to: &Path, links: usize) -> Result<(), HelmError> {
    if links > MAX_NESTED_LINKS {
        return Err(HelmError::NestedLinks);
    }
    for path in source.list(folder, false)? {
        let (found, copy) = (source.resolve(&path)?, to.join(paths::relative(&path, folder)));
        if found.is_folder {
            copy_folder(source, &found.path, &copy, links + 1)?;
        } else {
            std::fs::create_dir_all(copy.parent().unwrap_or(to))?;
            std::fs::write(&copy, source.read_resolved(&found)?.bytes())?;
        }
    }
    Ok(())
}
