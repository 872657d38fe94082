//! The rules' documentation, as `explain` prints it.

use super::{ALL, Rule, Severity};

fn level(rule: &Rule) -> &'static str {
    match rule.default {
        Some(Severity::Error) => "error",
        Some(Severity::Warning) => "warning",
        None => "off",
    }
}

pub fn page(rule: &Rule) -> String {
    format!("# {}\n\nDefault: {}.\n\n{}", rule.name, level(rule), rule.documentation)
}

/// The text of docs/rules.md.
pub fn all_pages() -> String {
    let rows: String = ALL
        .iter()
        .map(|rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.name, level(rule), rule.summary()))
        .collect();
    let pages: String = ALL.iter().map(|rule| format!("\n#{}", page(rule).replace("\n## ", "\n### "))).collect();
    format!("{}\n| Rule | Default | Fires when |\n|---|---|---|\n{rows}{pages}", include_str!("introduction.md"))
}

/// A line for each rule.
pub fn list() -> String {
    ALL.iter().map(|rule| format!("{:<21}{:<9}{}\n", rule.name, level(rule), rule.summary())).collect()
}
