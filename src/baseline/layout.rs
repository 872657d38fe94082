//! File names that are safe and distinct on every file system, whatever a resource or target is called.

use sha2::{Digest, Sha256};

use super::{Deployment, ObjectId};
use crate::discover::DeployedBy;

const MAX_NAME: usize = 100;

pub(super) fn folder(target: &str) -> String {
    match target {
        "." => "@root".to_owned(),
        "-" => "@stdin".to_owned(),
        _ => name(&target.split('/').collect::<Vec<_>>(), '+', target),
    }
}

/// `CLUSTER@DEPLOYER`. No name from [`folder`] has an `@` past its start.
pub(super) fn deployed_folder(deployment: &Deployment) -> String {
    let Deployment { root, remote, deployed_by: DeployedBy { id, ordinal, .. }, .. } = deployment;
    let cluster = match remote {
        None => folder(root),
        Some(remote) => {
            let address = remote.text().rsplit("://").next().unwrap_or_default();
            let readable = address.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            hashed(&readable, &format!("{root}\0{}", remote.text()))
        }
    };
    let kind = id.kind.to_ascii_lowercase();
    let parts: Vec<&str> = [&*kind, &id.namespace, &id.name].into_iter().filter(|part| !part.is_empty()).collect();
    let deployer = name(&parts, '_', &format!("{}\0{}\0{}", id.kind, id.namespace, id.name));
    if *ordinal == 0 { format!("{cluster}@{deployer}") } else { format!("{cluster}@{deployer}+{ordinal}") }
}

pub(super) fn file(id: &ObjectId) -> String {
    let kind = id.kind.to_ascii_lowercase();
    let kind = if id.group.is_empty() { kind } else { format!("{kind}.{}", id.group) };
    let parts: Vec<&str> = [&kind, &*id.namespace, &*id.name].into_iter().filter(|part| !part.is_empty()).collect();
    name(&parts, '_', &format!("{}\0{}\0{}\0{}", id.group, id.kind, id.namespace, id.name)) + ".yaml"
}

/// One name for a target's resource, for a folder that holds those of all targets.
pub fn flat_name(target: &str, id: &ObjectId) -> String {
    format!("{}={}", folder(target), file(id))
}

/// The parts as they are where that loses nothing, else cleaned and followed by a hash of `exact`.
fn name(parts: &[&str], separator: char, exact: &str) -> String {
    let is_safe = |c: char| c != separator && (c.is_ascii_lowercase() || c.is_ascii_digit() || "-._".contains(c));
    let clean = |part: &&str| part.to_ascii_lowercase().replace(|c| !is_safe(c), "-");
    let joined = parts.iter().map(clean).collect::<Vec<_>>().join(&separator.to_string());
    let is_device = matches!(
        joined.split('.').next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    let is_plain = parts.iter().all(|part| !part.is_empty() && part.chars().all(is_safe))
        && !joined.starts_with('.')
        && !joined.ends_with('.');
    if is_plain && !is_device && (1..=MAX_NAME).contains(&joined.len()) { joined } else { hashed(&joined, exact) }
}

fn hashed(readable: &str, exact: &str) -> String {
    format!(
        "{}~{}",
        readable[..readable.len().min(MAX_NAME)].replace('.', "-"),
        hex::encode(&Sha256::digest(exact)[..8])
    )
}

/// Another name for `id`, for when a kind that differs only in case, say, has taken the usual one.
pub(super) fn fallback_file(id: &ObjectId) -> String {
    // Stored files are named by the hash of this very text.
    let [group, kind, namespace, name] = [&id.group, &id.kind, &id.namespace, &id.name].map(|part| part.as_str());
    let exact = format!("Id {{ group: {group:?}, kind: {kind:?}, namespace: {namespace:?}, name: {name:?} }}");
    hashed(file(id).trim_end_matches(".yaml"), &exact) + ".yaml"
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn role(namespace: &str, name: &str) -> String {
        file(&ObjectId { group: "".into(), kind: "Role".into(), namespace: namespace.into(), name: name.into() })
    }

    #[test]
    fn ordinary_names_stay_readable() {
        assert_eq!([folder("overlays/prod"), role("shop", "api.v2")], ["overlays+prod", "role_shop_api.v2.yaml"]);
        assert!(folder("aux").contains('~') && role("", &"x".repeat(300)).len() < 130);
    }

    #[test]
    fn a_fallback_name_is_the_released_one() {
        let id = ObjectId { group: "a.example".into(), kind: "Role".into(), namespace: "".into(), name: "a".into() };
        assert_eq!(fallback_file(&id), "role-a-example_a~2198933967eeaf58.yaml");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn names_neither_escape_nor_collide(a in r"[aA_+./\\:é~-]{1,4}", b in r"[aA_+./\\:é~-]{1,4}") {
            for (one, other) in [(folder(&a), folder(&b)), (role("", &a), role("", &b)), (role(&a, "a"), role("a", &b))] {
                prop_assert!(!one.contains(['/', '\\', ':']) && !one.starts_with('.') && !one.ends_with('.'));
                prop_assert!(one.is_ascii() && one == one.to_lowercase());
                prop_assert!(a == b || one != other);
            }
        }
    }
}
