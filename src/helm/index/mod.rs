//! Chart repositories: an index.yaml, and the archives that it lists.

mod listing;

use std::sync::Arc;

use url::Url;

use super::archive::{self, MAX_PACKED_MIB, Room};
use super::chart::document;
use super::error::{ChartError, Result};
use super::http::{Request, TRY_LATER, has_credentials, shown};
use super::mirror::mirrored;
use super::store::{Download, Sha256Digest};
use super::{Charts, Wanted};
pub use listing::Listing;

/// It is never in memory as a whole.
const MAX_INDEX_MIB: u64 = 1024;

pub struct Index {
    listing: Listing,
    /// Then its archives are private too, even if their URLs are signed and need no login of their own.
    used_login: bool,
}

impl Charts {
    pub(super) fn archive_in_repository(&self, repository: &Url, name: &str, wanted: &Wanted) -> Result<Download> {
        if !wanted.is_version_or_range() {
            let reason = format!("{} lists charts by version, not by OCI tag or digest", shown(repository));
            return Err(ChartError::unavailable(reason, "name an oci:// mirror for this chart"));
        }
        let index = self.indexes.get_or_init(repository, || self.index(repository))?;
        let Some(entries) = index.listing.entries(name)? else {
            return Err(ChartError::Refused(format!("{} has no chart {name}", shown(repository))));
        };
        let listed: Vec<_> = entries.iter().filter_map(|entry| entry.version.as_deref()).collect();
        let place = format!("{name} in {}", shown(repository));
        let version = wanted.choose(&place, &listed)?;
        let entry = entries.iter().find(|entry| entry.version.as_deref() == Some(version));
        let Some((entry, address)) = entry.and_then(|entry| Some((entry, entry.urls.as_ref()?.first()?))) else {
            return Err(ChartError::Refused(format!("{place} has no archive of version {version}")));
        };
        let address = mirrored(&self.options.mirrors, address).unwrap_or_else(|| address.clone());
        let url = below(repository, &address)?;
        let mut download = if url.scheme() == "oci" {
            self.archive_in_listed_registry(url, version)?
        } else {
            self.archive_at(&url, version, entry.digest.as_deref().and_then(Sha256Digest::parse))?
        };
        download.used_login |= index.used_login;
        Ok(download)
    }

    fn archive_at(&self, url: &Url, version: &str, digest: Option<Sha256Digest>) -> Result<Download> {
        if let Some(archive) = digest.as_ref().and_then(|digest| self.stored_archive(digest)) {
            return Ok(Download { archive, used_login: false });
        }
        let response = self.http.get_with_login(Request::new(url, MAX_PACKED_MIB))?;
        if response.is_missing() {
            return Err(ChartError::Refused(format!("{} is in the index, but does not exist", shown(url))));
        }
        let response = self.http.successful(response)?;
        // helm checks no digest, so an index may keep the old one of a version that was published again.
        if let Some(digest) = digest
            && !holds_version(&response.body, version)
        {
            digest.verify(&response.body, url)?;
        }
        Ok(Download { archive: response.body, used_login: response.used_login || has_credentials(url) })
    }

    /// An index may point into an OCI registry. Its digest may then be of anything, so the manifest's counts.
    fn archive_in_listed_registry(&self, mut url: Url, version: &str) -> Result<Download> {
        let path = url.path().to_owned();
        let (name, wanted) = match (path.split_once('@'), path.rsplit_once(':')) {
            (Some((name, digest)), _) => (name.split(':').next().unwrap_or(name), Wanted::Digest(digest.to_owned())),
            (None, Some((name, tag))) => (name, Wanted::Tag(tag.to_owned())),
            (None, None) => (path.as_str(), Wanted::Tag(version.to_owned())),
        };
        url.set_path(name);
        self.archive_in_registry(&url, false, &wanted)
    }

    fn index(&self, repository: &Url) -> Result<Arc<Index>> {
        let url = below(repository, "index.yaml")?;
        let text = tempfile::tempfile()?;
        let request = Request { takes_gzip: true, into_file: Some(&text), ..Request::new(&url, MAX_INDEX_MIB) };
        let response = self.http.get_with_login(request)?;
        if response.is_missing() {
            // Some hosts hide a private repository in this way, so it proves no fault.
            let remedy = "check the repository's address, and whether it needs a login";
            return Err(ChartError::unavailable(format!("{} was not found", shown(&url)), remedy));
        }
        let used_login = response.used_login || has_credentials(&url);
        self.http.successful(response)?;
        match Listing::read(text)? {
            Some(listing) => Ok(Arc::new(Index { listing, used_login })),
            None => Err(ChartError::unavailable(format!("{} is no index of charts", shown(&url)), TRY_LATER)),
        }
    }
}

fn holds_version(archive: &[u8], version: &str) -> bool {
    let about = archive::unpack(archive, &mut Room::default()).and_then(|contents| document(&contents, "Chart.yaml"));
    matches!(about, Ok(Some(about)) if about.text_at(&["version"]) == version)
}

/// A relative address keeps the repository's query, which may be its token.
fn below(repository: &Url, address: &str) -> Result<Url> {
    let mut folder = repository.clone();
    folder.set_path(&format!("{}/", repository.path().trim_end_matches('/')));
    let Ok(mut url) = folder.join(address) else {
        return Err(ChartError::unavailable(format!("{} lists a broken URL", shown(repository)), TRY_LATER));
    };
    if Url::parse(address).is_err() && url.origin() == repository.origin() && url.query().is_none() {
        url.set_query(repository.query());
    }
    Ok(url)
}
