//! A Flux `Kustomization`, or an Argo CD `Application` or `ApplicationSet`: a folder, what the object adds to it, and how it is applied.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::argo::application_set::{self, Generation};
use super::{Delivery, ListedCluster, Remote, argo, flux};
use crate::render::{Customized, Fields, Folder, Repository, Result, Word};
use crate::schema::group_of;
use crate::source::paths;
use crate::yaml::{Node, Origin, Scalar, Text};

/// Finds the files that an object's source stands for. `None` means that they are in another repository.
pub trait Sources {
    fn flux_source(&self, object: &Node, reference: &Node, path: &str) -> Option<Tree>;
    /// The Flux source that `reference` names, before any patch.
    fn written_source(&self, object: &Node, reference: &Node) -> Option<Node>;
    fn argo_source(&self, object: &Node, url: &str, path: &str, revision: &str) -> Option<Tree>;
    fn own_repository(&self) -> Arc<Repository>;
    fn listed_clusters(&self) -> &[ListedCluster];
}

/// How to find the objects that a deployer reads from the cluster that it is in.
pub struct Needs {
    /// A file that defines one mentions one of these.
    pub words: Vec<String>,
    /// They are often applied by hand, apart from the deployer.
    pub may_come_from_elsewhere: bool,
}

#[derive(Clone)]
pub struct Tree {
    pub repository: Arc<Repository>,
    /// What an artifact is made from.
    pub watched: Vec<String>,
    pub doubt: Option<SourceDoubt>,
    /// The revision that a Flux source follows, if that is not the usual branch.
    pub pinned_to: Option<Text>,
    /// For Flux: which of the files reach it, and the version that reads them.
    pub artifact: Arc<flux::Artifact>,
    pub controller: flux::Controller,
}

/// What working out a recipe has shown.
pub(super) struct Rendering {
    pub variation: Node,
    pub scan: Option<Arc<flux::Scan>>,
}

/// Why a source that is taken for this tree may be another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceDoubt {
    /// It is `flux-system`, and no URL says that this is the repository.
    Assumed,
    OtherBranch,
}

/// One source of a deploying object.
pub struct Deployer {
    pub id: DeployerId,
    pub file: String,
    pub recipe: Arc<Customized>,
    pub delivery: Delivery,
    /// `None` for the cluster that the object is in.
    pub remote: Option<Remote>,
    pub doubt: Option<SourceDoubt>,
    /// What changes the result though it is not in its settings, or null: override files, build variables, ignore
    /// patterns and the controller's version. Two that are alike render the same only if this is equal too.
    pub variation: Node,
    /// Present if Flux takes every YAML file of the folder.
    pub scan: Option<Arc<flux::Scan>>,
    /// Present for an ApplicationSet.
    pub generation: Option<Arc<Generation>>,
    /// It is a Helm release with no folder of its own, and is known by its file.
    pub is_release: bool,
    /// What it has read from its cluster.
    pub given: Vec<Node>,
    /// Those of its settings that change what is rendered.
    settings: Node,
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

    pub fn is_flux(&self) -> bool {
        matches!(&*self.kind, "Kustomization" | "HelmRelease")
    }
}

impl std::fmt::Display for DeployerId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// The folders that a deploying object names, in whichever repository.
pub fn paths_of(object: &Node) -> Vec<String> {
    let written: Vec<String> = if argo::is_application(object) {
        argo::sources(object).iter().filter_map(|source| Some(source.get("path")?.text().to_owned())).collect()
    } else if argo::is_application_set(object) {
        Vec::new()
    } else {
        vec![flux::within_artifact(object.text_at(&["spec", "path"]))]
    };
    written.into_iter().filter_map(|path| paths::join("", &path)).collect()
}

/// The parts of a deploying object that name a folder, and for which none of `followed` stands.
pub fn foreign_sources(object: &Node, followed: &[Deployer]) -> Vec<Node> {
    if !argo::is_application(object) {
        return if followed.is_empty() { Vec::from_iter(object.get("spec").cloned()) } else { Vec::new() };
    }
    // `settings` keeps the place of the source that it was taken from.
    let is_followed = |source: &Node| followed.iter().any(|deployer| deployer.settings.origin == source.origin);
    let with_path = argo::sources(object).iter().filter(|source| source.get("path").is_some());
    with_path.filter(|source| !is_followed(source)).cloned().collect()
}

