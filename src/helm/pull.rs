//! Charts in HTTP and OCI repositories.

use std::sync::Arc;

use super::error::{ChartError, Result};
use super::{Chart, Charts};
use crate::source::Source;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// Exact or a semver range. Empty for the latest.
    Version(String),
    /// Of an OCI artifact.
    Tag(String),
    Digest(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RemoteChart {
    /// `https://host/path` or `oci://host/path`.
    pub repository: String,
    /// Empty if an OCI URL names the chart itself.
    pub name: String,
    pub wanted: Wanted,
    /// OCI without TLS.
    pub is_insecure: bool,
}

impl Charts {
    pub fn pull(&self, chart: &RemoteChart) -> Result<Arc<Chart>> {
        self.pulled.get_or_init(chart, || {
            let RemoteChart { repository, name, wanted, is_insecure } = chart;
            let folder = self.options.cache.get_or_fill(&format!("{chart:?}"), |folder| {
                let mut arguments = vec!["pull".to_owned(), format!("--destination={}", folder.display())];
                let mut address =
                    format!("{}/{name}", repository.trim_end_matches('/')).trim_end_matches('/').to_owned();
                match wanted {
                    Wanted::Version(version) => arguments.push(format!("--version={version}")),
                    Wanted::Tag(tag) => address += &format!(":{tag}"),
                    Wanted::Digest(digest) => address += &format!("@{digest}"),
                }
                arguments.extend(is_insecure.then(|| "--plain-http".to_owned()));
                if repository.starts_with("oci://") {
                    arguments.push(address);
                } else {
                    arguments.extend([format!("--repo={repository}"), "--".to_owned(), name.to_owned()]);
                }
                self.run(&arguments, folder, None).map(drop).map_err(|error| error.to_string())
            });
            let folder = folder.map_err(|error| ChartError::Refused(error.to_string()))?;
            let source = Source::on_disk(folder, "", Arc::default());
            let archive = source
                .list("", false)?
                .into_iter()
                .find(|path| super::archive::is_subchart(&format!("charts/{path}")) && !path.contains('/'));
            self.local_as_it_is(&source, &archive.unwrap_or_default())
        })
    }
}
