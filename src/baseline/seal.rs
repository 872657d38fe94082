//! Stores secret values as digests, and recognises them again.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::{ObjectId, State, Stored, sealed_lines};
use crate::mask::{DIGEST, Mask, hide_keys, replace_scalars, restore_keys};
use crate::text::decode_base64;
use crate::yaml::{self, Node, Path, Step};

const SALTED: &str = "patchlint:sha256:";
const KEYED: &str = "patchlint:hmac-sha256:";
const OMITTED: &str = "patchlint:omitted";

pub struct Sealer {
    key: Option<Hmac<Sha256>>,
}

fn is_digest(value: &Node) -> bool {
    DIGEST.find(value.text()).is_some_and(|digest| digest.as_str() == value.text())
}

/// The section and key, if `path` names one of a Secret's values.
fn secret_key<'a>(id: &ObjectId, path: &'a Path) -> Option<(&'a str, &'a str)> {
    let [Step::Key(section), Step::Key(key)] = &path.0[..] else { return None };
    if id.kind == "Secret" && matches!(section.as_str(), "data" | "stringData") { Some((section, key)) } else { None }
}

/// The bytes that a digest covers: a Secret's value is decoded, so `data` and `stringData` agree.
fn content(id: &ObjectId, path: &Path, value: &Node) -> Vec<u8> {
    match secret_key(id, path) {
        Some(("data", _)) => decode_base64(value.text()).unwrap_or_else(|| value.text().into()),
        Some(_) => value.text().into(),
        None => yaml::go_json(value, false).into(),
    }
}

fn salt(id: &ObjectId, path: &Path) -> String {
    let place = secret_key(id, path).map_or_else(|| path.to_string(), |(_, key)| key.to_owned());
    format!("{}\0{}\0{}\0{place}\0", id.kind, id.namespace, id.name)
}

impl Sealer {
    pub const KEY_VARIABLE: &str = "PATCHLINT_SECRET_KEY";

    pub fn new(key: &[u8]) -> Self {
        Self { key: if key.is_empty() { None } else { Hmac::new_from_slice(key).ok() } }
    }

    fn salted(salt: &str, content: &[u8]) -> String {
        format!("{SALTED}{}", hex::encode(Sha256::new().chain_update(salt).chain_update(content).finalize()))
    }

    /// It starts with a fingerprint of the key, which tells another key from another value.
    fn keyed(&self, salt: &str, content: &[u8]) -> Option<String> {
        let key = self.key.as_ref()?;
        let digest = key.clone().chain_update(salt).chain_update(content).finalize().into_bytes();
        Some(format!("{KEYED}{}:{}", hex::encode(&key.clone().finalize().into_bytes()[..4]), hex::encode(digest)))
    }

    /// The digest of `content` by the method and key of `stored`, if it can be made.
    fn digest_like(&self, stored: &str, salt: &str, content: &[u8]) -> Option<String> {
        let own = if stored.starts_with(SALTED) { Self::salted(salt, content) } else { self.keyed(salt, content)? };
        if sealed_lines::method(&own) == sealed_lines::method(stored) { Some(own) } else { None }
    }

    /// Replaces each secret value, and returns how many had to be left out for want of a key.
    /// A plain digest would let anyone test guesses, so it serves only values that are `in_repository` anyway.
    pub fn seal(&self, stored: &mut Stored, mask: &Mask, in_repository: impl Fn(&Node) -> bool) -> usize {
        let (id, is_live) = (ObjectId::of(&stored.node), stored.state == State::Live);
        let mut omitted = 0;
        for (position, node) in [&mut stored.node].into_iter().chain(&mut stored.applied).enumerate() {
            let mut seal = |path: &Path, value: &Node| {
                let (salt, content) = (salt(&id, path), content(&id, path, value));
                let digest = match in_repository(value) && !mask.is_from_encrypted_file(value) {
                    true => Some(Self::salted(&salt, &content)),
                    false => self.keyed(&salt, &content),
                };
                omitted += usize::from(digest.is_none() && position == 0);
                Node::string(digest.as_deref().unwrap_or(OMITTED), value.origin)
            };
            *node = mask.replace_secrets(&id.kind, &Path::default(), node, &mut seal);
            if is_live {
                // A cluster's values have no origin, so a copy is known only by its text.
                let mut seal_copy = |path: &Path, value: &Node| {
                    if mask.holds_value(path, value) { Some(seal(path, value)) } else { None }
                };
                *node = replace_scalars(node, &mut Path::default(), &mut seal_copy).unwrap_or_else(|| node.clone());
            }
            // A file with a password on one line stays readable, and so does a later change to it.
            let mut seal_lines = |path: &Path, value: &Node| {
                let parts = mask.parts_to_seal(path, value);
                if parts.is_empty() || is_digest(value) {
                    return None;
                }
                let lines = parts.lines();
                if matches!(lines[..], [("", _)]) {
                    return Some(seal(path, value));
                }
                let digest = |secret: &str| seal(path, &Node::string(secret, value.origin)).text().to_owned();
                Some(Node::string(sealed_lines::seal(&lines, digest), value.origin))
            };
            *node = replace_scalars(node, &mut Path::default(), &mut seal_lines).unwrap_or_else(|| node.clone());
            hide_keys(node);
        }
        stored.sealed = true;
        omitted
    }

