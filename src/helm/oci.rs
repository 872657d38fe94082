//! Charts in OCI registries.

use std::sync::{Arc, LazyLock};

use http::{StatusCode, header};
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::archive::MAX_PACKED_MIB;
use super::error::{ChartError, Result};
use super::http::{Http, Request, Response, TRY_LATER, shown};
use super::logins::is_loopback;
use super::store::{Download, Sha256Digest};
use super::versions::{self, Range};
use super::{Charts, Wanted};
use crate::source::host_and_port;

const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
/// A registry answers 404 for a manifest of a type that is not accepted, so indexes are asked for too.
const MANIFESTS: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json";
/// For a manifest, a token, or a page of tags.
const MAX_JSON_MIB: u64 = 4;
const MAX_TAG_PAGES: usize = 200;
const MAX_INDEXED_MANIFESTS: usize = 16;

#[derive(Deserialize)]
struct Manifest {
    layers: Option<Vec<Layer>>,
    /// Those that it lists, if it is an image index.
    manifests: Option<Vec<Indexed>>,
}

#[derive(Deserialize)]
struct Indexed {
    digest: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

impl Layer {
    fn is_chart(&self) -> bool {
        self.media_type == CHART_LAYER
    }
}

#[derive(Deserialize)]
struct TagPage {
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Grant {
    token: Option<String>,
    access_token: Option<String>,
}

/// One repository of a registry, and what it has let us in with.
struct Repository<'a> {
    http: &'a Http,
    /// `https://host/v2/name/`.
    api: Url,
    name: String,
    /// Its `oci://` address, for messages.
    shown: String,
    authorization: Option<String>,
    /// As opposed to a token that anyone gets.
    used_login: bool,
}

impl Charts {
    /// `address` ends with the chart's name.
    pub(super) fn archive_in_registry(&self, address: &Url, is_insecure: bool, wanted: &Wanted) -> Result<Download> {
        let mut repository = Repository::new(&self.http, address, is_insecure)?;
        let manifest = match wanted {
            Wanted::Digest(digest) | Wanted::Revision(digest) if wanted.digest().is_some() => {
                repository.manifest_with(digest)?
            }
            Wanted::Revision(tag) if versions::is_version(tag) || Range::parse(tag).is_err() => {
                self.tagged(&mut repository, tag)?
            }
            Wanted::Tag(tag) => self.tagged(&mut repository, tag)?,
            // As in helm, a whole version is a tag, so a registry need not list its tags.
            Wanted::Version(version) if versions::is_exact(version) => self.tagged(&mut repository, version)?,
            _ => {
                let listed = self.versions_in(&mut repository)?;
                let listed: Vec<_> = listed.iter().map(String::as_str).collect();
                let version = wanted.choose(&repository.shown, &listed)?;
                self.tagged(&mut repository, version)?
            }
        };
        let layers = repository.layers_of(manifest)?;
        if matches!(wanted, Wanted::Revision(_)) && !layers.iter().any(Layer::is_chart) {
            let reason = format!("the artifact in {} is no packaged chart", repository.shown);
            return Err(ChartError::unavailable(
                reason,
                "if it is made from this repository, list it in `repositories`",
            ));
        }
        let is_archive = |layer: &&Layer| ["tar+gzip", "tar.gzip"].iter().any(|end| layer.media_type.ends_with(end));
        let layer = layers.iter().find(|layer| layer.is_chart()).or(layers.iter().find(is_archive));
        let Some(digest) = layer.and_then(|layer| Sha256Digest::parse(&layer.digest)) else {
            return Err(ChartError::Refused(format!("the artifact in {} holds no chart", repository.shown)));
        };
        if let Some(archive) = self.stored_archive(&digest) {
            return Ok(Download { archive, used_login: repository.used_login });
        }
        let url = repository.url(&format!("blobs/sha256:{digest}"));
        let archive = self.http.successful(repository.get(&url, "*/*", MAX_PACKED_MIB)?)?.body;
        digest.verify(&archive, &url)?;
        Ok(Download { archive, used_login: repository.used_login })
    }

    fn tagged(&self, repository: &mut Repository, version: &str) -> Result<Manifest> {
        // A tag cannot hold `+`, so helm writes `_` for it.
        let tag = version.replace('+', "_");
        if !is_name(&tag) {
            return Err(ChartError::Refused(format!("`{version}` is no OCI tag")));
        }
        let response = repository.get(&repository.url(&format!("manifests/{tag}")), MANIFESTS, MAX_JSON_MIB)?;
        if !response.is_missing() {
            return json(&self.http.successful(response)?);
        }
        let listed = match self.versions_in(repository) {
            Err(no_chart @ ChartError::Refused(_)) => return Err(no_chart),
            listed => listed.unwrap_or_default(),
        };
        Err(versions::lacking(&repository.shown, version, &Vec::from_iter(listed.iter().map(String::as_str))))
    }

    fn versions_in(&self, repository: &mut Repository) -> Result<Arc<[String]>> {
        self.tags.get_or_init(&repository.api.clone(), || {
            let tags = repository.tags()?.into_iter().map(|tag| tag.replace('_', "+"));
            Ok(tags.filter(|tag| versions::is_exact(tag)).collect())
        })
    }
}

impl<'a> Repository<'a> {
    fn new(http: &'a Http, address: &Url, is_insecure: bool) -> Result<Self> {
        let broken = || ChartError::Refused(format!("{} is no address of an OCI repository", shown(address)));
        let name = address.path().trim_matches('/').to_owned();
        if !name.split('/').all(is_name) {
            return Err(broken());
        }
        let host = match host_and_port(address).as_str() {
            "docker.io" | "index.docker.io" => "registry-1.docker.io".to_owned(),
            host => host.to_owned(),
        };
        let api = |scheme| Url::parse(&format!("{scheme}://{host}/v2/{name}/")).map_err(|_| broken());
        let api = api(if is_insecure || is_loopback(&api("https")?) { "http" } else { "https" })?;
        Ok(Self { http, api, name, shown: shown(address), authorization: None, used_login: false })
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.api.clone();
        url.set_path(&format!("{}{path}", self.api.path()));
        url
    }

