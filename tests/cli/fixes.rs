//! Fixes: what is offered, what `--fix` writes, and what it leaves alone.

mod losses;
mod properties;

use serde_json::Value;

use crate::record::files;
use crate::support::{Outcome, Repo, cases, text};

const BASE: &str = "\
=== base/kustomization.yaml
resources: [api.yaml]
configMapGenerator: [{name: settings, literals: [a=1], options: {disableNameSuffixHash: true}}]
=== base/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 1
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: server
          image: example.com/api:1
          env:
            - name: MODE
              valueFrom: {configMapKeyRef: {name: settings, key: a}}
";
const HEAD: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\n";

/// The overlay `prod`, whose kustomization ends in `rest`.
fn overlay(rest: &str) -> Repo {
    let repo = Repo::new(BASE);
    repo.write("prod/kustomization.yaml", format!("resources:\n  - ../base\n{rest}"));
    repo
}

fn replicas(count: u8) -> String {
    format!("{HEAD}spec:\n  replicas: {count}\n")
}

fn titles(outcome: &Outcome) -> Vec<String> {
    let of_fix = |fix: &Value| format!("{}{}", text(&fix["title"]), if fix["safe"] == true { " (safe)" } else { "" });
    outcome.each("findings", |it| Vec::from_iter(it["fixes"].as_array().into_iter().flatten().map(of_fix)).join(" | "))
}

/// Applies a fix from its JSON, as an editor would.
fn apply(repo: &Repo, fix: &Value) {
    for edit in fix["edits"].as_array().unwrap().iter().rev() {
        let old = repo.read(text(&edit["file"]));
        let offset = |line: &str, column: &str| {
            let start: usize =
                old.split_inclusive('\n').take(edit[line].as_u64().unwrap() as usize - 1).map(str::len).sum();
            start
                + old[start..]
                    .chars()
                    .take(edit[column].as_u64().unwrap() as usize - 1)
                    .map(char::len_utf8)
                    .sum::<usize>()
        };
        let new = [&old[..offset("line", "column")], text(&edit["text"]), &old[offset("endLine", "endColumn")..]];
        repo.write(text(&edit["file"]), new.concat());
    }
}

#[test]
fn each_fix_of_the_lint_cases_ends_its_finding_and_adds_none() {
    let mut offered = String::new();
    for (name, case) in cases("testdata/lint") {
        let original = Repo::copy_of(&case);
        let before = original.check("overlay");
        let known = before.each("findings", |it| text(&it["fingerprint"]).to_owned());
        for finding in before.json()["findings"].as_array().unwrap() {
            for fix in finding["fixes"].as_array().into_iter().flatten() {
                let repo = Repo::copy_of(&case);
                apply(&repo, fix);
                let left = repo.check("overlay").each("findings", |it| text(&it["fingerprint"]).to_owned());
                assert!(left.iter().all(|it| known.contains(it) && *it != finding["fingerprint"]), "{name}: {fix}");
                let builds =
                    [&original, &repo].map(|it| it.run("build overlay --load-restrictor LoadRestrictionsNone").stdout);
                assert!(fix["safe"] == false || builds[0] == builds[1], "{name}: {fix}");
                offered += &format!("# {name}: {}, safe: {}\n{}", text(&fix["title"]), fix["safe"], text(&fix["diff"]));
            }
        }
    }
    insta::assert_snapshot!(offered);
}

#[test]
fn fix_takes_the_safe_ones_and_reports_on_the_result() {
    let dead = "  - patch: '[{\"op\": \"remove\", \"path\": \"/a\"}]'\n    target: {kind: CronJob, name: gone}\n";
    let typo = "  - path: three.yaml\n    target:\n      name: 'apii'  # ours\n";
    let repo = overlay(&format!("# patchlint: allow env-order\npatches:\n{dead}  # Ours.\n{typo}"));
    repo.write("prod/three.yaml", replicas(3));
    assert_eq!(
        titles(&repo.check("")),
        ["Remove the patch (safe)", "Select Deployment/api", "Remove the allow (safe)"]
    );

    let fixed = repo.check("--fix");
    assert_eq!((fixed.status, fixed.findings()), (1, vec!["unmatched-target prod/kustomization.yaml:7".to_owned()]));
    assert!(fixed.stderr.contains("prod/kustomization.yaml:3: unused-allow: Remove the allow\n"), "{fixed:?}");
    assert!(fixed.stderr.ends_with("Fixed 2 findings in 1 file.\n"));
    assert_eq!(repo.read("prod/kustomization.yaml"), format!("resources:\n  - ../base\npatches:\n  # Ours.\n{typo}"));

    assert_eq!(repo.check("--fix --unsafe-fixes").status, 0);
    assert!(repo.read("prod/kustomization.yaml").ends_with("      name: 'api'  # ours\n"));
}

