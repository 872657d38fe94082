//! The formats of strings that the server checks. It ignores all others.

use chrono::NaiveDate;

use super::go::{self, Url};

/// What `text` should have been, if it is not of that format.
pub fn expectation(format: &str, text: &str) -> Option<&'static str> {
    if format.is_empty() {
        return None;
    }
    let (fits, expected) = match &*format.replace('-', "") {
        "byte" => (is_base64(text), "base64 text"),
        "date" => (date(text).is_some(), "a date such as 2006-01-02"),
        "datetime" => (is_date_time(text), "a time such as 2006-01-02T15:04:05Z"),
        "duration" => (go::duration_in_words(text).is_some(), "a duration such as 1h30m"),
        "uri" => (Url::parse(text).is_some(), "a URL with a scheme, or an absolute path"),
        "email" => (is_email(text), "an email address"),
        "hostname" => (is_host_name(text), "a host name"),
        "ipv4" => (go::is_ipv4(text) || text.contains('.') && go::is_ipv6(text), "an IPv4 address"),
        "ipv6" => (go::is_ipv6(text), "an IPv6 address"),
        "cidr" => (is_cidr(text), "a range of addresses such as 10.0.0.0/8"),
        "mac" => (is_mac(text), "a MAC address"),
        "uuid" => (uuid(text).is_some(), "a UUID"),
        "uuid3" => (uuid(text).is_some_and(|digits| digits[12] == b'3'), "a UUID of version 3"),
        "uuid4" => (is_uuid_of(text, b'4'), "a UUID of version 4"),
        "uuid5" => (is_uuid_of(text, b'5'), "a UUID of version 5"),
        "bsonobjectid" => (is_hex(text, 24), "24 hexadecimal digits"),
        "hexcolor" => {
            let digits = text.strip_prefix('#').unwrap_or(text);
            (is_hex(digits, 3) || is_hex(digits, 6), "a colour such as #ff8800")
        }
        "rgbcolor" => (is_rgb(text), "a colour such as rgb(255, 136, 0)"),
        "isbn" => (is_isbn10(text) || is_isbn13(text), "an ISBN"),
        "isbn10" => (is_isbn10(text), "an ISBN of 10 digits"),
        "isbn13" => (is_isbn13(text), "an ISBN of 13 digits"),
        "creditcard" => (is_card_number(text), "a credit card number"),
        "ssn" => (has_form(&text.replace(' ', "-"), "999-99-9999"), "a social security number"),
        _ => return None,
    };
    (!fits).then_some(expected)
}

/// A `9` in `form` stands for any digit.
fn has_form(text: &str, form: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'9' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() == form.len() && text.bytes().zip(form.bytes()).all(fits)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_base64(text: &str) -> bool {
    let digits = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && digits.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}

pub fn date(text: &str) -> Option<NaiveDate> {
    has_form(text, "9999-99-99").then(|| text.parse().ok())?
}

fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let (Some(_), Some((clock, rest))) =
        (parts.next().and_then(date), parts.next().and_then(|it| it.split_at_checked(8)))
    else {
        return false;
    };
    let without_offset = || {
        let (fraction, offset) = rest.split_at_checked(rest.len().checked_sub(6)?)?;
        (has_form(offset, "+99:99") || has_form(offset, "-99:99")).then_some(fraction)
    };
    // Any character may stand for the decimal point.
    let is_fraction = |text: &str| text.chars().next().is_none_or(|point| is_digits(&text[point.len_utf8()..]));
    has_form(clock, "99:99:99")
        && clock.split(':').zip(["23", "59", "59"]).all(|(number, most)| number <= most)
        && rest.strip_suffix(['Z', 'z']).or_else(without_offset).is_some_and(is_fraction)
}

fn is_email(text: &str) -> bool {
    let is_atom = |atom: &str| !atom.is_empty() && !atom.contains([' ', '@', ',', '\\', ')', '>', ']']);
    // Names, comments, quotes and groups have a grammar of their own, which is not checked.
    if text.contains(['<', '(', '"', ':', '[']) {
        return text.contains('@');
    }
    text.trim()
        .split_once('@')
        .is_some_and(|(user, domain)| user.split('.').chain(domain.trim().split('.')).all(is_atom))
}

