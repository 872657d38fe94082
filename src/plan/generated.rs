//! ConfigMaps and Secrets whose names end in a hash of their content.

use rustc_hash::FxHashMap;

use super::Planned;
use crate::baseline::ObjectId;
use crate::validate::Action;
use crate::yaml::Node;

/// kustomize's hashes are ten of these, which spell no word.
const HASH_LETTERS: &str = "2456789bcdfghkmt";

/// `id` without its hash. The name alone tells, since dumps and piped output say nothing of generators.
pub fn stem(id: &ObjectId) -> Option<ObjectId> {
    if !id.is("", "ConfigMap") && !id.is("", "Secret") {
        return None;
    }
    let (stem, hash) = id.name.rsplit_once('-')?;
    let is_hash = hash.len() == 10 && hash.chars().all(|c| HASH_LETTERS.contains(c));
    if is_hash { Some(ObjectId { name: stem.into(), ..id.clone() }) } else { None }
}

/// Moves the changes that only follow a new hash to the object that has it.
pub(super) fn fold_references(resources: &mut [Planned]) {
    let mut renamed = FxHashMap::default();
    for (position, planned) in resources.iter().enumerate() {
        if let Some(former_name) = &planned.former_name {
            renamed.insert((planned.namespace.clone(), former_name.clone()), (planned.id.name.clone(), position));
        }
    }
    if renamed.is_empty() {
        return;
    }
    let mut references = Vec::new();
    for planned in
        resources.iter_mut().filter(|planned| planned.action == Some(Action::Update) && planned.former_name.is_none())
    {
        let (Some(before), Some(after)) = (&planned.before, &planned.after) else { continue };
        let followed = before.with_scalars(&mut |scalar, origin| {
            let (name, position) = renamed.get(&(planned.namespace.clone(), scalar.text.clone()))?;
            let mut is_followed = false;
            after.walk(&mut |node| is_followed |= node.text() == name);
            if !is_followed {
                return None;
            }
            references.push((*position, planned.id.clone()));
            Some(Node::string(name.clone(), origin))
        });
        if followed.is_some() {
            planned.is_folded = followed.as_ref() == Some(after);
            planned.before = followed;
        }
    }
    references.sort();
    references.dedup();
    for (position, referrer) in references {
        resources[position].referrers.push(referrer);
    }
}
