use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::patch::{DIRECTIVE, Remark, Write};
use crate::render::{Role, Touch};
use crate::yaml::{Node, Origin, Path, Step};

pub const RULE: Rule = Rule {
    name: "ignored-directive",
    default: Some(Severity::Error),
    documentation: include_str!("ignored_directive.md"),
    checks: &[Check::Layer(check)],
};

/// A directive that a patch copied into the resource.
pub struct Leak<'a> {
    pub write: &'a Write,
    directive: &'a str,
    origin: Origin,
}

fn is_directive(key: &str) -> bool {
    key.starts_with('$')
        && matches!(
            key.split('/').next(),
            Some(DIRECTIVE | "$retainKeys" | "$setElementOrder" | "$deleteFromPrimitiveList")
        )
}

/// A resource may carry patches of its own for a controller to apply, and their directives are data.
fn holds_patches(key: &str) -> bool {
    !is_directive(key) && ["patch", "overlay", "override"].iter().any(|word| key.to_ascii_lowercase().contains(word))
}

fn first_directive(node: &Node) -> Option<(&str, Origin)> {
    let in_entries = node.entries().iter().find_map(|entry| match is_directive(&entry.key) {
        true => Some((entry.key.as_str(), entry.value.origin)),
        false if holds_patches(&entry.key) => None,
        false => first_directive(&entry.value),
    });
    in_entries.or_else(|| node.items().iter().find_map(first_directive))
}

pub fn leaks(touch: &Touch) -> Vec<Leak<'_>> {
    let mut leaks = Vec::new();
    for write in &touch.edit.journal.writes {
        let Some(after) = &write.after else { continue };
        let found = match write.path.0.last().and_then(Step::as_key) {
            Some(key) if is_directive(key) => Some((key, write.origin)),
            _ => first_directive(after),
        };
        if let Some((directive, origin)) = found
            && !write.path.0.iter().filter_map(Step::as_key).any(holds_patches)
        {
            leaks.push(Leak { write, directive, origin });
        }
    }
    leaks
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches() {
        let mut add = |message: String, directive: &str, origin, path: &Path, help: &str| {
            let written = touch.edit.journal.writes.iter().filter(|write| write.path == *path);
            context.add(
                Diagnostic::new(&RULE, touch.id.to_string(), message)
                    .identified_by(format!("{directive} {path}"))
                    .refusing(written.filter_map(|write| write.after.as_ref()))
                    .at(origin, "kustomize does not obey this")
                    .with_values(act.patch().and_then(|patch| patch.follow(&path.0)))
                    .by(&act.author)
                    .help(help),
            );
            context.explain(act);
        };
        for Leak { write, directive, origin } in leaks(touch) {
            // A stand-in lacks every list and may lack its schema, so `$patch` would seem to leak from any of them.
            if view.layer.partial && directive == DIRECTIVE {
                continue;
            }
            let help = match directive {
                _ if act.author.role == Role::JsonPatch => {
                    "in a JSON patch a directive is plain data: use `op: remove` or `op: replace`"
                }
                DIRECTIVE if write.before.is_none() => {
                    "the resource has no such list for it to act on: remove the directive and keep the elements that you want"
                }
                DIRECTIVE => {
                    "this list has no merge key, so the patch's list replaces it as it stands: write the whole list as it should be, or use a JSON patch with `op: remove`"
                }
                _ => "only kubectl knows this directive: remove it, and use `$patch: replace`, `null` or a JSON patch",
            };
            let message = format!("`{directive}` is copied into the output at {}", write.path);
            add(message, directive, origin, &write.path, help);
        }
        for remark in &touch.edit.journal.remarks {
            let Remark::IgnoredReplace { path, origin } = remark else { continue };
            if path.0.is_empty() {
                let message = "`$patch: replace` at the top makes kustomize ignore the whole patch".to_owned();
                let help = "move the directive into the map to replace, such as `spec` or `data`";
                add(message, DIRECTIVE, *origin, path, help);
            } else {
                let help = "remove the directive, and set the fields that should go to `null`";
                add(format!("`$patch: replace` makes kustomize keep the old {path}"), DIRECTIVE, *origin, path, help);
            }
        }
    }
}
