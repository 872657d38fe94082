//! Whether a change replaces running pods.

use super::Planned;
use crate::baseline::ObjectId;
use crate::validate::Action;
use crate::yaml::Node;

pub fn is_workload(id: &ObjectId) -> bool {
    id.group == "apps" && matches!(&*id.kind, "Deployment" | "StatefulSet" | "DaemonSet")
}

pub(super) fn rolls_out(before: &Node, after: &Node) -> bool {
    let has_no_pods = |object: &Node| object.text_at(&["spec", "replicas"]) == "0";
    before.at(&["spec", "template"]) != after.at(&["spec", "template"])
        && after.text_at(&["spec", "updateStrategy", "type"]) != "OnDelete"
        && after.text_at(&["spec", "paused"]) != "true"
        && !has_no_pods(before)
        && !has_no_pods(after)
}

impl Planned {
    /// `None` unless it updates a workload, or a generated object that one follows.
    pub fn replaces_pods(&self) -> Option<bool> {
        if self.referrers.iter().any(is_workload) {
            return Some(true);
        }
        let (true, Some(before), Some(after)) = (is_workload(&self.id), &self.before, &self.after) else { return None };
        match self.action? {
            Action::Update => Some(self.restarts || rolls_out(before, after)),
            _ if self.is_forced => Some(true),
            _ => None,
        }
    }
}
