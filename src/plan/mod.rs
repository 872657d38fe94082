//! What an apply would do.

mod action;

pub use action::Action;
