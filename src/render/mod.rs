//! Finds targets and renders them as kustomize does.

mod output;

pub use output::{Delivery, Object, Output};
