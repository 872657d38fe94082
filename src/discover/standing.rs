//! How sure it is that a row reaches a cluster. Only evidence counts, and never a folder's name.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::search::is_in_comment_above;
use super::sniff::is_malformed;
use super::walk::Vertex;
use super::{Request, Root, RootKind, Row, Target};
use crate::gitops::{SourceDoubt, Tool};
use crate::render::{Inputs, KUSTOMIZATION_FILES, Renderer};
use crate::source::paths;

/// Applications that no other deploys may be samples. From this many on they are how the repository is deployed.
const MIN_LOOSE_DEPLOYERS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// The repository has roots, and none reaches it or could.
    NotDeployed,
    /// It looks like something that is applied, and nothing says whether it is.
    #[default]
    Presumed,
    /// A root reaches it, the configuration declares it, or the user names it.
    Deployed,
}

/// Where deployers may be at work that the search could not follow.
#[derive(Clone, Default)]
pub struct BlindSpots {
    /// The empty path stands for the whole repository.
    pub(super) folders: BTreeSet<String>,
}

/// What the roots say of a folder that none of them reaches.
#[derive(Clone, Default)]
pub struct Remainder {
    is_passed_over: bool,
    blind_spots: BlindSpots,
}

/// What lies below one root.
struct Branch<'a> {
    root: &'a Root,
    /// The target that holds its first deployers, if no deployer does.
    holder: Option<&'a Vertex>,
    tools: Vec<Tool>,
    /// The targets that its deployers deploy.
    deployed: FxHashSet<usize>,
    /// One of those is made of deployers in turn, as an app of apps is.
    is_chain: bool,
}

struct Survey<'a> {
    renderer: &'a Renderer,
    request: &'a Request,
    vertices: &'a [Vertex],
    branches: FxHashMap<&'a str, Branch<'a>>,
    /// Flux applies nothing that its own Kustomization does not lead to.
    has_bootstrapped_flux: bool,
}

impl BlindSpots {
    fn has(&self, path: &str) -> bool {
        paths::ancestors(path).any(|above| self.folders.contains(above))
    }
}

impl Remainder {
    pub fn standing_of(&self, path: &str) -> Standing {
        if self.is_passed_over && !self.blind_spots.has(path) { Standing::NotDeployed } else { Standing::Presumed }
    }
}

/// The standing of each root, by its path.
pub(super) struct Standings {
    roots: FxHashMap<String, Standing>,
    remainder: Remainder,
}

/// `blind_spots` is asked only if something would be passed over, since it reads files.
pub(super) fn survey(
    (renderer, request): (&Renderer, &Request),
    vertices: &[Vertex],
    rows: &[Vec<Row>],
    blind_spots: impl FnOnce() -> BlindSpots,
) -> Standings {
    Survey::new(renderer, request, vertices, rows).standings(blind_spots)
}

impl Standings {
    pub fn assign(self, request: &Request, vertices: &[Vertex], rows: &mut [Vec<Row>]) -> Remainder {
        for (vertex, rows) in vertices.iter().zip(rows) {
            for row in rows {
                let of_root = self.roots.get(&row.placement.root.path).copied().unwrap_or_default();
                let is_synced = row.placement.root.kind == RootKind::SelfDeploying;
                let standing = match row.deployer() {
                    Some(deployer) if deployer.doubt != Some(SourceDoubt::OtherBranch) => of_root,
                    None if is_synced || is_asked_for(vertex, request) => Standing::Deployed,
                    // It follows another branch, or is applied by hand, perhaps after some step that fills it in.
                    _ => of_root.min(Standing::Presumed),
                };
                Arc::make_mut(&mut row.placement).standing = standing;
            }
        }
        self.remainder
    }
}

fn is_asked_for(vertex: &Vertex, request: &Request) -> bool {
    let is_pointed_at = |folder: &str| request.pointed_at.iter().any(|other| other == folder);
    vertex.is_named || vertex.target.destination.is_none() && vertex.target.folder().is_some_and(is_pointed_at)
}

/// As `clusters/dev/eu` and `clusters/prod/eu` are: below one folder, they differ in one name.
fn are_alongside(one: &str, other: &str) -> bool {
    let (one, other) = (Vec::from_iter(one.split('/')), Vec::from_iter(other.split('/')));
    one.len() == other.len() && one[0] == other[0] && one.iter().zip(&other).filter(|(a, b)| a != b).count() == 1
}

impl<'a> Branch<'a> {
    fn new(root: &'a Root) -> Self {
        Self { root, holder: None, tools: Vec::new(), deployed: FxHashSet::default(), is_chain: false }
    }

    fn has_deployers(&self) -> bool {
        !self.tools.is_empty()
    }

    fn is_bootstrapped_flux(&self) -> bool {
        self.root.kind == RootKind::SelfDeploying && self.tools.iter().all(|tool| *tool == Tool::Flux)
    }
}

