//! Finds targets and renders them as kustomize does, logging every write.

mod build;
pub mod discover;
mod error;
mod field_spec;
mod field_tables;
mod fields;
mod finish;
mod folder;
mod generate;
mod kustomization;
mod label_selector;
mod lineage;
mod log;
mod manifests;
#[path = "../gitops/delivery.rs"]
mod output;
mod plugins;
mod provenance;
mod remote;
mod renderer;
mod resource;
mod resources;
mod selector;
#[path = "recipe.rs"]
mod target;
mod transform;

pub use error::{Cause, RenderError};
pub use fields::nearest;
pub use kustomization::FILE_NAMES as KUSTOMIZATION_FILES;
pub use label_selector::LabelSelector;
pub use lineage::Version;
pub use log::{Act, Author, Edit, Layer, Role, Selection, Touch};
pub use output::{Delivery, Object, Output};
pub use renderer::{Options, Rendered, Renderer};
pub use resource::{KustomizeId, Resource};
pub use selector::Selector;
pub use target::{Recipe, Target};
pub use transform::images::split as split_image;
pub use transform::patches::load_merge_patches;
