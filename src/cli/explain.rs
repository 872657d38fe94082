//! `patchlint explain`: a rule's documentation, the list of rules, or the whole reference.

use super::config::unknown_rule;
use super::error::CliError;
use crate::rules::{self, Rule, Severity};

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// The rule to explain [default: list them all]
    rule: Option<String>,
    /// Print the documentation of every rule, as in docs/rules.md
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

fn level(rule: &Rule) -> &'static str {
    match rule.default {
        Some(Severity::Error) => "error",
        Some(Severity::Warning) => "warning",
        None => "off",
    }
}

fn page(rule: &Rule) -> String {
    format!("# {}\n\nDefault: {}.\n\n{}", rule.name, level(rule), rule.documentation)
}

fn reference() -> String {
    let rows: String = rules::ALL
        .iter()
        .map(|rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.name, level(rule), rule.summary()))
        .collect();
    let pages: String = rules::ALL.iter().map(|rule| format!("\n#{}", page(rule).replace("\n## ", "\n### "))).collect();
    format!(
        "{}\n| Rule | Default | Fires when |\n|---|---|---|\n{rows}{pages}",
        include_str!("../rules/introduction.md")
    )
}

pub fn run(args: &ExplainArgs) -> Result<(), CliError> {
    let text = match &args.rule {
        Some(name) => page(rules::named(name).ok_or_else(|| CliError::Usage(unknown_rule(name)))?),
        None if args.all => reference(),
        None => {
            rules::ALL.iter().map(|rule| format!("{:<21}{:<9}{}\n", rule.name, level(rule), rule.summary())).collect()
        }
    };
    Ok(super::deliver::print(&text)?)
}
