use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::linter::{LayerView, RuleContext};
use super::support::near_miss::{self, Affixes, Miss, NearMiss};
use super::{Applicability, Check, Condition, Diagnostic, Operation, PatchEdit, Proposal, Rule, Severity};
use crate::render::{Act, KustomizeId, MissingPath, Search, SearchMiss, Selector, split_image};
use crate::source::paths;
use crate::yaml::Node;

pub const RULE: Rule = Rule {
    name: "unmatched-target",
    default: Some(Severity::Error),
    documentation: include_str!("unmatched_target.md"),
    checks: &[Check::Layer(check), Check::Layer(check_searches), Check::Layer(check_paths)],
};

/// Past so many pairs of a miss and a resource or image in one kustomization, the nearest is not looked for.
const MAX_COMPARED: usize = 250_000;

fn advice(selector: &Selector, near: &NearMiss<'_>, is_patch: bool) -> String {
    let NearMiss { id, misses, is_named_later } = near;
    if misses.is_empty() && !is_patch {
        return format!("{id} fits all but the labels or annotations, or the namespace that it does not state");
    }
    if misses.is_empty() {
        return format!(
            "{id} fits all but the labels or annotations. A selector reads the resource's own, not its pod template's, and not those that this kustomization adds"
        );
    }
    let is_api = |field: &str| !selector.is_target && matches!(field, "group" | "version");
    let mut lines: Vec<String> = misses
        .iter()
        .map(|Miss { field, actual, .. }| match *field {
            _ if is_api(field) => format!("write `apiVersion: {}`", id.api_version),
            "namespace" if id.namespace.is_empty() || id.cluster_scoped => "remove `namespace`".to_owned(),
            _ if actual.is_empty() => format!("remove `{field}`"),
            _ => format!("write `{field}: {actual}`"),
        })
        .collect();
    lines.dedup();
    let order = if !is_patch {
        ""
    } else if *is_named_later {
        ". Patches run before their own kustomization's `namePrefix`, `nameSuffix` and `namespace`"
    } else if id.namespace.is_empty() && misses.iter().any(|miss| miss.field == "namespace") {
        ". Patches run before their own kustomization's `namespace`"
    } else {
        ""
    };
    format!("the nearest resource is {id}; to select it, {}{order}", lines.join(" and "))
}

/// Makes the selector name the near resource. `None` if labels, or a field that is not written, stand in the way.
fn correction(selector: &Selector, near: &NearMiss<'_>, applicability: Applicability) -> Option<Proposal> {
    let word = |name: &str| selector.patterns().into_iter().find(|(field, _)| *field == name).map(|(_, it)| &it.word);
    let mut operations = Vec::new();
    for Miss { field, actual, origin } in &near.misses {
        let written = word(field)?;
        operations.push(match *field {
            "group" | "version" if !selector.is_target => {
                let stated = paths::child(&selector.group.word, &selector.version.word);
                Operation::respell(*origin, &stated, &near.id.api_version)
            }
            _ if written.is_empty() => return None,
            _ if actual.is_empty() || *field == "namespace" && near.id.namespace.is_empty() => {
                Operation::RemoveKey(*origin)
            }
            _ => Operation::respell(*origin, written, actual),
        });
    }
    (!operations.is_empty()).then(|| Proposal::new(applicability, format!("Select {}", near.id), operations))
}

/// A patch is removed unasked only if nothing suggests that it is meant for a resource that is there.
fn proposals(act: &Act, selector: &Selector, near: Option<&NearMiss<'_>>, is_doubtful: bool) -> Vec<Proposal> {
    let removal = |applicability| Proposal::removing_patch(applicability, &act.author);
    let Some(near) = near else {
        let is_dead = act.failure.is_none() && !is_doubtful;
        return vec![removal(if is_dead { Applicability::of_dead(act) } else { Applicability::Manual })];
    };
    match correction(selector, near, if is_doubtful { Applicability::Manual } else { Applicability::Unsafe }) {
        Some(correction) if is_doubtful => vec![correction, removal(Applicability::Manual)],
        Some(correction) => vec![correction, removal(Applicability::Manual).fallback()],
        None => vec![removal(Applicability::Manual)],
    }
}

