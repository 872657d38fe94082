//! The cases in testdata/render, each with what kustomize made of it.
//!
//! A case starts at `#### title`, lists its files as `=== path`, and ends in `>>> built` with the output or in
//! `>>> refused`. The folder `top` is built if there is one, else the root. To record a new case, leave its
//! ending out and run the ignored test with `REFERENCE_RECORD=1`.

use std::path::PathBuf;

use crate::answer::Answer;
use crate::support::{Repo, project_path};

struct Case {
    title: String,
    files: String,
    recorded: Option<Answer>,
}

impl Case {
    fn parse(text: &str) -> Self {
        let (title, rest) = text.split_once('\n').unwrap();
        let (files, recorded) = match (rest.split_once(">>> built\n"), rest.strip_suffix(">>> refused\n")) {
            (Some((files, output)), _) => (files, Some(Answer::Built(output.to_owned()))),
            (_, Some(files)) => (files, Some(Answer::Refused(String::new()))),
            _ => (rest, None),
        };
        Self { title: title.to_owned(), files: files.to_owned(), recorded }
    }

    fn build(&self, program: fn(&Repo, &str) -> Answer) -> Answer {
        let repo = Repo::new(&self.files);
        program(&repo, if repo.root().join("top").is_dir() { "top" } else { "." })
    }

    fn recording(&self) -> String {
        let ending = match self.build(Answer::of_kustomize) {
            Answer::Built(output) => format!("built\n{output}"),
            Answer::Refused(_) => "refused\n".to_owned(),
        };
        format!("#### {}\n{}>>> {ending}", self.title, self.files)
    }
}

fn topics() -> Vec<(PathBuf, Vec<Case>)> {
    let paths = std::fs::read_dir(project_path("testdata/render")).unwrap().map(|entry| entry.unwrap().path());
    let cases =
        |path: &PathBuf| std::fs::read_to_string(path).unwrap().split("#### ").skip(1).map(Case::parse).collect();
    paths.map(|path| (path.clone(), cases(&path))).collect()
}

fn assert_all(fault: impl Fn(&Case, &Answer) -> Option<String>) {
    let cases: Vec<Case> = topics().into_iter().flat_map(|(_, cases)| cases).collect();
    let describe = |case: &Case| {
        let fault = case.recorded.as_ref().map_or(Some("not recorded".to_owned()), |answer| fault(case, answer))?;
        Some(format!("#### {}: {fault}", case.title))
    };
    let faults: Vec<String> = cases.iter().filter_map(describe).collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn build_gives_what_was_recorded_and_refuses_with_a_line() {
    let place = regex::Regex::new(r"\.\w+:\d+").unwrap();
    assert_all(|case, recorded| match (recorded, case.build(Answer::of_patchlint)) {
        (Answer::Refused(_), Answer::Refused(message)) if !place.is_match(&message) => {
            Some(format!("no file and line in: {message}"))
        }
        (_, ours) => recorded.difference(&ours),
    });
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_gives_what_was_recorded() {
    if std::env::var_os("REFERENCE_RECORD").is_some() {
        for (path, cases) in topics() {
            std::fs::write(path, cases.iter().map(Case::recording).collect::<String>()).unwrap();
        }
    }
    assert_all(|case, recorded| case.build(Answer::of_kustomize).difference(recorded));
}
