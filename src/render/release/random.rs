//! Folds away what differs between two runs of one chart: passwords, certificates, times.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::text::decode_base64;
use crate::yaml::Node;

/// As a variable, it is valid wherever it stands.
pub const RANDOM: &str = "${random}";
/// Less may be the same by chance.
const MIN_KEPT_BYTES: usize = 4;

pub(super) fn without_random(first: &Node, second: &Node) -> Node {
    let is_shuffled = first.is_list() && first.items().iter().all(|item| second.items().contains(item));
    if first == second || is_shuffled {
        return first.clone();
    }
    if first.is_scalar() {
        return Node::string(fold(first.text(), second.text()), first.origin);
    }
    let mut folded = first.clone();
    for (position, (own, other)) in first.children().zip(second.children()).enumerate() {
        folded.child_mut(position).into_iter().for_each(|child| *child = without_random(own, other));
    }
    folded
}

/// The text around the random parts stays, so that an edit to it still shows.
fn fold(first: &str, second: &str) -> String {
    let decoded = |text: &str| String::from_utf8(decode_base64(text)?).ok().filter(|it| it.contains([' ', '\n', ':']));
    if let Some((first, second)) = decoded(first).zip(decoded(second)).filter(|_| first.len() > 40) {
        let folded = fold(&first, &second);
        return if folded.trim() == RANDOM { RANDOM.to_owned() } else { BASE64_STANDARD.encode(folded) };
    }
    let [first, second] = [first, second].map(without_pem);
    if first.lines().count() != second.lines().count() {
        return RANDOM.to_owned();
    }
    let lines = first.split_inclusive('\n').zip(second.split_inclusive('\n'));
    lines.map(|(own, other)| if own == other { own.to_owned() } else { fold_line(own, other) }).collect()
}

/// Keys and certificates differ in length too.
fn without_pem(text: &str) -> String {
    let mut parts = text.split("-----BEGIN ");
    let mut folded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.split_once("-----END ").and_then(|(_, rest)| rest.split_once("-----"));
        folded.extend([RANDOM, rest.map_or("", |(_, rest)| rest)]);
    }
    folded
}

fn fold_line(own: &str, other: &str) -> String {
    let (line, ending) = own.split_at(own.trim_end_matches('\n').len());
    let is_boundary = |c: char| !c.is_alphanumeric() && !"+/".contains(c);
    let same = |(a, b): &(u8, u8)| a == b;
    let start = line.bytes().zip(other.bytes()).take_while(same).count();
    let start = line[..line.floor_char_boundary(start)].trim_end_matches(|c| !is_boundary(c));
    let rest = &line[start.len()..];
    let end = rest.bytes().rev().zip(other.trim_end_matches('\n').bytes().rev()).take_while(same).count();
    let end = rest[rest.ceil_char_boundary(rest.len() - end)..].trim_start_matches(|c| !is_boundary(c) || c == '=');
    let [start, end] = [start, end].map(|kept| if kept.len() < MIN_KEPT_BYTES { "" } else { kept });
    [start, RANDOM, end, ending].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_folded() {
        let pem =
            |body: &str| format!("ca: |\n-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\nport: 1\n");
        for (first, second, expected) in [
            ("k3Jd9", "kQ1z9", RANDOM),
            ("migrate-ab12c", "migrate-az98c", "migrate-${random}"),
            ("db://app:Xy12@host:5432/shop", "db://app:Qr72@host:5432/shop", "db://app:${random}@host:5432/shop"),
            ("level = info\nkey = abc=\n", "level = info\nkey = xyz=\n", "level = info\nkey = ${random}\n"),
            (&pem("AAAA\nBB"), &pem("CCCC"), "ca: |\n${random}\nport: 1\n"),
        ] {
            assert_eq!(fold(first, second), expected);
        }
    }

    #[test]
    fn encoded_text_is_folded_inside() {
        let encoded = |key: &str| BASE64_STANDARD.encode(format!("level: information\nsession key: {key}\n"));
        assert_eq!(fold(&encoded("abc"), &encoded("xyz")), encoded(RANDOM));
    }
}
