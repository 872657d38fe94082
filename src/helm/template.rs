//! Runs `helm template`.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::chart::{Chart, Steadiness, digest_of};
use super::error::{ChartError, Result};
use super::{Charts, Complaint, archive, scratch};
use crate::schema::Version;
use crate::source::process::{self, ProcessError};

const MAX_OUTPUT_MIB: u64 = 64;

/// What `helm template` is told. Empty settings are left to helm.
#[derive(Clone, Default)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub name_template: String,
    pub kube_version: String,
    /// The version that is stated for its cluster. Its own `kube_version` wins, and so does that of the options.
    pub cluster_version: Option<Version>,
    pub api_versions: Vec<String>,
    /// Such as `--include-crds`.
    pub switches: Vec<&'static str>,
    /// The contents of the values files; a later one wins.
    pub values: Vec<Vec<u8>>,
    /// `--set` or `--set-string`, with its `name=value`.
    pub set: Vec<(&'static str, String)>,
    /// For `--set-file`: a value's name, and its content.
    pub set_files: Vec<(String, Vec<u8>)>,
    /// Takes the place of the chart's own values.yaml.
    pub defaults: Option<Vec<u8>>,
}

pub struct Printed {
    pub output: Vec<u8>,
    /// A second run, which shows what is random or depends on the time.
    pub again: Option<Vec<u8>>,
}

impl Charts {
    /// `wants_second` asks for a second run, if the chart or its values name a random, certificate or time function.
    pub fn template(&self, chart: &Chart, release: &Release, wants_second: bool) -> Result<Printed> {
        let given: Vec<_> = release.files().map(String::from_utf8_lossy).collect();
        let given = given.iter().map(AsRef::as_ref).chain(release.set.iter().map(|(_, setting)| setting.as_str()));
        let steadiness = [chart.steadiness(), Steadiness::of(given)];
        let reads_clock = steadiness.contains(&Steadiness::ReadsClock);
        let output = self.render(chart, release, false, reads_clock)?.to_vec();
        let mut again = None;
        if wants_second && steadiness != [Steadiness::Steady; 2] {
            again = Some(self.render(chart, release, true, reads_clock)?.to_vec());
        }
        Ok(Printed { output, again })
    }

    fn render(&self, chart: &Chart, release: &Release, is_second: bool, reads_clock: bool) -> Result<Arc<[u8]>> {
        let settings = self.settings(release);
        let names: Vec<_> = release.set_files.iter().map(|(name, _)| name).collect();
        let shape = (&chart.digest, &release.name, &settings, names, release.defaults.is_some(), is_second);
        let key = digest_of([format!("{shape:?}").as_bytes()].into_iter().chain(release.files()));
        self.renders.get_or_init(&key, || {
            let zone = if is_second && reads_clock { Some(wait_for_another_time()) } else { None };
            Ok(self.run_template(chart, release, settings, zone)?.into())
        })
    }

    fn settings(&self, release: &Release) -> Vec<String> {
        let of_cluster = release.cluster_version.map(|version| format!("{version}.0"));
        let kube_version = match release.kube_version.as_str() {
            "" => self.options.kube_version.as_deref().or(of_cluster.as_deref()).unwrap_or_default(),
            own => own,
        };
        let apis = if release.api_versions.is_empty() { &self.options.api_versions } else { &release.api_versions };
        let mut settings = vec![
            ("--namespace", release.namespace.as_str()),
            ("--name-template", &release.name_template),
            ("--kube-version", kube_version),
        ];
        settings.extend(apis.iter().map(|api| ("--api-versions", api.as_str())));
        settings.extend(release.set.iter().map(|(flag, setting)| (*flag, setting.as_str())));
        let given = settings.iter().filter(|(_, value)| !value.is_empty());
        let switches = release.switches.iter().map(ToString::to_string);
        given.map(|(flag, value)| format!("{flag}={value}")).chain(switches).collect()
    }

