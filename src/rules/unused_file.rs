use super::{Check, Diagnostic, RepositoryView, Rule, Severity};
use crate::discover::{Unused, unused_files};
use crate::render::Inputs;
use crate::source::{Source, SourceError, paths};

pub const RULE: Rule = Rule {
    name: "unused-file",
    default: Some(Severity::Warning),
    documentation: include_str!("unused_file.md"),
    check: Check::Repository(check),
};

fn about(source: &Source, path: &str, what: &str) -> Result<Diagnostic, SourceError> {
    let file = source.read(path)?;
    let first = file.documents().unwrap_or_default().first().map_or(file.origin(), |document| document.root.origin);
    Ok(Diagnostic::new(&RULE, "", format!("no kustomization reads this {what}")).at(first, "this has no effect"))
}

fn check(view: &RepositoryView<'_>) -> Result<Vec<Diagnostic>, SourceError> {
    let (source, mut diagnostics) = (view.renderer.source(), Vec::new());
    for Unused { file, folder, lister, was_listed } in view.unused {
        let lister = source.display(lister);
        let help = if *was_listed {
            format!("the kustomization in {lister} has stopped listing it: list it again, or delete it")
        } else {
            format!("list it in the kustomization in {lister}, or delete it")
        };
        diagnostics.push(about(source, file, if folder.is_some() { "folder" } else { "file" })?.help(help));
    }
    // What was unused before is told only on request.
    let Some(is_configured) = view.is_configured.filter(|_| !view.changed_only) else { return Ok(diagnostics) };
    let mut inputs = Inputs::default();
    for target in view.targets {
        view.renderer.add_inputs(&target.recipe, &mut inputs);
    }
    for path in unused_files(view.renderer, view.excludes)? {
        if is_configured(&path)
            && !inputs.files.contains(&path)
            && paths::ancestors(&path).any(|folder| inputs.folders.contains(folder))
            && view.unused.iter().all(|told| told.file != path)
        {
            diagnostics
                .push(about(source, &path, "file")?.help("list it under `resources` or `patches`, or delete it"));
        }
    }
    Ok(diagnostics)
}
