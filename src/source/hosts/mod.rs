//! The hosts that a repository's files may make this process contact.

mod lookups;
mod named;
mod private;

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use reqwest::blocking::{Client, ClientBuilder};
use url::{Host, Url};

use super::Source;
use lookups::Lookups;

/// Of SSH, HTTP and HTTPS.
const USUAL_PORTS: [u16; 3] = [22, 80, 443];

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
pub enum HostRefused {
    #[error("the host {0} is not allowed")]
    NotListed(String),
    #[error("the host {0} is not allowed, since it is private and the base commit takes nothing from it")]
    Private(String),
    #[error("the host of an ambiguous address is not allowed")]
    Ambiguous,
}

impl HostRefused {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::NotListed(_) => "add it with --allow-host",
            Self::Private(_) => {
                "if you trust it, name it with --allow-host, along with the other hosts that are needed"
            }
            Self::Ambiguous => "write the host plainly, as --allow-host takes it",
        }
    }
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

/// A service on a host.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Endpoint {
    host: Host,
    /// `None` for any of the usual ones: who clones from a host over SSH trusts its HTTPS too.
    port: Option<u16>,
}

impl Endpoint {
    fn of(url: &Url) -> Option<Self> {
        // The host of an `ssh://` or `oci://` URL is still as it was written, such as `0x7f.1`.
        let host = Host::parse(url.host_str()?).ok()?;
        Some(Self { host, port: url.port().filter(|port| !USUAL_PORTS.contains(port)) })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.port {
            Some(port) => write!(formatter, "{}:{port}", self.host),
            None => write!(formatter, "{}", self.host),
        }
    }
}

struct BaseCommit {
    source: Arc<Source>,
    /// Searched for only once a private host is asked for.
    named: OnceLock<BTreeSet<Endpoint>>,
}

/// Mirrors are always allowed. With a list, so are its hosts and no others. Without one, any host is, except that a
/// pull request gets no private host that its base commit does not name. Clones share what they learn.
#[derive(Clone, Default)]
pub struct AllowedHosts {
    listed: Vec<HostPattern>,
    mirrors: Vec<HostPattern>,
    base: Arc<OnceLock<BaseCommit>>,
    lookups: Lookups,
}

impl AllowedHosts {
    pub fn new(listed: Vec<HostPattern>, mirrors: Vec<HostPattern>) -> Self {
        Self { listed, mirrors, ..Self::default() }
    }

    /// From now on, the files are a pull request's. A run has one base commit.
    pub fn limit_private_hosts_to(&self, base: &Arc<Source>) {
        self.base.get_or_init(|| BaseCommit { source: base.clone(), named: OnceLock::new() });
    }

    pub fn is_limited(&self) -> bool {
        !self.listed.is_empty() || self.base.get().is_some()
    }

    /// The client connects only to the addresses that [`Self::check`] saw, and leaves redirects to its caller.
    pub fn client_builder(&self) -> ClientBuilder {
        choose_tls_provider();
        Client::builder().redirect(reqwest::redirect::Policy::none()).dns_resolver(Arc::new(self.lookups.clone()))
    }

    pub fn check(&self, url: &Url) -> Result<(), HostRefused> {
        let host = url.host_str().unwrap_or_default().to_ascii_lowercase();
        let port = url.port_or_known_default().or((url.scheme() == "ssh").then_some(22));
        if self.listed.iter().chain(&self.mirrors).any(|pattern| pattern.matches(&host, port)) {
            return Ok(());
        }
        if !self.listed.is_empty() {
            return Err(HostRefused::NotListed(host_and_port(url)));
        }
        let Some(base) = self.base.get() else { return Ok(()) };
        let endpoint = Endpoint::of(url).ok_or(HostRefused::Ambiguous)?;
        if !self.is_private(&endpoint.host)
            || base.named.get_or_init(|| named::named_in(&base.source)).contains(&endpoint)
        {
            return Ok(());
        }
        Err(HostRefused::Private(host_and_port(url)))
    }

    fn is_private(&self, host: &Host) -> bool {
        match host {
            Host::Ipv4(address) => private::is_private_address(IpAddr::V4(*address)),
            Host::Ipv6(address) => private::is_private_address(IpAddr::V6(*address)),
            Host::Domain(name) if private::is_private_name(name) => true,
            // A name without an address can be reached only through a proxy, which has its own rules.
            Host::Domain(name) => {
                self.lookups.addresses(name).unwrap_or_default().into_iter().any(private::is_private_address)
            }
        }
    }

    /// For an address as git takes it, which may be `user@host:path`.
    pub fn check_address(&self, address: &str) -> Result<(), HostRefused> {
        if !self.is_limited() || address.starts_with("file:///") {
            return Ok(());
        }
        self.check(&git_origin(address).ok_or(HostRefused::Ambiguous)?)
    }

