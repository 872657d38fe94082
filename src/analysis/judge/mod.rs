//! Turns renders and changes into findings.

pub mod age;
pub mod clusters;
pub mod coverage;
pub mod findings;
pub mod validation;
