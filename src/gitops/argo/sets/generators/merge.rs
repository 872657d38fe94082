//! The merge generator.

use rustc_hash::FxHashMap;

use super::matrix::MIXED_TYPES;
use crate::gitops::argo::sets::expander::{Expander, Fault, Result, Row};
use crate::gitops::template::overlay::{Effects, Winner, overlay};
use crate::gitops::template::value::{Data, Holds, Value};
use crate::render::{Fields, RenderError, Word};
use crate::yaml::{Node, go_json};

/// A row's value for each merge key. A key is one name: `a.b` does not look into `a`.
struct Key(Vec<Value>);

impl Key {
    fn of(row: &Row, names: &[Word]) -> Self {
        Self(names.iter().map(|name| row.parameters.get(name).unwrap_or(Data::Nil.into())).collect())
    }

    /// `None` unless all of it is known.
    fn text(&self) -> Option<String> {
        let whole = Value::list(self.0.clone(), Holds::Anything);
        (!whole.has_unknown()).then(|| go_json(&whole.to_node(), false))
    }

    fn may_equal(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.has_unknown() || b.has_unknown() || a == b)
    }
}

/// The rows of one child.
struct Keyed {
    /// Those that surely exist, by a key that is known.
    sure: FxHashMap<String, Row>,
    unsure: Vec<Row>,
}

impl Expander<'_> {
    pub(super) fn merge(&mut self, settings: Fields<'_>, depth: usize) -> Result<Vec<Row>> {
        let children = settings.get("generators");
        let (base, overrides) = match children.map_or(&[][..], Node::items) {
            [base, overrides @ ..] if !overrides.is_empty() => (base, overrides),
            all => {
                let problem = format!("a merge generator needs two or more generators, but has {}", all.len());
                return Err(Fault::certain(children.map_or(settings.origin, |list| list.origin), problem));
            }
        };
        let names = settings.words("mergeKeys")?;
        if names.is_empty() {
            return Err(Fault::certain(settings.origin, "a merge generator needs `mergeKeys`"));
        }
        let mut rows = self.child(base, None, depth)?;
        self.keyed(&rows, &names)?;
        // Where an override may apply, both outcomes are guessed, but not every mix of several.
        let mut alternatives: Vec<Row> = Vec::new();
        for child in overrides {
            let upper = self.child(child, None, depth)?;
            let keyed = self.keyed(&upper, &names)?;
            for row in &mut alternatives {
                self.apply_sure(row, &keyed, &names)?;
            }
            for row in &mut rows {
                if self.apply_sure(row, &keyed, &names)? {
                    continue;
                }
                let key = Key::of(row, &names);
                for other in if key.text().is_some() { &keyed.unsure } else { &upper } {
                    self.budget.steps(names.len())?;
                    if key.may_equal(&Key::of(other, &names)) {
                        row.is_sure = false;
                        let mut alternative = row.clone();
                        if self.attempt(false, |expander| expander.apply_row(&mut alternative, other))?.is_some() {
                            self.add(&mut alternatives, with_known_key(alternative, &key, &names))?;
                        }
                    }
                }
            }
        }
        rows.extend(alternatives);
        Ok(rows)
    }

    fn keyed(&mut self, rows: &[Row], names: &[Word]) -> Result<Keyed> {
        let mut keyed = Keyed { sure: FxHashMap::default(), unsure: Vec::new() };
        for row in rows {
            let text = match self.key_text(row, names)? {
                Some(text) if row.is_sure => text,
                _ => {
                    keyed.unsure.push(row.clone());
                    continue;
                }
            };
            if let Some(other) = keyed.sure.insert(text, row.clone()) {
                let problem = "two sets of parameters from one child of a merge have the same values for `mergeKeys`";
                return Err(RenderError::invalid(row.origin, problem).see(other.origin, "the other").into());
            }
        }
        Ok(keyed)
    }

    fn key_text(&mut self, row: &Row, names: &[Word]) -> Result<Option<String>> {
        let key = Key::of(row, names);
        self.budget.bytes(key.0.iter().map(Value::weight).fold(0, usize::saturating_add))?;
        Ok(key.text())
    }

    /// Applies the override that surely belongs to `row`, if there is one.
    fn apply_sure(&mut self, row: &mut Row, keyed: &Keyed, names: &[Word]) -> Result<bool> {
        let Some(upper) = self.key_text(row, names)?.and_then(|text| keyed.sure.get(&text)) else { return Ok(false) };
        self.attempt(row.is_sure, |expander| expander.apply_row(row, upper))?;
        Ok(true)
    }

    fn apply_row(&mut self, row: &mut Row, upper: &Row) -> Result<()> {
        self.budget.bytes(row.parameters.weight().saturating_add(upper.parameters.weight()))?;
        let mut effects = Effects::default();
        let lower = std::mem::replace(&mut row.parameters, Data::Nil.into());
        row.parameters = overlay(lower, &upper.parameters, Winner::Upper, &mut effects);
        if effects.mixes_types {
            return Err(RenderError::invalid(upper.origin, MIXED_TYPES).into());
        }
        if effects.changes_shared_map && row.is_sure {
            let reason =
                "this changes a map that several rows of a matrix share, and Argo CD changes it for all of them";
            self.gap(upper.origin, reason, "override a parameter that is not nested");
            row.is_sure = false;
        }
        Ok(())
    }
}

/// An override that applies has the base's key, even if its own is not known.
fn with_known_key(row: Row, key: &Key, names: &[Word]) -> Row {
    let mut entries = row.parameters.entries().clone();
    for (name, value) in names.iter().zip(&key.0).filter(|(_, value)| !value.has_unknown() && !value.is_nil()) {
        entries.insert(name.text.clone(), value.clone());
    }
    Row { parameters: Value::map(entries, row.parameters.holds()), ..row }
}
