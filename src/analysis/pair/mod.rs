//! Which row of the base commit each row of the head continues.

pub mod releases;
pub mod roots;
