//! Tells a slip from a field that the catalogue is too old to know.
//!
//! Projects do add fields under names that they use nearby. So the known field must be absent from the manifest, and at
//! another level it must also take the value.

use super::field::Field;
use super::structure::{expectation, nearest_field};
use super::{ApplyProblem, Correction};
use crate::schema::Schema;
use crate::yaml::{Node, Step};

/// The problem with an unknown `field` and what to write instead, if it stands for a known one.
pub(super) fn correction(manifest: &Node, root: &Schema, field: &Field) -> Option<ApplyProblem> {
    let path = field.path();
    let problem = ApplyProblem::unknown_field(path.clone());
    let around = path.0.split_last()?.1;
    let (map, schema) = (manifest.follow(around)?, root.follow(around));
    if let Some(nearest) = nearest_field(schema, field.name()).filter(|nearest| map.get(nearest).is_none()) {
        return Some(problem.corrected(Correction::Key(nearest.to_owned())));
    }
    if let Some(home) = home_below(map, schema, field, 2).or_else(|| only_home(map, schema, field)) {
        return Some(problem.help(format!("It belongs under `{home}`.")));
    }
    let mut above = around;
    for distance in ["one level", "two levels"] {
        above = &above[..above.iter().rposition(|step| matches!(step, Step::Key(_)))?];
        if has_room(manifest.follow(above), root.follow(above), field) {
            return Some(problem.help(format!("It belongs {distance} up.")));
        }
    }
    None
}

fn has_room(map: Option<&Node>, schema: &Schema, field: &Field) -> bool {
    let known = schema.fields().and_then(|fields| fields.get(field.name()));
    known.is_some_and(|known| expectation(field.node, &known.shape).is_none())
        && map.and_then(|map| map.get(field.name())).is_none()
}

/// The way to a place for the field, through keys that the manifest has.
fn home_below(map: &Node, schema: &Schema, field: &Field, levels: usize) -> Option<String> {
    let inner = || map.entries().iter().map(|entry| (entry, schema.child(&entry.key)));
    for (entry, schema) in inner() {
        let is_in_element = entry.value.items().iter().any(|item| has_room(Some(item), schema.item(), field));
        if is_in_element || has_room(Some(&entry.value), schema, field) {
            return Some(entry.key.to_string());
        }
    }
    inner().filter(|_| levels > 1).find_map(|(entry, schema)| {
        Some(format!("{}.{}", entry.key, home_below(&entry.value, schema, field, levels - 1)?))
    })
}

/// A key that the manifest lacks. A name that several of them have is too common to say anything.
fn only_home(map: &Node, schema: &Schema, field: &Field) -> Option<String> {
    let mut homes = schema.fields()?.iter().filter(|(_, inner)| has_room(None, inner, field));
    let (key, _) = homes.next()?;
    (homes.next().is_none() && map.get(key).is_none()).then(|| key.to_string())
}
