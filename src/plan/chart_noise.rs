//! Folds away what every new version of a chart changes: its own labels, and checksums of other objects.

use super::Planned;
use super::restarts::{is_workload, rolls_out};
use crate::render::{CRD_MARK, RANDOM};
use crate::validate::Action;
use crate::yaml::Node;

/// Every bump of a chart changes these.
pub const VERSION_LABELS: [&str; 3] = ["helm.sh/chart", "chart", "app.kubernetes.io/version"];

pub(super) fn fold(planned: &mut Planned) {
    if (planned.is_rerun_hook() || planned.id.name.contains(RANDOM)) && planned.action == Some(Action::Recreate) {
        // It is made anew for each run, so that is no risk.
        (planned.action, planned.problems) = (Some(Action::Update), Vec::new());
    }
    for metadata in planned.before.iter_mut().chain(&mut planned.after).filter_map(|side| side.get_mut("metadata")) {
        let Some(annotations) = metadata.get_mut("annotations") else { continue };
        if annotations.remove(CRD_MARK).is_some() && annotations.is_blank() {
            metadata.remove("annotations");
        }
    }
    let is_update = planned.action == Some(Action::Update);
    let is_like_update = is_update || planned.has_only_old_faults();
    let (true, Some(before), Some(after)) = (is_like_update, &mut planned.before, &planned.after) else { return };
    planned.restarts = is_workload(&planned.id) && rolls_out(before, after);
    adopt_noise(before, after, false);
    if is_update && before == after && planned.former_name.is_none() {
        (planned.action, planned.caveats) = (None, Vec::new());
    }
}

fn is_noise(section: &str, key: &str, values: [&str; 2]) -> bool {
    let is_version = |value: &&str| value.contains(|c: char| c.is_ascii_digit());
    let is_checksum =
        |value: &&str| value.len() >= 32 && value.chars().all(|c| c.is_ascii_hexdigit()) || *value == RANDOM;
    match section {
        "labels" => VERSION_LABELS.contains(&key) && values.iter().all(is_version),
        "annotations" => {
            ["checksum", "hash"].iter().any(|word| key.to_lowercase().contains(word)) && values.iter().all(is_checksum)
        }
        _ => false,
    }
}

/// Selectors are left alone, since they are no metadata.
fn adopt_noise(before: &mut Node, after: &Node, is_metadata: bool) {
    for entry in after.entries().iter().filter(|entry| entry.value.is_map()) {
        let Some(own) = before.get_mut(&entry.key).filter(|own| **own != entry.value) else { continue };
        if !is_metadata {
            adopt_noise(own, &entry.value, entry.key == "metadata" || entry.key.ends_with("Metadata"));
            continue;
        }
        for new in entry.value.entries() {
            if let Some(old) = own.get_mut(&new.key)
                && is_noise(&entry.key, &new.key, [old.text(), new.value.text()])
            {
                *old = new.value.clone();
            }
        }
    }
}
