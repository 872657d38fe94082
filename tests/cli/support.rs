//! A throw-away repository, and the binary run in it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Repo(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The folders in a folder of the project, by name.
pub fn cases(folder: &str) -> BTreeMap<String, PathBuf> {
    let mut cases = BTreeMap::new();
    for entry in std::fs::read_dir(project_path(folder)).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            cases.insert(entry.file_name().into_string().unwrap(), entry.path());
        }
    }
    cases
}

fn copy_tree(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &to.join(entry.file_name()));
        } else {
            std::fs::write(to.join(entry.file_name()), std::fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

impl Repo {
    /// Files from one text, each starting at a line `=== path`.
    pub fn new(files: &str) -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        repo.add(files);
        repo
    }

    pub fn copy_of(folder: &Path) -> Self {
        let repo = Self::new("");
        copy_tree(folder, repo.root());
        repo
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn add(&self, files: &str) -> &Self {
        for part in format!("\n{files}").split("\n=== ").skip(1) {
            let (path, text) = part.split_once('\n').unwrap_or((part, ""));
            self.write(path, format!("{}\n", text.trim_end_matches('\n')));
        }
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root().join(path)).unwrap()
    }

    /// Replaces text that must be in the file.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.write(path, text.replacen(old, new, 1))
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        let output = Command::new("git").current_dir(self.root()).args(identity).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits everything, making the folder a git repository first if need be.
    pub fn commit(&self) -> &Self {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=step"]);
        self
    }

    /// `program` in this repository, with nothing of the surrounding CI job or user in its environment.
    pub fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| {
            ["GITHUB_", "GITLAB_", "PATCHLINT_", "PRE_COMMIT_", "KUBE"].iter().any(|prefix| name.starts_with(prefix))
        }) {
            command.env_remove(name);
        }
        command
            .current_dir(self.root())
            .env("PATCHLINT_CACHE_DIR", self.root().join(".patchlint/cache"))
            .stdin(Stdio::null());
        command
    }

    /// The binary with arguments that are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_patchlint"));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn run_with_input(&self, arguments: &str, input: &str) -> Outcome {
        let mut stdin = tempfile::NamedTempFile::new().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        Outcome::of(self.command(arguments).stdin(stdin.reopen().unwrap()))
    }

    /// Runs `check` for a JSON report.
    pub fn check(&self, arguments: &str) -> Outcome {
        self.run(&format!("check --format json {arguments}"))
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let outcome = Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        assert!(!outcome.stderr.contains("panicked"), "{}", outcome.stderr);
        outcome
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON report: {self:?}"))
    }

    /// One line for each entry of a list in the report.
    pub fn each(&self, list: &str, line: impl Fn(&Value) -> String) -> Vec<String> {
        self.json()[list].as_array().unwrap().iter().map(line).collect()
    }

    /// Each as `rule file:line`, at its primary place.
    pub fn findings(&self) -> Vec<String> {
        self.each("findings", |it| {
            format!("{} {}:{}", text(&it["rule"]), text(&it["locations"][0]["file"]), it["locations"][0]["line"])
        })
    }

    /// Each finding's fingerprint, message and help, for a snapshot.
    pub fn wording(&self, case: &str) -> String {
        let describe = |it: &Value| {
            let [rule, fingerprint, message, help] =
                ["rule", "fingerprint", "message", "help"].map(|key| text(&it[key]));
            format!("{case}: {rule} {fingerprint}\n  {message}\n  help: {help}\n")
        };
        self.each("findings", describe).concat()
    }

    /// The paths that were not checked.
    pub fn unchecked(&self) -> Vec<String> {
        let report = self.json();
        report["unchecked"].as_array().into_iter().flatten().map(|it| text(&it["path"]).to_owned()).collect()
    }

    /// Each as `path status`.
    pub fn targets(&self) -> Vec<String> {
        self.each("targets", |it| format!("{} {}", text(&it["path"]), text(&it["status"])))
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