fn is_host_name(text: &str) -> bool {
    let is_inner = |c: char| c.is_ascii_alphanumeric() || !c.is_ascii() || "$+<=>^`|~".contains(c);
    let is_label = |label: &str| {
        label.len() <= 63
            && label.starts_with(is_inner)
            && label.ends_with(is_inner)
            && label.chars().all(|c| c == '-' || is_inner(c))
    };
    match text.rsplit_once('.') {
        Some((labels, top)) => {
            let is_top = (2..=63).contains(&top.len()) && top.chars().all(|c| c.is_ascii_alphabetic() || !c.is_ascii());
            text.len() <= 255 && is_top && labels.split('.').all(is_label)
        }
        // Without a domain, only the second character may be a dash.
        None => {
            (1..=63).contains(&text.len()) && text.chars().enumerate().all(|(at, c)| is_inner(c) || at == 1 && c == '-')
        }
    }
}

fn is_cidr(text: &str) -> bool {
    let Some((address, bits)) = text.split_once('/').filter(|(_, bits)| is_digits(bits)) else { return false };
    bits.parse::<u8>().is_ok_and(|bits| go::is_ipv4(address) && bits <= 32 || go::is_ipv6(address) && bits <= 128)
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, digits)| {
        let bytes = text.split(separator).count() * digits / 2;
        matches!(bytes, 6 | 8 | 20) && text.split(separator).all(|group| is_hex(group, digits))
    })
}

/// Its 32 digits. Each dash is optional.
fn uuid(text: &str) -> Option<Vec<u8>> {
    let mut rest = text;
    for length in [8, 4, 4, 4] {
        let (_, after) = rest.split_at_checked(length).filter(|(group, _)| is_hex(group, length))?;
        rest = after.strip_prefix('-').unwrap_or(after);
    }
    is_hex(rest, 12).then(|| text.replace('-', "").into_bytes())
}

fn is_uuid_of(text: &str, version: u8) -> bool {
    uuid(text).is_some_and(|digits| digits[12] == version && b"89abAB".contains(&digits[16]))
}

fn is_rgb(text: &str) -> bool {
    let is_byte = |part: &str| part.trim().parse::<u8>().is_ok_and(|byte| byte.to_string() == part.trim());
    let inner = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')'));
    inner.is_some_and(|inner| inner.split(',').count() == 3 && inner.split(',').all(is_byte))
}

fn isbn_digits(text: &str, length: usize) -> Option<Vec<u32>> {
    let signs = text.chars().filter(|c| *c != '-' && !c.is_ascii_whitespace());
    let digit =
        |(at, sign): (usize, char)| if (length, at, sign) == (10, 9, 'X') { Some(10) } else { sign.to_digit(10) };
    signs.enumerate().map(digit).collect::<Option<Vec<_>>>().filter(|digits| digits.len() == length)
}

fn is_isbn10(text: &str) -> bool {
    isbn_digits(text, 10)
        .is_some_and(|digits| digits.iter().zip(1..).map(|(digit, by)| digit * by).sum::<u32>() % 11 == 0)
}

fn is_isbn13(text: &str) -> bool {
    let weighted =
        |digits: Vec<u32>| digits.iter().zip([1, 3].iter().cycle()).map(|(digit, by)| digit * by).sum::<u32>();
    isbn_digits(text, 13).is_some_and(|digits| weighted(digits) % 10 == 0)
}

/// By its length and check digit. The server also knows the issuers.
fn is_card_number(text: &str) -> bool {
    let digits: Vec<u32> = text.chars().rev().filter_map(|c| c.to_digit(10)).collect();
    let weighted = digits.iter().zip([1, 2].iter().cycle()).map(|(digit, by)| digit * by / 10 + digit * by % 10);
    (13..=16).contains(&digits.len()) && weighted.sum::<u32>() % 10 == 0
}
