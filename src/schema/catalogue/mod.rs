//! The built-in catalogue: the structure of the custom kinds that are most used without their CRD.
//!
//! A line of `kinds.txt` holds a group, a kind, its scope, its project, and `VERSION:TYPE` for each API version.

mod unpack;

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::Schema;

const KINDS: &str = include_str!("kinds.txt");

static GROUPS: LazyLock<FxHashMap<&str, Vec<CataloguedKind>>> = LazyLock::new(|| {
    let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (group, kind) in KINDS.lines().filter(|line| !line.starts_with('#')).filter_map(read_kind) {
        groups.entry(group).or_default().push(kind);
    }
    groups
});

pub struct CataloguedKind {
    pub name: &'static str,
    /// As `owner/repository`.
    pub project: &'static str,
    /// `None` if the project's releases disagree.
    pub is_cluster_scoped: Option<bool>,
    versions: Vec<ApiVersion>,
}

struct ApiVersion {
    name: &'static str,
    root: &'static str,
    schema: OnceLock<Option<Arc<Schema>>>,
}

fn read_kind(line: &'static str) -> Option<(&'static str, CataloguedKind)> {
    let mut words = line.split(' ');
    let (group, name, scope, project) = (words.next()?, words.next()?, words.next()?, words.next()?);
    let is_cluster_scoped = (scope != "either").then_some(scope == "cluster");
    let versions = words.filter_map(|word| word.split_once(':'));
    let versions = versions.map(|(name, root)| ApiVersion { name, root, schema: OnceLock::new() }).collect();
    Some((group, CataloguedKind { name, project, is_cluster_scoped, versions }))
}

pub fn catalogued(group: &str, kind: &str) -> Option<&'static CataloguedKind> {
    // The group of a custom kind has a dot.
    if !group.contains('.') {
        return None;
    }
    GROUPS.get(group)?.iter().find(|known| known.name == kind)
}

/// Whether the catalogue has the project that the group belongs to. Kubernetes' experiments share their groups.
pub fn is_catalogued_group(group: &str) -> bool {
    GROUPS.contains_key(group) && !group.ends_with(".x-k8s.io")
}

/// The names of the kinds that have this version.
pub fn catalogued_kinds(group: &str, version: &str) -> Vec<&'static str> {
    let kinds = GROUPS.get(group).into_iter().flatten();
    kinds.filter(|kind| kind.versions().any(|known| known == version)).map(|kind| kind.name).collect()
}

/// The group and kind of which these, that the catalogue lacks, are a misspelling in one of the two.
pub fn nearest_catalogued(group: &str, kind: &str) -> Option<(&'static str, &'static str)> {
    let is_near =
        |own: &str, written: &str| own.eq_ignore_ascii_case(written) || strsim::osa_distance(own, written) == 1;
    let (own, kinds) = GROUPS.get_key_value(group).unzip();
    let of_group = own
        .zip(kinds.and_then(|kinds| kinds.iter().find(|it| is_near(it.name, kind))))
        .map(|(own, it)| (*own, it.name));
    let all = GROUPS.iter().filter(|(own, _)| own.len().abs_diff(group.len()) <= 1);
    let of_kind = all
        .flat_map(|(own, kinds)| kinds.iter().map(|it| (*own, it.name)))
        .filter(|it| it.1 == kind && is_near(it.0, group));
    // `Project` for `AppProject`.
    let longer = || Some((*own?, kinds?.iter().find(|it| kind.len() > 3 && it.name.ends_with(kind))?.name));
    of_group.or_else(|| of_kind.min()).or_else(longer).filter(|meant| *meant != (group, kind))
}

impl CataloguedKind {
    pub fn versions(&self) -> impl Iterator<Item = &'static str> {
        self.versions.iter().map(|version| version.name)
    }

    /// Unpacked on first use.
    pub fn schema(&self, version: &str) -> Option<Arc<Schema>> {
        let version = self.versions.iter().find(|known| known.name == version)?;
        let unpack = || Some(Arc::new(Schema { catalogued_from: Some(self.project), ..unpack::schema(version.root)? }));
        version.schema.get_or_init(unpack).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{ListType, Shape};
    use crate::yaml::Path;

    #[test]
    fn every_version_of_every_kind_unpacks() {
        let kinds: Vec<_> = GROUPS.values().flatten().collect();
        assert_eq!(kinds.len(), KINDS.lines().filter(|line| !line.starts_with('#')).count());
        for kind in kinds {
            assert!(!kind.versions.is_empty(), "{}", kind.name);
            for version in &kind.versions {
                assert!(unpack::schema(version.root).is_some(), "{} {}", kind.name, version.name);
            }
        }
    }

    #[test]
    fn a_kind_has_its_scope_types_and_list_keys() {
        let scope = |kind| catalogued("cert-manager.io", kind).unwrap().is_cluster_scoped;
        assert_eq!((scope("Issuer"), scope("ClusterIssuer")), (Some(false), Some(true)));
        let gateway = catalogued("gateway.networking.k8s.io", "Gateway").unwrap().schema("v1").unwrap();
        let listeners = gateway.follow(&Path::of_keys(&["spec", "listeners"]).0);
        assert!(matches!(&listeners.list_type, ListType::Map(keys) if keys == &["name"]));
        assert!(matches!(listeners.item().child("port").shape, Shape::Integer));
    }

    #[test]
    fn it_stays_small() {
        assert!(KINDS.len() + unpack::TYPES.len() <= 1_500_000);
    }

    #[test]
    fn the_manual_credits_every_release() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/schemas.md")).unwrap();
        for line in KINDS.lines().skip(1).filter_map(|line| line.strip_prefix("# ")) {
            let (project, releases) = line.split_once(' ').unwrap();
            let row = format!("(https://github.com/{project}) | {} |", releases.replace(' ', ", "));
            assert!(manual.contains(&row), "{row}");
        }
    }
}
