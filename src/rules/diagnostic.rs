//! What a rule returns. The command line turns it into a report's finding.

use super::{Rule, Severity};
use crate::yaml::Origin;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// The resource, as in `Deployment/api`; empty if the problem is not about one.
    pub subject: String,
    /// The problem, with the field and the values but not the resource. It holds no secret value.
    pub message: String,
    pub help: String,
    /// The first is the primary place.
    pub labels: Vec<Label>,
    /// What tells this cause from others of its rule in the same files. It holds no line number, so a
    /// finding stays the same when its lines move.
    pub identity: String,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub origin: Origin,
    pub text: String,
}

impl Diagnostic {
    /// The message is the identity until [`Self::identified_by`] gives a steadier one.
    pub fn new(rule: &'static Rule, subject: impl Into<String>, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            rule,
            severity: rule.default.unwrap_or(Severity::Warning),
            subject: subject.into(),
            identity: message.clone(),
            message,
            help: String::new(),
            labels: Vec::new(),
        }
    }

    /// Labels a place, unless no file holds it.
    pub fn at(mut self, origin: Origin, text: impl Into<String>) -> Self {
        if origin.is_known() {
            self.labels.push(Label { origin, text: text.into() });
        }
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn identified_by(mut self, identity: impl Into<String>) -> Self {
        self.identity = identity.into();
        self
    }
}
