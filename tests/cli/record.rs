//! `record`: nothing is lost, and nothing is written elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Stdio;

use super::diff::{SHOP, recorded_shop};
use super::gitops::{fleet, flux};
use super::support::{Outcome, Repo};

const BASELINE: &str = ".patchlint/baseline";
const CLAIM: &str = ".patchlint/baseline/prod/persistentvolumeclaim_prod_data.yaml";

/// Every file below a folder, by its path from there.
pub fn files(root: &Path) -> BTreeMap<String, String> {
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().map(Result::unwrap);
    let file =
        |path: &Path| (path.strip_prefix(root).unwrap().display().to_string(), std::fs::read_to_string(path).unwrap());
    entries.filter(|entry| entry.path().is_file()).map(|entry| file(entry.path())).collect()
}

fn baseline(repo: &Repo) -> BTreeMap<String, String> {
    files(&repo.root().join(BASELINE))
}

fn config_maps(value: &str) -> String {
    let one = |number| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{number}}}, data: {{a: {value}}}}}\n---\n")
    };
    (0..300).map(one).collect()
}

#[test]
fn the_format_is_fixed() {
    let repo = recorded_shop();
    insta::assert_snapshot!(repo.read(CLAIM));
    assert_eq!(baseline(&repo), baseline(&recorded_shop()));
    assert_eq!(std::fs::read_dir(repo.root().join(".patchlint")).unwrap().count(), 1);
}

#[test]
fn check_says_how_to_refresh_and_writes_nothing() {
    let repo = recorded_shop();
    repo.write(CLAIM, repo.read(CLAIM).replace('\n', "\r\n"));
    assert_eq!(repo.run("record --check").status, 0);
    let before = baseline(&repo);
    let stale = repo.edit("prod/claim.yaml", "1Gi", "2Gi").run("record --check prod");
    assert!(stale.status == 1 && stale.stdout.contains("`patchlint record prod`"), "{stale:?}");
    assert_eq!(baseline(&repo), before);
}

#[test]
fn it_replaces_only_its_own_files_of_the_targets_asked_for() {
    let repo = recorded_shop();
    repo.add("=== .patchlint/baseline/README.md\nmine\n=== .patchlint/baseline/prod/notes.yaml\na: mine");
    let mut expected = baseline(&repo);
    repo.edit("prod/kustomization.yaml", ", claim.yaml", "").edit("staging/kustomization.yaml", "staging", "other");
    assert_eq!(repo.run("record prod").status, 0);
    expected.retain(|path, _| !path.contains("claim"));
    assert_eq!(baseline(&repo), expected);

    std::fs::remove_dir_all(repo.root().join("prod")).unwrap();
    repo.edit("staging/kustomization.yaml", "../base", "../base, 'https://example.invalid/a/b.git'").run("record");
    expected.retain(|path, _| !path.starts_with("prod/") || path.contains("notes"));
    assert_eq!(baseline(&repo), expected, "the gone target goes, and the skipped one stays");
}

#[test]
fn a_file_of_somebody_else_is_not_overwritten_but_a_damaged_record_is() {
    let repo = recorded_shop();
    let recorded = repo.read(CLAIM);
    assert_eq!(repo.write(CLAIM, "a: mine\n").run("record").status, 2);
    assert_eq!(repo.read(CLAIM), "a: mine\n");
    assert_eq!(repo.write(CLAIM, recorded.replace("hash:", "<<<<<<< ours\nhash:")).run("diff").status, 2);
    repo.run("record");
    assert_eq!(repo.read(CLAIM), recorded);
    assert!(repo.edit(CLAIM, "1Gi", "2Gi").run("diff").stderr.contains("Edited since"));
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let repo = recorded_shop();
    let before = baseline(repo.edit(CLAIM, "patchlintBaseline: 1", "patchlintBaseline: 3"));
    for outcome in ["diff", "check", "record"].map(|command| repo.run(command)) {
        assert!(outcome.status == 2 && outcome.stderr.contains("format 3"), "{outcome:?}");
    }
    assert_eq!(baseline(&repo), before);
}

#[test]
fn a_target_that_fails_leaves_the_baseline_whole() {
    let repo = recorded_shop();
    let before = baseline(&repo);
    let outcome = repo.edit("base/api.yaml", "app:1", "app:2").write("prod/claim.yaml", "[").run("record");
    assert!(outcome.status == 2 && outcome.stderr.contains("prod/claim.yaml:1"), "{outcome:?}");
    assert_eq!(baseline(&repo), before);
}

/// Past a limit on the size of files, a write fails as on a full disk, or kills the process if it lets the signal in.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_the_baseline_whole() {
    let repo = recorded_shop();
    let before = baseline(&repo);
    repo.edit("base/api.yaml", "app:1", "app:2").write("base/app.conf", "x\n".repeat(50_000));
    for (signal, status) in [("trap '' XFSZ;", 2), ("", -1)] {
        let script = format!("{signal} ulimit -c 0; ulimit -f 8; exec \"$0\" record");
        assert_eq!(
            Outcome::of(repo.isolated("sh").args(["-c", &script, env!("CARGO_BIN_EXE_patchlint")])).status,
            status
        );
        assert_eq!(baseline(&repo), before);
    }
    assert_eq!(repo.check("").targets(), ["prod rendered", "staging rendered"]);
    assert_eq!([repo.run("record").status, repo.run("diff").status], [0, 0]);
    assert_eq!(std::fs::read_dir(repo.root().join(".patchlint")).unwrap().count(), 1, "nothing is left over");
}

