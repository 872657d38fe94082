use super::{Check, Diagnostic, RepositoryView, Rule};
use crate::discover::unused_files;
use crate::render::Inputs;
use crate::source::{SourceError, paths};

pub const RULE: Rule = Rule {
    name: "unused-file",
    default: None,
    documentation: include_str!("unused_file.md"),
    check: Check::Repository(check),
};

fn check(view: &RepositoryView<'_>) -> Result<Vec<Diagnostic>, SourceError> {
    let mut diagnostics = Vec::new();
    if view.changed_only {
        return Ok(diagnostics);
    }
    let mut inputs = Inputs::default();
    for target in view.targets {
        view.renderer.add_inputs(&target.recipe, &mut inputs);
    }
    for path in unused_files(view.renderer, view.excludes)? {
        if inputs.files.contains(&path) || !paths::ancestors(&path).any(|folder| inputs.folders.contains(folder)) {
            continue;
        }
        let file = view.renderer.source().read(&path)?;
        let first = file.documents().unwrap_or_default().first().map_or(file.origin(), |document| document.root.origin);
        let diagnostic = Diagnostic::new(&RULE, "", "no kustomization reads this file")
            .at(first, "this has no effect")
            .help("list it under `resources` or `patches`, or delete it");
        diagnostics.push(diagnostic);
    }
    Ok(diagnostics)
}
