//! Reads a case, and makes its repository.

use crate::expectation::Expectation;
use crate::support::{Outcome, Repo, cases};

#[derive(Clone)]
pub struct Case {
    /// `GROUP/NAME`.
    pub name: String,
    pub expected: Expectation,
    base: String,
    edits: String,
}

impl Case {
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for (group, folder) in cases("testdata/change") {
            for entry in std::fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                let name = format!("{group}/{}", path.file_stem().unwrap().display());
                let text = std::fs::read_to_string(&path).unwrap();
                let (expected, files) = text.split_once("+++ base\n").unwrap();
                let (base, edits) = files.split_once("+++ pull request\n").unwrap();
                let expected = serde_json::from_str(expected).unwrap_or_else(|error| panic!("{name}: {error}"));
                all.push(Self { name, expected, base: base.to_owned(), edits: edits.to_owned() });
            }
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    pub fn has_base(&self) -> bool {
        !self.base.is_empty()
    }

    pub fn needs_helm(&self) -> bool {
        self.expected.args.iter().any(|argument| argument == "--enable-helm")
    }

    /// With the base as one commit, and the pull request as the next.
    pub fn repository(&self) -> Repo {
        let repo = Repo::new(&self.base);
        repo.commit().git(&["remote", "add", "origin", "https://git.example.com/acme/platform.git"]);
        for file in &self.expected.removed {
            repo.git(&["rm", "--quiet", file]);
        }
        repo.add(&self.edits).commit();
        repo
    }

    pub fn check(&self, repo: &Repo, flags: &str) -> Outcome {
        let base = if self.has_base() { "--base-ref HEAD~1" } else { "" };
        repo.run(&format!("check {} {base} {flags}", self.expected.args.join(" ")))
    }
}
