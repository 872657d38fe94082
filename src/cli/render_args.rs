//! The flags of every command that renders.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;

use crate::helm::{Charts, HelmOptions};
use crate::render::Options;
use crate::source::Cache;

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
pub struct RenderArgs {
    /// Whether files outside a kustomization's folder are allowed, as in kustomize
    #[arg(long, value_enum, value_name = "MODE")]
    load_restrictor: Option<LoadRestrictor>,
    /// Run `helm template` for helmCharts, and download the charts that are not in the repository
    #[arg(long)]
    enable_helm: bool,
    /// The helm program
    #[arg(long, value_name = "PATH", default_value = "helm")]
    helm_command: String,
    /// The Kubernetes version that charts see, unless they set their own
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// An API version that charts see, unless they set their own
    #[arg(long, value_name = "API")]
    helm_api_versions: Vec<String>,
    /// Fetch remote bases and files that are not in the cache
    #[arg(long)]
    allow_remote: bool,
    /// Fetch them again even if they are, for refs and URLs that move
    #[arg(long, requires = "allow_remote")]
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
        let helm = self.enable_helm.then(|| {
            Arc::new(Charts::new(HelmOptions {
                command: self.helm_command.clone(),
                kube_version: self.helm_kube_version.clone(),
                api_versions: self.helm_api_versions.clone(),
                cache: cache.clone(),
                timeout,
            }))
        });
        Options { restrict_loading: false, helm, is_verbatim: false, allow_remote: self.allow_remote, cache, timeout }
    }
}
