//! What the author of a pull request sees.

use crate::job::{Repository, deployment};

fn verdict(comment: &str) -> &str {
    comment.lines().nth(1).unwrap()
}

#[test]
fn the_binary_fails_annotates_and_keeps_one_comment() {
    let repository = Repository::with_conflict();
    let check = ["check", "--format", "github", "--comment"];
    let run = repository.pull_request_job().patchlint(&check).exits(1);
    assert!(run.commands()[0].starts_with("::error file=prod/save-cost.yaml,line=6,"), "{run:?}");
    assert!(repository.github.only_comment().contains("replicas: 2"));

    repository.set_patches(&[("scale-up.yaml", 5), ("save-cost.yaml", 3)]);
    repository.pull_request_job().patchlint(&check).exits(1);
    assert!(repository.github.only_comment().contains("replicas: 3"));
    assert_eq!(repository.github.writes(), ["POST", "PATCH"]);
}

#[test]
fn a_new_conflict_is_reported_everywhere_and_its_fix_resolves_it() {
    let repository = Repository::with_conflict();
    let job = repository.pull_request_job();
    let run = job.action(&[]).exits(1);
    let comment = repository.github.only_comment();
    assert_eq!(verdict(&comment), "### ❌ patchlint: 1 error · 1 app changes");
    assert_eq!(run.summary.lines().next(), Some(verdict(&comment)));
    assert_eq!(run.commands().len(), 2);
    for (annotation, file) in run.commands().into_iter().zip(["prod/save-cost.yaml", "prod/scale-up.yaml"]) {
        assert!(annotation.starts_with(&format!("::error file={file},line=6,")), "{annotation}");
        let permalink = format!("({}/acme/shop/blob/{}/{file}#L6)", repository.github.url, job.variables["GITHUB_SHA"]);
        assert!(comment.contains(&permalink), "{comment}");
    }
    assert!(comment.contains("-  replicas: 5\n+  replicas: 2\n"), "{comment}");
    assert_eq!(["errors", "warnings", "changes"].map(|name| run.outputs[name].as_str()), ["1", "0", "1"]);
    assert_eq!(run.file("report")["findings"][0]["rule"], "conflicting-patches");
    assert!(run.used.is_empty());

    job.action(&[]).exits(1);
    assert_eq!(repository.github.writes(), ["POST"], "an unchanged comment is left alone");

    for replicas in [2, 3] {
        repository.set_patches(&[("save-cost.yaml", replicas)]);
        repository.git(&["rm", "--quiet", "--ignore-unmatch", "prod/scale-up.yaml"]);
        repository.commit();
        assert!(repository.pull_request_job().action(&[]).exits(0).commands().is_empty());
        assert_eq!(
            verdict(&repository.github.only_comment()),
            "### ✅ patchlint: resolved, no problems · 1 app changes · routine"
        );
    }
}

#[test]
fn a_pull_request_that_touches_no_manifest_gets_no_comment() {
    let repository = Repository::with_conflict();
    repository.git(&["branch", "--force", "main", "topic"]);
    repository.write("README.md", "The shop.\n");
    repository.commit();
    let run = repository.pull_request_job().action(&[]).exits(0);
    assert!(run.commands().is_empty() && repository.github.writes().is_empty());
    assert_eq!(run.outputs["existing"], "1");
    assert!(run.summary.contains("Findings that the base already has (1)"), "{}", run.summary);

    let run = repository.pull_request_job().action(&[("fail-on-existing", "true")]).exits(1);
    assert_eq!(run.commands().len(), 2);
}

#[test]
fn a_pull_request_that_only_deletes_a_target_gets_a_comment() {
    let repository = Repository::new();
    repository.advance_main("extra/api.yaml", &deployment("extra"));
    repository.git(&["merge", "--quiet", "main"]);
    repository.git(&["rm", "--quiet", "-r", "extra"]);
    repository.commit();
    repository.pull_request_job().action(&[]).exits(0);
    assert!(repository.github.only_comment().contains("**Deletes** Deployment `extra`"));
}

