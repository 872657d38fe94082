//! Permalinks to the lines that a report names.

use super::escape::code;
use crate::report::{Location, text};

/// Where the checked files can be seen.
#[derive(Clone, Debug)]
pub struct Links {
    /// What comes before `/COMMIT/PATH`.
    pub files_url: String,
    pub commit: String,
    /// The commit that still has what was deleted.
    pub base: Option<String>,
}

impl Links {
    pub fn short_commit(&self) -> &str {
        self.commit.get(..7).unwrap_or(&self.commit)
    }

    pub fn to_line_in_base(&self, file: &str, line: usize) -> Option<String> {
        self.to_line(self.base.as_ref()?, file, line)
    }

    fn to_line(&self, commit: &str, file: &str, line: usize) -> Option<String> {
        if !text::is_repository_path(file) {
            return None;
        }
        Some(format!("{}/{commit}/{}#L{line}", self.files_url, text::url_path(file)))
    }
}

pub fn link(links: Option<&Links>, file: &str, line: usize) -> String {
    named(links.and_then(|links| links.to_line(&links.commit, file, line)), file, line)
}

pub fn link_to_place(links: Option<&Links>, Location { file, line, in_base, .. }: &Location) -> String {
    if !in_base {
        return link(links, file, *line);
    }
    named(links.and_then(|links| links.to_line_in_base(file, *line)), file, *line) + " in the base"
}

fn named(url: Option<String>, file: &str, line: usize) -> String {
    let name = code(&format!("{file}:{line}"));
    match url {
        Some(url) => format!("[{name}]({url})"),
        None => name,
    }
}
