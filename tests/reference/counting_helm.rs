//! A helm that counts how often it renders.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

pub struct CountingHelm(tempfile::TempDir);

impl CountingHelm {
    pub fn new() -> Self {
        let helm = Self(tempfile::tempdir().unwrap());
        let script =
            format!("#!/bin/sh\n[ \"$1\" = template ] && echo >> {}\nexec helm \"$@\"\n", helm.log().display());
        std::fs::write(helm.command(), script).unwrap();
        std::fs::set_permissions(helm.command(), std::fs::Permissions::from_mode(0o755)).unwrap();
        std::fs::write(helm.log(), "").unwrap();
        helm
    }

    /// For `--helm-command`.
    pub fn command(&self) -> String {
        self.0.path().join("helm").display().to_string()
    }

    /// How often it has rendered since it was last asked.
    pub fn take_count(&self) -> usize {
        let count = std::fs::read_to_string(self.log()).unwrap().lines().count();
        std::fs::write(self.log(), "").unwrap();
        count
    }

    fn log(&self) -> PathBuf {
        self.0.path().join("log")
    }
}
