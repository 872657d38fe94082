//! A CRD and its objects are often in different targets, of which a pull request edits one.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::analysis::Side;
use crate::analysis::evaluate::side::TargetResult;
use crate::render::PathSet;
use crate::schema;
use crate::source::paths;
use crate::yaml::Node;

const KIND: &str = "CustomResourceDefinition";

fn defined_by(result: &TargetResult) -> impl Iterator<Item = &Node> {
    result.kept_nodes().filter(|node| node.text_at(&["kind"]) == KIND)
}

/// The kinds whose CRD the pull request adds or edits.
pub fn redefined(base: &Side, head: &Side) -> BTreeSet<String> {
    fn changed(side: &Side) -> impl Iterator<Item = &Node> {
        side.results().filter(|(visited, _)| visited.changed()).flat_map(|(_, result)| defined_by(result))
    }
    let is_new = |now: &&Node| changed(base).all(|before| before.get("spec") != now.get("spec"));
    changed(head).filter(is_new).map(|node| node.text_at(&["spec", "names", "kind"]).to_owned()).collect()
}

/// The files that may define a custom kind of the rendered targets, or hold an object of a redefined one.
pub fn related_files(base: &Side, head: &Side) -> PathSet {
    let objects = head.results().flat_map(|(_, result)| &result.suspects).map(|object| &object.node);
    let custom = objects.filter(|it| schema::builtin(it.text_at(&["apiVersion"]), it.text_at(&["kind"])).is_none());
    let (used, redefined) = (BTreeSet::from_iter(custom.map(|it| it.text_at(&["kind"]))), redefined(base, head));
    if used.is_empty() && redefined.is_empty() {
        return PathSet::default();
    }
    let source = head.renderer.source();
    let is_related = |path: &&String| {
        let Ok(Some(file)) = source.read_unless_data(path) else { return false };
        let mentions = |word: &str| memchr::memmem::find(file.text().as_bytes(), word.as_bytes()).is_some();
        redefined.iter().any(|kind| mentions(kind)) || mentions(KIND) && used.iter().any(|kind| mentions(kind))
    };
    let files = source.list("", true).unwrap_or_default();
    let related: Vec<&String> =
        files.par_iter().filter(|path| paths::has_manifest_extension(path)).filter(is_related).collect();
    PathSet::new(related.into_iter().map(String::as_str))
}
