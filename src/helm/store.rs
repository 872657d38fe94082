//! What later runs reuse: archives by their digest, the digests of pinned versions, and renders by their inputs.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;
use sha2::{Digest, Sha256};
use url::Url;

use super::Charts;
use super::error::{ChartError, Result};
use super::http::{TRY_LATER, shown};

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

/// The Action keeps the folder `helm` between runs.
fn entry(shelf: &str, key: &str) -> String {
    format!("helm/{shelf}/{}", Sha256Digest::of(key))
}

impl Charts {
    pub(super) fn stored_archive(&self, digest: &Sha256Digest) -> Option<Vec<u8>> {
        let archive = self.options.cache.read(&format!("helm/archives/{digest}"))?;
        (Sha256Digest::of(&archive) == *digest).then_some(archive)
    }

    pub(super) fn pinned_archive(&self, pin: &str) -> Option<Vec<u8>> {
        let digest = self.options.cache.read(&entry("pins", pin))?;
        self.stored_archive(&Sha256Digest::parse(&String::from_utf8_lossy(&digest))?)
    }

    pub(super) fn store_archive(&self, archive: &[u8], pin: Option<&str>) {
        let digest = Sha256Digest::of(archive);
        self.options.cache.write(&format!("helm/archives/{digest}"), archive);
        if let Some(pin) = pin {
            self.options.cache.write(&entry("pins", pin), digest.0.as_bytes());
        }
    }

    pub(super) fn stored_schema(&self, url: &Url) -> Option<Vec<u8>> {
        self.read_whole(&entry("schemas", url.as_str()))
    }

    pub(super) fn store_schema(&self, url: &Url, schema: &[u8]) {
        self.write_whole(&entry("schemas", url.as_str()), schema);
    }

    /// `inputs` is their digest.
    pub(super) fn stored_render(&self, inputs: &str) -> Option<Vec<u8>> {
        self.read_whole(&self.render_entry(inputs)?)
    }

    pub(super) fn store_render(&self, inputs: &str, output: &[u8]) {
        if let Some(entry) = self.render_entry(inputs).filter(|_| !may_hold_secret(output)) {
            self.write_whole(&entry, output);
        }
    }

    /// `None` if helm does not tell its version.
    fn render_entry(&self, inputs: &str) -> Option<String> {
        let helm = self.helm_version.get_or_init(|| {
            let scratch = tempfile::tempdir().ok()?;
            let said = self.run(&["version".to_owned()], scratch.path(), None).ok()?;
            String::from_utf8(said).ok().filter(|said| said.contains("Version:"))
        });
        Some(entry("renders", &format!("{} {} {inputs}", env!("CARGO_PKG_VERSION"), helm.as_ref()?)))
    }

    /// A render that was cut short would show as deletions, so an entry starts with its digest.
    fn write_whole(&self, entry: &str, content: &[u8]) {
        self.options.cache.write(entry, &[Sha256Digest::of(content).0.as_bytes(), content].concat());
    }

    fn read_whole(&self, entry: &str) -> Option<Vec<u8>> {
        let bytes = self.options.cache.read(entry)?;
        let (digest, content) = bytes.split_at_checked(64)?;
        (Sha256Digest::of(content).0.as_bytes() == digest).then(|| content.to_vec())
    }
}

/// Read as text, so that a Secret in a list or in a string counts. So does a mere reference, which costs only a render.
fn may_hold_secret(output: &[u8]) -> bool {
    static SECRET: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i-u)kind\W+secrets?(list)?\b|stringData|PRIVATE KEY-----").ok());
    SECRET.as_ref().is_none_or(|secret| secret.is_match(output))
}
