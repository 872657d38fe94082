//! Some edits start no sync, such as that of an Argo CD hook. They go along with any change that does.

use std::collections::BTreeSet;

use super::Planned;
use crate::discover::Placement;
use crate::gitops::DeployerId;

/// What is synced together. An Application with several sources is several targets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SyncUnit {
    Deployer { root: String, id: DeployerId },
    Target(String),
}

fn unit_of(planned: &Planned) -> SyncUnit {
    match planned.placement.as_deref() {
        Some(Placement { root, deployed_by: Some(deployer), .. }) => {
            SyncUnit::Deployer { root: root.path.clone(), id: deployer.id.clone() }
        }
        _ => SyncUnit::Target(planned.target.clone()),
    }
}

fn starts_a_sync(planned: &Planned) -> bool {
    planned.action.is_some() && planned.waits_for.is_none() && planned.alone_waits_for.is_none()
}

/// Makes those edits wait that nothing takes along.
pub(super) fn settle(resources: &mut [Planned]) {
    if resources.iter().all(|planned| planned.alone_waits_for.is_none()) {
        return;
    }
    let started: BTreeSet<SyncUnit> = resources.iter().filter(|planned| starts_a_sync(planned)).map(unit_of).collect();
    for planned in resources {
        if let Some(reason) = planned.alone_waits_for
            && !started.contains(&unit_of(planned))
        {
            planned.waits_for.get_or_insert_with(|| reason.to_owned());
        }
    }
}
