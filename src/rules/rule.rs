//! What is known of a rule apart from its check.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// `None` for a rule that is off until the configuration turns it on.
    pub default: Option<Severity>,
    /// Markdown without a title. Its first line is a summary.
    pub documentation: &'static str,
}

impl Rule {
    pub fn summary(&self) -> &'static str {
        self.documentation.lines().next().unwrap_or_default()
    }
}