#[test]
fn each_evident_slip_is_corrected_in_place() {
    let env = format!("{HEAD}spec:\n  template:\n    spec:\n      containers:\n        - name: server\n");
    let mode = "          env:\n            - name: MODE\n              value: fast\n";
    for (file, right, wrong) in [
        ("base/api.yaml", "replicas: 1", "replcas: 1"),
        ("base/api.yaml", "replicas: 1", "replicas: \"1\""),
        ("base/api.yaml", "{name: settings,", "{name: setings,"),
        ("prod/kustomization.yaml", "patches:", "pathces:"),
        ("prod/kustomization.yaml", "name: example.com/api", "name: api"),
        ("prod/mode.yaml", "apps/v1", "apps/v1beta1"),
        ("prod/mode.yaml", "              valueFrom: null\n", ""),
    ] {
        let repo = overlay("images: [{name: example.com/api, newTag: '2'}]\n");
        if !file.starts_with("base") {
            repo.edit("prod/kustomization.yaml", "images", "patches:\n  - path: mode.yaml\nimages");
            repo.write("prod/mode.yaml", format!("{env}{mode}              valueFrom: null\n"));
        }
        let sound = files(repo.root());
        let slipped = repo.edit(file, right, wrong).read(file);
        assert_eq!(repo.check("--fix --fail-on warning").status, 1, "{wrong}");
        assert_eq!(repo.read(file), slipped);
        assert_eq!(repo.check("--fix --unsafe-fixes --fail-on warning").status, 0, "{wrong}");
        assert_eq!(files(repo.root()), sound);
    }
}

#[test]
fn a_pull_request_gets_its_forgotten_entries_and_shifted_indices() {
    let repo = overlay("patches:\n  - path: dir.yaml\n    target: {kind: Deployment}\n");
    repo.write("prod/dir.yaml", "- {op: add, path: /spec/template/spec/containers/0/workingDir, value: /srv}\n")
        .commit();
    repo.edit(
        "base/api.yaml",
        "        - name: server",
        "        - {name: proxy, image: proxy}\n        - name: server",
    );
    repo.write("prod/three.yaml", replicas(3)).write("prod/map.yaml", crate::fixtures::config_map("more"));
    assert_eq!(repo.check("--base-ref HEAD --fix --unsafe-fixes --fail-on warning").findings(), [""; 0]);
    assert!(repo.read("prod/dir.yaml").contains("containers/1/workingDir"));
    assert_eq!(
        repo.read("prod/kustomization.yaml"),
        "resources:\n  - ../base\n  - map.yaml\npatches:\n  - path: dir.yaml\n    target: {kind: Deployment}\n  - path: three.yaml\n"
    );
}

#[test]
fn in_a_pull_request_a_dead_patch_takes_its_file_along() {
    let repo = overlay("");
    repo.commit()
        .edit("prod/kustomization.yaml", "base\n", "base\npatches: [{path: one.yaml}]\n")
        .write("prod/one.yaml", replicas(1));
    let uncommitted = repo.check("--base-ref HEAD --fix --unsafe-fixes");
    assert_eq!(titles(&uncommitted), ["Remove the patch and its file"], "git has no copy yet");
    assert!(repo.commit().check("--base-ref HEAD~ --fix").stderr.contains("Deleted prod/one.yaml."));
    assert_eq!(repo.git(&["diff", "HEAD~"]), "");
}