impl<'a> Survey<'a> {
    fn new(renderer: &'a Renderer, request: &'a Request, vertices: &'a [Vertex], rows: &'a [Vec<Row>]) -> Self {
        let mut branches: FxHashMap<&str, Branch<'_>> = FxHashMap::default();
        for (number, (vertex, rows)) in vertices.iter().zip(rows).enumerate() {
            for row in rows {
                let root = &row.placement.root;
                let branch = branches.entry(&root.path).or_insert_with(|| Branch::new(root));
                branch.root = root;
                let Some(deployer) = row.deployer() else {
                    branch.holder = Some(vertex);
                    branch.is_chain |= vertex.target.recipe.release().is_some() && !vertex.edges.is_empty();
                    continue;
                };
                if !branch.tools.contains(&deployer.kind.tool()) {
                    branch.tools.push(deployer.kind.tool());
                }
                // What another branch has says nothing of this one's files.
                if deployer.doubt != Some(SourceDoubt::OtherBranch) {
                    branch.deployed.insert(number);
                    branch.is_chain |= vertex.edges.iter().any(|edge| edge.to != number);
                }
            }
        }
        let has_bootstrapped_flux = branches.values().any(|branch| {
            // One that deploys only itself is a sample.
            let is_other = |number: &usize| vertices[*number].target.folder() != Some(branch.root.path.as_str());
            branch.is_bootstrapped_flux() && (!branch.has_deployers() || branch.deployed.iter().any(is_other))
        });
        Self { renderer, request, vertices, branches, has_bootstrapped_flux }
    }

    /// Whether it is where a cluster starts, and not merely a file with a deployer in it.
    fn is_entry(&self, branch: &Branch<'_>) -> bool {
        let is_beside_bootstrap = self.has_bootstrapped_flux && branch.tools == [Tool::Flux];
        branch.root.kind == RootKind::SelfDeploying
            || branch.is_chain && !is_beside_bootstrap && !self.is_commented_out(branch)
    }

    fn is_commented_out(&self, branch: &Branch<'_>) -> bool {
        // A root that others are told to apply by hand is often commented out too, but then it has no rival.
        let has_rival = || self.branches.values().any(|other| other.root != branch.root && other.is_chain);
        branch.has_deployers()
            && matches!(branch.root.kind, RootKind::Plain | RootKind::FluxHolder | RootKind::Unlisted)
            && is_in_comment_above(self.renderer.source(), &branch.root.path)
            && (!branch.is_chain || has_rival())
    }

    /// A target that does not build shows no deployers, so that it looks like any other that nothing reaches.
    fn may_be_broken_entry(&self, branch: &Branch<'_>, cluster_folders: &FxHashSet<&str>) -> bool {
        let Some(holder) = branch.holder.filter(|holder| holder.fails) else { return false };
        let mut inputs = Inputs::default();
        self.renderer.add_inputs(&holder.target.recipe, &mut inputs);
        let holds_entry = |file: &String| self.branches.get(&**file).is_some_and(|other| self.is_entry(other));
        cluster_folders.contains(paths::parent(&branch.root.path)) || inputs.files.iter().any(holds_entry)
    }

    /// Inside a cluster's folder, a file that does not parse may hold the very object that deploys that folder.
    fn may_hide_entry(&self, branch: &Branch<'_>, entries: &[&str]) -> bool {
        let Some(holder) = branch.holder else { return false };
        let is_cluster_folder = |folder: &str| {
            self.branches.get(folder).is_some_and(Branch::has_deployers)
                || entries.iter().any(|entry| are_alongside(entry, folder))
        };
        if holder.target.is_release() || !paths::ancestors(&branch.root.path).skip(1).any(is_cluster_folder) {
            return false;
        }
        let mut inputs = Inputs::default();
        self.renderer.add_inputs(&holder.target.recipe, &mut inputs);
        inputs.files.iter().any(|file| is_malformed(self.renderer.source(), file))
    }

    /// Beside a cluster's folder of Applications, one with mostly the same files is another cluster's. An archive has others.
    fn mirrors_a_cluster(&self, path: &str, branch: &Branch<'_>) -> bool {
        let source = self.renderer.source();
        let files = |folder: &str| {
            let all = source.list(folder, true).unwrap_or_default();
            let own = all.iter().filter(|file| !KUSTOMIZATION_FILES.contains(&paths::file_name(file)));
            FxHashSet::from_iter(own.map(|file| paths::relative(file, folder)))
        };
        let entries = self.branches.values().filter(|other| other.tools == branch.tools && self.is_entry(other));
        let holders = entries.flat_map(|entry| &entry.deployed).map(|number| &self.vertices[*number]);
        let folders = holders.filter(|holder| !holder.edges.is_empty()).filter_map(|holder| holder.target.folder());
        folders.filter(|folder| are_alongside(folder, path)).any(|folder| {
            let own = files(path);
            own.intersection(&files(folder)).count() * 2 > own.len()
        })
    }