    fn manifest_with(&mut self, digest: &str) -> Result<Manifest> {
        let Some(digest) = Sha256Digest::parse(digest) else {
            return Err(ChartError::Refused(format!("`{digest}` is no SHA-256 digest")));
        };
        let url = self.url(&format!("manifests/sha256:{digest}"));
        let response = self.get(&url, MANIFESTS, MAX_JSON_MIB)?;
        if response.is_missing() {
            return Err(ChartError::Refused(format!("{} has no artifact sha256:{digest}", self.shown)));
        }
        let response = self.http.successful(response)?;
        digest.verify(&response.body, &url)?;
        json(&response)
    }

    /// An image index may list images and attestations beside the chart.
    fn layers_of(&mut self, manifest: Manifest) -> Result<Vec<Layer>> {
        for indexed in manifest.manifests.iter().flatten().take(MAX_INDEXED_MANIFESTS) {
            let layers = self.manifest_with(&indexed.digest)?.layers.unwrap_or_default();
            if layers.iter().any(Layer::is_chart) {
                return Ok(layers);
            }
        }
        Ok(manifest.layers.unwrap_or_default())
    }

    fn tags(&mut self) -> Result<Vec<String>> {
        let (mut url, mut tags) = (self.url("tags/list"), Vec::new());
        for _ in 0..MAX_TAG_PAGES {
            let response = self.get(&url, "application/json", MAX_JSON_MIB)?;
            if response.is_missing() {
                return Err(ChartError::Refused(format!("there is no chart {}", self.shown)));
            }
            let response = self.http.successful(response)?;
            tags.extend(json::<TagPage>(&response)?.tags.unwrap_or_default());
            match next_page(&response) {
                Some(next) => url = next,
                None => return Ok(tags),
            }
        }
        let reason = format!("{} has more than {MAX_TAG_PAGES} pages of tags", self.shown);
        Err(ChartError::unavailable(reason, "name one version instead of a range"))
    }

    /// Answers the registry's challenge, if it makes one.
    fn get(&mut self, url: &Url, accept: &str, max_mib: u64) -> Result<Response> {
        let request = Request { accept, ..Request::new(url, max_mib) };
        if url.origin() != self.api.origin() {
            return self.http.get(request);
        }
        let response = self.http.get(Request { authorization: self.authorization.as_deref(), ..request })?;
        if response.status != StatusCode::UNAUTHORIZED || response.url.origin() != url.origin() {
            return Ok(response);
        }
        let mut challenges = response.headers.get_all(header::WWW_AUTHENTICATE).iter().flat_map(|it| it.to_str());
        self.authorization = match challenges.find(|challenge| challenge.to_ascii_lowercase().starts_with("bearer ")) {
            Some(challenge) => Some(self.token(challenge)?),
            None => {
                self.used_login = true;
                self.http.logins().basic(url)
            }
        };
        match self.authorization.as_deref() {
            None => Ok(response),
            authorization => self.http.get(Request { authorization, ..request }),
        }
    }

    /// The registry chooses the host that grants tokens, so that host gets only a login of its own.
    fn token(&mut self, challenge: &str) -> Result<String> {
        let unusable = || ChartError::unavailable(format!("{} grants no token", host_and_port(&self.api)), TRY_LATER);
        let mut url = parameter(challenge, "realm").and_then(|realm| Url::parse(realm).ok()).ok_or_else(unusable)?;
        url.query_pairs_mut()
            .extend_pairs(parameter(challenge, "service").map(|service| ("service", service)))
            .append_pair("scope", &format!("repository:{}:pull", self.name));
        let response = self.http.successful(self.http.get_with_login(Request::new(&url, MAX_JSON_MIB))?)?;
        self.used_login |= response.used_login;
        let grant: Grant = json(&response)?;
        let is_token = |token: &String| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let token = [grant.token, grant.access_token].into_iter().flatten().find(is_token).ok_or_else(unusable)?;
        Ok(format!("Bearer {token}"))
    }
}

/// Whether the text can be a tag, or one segment of a repository's name.
fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('.') && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn parameter<'a>(challenge: &'a str, name: &str) -> Option<&'a str> {
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(\w+)\s*=\s*("[^"]*"|[^\s,]*)"#).expect("a constant"));
    let mut pairs = PAIR.captures_iter(challenge).map(|pair| pair.extract().1);
    pairs.find(|[key, _]| key.eq_ignore_ascii_case(name)).map(|[_, value]| value.trim_matches('"'))
}

fn next_page(response: &Response) -> Option<Url> {
    let mut links = response.header(header::LINK)?.split('<').filter_map(|link| link.split_once('>'));
    let (address, _) = links.find(|(_, about)| parameter(about, "rel") == Some("next"))?;
    response.url.join(address).ok()
}

/// A parser's complaint could quote a token.
fn json<T: DeserializeOwned>(response: &Response) -> Result<T> {
    serde_json::from_slice(&response.body).map_err(|_| {
        let reason = format!("{} does not answer as an OCI registry does", host_and_port(&response.url));
        ChartError::unavailable(reason, TRY_LATER)
    })
}
