//! Finds, pulls and caches charts, and runs the real `helm template` on a copy.

mod archive;
mod chart;
mod complaint;
mod error;
mod local;
mod pull;
mod questions;
mod scratch;
mod template;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use chart::Chart;
pub use complaint::whole_words;
pub use error::ChartError;
pub use local::chart_folders;
pub use pull::{RemoteChart, Wanted};
pub use questions::{actions, calls};
pub use scratch::remove_scratch;
pub use template::{Printed, Release};

use crate::source::{Cache, OnceMap};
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
}

/// Gets and renders the charts of one run. Equal requests are done once, whichever thread or side makes them.
#[derive(Default)]
pub struct Charts {
    options: HelmOptions,
    pulled: OnceMap<RemoteChart, Result<Arc<Chart>>>,
    /// By digest.
    unpacked: OnceMap<String, Result<Arc<Chart>>>,
    /// By the digest of their inputs.
    renders: OnceMap<String, Result<Arc<[u8]>>>,
    helm_version: OnceLock<Option<String>>,
}

impl Charts {
    pub fn new(options: HelmOptions) -> Self {
        Self { options, ..Self::default() }
    }
}