fn identity(id: &KustomizeId) -> [&str; 3] {
    [&id.kind, &id.namespace, &id.name]
}

/// The resources that some patch selects by name.
fn named<'a>(view: &LayerView<'a>) -> FxHashSet<[&'a str; 3]> {
    let naming = view.patches().filter(|(_, selection)| selection.selector.name.is_name());
    naming.flat_map(|(act, _)| &act.touches).map(|touch| identity(&touch.id)).collect()
}

/// Whether the selector may be for a resource that is gone, which the near one merely resembles.
fn may_be_another(near: &NearMiss<'_>) -> bool {
    near.misses.iter().any(|miss| match miss.field {
        "name" => !near.is_named_later,
        "namespace" => !near.id.namespace.is_empty(),
        field => field == "kind",
    })
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    let named = LazyCell::new(|| named(view));
    let (mut affixes, mut compared) = (FxHashMap::default(), 0);
    for (act, selection) in view.patches() {
        let selector = &selection.selector;
        let is_reusable = act.scope.component.is_some() || act.scope.is_deployer || act.is_from_plugin();
        if !selection.slots.is_empty() {
            if is_reusable {
                context.mark_useful(selector.origin);
            }
            continue;
        }
        let names_one = !selector.is_target || selector.name.is_name();
        // Files that a tool has yet to fill, as before `flux bootstrap`, leave a pattern nothing to select.
        let is_waiting = selection.candidates.is_empty() && selection.deleted.is_empty();
        if view.layer.may_lack(selector) || (act.scope.component.is_some() || is_waiting) && !names_one {
            continue;
        }
        let affixes = affixes.entry(act.scope.origin).or_insert_with(|| Affixes::of(&act.scope, context.files()));
        compared += selection.candidates.len();
        let candidates = if compared <= MAX_COMPARED { &selection.candidates[..] } else { &[] };
        let near = if selection.deleted.is_empty() { near_miss::find(selector, candidates, affixes) } else { None };
        let is_taken = near.as_ref().is_some_and(|near| may_be_another(near) && named.contains(&identity(near.id)));
        let is_akin = |id: &KustomizeId| {
            let name: &str = &selector.name.word;
            selector.kind.matches(&id.kind) && !name.is_empty() && (name.contains(&*id.name) || id.name.contains(name))
        };
        let has_kin = near.is_none() && (compared > MAX_COMPARED || candidates.iter().any(is_akin));
        let help = match &near {
            Some(near) if is_taken => format!(
                "{} is near, but has a patch of its own: correct this one only if it is meant for that too, else remove it",
                near.id
            ),
            Some(near) => advice(selector, near, true),
            None if !selection.deleted.is_empty() => {
                "an earlier patch deletes what it would select: remove this patch".to_owned()
            }
            None if compared > MAX_COMPARED => "correct the target, or remove the patch".to_owned(),
            None => "no resource here comes near: add the resource, or remove the patch".to_owned(),
        };
        let at = near
            .as_ref()
            .and_then(|near| near.misses.iter().map(|miss| miss.origin).find(|at| at.is_known()))
            .unwrap_or(selector.origin);
        let (what, outcome) =
            if selector.is_target { ("target", "the patch does nothing") } else { ("patch for", "the build fails") };
        let mut diagnostic =
            Diagnostic::new(&RULE, "", format!("the {what} {selector} selects no resource, so {outcome}"))
                .identified_by(selector)
                .severity(if names_one { Severity::Error } else { Severity::Warning })
                .at(at, "this matches nothing")
                .symptom_of(&act.author)
                .with_values(&selection.values)
                .proposes(proposals(act, selector, near.as_ref(), is_taken || has_kin))
                .help(help);
        if is_reusable && act.failure.is_none() {
            diagnostic.conditions.push(Condition::UselessEverywhere(selector.origin));
        }
        // Without a `target`, what is wrong stands in the patch.
        if !selector.is_target {
            let action = near.map_or("remove this document".to_owned(), |near| format!("name {}", near.id));
            diagnostic = diagnostic.advises(PatchEdit::new(act, action));
        }
        context.add(diagnostic);
    }
}

