//! What asks for a person, and whether nothing does.

use super::overview::{Outcome, Overview};
use super::review;
use super::{Attention, FileOutcome, Report, SourceLine};
use crate::analysis::Analysis;

pub(super) fn entry(attention: &review::Attention<'_>, analysis: &Analysis<'_>) -> Attention {
    let (concern, placement) = (&attention.concern, attention.target.and_then(|(_, placement)| placement));
    let [from, to] = concern.values.clone().map(|values| values.map(Some)).unwrap_or_default();
    Attention {
        kind: concern.kind,
        resource: attention.resource.clone(),
        of_chart: attention.of_chart,
        message: concern.message.clone(),
        predicate: concern.predicate.clone(),
        target: attention.target.map(|(target, _)| target.to_owned()),
        cluster: placement.and_then(|it| analysis.compared.clusters.name(it)).map(str::to_owned),
        deployed_by: placement.and_then(|it| it.deployed_by.as_ref()).map(|by| by.id.clone()),
        from,
        to,
        source: SourceLine::at(concern.origin, analysis.workspace),
    }
}

impl Report {
    /// Whether it may be merged without a person. Whatever is not known to be harmless makes it false.
    pub fn is_routine(&self) -> bool {
        let Some(files) = &self.files else { return false };
        files.iter().all(|file| file.outcome == FileOutcome::Checked)
            && self.attention.is_empty()
            && self.told_unapplied().next().is_none()
            && self.undeployed.is_empty()
            && Overview::of(self).outcome() == Outcome::Clean
    }
}
