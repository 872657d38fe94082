//! The flags of every command that renders.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;

use crate::helm::{Charts, HelmOptions, LOGINS_VARIABLE, LoginSources, Mirror};
use crate::render::Options;
use crate::source::{AllowedHosts, Cache, HostPattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum LoadRestrictor {
    /// A kustomization may read files only in and below its folder
    #[value(name = "LoadRestrictionsRootOnly")]
    RootOnly,
    /// It may read files from other folders
    #[value(name = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Rendering")]
#[command(group(clap::ArgGroup::new("downloads").args(["allow_remote", "enable_helm"]).multiple(true)))]
pub struct RenderArgs {
    /// Whether files outside a kustomization's folder are allowed, as in kustomize
    #[arg(long, value_enum, value_name = "MODE")]
    load_restrictor: Option<LoadRestrictor>,
    /// Run `helm template` for releases and helmCharts, and download the charts that are not in the repository
    #[arg(long)]
    enable_helm: bool,
    /// The helm program
    #[arg(long, value_name = "PATH", default_value = "helm")]
    helm_command: String,
    /// The Kubernetes version that charts see, unless they set their own [default: the cluster's, if it is stated]
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// An API version that charts see, unless they set their own
    #[arg(long, value_name = "API")]
    helm_api_versions: Vec<String>,
    /// Pull the charts whose address starts with PREFIX from URL instead; can be repeated
    #[arg(long, value_name = "PREFIX=URL")]
    chart_mirror: Vec<Mirror>,
    /// Logins for OCI registries, as `helm registry login` or `docker login` writes them [default: helm's]
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    registry_config: Option<PathBuf>,
    /// Logins for chart repositories, as `helm repo add` writes them [default: helm's]
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    repository_config: Option<PathBuf>,
    /// Download only from this host, `HOST:PORT` or `*.DOMAIN`, and from mirrors; can be repeated [default: any host, but with a base commit only the private ones that it names]
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<HostPattern>,
    /// Fetch the remote bases, files and git sources of Applications that are not in the cache
    #[arg(long)]
    allow_remote: bool,
    /// Fetch them, and charts, again even if they are, for refs and URLs that move
    #[arg(long, requires = "downloads")]
    refresh_remote: bool,
    /// Where fetched bases, files and charts are kept [default: patchlint in the user's cache folder]
    #[arg(long, value_name = "DIR", env = "PATCHLINT_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// The limit for each download, and each run of helm or git
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    fetch_timeout: u32,
}

impl RenderArgs {
    pub fn allows_foreign_files(&self) -> Option<bool> {
        self.load_restrictor.map(|mode| mode == LoadRestrictor::None)
    }

    pub fn options(&self) -> Options {
        // On macOS too this is `~/.cache`, as for other command-line tools.
        let user_cache = || etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir());
        let cache = self.cache_dir.clone().or_else(|| Some(user_cache()?.join("patchlint")));
        let cache = Arc::new(Cache::new(cache, self.refresh_remote));
        let timeout = Duration::from_secs(self.fetch_timeout.into());
        let mirrors = self.chart_mirror.iter().map(|mirror| mirror.host.clone());
        let hosts = AllowedHosts::new(self.allow_host.clone(), mirrors.collect());
        let mut helm = None;
        if self.enable_helm {
            helm = Some(Arc::new(Charts::new(HelmOptions {
                command: self.helm_command.clone(),
                kube_version: self.helm_kube_version.clone(),
                api_versions: self.helm_api_versions.clone(),
                cache: cache.clone(),
                timeout,
                mirrors: self.chart_mirror.clone(),
                hosts: hosts.clone(),
                logins: self.logins(),
            })));
        }
        Options {
            restrict_loading: false,
            helm,
            kubernetes_version: None,
            is_verbatim: false,
            allow_remote: self.allow_remote,
            hosts,
            cache,
            timeout,
        }
    }

    /// Passwords have no flag, since other users of a machine can read a command line.
    fn logins(&self) -> LoginSources {
        let file = |given: &Option<PathBuf>, variable: &str, name: &str| {
            given.clone().or_else(|| path_in(variable)).or_else(|| Some(helm_config_home()?.join(name)))
        };
        LoginSources {
            listed: std::env::var(LOGINS_VARIABLE).unwrap_or_default(),
            repository_config: file(&self.repository_config, "HELM_REPOSITORY_CONFIG", "repositories.yaml"),
            registry_config: file(&self.registry_config, "HELM_REGISTRY_CONFIG", "registry/config.json"),
        }
    }
}

fn existing_file(path: &str) -> std::io::Result<PathBuf> {
    std::fs::metadata(path).map(|_| path.into())
}

fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn helm_config_home() -> Option<PathBuf> {
    let usual = || {
        let folders = etcetera::choose_base_strategy().ok()?;
        let is_mac = cfg!(target_os = "macos");
        Some(if is_mac { folders.home_dir().join("Library/Preferences") } else { folders.config_dir() })
    };
    path_in("HELM_CONFIG_HOME").or_else(|| Some(path_in("XDG_CONFIG_HOME").or_else(usual)?.join("helm")))
}
