//! `patchlint explain`: a rule's documentation, the list of rules, or the whole reference.

use super::error::CliError;
use crate::analysis::AnalysisError;
use crate::rules::{self, reference, unknown_rule};

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// The rule to explain [default: list them all]
    rule: Option<String>,
    /// Print the documentation of every rule, as in docs/rules.md
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

pub fn run(args: &ExplainArgs) -> Result<(), CliError> {
    let text = match &args.rule {
        Some(name) => reference::page(rules::named(name).ok_or_else(|| AnalysisError::Usage(unknown_rule(name)))?),
        None if args.all => reference::all_pages(),
        None => reference::list(),
    };
    Ok(super::output::print(&text)?)
}
