use super::linter::{LayerView, RuleContext};
use super::support::clashes::{Clash, Kind};
use super::{Check, Rule, Severity};
use crate::patch::Remark;
use crate::render::split_image;
use crate::text::may_be_placeholder;

pub const RULE: Rule = Rule {
    name: "masked-patch",
    default: Some(Severity::Warning),
    documentation: include_str!("masked_patch.md"),
    checks: &[Check::Layer(check)],
};

/// Whether a replacement wrote only a part of the patch's value, or found its place by that value.
fn builds_on_value(clash: &Clash<'_>) -> bool {
    let patched = clash.first.value.as_ref().map(|value| value.origin);
    let mut remarks = clash.second.act.touches.iter().flat_map(|touch| &touch.edit.journal.remarks);
    remarks.any(|remark| match remark {
        Remark::Spliced => true,
        Remark::FoundByValue { value } => patched == Some(*value),
        _ => false,
    })
}

fn is_deliberate(clash: &Clash<'_>, field: &str) -> bool {
    let [patched, result] =
        [&clash.first, &clash.second].map(|party| party.value.as_ref().map_or("", |value| value.text()));
    match field {
        // The patch picks the image; only a tag or digest of its own can be lost. A `tagSuffix` builds on it.
        "images" => {
            let ((_, tag, digest), (_, new_tag, new_digest)) = (split_image(patched), split_image(result));
            let keeps_tag =
                new_tag.strip_prefix(tag).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('-'));
            (may_be_placeholder(tag) || tag == "latest" && clash.first_created) && digest.is_empty()
                || keeps_tag && new_digest.starts_with(digest)
        }
        // A replacement needs its field to exist, so a patch that adds the field must put something in it.
        "replacements" if clash.first_created && !patched.contains(char::is_lowercase) => true,
        "replacements" if builds_on_value(clash) => true,
        "replacements" | "replicas" | "labels" | "commonLabels" | "commonAnnotations" | "annotations" | "namespace" => {
            may_be_placeholder(patched)
        }
        _ => true,
    }
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for clash in view.clashes.iter().filter(|clash| clash.kind == Kind::Masked) {
        let (first, second) = (&clash.first, &clash.second);
        let field = second.act.author.role.name();
        if is_deliberate(clash, field) {
            continue;
        }
        let [lost, winning] = context.show_both(clash);
        // A replacement's value is written somewhere else than the entry that copies it.
        let overwriter = if field == "replacements" { second.act.author.entry } else { second.origin };
        let diagnostic = clash
            .diagnostic(&RULE, format!("a patch sets {} to {lost}, then `{field}` sets it to {winning}", first.path));
        let help =
            format!("`{field}` runs after the patches: make the change there, and remove the field from the patch");
        context.add(
            diagnostic
                .severity(Severity::Warning)
                .at(first.origin, "this is lost")
                .at(overwriter, "this wins")
                .help(help)
                .proposes(clash.without(first, "Remove the field from the patch".to_owned()))
                .advises(clash.edit_to(first, &format!("remove the field, which `{field}` sets"))),
        );
    }
}
