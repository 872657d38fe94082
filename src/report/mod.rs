//! The one report model, and a file for each format.

mod model;

pub use model::*;
