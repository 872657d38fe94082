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

pub fn leaks<'a>(touch: &'a Touch) -> Vec<Leak<'a>> {
    let leak = |write: &'a Write| {
        let Write { path, after, .. } = write;
        let own_key = path.0.last().and_then(Step::as_key).filter(|key| is_directive(key));
        let (directive, origin) =
            own_key.zip(after.as_ref().map(|_| write.origin)).or_else(|| first_directive(after.as_ref()?))?;
        (!path.0.iter().filter_map(Step::as_key).any(holds_patches)).then_some(Leak { write, directive, origin })
    };
    touch.edit.journal.writes.iter().filter_map(leak).collect()
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches() {
        let mut add = |message: String, directive: &str, origin, path: &Path, help: &str| {
            let patch = act.selection.as_ref().and_then(|selection| selection.values.first());
            let written = touch.edit.journal.writes.iter().filter(|write| write.path == *path);
            context.add(
                Diagnostic::new(&RULE, touch.id.to_string(), message)
                    .identified_by(format!("{directive} {path}"))
                    .refusing(written.filter_map(|write| write.after.as_ref()))
                    .at(origin, "kustomize does not obey this")
                    .with_values(patch.and_then(|patch| patch.follow(&path.0)))
                    .by(&act.author)
                    .help(help),
            );
            context.explain(act);
        };
        // A stand-in lacks every list and may lack its schema, so `$patch` would seem to leak from any of them.
        for Leak { write, directive, origin } in
            leaks(touch).into_iter().filter(|leak| !view.layer.partial || leak.directive != DIRECTIVE)
        {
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
            add(
                format!("`{directive}` is copied into the output at {}", write.path),
                directive,
                origin,
                &write.path,
                help,
            );
        }
        for remark in &touch.edit.journal.remarks {
            match remark {
                Remark::IgnoredReplace { path, origin } if path.0.is_empty() => {
                    add(
                        "`$patch: replace` at the top makes kustomize ignore the whole patch".to_owned(),
                        DIRECTIVE,
                        *origin,
                        path,
                        "move the directive into the map to replace, such as `spec` or `data`",
                    );
                }
                Remark::IgnoredReplace { path, origin } => {
                    add(
                        format!("`$patch: replace` makes kustomize keep the old {path}"),
                        DIRECTIVE,
                        *origin,
                        path,
                        "remove the directive, and set the fields that should go to `null`",
                    );
                }
                _ => {}
            }
        }
    }
}
