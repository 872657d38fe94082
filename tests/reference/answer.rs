//! What `build` gives, from either program.

use crate::support::{Outcome, Repo};

#[derive(Debug)]
pub enum Answer {
    Built(String),
    /// With the message, which the two programs word differently.
    Refused(String),
}

impl Answer {
    pub fn of_kustomize(repo: &Repo, arguments: &str) -> Self {
        let mut command = repo.isolated("kustomize");
        let output = command.arg("build").args(arguments.split_whitespace()).output().expect("kustomize on the PATH");
        match output.status.success() {
            true => Self::Built(String::from_utf8(output.stdout).unwrap()),
            false => Self::Refused(String::from_utf8_lossy(&output.stderr).into_owned()),
        }
    }

    pub fn of_patchlint(repo: &Repo, arguments: &str) -> Self {
        match repo.run(&format!("build {arguments}")) {
            Outcome { status: 0, stdout, .. } => Self::Built(stdout),
            Outcome { status: 2, stderr, .. } => Self::Refused(stderr),
            crash => panic!("{crash:?}"),
        }
    }

    /// How `ours` departs from this answer of kustomize's, if it does.
    pub fn difference(&self, ours: &Self) -> Option<String> {
        match (self, ours) {
            (Self::Built(theirs), Self::Built(ours)) => (theirs != ours).then(|| {
                let diff = similar::TextDiff::from_lines(theirs, ours);
                diff.unified_diff().context_radius(2).header("kustomize", "patchlint").to_string()
            }),
            (Self::Refused(_), Self::Refused(_)) => None,
            (Self::Refused(message), _) => Some(format!("only kustomize refuses it: {message}")),
            (_, Self::Refused(message)) => Some(format!("only patchlint refuses it: {message}")),
        }
    }
}