#[test]
fn a_clash_offers_both_ways_and_neither_is_applied() {
    let repo = overlay("patches: [{path: a.yaml}, {path: b.yaml}]\n");
    let before = files(repo.write("prod/a.yaml", replicas(5)).write("prod/b.yaml", replicas(2)).root());
    let outcome = repo.check("--fix --unsafe-fixes");
    assert_eq!(
        titles(&outcome),
        [
            "Remove the earlier value from a.yaml, and so the whole patch | Remove the later value from b.yaml, and so the whole patch"
        ]
    );
    assert_eq!((outcome.status, files(repo.root())), (1, before));
}

#[test]
fn no_fix_harms_a_target_that_the_run_leaves_out() {
    let repo = overlay("patches: [{path: ../shared.yaml}, {path: own.yaml}]\n");
    repo.write("shared.yaml", replicas(5) + "  paused: true\n").write("prod/own.yaml", replicas(2));
    repo.write(".patchlint.yaml", "loadRestrictor: LoadRestrictionsNone\n");
    assert!(titles(&repo.check("prod"))[0].contains("shared.yaml"));
    repo.write("staging/kustomization.yaml", "resources: [../base]\npatches: [{path: ../shared.yaml}]\n");
    for paths in ["prod", ""] {
        assert_eq!(titles(&repo.check(paths))[0], "Remove the later value from own.yaml, and so the whole patch");
    }
}

#[test]
fn a_fix_that_would_bring_a_new_finding_is_not_offered() {
    let repo = overlay("patches: [{path: a.yaml}, {path: b.yaml, target: {name: apii}}]\n");
    repo.write("prod/a.yaml", replicas(5)).write("prod/b.yaml", replicas(2));
    assert_eq!(titles(&repo.check("")), ["Remove the patch"]);
}

#[test]
fn line_ends_marks_and_encodings_stay() {
    let kept = "# é\nresources:\n  - ../base\n";
    let savers: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for save in savers {
        let repo = overlay("");
        repo.write("prod/kustomization.yaml", save(&format!("{kept}patches:\n  - path: one.yaml\n")));
        repo.write("prod/one.yaml", replicas(1)).check("--fix");
        assert_eq!(std::fs::read(repo.root().join("prod/kustomization.yaml")).unwrap(), save(kept));
    }
}

