//! Where a remote chart comes from: the cache, a mirror, a chart repository or an OCI registry.

use std::sync::Arc;

use regex::Regex;
use url::Url;

use super::archive::{self, Contents, Room};
use super::error::{ChartError, Result};
use super::mirror::mirrored;
use super::versions::{self, Range};
use super::{Chart, Charts, http};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// Exact or a semver range. Empty for the latest.
    Version(String),
    /// Of an OCI artifact.
    Tag(String),
    Digest(String),
    /// What an Argo CD `oci://` source names: a digest, a tag, or else a range. The artifact need not be a chart.
    Revision(String),
    /// The highest tag in a range, among those that a regular expression finds. That may be empty.
    Semver {
        range: String,
        filter: String,
    },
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

impl Wanted {
    pub(super) fn exact_version(&self) -> Option<String> {
        let version = match self {
            Self::Version(version) | Self::Semver { range: version, .. } => version.clone(),
            Self::Tag(tag) | Self::Revision(tag) => tag.replace('_', "+"),
            Self::Digest(_) => return None,
        };
        versions::is_exact(&version).then_some(version)
    }

    pub(super) fn digest(&self) -> Option<&str> {
        match self {
            Self::Digest(digest) => Some(digest),
            Self::Revision(digest) if digest.starts_with("sha256:") => Some(digest),
            _ => None,
        }
    }

    /// Whether a chart repository can have it.
    pub(super) fn is_version_or_range(&self) -> bool {
        match self {
            Self::Version(_) | Self::Semver { .. } => true,
            Self::Revision(revision) if Range::parse(revision).is_ok() => true,
            Self::Tag(_) | Self::Digest(_) | Self::Revision(_) => self.exact_version().is_some(),
        }
    }

    /// Ranges and tags such as `latest` move, so each run asks about them anew.
    pub fn is_pinned(&self) -> bool {
        self.digest().is_some() || self.exact_version().is_some()
    }

    /// One of the versions that `place` lists.
    pub(super) fn choose<'a>(&self, place: &str, listed: &[&'a str]) -> Result<&'a str> {
        let mut listed = listed.to_vec();
        let range = match self {
            Self::Version(range) | Self::Digest(range) => range.clone(),
            Self::Tag(tag) | Self::Revision(tag) => tag.replace('_', "+"),
            Self::Semver { range, filter } => {
                let broken = |_| ChartError::Refused(format!("`{filter}` is no regular expression"));
                let filter = Regex::new(filter).map_err(broken)?;
                listed.retain(|version| filter.is_match(&version.replace('+', "_")));
                range.clone()
            }
        };
        Range::parse(&range)?.best(&listed).ok_or_else(|| versions::lacking(place, &range, &listed))
    }
}

enum Place {
    Repository { url: Url, name: String },
    Registry { url: Url, is_insecure: bool },
}

impl Charts {
    /// As helm reads its archive.
    pub fn pull(&self, chart: &RemoteChart) -> Result<Arc<Chart>> {
        self.unpacked(archive::as_packaged(Contents::clone(&*self.download(chart)?)))
    }

    /// As helm reads the folder that kustomize unpacks it into, with its .helmignore in force.
    pub fn pull_as_folder(&self, chart: &RemoteChart) -> Result<Arc<Chart>> {
        self.unpacked(Contents::clone(&*self.download(chart)?))
    }

    pub(super) fn download(&self, chart: &RemoteChart) -> Result<Arc<Contents>> {
        self.pulled.get_or_init(chart, || {
            let place = self.place(chart)?;
            let mut wanted = chart.wanted.clone();
            let address = match &place {
                Place::Repository { url, name } => format!("{url} {name}"),
                Place::Registry { url, .. } => url.to_string(),
            };
            // In a chart repository 1.0.0 also finds v1.0.0, and so it must in the registry that mirrors one.
            if let (Place::Registry { .. }, Wanted::Version(range)) = (&place, &wanted)
                && !chart.repository.starts_with("oci://")
            {
                wanted = Wanted::Semver { range: range.clone(), filter: String::new() };
            }
            let pin = wanted.is_pinned().then(|| format!("{address} {wanted:?}"));
            if let Some(archive) = pin.as_ref().and_then(|pin| self.pinned_archive(pin)) {
                return Ok(Arc::new(archive::unpack(&archive, &mut Room::default())?));
            }
            let download = match &place {
                Place::Repository { url, name } => self.archive_in_repository(url, name, &wanted)?,
                Place::Registry { url, is_insecure } => self.archive_in_registry(url, *is_insecure, &wanted)?,
            };
            let contents = archive::unpack(&download.archive, &mut Room::default())?;
            self.store_archive(&download, pin.as_deref());
            Ok(Arc::new(contents))
        })
    }

    fn place(&self, chart: &RemoteChart) -> Result<Place> {
        let written = format!("{}/{}", chart.repository.trim_end_matches('/'), chart.name);
        let written = written.trim_end_matches('/');
        let name = match written.rsplit_once('/') {
            Some((_, last)) if written.starts_with("oci://") => last,
            _ => &chart.name,
        };
        let mirror = mirrored(&self.options.mirrors, written);
        let address = mirror.as_deref().unwrap_or(written);
        // A broken URL is not quoted, since nothing says where a password in it ends.
        let parse = |address| {
            Url::parse(address).map_err(|cause| ChartError::Refused(format!("its repository's URL is broken: {cause}")))
        };
        match address.split_once("://") {
            Some(("oci", _)) => {
                Ok(Place::Registry { url: parse(address)?, is_insecure: chart.is_insecure && mirror.is_none() })
            }
            Some(("http" | "https", _)) => {
                let repository = address.strip_suffix(&format!("/{name}")).unwrap_or(address);
                Ok(Place::Repository { url: parse(repository)?, name: name.to_owned() })
            }
            _ => Err(http::unknown_scheme()),
        }
    }
}