    /// A setting that makes git connect to the addresses that [`Self::check`] saw, if that looked the host up.
    pub fn git_setting_for(&self, url: &Url) -> Option<String> {
        if !self.listed.is_empty() {
            return None;
        }
        let (name, port) = (url.domain()?, url.port_or_known_default()?);
        // Nothing can connect to the broadcast address, so git does not get a second answer for a name that had none.
        let addresses = self.lookups.addresses(name).unwrap_or_else(|_| vec![Ipv4Addr::BROADCAST.into()]);
        let written = addresses.iter().map(|address| match address {
            IpAddr::V4(address) => address.to_string(),
            IpAddr::V6(address) => format!("[{address}]"),
        });
        Some(format!("http.curloptResolve={name}:{port}:{}", Vec::from_iter(written).join(",")))
    }
}

/// The scheme, host and port of an address as git takes it. `None` if programs disagree on which host it names.
fn git_origin(address: &str) -> Option<Url> {
    let (scheme, authority) = match address.split_once("://") {
        Some((scheme, rest)) if !scheme.contains([':', '/', '@']) => (scheme, rest.split('/').next()?),
        // `https::ADDRESS` names a transport.
        _ if address.contains("::") => return None,
        _ => ("ssh", address.split([':', '/']).next()?),
    };
    let is_plain = !authority.contains(['\\', '?', '#'])
        && authority.matches('@').count() < 2
        && (scheme.starts_with("http") || !authority.contains(['%', '[']));
    if !is_plain {
        return None;
    }
    Url::parse(&format!("{scheme}://{authority}")).ok()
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
        let hosts = AllowedHosts::new(patterns.map(|pattern| pattern.parse().unwrap()).into(), Vec::new());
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
            ("git.example::https://other.example/a", false),
        ] {
            assert_eq!(hosts.check_address(address).is_ok(), is_allowed, "{address}");
        }
        for text in ["", "*", "https://git.example", "a.example,b.example", "a:b"] {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }

    /// No test here connects to anything, and each name's address is given.
    fn with_base(text: &str, folder: &tempfile::TempDir) -> AllowedHosts {
        std::fs::write(folder.path().join("app.yaml"), text).unwrap();
        let hosts = AllowedHosts::new(Vec::new(), vec!["10.0.0.9".parse().unwrap()]);
        for (name, address) in [("charts.corp", "10.0.0.1"), ("other.corp", "10.0.0.1"), ("open.example", "2606::1")] {
            hosts.lookups.set(name, address);
        }
        hosts.limit_private_hosts_to(&Arc::new(Source::on_disk(
            folder.path().canonicalize().unwrap(),
            "",
            Arc::default(),
        )));
        hosts
    }

    #[test]
    fn a_pull_request_gets_only_the_private_hosts_of_its_base_and_mirrors() {
        let folder = tempfile::tempdir().unwrap();
        let hosts = with_base("repoURL: https://charts.corp/a\n---\nrepoURL: http://10.0.0.2:81", &folder);
        hosts.check_address("https://open.example/a").unwrap();
        assert!(hosts.base.get().unwrap().named.get().is_none(), "a public host needs no search");
        for (address, is_allowed) in [
            ("https://charts.corp/b", true),
            ("git@charts.corp:b", true),
            ("http://10.0.0.2:81/b", true),
            ("http://10.0.0.9:82", true),
            ("https://charts.corp:6443", false),
            ("http://10.0.0.2", false),
            ("https://10.0.0.1", false),
            ("https://other.corp", false),
            ("git@other.corp:b", false),
            ("ssh://git@0xa.3/b", false),
            ("https::http://10.0.0.3", false),
        ] {
            assert_eq!(hosts.check_address(address).is_ok(), is_allowed, "{address}");
        }
        assert!(AllowedHosts::default().check_address("https://10.0.0.1").is_ok());
        let setting = hosts.git_setting_for(&"https://open.example/a".parse().unwrap());
        assert_eq!(setting.unwrap(), "http.curloptResolve=open.example:443:[2606::1]");
    }

    #[test]
    fn a_client_connects_to_the_address_that_was_checked() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://charts.invalid:{}", listener.local_addr().unwrap().port());
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            assert_ne!(std::io::Read::read(&mut stream, &mut [0; 4096]).unwrap(), 0);
            std::io::Write::write_all(&mut stream, b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
        });
        let hosts = AllowedHosts::default();
        hosts.lookups.set("charts.invalid", "127.0.0.1");
        assert_eq!(hosts.client_builder().no_proxy().build().unwrap().get(url).send().unwrap().status(), 204);
        server.join().unwrap();
    }
}
