//! The command line: configuration, and a file for each command.

pub mod deliver;
pub mod publish;
