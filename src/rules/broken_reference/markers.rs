//! Flux's image automation finds its places by comments, each of which names an ImagePolicy.

use rustc_hash::FxHashSet;

use super::RULE;
use crate::rules::cluster::ClusterView;
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Origin;

pub(super) fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for policy in view.turnover.former.iter().filter(|thing| thing.id.kind == "ImagePolicy") {
        if view.index.named("ImagePolicy", &policy.id.name).iter().any(|it| it.may_be_in(&policy.id.namespace)) {
            continue;
        }
        let (name, mut seen) = (format!("\"{}:{}", policy.id.namespace, policy.id.name), FxHashSet::default());
        for (owner, member) in view.members.iter().enumerate() {
            let ids = member.inventory.things.iter().map(|thing| thing.origin.file).filter(|id| seen.insert(*id));
            for file in ids.filter_map(|id| view.files.get(id)) {
                let is_marker = |(at, _): &(usize, &str)| {
                    let (before, after) = file.text().split_at(*at);
                    before.trim_end().ends_with("\"$imagepolicy\":") && after[name.len()..].starts_with(['"', ':'])
                };
                let Some((at, _)) = file.text().match_indices(&name).find(is_marker) else { continue };
                let message = format!(
                    "a marker names {}, which this change takes away, so the image is no longer updated",
                    policy.id
                );
                let diagnostic =
                    Diagnostic::new(&RULE, "", message).identified_by(&policy.id).severity(Severity::Warning);
                let diagnostic = diagnostic.at(Origin::new(file.id, at + 1..at + name.len()), "named here");
                let diagnostic = diagnostic.at(policy.origin, "this is removed or renamed");
                found.push((owner, diagnostic.help("Change the marker in the same pull request, or remove it.")));
            }
        }
    }
    found
}