/// `images` entries, and the targets of replacements.
fn check_searches(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    let mut compared = 0;
    for search in &view.layer.searches {
        let Search { origin, scope, miss } = search;
        // A file of replacements, or a plugin's configuration, may serve many kustomizations.
        let is_shared = scope.component.is_some() || !scope.is_deployer && origin.file != scope.origin.file;
        let is_reusable = is_shared || scope.is_deployer;
        let mut diagnostic = match miss {
            None => {
                if is_reusable {
                    context.mark_useful(*origin);
                }
                continue;
            }
            Some(SearchMiss::Image { name, present }) => {
                compared += present.len();
                match compared <= MAX_COMPARED {
                    true => unmatched_image(search, name, present),
                    false => unmatched_image(search, name, &[]).help("correct or remove the entry"),
                }
            }
            Some(SearchMiss::Replacement { selector, .. }) if is_shared && !selector.name.is_name() => continue,
            Some(SearchMiss::Replacement { selector, candidates }) => {
                unmatched_replacement(selector, candidates, &Affixes::of(scope, context.files()))
            }
        };
        if is_reusable {
            diagnostic.conditions.push(Condition::UselessEverywhere(*origin));
        }
        context.add(diagnostic);
    }
}

/// The paths of an ApplicationSet's git generators. Argo CD takes the set as it is, so each is a warning.
fn check_paths(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for MissingPath { path, is_folder, nearest } in &view.layer.missing_paths {
        let what = if *is_folder { "folder" } else { "file" };
        let help = match nearest {
            Some(nearest) => format!("the nearest {what} is {nearest}"),
            None => format!("no {what} comes near: add it, or remove the entry"),
        };
        let message = format!("the git generator's path {} matches no {what}, so it generates nothing", path.text);
        let diagnostic = Diagnostic::new(&RULE, "", message)
            .identified_by(format!("generator {}", path.text))
            .severity(Severity::Warning)
            .at(path.origin, "this matches nothing")
            .proposes(nearest.iter().map(|nearest| Proposal::respelling(path.origin, path, nearest)))
            .help(help);
        context.add(diagnostic);
    }
}

fn unmatched_image(search: &Search, name: &str, present: &[Node]) -> Diagnostic {
    let names = || present.iter().map(|image| split_image(image.text()).0);
    let bare = split_image(name).0;
    let near = names()
        .find(|other| *other == bare)
        .or_else(|| names().find(|other| paths::file_name(other) == paths::file_name(bare)))
        .or_else(|| names().find(|other| near_miss::is_typo(bare, other)));
    let help = match near {
        Some(near) => format!("`name` must be the image's whole name as it is by now; the nearest is `name: {near}`"),
        None => {
            "no container here has an image like it: correct or remove the entry. Other fields need `configurations`"
                .to_owned()
        }
    };
    Diagnostic::new(&RULE, "", format!("the `images` entry for {name} matches no image, so it does nothing"))
        .identified_by(format!("images {name}"))
        .severity(Severity::Warning)
        .at(search.origin, "this matches nothing")
        .proposes(near.map(|near| Proposal::respelling(search.origin, name, near)))
        .help(help)
}

fn unmatched_replacement(selector: &Selector, candidates: &[KustomizeId], affixes: &Affixes) -> Diagnostic {
    let near = near_miss::find(selector, candidates, affixes);
    let help = match &near {
        Some(near) => advice(selector, near, false),
        None => "no resource here comes near: add the resource, or remove this target".to_owned(),
    };
    // Scaffolding names kinds that an overlay may leave out altogether.
    let has_kind = near.is_some() || candidates.iter().any(|id| selector.kind.matches(&id.kind));
    Diagnostic::new(&RULE, "", format!("the replacement's target {selector} selects no resource, so it gets no value"))
        .identified_by(format!("replacements {selector}"))
        .severity(if selector.name.is_name() && has_kind { Severity::Error } else { Severity::Warning })
        .at(selector.origin, "this matches nothing")
        .proposes(near.and_then(|near| correction(selector, &near, Applicability::Unsafe)))
        .help(help)
}
