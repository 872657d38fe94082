//! A CRD and its objects are often in different targets, of which a pull request edits one.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{Side, Summaries};
use crate::analysis::pair::PairedSide;
use crate::analysis::renders::Summary;
use crate::render::PathSet;
use crate::schema;
use crate::source::{Source, paths};
use crate::yaml::Node;

const FLUX_GROUPS: &str = ".toolkit.fluxcd.io/";
const KIND: &str = "CustomResourceDefinition";

/// The kinds whose CRD the pull request adds or edits.
pub fn redefined(base: &Side, head: &Side) -> BTreeSet<String> {
    let [before, after] = [base, head].map(|side| {
        Vec::from_iter(side.results().filter(|(it, _)| it.is_changed()).map(|(_, outcome)| &*outcome.summary))
    });
    redefined_in(&before, &after)
}

fn redefined_in(before: &[&Summary], after: &[&Summary]) -> BTreeSet<String> {
    let is_new =
        |now: &&Node| before.iter().flat_map(|it| &it.definitions).all(|old| old.get("spec") != now.get("spec"));
    let new = after.iter().flat_map(|summary| &summary.definitions).filter(is_new);
    // What names no kind installs Flux, and so defines all of those.
    new.map(|node| node.at(&["spec", "names", "kind"]).map_or(FLUX_GROUPS, Node::text).to_owned()).collect()
}

/// The files that may define a custom kind of the rendered targets, or hold an object of a redefined one.
pub(super) fn related_files(
    base: (&PairedSide, &Summaries),
    head: (&PairedSide, &Summaries),
    source: &Source,
) -> PathSet {
    let [before, after] = [base, head].map(|(side, summaries)| {
        let changed = side.targets.iter().zip(summaries).filter(|(paired, _)| paired.is_changed());
        Vec::from_iter(changed.filter_map(|(_, summary)| summary.as_deref()))
    });
    let objects = after.iter().flat_map(|summary| &summary.suspects).map(|object| &object.node);
    let custom = objects.filter(|it| schema::builtin(it.text_at(&["apiVersion"]), it.text_at(&["kind"])).is_none());
    let (used, redefined) =
        (BTreeSet::from_iter(custom.map(|it| it.text_at(&["kind"]))), redefined_in(&before, &after));
    if used.is_empty() && redefined.is_empty() {
        return PathSet::default();
    }
    let is_related = |path: &&String| {
        let Ok(Some(file)) = source.read_unless_data(path) else { return false };
        let mentions = |word: &str| memchr::memmem::find(file.text().as_bytes(), word.as_bytes()).is_some();
        !used.is_empty() && mentions("FluxInstance")
            || redefined.iter().any(|kind| mentions(kind))
            || mentions(KIND) && used.iter().any(|kind| mentions(kind))
    };
    let files = source.list("", true).unwrap_or_default();
    let related: Vec<&String> =
        files.par_iter().filter(|path| paths::has_manifest_extension(path)).filter(is_related).collect();
    PathSet::new(related.into_iter().map(String::as_str))
}
