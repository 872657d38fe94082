//! The hosts that a repository's files may make this process contact.

use std::str::FromStr;

use url::Url;

/// `host`, `host:port` or `*.domain`.
#[derive(Clone, Debug)]
pub struct HostPattern {
    host: String,
    takes_subdomains: bool,
    port: Option<u16>,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a host, such as `ghcr.io`, `localhost:5000` or `*.example.com`")]
pub struct NoHost;

#[derive(Clone, Debug, thiserror::Error)]
#[error("the host {0} is not allowed")]
pub struct HostRefused(String);

impl HostRefused {
    pub const REMEDY: &str = "add it with --allow-host";
}

impl FromStr for HostPattern {
    type Err = NoHost;

    fn from_str(text: &str) -> Result<Self, NoHost> {
        let (takes_subdomains, name) = text.strip_prefix("*.").map_or((false, text), |domain| (true, domain));
        if name.contains(['/', '\\', '@', '?', '#', '*', ',']) {
            return Err(NoHost);
        }
        let url = Url::parse(&format!("https://{name}")).map_err(|_| NoHost)?;
        // The parser drops a port that is the scheme's default.
        let port = url.port().or(name.ends_with(":443").then_some(443));
        Ok(Self { host: url.host_str().ok_or(NoHost)?.to_owned(), takes_subdomains, port })
    }
}

impl HostPattern {
    fn matches(&self, host: &str, port: Option<u16>) -> bool {
        let is_host = match host.strip_suffix(&self.host) {
            Some(rest) if self.takes_subdomains => rest.ends_with('.'),
            Some(rest) => rest.is_empty(),
            None => false,
        };
        is_host && (self.port.is_none() || self.port == port)
    }
}

/// With no pattern, every host is allowed.
#[derive(Clone, Debug, Default)]
pub struct AllowedHosts(Vec<HostPattern>);

impl AllowedHosts {
    pub fn new(patterns: Vec<HostPattern>) -> Self {
        Self(patterns)
    }

    pub fn is_limited(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn check(&self, url: &Url) -> Result<(), HostRefused> {
        let host = url.host_str().unwrap_or_default().to_ascii_lowercase();
        let port = url.port_or_known_default().or((url.scheme() == "ssh").then_some(22));
        if !self.is_limited() || self.0.iter().any(|pattern| pattern.matches(&host, port)) {
            return Ok(());
        }
        Err(HostRefused(host_and_port(url)))
    }

    /// For an address as git takes it, which may be `user@host:path`.
    pub fn check_address(&self, address: &str) -> Result<(), HostRefused> {
        if !self.is_limited() || address.starts_with("file:///") {
            return Ok(());
        }
        let (scheme, authority) = match address.split_once("://") {
            Some((scheme, rest)) if !scheme.contains([':', '/', '@']) => (scheme, rest.split('/').next()),
            _ => ("ssh", address.split([':', '/']).next()),
        };
        let authority = authority.unwrap_or_default();
        // Programs disagree on which host such an address names.
        let is_plain = !authority.contains(['\\', '?', '#'])
            && authority.matches('@').count() < 2
            && (scheme.starts_with("http") || !authority.contains(['%', '[']));
        match Url::parse(&format!("{scheme}://{authority}")) {
            Ok(url) if is_plain => self.check(&url),
            _ => Err(HostRefused("of an ambiguous address".to_owned())),
        }
    }
}

/// Without the port if that is the scheme's default.
pub fn host_and_port(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or(host.to_owned(), |port| format!("{host}:{port}"))
}

/// Call it before making a client. reqwest's own choice would be a second provider to compile.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but compiles in a fraction of the time")]
pub fn choose_tls_provider() {
    // It fails only if it was chosen before.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_whole_hosts() {
        let patterns = ["Git.example", "*.cdn.example", "localhost:5000", "tls.example:443"];
        let hosts = AllowedHosts::new(patterns.map(|pattern| pattern.parse().unwrap()).into());
        for (address, is_allowed) in [
            ("https://git.example/a", true),
            ("https://me:secret@GIT.example:8443/a", true),
            ("git@git.example:team/infra.git", true),
            ("ssh://git@git.example/a", true),
            ("https://eu.cdn.example/a", true),
            ("http://localhost:5000/a", true),
            ("https://tls.example/a", true),
            ("file:///srv/infra", true),
            ("http://tls.example/a", false),
            ("http://localhost:5001/a", false),
            ("https://cdn.example/a", false),
            ("https://notgit.example/a", false),
            ("https://git.example.other.example/a", false),
            ("https://git.example@other.example/a", false),
            ("https://git.example\\@other.example/a", false),
            ("git@other.example:x://git.example/a", false),
        ] {
            assert_eq!(hosts.check_address(address).is_ok(), is_allowed, "{address}");
        }
        for text in ["", "*", "https://git.example", "a.example,b.example", "a:b"] {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }
}
