//! A Flux or Argo CD object that deploys something: its source, what the object adds to it, and how it is applied.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::DeployerKind::{self, Application, ApplicationSet, FluxKustomization, HelmRelease, ResourceSet};
use super::argo::application_set::{self, Generation};
use super::source_tree::{SourceDoubt, Sources, Tree};
use super::{Delivery, ListedCluster, Remote, Tool, argo, flux};
use crate::render::{Customized, Fields, Folder, Result, Word};
use crate::schema::group_of;
use crate::source::paths;
use crate::yaml::{Node, Origin, Scalar};

/// How to find the objects that a deployer reads from the cluster that it is in.
pub struct Needs {
    /// A file that defines one mentions one of these.
    pub words: Vec<String>,
    /// They are often applied by hand, apart from the deployer.
    pub may_come_from_elsewhere: bool,
}

/// What working out a recipe has shown.
pub(super) struct Rendering {
    pub variation: Node,
    pub scan: Option<Arc<flux::Scan>>,
}

/// What one source of a deploying object is.
pub enum Deploys {
    /// A folder of this repository, which may hold a chart.
    Folder,
    /// A chart that has no target of its own: that of a HelmRelease, or one that an Application pulls.
    Chart,
    /// What an ApplicationSet generates.
    Applications(Arc<Generation>),
    /// What a ResourceSet generates.
    Objects,
}

/// One source of a deploying object.
pub struct Deployer {
    pub kind: DeployerKind,
    pub deploys: Deploys,
    pub id: DeployerId,
    pub file: String,
    pub recipe: Arc<Customized>,
    pub delivery: Delivery,
    /// `None` for the cluster that the object is in.
    pub remote: Option<Remote>,
    pub doubt: Option<SourceDoubt>,
    /// See [`Tree::presumed`].
    pub presumed_source: Option<String>,
    /// What changes the result though it is not in its settings, or null: override files, build variables, ignore
    /// patterns and the controller's version. Two that are alike render the same only if this is equal too.
    pub variation: Node,
    /// Present if Flux takes every YAML file of the folder.
    pub scan: Option<Arc<flux::Scan>>,
    /// What it has read from its cluster.
    pub given: Vec<Node>,
    /// Those of its settings that change what is rendered.
    pub(super) settings: Node,
    object: Node,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DeployerId {
    pub kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
}

impl DeployerId {
    pub fn of(object: &Node) -> Self {
        let text = |keys: &[&str]| object.text_at(keys).to_owned();
        Self { kind: text(&["kind"]), namespace: text(&["metadata", "namespace"]), name: text(&["metadata", "name"]) }
    }

    /// `None` for an object that patchlint does not follow, such as Fleet's GitRepo.
    pub fn tool(&self) -> Option<Tool> {
        DeployerKind::named(&self.kind).map(DeployerKind::tool)
    }
}

impl std::fmt::Display for DeployerId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// The folders that a deploying object names, in whichever repository.
pub fn paths_of(object: &Node) -> Vec<String> {
    let written: Vec<String> = match DeployerKind::of(object) {
        Some(FluxKustomization) => vec![flux::within_artifact(object.text_at(&["spec", "path"]))],
        Some(Application) => {
            argo::sources(object).iter().filter_map(|source| Some(source.get("path")?.text().to_owned())).collect()
        }
        Some(HelmRelease | ResourceSet | ApplicationSet) | None => Vec::new(),
    };
    written.into_iter().filter_map(|path| paths::join("", &path)).collect()
}

/// The folder that a path leads to or into, as far as no variable or template hides it. Every repository has a root,
/// so `./` names none.
pub fn known_folder(written: &str) -> Option<String> {
    let known = paths::ancestors(written).find(|above| !above.contains(['$', '{', '*'])).unwrap_or_default();
    paths::join("", known.trim_start_matches('/')).filter(|folder| !folder.is_empty() || known != written)
}

/// The parts of a deploying object that name a folder, and for which none of `followed` stands.
pub fn foreign_sources(object: &Node, followed: &[Deployer]) -> Vec<Node> {
    match DeployerKind::of(object) {
        Some(Application) => {
            // `settings` keeps the place of the source that it was taken from.
            let is_followed = |source: &Node| followed.iter().any(|deployer| deployer.settings.origin == source.origin);
            let with_path = argo::sources(object).iter().filter(|source| source.get("path").is_some());
            with_path.filter(|source| !is_followed(source)).cloned().collect()
        }
        _ if !followed.is_empty() => Vec::new(),
        Some(FluxKustomization | HelmRelease | ResourceSet | ApplicationSet) | None => {
            Vec::from_iter(object.get("spec").cloned())
        }
    }
}

/// Whether a deploying object changes what any of its folders renders.
pub fn has_settings(object: &Node) -> bool {
    let has_any = |spec: &Node, fields: &[&str]| !settings(spec, fields).entries().is_empty();
    match DeployerKind::of(object) {
        Some(FluxKustomization) => object.get("spec").is_some_and(|spec| has_any(spec, &flux::SETTINGS)),
        Some(Application) => argo::sources(object).iter().any(|source| has_any(source, &argo::SETTINGS)),
        Some(HelmRelease | ResourceSet | ApplicationSet) | None => false,
    }
}

/// `None` for the cluster that the object is in.
pub fn remote_of(object: &Node) -> Option<Remote> {
    match DeployerKind::of(object)? {
        FluxKustomization | HelmRelease => flux::remote(object),
        Application => argo::destination(object),
        ResourceSet | ApplicationSet => None,
    }
}

/// Whether discovery follows it. HelmReleases wait until the rest is known, and are rendered only on demand.
pub fn is_deployer(object: &Node) -> bool {
    match DeployerKind::of(object) {
        Some(FluxKustomization | ResourceSet | Application | ApplicationSet) => true,
        Some(HelmRelease) | None => false,
    }
}

/// Whether it generates its output, or takes variables from its cluster.
pub fn generates_or_reads(object: &Node) -> bool {
    match DeployerKind::of(object) {
        Some(ResourceSet | ApplicationSet) => true,
        Some(FluxKustomization) => flux::needs(object).is_some(),
        Some(HelmRelease | Application) | None => false,
    }
}

pub fn place_of(object: &Node) -> Origin {
    object.get("kind").unwrap_or(object).origin
}

/// The object's own file, which stands for a folder where it deploys none.
pub(super) fn own_file(object: &Node, sources: &dyn Sources) -> Folder {
    let repository = sources.own_repository();
    Folder { path: repository.source.files().path_of(place_of(object)), repository }
}

impl Deployer {
    /// One for each source of the object that is in this repository.
    pub fn all_of(object: &Node, sources: &dyn Sources) -> Vec<Self> {
        match DeployerKind::of(object) {
            Some(FluxKustomization) => flux::deployer(object, sources, &[]).into_iter().collect(),
            Some(ResourceSet) => vec![flux::resource_set::deployer(object, sources)],
            Some(Application) => argo::deployers(object, sources),
            Some(ApplicationSet) => vec![application_set::deployer(object, sources, &[])],
            Some(HelmRelease) | None => Vec::new(),
        }
    }