/// Whether a deploying object changes what any of its folders renders.
pub fn has_settings(object: &Node) -> bool {
    let has_any = |spec: &Node, fields: &[&str]| !settings(spec, fields).entries().is_empty();
    if argo::is_application(object) {
        argo::sources(object).iter().any(|source| has_any(source, &argo::SETTINGS))
    } else {
        object.get("spec").is_some_and(|spec| has_any(spec, &flux::SETTINGS))
    }
}

/// `None` for the cluster that the object is in.
pub fn remote_of(object: &Node) -> Option<Remote> {
    if argo::is_application(object) { argo::destination(object) } else { flux::remote(object) }
}

pub fn is_deployer(object: &Node) -> bool {
    flux::is_kustomization(object) || argo::is_application(object) || argo::is_application_set(object)
}

/// Whether it is an ApplicationSet, or takes variables from its cluster.
pub fn generates_or_reads(object: &Node) -> bool {
    argo::is_application_set(object) || flux::is_kustomization(object) && flux::needs(object).is_some()
}

pub fn place_of(object: &Node) -> Origin {
    object.get("kind").unwrap_or(object).origin
}

impl Deployer {
    /// One for each source of the object that is in this repository.
    pub fn all_of(object: &Node, sources: &dyn Sources) -> Vec<Self> {
        if argo::is_application(object) {
            argo::deployers(object, sources)
        } else if argo::is_application_set(object) {
            vec![application_set::deployer(object, sources, &[])]
        } else {
            flux::deployer(object, sources, &[]).into_iter().collect()
        }
    }

    /// `None` if it reads nothing from its cluster.
    pub fn needs(&self) -> Option<Needs> {
        if self.is_set() { application_set::needs(&self.object) } else { flux::needs(&self.object) }
    }

    pub fn reads(&self, object: &Node) -> bool {
        if self.is_set() { application_set::reads(&self.object, object) } else { flux::reads(&self.object, object) }
    }

    /// The same deployer in a cluster that has these objects.
    pub fn with_given(&self, given: Vec<Node>, sources: &dyn Sources) -> Option<Self> {
        let deployer = match self.is_set() {
            true => application_set::deployer(&self.object, sources, &given),
            false => flux::deployer(&self.object, sources, &given)?,
        };
        Some(Self { given, ..deployer })
    }

    pub fn is_set(&self) -> bool {
        self.generation.is_some()
    }

    /// Gives an Application that this set has generated a destination that may be shown.
    pub fn name_cluster_of(&self, generated: &mut Self) {
        let mut clusters = self.generation.iter().flat_map(|generation| &generation.clusters);
        if let Some(remote) = clusters.find_map(|cluster| cluster.as_destination_of(&generated.object)) {
            generated.remote = Some(remote);
        }
    }

    /// Whether one render serves two that are alike. Equal values from two files differ in their origins.
    pub fn renders_as(&self, other: &Self) -> bool {
        let places = |it: &Self| it.given.iter().map(place_of).collect::<Vec<_>>();
        self.variation == other.variation && self.given == other.given && places(self) == places(other)
    }

    pub(super) fn new(
        object: &Node,
        recipe: Customized,
        delivery: Delivery,
        doubt: Option<SourceDoubt>,
        settings: Node,
    ) -> Self {
        let file = recipe.folder.source().files().path_of(recipe.origin);
        Self {
            id: DeployerId::of(object),
            file,
            recipe: Arc::new(recipe),
            delivery,
            remote: remote_of(object),
            doubt,
            variation: Node::null(Origin::NONE),
            scan: None,
            generation: None,
            is_release: false,
            given: Vec::new(),
            settings,
            object: object.clone(),
        }
    }

    pub(super) fn rendered_with(self, Rendering { variation, scan }: Rendering) -> Self {
        Self { variation, scan, ..self }
    }

    /// Whether it deploys no folder, so that its own file stands for one.
    pub fn is_known_by_file(&self) -> bool {
        self.is_set() || self.is_release
    }

    /// The folder that it deploys, as reports show it.
    pub fn folder(&self) -> String {
        self.recipe.folder.source().display(&self.recipe.folder.path)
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
            && self.is_release == other.is_release
            && (!self.is_release || self.id == other.id)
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
        if self.is_release || self.recipe.release().is_some() {
            return self.variation == other.variation && (self.settings == other.settings || !self.id.is_flux());
        }
        self.object.get("spec") == other.object.get("spec")
            && self.given == other.given
            && self.variation == other.variation
            && self.delivery.pinned_to() == other.delivery.pinned_to()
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