    /// Whether the tool's entries reach most of its deployers, so that the rest are left out on purpose.
    fn has_known_deployers(&self, tool: Tool) -> bool {
        if tool == Tool::Flux && self.has_bootstrapped_flux {
            return true;
        }
        let (mut reached, mut others) = (FxHashSet::default(), FxHashSet::default());
        for branch in self.branches.values().filter(|branch| branch.tools.contains(&tool)) {
            if self.is_entry(branch) { &mut reached } else { &mut others }.extend(branch.deployed.iter().copied());
        }
        reached.len() > others.difference(&reached).count()
    }

    /// Whether the `live` roots reach most of the repository. One sample must not silence the rest.
    fn have_known_folders(&self, live: &[&Branch<'_>]) -> bool {
        let mut reached = FxHashSet::default();
        for number in live.iter().flat_map(|branch| &branch.deployed) {
            if self.vertices[*number].target.deployer.as_ref().is_some_and(|it| it.reads_this_repository()) {
                reached.insert(number);
            }
        }
        let unreached = self.branches.values().filter(|branch| !branch.has_deployers()).count();
        if self.has_bootstrapped_flux {
            return reached.len() >= unreached.min(MIN_LOOSE_DEPLOYERS);
        }
        reached.len() > unreached && (reached.len() >= MIN_LOOSE_DEPLOYERS || live.iter().any(|it| it.is_chain))
    }

    fn standings(&self, blind_spots: impl FnOnce() -> BlindSpots) -> Standings {
        let known = Vec::from_iter([Tool::Flux, Tool::ArgoCd].into_iter().filter(|it| self.has_known_deployers(*it)));
        let entries = self.branches.values().filter(|branch| branch.root.kind == RootKind::SelfDeploying);
        let entries = Vec::from_iter(entries.map(|branch| branch.root.path.as_str()));
        let cluster_folders = FxHashSet::from_iter(entries.iter().map(|path| paths::parent(path)));
        let (mut standings, mut live, mut left_out) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (path, branch) in &self.branches {
            let is_left_out = branch.tools.iter().all(|tool| known.contains(tool));
            let standing = match branch.root.kind {
                _ if branch.holder.is_some_and(|holder| is_asked_for(holder, self.request)) => Standing::Deployed,
                RootKind::SelfDeploying | RootKind::Declared | RootKind::OtherRepository => Standing::Deployed,
                _ if self.may_be_broken_entry(branch, &cluster_folders) => Standing::Presumed,
                _ if self.may_hide_entry(branch, &entries) => Standing::Presumed,
                _ if !branch.has_deployers() => continue,
                _ if self.is_commented_out(branch) => Standing::NotDeployed,
                RootKind::Chart => Standing::Presumed,
                _ if self.is_entry(branch) => Standing::Deployed,
                // Beside `clusters/prod`, a folder of Kustomizations is likely a cluster that Terraform bootstraps.
                RootKind::Plain
                    if branch.tools == [Tool::Flux] && entries.iter().any(|entry| are_alongside(entry, path)) =>
                {
                    Standing::Presumed
                }
                RootKind::Plain if is_left_out && self.mirrors_a_cluster(path, branch) => Standing::Deployed,
                _ if is_left_out => {
                    left_out.push(*path);
                    continue;
                }
                RootKind::Unlisted => Standing::Presumed,
                _ => Standing::Deployed,
            };
            if standing != Standing::NotDeployed {
                live.push(branch);
            }
            standings.insert((*path).to_owned(), standing);
        }
        let mut remainder = Remainder { is_passed_over: self.have_known_folders(&live), ..Remainder::default() };
        if remainder.is_passed_over || !left_out.is_empty() {
            remainder.blind_spots = blind_spots();
        }
        let of_failures = self.inputs_of_failures(&live);
        for path in left_out {
            let may_be_reached = remainder.blind_spots.has(path) || of_failures.files.contains(path);
            standings.insert(path.to_owned(), if may_be_reached { Standing::Presumed } else { Standing::NotDeployed });
        }
        for (path, branch) in &self.branches {
            let folder = branch.holder.and_then(|holder| holder.target.folder());
            standings.entry((*path).to_owned()).or_insert_with(|| remainder.standing_of(folder.unwrap_or(path)));
        }
        Standings { roots: standings, remainder }
    }

    /// A target that does not build leaves its deployers unlisted, though they are at work once it does.
    fn inputs_of_failures(&self, live: &[&Branch<'_>]) -> Inputs {
        let mut inputs = Inputs::default();
        let deployed = live.iter().flat_map(|branch| &branch.deployed).map(|number| &self.vertices[*number]);
        let holders = self.branches.values().filter_map(|branch| branch.holder);
        for Vertex { target: Target { recipe, .. }, .. } in deployed.chain(holders).filter(|vertex| vertex.fails) {
            self.renderer.add_inputs(recipe, &mut inputs);
        }
        inputs
    }
}
