//! Which targets an edit changes, and which of them a fix has the right to change.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::evaluate::{Evaluated, Outcome};
use crate::analysis::judge::fingerprint;
use crate::analysis::{Effect, FindingGroup};
use crate::gitops::{self, DeployerId};
use crate::source::Files;
use crate::yaml::Node;

/// A target without the edit and with it, in the clusters that one pair or more stand for.
struct Sides<'a> {
    name: &'a String,
    outcomes: [Option<&'a Outcome>; 2],
    deployers: Vec<&'a DeployerId>,
    /// Those of the findings that it has without the edit.
    fingerprints: FxHashSet<String>,
    /// The edit reaches a part that was not read.
    is_unknown: bool,
}

/// The targets that the edit may change, which the methods know by their positions.
pub struct Outputs<'a> {
    targets: Vec<Sides<'a>>,
    /// By kind and name, the targets that render each Flux or Argo CD object.
    holders: FxHashMap<[&'a str; 2], Vec<usize>>,
}

fn may_deploy(object: &Node) -> bool {
    let version = object.text_at(&["apiVersion"]);
    gitops::GROUPS.iter().any(|group| version.contains(group)) || object.text_at(&["kind"]) == "HelmRelease"
}

fn nodes(outcome: &Outcome) -> impl Iterator<Item = &Node> {
    outcome.objects().into_iter().flat_map(|objects| objects.iter()).map(|object| &object.node)
}

impl Sides<'_> {
    /// Whether the objects for which `counts` holds are sure to be the same.
    fn agree(&self, counts: fn(&Node) -> bool) -> bool {
        let [Some(before), Some(after)] = self.outcomes else { return false };
        !self.is_unknown
            && before.objects().is_some()
            && after.objects().is_some()
            && before.summary.gaps() == after.summary.gaps()
            && nodes(before).filter(|it| counts(it)).eq(nodes(after).filter(|it| counts(it)))
    }
}

impl<'a> Outputs<'a> {
    pub fn of(Effect { run, unchecked, .. }: &'a Effect) -> Self {
        let mut outputs = Self { targets: Vec::new(), holders: FxHashMap::default() };
        let unknown: FxHashSet<&String> = unchecked.iter().flat_map(|edit| &edit.targets).collect();
        let mut positions = FxHashMap::default();
        for pair in run.pairs.iter().filter(|pair| pair.is_changed) {
            let before = run.base.as_ref().zip(pair.before).and_then(|(base, id)| base.checked_row(id));
            let after = pair.after.and_then(|id| run.head.checked_row(id));
            let Some((evaluated, row)) = after.or(before) else { continue };
            let numbers = [pair.before, pair.after].map(|id| id.map(|id| id.target));
            let position = *positions.entry(numbers).or_insert(outputs.targets.len());
            if position == outputs.targets.len() {
                let sides = [before, after].map(|side| side.map(|(evaluated, _)| evaluated));
                let name = &evaluated.target.name;
                outputs.add(name, sides, unknown.contains(name), run.head.renderer.files());
            }
            outputs.targets[position].deployers.extend(row.deployer().map(|deployer| &deployer.id));
        }
        outputs
    }

    fn add(&mut self, name: &'a String, sides: [Option<&'a Evaluated>; 2], is_unknown: bool, files: &Files) {
        let outcomes = sides.map(|evaluated| evaluated?.outcome.as_ref());
        for object in outcomes.into_iter().flatten().flat_map(nodes).filter(|object| may_deploy(object)) {
            let id = [object.text_at(&["kind"]), object.text_at(&["metadata", "name"])];
            self.holders.entry(id).or_default().push(self.targets.len());
        }
        let diagnostics = outcomes[0].into_iter().flat_map(|before| &before.summary.lint.diagnostics);
        let fingerprints = diagnostics.map(|diagnostic| fingerprint(diagnostic, files)).collect();
        self.targets.push(Sides { name, outcomes, deployers: Vec::new(), fingerprints, is_unknown });
    }

    pub fn name(&self, target: usize) -> &'a String {
        self.targets[target].name
    }

    pub fn changed(&self) -> impl Iterator<Item = usize> {
        (0..self.targets.len()).filter(|target| !self.targets[*target].agree(|_| true))
    }

    /// A fix may change the targets that have its finding, and what those deploy. In any other it may change only Flux
    /// and Argo CD objects, whose own targets show whether that does harm.
    pub fn may_change(&self, target: usize, finding: &FindingGroup) -> bool {
        let (mut pending, mut seen) = (vec![target], FxHashSet::default());
        while let Some(position) = pending.pop() {
            let Sides { name, deployers, fingerprints, .. } = &self.targets[position];
            if finding.targets.contains(*name) || finding.subjects.values().any(|it| fingerprints.contains(it)) {
                return true;
            }
            let holders = deployers.iter().filter_map(|id| self.holders.get(&[&*id.kind, &id.name])).flatten();
            pending.extend(holders.filter(|holder| seen.insert(**holder)));
        }
        let is_in_deployer =
            self.targets.iter().any(|it| finding.targets.contains(it.name) && !it.deployers.is_empty());
        finding.targets.is_empty() || is_in_deployer && self.targets[target].agree(|object| !may_deploy(object))
    }
}
