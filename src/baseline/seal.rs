//! Stores secret values as digests, and recognises them again.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::{ObjectId, State, Stored};
use crate::mask::{Mask, hide_keys, replace_scalars, restore_keys};
use crate::text::decode_base64;
use crate::yaml::{self, Node, Path, Step};

const SALTED: &str = "patchlint:sha256:";
const KEYED: &str = "patchlint:hmac-sha256:";
const OMITTED: &str = "patchlint:omitted";

pub struct Sealer {
    key: Option<Hmac<Sha256>>,
}

fn is_digest(value: &Node) -> bool {
    [SALTED, KEYED, OMITTED].iter().any(|start| value.text().starts_with(start))
}

/// The section and key, if `path` names one of a Secret's values.
fn secret_key<'a>(id: &ObjectId, path: &'a Path) -> Option<(&'a str, &'a str)> {
    let [Step::Key(section), Step::Key(key)] = &path.0[..] else { return None };
    (id.kind == "Secret" && matches!(section.as_str(), "data" | "stringData")).then_some((section, key))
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
        Self { key: Hmac::new_from_slice(key).ok().filter(|_| !key.is_empty()) }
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

    /// Replaces each secret value, and returns how many had to be left out for want of a key.
    /// A plain digest would let anyone test guesses, so it serves only values that are `in_repository` anyway.
    pub fn seal(&self, stored: &mut Stored, mask: &Mask, in_repository: impl Fn(&Node) -> bool) -> usize {
        let (id, is_live) = (ObjectId::of(&stored.node), stored.state == State::Live);
        let mut omitted = 0;
        for (position, node) in [&mut stored.node].into_iter().chain(&mut stored.applied).enumerate() {
            let mut seal = |path: &Path, value: &Node| {
                let (salt, content) = (salt(&id, path), content(&id, path, value));
                let digest = match in_repository(value) {
                    true => Some(Self::salted(&salt, &content)),
                    false => self.keyed(&salt, &content),
                };
                omitted += usize::from(digest.is_none() && position == 0);
                Node::string(digest.as_deref().unwrap_or(OMITTED), value.origin)
            };
            *node = mask.replace_secrets(&id.kind, &Path::default(), node, &mut seal);
            if is_live {
                // A cluster's values have no origin, so a copy is known only by its text.
                let mut seal_copy =
                    |path: &Path, value: &Node| mask.holds_value(path, value).then(|| seal(path, value));
                *node = replace_scalars(node, &mut Path::default(), &mut seal_copy).unwrap_or_else(|| node.clone());
            }
            hide_keys(node);
        }
        stored.sealed = true;
        omitted
    }

    /// Whether a recorded object has a value in plain text that the configuration masks.
    pub fn ignores_mask(stored: &Stored, mask: &Mask) -> bool {
        let kind = stored.node.text_at(&["kind"]);
        let mut exposed = |path: &Path, value: &Node| {
            (mask.is_configured(kind, path) && !value.is_null() && !is_digest(value)).then(|| value.clone())
        };
        replace_scalars(&stored.node, &mut Path::default(), &mut exposed).is_some()
    }

    /// Puts the value from `desired` in place of each digest that it matches, so that only changed values differ.
    /// A value that cannot be compared counts as the same; the flag says whether there was one.
    pub fn unseal(&self, stored: &Stored, desired: &Node) -> (Stored, bool) {
        let (mut stored, mut uncompared) = (stored.clone(), false);
        let id = ObjectId::of(&stored.node);
        let mut reveal = |path: &Path, digest: &Node| {
            let digest = Some(digest).filter(|digest| is_digest(digest))?.text();
            let (value, content) = counterpart(&id, path, desired)?;
            let salt = salt(&id, path);
            let own = if digest.starts_with(SALTED) {
                Some(Self::salted(&salt, &content))
            } else {
                self.keyed(&salt, &content)
            };
            let method = |digest: &str| digest.rsplit_once(':').map(|(method, _)| method.to_owned());
            let comparable = own.filter(|own| method(own) == method(digest));
            uncompared |= comparable.is_none();
            comparable.is_none_or(|own| own == digest).then_some(value)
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

/// What `desired` has for `path`, spelt for that place, and its content.
fn counterpart(id: &ObjectId, path: &Path, desired: &Node) -> Option<(Node, Vec<u8>)> {
    let Some((section, key)) = secret_key(id, path) else {
        let value = path.0.iter().try_fold(desired, |node, step| match step {
            Step::Key(key) => node.get(key),
            Step::Item(item) => item.find(node).or_else(|| node.items().get(item.index)),
        })?;
        return Some((value.clone(), content(id, path, value)));
    };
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
