//! `labels`, `commonLabels` and `commonAnnotations`.

use std::sync::Arc;

use super::overwriting;
use crate::patch::{Hop, Route};
use crate::render::error::{Cause, Result};
use crate::render::field_spec::FieldSpec;
use crate::render::field_tables::FieldTables;
use crate::render::fields::{Fields, Word};
use crate::render::log::{Author, Scope};
use crate::render::resources::{Editor, Resources};
use crate::yaml::{Node, Origin, Scalar, Text};

/// Pairs to put into the maps that some field specs lead to.
#[derive(Clone)]
pub struct Stamp {
    pub origin: Origin,
    field: &'static str,
    pub pairs: Vec<(Text, Word)>,
    own_specs: Vec<FieldSpec>,
    tables: Vec<&'static str>,
    /// The resource's own labels are set, whatever the tables say.
    own_labels: bool,
}

impl Stamp {
    pub fn read_labels(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("pairs includeSelectors includeTemplates fields")?;
        let stamp = Self::labels(
            fields.origin,
            fields.pairs("pairs")?,
            fields.flag("includeSelectors")?,
            fields.flag("includeTemplates")?,
        );
        Ok(Self { own_specs: fields.each("fields", FieldSpec::read)?, ..stamp })
    }

    pub fn labels(origin: Origin, pairs: Vec<(Text, Word)>, selectors: bool, templates: bool) -> Self {
        let further = if selectors { Some("commonLabels") } else { templates.then_some("templateLabels") };
        let tables = ["labels"].into_iter().chain(further).collect();
        Self { origin, field: "labels", pairs, own_specs: Vec::new(), tables, own_labels: !selectors }
    }

    /// `field` is `commonLabels` or `commonAnnotations`.
    pub fn read_common(fields: Fields<'_>, field: &'static str) -> Result<Option<Self>> {
        let stamp = Self { tables: vec![field], ..Self::read_plugin(fields, field, Vec::new())? };
        Ok((!stamp.pairs.is_empty()).then_some(stamp))
    }

    pub fn read_plugin(fields: Fields<'_>, field: &'static str, own_specs: Vec<FieldSpec>) -> Result<Self> {
        let origin = fields.get(field).map_or(fields.origin, |pairs| pairs.origin);
        Ok(Self { origin, field, pairs: fields.pairs(field)?, own_specs, tables: Vec::new(), own_labels: false })
    }

    /// Whether both have the same `includeSelectors` and `includeTemplates`.
    pub fn reaches_as_far_as(&self, other: &Self) -> bool {
        self.tables == other.tables
    }

    /// Puts the pairs of `other` where this one puts its own.
    pub fn for_pairs_of(&self, other: &Self) -> Self {
        Self { origin: other.origin, pairs: other.pairs.clone(), ..self.clone() }
    }

    fn specs(&self, tables: &FieldTables) -> Result<Vec<FieldSpec>> {
        let mut specs = self.own_specs.clone();
        let own_labels = self.own_labels.then(|| vec![FieldSpec::new("metadata/labels", true)]);
        for table in self.tables.iter().map(|table| tables.named(table)).chain(own_labels) {
            for spec in table {
                if self.field != "labels" || spec.is_new_to(&specs, self.origin)? {
                    specs.push(spec);
                }
            }
        }
        Ok(specs)
    }

    pub fn apply(&self, resources: &mut Resources, tables: &FieldTables, scope: &Arc<Scope>) -> Result<()> {
        let specs = self.specs(tables)?;
        resources.begin(Author::transformer(self.field, self.origin), scope);
        for slot in resources.slots().into_iter().filter(|_| !self.pairs.is_empty()) {
            resources.edit(slot, |editor| {
                if specs.iter().any(|spec| !spec.create && spec.path == "metadata/annotations") {
                    editor.resource.open_annotations();
                }
                let mut maps = Vec::new();
                for spec in &specs {
                    if spec.kinds.include(&editor.resource.id) {
                        let sites = spec.sites(&editor.resource.node, true, self.origin)?;
                        sites.litter.into_iter().try_for_each(|(route, empty)| editor.put(&route, empty))?;
                        for site in sites.leaves {
                            match &site.found {
                                Some(map) if map.is_null() => {}
                                Some(other) if !other.is_map() => {
                                    let (what, found) = (spec.path.to_string(), other.shape());
                                    return Err(Cause::WrongType { what, wanted: "a map", found }.at(other.origin));
                                }
                                _ => maps.push(site.route),
                            }
                        }
                    }
                }
                self.pairs.iter().try_for_each(|(key, value)| set_in_all(editor, &mut maps, key, value))
            })?;
        }
        Ok(())
    }
}

fn set_in_all(editor: &mut Editor<'_>, maps: &mut [Route], key: &Text, value: &Word) -> Result<()> {
    let mut fresh = Vec::new();
    let several = maps.len() > 1;
    for route in maps {
        route.push(Hop::Key(key.clone()));
        let new = Scalar::string(value.text.clone());
        let node = match Hop::follow(&editor.resource.node, route) {
            Some(old) => overwriting(Some(old).filter(|old| old.is_scalar()), new, value.origin, key)?,
            None => {
                fresh.extend(several.then(|| route.clone()));
                Node::scalar(Scalar::added(new.text), value.origin)
            }
        };
        editor.put(route, node)?;
        route.pop();
    }
    if fresh.len() > 1 {
        editor.resource.twins.insert(0, fresh.into());
    }
    Ok(())
}
