//! The credentials in URLs.

use std::ops::Range;

use crate::text::Markup;

const TELLING_WORDS: [&str; 7] = ["token", "secret", "pass", "key", "sig", "credential", "auth"];

/// The login before each URL's host, and the query values whose names suggest a credential.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    // A login ends at `@`, and a query's value starts at `=`. Most texts have neither.
    if memchr::memchr2(b'@', b'=', text.as_bytes()).is_none() {
        return Vec::new();
    }
    let mut found = mysql_logins(text);
    let mut done = 0;
    for (at, mark) in text.match_indices("://") {
        let start = at + mark.len();
        let authority = authority(&text[start..]);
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

fn ends_url(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'' | '`')
}

/// The login and host that `rest` starts with.
fn authority(rest: &str) -> &str {
    let up_to_path = |start: usize| {
        let length = rest[start..].find(|c| ends_url(c) || matches!(c, '/' | '?'));
        &rest[..length.map_or(rest.len(), |length| start + length)]
    };
    let authority = up_to_path(0);
    let Some((_, port)) = authority.split_once(':') else { return authority };
    if authority.contains(['@', '[', '{', '$', ',']) || port.chars().all(|c| c.is_ascii_digit()) {
        return authority;
    }
    // In `app:pa/ss@db`, `pa` is no port, so the slash is part of a password.
    let up_to_next_url = rest.split("://").next().unwrap_or_default();
    match up_to_next_url.find(|c| ends_url(c) || c == '@') {
        Some(sign) if rest[sign..].starts_with('@') => up_to_path(sign),
        _ => authority,
    }
}

/// Go's MySQL driver takes an address with no scheme: `app:otter@tcp(db:3306)/shop`.
fn mysql_logins(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut done = 0;
    for (end, _) in text.match_indices('@') {
        if !text[end..].starts_with("@tcp(") && !text[end..].starts_with("@unix(") {
            continue;
        }
        let word = text[done..end].rsplit(ends_url).next().unwrap_or_default();
        done = end;
        let login = word.split_once("://").map_or(word, |(_, login)| login);
        if let Some((_, password)) = login.split_once(':')
            && is_literal(password)
        {
            found.push(end - password.len()..end);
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
        assert_eq!(found("amqp://app:pa/s#s@mq:5672/a@b"), ["app:pa/s#s"]);
        assert_eq!(found("DSN=app:otter@tcp(db:3306)/a app:${A}@tcp(db)/a"), ["otter"]);
        assert!(found("oci://a:5000/b@sha256:0 https://a:${PORT}/@b http://[::1]/@b").is_empty());
        assert!(found("ssh://git@git.example/a?ref=v1 postgres://app:$(PASSWORD)@db oci://a/b@sha256:0").is_empty());
    }
}
