//! `namePrefix` and `nameSuffix`.

use std::sync::Arc;

use super::overwriting;
use crate::render::error::Result;
use crate::render::field_spec::FieldSpec;
use crate::render::fields::Word;
use crate::render::log::{Author, Scope};
use crate::render::resource::KustomizeId;
use crate::render::resources::Resources;
use crate::yaml::Scalar;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Front,
    Back,
}

/// The names of these kinds have a meaning of their own.
fn is_exempt(id: &KustomizeId) -> bool {
    matches!(id.kind.as_str(), "CustomResourceDefinition" | "Namespace")
        || id.kind == "APIService" && id.group() == "apiregistration.k8s.io"
}

pub fn apply(end: End, affix: &Word, specs: &[FieldSpec], resources: &mut Resources, scope: &Arc<Scope>) -> Result<()> {
    resources
        .begin(Author::transformer(if end == End::Front { "namePrefix" } else { "nameSuffix" }, affix.origin), scope);
    resources.expect_renames();
    for slot in resources.slots() {
        let Some(original) =
            resources.get(slot).map(|resource| resource.original_id().clone()).filter(|id| !is_exempt(id))
        else {
            continue;
        };
        for spec in specs.iter().filter(|spec| spec.kinds.include(&original)) {
            resources.edit(slot, |editor| {
                if spec.path == "metadata/name" && !affix.is_empty() {
                    let memory = &mut editor.resource.memory;
                    if end == End::Front { &mut memory.prefixes } else { &mut memory.suffixes }
                        .push(affix.text.clone());
                    editor.resource.remember_id();
                }
                if !spec.kinds.include(&editor.resource.id) {
                    return Ok(());
                }
                let sites = spec.sites(&editor.resource.node, true, affix.origin)?;
                sites.litter.into_iter().try_for_each(|(route, empty)| editor.put(&route, empty))?;
                sites.leaves.iter().try_for_each(|site| {
                    let old = site.found.as_ref().and_then(|old| old.as_scalar()).map_or("", |old| &old.text);
                    let parts = if end == End::Front { [&**affix, old] } else { [old, &**affix] };
                    editor.put(
                        &site.route,
                        overwriting(site.found.as_ref(), Scalar::untagged(parts.concat()), affix.origin, &spec.path)?,
                    )
                })
            })?;
        }
    }
    Ok(())
}
