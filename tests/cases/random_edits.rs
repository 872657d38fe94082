//! Edits one file of a case at random. Whenever the full renders of the two sides differ, the verdict must say so.
//! `RANDOM_EDITS` and `RANDOM_SEED` give the count and the first seed.

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::case::Case;
use crate::dice::Dice;
use crate::support::Repo;

const SEEDS_OF_A_TEST: u64 = 25;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

pub fn trials(cases: &[Case]) -> Vec<Trial> {
    let cases = Vec::from_iter(cases.iter().filter(|case| case.has_base() && !case.needs_helm()).cloned());
    let (first, count) = (setting("RANDOM_SEED", 0), setting("RANDOM_EDITS", 150));
    let mut trials = Vec::new();
    for start in (first..first + count).step_by(SEEDS_OF_A_TEST as usize) {
        let (cases, seeds) = (cases.clone(), start..(start + SEEDS_OF_A_TEST).min(first + count));
        trials.push(Trial::test(format!("random-edits/{start}"), move || run(&cases, seeds)));
    }
    trials
}

fn run(cases: &[Case], seeds: std::ops::Range<u64>) -> Result<(), Failed> {
    let (count, mut differing, mut wrong) = (seeds.end - seeds.start, 0, Vec::new());
    for seed in seeds {
        let dice = &mut Dice::new(seed);
        let case = &cases[dice.below(cases.len())];
        let repo = case.repository();
        let before = full_render(&repo);
        edit(&repo, dice);
        if full_render(&repo) == before {
            continue;
        }
        differing += 1;
        let narrowing = if dice.below(2) == 0 { "--changed-only" } else { "" };
        let outcome = repo.check(&format!("--base-ref HEAD {narrowing}"));
        if outcome.status != 2 && !tells_of_a_change(&outcome.json()) {
            repo.git(&["add", "--all"]);
            wrong.push(format!("seed {seed}, {}:\n{}", case.name, repo.git(&["diff", "HEAD"])));
        }
    }
    if count == SEEDS_OF_A_TEST && differing == 0 {
        wrong.push("no edit changed a render".to_owned());
    }
    if wrong.is_empty() { Ok(()) } else { Err(wrong.join("\n\n").into()) }
}

/// A change, an edit that is not checked, or a build that the edit breaks.
fn tells_of_a_change(report: &serde_json::Value) -> bool {
    let entries = |list: &str| report[list].as_array().into_iter().flatten();
    ["changes", "unapplied", "unchecked", "undeployed"].iter().any(|list| entries(list).next().is_some())
        || entries("targets").any(|target| target["status"] == "failed" && target["edited"] == true)
}

/// The objects of every target, by way of `record`, which pairs nothing and looks at no diff.
fn full_render(repo: &Repo) -> BTreeSet<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = repo.command("record --keep-going --baseline");
    command.arg(folder.path().join("baseline")).env("PATCHLINT_SECRET_KEY", "a key that makes the digests repeat");
    command.output().unwrap();
    let mut objects = BTreeSet::new();
    add_objects(folder.path(), &mut objects);
    objects
}

fn add_objects(folder: &Path, objects: &mut BTreeSet<String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            add_objects(&path, objects);
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let Some((header, object)) = text.split_once("\nobject:\n") else { continue };
        let object = without_sops_data(object);
        // An object that names its Application's namespace is the same as one that names none.
        let default = header.lines().find_map(|line| line.strip_prefix("namespace: ")).unwrap_or_default();
        objects.insert(object.replacen(&format!("\n    namespace: {}\n", default.trim_matches('"')), "\n", 1));
    }
}

/// Flux removes it before the apply, so an edit to it changes nothing.
fn without_sops_data(object: &str) -> String {
    let Some((before, rest)) = object.split_once("\n  sops:\n") else { return object.to_owned() };
    let after = rest.split_inclusive('\n').skip_while(|line| line.starts_with("    "));
    format!("{before}\n{}", String::from_iter(after))
}

fn edit(repo: &Repo, dice: &mut Dice) {
    let files = repo.git(&["ls-files"]);
    let files = Vec::from_iter(files.lines());
    let path = files[dice.below(files.len())];
    let mut lines = Vec::from_iter(repo.read(path).lines().map(str::to_owned));
    let number = dice.below(lines.len().max(1));
    match dice.below(8) {
        0 => {
            repo.git(&["rm", "--quiet", path]);
            return;
        }
        1 => {
            repo.git(&["mv", path, &format!("{path}.moved.yaml")]);
            return;
        }
        _ if lines.is_empty() => lines.push("key: value".to_owned()),
        // To the server, `podSelector: {}` is the same as none.
        2 | 3 if !lines[number].ends_with(": {}") => drop(lines.remove(number)),
        // Another name or another number, as in `image: web:1` to `image: web:17`.
        _ => {
            let end = lines[number].rfind(char::is_alphanumeric).map_or(0, |last| last + 1);
            let end = lines[number].ceil_char_boundary(end);
            lines[number].insert(end, '7');
        }
    }
    repo.write(path, lines.join("\n") + "\n");
}
