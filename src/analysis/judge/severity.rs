//! How severe a finding is: as its rule says, unless something casts doubt on it or the configuration sets a level.

use super::occurrence::Occurrence;
use crate::analysis::evaluate::Excuse;
use crate::analysis::select::Workspace;
use crate::rules::{Diagnostic, RENDER_ERROR, Severity};
use crate::text::doubt;

/// Why an error is only a warning.
#[derive(Clone, Copy)]
pub enum Mitigation<'a> {
    /// A failure that has an excuse, with the help for that.
    Excused(&'a str),
    /// A later step may fill in what the server would miss.
    Presumed,
    NotDeployed,
    /// An edited CRD refuses an object that is stored already.
    NewDefinition,
}

impl<'a> Mitigation<'a> {
    pub fn by(excuse: &'a Excuse, diagnostic: &Diagnostic) -> Option<Self> {
        match excuse {
            Excuse::HelmIsOff { .. } | Excuse::Idle => None,
            // The rules on patches hold whatever the standing.
            Excuse::NotDeployed { .. }
                if !diagnostic.entries.is_empty() && diagnostic.rule.name != RENDER_ERROR.name =>
            {
                None
            }
            Excuse::NotDeployed { .. } => Some(Self::NotDeployed),
            Excuse::Failures { excused, .. } => {
                let place = diagnostic.labels.first().map(|label| label.origin);
                let (_, help) = excused.iter().rfind(|(at, _)| place.is_none_or(|place| place == *at))?;
                Some(Self::Excused(help))
            }
        }
    }
}

impl Occurrence<'_> {
    /// Before the configuration has its say.
    pub fn proposed_severity(&self) -> Severity {
        if self.mitigation.is_some() { Severity::Warning } else { self.diagnostic.severity }
    }

    /// `None` if the configuration turns its rule off there.
    pub fn severity(&self, workspace: &Workspace) -> Option<Severity> {
        let file = match self.diagnostic.labels.first() {
            Some(label) => workspace.files().path_of(label.origin),
            None => self.target.to_string(),
        };
        workspace.config.severity(self.diagnostic.rule, self.proposed_severity(), &file)
    }

    /// Its diagnostic, with the reason why it is no error.
    pub fn worded(&self) -> Diagnostic {
        let mut diagnostic = (*self.diagnostic).clone();
        let reason = match self.mitigation {
            None => return diagnostic,
            Some(Mitigation::Excused(help)) => return Diagnostic { help: help.to_owned(), ..diagnostic },
            Some(Mitigation::NotDeployed) => "no cluster's root reaches it",
            Some(Mitigation::Presumed) => "nothing says that it is applied as it stands",
            Some(Mitigation::NewDefinition) => {
                "the CRD changes, and a server lets a stored value stay until it is edited"
            }
        };
        if diagnostic.severity == Severity::Error {
            diagnostic.message += &doubt(reason);
        }
        diagnostic
    }
}
