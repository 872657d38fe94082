//! What later runs reuse: archives by their digest, the digests of pinned versions, and the documents of schemas.
//!
//! The Action saves this folder where a fork's pull request can read it. So it holds only what anyone can download:
//! nothing that was fetched with a login, and nothing that is made from the repository's files, such as a render.

use std::fmt;

use sha2::{Digest, Sha256};
use url::Url;

use super::Charts;
use super::error::{ChartError, Result};
use super::http::{TRY_LATER, has_credentials, shown};

const FOLDER: &str = "helm/public";

/// In lower-case hex, so it is safe in a URL and as a file's name.
#[derive(PartialEq, Eq)]
pub struct Sha256Digest(String);

impl Sha256Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(hex::encode(Sha256::digest(bytes)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix("sha256:").unwrap_or(text);
        (text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Self(text.to_ascii_lowercase()))
    }

    pub fn verify(&self, bytes: &[u8], from: &Url) -> Result<()> {
        if Self::of(bytes) == *self {
            return Ok(());
        }
        Err(ChartError::unavailable(format!("{} does not match its digest", shown(from)), TRY_LATER))
    }
}

impl fmt::Display for Sha256Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A chart's archive.
pub struct Download {
    pub archive: Vec<u8>,
    /// Some request on the way to it had one.
    pub used_login: bool,
}

fn entry(shelf: &str, key: &str) -> String {
    format!("{FOLDER}/{shelf}/{}", Sha256Digest::of(key))
}

impl Charts {
    pub(super) fn stored_archive(&self, digest: &Sha256Digest) -> Option<Vec<u8>> {
        let archive = self.options.cache.read(&format!("{FOLDER}/archives/{digest}"))?;
        (Sha256Digest::of(&archive) == *digest).then_some(archive)
    }

    pub(super) fn pinned_archive(&self, pin: &str) -> Option<Vec<u8>> {
        let digest = self.options.cache.read(&entry("pins", pin))?;
        self.stored_archive(&Sha256Digest::parse(&String::from_utf8_lossy(&digest))?)
    }

    pub(super) fn store_archive(&self, Download { archive, used_login }: &Download, pin: Option<&str>) {
        if *used_login {
            return;
        }
        let digest = Sha256Digest::of(archive);
        self.options.cache.write(&format!("{FOLDER}/archives/{digest}"), archive);
        if let Some(pin) = pin {
            self.options.cache.write(&entry("pins", pin), digest.0.as_bytes());
        }
    }

    pub(super) fn stored_schema(&self, url: &Url) -> Option<Vec<u8>> {
        self.read_whole(&entry("schemas", url.as_str()))
    }

    pub(super) fn store_schema(&self, url: &Url, schema: &[u8]) {
        if !has_credentials(url) {
            self.write_whole(&entry("schemas", url.as_str()), schema);
        }
    }

    /// An entry starts with its digest, which shows when it is damaged.
    fn write_whole(&self, entry: &str, content: &[u8]) {
        self.options.cache.write(entry, &[Sha256Digest::of(content).0.as_bytes(), content].concat());
    }

    fn read_whole(&self, entry: &str) -> Option<Vec<u8>> {
        let bytes = self.options.cache.read(entry)?;
        let (digest, content) = bytes.split_at_checked(64)?;
        (Sha256Digest::of(content).0.as_bytes() == digest).then(|| content.to_vec())
    }
}
