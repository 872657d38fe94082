//! The one report model, and a file for each format.

pub mod annotations;
mod grouping;
pub mod human;
pub mod json;
pub mod markdown;
mod model;
pub mod sarif;
mod snippets;
mod tally;
pub mod text;

pub use model::*;
pub use tally::Tally;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Labelled source lines and diffs, for a terminal
    #[default]
    Human,
    /// The whole report as data
    Json,
    /// The pull request comment, at any length
    Markdown,
    /// For GitHub Actions: annotations, the job summary and step outputs
    Github,
    /// The findings as SARIF 2.1.0
    Sarif,
}

#[cfg(test)]
mod samples;
