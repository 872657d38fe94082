//! Holds `patchlint build TARGET` to `flux build` and to Argo CD's repo server.
//!
//! `REFERENCE_CASES` and `REFERENCE_SEED` give the count of generated cases and the first seed.

use serde_json::{Value, json};

use crate::argo_server;
use crate::cases::{Built, Case, Tool, built_by_patchlint, comparable, difference, documents};
use crate::differential::setting;
use crate::generate::{Dice, deployers};
use crate::support::{Outcome, Repo, cases, text};

/// `flux build` writes to the folder, so it gets a copy.
pub fn built_by_flux(repo: &Repo) -> Built {
    let copy = Repo::copy_of(repo.root());
    let object = documents(&copy.read("cluster/shop.yaml")).remove(0);
    let arguments = "build kustomization shop --kustomization-file cluster/shop.yaml --dry-run --path";
    let outcome = Outcome::of(copy.isolated("flux").args(arguments.split(' ')).arg(text(&object["spec"]["path"])));
    if outcome.status == 0 { Ok(comparable(documents(&outcome.stdout))) } else { Err(outcome.stderr) }
}

fn built_by_argo(answers: &[Value]) -> Built {
    let answer = answers.iter().find(|answer| answer["name"] == "shop").unwrap();
    match answer["error"].as_str() {
        Some(error) => {
            assert!(!error.starts_with("not evaluated"), "{error}");
            Err(error.to_owned())
        }
        None => Ok(comparable(answer["manifests"].as_array().cloned().unwrap_or_default())),
    }
}

fn references(tool: Tool, repos: &[Repo]) -> Vec<Built> {
    match tool {
        Tool::Argo => argo_server::answers(repos).iter().map(|answers| built_by_argo(answers)).collect(),
        Tool::Flux => repos.iter().map(built_by_flux).collect(),
    }
}

fn check_recordings(tool: Tool) {
    let (mut recording, cases) = tool.cases();
    let copies: Vec<Repo> = cases.iter().map(|case| Repo::copy_of(case.repo.root())).collect();
    for (Case { text, .. }, built) in cases.iter().zip(references(tool, &copies)) {
        let ending = match built {
            Ok(objects) => format!("built\n{}", objects.iter().map(|it| format!("{it}\n")).collect::<String>()),
            Err(_) => "refused\n".to_owned(),
        };
        recording += &format!("#### {text}>>> {ending}");
    }
    if std::env::var_os("REFERENCE_RECORD").is_some() {
        std::fs::write(tool.file(), &recording).unwrap();
    }
    let stored = std::fs::read_to_string(tool.file()).unwrap();
    assert!(stored == recording, "{}", similar::TextDiff::from_lines(&stored, &recording).unified_diff());
}

/// Generated cases, and the overlays of testdata/lint.
fn compare(tool: Tool, generate: fn(u64) -> (Value, String), count: u64) {
    let (first, count) = (setting("REFERENCE_SEED", 1), setting("REFERENCE_CASES", count));
    let (mut names, mut repos) = (Vec::new(), Vec::new());
    for seed in first..first + count {
        let (settings, files) = generate(seed);
        names.push(format!("seed {seed}, {settings}\n{}", &files[files.find("=== top/").unwrap()..]));
        repos.push(tool.repo(&settings, &files));
    }
    // Argo CD takes half a second for each, and hands the folder to the kustomize that other tests compare with.
    for (name, folder) in cases("testdata/lint").into_iter().step_by(if tool == Tool::Argo { 4 } else { 1 }) {
        let repo = Repo::copy_of(&folder);
        if is_self_contained(&repo) {
            repo.write("cluster/shop.yaml", serde_yaml::to_string(&tool.object(&json!({"path": "overlay"}))).unwrap());
            names.push(name);
            repos.push(repo);
        }
    }
    let (mut built, mut disagreeing) = (0, 0);
    for ((name, repo), theirs) in names.iter().zip(&repos).zip(references(tool, &repos)) {
        built += usize::from(theirs.is_ok());
        if let Some(difference) = difference(&without_secrets(theirs), &without_secrets(built_by_patchlint(repo))) {
            println!("{name}: {difference}");
            disagreeing += 1;
        }
    }
    println!("{} cases, {count} of them generated: {built} build, and {disagreeing} disagree", repos.len());
    assert_eq!(disagreeing, 0);
    assert!(built * 2 > repos.len(), "most cases should build, or little output is compared");
}

