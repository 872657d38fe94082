//! Plants a marker in a Secret by each route, damages the files at random, and looks for it in all that comes out.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{Repo, assert_hidden, files, flux};

/// `PLANTED_ROUNDS=100 cargo test planted` searches longer.
const ROUNDS: usize = 2;
/// In the base commit, and in the work tree.
const MARKERS: [&str; 2] = ["hunterOld7Qx2", "hunterNew9Zk4"];

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData:\n  word: MARKER\n";
const POD: &str = "\
apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: web\n    image: web\n    args:\n    - --login=$(WORD)@host\n";

/// A repository for each route, with `MARKER` where the value is written.
fn routes() -> Vec<String> {
    let app = |settings: &str, more: &str| format!("=== app/kustomization.yaml\n{settings}\n{more}");
    let both = format!("=== app/secret.yaml\n{SECRET}=== app/pod.yaml\n{POD}");
    let unset = format!("=== app/secret.yaml\n{}", SECRET.replace("MARKER", "unset"));
    let patched = |patch: &str| format!("patches:\n  - target:\n      kind: Secret\n    patch: |\n      {patch}");
    let deployed =
        |settings: &str, files: &str| format!("=== cluster/app.yaml\n{}{files}", flux("app", "app", settings));
    let generator = |field: &str| format!("secretGenerator:\n- name: login\n  {field}");
    let splice = |kind: &str, path: &str, index: u8| {
        format!(
            "- source: {{kind: {kind}, fieldPath: {path}}}\n  targets:\n  - select: {{kind: Pod}}\n    \
             fieldPaths: [spec.containers.0.args.0]\n    options: {{delimiter: '@', index: {index}}}\n"
        )
    };
    let operation = "- op: add\n        path: /stringData/word\n        value: MARKER";
    let database = "=== .patchlint.yaml\nmask: [{kind: database, field: spec.word}]\n\
                    === app/db.yaml\napiVersion: a.example/v1\nkind: Database\nmetadata:\n  name: db\nspec:\n  word: unset\n";
    vec![
        format!("=== app/secret.yaml\n{SECRET}"),
        format!("=== app/secret.yaml\n{}", SECRET.replace("stringData", "data").replace("MARKER", "ENCODED")),
        format!("=== app/secret.yaml\n{}", SECRET.replace("MARKER", "|\n    first line\n    MARKER")),
        app(&generator("literals:\n  - word=MARKER"), ""),
        app(&generator("files:\n  - word=MARKER"), ""),
        app(&generator("envs:\n  - WORD=MARKER"), ""),
        app(&generator("envs:\n  - login.env"), "=== app/login.env\nUSER=me\nWORD=MARKER"),
        app(&generator("envs:\n  - login.env"), "=== app/login.env\nUSER=me\nWORD: MARKER"),
        app(&generator("files:\n  - word.txt"), "=== app/word.txt\nMARKER"),
        app(&format!("resources: [secret.yaml]\n{}", patched(operation)), &unset),
        app("resources: [secret.yaml]\npatches:\n- path: patch.yaml", &format!("{unset}=== app/patch.yaml\n{SECRET}")),
        app(
            &format!(
                "resources: [secret.yaml, pod.yaml]\n{}",
                patched("- {op: copy, from: /stringData/word, path: /type}")
            ),
            &both,
        ),
        app(
            "resources: [secret.yaml, pod.yaml]\nvars:\n- name: WORD\n  objref: {apiVersion: v1, kind: Secret, name: login}\n  \
             fieldref: {fieldPath: stringData.word}",
            &both,
        ),
        app(
            &format!(
                "resources: [secret.yaml, pod.yaml]\nreplacements:\n{}{}",
                splice("Secret", "stringData.word", 0),
                splice("Pod", "metadata.name", 1)
            ),
            &both,
        ),
        deployed(&patched(operation), &unset),
        deployed(&patched(operation).replace("Secret", "Database").replace("stringData", "spec"), database),
        deployed(
            "postBuild:\n    substitute:\n      WORD: MARKER\n      HOST: db",
            &format!("=== app/secret.yaml\n{}", SECRET.replace("MARKER", "${WORD}@${HOST}")),
        ),
        format!(
            "=== app/release.yaml\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: web\n\
             spec:\n  values:\n    extra:\n    - {}",
            SECRET.replace('\n', "\n      ")
        ),
    ]
}

