//! What `--verbose` tells of the stages and of each target.

use std::time::Instant;

use super::evaluate::Run;
use super::renders::Status;
use crate::discover::Role;

/// Runs a stage, and tells `--verbose` how long it took.
pub fn stage<T>(name: &str, run: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = run();
    tracing::debug!("{name} took {:.1?}", started.elapsed());
    result
}

/// It names no value, since the mask is not complete yet.
pub fn log_targets(run: &Run) {
    if !tracing::enabled!(tracing::Level::DEBUG) {
        return;
    }
    let sides = [("head", &run.head)].into_iter().chain(run.base.as_ref().map(|base| ("base", base)));
    for (side, evaluated) in sides.flat_map(|(name, side)| side.targets.iter().map(move |it| (name, it))) {
        let target = &evaluated.target.name;
        if evaluated.rows.is_empty() {
            tracing::debug!(side, target, "no target: a deployed one reads it whole");
        }
        for row in &evaluated.rows {
            let role = match row.role {
                Role::Target if row.is_changed && row.counterpart.is_none() => "only on this side",
                Role::Target if row.is_changed => "it or its deployer is edited",
                Role::Target if run.base.is_some() => "the same on both sides",
                Role::Target => "a target",
                Role::NotApplied => "only the other side lists its deployer",
                Role::Covered => "no target, as the other side deploys or includes it",
                Role::Unlisted => "no target, as nothing lists it",
                Role::UnchangedRelease => "a release whose inputs do not change",
                Role::NotAskedFor => "it reads none of the named files, or is in another cluster",
                Role::Elsewhere(doubt) => doubt,
            };
            let outcome = match evaluated.outcome.as_ref().map(|outcome| outcome.status()) {
                Some(Status::Rendered) => "rendered",
                Some(Status::Failed) => "failed",
                Some(Status::Skipped) => "skipped",
                None => "not rendered",
            };
            let deployer = row.deployer().map(|deployer| deployer.id.to_string());
            tracing::debug!(side, target, root = row.placement.root.path, deployer, "{outcome}: {role}");
        }
    }
}
