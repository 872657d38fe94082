//! Flux and Argo CD: what each of their objects renders, where to, and how it applies and deletes.

mod addresses;
mod argo;
mod controller;
mod controller_helms;
mod declared;
mod delivery;
mod deployer;
mod destination;
mod flux;
mod ignored;
mod kind;
mod source_tree;
mod sources;
mod template;
mod unsupported;

pub use addresses::DeclaredRepository;
#[cfg(fuzzing)]
pub use argo::sets::{Cluster, Surroundings as SetSurroundings, expand as expand_set};
pub use argo::{ListedCluster, OWN_NAME, OWN_SERVER, Registration, registration, value_files_of};
pub use argo::{Overridden, OverriddenPlace, is_override_file, values_in_effect};
pub use argo::{as_stored, note_on_nulls};
pub use controller::{Existing, Recreation, Removal, is_partial_on_purpose};
pub use controller_helms::ControllerHelms;
pub use declared::{Applier, Declaration, is_chart, local_chart};
pub use delivery::{ApplyOptions, Delivery, KUBECTL_MANAGER};
pub use deployer::{
    Deployer, DeployerId, Deploys, Needs, foreign_sources, generates_or_reads, has_settings, is_deployer, known_folder,
    paths_of, place_of, remote_of,
};
pub use destination::Remote;
#[cfg(fuzzing)]
pub use flux::expand;
pub use flux::release::Operation;
pub use flux::release::{RELEASE_GROUPS, Surroundings, deployer as release_deployer, is_release, values_sources};
pub use flux::resource_set::is_filled_by_operator;
pub use flux::{
    Artifact, Controller, FluxApi, Installations, Installed, SUBSTITUTION, instance_patches, synced_by_values,
    synced_path,
};
pub use kind::{DeployerKind, Tool, is_of_controller};
pub use source_tree::{SourceDoubt, Sources, Tree};
pub use sources::{Checkout, Guesses, Obstacle, SourceResolver};
pub use template::{ValueStep, ValueUses};
pub use unsupported::is_unsupported_deployer;

/// A file that mentions none of these holds nothing that says what is deployed where.
pub const GROUPS: [&str; 3] = ["kustomize.toolkit.fluxcd.io/", "fluxcd.controlplane.io/", "argoproj.io/"];