    fn run_template(
        &self,
        chart: &Chart,
        release: &Release,
        settings: Vec<String>,
        zone: Option<&str>,
    ) -> Result<Vec<u8>> {
        let scratch = scratch::short_lived_folder()?;
        let file = |name: String, content: &[u8]| {
            let path = scratch.path().join(name);
            scratch::write(&path, content).map(|()| path.display().to_string())
        };
        let mut arguments = [vec!["template".to_owned()], settings].concat();
        for (number, values) in release.values.iter().enumerate() {
            arguments.push(format!("--values={}", file(format!("values-{number}.yaml"), values)?));
        }
        for (number, (name, content)) in release.set_files.iter().enumerate() {
            // helm would take the rest of such a name for the path of a file to read.
            if name.replace("\\\\", "").replace("\\=", "").contains('=') {
                return Err(ChartError::Refused("the name of a file parameter must not hold `=`".to_owned()));
            }
            let path = file(format!("file-{number}"), content)?.replace('\\', "/");
            arguments.push(format!("--set-file={name}={path}"));
        }
        let skips_schemas = release.switches.contains(&"--skip-schema-validation");
        let offline = if skips_schemas { None } else { self.with_local_schemas(chart)? };
        let mut folder = offline.as_ref().map_or(&chart.folder, |offline| &offline.folder).clone();
        if let Some(defaults) = &release.defaults {
            folder = scratch.path().join("chart");
            archive::write(offline.as_ref().map_or(&chart.contents, |offline| &offline.contents), &folder)?;
            scratch::write(&folder.join("values.yaml"), defaults)?;
        }
        let name = if release.name.is_empty() { ["--generate-name", "--"] } else { ["--", &release.name] };
        arguments.extend(name.map(String::from));
        arguments.push(folder.display().to_string());
        let printed = self.run(&arguments, scratch.path(), zone);
        if matches!(printed, Ok(_) | Err(ChartError::Refused(_))) {
            self.has_rendered.store(true, Ordering::Relaxed);
        }
        printed.map_err(|error| match error {
            ChartError::Refused(said) => {
                if let Some(cause) = offline.as_ref().and_then(|offline| offline.cause_of(&said)) {
                    return cause;
                }
                let said = said.replace(&*folder.to_string_lossy(), &chart.name);
                let said = said.replace(&*scratch.path().to_string_lossy(), "");
                ChartError::Failed(Complaint::new(&said, release, &chart.name))
            }
            other => other,
        })
    }

    pub(super) fn run(&self, arguments: &[String], scratch: &Path, zone: Option<&str>) -> Result<Vec<u8>> {
        let mut command = Command::new(&self.options.command);
        // A repository's `configHome` could hold plugins, so helm always gets an empty one.
        for variable in ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"] {
            command.env(variable, scratch.join(variable));
        }
        command.envs(zone.map(|zone| ("TZ", zone))).args(arguments);
        match process::run_limited(process::in_own_group(&mut command), b"", self.options.timeout, MAX_OUTPUT_MIB) {
            Ok(output) if output.status.success() => Ok(output.stdout),
            Ok(output) if output.status.code().is_none() => {
                Err(ChartError::unavailable(format!("helm was stopped ({})", output.status), "run the check again"))
            }
            Ok(output) => {
                let said = String::from_utf8_lossy(&output.stderr);
                let lines = said.lines().skip_while(|line| !line.starts_with("Error")).collect::<Vec<_>>().join("\n");
                Err(ChartError::Refused(format!("helm failed: {}", if lines.is_empty() { &*said } else { &lines })))
            }
            Err(error @ ProcessError::TooLong { .. }) => Err(ChartError::Refused(error.to_string())),
            Err(error @ ProcessError::TimedOut { .. }) => Err(ChartError::unavailable(error, "raise --fetch-timeout")),
            Err(error @ ProcessError::Start { .. }) => Err(ChartError::outage(
                error,
                "install helm, name it with --helm-command, or give the Action `helm-version`",
            )),
        }
    }
}

/// Waits for the next second, and gives a time zone in which it is another day, since a chart may print either.
fn wait_for_another_time() -> &'static str {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    std::thread::sleep(Duration::from_secs(1) - Duration::from_nanos(now.subsec_nanos().into()));
    if now.as_secs() % 86_400 < 43_200 { "Etc/GMT+12" } else { "Etc/GMT-14" }
}

impl Release {
    /// The content of every file that helm is given.
    fn files(&self) -> impl Iterator<Item = &[u8]> {
        let set_files = self.set_files.iter().map(|(_, content)| content);
        self.defaults.iter().chain(&self.values).chain(set_files).map(Vec::as_slice)
    }
}
