//! Pulls from servers on loopback, and renders with a script for helm. `tests/reference` uses the real programs.
#![allow(clippy::unwrap_used)]

mod registries;
#[cfg(unix)]
mod renders;
mod repositories;
#[path = "../../../tests/reference/server.rs"]
mod server;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::archive::{self, Contents};
use super::{ChartError, Charts, HelmOptions, LoginSources, RemoteChart, Wanted};
use crate::source::{AllowedHosts, Cache};

/// `me:hunter2`.
const BASIC: &str = "Basic bWU6aHVudGVyMg==";

fn contents(files: &[(&str, &str)]) -> Contents {
    files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect()
}

fn packed(version: &str) -> Vec<u8> {
    archive::pack(&contents(&[("Chart.yaml", &format!("{{name: web, version: {version}}}"))])).unwrap()
}

fn options() -> HelmOptions {
    HelmOptions { timeout: Duration::from_secs(60), ..HelmOptions::default() }
}

fn cached_in(folder: &Path) -> HelmOptions {
    HelmOptions { cache: Arc::new(Cache::new(Some(folder.to_owned()), false)), ..options() }
}

fn logged_in(hosts: &[&str]) -> HelmOptions {
    let listed = hosts.iter().map(|host| format!("{host}=me:hunter2\n")).collect();
    HelmOptions { logins: LoginSources { listed, ..Default::default() }, ..options() }
}

/// Whether a chart is pulled, and its run leaves anything in the cache.
fn is_cached_after_pull(options: HelmOptions, repository: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let charts = Charts::new(HelmOptions { cache: cached_in(folder.path()).cache, ..options });
    assert_eq!(pull(&charts, repository, version("1.0.0")), "1.0.0");
    std::fs::read_dir(folder.path()).unwrap().next().is_some()
}

fn allowing(host: &str) -> HelmOptions {
    HelmOptions { hosts: AllowedHosts::new(vec![host.parse().unwrap()], Vec::new()), ..options() }
}

fn verdict(error: ChartError) -> String {
    let kind = match error {
        ChartError::Refused(_) | ChartError::Failed(_) => "refused",
        ChartError::Outage { .. } => "outage",
        _ => "unavailable",
    };
    assert!(!error.to_string().contains("hunter2"), "{error}");
    format!("{kind}: {error}")
}

/// The version of the chart `web` that was pulled, or whose fault it is that there is none.
fn pull(charts: &Charts, repository: &str, wanted: Wanted) -> String {
    let chart = RemoteChart { repository: repository.to_owned(), name: "web".to_owned(), wanted, is_insecure: false };
    charts.pull(&chart).map_or_else(verdict, |chart| chart.version.clone())
}

fn version(range: &str) -> Wanted {
    Wanted::Version(range.to_owned())
}