#[test]
fn fix_diff_writes_nothing_and_git_applies_it() {
    let repo = overlay("patches:\n  - path: one.yaml\n");
    repo.write("prod/one.yaml", replicas(1)).commit();
    let outcome = repo.run("check --fix-diff");
    assert_eq!((outcome.status, repo.git(&["status", "--porcelain"]).as_str()), (1, ""));
    repo.write("fix.patch", outcome.stdout).git(&["apply", "fix.patch"]);
    let again = repo.run("check --fix-diff");
    assert_eq!((again.status, again.stdout.as_str(), repo.check("").findings().len()), (0, "", 0));
    assert_eq!(repo.run("check --unsafe-fixes").status, 2);
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_mode_and_none_is_written_through_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let repo = overlay("# patchlint: allow env-order\n");
    let own = repo.root().join("prod/kustomization.yaml");
    std::fs::set_permissions(&own, std::fs::Permissions::from_mode(0o664)).unwrap();
    repo.write("real.txt", "resources: [../base]\npatches: [{path: one.yaml}]\n")
        .write("staging/one.yaml", replicas(1));
    symlink("../real.txt", repo.root().join("staging/kustomization.yaml")).unwrap();
    let outcome = repo.check("--fix");
    assert!(outcome.json()["notes"].to_string().contains("a symbolic link leads to them: real.txt"), "{outcome:?}");
    assert!(repo.read("real.txt").contains("patches") && !repo.read("prod/kustomization.yaml").contains("allow"));
    assert_eq!(std::fs::metadata(own).unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn no_fix_shows_a_secret() {
    let secret = |data: &str| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {data}\n");
    let repo = Repo::new("=== kustomization.yaml\nresources: [db.yaml]\npatches: [{path: a.yaml}, {path: b.yaml}]");
    repo.write("db.yaml", secret("{}")).write("a.yaml", secret("{k: pw-1, l: pw-2, gone: null}"));
    repo.write("b.yaml", secret("\n  k: pw-3\n  m: pw-4"));
    for arguments in ["--format json", "--format markdown", "--fix-diff"] {
        let outcome = repo.run(&format!("check {arguments}"));
        assert!(outcome.stdout.contains("-stringData: {k: ***") && !outcome.stdout.contains("pw-"), "{outcome:?}");
    }
    repo.check("--fix");
    assert_eq!(repo.read("a.yaml"), secret("{k: pw-1, l: pw-2}"));
}

#[test]
fn a_patch_inside_a_flux_object_is_fixed_there() {
    let repo = crate::gitops::fleet();
    let patch = "patches:\n    - target: {kind: Job, name: migrat}\n      patch: |\n        - {op: add, path: /spec/suspend, value: true}";
    repo.write("clusters/prod/jobs.yaml", crate::gitops::flux("jobs", "apps/jobs", patch));
    assert_eq!(repo.check("--fix --unsafe-fixes").findings(), [""; 0]);
    assert!(repo.read("clusters/prod/jobs.yaml").contains("name: migrate}"));
}

#[test]
fn a_fix_may_change_what_its_target_deploys() {
    let repo = crate::gitops::fleet();
    let sound = repo.read("clusters/prod/jobs.yaml");
    repo.edit("clusters/prod/jobs.yaml", "targetNamespace", "targetNamspace").check("--fix --unsafe-fixes");
    assert_eq!(repo.read("clusters/prod/jobs.yaml"), sound);
}

#[test]
fn no_fix_harms_a_kustomization_that_the_configuration_leaves_out() {
    for setting in ["targets: [prod]", "exclude: [staging]"] {
        let repo = overlay("patches: [{path: ../shared.yaml}]\n");
        repo.write("shared.yaml", replicas(5) + "  paused: null\n");
        repo.write("paused/kustomization.yaml", "resources: [../base]\npatches: [{path: p.yaml}]\n");
        repo.write("paused/p.yaml", format!("{HEAD}spec: {{paused: true}}\n"));
        repo.write("staging/kustomization.yaml", "resources: [../paused]\npatches: [{path: ../shared.yaml}]\n");
        repo.write(".patchlint.yaml", format!("loadRestrictor: LoadRestrictionsNone\n{setting}\n"));
        assert_eq!(titles(&repo.check("--fix")), [""]);
    }
}

#[test]
fn findings_that_share_a_fingerprint_are_each_fixed() {
    let dead =
        "  - patch: '[{\"op\": \"add\", \"path\": \"/spec/replicas\", \"value\": 1}]'\n    target: {name: gone}\n";
    let repo = overlay(&format!(
        "# patchlint: allow env-order\nnamespace: a # patchlint: allow env-order\npatches:\n{dead}{dead}"
    ));
    assert_eq!(titles(&repo.check("")).iter().filter(|it| it.ends_with("(safe)")).count(), 4);
    repo.check("--fix");
    assert_eq!(repo.read("prod/kustomization.yaml"), "resources:\n  - ../base\nnamespace: a\n");
}

#[test]
fn a_patch_that_may_be_meant_for_a_renamed_object_is_not_removed_unasked() {
    let repo = overlay("patches:\n  - {path: nine.yaml, target: {kind: Deployment, name: api}}\n");
    repo.write("prod/nine.yaml", replicas(9)).commit().edit("base/api.yaml", "{name: api}", "{name: gateway}");
    assert_eq!(titles(&repo.check("--base-ref HEAD --fix --unsafe-fixes")), ["Remove the patch and its file"]);
    assert_eq!(
        titles(&repo.edit("base/api.yaml", "gateway", "api-server").check("--fix --unsafe-fixes")),
        ["Remove the patch"]
    );
}

#[test]
fn quoting_a_short_secret_shows_none_of_it() {
    let repo = Repo::new("=== a.yaml\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {pin: 4711902}");
    let outcome = repo.check("");
    assert!(
        outcome.stdout.contains(r#"+stringData: {pin: \"***\"}"#) && !outcome.stdout.contains("4711902"),
        "{outcome:?}"
    );
}