    /// Whether a recorded object has a value in plain text that the configuration masks.
    pub fn ignores_mask(stored: &Stored, mask: &Mask) -> bool {
        let kind = stored.node.text_at(&["kind"]);
        let mut exposed = |path: &Path, value: &Node| {
            let is_exposed = mask.is_configured(kind, path) && !value.is_null() && !is_digest(value);
            if is_exposed { Some(value.clone()) } else { None }
        };
        replace_scalars(&stored.node, &mut Path::default(), &mut exposed).is_some()
    }

    /// Puts the value from `desired` in place of each digest that it matches, so that only changed values differ.
    /// A value that cannot be compared counts as the same; the flag says whether there was one.
    pub fn unseal(&self, stored: &Stored, desired: &Node) -> (Stored, bool) {
        let (mut stored, mut uncompared) = (stored.clone(), false);
        let id = ObjectId::of(&stored.node);
        let mut reveal = |path: &Path, sealed: &Node| {
            if !DIGEST.is_match(sealed.text()) {
                return None;
            }
            let (path, candidates) = counterparts(&id, path, desired)?;
            let salt = salt(&id, &path);
            let digest_like = |stored: &str, content: &[u8]| self.digest_like(stored, &salt, content);
            if is_digest(sealed) {
                let matches = |(_, content): &(Node, Vec<u8>)| {
                    let own = digest_like(sealed.text(), content);
                    uncompared |= own.is_none();
                    own.is_none_or(|own| own == sealed.text())
                };
                return candidates.into_iter().find(matches).map(|(value, _)| value);
            }
            let mut likeliest = None;
            for (value, _) in candidates {
                let digest_of_line = |stored: &str, secret: &str| {
                    let own = digest_like(stored, &content(&id, &path, &Node::string(secret, value.origin)));
                    uncompared |= own.is_none();
                    own
                };
                let text = sealed_lines::unseal(sealed.text(), value.text(), digest_of_line);
                if text == value.text() {
                    return Some(value);
                }
                likeliest.get_or_insert(Node::string(text, sealed.origin));
            }
            likeliest
        };
        for node in [&mut stored.node].into_iter().chain(&mut stored.applied) {
            restore_keys(node, desired);
            if let Some(revealed) = replace_scalars(node, &mut Path::default(), &mut reveal) {
                *node = revealed;
            }
        }
        (stored, uncompared)
    }
}

/// A value of the desired object, and its content.
type Candidate = (Node, Vec<u8>);

/// What `desired` may have for `path`, spelt for that place, and the path as it was before it was sealed.
fn counterparts(id: &ObjectId, path: &Path, desired: &Node) -> Option<(Path, Vec<Candidate>)> {
    if let Some((section, key)) = secret_key(id, path) {
        return Some((path.clone(), vec![in_secret(id, section, key, desired)?]));
    }
    let (mut plain_path, mut parent, mut node) = (Path::default(), desired, desired);
    for step in &path.0 {
        parent = node;
        node = match step {
            Step::Key(key) => node.get(key)?,
            Step::Item(item) => item.find(node).or(node.items().get(item.index)).or(node.items().last())?,
        };
        plain_path.0.push(match step {
            // The element's own name is sealed.
            Step::Item(item) if item.keys.iter().any(|(_, name)| name.contains("patchlint:")) => {
                Step::item(node, item.index, &[])
            }
            _ => step.clone(),
        });
    }
    // An argument moves when another is put before it.
    let values = [node].into_iter().chain(parent.items());
    Some((plain_path, values.map(|value| (value.clone(), content(id, path, value))).collect()))
}

fn in_secret(id: &ObjectId, section: &str, key: &str, desired: &Node) -> Option<Candidate> {
    let (source, value) =
        ["stringData", "data"].into_iter().find_map(|source| Some((source, desired.at(&[source, key])?)))?;
    let content = content(id, &Path::of_keys(&[source, key]), value);
    let spelt = match section {
        _ if section == source => value.clone(),
        "data" => Node::string(BASE64_STANDARD.encode(&content), value.origin),
        _ => Node::string(String::from_utf8_lossy(&content), value.origin),
    };
    Some((spelt, content))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    fn sealed(name: &str, key: &str, in_repository: bool) -> Stored {
        let mut stored = Stored::manifest(node(&format!(
            "{{kind: Secret, metadata: {{name: {name}}}, data: {{a: eA==, b: eA==}}}}"
        )));
        Sealer::new(key.as_bytes()).seal(&mut stored, &Mask::default(), |_| in_repository);
        stored
    }

    #[test]
    fn equal_values_have_unrelated_digests() {
        let (one, other) = (sealed("one", "", true).node, sealed("other", "", true).node);
        assert_ne!(one.at(&["data", "a"]), one.at(&["data", "b"]));
        assert_ne!(one.at(&["data", "a"]), other.at(&["data", "a"]));
    }

    #[test]
    fn only_the_same_key_compares_values_from_outside_the_repository() {
        let desired = node("stringData: {a: x, b: changed}");
        let outcome = |recorded_with, read_with: &str| {
            let (stored, uncompared) =
                Sealer::new(read_with.as_bytes()).unseal(&sealed("s", recorded_with, false), &desired);
            assert_eq!(stored.node.text_at(&["data", "a"]), "eA==");
            (stored.node.text_at(&["data", "b"]).starts_with(KEYED), uncompared)
        };
        assert_eq!(outcome("k", "k"), (true, false));
        assert_eq!([outcome("k", "other"), outcome("k", ""), outcome("", "k")], [(false, true); 3]);
    }
}
