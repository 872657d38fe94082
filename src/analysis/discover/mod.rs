//! The targets of each side.

pub mod unused;
