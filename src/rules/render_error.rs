use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Proposal, Rule, Severity};
use crate::patch::PatchErrorKind;
use crate::render::{Cause, RenderError};
use crate::source::SourceError;

pub const RULE: Rule = Rule {
    name: "render-error",
    default: Some(Severity::Error),
    documentation: include_str!("render_error.md"),
    checks: &[Check::Layer(check)],
};

fn diagnostic(error: &RenderError, subject: String) -> Diagnostic {
    let help = match &*error.cause {
        Cause::Source(SourceError::Missing(_)) => {
            "correct the path, or add the file; if it is made at deploy time, exclude this target in .patchlint.yaml"
        }
        Cause::Source(SourceError::Outside(_)) => {
            "patchlint reads nothing outside the repository, or outside the working folder where there is no repository"
        }
        Cause::Patch(PatchErrorKind::NoSuchPlace { .. }) => {
            "correct the path, or add its parent first; in a key, write `/` as `~1`"
        }
        Cause::Duplicate(_) => "list each resource once; to change one that a base has, list the file under `patches`",
        Cause::Substitution(_) => {
            "write `$${` where `${` is not meant for Flux, or annotate the resource with `kustomize.toolkit.fluxcd.io/substitute: disabled`"
        }
        Cause::BrokenBySubstitution => {
            "kustomize prints a string with no quotes, or with single ones: put the quotes that it needs in the variable's own value"
        }
        Cause::Ignored { .. } => {
            "stop listing it, or let it through with a `!` line in .sourceignore or the source's `spec.ignore`"
        }
        Cause::Scanned { remedy, .. } => remedy,
        Cause::Limit { .. } | Cause::Patch(PatchErrorKind::TooLarge) => {
            "this is far beyond ordinary use: look for something that includes or copies itself"
        }
        _ => "the target does not build until this is corrected",
    };
    let mut diagnostic = Diagnostic::new(&RULE, subject, error.to_string())
        .complaining(error)
        .at(error.at, "the build stops here")
        .help(help);
    if let Cause::UnknownField { name, nearest: Some(meant), .. } = &*error.cause {
        diagnostic.proposals.push(Proposal::renaming(error.at, name, meant));
    }
    if let Some((origin, what)) = error.related {
        diagnostic = diagnostic.at(origin, what);
    }
    diagnostic
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for error in view.layer.failure.iter().chain(&view.layer.obstacle) {
        context.add(diagnostic(error, String::new()));
    }
    for (act, _) in view.patches() {
        // A patch that selects nothing has a rule of its own.
        if let Some(error) = act.failure.as_ref().filter(|error| !matches!(*error.cause, Cause::NoMatch(_))) {
            let subject = act.touches.last().map(|touch| touch.id.to_string()).unwrap_or_default();
            context.add(diagnostic(error, subject).symptom_of(&act.author));
        }
    }
}
