//! What deployed targets are called. Configurations and recorded baselines hold these names, so the rule is fixed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{Naming, Vertex};
use crate::gitops::Deployer;

/// A target is called by its folder, or `FOLDER#FILE:NAME` where that would not tell it from another, with `~N` from
/// the second of a name on. The names in `taken` stay with their owners, and these are added to them.
pub(super) fn name_deployed(vertices: &mut [Vertex], taken: &mut FxHashSet<String>) {
    // For each folder, how many deploy it, and how many of those have no settings.
    let mut rivals: FxHashMap<String, (usize, usize)> = FxHashMap::default();
    let is_rival = |vertex: &Vertex| vertex.naming == Naming::Own;
    for deployer in vertices.iter().filter(|it| is_rival(it)).filter_map(|vertex| vertex.target.deployer.as_ref()) {
        let (all, bare) = rivals.entry(deployer.folder()).or_default();
        *all += 1;
        *bare += usize::from(!deployer.has_settings());
    }
    for Vertex { target, .. } in vertices.iter_mut().filter(|it| is_rival(it)) {
        let Some(deployer) = &target.deployer else { continue };
        let (all, bare) = rivals[&deployer.folder()];
        let is_alone = !deployer.is_known_by_file() && (all == 1 || !deployer.has_settings() && bare == 1);
        if !is_alone || taken.contains(&target.name) {
            let name = long_name(deployer);
            target.name.clone_from(&name);
            let mut count = 1;
            while taken.contains(&target.name) {
                count += 1;
                target.name = format!("{name}~{count}");
            }
        }
        taken.insert(target.name.clone());
    }
}

/// Call it last.
pub(super) fn name_likenesses(vertices: &mut [Vertex]) {
    for number in 0..vertices.len() {
        if let Naming::Like(original) = vertices[number].naming {
            vertices[number].target.name = vertices[original].target.name.clone();
        }
    }
}

pub fn long_name(deployer: &Deployer) -> String {
    if deployer.is_known_by_file() {
        return format!("{}#{}", deployer.file, deployer.id.name);
    }
    format!("{}#{}:{}", deployer.folder(), deployer.file, deployer.id.name)
}

/// A name from a baseline of format 1, which says nothing else of its target.
pub struct NameParts<'a> {
    pub folder: &'a str,
    /// `FILE:NAME` of the deploying object.
    pub label: Option<&'a str>,
}

impl<'a> NameParts<'a> {
    pub fn of(name: &'a str) -> Self {
        match name.split_once('#') {
            Some((folder, label)) => Self { folder, label: Some(label) },
            None => Self { folder: name, label: None },
        }
    }
}
