//! `--chart-mirror`: other addresses to pull from.

use std::str::FromStr;

use url::Url;

use crate::source::{HostPattern, host_and_port};

#[derive(Clone, Debug)]
pub struct Mirror {
    prefix: String,
    target: String,
    /// The user chose it, so it needs no `--allow-host`.
    pub host: HostPattern,
}

#[derive(Debug, thiserror::Error)]
#[error("expected PREFIX=URL, where URL starts with https://, http:// or oci://")]
pub struct NoMirror;

impl FromStr for Mirror {
    type Err = NoMirror;

    fn from_str(text: &str) -> Result<Self, NoMirror> {
        let (prefix, target) = text.split_once('=').ok_or(NoMirror)?;
        let (prefix, target) = (prefix.trim().trim_end_matches('/'), target.trim().trim_end_matches('/'));
        let url = Url::parse(target).map_err(|_| NoMirror)?;
        if prefix.is_empty() || !["https://", "http://", "oci://"].iter().any(|scheme| target.starts_with(scheme)) {
            return Err(NoMirror);
        }
        let host = host_and_port(&url).parse().map_err(|_| NoMirror)?;
        Ok(Self { prefix: prefix.to_owned(), target: target.to_owned(), host })
    }
}

/// By the longest prefix that fits. It must end where a segment does, or the rest could lengthen the mirror's host.
pub fn mirrored(mirrors: &[Mirror], address: &str) -> Option<String> {
    let fits = |mirror: &&Mirror| {
        address.strip_prefix(&mirror.prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mirror = mirrors.iter().filter(fits).max_by_key(|mirror| mirror.prefix.len())?;
    match address[mirror.prefix.len()..].trim_start_matches('/') {
        "" => Some(mirror.target.clone()),
        rest => Some(format!("{}/{rest}", mirror.target)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_of_whole_segments_wins() {
        let mirrors = ["oci://a.example/team/=http://near", "oci://=oci://proxy/all", "https://b.example=http://near"];
        let mirrors = mirrors.map(|mirror| mirror.parse().unwrap());
        for (address, expected) in [
            ("oci://a.example/team/web", Some("http://near/web")),
            ("oci://a.example/teams/web", Some("oci://proxy/all/a.example/teams/web")),
            ("https://b.example.other.example/web", None),
        ] {
            assert_eq!(mirrored(&mirrors, address).as_deref(), expected);
        }
        for text in ["oci://a.example", "=http://near", "oci://a.example=near", "a=file:///charts", "a=oci://"] {
            assert!(text.parse::<Mirror>().is_err(), "{text}");
        }
    }
}
