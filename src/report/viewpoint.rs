//! Paths that open from the working folder, for a terminal or an editor. In all other formats they start at the
//! repository's root.

use std::borrow::Cow;
use std::path::Path;

use super::{Report, text};
use crate::source::paths;

pub struct Viewpoint<'a> {
    root: &'a Path,
    /// The working folder as a repository path; `None` if it is outside.
    here: Option<String>,
}

impl<'a> Viewpoint<'a> {
    /// Both are canonical.
    pub fn new(root: &'a Path, working_folder: &Path) -> Self {
        let below_root = working_folder.strip_prefix(root).ok();
        Self { root, here: below_root.map(|it| it.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")) }
    }

    /// A name that is no path of the repository, such as that of a remote base's file, stays as it is.
    pub fn path(&self, file: &str) -> String {
        if !text::is_repository_path(file) {
            return file.to_owned();
        }
        match &self.here {
            Some(here) => paths::relative(file, here),
            None => self.root.join(file).display().to_string(),
        }
    }

    pub fn report<'r>(&self, report: &'r Report) -> Cow<'r, Report> {
        if self.here.as_deref() == Some("") {
            return Cow::Borrowed(report);
        }
        let mut report = report.clone();
        let mut files = Vec::new();
        for finding in &mut report.findings {
            files.extend(finding.locations.iter_mut().map(|place| &mut place.file));
        }
        for change in &mut report.changes {
            let of_fields = change.fields.iter_mut().filter_map(|field| field.source.as_mut());
            files.extend(of_fields.chain(&mut change.source).map(|source| &mut source.file));
        }
        files.extend(report.attention.iter_mut().filter_map(|it| it.source.as_mut()).map(|source| &mut source.file));
        // Without a base, these may be the names of targets.
        let unchecked = report.unchecked.iter_mut().filter(|edit| edit.deleted || self.root.join(&edit.path).is_file());
        files.extend(unchecked.map(|edit| &mut edit.path));
        for file in files {
            *file = self.path(file);
        }
        Cow::Owned(report)
    }
}
