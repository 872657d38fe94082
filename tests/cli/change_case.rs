//! Runs the whole pull requests of `testdata/change`.

use serde_json::Value;

use crate::support::{Repo, project_path, text};

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_one_of(wanted: &Value, got: &Value) -> bool {
    wanted.is_null() || text(wanted).split('|').any(|choice| got == choice)
}

fn is_finding(wanted: &Value, got: &Value) -> bool {
    let has_place = |place: &Value| {
        list(&got["locations"])
            .iter()
            .any(|at| at["file"] == *place || *place == format!("{}:{}", text(&at["file"]), at["line"]))
    };
    ["rule", "severity"].iter().all(|key| is_one_of(&wanted[key], &got[key]))
        && list(&wanted["at"]).iter().all(has_place)
}

fn is_change(wanted: &Value, got: &Value) -> bool {
    ["action", "kind", "namespace", "name"].iter().all(|key| is_one_of(&wanted[key], &got[key]))
        && list(&wanted["shows"]).iter().all(|shown| got.to_string().contains(text(shown)))
}

fn claim(wanted: &Value, mut got: Vec<&Value>, fits: fn(&Value, &Value) -> bool, problems: &mut Vec<String>) {
    if wanted.is_null() {
        return;
    }
    for entry in list(wanted) {
        match got.iter().position(|it| fits(entry, it)) {
            Some(position) => drop(got.remove(position)),
            None if entry["optional"] == true => {}
            None => problems.push(format!("missing {entry}")),
        }
    }
    problems.extend(got.iter().map(|it| format!("unexpected {it}")));
}

fn problems(case: &str) -> Vec<String> {
    let (expected, files) = case.split_once("+++ base\n").unwrap();
    let (base, edits) = files.split_once("+++ pull request\n").unwrap();
    let expected: Value = serde_json::from_str(expected).unwrap();
    let repo = Repo::new(base);
    repo.commit().git(&["remote", "add", "origin", "https://git.example.com/acme/platform.git"]);
    for file in list(&expected["removed"]) {
        repo.git(&["rm", "--quiet", text(file)]);
    }
    repo.add(edits).commit();
    let mut arguments: Vec<&str> = list(&expected["args"]).iter().map(text).collect();
    arguments.extend((!base.is_empty()).then_some("--base-ref HEAD~1"));
    let run = |format: &str| repo.run(&format!("check {} --format {format}", arguments.join(" ")));
    let outcome = run("json");
    let (report, mut problems) = (outcome.json(), Vec::new());

    let new = list(&report["findings"]).iter().filter(|it| it["existing"] == false);
    claim(&expected["findings"], new.collect(), is_finding, &mut problems);
    claim(&expected["changes"], list(&report["changes"]).iter().collect(), is_change, &mut problems);
    for (status, count) in expected["targets"].as_object().into_iter().flatten() {
        let found = list(&report["targets"]).iter().filter(|it| it["status"] == *status).count();
        problems.extend((*count != found).then(|| format!("{found} targets are {status}")));
    }
    for shown in list(&expected["shows"]).iter().filter(|it| !outcome.stdout.contains(text(it))) {
        problems.push(format!("does not show {shown}"));
    }
    for hidden in list(&expected["hides"]) {
        let shows = |format: &&str| format!("{:?}", run(format)).contains(text(hidden));
        let is_shown = outcome.stdout.contains(text(hidden)) || ["human", "markdown"].iter().any(shows);
        problems.extend(is_shown.then(|| format!("shows {hidden}")));
    }
    problems.extend((expected["exit"] != outcome.status).then(|| format!("exit {}", outcome.status)));
    problems
}

pub fn run_group(group: &str) {
    let (mut failures, mut count) = (Vec::new(), 0);
    for entry in std::fs::read_dir(project_path("testdata/change").join(group)).unwrap().map(Result::unwrap) {
        let found = problems(&std::fs::read_to_string(entry.path()).unwrap());
        failures.extend(found.iter().map(|problem| format!("{}: {problem}", entry.file_name().display())));
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
