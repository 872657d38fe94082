//! Finds, pulls and caches charts, and runs the real `helm template` on a copy.

mod archive;
mod chart;
mod complaint;
mod deciders;
mod dependencies;
mod error;
mod file_reads;
mod http;
mod index;
mod local;
mod logins;
mod mirror;
mod oci;
mod program;
mod pull;
mod questions;
mod repackaged;
mod schemas;
mod scratch;
mod setup;
mod store;
mod subject;
mod template;
#[cfg(test)]
mod tests;
mod versions;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use url::Url;

pub use chart::Chart;
pub use complaint::{Complaint, whole_words};
pub use dependencies::{LocalChart, LocalError, Resolver, Surprise, chart_folders, named_repositories};
pub use error::ChartError;
pub use file_reads::FileReads;
#[cfg(fuzzing)]
pub use index::Listing;
pub use logins::{LOGINS_VARIABLE, LoginSources};
pub use mirror::Mirror;
pub use program::HelmVersion;
pub use pull::{RemoteChart, Wanted};
pub use questions::{actions, calls};
pub use scratch::remove_scratch;
pub use subject::{Place, Subject, Violation};
pub use template::{Printed, Release};
pub use versions::Range;

use crate::source::{AllowedHosts, Cache, OnceMap};
use error::Result;

#[derive(Clone, Default)]
pub struct HelmOptions {
    pub command: String,
    /// What charts see, unless their release says otherwise.
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub cache: Arc<Cache>,
    /// For each run of helm, and each download.
    pub timeout: Duration,
    pub mirrors: Vec<Mirror>,
    pub hosts: AllowedHosts,
    pub logins: LoginSources,
}

/// Gets and renders the charts of one run. Equal requests are done once, whichever thread or side makes them.
#[derive(Default)]
pub struct Charts {
    options: HelmOptions,
    http: http::Http,
    setup: OnceLock<String>,
    indexes: OnceMap<Url, Result<Arc<index::Index>>>,
    /// The versions in each OCI repository.
    tags: OnceMap<Url, Result<Arc<[String]>>>,
    /// The documents that charts' schemas refer to.
    schemas: OnceMap<Url, Result<Arc<serde_json::Value>>>,
    /// By the chart's digest.
    offline: OnceMap<String, Result<Option<Arc<schemas::OfflineChart>>>>,
    pulled: OnceMap<RemoteChart, Result<Arc<archive::Contents>>>,
    /// By digest.
    unpacked: OnceMap<String, Result<Arc<Chart>>>,
    /// By the digest of their inputs. Any value may turn out to be a secret, so none is kept beyond the run.
    renders: OnceMap<String, Result<Arc<[u8]>>>,
    has_rendered: AtomicBool,
    version: OnceLock<Option<HelmVersion>>,
}

impl Charts {
    pub fn new(options: HelmOptions) -> Self {
        let http = http::Http::new(options.hosts.clone(), options.logins.clone(), options.timeout);
        Self { options, http, ..Self::default() }
    }
}
