//! The files of Chainsaw, KUTTL, Kyverno and Go tests. They look like manifests, and are applied to no lasting cluster.

use globset::GlobBuilder;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::is_fragment;
use crate::schema::group_of;
use crate::source::{Source, documents_mentioning, file_mentioning, paths};
use crate::yaml::Node;

const GROUPS: [&str; 3] = ["chainsaw.kyverno.io", "cli.kyverno.io", "kuttl.dev"];

const GO_TEST_DATA: &str = "testdata";

/// Those of the sorted `files` that are tests, or that a test names.
pub(super) fn among(source: &Source, files: &[String]) -> FxHashSet<String> {
    let mut found: FxHashSet<String> = files.par_iter().flat_map_iter(|file| of_test(source, file, files)).collect();
    // KUTTL takes each numbered file of a folder for a step, and needs no file that lists them.
    let with_steps =
        FxHashSet::from_iter(files.iter().filter(|it| is_numbered_assertion(source, it)).map(|it| paths::parent(it)));
    let is_step = |file: &&String| with_steps.contains(paths::parent(file)) && after_number(file).is_some();
    found.extend(files.iter().filter(is_step).cloned());
    found.extend(read_by_go_tests(source, files));
    found
}

/// Go keeps the folder `testdata` out of its builds. Its files count only where a test names it too.
fn read_by_go_tests(source: &Source, files: &[String]) -> Vec<String> {
    let data = Vec::from_iter(files.iter().filter(|file| file.split('/').any(|name| name == GO_TEST_DATA)).cloned());
    let names_it =
        |path: &String| path.ends_with("_test.go") && file_mentioning(source, path, &[GO_TEST_DATA]).is_some();
    if !data.is_empty() && source.list("", true).unwrap_or_default().iter().any(names_it) { data } else { Vec::new() }
}

/// `install.yaml` of `tests/01-install.yaml`.
fn after_number(path: &str) -> Option<&str> {
    let (number, rest) = paths::file_name(path).split_once('-')?;
    number.parse::<u32>().ok().and(Some(rest))
}

fn is_numbered_assertion(source: &Source, path: &str) -> bool {
    after_number(path)
        .is_some_and(|rest| rest.starts_with("assert.") || rest.starts_with("assert-") && is_assertion(source, path))
}

/// Whether no cluster could be given the file: it has a part of an object, or Chainsaw's expressions for keys.
fn is_assertion(source: &Source, path: &str) -> bool {
    let Ok(file) = source.read(path) else { return false };
    let mut found = false;
    for root in file.documents().unwrap_or_default().iter().map(|document| &document.root) {
        found |= is_fragment(root) || root.get("status").is_some_and(|status| !status.is_blank());
        root.walk(&mut |node| found |= node.entries().iter().any(|entry| entry.key.starts_with(['(', '~'])));
    }
    found
}

/// Nothing unless `file` is a test.
fn of_test(source: &Source, file: &str, files: &[String]) -> Vec<String> {
    // The first form of Kyverno's tests has no `apiVersion`, and is known by this name.
    let is_kyverno = paths::file_name(file).starts_with("kyverno-test.");
    let mut tests = documents_mentioning(source, file, if is_kyverno { &["results"] } else { &GROUPS });
    tests.retain(|test| is_kyverno || GROUPS.contains(&group_of(test.text_at(&["apiVersion"]))));
    let (folder, mut found) = (paths::parent(file), Vec::new());
    for test in &tests {
        found.push(file.to_owned());
        for suite in test.items_at(&["testDirs"]) {
            // KUTTL is most often run from the repository's root.
            for suite in [folder, ""].into_iter().filter_map(|from| paths::join(from, suite.text())) {
                found.extend(below(files, &suite).iter().filter(|file| after_number(file).is_some()).cloned());
            }
        }
        let mut named = Vec::new();
        add_named(test, folder, files, &mut named);
        // What lies outside its folder may be the real thing, which the test applies or gives to a policy.
        let is_own = |path: &str| !folder.is_empty() && paths::is_within(path, folder);
        found.extend(named.into_iter().filter(|path| is_own(path) || is_assertion(source, path)));
    }
    found
}

fn add_named(node: &Node, folder: &str, files: &[String], found: &mut Vec<String>) {
    for entry in node.entries().iter().filter(|entry| entry.key != "policies") {
        add_named(&entry.value, folder, files, found);
    }
    for item in node.items() {
        add_named(item, folder, files, found);
    }
    // A step may be a script, as in `kubectl apply -f bad-pod.yaml`.
    let words = node.text().split(|c: char| c.is_whitespace() || "\"'=;".contains(c));
    for pattern in words.filter(|word| paths::has_manifest_extension(word)).filter_map(|it| paths::join(folder, it)) {
        found.extend(matching(files, &pattern));
    }
}

fn matching(files: &[String], pattern: &str) -> Vec<String> {
    if !pattern.contains('*') {
        return vec![pattern.to_owned()];
    }
    let Ok(glob) = GlobBuilder::new(pattern).literal_separator(true).build() else { return Vec::new() };
    let (glob, fixed) = (glob.compile_matcher(), paths::ancestors(pattern).find(|above| !above.contains('*')));
    below(files, fixed.unwrap_or_default()).iter().filter(|file| glob.is_match(file)).cloned().collect()
}

fn below<'a>(files: &'a [String], folder: &str) -> &'a [String] {
    let prefix = paths::child(folder, "");
    let rest = &files[files.partition_point(|file| *file < prefix)..];
    &rest[..rest.partition_point(|file| file.starts_with(&prefix))]
}
