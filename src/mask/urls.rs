//! The credentials in URLs.

use std::ops::Range;

use crate::text::Markup;

const TELLING_WORDS: [&str; 7] = ["token", "secret", "pass", "key", "sig", "credential", "auth"];

/// The login before each URL's host, and the query values whose names suggest a credential.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut done = 0;
    for (at, mark) in text.match_indices("://") {
        let start = at + mark.len();
        let ends_url = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`');
        let authority = text[start..].split(|c| ends_url(c) || matches!(c, '/' | '?')).next().unwrap_or_default();
        if let Some((login, _)) = authority.rsplit_once('@') {
            // Over HTTP a name alone is often a token. Elsewhere it is a user, as in `ssh://git@`.
            let is_http = text[..at].ends_with("http") || text[..at].ends_with("https");
            let password = login.split_once(':').map(|(_, password)| password).or(is_http.then_some(login));
            if password.is_some_and(is_literal) {
                found.push(start..start + login.len());
            }
        }
        // A URL inside another has had its query searched already.
        if start < done {
            continue;
        }
        let url = text[start..].split(ends_url).next().unwrap_or_default();
        done = start + url.len();
        let mut offset = start;
        for (position, part) in url.split(['?', '&']).enumerate() {
            if let Some((name, value)) = part.split_once('=').filter(|_| position > 0) {
                let name = name.to_ascii_lowercase();
                if is_literal(value) && TELLING_WORDS.iter().any(|word| name.contains(word)) {
                    found.push(offset + name.len() + 1..offset + part.len());
                }
            }
            offset += part.len() + 1;
        }
    }
    found
}

fn is_literal(value: &str) -> bool {
    !value.is_empty() && Markup::spanning(value).is_none()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_credentials_are_found() {
        let found = |text: &'static str| super::credentials(text).into_iter().map(|at| &text[at]).collect::<Vec<_>>();
        assert_eq!(found("- https://me:p@ss@git.example/a@b?ref=v1&private_token=abc # x"), ["me:p@ss", "abc"]);
        assert_eq!(found("'https://abc@git.example'"), ["abc"]);
        assert!(found("ssh://git@git.example/a?ref=v1 postgres://app:$(PASSWORD)@db oci://a/b@sha256:0").is_empty());
    }
}
