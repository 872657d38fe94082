use super::{Check, Diagnostic, Rule};
use crate::source::File;

pub const RULE: Rule =
    Rule { name: "unused-file", default: None, documentation: include_str!("unused_file.md"), check: Check::Run };

pub fn diagnostic(file: &File) -> Diagnostic {
    let first = file
        .documents()
        .ok()
        .and_then(|documents| documents.first())
        .map_or(file.origin(), |document| document.root.origin);
    Diagnostic::new(&RULE, "", "no kustomization reads this file")
        .at(first, "this has no effect")
        .help("list it under `resources` or `patches`, or delete it")
}
