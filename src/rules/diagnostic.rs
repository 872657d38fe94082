//! What a rule returns. The analysis groups diagnostics into findings.

use super::{Digest, PatchEdit, Proposal, Rule, Severity};
use crate::render::Author;
use crate::validate::ProblemKind;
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
    pub identity: Identity,
    /// The field that two patches both write, as in `spec.replicas`.
    pub field: Option<String>,
    /// What sort of refusal it reports, if it is about an apply.
    pub problem: Option<ProblemKind>,
    /// The kustomization entries of the patches involved, where an allow comment may also stand.
    pub entries: Vec<Origin>,
    /// It is reported only if all of these hold.
    pub conditions: Vec<Condition>,
    /// The values that it is about. With other values it is another finding, though its fingerprint is the same.
    pub values: Digest,
    /// The edits to patches that the help advises, the first for the patch at the primary place.
    pub patch_edits: Vec<PatchEdit>,
    pub proposals: Vec<Proposal>,
    /// The patch that is overwritten, and the one that wins. Reports tell all that one loses to the other together.
    pub rivals: Option<[Origin; 2]>,
    /// The values of the finished resource that the server refuses for this cause.
    pub refused: Vec<Origin>,
    /// The baseline has the same fault.
    pub is_in_baseline: bool,
    /// A change that edits none of its files, such as one that adds a cluster, does not make it new.
    pub is_as_old_as_its_files: bool,
    pub reach: Reach,
}

/// How far one remedy reaches. The diagnostics of a rule within that are one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Place,
    /// All objects of a target, as a namespace in its kustomization does.
    Target,
    Run,
}

/// What tells a cause from others of its rule in the same resource and files. It holds no line number and none of
/// the message's words, so a finding stays the same when its lines move or its rule is reworded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    /// Names and paths, as in `spec.replicas`. They go into the fingerprint.
    pub parts: String,
    /// What a build or a server says, where no part tells two of its complaints apart. It is only ever compared
    /// with others of the same run.
    pub complaint: String,
}

/// Something that one render cannot tell, since other patches or other targets may speak against the finding.
#[derive(Clone, Debug)]
pub enum Condition {
    /// No other finding says why the patch at this place went wrong.
    Unexplained(Origin),
    /// What is written here does its work in no target at all, as a component's patch that matches nothing anywhere.
    UselessEverywhere(Origin),
    /// The value written here reaches the output of no target.
    LostEverywhere(Origin),
    /// One of these values is neither changed by a patch elsewhere, nor restated by every overlay.
    Constant(Vec<Origin>),
}

#[derive(Clone, Debug)]
pub struct Label {
    pub origin: Origin,
    pub text: String,
}

impl Diagnostic {
    /// A rule that can find several causes in one resource and file goes on with [`Self::identified_by`].
    pub fn new(rule: &'static Rule, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.default.unwrap_or(Severity::Warning),
            subject: subject.into(),
            message: message.into(),
            identity: Identity::default(),
            field: None,
            problem: None,
            help: String::new(),
            labels: Vec::new(),
            entries: Vec::new(),
            conditions: Vec::new(),
            values: Digest::default(),
            patch_edits: Vec::new(),
            proposals: Vec::new(),
            rivals: None,
            refused: Vec::new(),
            is_in_baseline: false,
            is_as_old_as_its_files: false,
            reach: Reach::Place,
        }
    }

    /// The places that tell it from other findings of its rule.
    pub fn places(&self) -> impl Iterator<Item = Origin> {
        let labels = if self.reach == Reach::Run { &[][..] } else { &self.labels };
        labels.iter().map(|label| label.origin)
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
        self.conditions.push(Condition::Unexplained(author.body));
        self.by(author)
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    /// Says that the help advises editing a patch, so that it can be reworded if others share that patch.
    pub fn advises(mut self, edit: PatchEdit) -> Self {
        self.patch_edits.push(edit);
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
        for value in values {
            value.walk(&mut |node| self.refused.push(node.origin));
        }
        self
    }

    /// Whether `other`, about the same target, is the server's refusal of what this one reports. An overlay may have
    /// renamed the resource in between.
    pub fn causes(&self, other: &Self) -> bool {
        other.rule.name == super::invalid_resource::RULE.name
            && other.labels.first().is_some_and(|label| self.refused.contains(&label.origin))
    }

    /// For a refusal: takes over what its cause says and advises.
    pub fn explain_by(&mut self, cause: &Self) {
        self.message = format!("{}: {}", self.message, cause.message);
        self.help.clone_from(&cause.help);
        self.proposals.clone_from(&cause.proposals);
    }

    pub fn reaching(mut self, reach: Reach) -> Self {
        self.reach = reach;
        self
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn dated_by_its_files(mut self) -> Self {
        self.is_as_old_as_its_files = true;
        self
    }

    pub fn identified_by(mut self, parts: impl ToString) -> Self {
        self.identity.parts = parts.to_string();
        self
    }

    pub fn complaining(mut self, complaint: impl ToString) -> Self {
        self.identity.complaint = complaint.to_string();
        self
    }
}
