//! HTTP for remote bases and files. Every host on the way is checked before it is contacted.

use std::time::Duration;

use http::header::LOCATION;
use reqwest::blocking::Response;
use url::Url;

use crate::source::{AllowedHosts, HostRefused};
use crate::text::root_cause;

const MAX_REDIRECTS: usize = 10;
/// What git asks a repository for first. It is the only request whose redirect git follows.
const REFS_PATH: &str = "/info/refs";
const REFS_QUERY: &str = "service=git-upload-pack";

pub enum HttpError {
    Refused(HostRefused),
    /// The cause, without the URL, which may hold a token.
    Failed(String),
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        Self::Failed(root_cause(&error.without_url()))
    }
}

/// The answer after redirects, with the URL that gave it. An answer such as 404 is no error here.
pub fn get(mut url: Url, hosts: &AllowedHosts, timeout: Duration) -> Result<(Url, Response), HttpError> {
    let client = hosts.client_builder().timeout(timeout).build()?;
    for _ in 0..=MAX_REDIRECTS {
        hosts.check(&url).map_err(HttpError::Refused)?;
        let response = client.get(url.clone()).send()?;
        let location = response.headers().get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
        match location {
            Some(next) if response.status().is_redirection() => url = with_login_of(&url, next),
            _ => return Ok((url, response)),
        }
    }
    Err(HttpError::Failed(format!("it redirects more than {MAX_REDIRECTS} times")))
}

/// A login in a URL follows a redirect only within its own origin.
fn with_login_of(earlier: &Url, mut next: Url) -> Url {
    if next.origin() == earlier.origin() && next.username().is_empty() {
        // These fail only for a URL without a host.
        let _ = next.set_username(earlier.username());
        let _ = next.set_password(earlier.password());
    }
    next
}

/// Where git finds a repository without following a redirect: GitLab sends `team/infra` on to `team/infra.git`.
pub fn repository_after_redirects(
    repository: Url,
    hosts: &AllowedHosts,
    timeout: Duration,
) -> Result<Url, HostRefused> {
    let mut refs = repository.clone();
    refs.set_path(&format!("{}{REFS_PATH}", repository.path().trim_end_matches('/')));
    refs.set_query(Some(REFS_QUERY));
    let mut moved = match get(refs, hosts, timeout) {
        Ok((moved, _)) => moved,
        Err(HttpError::Refused(refused)) => return Err(refused),
        // git has its own settings for proxies and certificates, so it may get through.
        Err(HttpError::Failed(_)) => return Ok(repository),
    };
    let Some(path) = moved.path().strip_suffix(REFS_PATH).map(str::to_owned) else { return Ok(repository) };
    moved.set_path(&path);
    moved.set_query(None);
    Ok(moved)
}
