//! The sentences of a row that ask for a person.

use super::Wording;
use super::rows::Row;
use super::wording::abridged;
use crate::report::grouping::{distinct, gather};
use crate::report::text::list;
use crate::report::{Attention, AttentionKind, Change, FieldChange};

fn noun(kind: AttentionKind) -> &'static str {
    match kind {
        AttentionKind::Deletion
        | AttentionKind::Recreation
        | AttentionKind::CrdLoss
        | AttentionKind::LooserConfiguration => "change",
        AttentionKind::Downgrade => "downgrade",
        AttentionKind::MajorVersion => "major version",
        AttentionKind::DeprecatedChart => "deprecated chart",
        AttentionKind::PrivilegedPod => "privileged workload",
        AttentionKind::WiderRbac => "wider grant",
        AttentionKind::RemovedNetworkPolicy => "looser network rule",
        AttentionKind::PublicEndpoint => "new endpoint",
        AttentionKind::ScaleToZero => "stopped workload",
        AttentionKind::UnknownVersion => "unordered version",
    }
}

fn with_ending(message: &str, kind: AttentionKind, wording: &Wording) -> String {
    let message = (wording.prose)(message);
    match kind {
        AttentionKind::MajorVersion => format!("{message}, a {} version", (wording.alert)("", "major")),
        AttentionKind::Downgrade => format!("{message}, a {}", (wording.alert)("", "downgrade")),
        AttentionKind::UnknownVersion => format!("{message}, which may be any version"),
        _ => message,
    }
}

/// Objects of one kind to which the same happens share a sentence.
fn messages(all: &[&Attention]) -> Vec<String> {
    let keyed = all.iter().map(|it| match (it.resource.split_once('/'), &it.predicate) {
        (Some((kind, name)), Some(predicate)) => ((Some(kind), predicate), (name, *it)),
        _ => ((None, &it.message), ("", *it)),
    });
    let mut messages = Vec::new();
    for ((kind, words), members) in gather(keyed) {
        let names = distinct(members.iter().map(|(name, _)| format!("`{name}`")));
        messages.push(match kind {
            Some(kind) if names.len() > 1 => format!("{kind} {}: {words}", list(names, 2)),
            _ => members[0].1.message.clone(),
        });
    }
    messages
}

pub(super) fn marked(sentence: &str, is_accepted: bool, wording: &Wording) -> String {
    if is_accepted { format!("{sentence} (accepted)") } else { (wording.marked)("👀", sentence) }
}

fn sentences(row: &Row<'_>, wording: &Wording, is_wanted: impl Fn(&Attention) -> bool) -> Vec<String> {
    let mut all = Vec::new();
    for (items, is_accepted) in [(&row.attention, false), (&row.accepted, true)] {
        for (kind, members) in gather(items.iter().filter(|it| is_wanted(it)).map(|it| (it.kind, *it))) {
            let told = messages(&members).iter().map(|message| with_ending(message, kind, wording)).collect();
            all.extend(abridged(told, wording.limit, noun(kind)).iter().map(|it| marked(it, is_accepted, wording)));
        }
    }
    all
}

pub(super) fn of_charts(row: &Row<'_>, wording: &Wording) -> Vec<String> {
    sentences(row, wording, |it| it.of_chart)
}

/// Deletions, re-creations and CRDs have sentences of their own.
pub(super) fn of_objects(row: &Row<'_>, wording: &Wording) -> Vec<String> {
    let is_told = |kind| matches!(kind, AttentionKind::Deletion | AttentionKind::Recreation | AttentionKind::CrdLoss);
    sentences(row, wording, |it| !it.of_chart && !is_told(it.kind))
}

impl Row<'_> {
    fn all_attention(&self) -> impl Iterator<Item = &Attention> {
        self.attention.iter().chain(&self.accepted).copied()
    }

    /// Whether such a sentence has the versions of a chart that the repository names.
    pub(super) fn tells_chart_version(&self) -> bool {
        self.all_attention().any(|it| it.of_chart && it.to.is_some())
    }

    pub(super) fn tells_image(&self, image: &str) -> bool {
        self.all_attention().any(|it| it.to.as_deref() == Some(image))
    }

    /// The fields of a change that no such sentence tells.
    pub(super) fn untold_fields<'c>(&self, change: &'c Change) -> Vec<&'c FieldChange> {
        let resource = format!("{}/{}", change.kind, change.name);
        let own = Vec::from_iter(self.all_attention().filter(|it| it.resource == resource));
        change.fields.iter().filter(|field| !own.iter().any(|it| tells(it, field))).collect()
    }
}

fn tells(attention: &Attention, field: &FieldChange) -> bool {
    let new = field.after.as_ref().and_then(|value| value.as_str());
    let path = field.path.as_str();
    match attention.kind {
        AttentionKind::Downgrade | AttentionKind::MajorVersion | AttentionKind::UnknownVersion => {
            new.is_some() && new == attention.to.as_deref()
        }
        AttentionKind::WiderRbac => {
            path.starts_with("rules") || path.starts_with("subjects") || path.ends_with("serviceAccountName")
        }
        AttentionKind::PrivilegedPod => [".privileged", ".hostNetwork", ".hostPID", ".hostIPC", ".capabilities.add"]
            .iter()
            .any(|end| path.ends_with(end)),
        AttentionKind::PublicEndpoint => path == "spec.type",
        AttentionKind::ScaleToZero => path == "spec.replicas",
        _ => false,
    }
}
