//! `replicas`.

use std::sync::Arc;

use super::overwriting;
use crate::render::error::{Cause, Result};
use crate::render::field_spec::FieldSpec;
use crate::render::fields::{Fields, Word};
use crate::render::log::{Author, Role, Scope};
use crate::render::resources::Resources;
use crate::yaml::Scalar;

#[derive(Clone)]
pub struct Count {
    pub name: Word,
    pub count: Word,
}

impl Count {
    pub fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("name count")?;
        let origin = fields.get("count").map_or(fields.origin, |count| count.origin);
        Ok(Self { name: fields.word("name")?, count: Word::new(fields.integer("count")?.to_string(), origin) })
    }

    pub fn apply(&self, specs: &[FieldSpec], resources: &mut Resources, scope: &Arc<Scope>) -> Result<()> {
        let entry = self.name.origin;
        resources.begin(Arc::new(Author { role: Role::Replicas, entry, body: entry, shared: false }), scope);
        let named: Vec<_> = resources.named(&self.name).map(|(slot, resource)| (slot, resource.clone())).collect();
        let mut found = false;
        for (slot, resource) in named {
            let mut writes = Vec::new();
            for spec in
                specs.iter().filter(|spec| resource.ids().any(|id| id.name == *self.name && spec.kinds.include(id)))
            {
                found = true;
                if spec.kinds.include(&resource.id) {
                    let sites = spec.sites(&resource.node, true, self.count.origin)?;
                    writes.extend(sites.litter);
                    for site in sites.leaves {
                        let count = Scalar::plain(self.count.text.clone());
                        writes.push((
                            site.route,
                            overwriting(site.found.as_ref(), count, self.count.origin, &spec.path)?,
                        ));
                    }
                }
            }
            drop(resource);
            resources.put_all(slot, writes)?;
        }
        if found {
            Ok(())
        } else {
            Err(Cause::NoMatch(format!("the `replicas` entry for {}", self.name.text)).at(self.name.origin))
        }
    }
}
