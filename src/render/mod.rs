//! Renders a recipe as kustomize does, logging every write. It knows nothing of repositories or deployers.

mod build;
mod customized;
mod documents;
mod error;
mod field_spec;
mod field_tables;
mod fields;
mod file_list;
mod finish;
mod folder;
mod fragments;
mod gap;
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
mod remote_http;
mod renderer;
mod resource;
mod resources;
mod revision;
mod selector;
mod sketch;
mod transform;
mod unread;

pub use customized::{Customized, LastStep, Made, Merge, Method, PlainFiles};
pub use documents::{DropCause, first_document};
pub use error::{Cause, RenderError, Result};
pub use field_spec::FieldSpec;
pub use fields::{Fields, Strictness, Word, nearest};
pub use file_list::{FileList, is_excluded};
pub use folder::{Builder, Folder, Repository, has_kustomization};
pub use gap::{Explanation, Gap, GapKind, Remedy};
pub use inputs::{Inputs, PathSet};
pub use kustomization::{FILE_NAMES as KUSTOMIZATION_FILES, Kustomization};
pub use label_selector::LabelSelector;
pub use lineage::Version;
pub use log::{
    Act, Author, Edit, Layer, LeftOut, MissingPath, Role, Scope, Search, SearchMiss, Selection, Touch,
    UndefinedVariable,
};
pub use manifests::{is_manifest, is_near_manifest};
pub use provenance::BuildMetadata;
pub use recipe::Recipe;
#[cfg(fuzzing)]
pub use release::named_in;
pub use release::{
    CRD_MARK, ChartSource, HiddenFile, HookPass, Inflation, RANDOM, Reach, Release, Setting, SourceFilter,
    UnreadValues, Values, ValuesFile, VersionSuffix, overlay as overlay_values,
};
pub use renderer::{Extent, Object, Options, Rendered, Renderer};
pub use resource::{Composition, KustomizeId, Resource};
pub use resources::Resources;
pub use revision::Revision;
pub use selector::Selector;
pub use sketch::Roster;
pub use transform::images::{Image, split as split_image};
pub use transform::labels::Stamp;
pub use transform::patches::{Entry as PatchEntry, load_merge_patches};
pub use transform::replicas::Count as ReplicaCount;
pub use unread::Unread;
