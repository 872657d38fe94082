use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::render::{KustomizeId, Selector};
use crate::yaml::Origin;

pub const RULE: Rule = Rule {
    name: "unmatched-target",
    default: Some(Severity::Error),
    documentation: include_str!("unmatched_target.md"),
    check: Check::Layer(check),
};

/// A part of a selector that a resource does not match: its field, the value that would, and its place.
type Miss<'a> = (&'static str, &'a str, Origin);

fn misses<'a>(selector: &Selector, id: &'a KustomizeId) -> Vec<Miss<'a>> {
    let actual = [id.group(), id.version(), &id.kind, &id.name, id.effective_namespace()];
    let fits = |field: &str, wanted: &str, actual: &str| {
        wanted == actual || field == "namespace" && (id.cluster_scoped || wanted.is_empty() && actual == "default")
    };
    let parts = selector.patterns().into_iter().zip(actual);
    parts
        .filter(
            |((field, pattern), actual)| {
                !if selector.is_target { pattern.matches(actual) } else { fits(field, &pattern.word, actual) }
            },
        )
        .map(|((field, pattern), actual)| (field, actual, pattern.word.origin))
        .collect()
}

/// The resource that the selector most likely means, if any is near enough.
fn nearest<'a>(selector: &Selector, candidates: &'a [KustomizeId]) -> Option<(&'a KustomizeId, Vec<Miss<'a>>)> {
    let distance = |(field, actual, _): &Miss<'_>| {
        let wanted = if *field == "name" { &selector.name.word } else { &selector.kind.word };
        let unlike = 1.0 - strsim::normalized_damerau_levenshtein(&wanted.to_lowercase(), &actual.to_lowercase());
        match *field {
            "name" if !selector.name.is_name() && selector.is_target => 2.0,
            "name" if wanted.contains(actual) || actual.contains(&**wanted) => 0.3 + unlike / 4.0,
            "name" => 0.3 + unlike,
            "kind" if unlike < 0.3 => 0.3,
            "kind" => {
                if selector.name.word.is_empty() {
                    2.0
                } else {
                    1.1
                }
            }
            _ => 0.2,
        }
    };
    let scored = candidates
        .iter()
        .map(|id| (id, misses(selector, id)))
        .map(|(id, misses)| (misses.iter().map(distance).sum::<f64>(), id, misses));
    scored.filter(|(score, ..)| *score < 1.6).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id, misses)| (id, misses))
}

fn advice(selector: &Selector, id: &KustomizeId, misses: &[Miss<'_>]) -> String {
    if misses.is_empty() {
        return format!(
            "{id} fits all but the labels or annotations. A selector reads the resource's own, not its pod template's, and not those that this kustomization adds"
        );
    }
    let is_api = |field: &str| !selector.is_target && matches!(field, "group" | "version");
    let mut lines: Vec<String> = misses
        .iter()
        .map(|(field, actual, _)| match *field {
            _ if is_api(field) => format!("write `apiVersion: {}`", id.api_version),
            "namespace" if id.namespace.is_empty() || id.cluster_scoped => "remove `namespace`".to_owned(),
            _ if actual.is_empty() => format!("remove `{field}`"),
            _ => format!("write `{field}: {actual}`"),
        })
        .collect();
    lines.dedup();
    let is_later_name = |(field, actual, _): &Miss<'_>| {
        *field == "name" && selector.name.word.contains(actual) || *field == "namespace" && id.namespace.is_empty()
    };
    let order = if misses.iter().any(is_later_name) {
        ". Patches run before their own kustomization's `namePrefix`, `nameSuffix` and `namespace`"
    } else {
        ""
    };
    format!("the nearest resource is {id}; to select it, {}{order}", lines.join(" and "))
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, selection) in view.patches() {
        let selector = &selection.selector;
        let is_reusable = act.scope.component.is_some() || act.scope.is_deployer || act.is_from_plugin();
        if !selection.slots.is_empty() {
            is_reusable.then(|| context.mark_useful(selector.origin));
            continue;
        }
        let names_one = !selector.is_target || selector.name.is_name();
        // Files that a tool has yet to fill, as before `flux bootstrap`, leave a pattern nothing to select.
        let is_waiting = selection.candidates.is_empty() && selection.deleted.is_empty();
        if view.layer.partial || (act.scope.component.is_some() || is_waiting) && !names_one {
            continue;
        }
        let near = nearest(selector, &selection.candidates).filter(|_| selection.deleted.is_empty());
        let help = match &near {
            Some((id, misses)) => advice(selector, id, misses),
            None if !selection.deleted.is_empty() => {
                "an earlier patch deletes what it would select: remove this patch".to_owned()
            }
            None => "no resource here comes near: add the resource, or remove the patch".to_owned(),
        };
        let at = near
            .as_ref()
            .and_then(|(_, misses)| misses.iter().map(|(.., at)| *at).find(|at| at.is_known()))
            .unwrap_or(selector.origin);
        let (what, outcome) =
            if selector.is_target { ("target", "the patch does nothing") } else { ("patch for", "the build fails") };
        let mut diagnostic =
            Diagnostic::new(&RULE, "", format!("the {what} {selector} selects no resource, so {outcome}"))
                .severity(if names_one { Severity::Error } else { Severity::Warning })
                .at(at, "this matches nothing")
                .symptom_of(&act.author)
                .help(help);
        diagnostic.unless_useful = (is_reusable && act.failure.is_none()).then_some(selector.origin);
        context.add(diagnostic);
    }
}
