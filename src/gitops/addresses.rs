//! Whether a URL is an address of this repository.

use std::sync::OnceLock;

use serde::Deserialize;

use crate::source::{Git, OnceMap, Source, paths};

/// Another address of this repository, such as a mirror's, or that of an artifact made from one of its folders.
#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct DeclaredRepository {
    pub url: String,
    /// The folder that is the root of what the address serves. By default, the repository's root.
    pub path: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Address {
    /// A remote's, or a declared one. It serves this folder.
    Own(String),
    /// A remote's owner and name on another host, as when a cluster reaches its forge by an inner name.
    OnAnotherHost,
    /// A remote's name under another owner.
    Fork,
    Other,
    /// The repository has no remote to compare with.
    Unknown,
}

pub(super) struct Addresses<'a> {
    source: &'a Source,
    /// With paths from the repository's root.
    declared: &'a [DeclaredRepository],
    remotes: OnceLock<Vec<String>>,
    /// By URL. A fleet names the same one thousands of times.
    known: OnceMap<String, Address>,
}

/// `host/owner/name`, however the URL spells it.
pub(super) fn normalised(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let rest = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
    let rest = rest.split_once('@').map_or(rest, |(_, rest)| rest).trim_end_matches('/').trim_end_matches(".git");
    let (host, path) = rest.split_once([':', '/']).unwrap_or((rest, ""));
    let path = path.split_once('/').filter(|(port, _)| port.parse::<u16>().is_ok()).map_or(path, |(_, path)| path);
    format!("{host}/{}", path.trim_start_matches('/'))
}

fn owner_and_name(address: &str) -> Option<(&str, &str)> {
    let (_, path) = address.split_once('/')?;
    path.rsplit_once('/').map(|(owners, name)| (paths::file_name(owners), name))
}

fn among_remotes(address: &str, remotes: &[String]) -> Address {
    let owned = owner_and_name(address);
    if remotes.is_empty() {
        Address::Unknown
    } else if remotes.iter().any(|remote| remote == address) {
        Address::Own(String::new())
    } else if owned.is_some() && remotes.iter().any(|remote| owner_and_name(remote) == owned) {
        Address::OnAnotherHost
    } else if remotes.iter().any(|remote| paths::file_name(remote) == paths::file_name(address)) {
        Address::Fork
    } else {
        Address::Other
    }
}

impl<'a> Addresses<'a> {
    pub fn new(source: &'a Source, declared: &'a [DeclaredRepository]) -> Self {
        Self { source, declared, remotes: OnceLock::new(), known: OnceMap::default() }
    }

    /// The folder that the configuration says `url` serves.
    pub fn declared(&self, url: &str) -> Option<String> {
        let declared = self.declared.iter().find(|declared| normalised(&declared.url) == normalised(url))?;
        Some(declared.path.clone().unwrap_or_default())
    }

    pub fn of(&self, url: &str) -> Address {
        self.known.get_or_init(url, || match self.declared(url) {
            Some(folder) => Address::Own(folder),
            None => among_remotes(&normalised(url), self.remotes.get_or_init(|| remotes(self.source))),
        })
    }
}

fn remotes(source: &Source) -> Vec<String> {
    remote_urls(source.root()).iter().map(|url| normalised(url)).collect()
}

pub(super) fn remote_urls(root: &std::path::Path) -> Vec<String> {
    if !root.join(".git").exists() {
        return Vec::new();
    }
    let listed = Git::new(root).text(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
    let urls = listed.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    // A clone of a folder on this machine says nothing of where it is hosted.
    urls.filter(|url| url.contains(':') && !url.starts_with("file:")).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_told_by_its_host_owner_and_name() {
        let remotes = [normalised("https://git.example/team/infra.git/")];
        for (url, address) in [
            ("git@git.example:Team/infra.git", Address::Own(String::new())),
            ("ssh://git@git.example:2222/team/infra", Address::Own(String::new())),
            ("http://forge.forge.svc:3000/team/infra.git", Address::OnAnotherHost),
            ("https://git.example/others/infra", Address::Fork),
            ("https://team/infra", Address::Fork),
            ("https://git.example/team/charts", Address::Other),
        ] {
            assert_eq!(among_remotes(&normalised(url), &remotes), address, "{url}");
        }
    }
}
