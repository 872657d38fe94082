use super::{Applicability, Check, Diagnostic, Operation, Proposal, RepositoryView, Rule, Severity};
use crate::discover::{Unused, kustomization_of, unused_files};
use crate::render::Inputs;
use crate::source::{Source, SourceError, paths};
use crate::text::is_placeholder;

pub const RULE: Rule = Rule {
    name: "unused-file",
    default: Some(Severity::Warning),
    documentation: include_str!("unused_file.md"),
    checks: &[Check::Repository(check)],
};

/// Words in a path that say that the file is to be copied or kept, and not deployed.
const EXAMPLE_WORDS: &str = "example examples sample samples template templates tmpl tpl dist skel skeleton demo \
    draft bak old orig disabled";

/// Whether its path below `lister`, its opening comment or a value that is yet to be filled in shows it to be a model.
fn is_example(source: &Source, path: &str, lister: &str) -> bool {
    let has_word = |text: &str, words: &str| {
        let mut own = text.split(|c: char| !c.is_ascii_alphabetic());
        own.any(|word| words.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
    };
    if has_word(&paths::relative(path, lister), EXAMPLE_WORDS) {
        return true;
    }
    let Ok(file) = source.read(path) else { return false };
    let mut opening = file.text().lines().take_while(|line| line.starts_with('#') || matches!(line.trim(), "" | "---"));
    let mut has_placeholder = false;
    for document in file.documents().unwrap_or_default() {
        // A deployer fills in `${NAME}`.
        document.root.walk(&mut |node| has_placeholder |= is_placeholder(node.text()) && !node.text().starts_with('$'));
    }
    has_placeholder || opening.any(|line| has_word(line, "example sample template"))
}

fn about(source: &Source, path: &str, what: &str) -> Result<Diagnostic, SourceError> {
    let file = source.read(path)?;
    let first = file.documents().unwrap_or_default().first().map_or(file.origin(), |document| document.root.origin);
    Ok(Diagnostic::new(&RULE, "", format!("no kustomization reads this {what}")).at(first, "this has no effect"))
}

/// A patch is no resource, and a resource has nothing to patch, so at most one of the two builds.
fn listing(source: &Source, path: &str, lister: &str, applicability: Applicability) -> Vec<Proposal> {
    let Some(file) = kustomization_of(source, lister).and_then(|it| source.read(&it).ok()) else { return Vec::new() };
    let under = |field| {
        let operation = Operation::List { kustomization: file.origin(), field, path: paths::relative(path, lister) };
        Proposal::new(applicability, format!("List it under `{field}`"), [operation]).fallback()
    };
    if source.is_folder(path) { vec![under("resources")] } else { vec![under("patches"), under("resources")] }
}

fn check(view: &RepositoryView<'_>) -> Result<Vec<Diagnostic>, SourceError> {
    let (source, mut diagnostics) = (view.renderer.source(), Vec::new());
    for Unused { file, folder, lister, was_listed } in view.unused {
        let entry = folder.as_ref().filter(|folder| kustomization_of(source, folder).is_some()).unwrap_or(file);
        // Whoever takes an entry out, or leaves an example unlisted, may well mean it.
        let is_in_doubt = *was_listed || is_example(source, file, lister);
        let proposals =
            listing(source, entry, lister, if is_in_doubt { Applicability::Manual } else { Applicability::Unsafe });
        let lister = source.display(lister);
        let help = if *was_listed {
            format!("the kustomization in {lister} has stopped listing it: list it again, or delete it")
        } else {
            format!("list it in the kustomization in {lister}, or delete it")
        };
        diagnostics.push(
            about(source, file, if folder.is_some() { "folder" } else { "file" })?.help(help).proposes(proposals),
        );
    }
    // What was unused before is told only on request.
    let Some(is_configured) = view.is_configured else { return Ok(diagnostics) };
    if view.changed_only {
        return Ok(diagnostics);
    }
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
            let diagnostic = about(source, &path, "file")?.help("list it under `resources` or `patches`, or delete it");
            diagnostics.push(diagnostic.proposes(listing(source, &path, paths::parent(&path), Applicability::Manual)));
        }
    }
    Ok(diagnostics)
}
