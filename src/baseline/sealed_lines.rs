//! A text in which some lines end in a digest, from where their first secret starts: `password=patchlint:sha256:…`.
//!
//! A line is recognised again by what stands before its digest, so it does not matter why it was taken for secret.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mask::DIGEST;

/// Each of `lines` is its plain start and its secret rest, which may be empty.
pub(super) fn seal(lines: &[(&str, &str)], mut digest_of: impl FnMut(&str) -> String) -> String {
    let mut sealed = Vec::new();
    for (plain, secret) in lines {
        sealed.push(if secret.is_empty() { (*plain).to_owned() } else { format!("{plain}{}", digest_of(secret)) });
    }
    sealed.join("\n")
}

/// A digest without its hash.
pub(super) fn method(digest: &str) -> &str {
    digest.rsplit_once(':').map_or("", |(method, _)| method)
}

/// Puts back each line that `desired` still has. `digest_like` gives the digest of a text by the method of a stored
/// one. Where it cannot, the line counts as the same as the next of `desired` that starts alike.
pub(super) fn unseal(sealed: &str, desired: &str, mut digest_like: impl FnMut(&str, &str) -> Option<String>) -> String {
    let desired: Vec<&str> = desired.split('\n').collect();
    let plain: FxHashSet<&str> = sealed.split('\n').collect();
    let mut known: FxHashMap<(&str, &str), FxHashMap<String, &str>> = FxHashMap::default();
    let (mut lines, mut next) = (Vec::new(), 0);
    for line in sealed.split('\n') {
        let Some(digest) = DIGEST.find(line) else {
            lines.push(line);
            continue;
        };
        let (start, digest) = line.split_at(digest.start());
        if digest_like(digest, "").is_none() {
            let is_alike = |other: &&str| other.starts_with(start) && !plain.contains(other);
            let found = desired[next..].iter().position(is_alike).map(|distance| next + distance);
            lines.push(found.map_or(line, |position| desired[position]));
            next = found.map_or(next, |position| position + 1);
            continue;
        }
        let by_digest = known.entry((start, method(digest))).or_insert_with(|| {
            desired
                .iter()
                .filter_map(|other| Some((digest_like(digest, other.strip_prefix(start)?)?, *other)))
                .collect()
        });
        lines.push(by_digest.get(digest).copied().unwrap_or(line));
    }
    lines.join("\n")
}
