//! What a rule about a Helm release can see of a pull request.

use super::support::chart_reads::Reads;
use crate::plan::ValueEdit;
use crate::render::Inflation;

pub struct ReleaseView<'a> {
    pub before: &'a Inflation,
    pub after: &'a Inflation,
    /// The edited values that change nothing in what this release or any other prints.
    pub idle_edits: Vec<&'a ValueEdit>,
}

impl ReleaseView<'_> {
    /// Why the cluster may get other output than was rendered.
    pub fn doubt(&self) -> Option<String> {
        let asks = || self.after.chart.asks_cluster().then(|| "it asks the cluster about itself".to_owned());
        self.after.doubt.clone().or_else(asks)
    }

    /// Whether the chart's files prove that nothing reads it.
    pub fn is_unread(&self, edit: &ValueEdit) -> bool {
        Reads::of(self.after).unread_part(&edit.path).is_some()
    }
}