/// The references would download a remote base, and whether Argo CD reads a file outside the folder is a setting.
fn is_self_contained(repo: &Repo) -> bool {
    let findings = repo.check("overlay").findings();
    !repo.root().join(".patchlint.yaml").exists()
        && !findings.iter().any(|it| it.starts_with("load-restriction") || it.starts_with("skipped-target"))
}

/// Argo CD's API hides their values.
fn without_secrets(mut built: Built) -> Built {
    for secret in built.iter_mut().flatten().filter(|object| object["kind"] == "Secret") {
        secret.as_object_mut().unwrap().retain(|key, _| key != "data" && key != "stringData");
    }
    built
}

#[test]
#[ignore = "needs flux"]
fn the_recordings_are_what_flux_builds() {
    check_recordings(Tool::Flux);
}

#[test]
#[ignore = "needs argocd and a cluster"]
fn the_recordings_are_what_the_argo_server_renders() {
    check_recordings(Tool::Argo);
}

#[test]
#[ignore = "needs flux"]
fn targets_agree_with_flux() {
    compare(Tool::Flux, deployers::flux, 100);
}

#[test]
#[ignore = "needs argocd and a cluster"]
fn targets_agree_with_the_argo_server() {
    compare(Tool::Argo, deployers::argo, 60);
}

/// `flux build artifact` packs a folder with the filter that source-controller has.
#[test]
#[ignore = "needs flux and tar"]
fn ignore_patterns_agree_with_flux() {
    let files = ["top/a.yaml", "top/b.yml", "top/sub/a.yaml", "top/sub/top/c.yaml", "top/x/c.yaml", "top/x/sub/b.yml"];
    let patterns =
        "/* * *.yaml a.* sub sub/ /sub /top/ top top/sub top/* top/*/ **/sub/*.yml top/** top/**/c.yaml [ab].y*";
    let (patterns, mut partial) = (Vec::from_iter(patterns.split(' ')), 0);
    for seed in 1..=setting("REFERENCE_CASES", 60) {
        let mut lines = Dice::new(seed).several(4, |dice| [dice.pick(&["", "", "!"]), dice.pick(&patterns)].concat());
        lines.push("!/top/kept.txt".to_owned());
        let repo = Tool::Flux.repo(&json!({}), "=== top/kept.txt\n");
        for path in files {
            repo.write(path, format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {path}}}\n"));
        }
        let out = tempfile::tempdir().unwrap();
        let archive = out.path().join("artifact.tgz");
        let mut pack = repo.isolated("flux");
        pack.args(["build", "artifact", "--path", ".", "--ignore-paths", &lines.join(","), "--output"]).arg(&archive);
        assert_eq!(Outcome::of(&mut pack).status, 0);
        let listing = Outcome::of(repo.isolated("tar").arg("-tzf").arg(&archive)).stdout;
        let theirs: Vec<&str> = files.into_iter().filter(|path| listing.lines().any(|line| line == *path)).collect();
        let ours = built_by_patchlint(repo.write(".sourceignore", lines.join("\n"))).unwrap();
        assert_eq!(Vec::from_iter(ours.iter().map(|it| text(&it["metadata"]["name"]))), theirs, "{lines:?}");
        partial += usize::from((1..files.len()).contains(&theirs.len()));
    }
    assert!(partial > 0, "some patterns should leave out only some files");
}

fn check_that_a_baseline_stops(tool: Tool, settings: &Value) {
    let repo =
        tool.repo(settings, "=== top/a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: live}");
    let before = Repo::copy_of(repo.root());
    assert_eq!(repo.run("record --baseline top/.patchlint/baseline").status, 0);
    assert_eq!((before.check("").status, repo.check("").status), (0, 1));
    assert_eq!(Vec::from_iter(references(tool, &[before, repo]).iter().map(Result::is_ok)), [true, false]);
}

#[test]
#[ignore = "needs flux"]
fn a_baseline_stops_flux() {
    check_that_a_baseline_stops(Tool::Flux, &json!({}));
}

#[test]
#[ignore = "needs argocd and a cluster"]
fn a_baseline_stops_the_argo_server() {
    check_that_a_baseline_stops(Tool::Argo, &json!({"directory": {"recurse": true}}));
}
