//! What a rule about the repository as a whole can see.

use globset::GlobSet;

use super::Allows;
use crate::discover::{Target, Unused};
use crate::render::Renderer;
use crate::yaml::Origin;

type FileTest<'a> = &'a dyn Fn(&str) -> bool;

pub struct RepositoryView<'a> {
    pub renderer: &'a Renderer,
    /// The paths that a search passes over.
    pub excludes: &'a GlobSet,
    pub targets: &'a [&'a Target],
    /// The run leaves out the targets that did not change.
    pub changed_only: bool,
    /// What the pull request adds without listing it, or stops listing.
    pub unused: &'a [Unused],
    /// Whether the configuration gives the rule a level for a file; `None` if it turns the rule on nowhere.
    pub is_configured: Option<FileTest<'a>>,
    pub allows: &'a Allows,
    /// Whether a place is in the work tree, and the run has rendered every target that reads it.
    pub is_fully_checked: &'a dyn Fn(Origin) -> bool,
}
