//! What several rules share, and the parts of long ones. No rule is defined here.

pub mod chart_reads;
pub mod clashes;
pub mod embedded;
pub mod index_uses;
pub mod losses;
pub mod near_miss;
pub mod placeholder;
pub mod refusal;
pub mod slips;
