//! The history of one field of a resource, read from its write log.

use super::{Resource, Role};
use crate::patch::{Hop, Write};
use crate::yaml::{Node, Origin, Path, Step};

/// One value that a field has had.
pub struct Version {
    /// `None` for the manifest or generator that the resource came from.
    pub by: Option<Role>,
    pub origin: Origin,
    /// The place that was written, which is deeper than the field if that is a map or list.
    pub path: Path,
    /// `None` for a delete.
    pub value: Option<Node>,
}

impl Resource {
    /// A route as a path whose elements are known by name. What the resource lacks is taken for keys.
    pub fn path_of(&self, route: &[Hop]) -> Path {
        let step = |(depth, hop): (usize, &Hop)| match (hop, Hop::follow(&self.node, &route[..=depth])) {
            (Hop::Key(key), _) => Step::Key(key.clone()),
            (Hop::Index(index), Some(element)) => Step::item(element, *index, &[]),
            (Hop::Index(index), None) => Step::key(index.to_string()),
        };
        Path(route.iter().enumerate().map(step).collect())
    }

    /// Whether a write is at, above or below the field.
    fn concerns(&self, write: &Write, route: &[Hop]) -> bool {
        write.path.0.iter().zip(route).enumerate().all(|(depth, pair)| match pair {
            (Step::Key(written), Hop::Key(key)) => written == key,
            (Step::Item(item), Hop::Index(_)) => Hop::follow(&self.node, &route[..=depth])
                .is_some_and(|element| item.names(element) || item.origin == element.origin),
            _ => false,
        })
    }

    /// Oldest first.
    pub fn lineage(&self, route: &[Hop]) -> Vec<Version> {
        let path = self.path_of(route);
        let mut versions: Vec<Version> = Vec::new();
        for edit in &self.history {
            for write in
                edit.journal.writes.iter().filter(|write| write.origin.is_known() && self.concerns(write, route))
            {
                let rest = path.0.get(write.path.0.len()..).unwrap_or_default();
                let [before, after] =
                    [&write.before, &write.after].map(|value| value.as_ref().and_then(|value| value.follow(rest)));
                let place = if write.path.0.len() > route.len() { &write.path } else { &path };
                let is_untouched = before.map(|old| old.origin) == after.map(|new| new.origin) && before == after;
                if is_untouched {
                    continue;
                }
                if let Some(original) = before.filter(|_| versions.iter().all(|known| known.path != *place)) {
                    versions.push(Version {
                        by: None,
                        origin: original.origin,
                        path: place.clone(),
                        value: Some(original.clone()),
                    });
                }
                let origin = after.map_or(write.origin, |value| value.origin);
                versions.push(Version {
                    by: Some(edit.author.role),
                    origin,
                    path: place.clone(),
                    value: after.cloned(),
                });
            }
        }
        if let Some(value) = Hop::follow(&self.node, route).filter(|_| versions.is_empty()) {
            versions.push(Version { by: None, origin: value.origin, path, value: Some(value.clone()) });
        }
        versions
    }
}