#[test]
fn runs_at_the_same_time_do_not_mix() {
    let repo = Repo::new("");
    let start = |value: &str| {
        let name = format!("{value}.yaml");
        let input = std::fs::File::open(repo.write(&name, config_maps(value)).root().join(&name)).unwrap();
        repo.command(&format!("record - {name}")).stdin(input).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in ["p", "q", "r", "s"].map(start) {
        assert!(child.wait().unwrap().success());
    }
    let recorded = baseline(&repo);
    let piped = recorded.iter().filter(|(path, _)| path.starts_with("@stdin"));
    let values: BTreeSet<_> = piped.map(|(_, text)| text.lines().find(|line| line.starts_with("    a: "))).collect();
    assert_eq!(
        (recorded.len(), values.len()),
        (5 * 300, 1),
        "each run's own target, and one version of the shared one"
    );
}

#[test]
fn no_name_leaves_the_baseline_or_collides() {
    let long = "x".repeat(300);
    let names =
        ["../../../out", "/tmp/out", "..", "a\\\\b", "Admin", "admin", "a:b", "a-b", "é", &long, &format!("{long}y")];
    let role = |kind: &str, name: &str| {
        format!("{{apiVersion: a.example/v1, kind: {kind}, metadata: {{name: \"{name}\", namespace: ..}}}}\n---\n")
    };
    let repo = Repo::new("");
    repo.write("a/all.yaml", names.map(|name| role("Role", name)).concat());
    repo.write(
        "b/all.yaml",
        [role("Role", "a"), role("ROLE", "a"), role("../Role", "a")].concat().replace(", namespace: ..", ""),
    );
    assert_eq!([repo.run("record").status, repo.run("diff").status], [0, 0]);
    let folded: BTreeSet<String> = baseline(&repo).keys().map(|path| path.to_lowercase()).collect();
    assert_eq!((folded.len(), files(repo.root()).len()), (names.len() + 3, names.len() + 5));
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_write_elsewhere() {
    for link in [".patchlint", BASELINE, ".patchlint/baseline/prod", CLAIM, ".patchlint/.baseline.patchlint-staging"] {
        let (repo, outside) = (Repo::new(SHOP), Repo::new("=== kept.yaml\na: mine"));
        let place = repo.root().join(link);
        std::fs::create_dir_all(place.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(outside.root().join(if link == CLAIM { "kept.yaml" } else { "" }), place).unwrap();
        assert_eq!(repo.run("record").status, if link.ends_with("staging") { 0 } else { 2 }, "{link}");
        assert_eq!(Vec::from_iter(files(outside.root())), [("kept.yaml".to_owned(), "a: mine\n".to_owned())], "{link}");
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let repo = Repo::new("=== empty.yaml\n");
    repo.write("a.yaml", config_maps("a"));
    for (arguments, status) in [("diff a.yaml --baseline empty.yaml", 1), ("record a.yaml", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Outcome::of(repo.command(arguments).stdout(writer)).status, status);
    }
}

#[test]
fn a_project_can_move_with_its_baseline() {
    let (project, repo) = (recorded_shop(), Repo::new(""));
    files(project.root()).iter().for_each(|(path, text)| _ = repo.write(&format!("teams/shop/{path}"), text));
    assert_eq!(
        repo.edit("teams/shop/prod/claim.yaml", "1Gi", "2Gi").check("teams/shop").changes(),
        ["teams/shop/prod update PersistentVolumeClaim"]
    );
}

#[test]
fn keep_going_records_what_renders_and_keeps_the_rest() {
    // The second and third take with them the objects that deploy the rest of the cluster.
    for broken in ["apps/jobs/job.yaml", "clusters/prod/jobs.yaml", "clusters/prod/sync.yaml"] {
        let repo = fleet();
        repo.write("clusters/prod/kustomization.yaml", "resources: [sync.yaml, jobs.yaml, store.yaml, more.yaml]")
            .write("clusters/prod/more.yaml", flux("more", "apps/more", ""))
            .write("apps/more/next.yaml", flux("next", "apps/next", ""))
            .write("apps/next/map.yaml", crate::fixtures::config_map("next"))
            .write("tools/a.yaml", crate::fixtures::config_map("a"))
            .write("gone/a.yaml", crate::fixtures::config_map("gone"));
        repo.run("record");
        let mut expected = baseline(&repo);
        repo.write(broken, "kind: [").write("tools/b.yaml", crate::fixtures::config_map("b")).remove("gone");
        assert_eq!((repo.run("record").status, &baseline(&repo)), (2, &expected));

        let outcome = repo.run("record --keep-going");
        assert!(outcome.status == 0 && outcome.stderr.contains("does not render"), "{outcome:?}");
        let mut now = baseline(&repo);
        assert!(
            now.remove("tools/configmap_b.yaml").is_some() && expected.remove("gone/configmap_gone.yaml").is_some()
        );
        assert_eq!(Vec::from_iter(now.keys()), Vec::from_iter(expected.keys()), "{broken}");
        assert_eq!((now, repo.run("record --keep-going --check").status), (expected, 0), "{broken}");
    }
}

#[test]
fn keep_going_keeps_what_a_failed_target_deployed_in_a_released_baseline() {
    for deployer in ["flux", "argo"] {
        let repo = super::released::released(deployer);
        let objects = |repo: &Repo| -> BTreeSet<String> {
            baseline(repo).keys().filter_map(|path| Some(path.rsplit_once('/')?.1.to_owned())).collect()
        };
        let before = objects(&repo);
        for (path, text) in files(repo.root()) {
            if !path.starts_with(".patchlint") && (text.contains("sourceRef") || text.contains("repoURL")) {
                repo.write(&path, text + "\n---\nkind: [");
            }
        }
        assert_eq!(repo.run("record --keep-going").status, 0);
        assert!(objects(&repo).is_superset(&before), "{deployer}");
    }
}
