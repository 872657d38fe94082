//! Runs the steps of the real `action.yml` as the Actions runner would, for the syntax that it uses.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use crate::job::Job;
use crate::stand_in::TOKEN;

pub const BINARY: &str = env!("CARGO_BIN_EXE_patchlint");
pub const ACTION_PATH: &str = env!("CARGO_MANIFEST_DIR");

type Table = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Action {
    inputs: BTreeMap<String, Table>,
    outputs: BTreeMap<String, Table>,
    runs: Runs,
}

#[derive(Deserialize)]
struct Runs {
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Step {
    id: String,
    r#if: String,
    run: String,
    uses: String,
    working_directory: String,
    env: Table,
    with: Table,
}

#[derive(Debug, Default)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub summary: String,
    pub outputs: Table,
    /// Other actions are not run, only listed with their inputs.
    pub used: Vec<(String, Table)>,
}

/// The values of `${{ }}` expressions.
struct Contexts(HashMap<String, String>);

impl Contexts {
    fn value(&self, name: &str) -> &str {
        assert!(self.0.contains_key(name) || name.starts_with("steps."), "unknown expression {name}");
        self.0.get(name).map_or("", String::as_str)
    }

    fn expand(&self, template: &str) -> String {
        let expression = regex::Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        expression.replace_all(template, |found: &regex::Captures| self.value(&found[1]).to_owned()).into_owned()
    }

    fn holds(&self, condition: &str, has_failed: bool) -> bool {
        let mut terms = condition.split(" && ").filter(|term| !term.is_empty());
        (!has_failed || condition.contains("always()"))
            && terms.all(|term| match term.split(' ').collect::<Vec<_>>()[..] {
                ["always()"] => true,
                [name, "==", literal] => self.value(name) == literal.trim_matches('\''),
                [name, "!=", literal] => self.value(name) != literal.trim_matches('\''),
                _ => panic!("unknown condition {term}"),
            })
    }
}

impl Job {
    /// Runs the Action with the binary under test.
    pub fn action(&self, inputs: &[(&str, &str)]) -> Run {
        self.action_from(Path::new(ACTION_PATH), &[&[("binary", BINARY)], inputs].concat())
    }

    /// Runs the Action as a runner would that had fetched it into `folder`.
    pub fn action_from(&self, folder: &Path, inputs: &[(&str, &str)]) -> Run {
        let action: Action = serde_yaml::from_str(include_str!("../../action.yml")).unwrap();
        // As the job's own steps have it, so that they and the Action keep one comment.
        let matrix = self.variables.get("PATCHLINT_MATRIX").map_or("", String::as_str);
        let of_job = [("github.token", TOKEN), ("toJSON(matrix)", matrix)];
        let mut contexts = Contexts(of_job.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
        for (name, input) in &action.inputs {
            let default = contexts.expand(input.get("default").map_or("", String::as_str));
            contexts.0.insert(format!("inputs.{name}"), default);
        }
        for (name, value) in inputs {
            assert!(contexts.0.insert(format!("inputs.{name}"), value.to_string()).is_some(), "unknown input {name}");
        }
        let mut whole = Run::default();
        for step in &action.runs.steps {
            if !contexts.holds(&step.r#if, whole.status != 0) {
                continue;
            }
            let expand = |table: &Table| table.iter().map(|(key, it)| (key.clone(), contexts.expand(it))).collect();
            if !step.uses.is_empty() {
                whole.used.push((step.uses.split('@').next().unwrap().to_owned(), expand(&step.with)));
                continue;
            }
            assert!(!step.run.contains("${{"), "an expression in a script would run an input as code");
            let mut variables: Table = expand(&step.env);
            variables.insert("GITHUB_ACTION_PATH".into(), folder.display().to_string());
            let arguments = ["--noprofile", "--norc", "-eo", "pipefail", "-c", &step.run];
            let run = self.execute("bash", &arguments, &contexts.expand(&step.working_directory), variables);
            contexts
                .0
                .extend(run.outputs.into_iter().map(|(key, it)| (format!("steps.{}.outputs.{key}", step.id), it)));
            whole.status = whole.status.max(run.status);
            whole.stdout += &run.stdout;
            whole.stderr += &run.stderr;
            whole.summary += &run.summary;
        }
        whole.outputs = action.outputs.iter().map(|(name, it)| (name.clone(), contexts.expand(&it["value"]))).collect();
        if let Ok(sarif) = fs::read_to_string(&whole.outputs["sarif"]) {
            crate::record(".sarif", &sarif);
        }
        whole
    }

    /// Runs the binary as a step of its own.
    pub fn patchlint(&self, arguments: &[&str]) -> Run {
        self.execute(BINARY, arguments, "", Table::from([("GITHUB_TOKEN".into(), TOKEN.into())]))
    }

    fn execute(&self, program: &str, arguments: &[&str], folder: &str, variables: Table) -> Run {
        let [outputs, summary] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.workspace.join(folder)).env_clear();
        command.envs(&self.variables).envs(variables);
        command.env("GITHUB_OUTPUT", outputs.path()).env("GITHUB_STEP_SUMMARY", summary.path());
        let output = command.output().unwrap();
        let outputs = fs::read_to_string(outputs).unwrap();
        let run = Run {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            summary: fs::read_to_string(summary).unwrap(),
            outputs: outputs.lines().map(|it| it.split_once('=').unwrap()).map(|(k, v)| (k.into(), v.into())).collect(),
            used: Vec::new(),
        };
        assert!(!run.stdout.contains(TOKEN) && !run.stderr.contains(TOKEN), "the token is in the log");
        run
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// The lines of the log that the runner would obey.
    pub fn commands(&self) -> Vec<&str> {
        let mut resume = None;
        let mut commands = Vec::new();
        for line in self.stdout.split(['\n', '\r']).chain(self.stderr.split(['\n', '\r'])).map(str::trim_start) {
            if let Some(token) = resume {
                resume = (line != format!("::{token}::")).then_some(token);
            } else if let Some(token) = line.strip_prefix("::stop-commands::") {
                resume = Some(token);
            } else if line.starts_with("::") || line.contains("##[") {
                commands.push(line);
            }
        }
        assert_eq!(resume, None, "commands were left stopped");
        commands
    }

    /// The text of the only warning.
    #[track_caller]
    pub fn warning(&self) -> &str {
        let warnings: Vec<_> = self.commands().into_iter().filter(|line| line.starts_with("::warning")).collect();
        assert_eq!(warnings.len(), 1, "{}\n{}", self.stdout, self.stderr);
        warnings[0]
    }

    /// The JSON file that an output names.
    pub fn file(&self, output: &str) -> Value {
        serde_json::from_slice(&fs::read(&self.outputs[output]).unwrap()).unwrap()
    }
}
