//! Which targets an edit changes, and which of them a fix has the right to change.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::evaluate::side::TargetResult;
use crate::analysis::judge::findings::fingerprint;
use crate::analysis::{Analysis, FindingGroup};
use crate::gitops;
use crate::source::Files;
use crate::yaml::Node;

#[derive(Default)]
struct Sides<'a> {
    /// Without the edit, and with it. Targets that differ by their clusters' variables share a name.
    results: [Vec<&'a TargetResult>; 2],
    /// The kinds and names of the objects that deploy it.
    deployers: Vec<[&'a str; 2]>,
    /// Those of the findings that it has without the edit.
    fingerprints: FxHashSet<String>,
    /// The edit reaches a part that was not read.
    is_unknown: bool,
}

pub struct Renders<'a> {
    targets: BTreeMap<&'a String, Sides<'a>>,
    /// By kind and name, the targets that render each Flux or Argo CD object.
    holders: FxHashMap<[&'a str; 2], Vec<&'a String>>,
}

fn may_deploy(object: &Node) -> bool {
    let version = object.text_at(&["apiVersion"]);
    gitops::GROUPS.iter().any(|group| version.contains(group)) || object.text_at(&["kind"]) == "HelmRelease"
}

impl Sides<'_> {
    /// Whether the objects for which `counts` holds are sure to be the same.
    fn agree(&self, counts: fn(&Node) -> bool) -> bool {
        let [before, after] = &self.results;
        let is_same = |(a, b): (&&TargetResult, &&TargetResult)| {
            let (Some(old), Some(new)) = (&a.objects, &b.objects) else { return false };
            let [old, new] = [old, new].map(|objects| objects.iter().map(|it| &it.node).filter(|it| counts(it)));
            a.gaps() == b.gaps() && old.eq(new)
        };
        !self.is_unknown && before.len() == after.len() && before.iter().zip(after).all(is_same)
    }
}

impl<'a> Renders<'a> {
    /// `effect` has the edit as its pull request.
    pub fn of(effect: &'a Analysis, files: &Files) -> Self {
        let mut renders = Self { targets: BTreeMap::new(), holders: FxHashMap::default() };
        for (number, side) in effect.run.base.iter().chain([&effect.run.head]).enumerate() {
            for (visited, result) in side.results().filter(|(visited, _)| visited.changed()) {
                let (name, rows) = (&visited.target.name, visited.rows.iter());
                let sides = renders.targets.entry(name).or_default();
                sides.results[number].push(result);
                sides.deployers.extend(rows.filter_map(|row| row.deployer()).map(|it| [&*it.id.kind, &it.id.name]));
                sides.is_unknown = effect.unchecked.iter().any(|edit| edit.targets.contains(name));
                let diagnostics = result.lint.diagnostics.iter().filter(|_| number == 0);
                sides.fingerprints.extend(diagnostics.map(|it| fingerprint(it, files)));
                for object in result.objects.iter().flat_map(|all| all.iter()).filter(|it| may_deploy(&it.node)) {
                    let id = [object.node.text_at(&["kind"]), object.node.text_at(&["metadata", "name"])];
                    renders.holders.entry(id).or_default().push(name);
                }
            }
        }
        renders
    }

    pub fn changed(&self) -> impl Iterator<Item = &'a String> {
        self.targets.iter().filter(|(_, sides)| !sides.agree(|_| true)).map(|(name, _)| *name)
    }

    /// A fix may change the targets that have its finding, and what those deploy. In any other it may change only Flux
    /// and Argo CD objects, whose own targets show whether that does harm.
    pub fn may_change(&self, target: &'a String, finding: &FindingGroup) -> bool {
        let (mut pending, mut seen) = (vec![target], FxHashSet::default());
        while let Some(name) = pending.pop() {
            let sides = &self.targets[name];
            if finding.targets.contains(name) || finding.subjects.values().any(|it| sides.fingerprints.contains(it)) {
                return true;
            }
            let holders = sides.deployers.iter().filter_map(|id| self.holders.get(id)).flatten();
            pending.extend(holders.filter(|holder| seen.insert(**holder)));
        }
        let is_in_deployer =
            finding.targets.iter().any(|it| self.targets.get(it).is_some_and(|it| !it.deployers.is_empty()));
        finding.targets.is_empty() || is_in_deployer && self.targets[target].agree(|object| !may_deploy(object))
    }
}