    /// `None` if it reads nothing from its cluster while targets are discovered.
    pub fn needs(&self) -> Option<Needs> {
        match self.kind {
            FluxKustomization => flux::needs(&self.object),
            ApplicationSet => application_set::needs(&self.object),
            HelmRelease | ResourceSet | Application => None,
        }
    }

    pub fn reads(&self, object: &Node) -> bool {
        match self.kind {
            FluxKustomization => flux::reads(&self.object, object),
            ApplicationSet => application_set::reads(&self.object, object),
            HelmRelease | ResourceSet | Application => false,
        }
    }

    /// What stands for the objects that it reads and that are not among `given`, if the configuration tells of those.
    pub fn stand_in(&self, given: &[Node], cluster: &ListedCluster) -> Option<Node> {
        match self.kind {
            FluxKustomization if flux::lacks_source(&self.object, given) => {
                cluster.written_variables.as_ref().map(flux::declared)
            }
            FluxKustomization | HelmRelease | ResourceSet | Application | ApplicationSet => None,
        }
    }

    /// The same deployer in a cluster that has these objects.
    pub fn with_given(&self, given: Vec<Node>, sources: &dyn Sources) -> Option<Self> {
        let deployer = match self.kind {
            FluxKustomization => flux::deployer(&self.object, sources, &given)?,
            ApplicationSet => application_set::deployer(&self.object, sources, &given),
            HelmRelease | ResourceSet | Application => return None,
        };
        Some(Self { given, ..deployer })
    }

    pub fn generation(&self) -> Option<&Generation> {
        match &self.deploys {
            Deploys::Applications(generation) => Some(generation),
            Deploys::Folder | Deploys::Chart | Deploys::Objects => None,
        }
    }

    pub fn deploys_chart(&self) -> bool {
        match self.deploys {
            Deploys::Chart => true,
            Deploys::Folder | Deploys::Applications(_) | Deploys::Objects => false,
        }
    }

    /// Gives an Application that this set has generated a destination that may be shown.
    pub fn name_cluster_of(&self, generated: &mut Self) {
        let mut clusters = self.generation().into_iter().flat_map(|generation| &generation.clusters);
        if let Some(remote) = clusters.find_map(|cluster| cluster.as_destination_of(&generated.object)) {
            generated.remote = Some(remote);
        }
    }

    /// Whether one render serves two that are alike. Equal values from two files differ in their origins.
    pub fn renders_as(&self, other: &Self) -> bool {
        let places = |it: &Self| it.given.iter().map(place_of).collect::<Vec<_>>();
        self.has_tree_of(other)
            && self.variation == other.variation
            && self.given == other.given
            && places(self) == places(other)
    }

