//! Renders a recipe as kustomize does, logging every write. It knows nothing of repositories or deployers.

mod build;
mod customized;
mod error;
mod field_spec;
mod field_tables;
mod fields;
mod finish;
mod folder;
mod generate;
mod graph;
mod inputs;
mod kustomization;
mod label_selector;
mod lineage;
mod log;
mod manifests;
mod plugins;
mod provenance;
mod recipe;
mod recovery;
mod release;
mod remote;
mod renderer;
mod resource;
mod resources;
mod selector;
mod sketch;
mod transform;
mod unread;

pub use customized::{Customized, LastStep, Made, Merge, Method, PlainFiles};
pub use error::{Cause, RenderError, Result};
pub use field_spec::FieldSpec;
pub use fields::{Fields, Strictness, Word, nearest};
pub use folder::{Folder, Repository, has_kustomization};
pub use inputs::{Inputs, PathSet};
pub use kustomization::{FILE_NAMES as KUSTOMIZATION_FILES, Kustomization};
pub use label_selector::LabelSelector;
pub use lineage::Version;
pub use log::{Act, Author, Edit, Layer, Role, Scope, Search, SearchMiss, Selection, Touch, UndefinedVariable};
pub use manifests::{is_manifest, is_near_manifest};
pub use provenance::BuildMetadata;
pub use recipe::Recipe;
pub use recovery::UNLOCK;
#[cfg(fuzzing)]
pub use release::named_in;
pub use release::{
    CRD_MARK, ChartSource, ENABLE_HELM, Inflation, RANDOM, Release, Setting, Values, ValuesFile,
    overlay as overlay_values,
};
pub use renderer::{Object, Options, Rendered, Renderer};
pub use resource::{Composition, KustomizeId, Resource};
pub use resources::Resources;
pub use selector::Selector;
pub use sketch::Roster;
pub use transform::images::{Image, split as split_image};
pub use transform::labels::Stamp;
pub use transform::patches::{Entry as PatchEntry, load_merge_patches};
pub use transform::replicas::Count as ReplicaCount;
pub use unread::Unread;
