//! What a rule returns. The analysis groups diagnostics into findings.

use super::{Digest, Proposal, Remedy, Rule, Severity};
use crate::render::Author;
use crate::yaml::{Node, Origin};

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
    /// The kustomization entries of the patches involved, where an allow comment may also stand.
    pub entries: Vec<Origin>,
    /// It is dropped if another finding says why the patch at this place went wrong.
    pub symptom_of: Option<Origin>,
    /// It stands only if what is written here does its work in no target at all.
    pub unless_useful: Option<Origin>,
    /// It is dropped if each of these values is changed by a patch elsewhere, or restated by every overlay.
    pub unless_varied: Vec<Origin>,
    /// It is dropped if the value written here reaches the output of some target.
    pub unless_surviving: Option<Origin>,
    /// The values that it is about. With other values it is another finding, though its fingerprint is the same.
    pub values: Digest,
    /// The edits to patches that the help advises, the first for the patch at the primary place.
    pub remedies: Vec<Remedy>,
    pub proposals: Vec<Proposal>,
    /// The patch that is overwritten, and the one that wins. Reports tell all that one loses to the other together.
    pub rivals: Option<[Origin; 2]>,
    /// The values of the finished resource that the server refuses for this cause.
    pub refused: Vec<Origin>,
    /// The baseline has the same fault.
    pub is_in_baseline: bool,
    /// All findings of its rule in a run have one remedy, and so are reported as one.
    pub once_per_run: bool,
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
            entries: Vec::new(),
            symptom_of: None,
            unless_useful: None,
            unless_varied: Vec::new(),
            unless_surviving: None,
            values: Digest::default(),
            remedies: Vec::new(),
            proposals: Vec::new(),
            rivals: None,
            refused: Vec::new(),
            is_in_baseline: false,
            once_per_run: false,
        }
    }

    /// The places that tell it from other findings of its rule.
    pub fn places(&self) -> impl Iterator<Item = Origin> {
        self.labels.iter().filter(|_| !self.once_per_run).map(|label| label.origin)
    }

    /// Labels a place, unless no file holds it.
    pub fn at(mut self, origin: Origin, text: impl Into<String>) -> Self {
        if origin.is_known() {
            self.labels.push(Label { origin, text: text.into() });
        }
        self
    }

    /// Names a patch that is involved.
    pub fn by(mut self, author: &Author) -> Self {
        self.entries.push(author.entry);
        self
    }

    /// Names the patch at fault, and gives way to any finding that explains that patch.
    pub fn symptom_of(mut self, author: &Author) -> Self {
        self.symptom_of = Some(author.body);
        self.by(author)
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    /// Says that the help advises editing a patch, so that it can be reworded if others share that patch.
    pub fn advises(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    pub fn proposes(mut self, proposals: impl IntoIterator<Item = Proposal>) -> Self {
        self.proposals.extend(proposals);
        self
    }

    pub fn with_values<'a>(mut self, values: impl IntoIterator<Item = &'a Node>) -> Self {
        self.values.add(values);
        self
    }

    /// Says that whatever the server refuses in these values has this cause.
    pub fn refusing<'a>(mut self, values: impl IntoIterator<Item = &'a Node>) -> Self {
        values.into_iter().for_each(|value| value.walk(&mut |node| self.refused.push(node.origin)));
        self
    }

    /// Whether `other`, about the same target, is the server's refusal of what this one reports.
    pub fn causes(&self, other: &Self) -> bool {
        other.rule.name == super::invalid_resource::RULE.name
            && other.subject == self.subject
            && other.labels.first().is_some_and(|label| self.refused.contains(&label.origin))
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