    /// Whether both read this repository, or the same revision of another.
    fn has_tree_of(&self, other: &Self) -> bool {
        self.recipe.folder.repository.remote == other.recipe.folder.repository.remote
    }

    pub fn object(&self) -> &Node {
        &self.object
    }

    pub(super) fn new(
        kind: DeployerKind,
        object: &Node,
        recipe: Customized,
        delivery: Delivery,
        doubt: Option<SourceDoubt>,
        settings: Node,
    ) -> Self {
        let file = recipe.folder.source().files().path_of(recipe.origin);
        Self {
            kind,
            deploys: Deploys::Folder,
            id: DeployerId::of(object),
            file,
            recipe: Arc::new(recipe),
            delivery,
            remote: remote_of(object),
            doubt,
            presumed_source: None,
            variation: Node::null(Origin::NONE),
            scan: None,
            given: Vec::new(),
            settings,
            object: object.clone(),
        }
    }

    pub(super) fn rendered_with(self, tree: &Tree, Rendering { variation, scan }: Rendering) -> Self {
        Self { variation, scan, presumed_source: tree.presumed.clone(), ..self }
    }

    /// Whether it deploys no folder, so that its own file stands for one.
    pub fn is_known_by_file(&self) -> bool {
        match self.deploys {
            Deploys::Chart | Deploys::Applications(_) | Deploys::Objects => true,
            Deploys::Folder => false,
        }
    }

    /// The folder that it deploys, as reports show it.
    pub fn folder(&self) -> String {
        self.recipe.folder.source().display(&self.recipe.folder.path)
    }

    /// Whether what it deploys is made from files of this repository, besides its own.
    pub fn reads_this_repository(&self) -> bool {
        !self.is_known_by_file() && self.recipe.folder.is_own() || !self.recipe.value_files.is_empty()
    }

    pub fn lies_in_own_folder(&self) -> bool {
        !self.is_known_by_file() && paths::is_within(&self.file, &self.recipe.folder.path)
    }

    pub fn has_settings(&self) -> bool {
        !self.settings.entries().is_empty()
    }

    /// Whether two that deploy one folder share a target. Names depend on it, so it must not get stricter.
    pub fn is_like(&self, other: &Self) -> bool {
        self.delivery.is_like(&other.delivery)
            && self.deploys_chart() == other.deploys_chart()
            && (!self.deploys_chart() || self.id == other.id)
            && self.settings == other.settings
            && self.gathered().eq(other.gathered())
    }

    /// Equal for those that are alike, and seldom for others.
    pub fn likeness(&self) -> u64 {
        let mut sum = 0u64;
        self.settings.walk(&mut |node| {
            let string = node.as_str().and(node.as_scalar()).map(Scalar::printed);
            sum = sum.wrapping_add(FxBuildHasher.hash_one(string));
        });
        sum
    }

    /// Whether the object says the same on both sides of a pull request.
    pub fn is_unchanged_from(&self, other: &Self) -> bool {
        if !self.has_tree_of(other) {
            return false;
        }
        if self.deploys_chart() || self.recipe.release().is_some() {
            return self.variation == other.variation
                && (self.settings == other.settings || self.kind.tool() == Tool::ArgoCd);
        }
        self.object.get("spec") == other.object.get("spec")
            && self.given == other.given
            && self.variation == other.variation
            && self.delivery.pinned_to() == other.delivery.pinned_to()
            && self.presumed_source == other.presumed_source
            && self.recipe.folder.path == other.recipe.folder.path
            && self.is_like(other)
    }

    /// The trees that its settings were taken from. Their origins tell which files bear on it.
    pub fn written(&self) -> impl Iterator<Item = &Node> {
        [&self.object, &self.settings, &self.variation].into_iter().chain(&self.given)
    }

    /// The files in which any of that is written.
    pub fn files(&self) -> BTreeSet<String> {
        let mut files = self.recipe.folder.source().files().paths_in(self.written());
        files.insert(self.file.clone());
        files
    }

    fn gathered(&self) -> impl Iterator<Item = &String> {
        self.recipe.watched.iter().filter(|path| !paths::has_manifest_extension(path))
    }
}

/// `spec` with only these fields.
pub(super) fn settings(spec: &Node, fields: &[&str]) -> Node {
    let entries = spec.entries().iter().filter(|entry| fields.contains(&entry.key.as_str()));
    Node::map(entries.cloned().collect(), spec.origin)
}

pub(super) fn is_kind(object: &Node, group: &str, kind: &str) -> bool {
    object.text_at(&["kind"]) == kind && group_of(object.text_at(&["apiVersion"])) == group
}

/// Flux and Argo CD have the same two fields.
pub(super) fn components(fields: Fields<'_>, folder: &Folder) -> Result<Vec<Word>> {
    let mut components = fields.words("components")?;
    if fields.flag("ignoreMissingComponents")? {
        components.retain(|entry| {
            folder.source().join(&folder.path, entry).is_ok_and(|path| folder.source().is_folder(&path))
        });
    }
    Ok(components)
}
