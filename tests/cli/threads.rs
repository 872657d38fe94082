//! The output does not depend on the number of threads.

use crate::fixtures::{BASE, add_overlay};
use crate::gitops::{add_cluster, fleet};
use crate::record::files;
use crate::support::{Outcome, Repo};

/// `shared/patch.yaml` writes one value into a Secret in the last target, and into a ConfigMap in the first, where it
/// is overwritten. Whether the first is linted before the last is rendered is up to the threads.
const SHARED_VALUE: &str = "\
=== shared/patch.yaml
- {op: add, path: /data/key, value: aHVudGVyMg==}
=== a-first/kustomization.yaml
configMapGenerator: [{name: settings, literals: [other=1]}]
patches:
  - {path: ../shared/patch.yaml, target: {name: settings}}
  - {patch: '- {op: add, path: /data/key, value: later}', target: {name: settings}}
=== z-last/kustomization.yaml
secretGenerator: [{name: settings, literals: [other=1]}]
patches:
  - {path: ../shared/patch.yaml, target: {name: settings}}
";

fn busy_pull_request() -> Repo {
    let repo = fleet();
    repo.add(BASE).add(SHARED_VALUE);
    for number in 0..40 {
        add_overlay(&repo, &format!("overlay-{number}"), &[number, 3]);
    }
    repo.commit().edit("base/api.yaml", "api:1", "api:2").edit("apps/jobs/job.yaml", "migrate:1", "migrate:2");
    repo.rename("overlay-7", "renamed").remove("clusters/staging").edit("a-first/kustomization.yaml", "later", "last");
    add_cluster(&repo, "dev");
    add_cluster(&repo, "test");
    repo
}

fn run(repo: &Repo, arguments: &str, threads: &str) -> (i32, String, String) {
    let outcome = Outcome::of(repo.command(arguments).env("RAYON_NUM_THREADS", threads));
    (outcome.status, outcome.stdout, outcome.stderr)
}

#[test]
fn reports_are_the_same_with_one_two_and_eight_threads() {
    let repo = busy_pull_request();
    for command in ["check --format json", "check", "check --format markdown", "check --format sarif", "diff"] {
        let command = format!("{command} --base-ref HEAD");
        let first = run(&repo, &command, "1");
        assert!(first.0 == 1 && first.1.contains("Job/migrate") && !first.1.contains("aHVudGVyMg"), "{first:?}");
        for threads in ["2", "8"] {
            assert_eq!(run(&repo, &command, threads), first, "{command} with {threads} threads");
        }
    }
}

#[test]
fn recordings_are_the_same_with_one_two_and_eight_threads() {
    let repo = busy_pull_request();
    let recorded = ["1", "2", "8"].map(|threads| {
        assert_eq!(run(&repo, "record", threads).0, 0);
        let recorded = files(&repo.root().join(".patchlint"));
        repo.remove(".patchlint");
        recorded
    });
    assert!(recorded[0].len() > 40 && recorded[0] == recorded[1] && recorded[0] == recorded[2]);
}
