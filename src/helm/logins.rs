//! The user's credentials for registries, and the one host that each may go to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use url::{Host, Url};

use crate::source::{OnceMap, host_and_port, process};
use crate::text::decode_base64;

pub const LOGINS_VARIABLE: &str = "PATCHLINT_REGISTRY_LOGINS";

/// Where credentials are looked for, in this order.
#[derive(Clone, Default)]
pub struct LoginSources {
    /// A line `HOST=USER:PASSWORD` for each host.
    pub listed: String,
    /// What `helm repo add` writes.
    pub repository_config: Option<PathBuf>,
    /// What `helm registry login` and `docker login` write.
    pub registry_config: Option<PathBuf>,
}

enum Secret {
    /// `user:password`.
    Known(Vec<u8>),
    /// The name of a Docker credential helper, and its name for the host.
    Kept { helper: String, server: String },
}

struct Login {
    place: Url,
    secret: Secret,
}

#[derive(Default)]
pub struct Logins {
    logins: Vec<Login>,
    /// The URL of each repository that `helm repo add` has given a name.
    pub repositories: BTreeMap<String, String>,
    /// Sources that could not be read. They matter only once a host asks for credentials.
    pub unread: Vec<String>,
    timeout: Duration,
    helper_answers: OnceMap<String, Option<Vec<u8>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RegistryConfig {
    auths: BTreeMap<String, Account>,
    creds_store: String,
    cred_helpers: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
struct RepositoryConfig {
    repositories: Option<Vec<Account>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Account {
    name: String,
    url: String,
    username: String,
    password: String,
    auth: String,
}

impl Account {
    fn secret(&self) -> Option<Secret> {
        if !self.password.is_empty() {
            return Some(Secret::Known(format!("{}:{}", self.username, self.password).into()));
        }
        decode_base64(&self.auth).filter(|pair| !pair.is_empty()).map(Secret::Known)
    }
}

impl Logins {
    pub fn read(sources: &LoginSources, timeout: Duration) -> Self {
        let mut all = Self { timeout, ..Self::default() };
        for (number, line) in sources.listed.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()) {
            match line.split_once('=').filter(|(_, pair)| pair.contains(':')) {
                Some((host, pair)) => all.add(host, Secret::Known(pair.into())),
                None => all.unread.push(format!("line {} of {LOGINS_VARIABLE}", number + 1)),
            }
        }
        let config: RepositoryConfig =
            all.file(sources.repository_config.as_deref(), |bytes| serde_yaml::from_slice(bytes).ok());
        for account in config.repositories.unwrap_or_default() {
            if let Some(secret) = account.secret() {
                all.add(&account.url, secret);
            }
            all.repositories.insert(account.name, account.url);
        }
        let config: RegistryConfig =
            all.file(sources.registry_config.as_deref(), |bytes| serde_json::from_slice(bytes).ok());
        for (server, helper) in &config.cred_helpers {
            all.add(server, Secret::Kept { helper: helper.clone(), server: server.clone() });
        }
        for (server, account) in &config.auths {
            if let Some(secret) = account.secret() {
                all.add(server, secret);
            } else if !config.creds_store.is_empty() {
                all.add(server, Secret::Kept { helper: config.creds_store.clone(), server: server.clone() });
            }
        }
        all
    }

    /// A parser's complaint could quote a password, so only the file is named.
    fn file<T: Default>(&mut self, path: Option<&Path>, parse: impl Fn(&[u8]) -> Option<T>) -> T {
        let Some(path) = path.filter(|path| path.exists()) else { return T::default() };
        let parsed = std::fs::read(path).ok().and_then(|bytes| parse(&bytes));
        if parsed.is_none() {
            self.unread.push(path.display().to_string());
        }
        parsed.unwrap_or_default()
    }

    fn add(&mut self, address: &str, secret: Secret) {
        let address = address.trim().trim_start_matches("oci://");
        let scheme = if address.contains("://") { "" } else { "https://" };
        if let Ok(place) = Url::parse(&format!("{scheme}{address}")) {
            self.logins.push(Login { place, secret });
        }
    }

    /// The `Authorization` header for a URL. Of several logins for its host, the one with the closest path counts.
    pub fn basic(&self, url: &Url) -> Option<String> {
        // A repository's file can ask for plain HTTP, which must not put a password on the wire.
        let is_safe = |login: &Login| url.scheme() == "https" || login.place.scheme() == "http" || is_loopback(url);
        let fitting = self.logins.iter().filter(|login| service(&login.place) == service(url) && is_safe(login));
        let closeness = |login: &&Login| {
            let path = login.place.path().trim_end_matches('/');
            url.path().starts_with(&format!("{path}/")).then_some(path.len())
        };
        let pair = match &fitting.rev().max_by_key(closeness)?.secret {
            Secret::Known(pair) => pair.clone(),
            Secret::Kept { helper, server } => self.helper_answers.get_or_init(server, || self.ask(helper, server))?,
        };
        Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
    }

    fn ask(&self, helper: &str, server: &str) -> Option<Vec<u8>> {
        let mut command = Command::new(format!("docker-credential-{helper}"));
        let output = process::run(command.arg("get"), server.as_bytes(), self.timeout).ok()?;
        let answer: serde_json::Value = serde_json::from_slice(&output.stdout).ok()?;
        Some(format!("{}:{}", answer["Username"].as_str()?, answer["Secret"].as_str()?).into())
    }
}

/// Docker Hub keeps its logins, its API and its tokens under different names.
fn service(url: &Url) -> String {
    match host_and_port(url).as_str() {
        "index.docker.io" | "registry-1.docker.io" | "auth.docker.io" => "docker.io".to_owned(),
        host => host.to_owned(),
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_fits_only_its_host_and_never_a_downgrade() {
        let listed = "a.example=ann:p=1\n\nhttps://a.example/team=tom:2\nhttp://b.example=bo:3\n\
            https://index.docker.io/v1/=di:4\nhunter2";
        let logins = Logins::read(&LoginSources { listed: listed.into(), ..Default::default() }, Duration::ZERO);
        for (url, pair) in [
            ("https://a.example/teams/index.yaml", Some("ann:p=1")),
            ("https://a.example/team/index.yaml", Some("tom:2")),
            ("http://b.example/index.yaml", Some("bo:3")),
            ("https://auth.docker.io/token", Some("di:4")),
            ("http://a.example/index.yaml", None),
            ("https://a.example:8443/index.yaml", None),
            ("https://cdn.a.example/index.yaml", None),
        ] {
            let expected = pair.map(|pair| format!("Basic {}", BASE64_STANDARD.encode(pair)));
            assert_eq!(logins.basic(&url.parse().unwrap()), expected, "{url}");
        }
        assert_eq!(logins.unread, ["line 6 of PATCHLINT_REGISTRY_LOGINS"]);
    }
}