#[test]
fn three_thousand_changes_fit_and_leave_the_finding_whole() {
    let settings = |version: &str| -> String {
        let one =
            |n| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c{n}}}\ndata: {{a: {version}{n}}}\n");
        (0..3000).map(one).collect()
    };
    let repository = Repository::with_conflict();
    repository.advance_main("settings/all.yaml", &settings("old"));
    repository.git(&["merge", "--quiet", "--no-edit", "main"]);
    repository.write("settings/all.yaml", &settings("new"));
    repository.commit();
    let run = repository.pull_request_job().action(&[]).exits(1);
    assert_eq!(run.outputs["changes"], "3001");
    let comment = repository.github.only_comment();
    assert!(comment.len() <= 65_000 && run.summary.len() < 1 << 20);
    for part in ["replicas: 5", "replicas: 2", "<br>2997 more updates |", "/acme/shop/actions/runs/1)"] {
        assert!(comment.contains(part), "{part} is not in {comment}");
    }
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
    assert!(run.summary.contains("ConfigMap/c2999") && run.stdout.contains("new2999"));
}

#[test]
fn inputs_reach_the_check_as_text() {
    let repository = Repository::new();
    repository.write("my apps/$(touch hit)/api.yaml", &deployment("first"));
    repository.write("my apps/--help/api.yaml", &deployment("second"));
    repository.set_patches(&[("scale-up.yaml", 5), ("save-cost.yaml", 2)]);
    let job = repository.pull_request_job();
    let inputs = [("working-directory", "my apps"), ("paths", "$(touch hit)\n\n--help\n"), ("comment", "false")];
    assert_eq!(job.action(&inputs).exits(0).outputs["changes"], "2");
    job.action(&[&inputs[..], &[("fail-on-diff", "true")]].concat()).exits(1);
    assert!(repository.github.state().requests.is_empty() && !job.workspace.join("my apps/hit").exists());

    let run = job.action(&[("working-directory", "prod"), ("fail-on", "never"), ("enable-helm", "true")]).exits(0);
    assert!(run.commands()[0].starts_with("::error file=prod/save-cost.yaml,"), "paths start at the repository");
    job.action(&[("allow-remote", "true"), ("changed-only", "true"), ("load-restrictor", "LoadRestrictionsNone")])
        .exits(1);
    assert!(job.action(&[("comment", "yes")]).exits(2).stdout.contains("'comment' must be true or false"));
}

#[test]
fn sarif_fingerprints_survive_moved_lines() {
    let repository = Repository::with_conflict();
    let result = || {
        let run = repository.pull_request_job().action(&[]).exits(1);
        run.file("sarif")["runs"][0]["results"][0].take()
    };
    let before = result();
    assert_eq!(before["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"], "prod/scale-up.yaml");
    repository
        .write("prod/save-cost.yaml", &format!("# Cheaper.\n{}", repository.git(&["show", ":prod/save-cost.yaml"])));
    repository.commit();
    let after = result();
    assert_eq!(after["locations"][0]["physicalLocation"]["region"]["startLine"], 7);
    assert_eq!(after["partialFingerprints"], before["partialFingerprints"]);
    assert_eq!(after["partialFingerprints"]["patchlint/v1"].as_str().map(str::len), Some(24));
}

#[test]
fn no_format_lets_a_manifest_command_the_runner() {
    let repository = Repository::new();
    let script = "    ::notice::planted\n    ##[group]planted\n    ```\n    @team </details>\n";
    repository.write(
        "extra/a.yaml",
        &format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  a: |\n{script}"),
    );
    repository.set_patches(&[("scale-up.yaml", 5), ("##[group],a.yaml", 2)]);
    let job = repository.pull_request_job();
    for format in ["human", "json", "markdown", "sarif"] {
        let run = job.patchlint(&["check", "--format", format]).exits(1);
        assert!(run.stdout.contains("group") && run.commands().is_empty(), "{run:?}");
    }
    let run = job.action(&[]).exits(1);
    assert!(run.commands().len() == 2 && run.commands().iter().all(|line| line.starts_with("::error file=prod/")));
    assert!(repository.github.only_comment().contains("````diff\n"));
    assert!(job.patchlint(&["check", "##[group]missing"]).exits(2).commands().iter().all(|it| !it.contains("##[")));
}

