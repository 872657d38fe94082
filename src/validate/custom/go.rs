//! Durations, URLs and addresses as Go's library reads them.

use std::net::{Ipv4Addr, Ipv6Addr};

use chrono::TimeDelta;

const SECOND: i64 = 1_000_000_000;
const HOUR: i64 = 3_600 * SECOND;

/// Each unit with its length in nanoseconds, its symbols and the start of its name. Go itself stops at hours.
const UNITS: [(i64, &[&str], &str); 8] = [
    (1, &["ns"], "nano"),
    (1_000, &["us", "µs", "μs"], "micro"),
    (1_000_000, &["ms"], "milli"),
    (SECOND, &["s"], "sec"),
    (60 * SECOND, &["m"], "min"),
    (HOUR, &["h"], "hour"),
    (24 * HOUR, &["d"], "day"),
    (7 * 24 * HOUR, &["w", "wk"], "week"),
];

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

/// Such as `1h30m` or `-1.5s`.
pub fn duration(text: &str) -> Option<TimeDelta> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(TimeDelta::zero());
    }
    let mut total = 0i64;
    loop {
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let (number, after) = split_while(rest, is_numeric);
        let (symbol, after) = split_while(after, |c| !is_numeric(c));
        let (unit, ..) = UNITS.iter().find(|(unit, symbols, _)| *unit <= HOUR && symbols.contains(&symbol))?;
        number.parse::<f64>().ok()?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let whole: i64 = format!("0{whole}").parse().ok()?;
        let fraction: f64 = format!("0.{fraction}").parse().ok()?;
        total = total.checked_add(whole.checked_mul(*unit)?)?.checked_add((fraction * *unit as f64).round() as i64)?;
        rest = after;
        if rest.is_empty() {
            return Some(TimeDelta::nanoseconds(if text.starts_with('-') { -total } else { total }));
        }
    }
}

/// OpenAPI's format also finds such as `3 days` anywhere in the text.
pub fn duration_in_words(text: &str) -> Option<TimeDelta> {
    if let Some(exact) = duration(text) {
        return Some(exact);
    }
    let (mut rest, mut total) = (text, None);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (number, after) = split_while(&rest[start..], |c| c.is_ascii_digit());
        let (word, after) = split_while(after.trim_ascii_start(), |c| c.is_ascii_alphabetic() || c == 'µ');
        let word = if word.eq_ignore_ascii_case("hr") { "h".to_owned() } else { word.to_lowercase() };
        if let Some((unit, ..)) =
            UNITS.iter().find(|(_, symbols, name)| symbols.contains(&&*word) || word.starts_with(name))
        {
            total = Some(total.unwrap_or(0i64).wrapping_add(number.parse::<i64>().ok()?.wrapping_mul(*unit)));
        }
        rest = after;
    }
    total.map(TimeDelta::nanoseconds)
}

/// Kubernetes lets the numbers have leading zeros.
pub fn is_ipv4(text: &str) -> bool {
    let is_byte = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && part.parse::<u8>().is_ok();
    text.split('.').count() == 4 && text.split('.').all(is_byte)
}

/// With leading zeros too.
pub fn is_ipv6(text: &str) -> bool {
    let tidy = |group: &str| match group.trim_start_matches('0') {
        _ if is_ipv4(group) => Ipv4Addr::UNSPECIFIED.to_string(),
        "" if !group.is_empty() => "0".to_owned(),
        digits => digits.to_owned(),
    };
    text.split(':').map(tidy).collect::<Vec<_>>().join(":").parse::<Ipv6Addr>().is_ok()
}

/// An absolute URL or path. Unlike a browser, Go changes nothing in it but the case of its scheme.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Url {
    pub scheme: String,
    /// With its port.
    pub host: String,
    pub path: String,
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        if text.contains(|c: char| c.is_ascii_control()) {
            return None;
        }
        let (name, after) = split_while(text, |c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        let (scheme, rest) = match after.strip_prefix(':') {
            Some(rest) if name.starts_with(|c: char| c.is_ascii_alphabetic()) => (name.to_lowercase(), rest),
            _ if text.starts_with('/') || text == "*" => (String::new(), text),
            _ => return None,
        };
        let (rest, _query) = split_while(rest, |c| c != '?');
        let (authority, path) = match rest.strip_prefix("//").filter(|_| !scheme.is_empty()) {
            Some(rest) => split_while(rest, |c| c != '/'),
            None => ("", if rest.starts_with('/') { rest } else { "" }),
        };
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~!$&'()*+,;=:%".contains(c);
        let is_escaped = |text: &str| {
            text.split('%').skip(1).all(|after| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2)
        };
        let url = Self { scheme, host: host.to_owned(), path: path.to_owned() };
        let is_valid = user.chars().all(|c| is_plain(c) || c == '@')
            && host.chars().all(|c| is_plain(c) || !c.is_ascii() || "[]<>\"".contains(c))
            && (!host.starts_with('[') || host.contains(']'))
            && url.name_and_port().1.bytes().all(|byte| byte.is_ascii_digit())
            && [user, host, path].into_iter().all(is_escaped);
        is_valid.then_some(url)
    }

    pub fn name_and_port(&self) -> (&str, &str) {
        let (name, port) = self.host.rsplit_once(':').filter(|_| !self.host.ends_with(']')).unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }
}
