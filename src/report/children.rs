//! An edit to a HelmRelease's values changes the HelmRelease and what it installs. Only the second is news.

use rustc_hash::FxHashSet;

use super::{Action, Change, Report};

/// The fields of a Flux or Argo CD object that only say what it renders.
const INPUTS: [&str; 11] = [
    "spec.values",
    "spec.chart.spec.version",
    "spec.postRenderers",
    "spec.patches",
    "spec.images",
    "spec.postBuild.substitute.",
    "spec.source.helm",
    "spec.source.kustomize",
    "spec.source.targetRevision",
    "spec.sources",
    "spec.ref.",
];

/// The apps whose own changes are known, each with its cluster if that is.
pub struct Children<'a> {
    names: FxHashSet<&'a str>,
    /// By the kind and name of their deployer.
    deployers: FxHashSet<(&'a str, &'a str)>,
    /// Their deployers' names. What these do is only partly known.
    unchecked: FxHashSet<&'a str>,
}

impl<'a> Children<'a> {
    pub fn of(report: &'a Report) -> Self {
        let changes = report.changes.iter().filter(|change| !change.pending);
        let mut changed = FxHashSet::from_iter(changes.map(|change| change.target.as_str()));
        changed.extend(report.releases.iter().map(|release| release.target.as_str()));
        let edited = FxHashSet::from_iter(report.unchecked.iter().flat_map(|edit| &edit.targets));
        let (mut names, mut deployers, mut unchecked) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for target in &report.targets {
            let Some(deployer) = &target.deployed_by else { continue };
            if edited.contains(&target.path) {
                unchecked.insert(deployer.name.as_str());
            } else if changed.contains(target.path.as_str()) {
                names.insert(deployer.name.as_str());
                deployers.insert((deployer.kind.as_str(), deployer.name.as_str()));
            }
        }
        Self { names, deployers, unchecked }
    }

    /// Whether the change only edits what some apps are rendered from, and those tell what it does to them.
    pub fn tell_all_of(&self, change: &Change) -> bool {
        let is_told = match &change.upgrades[..] {
            [] => self.deployers.contains(&(&change.kind, &change.name)) && !self.unchecked.contains(&*change.name),
            releases => releases.iter().all(|it| self.names.contains(&**it) && !self.unchecked.contains(&**it)),
        };
        // A ConfigMap's other keys may be for pods.
        let holds_values = |path: &str| path.starts_with("data") && path.contains("values");
        let is_input = |path: &str| {
            path == "metadata.name" || holds_values(path) || INPUTS.iter().any(|input| path.starts_with(input))
        };
        is_told
            && change.action == Action::Update
            && change.waits_for.is_none()
            && change.stale_pods.is_empty()
            && change.fields.iter().all(|field| is_input(&field.path))
    }
}