#[test]
fn secret_values_reach_no_comment_log_or_file() {
    let secret =
        |value| format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  password: {value}\n");
    let repository = Repository::new();
    repository.write("db/secret.yaml", &secret("hunter-0"));
    repository.write("db/one.yaml", &secret("hunter-1"));
    repository.write("db/two.yaml", &secret("hunter-2"));
    repository
        .write("db/kustomization.yaml", "resources: [secret.yaml]\npatches: [{path: one.yaml}, {path: two.yaml}]\n");
    repository.commit();
    let run = repository.pull_request_job().action(&[]).exits(1);
    let everything = format!("{run:?}{}{}{}", run.file("report"), run.file("sarif"), repository.github.only_comment());
    // "aHVudGVy" is "hunter" in Base64.
    assert!(everything.contains("password") && !everything.contains("hunter") && !everything.contains("aHVudGVy"));
}

#[test]
fn a_pull_request_that_only_loosens_the_configuration_gets_a_comment() {
    let repository = Repository::new();
    repository.write(".patchlint.yaml", "rules: {conflicting-patches: off}\n");
    repository.commit();
    repository.pull_request_job().action(&[]).exits(0);
    assert!(repository.github.only_comment().contains("conflicting-patches to off"));
}

#[test]
fn what_is_deleted_is_linked_in_the_base_and_marks_no_line() {
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: orders}\n\
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n";
    let both = format!("{claim}---\n{}", deployment("db"));
    // Where the file stays, its first line is another object's.
    for (before, after) in [(claim, None), (&both, Some(deployment("db")))] {
        let repository = Repository::new();
        repository.advance_main("db/web.yaml", &deployment("web"));
        repository.advance_main("db/a.yaml", before);
        let base = repository.advance_main("old/app.jsonnet", "{}");
        repository.git(&["merge", "--quiet", "main"]);
        repository.git(&["rm", "--quiet", "db/a.yaml", "old/app.jsonnet"]);
        after.iter().for_each(|text| repository.write("db/a.yaml", text));
        repository.commit();
        let job = repository.pull_request_job();
        let (run, comment) = (job.action(&[]), repository.github.only_comment());
        let in_base = format!("/acme/shop/blob/{base}/db/a.yaml#L");
        assert!(comment.contains(&in_base) && run.summary.contains(&in_base), "{comment}");
        assert!(!comment.contains(&format!("{}/db/a.yaml", job.variables["GITHUB_SHA"])), "{comment}");
        let [finding, unchecked] = run.commands()[..] else { panic!("{run:?}") };
        assert!(finding.contains(&in_base) && !finding.contains("file="), "{finding}");
        assert!(unchecked.contains(&format!("{base}/old/app.jsonnet")) && !unchecked.contains("file="), "{unchecked}");
    }
}

#[test]
fn only_a_harmless_change_that_was_checked_is_routine() {
    let repository = Repository::new();
    let routine = |inputs: &[(&str, &str)]| repository.pull_request_job().action(inputs).outputs["routine"].clone();
    repository.set_patches(&[("scale-up.yaml", 6)]);
    assert_eq!(routine(&[]), "true");
    assert_eq!(routine(&[("base-ref", "origin/gone")]), "false");
    repository.set_patches(&[("scale-up.yaml", 0)]);
    assert_eq!(routine(&[]), "false");
    repository.set_patches(&[("scale-up.yaml", 5), ("save-cost.yaml", 2)]);
    assert_eq!(routine(&[]), "false");
}
