//! The source keeps to the order of folders that docs/architecture.md gives.

use crate::record::files;
use crate::support::{cases, project_path};

fn documented_folders() -> Vec<String> {
    let page = std::fs::read_to_string(project_path("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"));
    rows.map(|(folder, _)| folder.to_owned()).filter(|folder| folder != "src").collect()
}

/// The folders that a file names, however it spells the way to them.
fn imports(path: &str, text: &str) -> Vec<String> {
    let depth = path.matches('/').count() + usize::from(!path.ends_with("mod.rs"));
    let text = text.replace(&"super::".repeat(depth + 1), "crate::");
    let mut found = Vec::new();
    for rest in text.split("crate::").skip(1) {
        let named = match rest.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        for name in named {
            found.push(name.trim_start().chars().take_while(char::is_ascii_lowercase).collect());
        }
    }
    found
}

#[test]
fn each_spelling_of_an_import_is_seen() {
    let text = "use crate::{plan, rules::ALL}; use super::super::cli::X; fn f() { crate::report::g(super::h) }";
    assert_eq!(imports("a.rs", text), ["plan", "rules", "cli", "report"]);
}

#[test]
fn no_folder_imports_one_below_it() {
    let order = documented_folders();
    let mut sorted = order.clone();
    sorted.sort();
    assert_eq!(sorted, Vec::from_iter(cases("src").into_keys()));
    for (position, folder) in order.iter().enumerate() {
        for (path, text) in files(&project_path("src").join(folder)).iter().filter(|(path, _)| path.ends_with(".rs")) {
            for import in imports(path, text) {
                assert!(!order[position + 1..].contains(&import), "src/{folder}/{path} imports {import}");
            }
        }
    }
}

/// The stages that a file of `src/analysis` names, or `""` for an item of `analysis/mod.rs` itself.
fn stages_in(path: &str, text: &str) -> Vec<String> {
    let depth = path.matches('/').count() + usize::from(!path.ends_with("mod.rs"));
    let text = text.replace("crate::analysis::", "@").replace(&"super::".repeat(depth), "@");
    let mut found = Vec::new();
    for rest in text.split('@').skip(1) {
        let named = match rest.strip_prefix('{') {
            Some(group) => group.split("};").next().unwrap().split(',').filter(|it| !it.trim().is_empty()).collect(),
            None if rest.starts_with(char::is_alphabetic) => vec![rest],
            None => Vec::new(),
        };
        for name in named {
            found.push(name.trim_start().chars().take_while(char::is_ascii_lowercase).collect());
        }
    }
    found
}

#[test]
fn a_stage_imports_only_those_before_it() {
    const STAGES: [&str; 8] = ["select", "renders", "discover", "pair", "evaluate", "compare", "judge", "account"];
    assert_eq!(
        stages_in("a/b.rs", "use super::super::pair::X; use crate::analysis::{Y, judge};"),
        ["pair", "", "judge"]
    );
    assert_eq!(cases("src/analysis").len(), STAGES.len());
    for (path, text) in files(&project_path("src/analysis")).iter().filter(|(path, _)| !path.ends_with("tests.rs")) {
        let Some(position) = STAGES.iter().position(|stage| path.starts_with(&format!("{stage}/"))) else { continue };
        for import in stages_in(path, text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
            assert!(STAGES[..=position].contains(&import.as_str()), "src/analysis/{path} imports {import:?}");
        }
    }
}

#[test]
fn the_pipeline_reads_no_flag_input_or_variable() {
    for (path, text) in files(&project_path("src/analysis")) {
        let product = text.split("#[cfg(test)]").next().unwrap();
        for word in ["clap", "stdin", "std::env"] {
            assert!(!product.contains(word), "src/analysis/{path} uses {word}");
        }
    }
}