/// One slip of the hand in one line.
fn damaged(text: &str, random: &mut TestRng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let number = random.random_range(0..lines.len());
    let line = lines[number].clone();
    // The marker itself stays whole, or it could not be looked for.
    let at =
        random.random_range(0..=["MARKER", "ENCODED", "${"].iter().find_map(|it| line.find(it)).unwrap_or(line.len()));
    let (start, end) = line.split_at(at);
    lines[number] = match random.random_range(0..8) {
        0 => format!("  {line}"),
        1 => line.strip_prefix("  ").unwrap_or(&line).to_owned(),
        2 => format!("{line}\n{line}"),
        3 => format!("\t{line}"),
        4 => line.replacen('=', ": ", 1),
        // Without its `=`, a literal under `files` is a path like any other.
        5 if !start.ends_with('=') || text.contains("literals") => format!("{}{end}", &start[..at.saturating_sub(1)]),
        6 => format!("{line}\n<<<<<<< HEAD"),
        _ => format!("{start}{}{end}", ["\"", "'", "[", "{", ":", "x"][random.random_range(0..6)]),
    };
    lines.join("\n") + "\n"
}

fn planted(text: &str, marker: &str) -> String {
    use base64::Engine;
    text.replace("MARKER", marker).replace("ENCODED", &base64::prelude::BASE64_STANDARD.encode(marker))
}

/// Whatever the commands print or record.
fn everything(repo: &Repo, round: usize) -> String {
    let format = ["human", "markdown", "github", "sarif"][round % 4];
    let mut all = String::new();
    for command in [
        &format!("check --base-ref HEAD --format {format} --json-file .patchlint/report.json"),
        ["diff --base-ref HEAD", "diff --base-ref HEAD --format patch"][round % 2],
        ["blame app Secret/login --format json", "blame app Pod/web", "blame cluster Kustomization/app"][round % 3],
        "record --keep-going",
    ] {
        let outcome = repo.run(command);
        all.extend([outcome.stdout, outcome.stderr]);
    }
    all.extend(files(&repo.root().join(".patchlint")).into_values());
    std::fs::remove_dir_all(repo.root().join(".patchlint")).unwrap();
    std::fs::create_dir(repo.root().join(".patchlint")).unwrap();
    all
}

#[test]
fn a_planted_value_comes_out_nowhere() {
    let rounds = std::env::var("PLANTED_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut leaks = Vec::new();
    for (number, route) in routes().iter().enumerate() {
        let sound = files(Repo::new(route).root());
        // With a slip in the mask or in the variables, the value is simply no secret any more.
        let paths =
            Vec::from_iter(sound.keys().filter(|it| *it != ".patchlint.yaml" && !sound[*it].contains("postBuild")));
        let repo = Repo::new(&planted(route, MARKERS[0]));
        repo.commit();
        std::fs::create_dir(repo.root().join(".patchlint")).unwrap();
        for round in 0..=rounds {
            repo.add(&planted(route, MARKERS[1]));
            let path = paths[random.random_range(0..paths.len())];
            let text = if round == 0 { sound[path].clone() } else { damaged(&sound[path], &mut random) };
            let all = everything(repo.write(path, planted(&text, MARKERS[1])), number + round);
            if let Some(line) = all.lines().find(|line| line.contains("hunter") || line.contains("aHVudGVy")) {
                let change: Vec<&str> = text.lines().filter(|it| !sound[path].lines().any(|old| old == *it)).collect();
                leaks.push(format!("route {number}, round {round}, {path} with {change:?}: {line}"));
            }
        }
    }
    assert_hidden(&leaks.join("\n"));
}

#[test]
fn a_baseline_of_each_route_shows_no_change() {
    for route in routes() {
        let repo = Repo::new(&planted(&route, MARKERS[0]));
        if repo.commit().run("record").status == 0 {
            assert_eq!([repo.run("diff").status, repo.run("record --check").status], [0, 0], "{route}");
            assert_eq!(repo.add(&planted(&route, MARKERS[1])).run("diff").status, 1, "{route}");
        }
    }
}
