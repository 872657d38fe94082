//! Where Gitea and Forgejo differ from GitHub.

use serde_json::json;

use crate::base_commit::{assert_sees_only_the_branchs_work, diverged};
use crate::job::{Job, Repository};
use crate::stand_in::Flavour;
use crate::suggestions::{comments, with_slip};

fn on_gitea(repository: &Repository, mut job: Job) -> Job {
    let mut state = repository.github.state();
    (state.flavour, state.login) = (Flavour::Gitea, "gitea-actions".into());
    job.set("GITHUB_API_URL", &format!("{}/api/v1", repository.github.url));
    job.set("GITHUB_RUN_NUMBER", "31");
    job
}

#[test]
fn links_lead_to_giteas_own_pages() {
    let repository = Repository::with_conflict();
    let job = on_gitea(&repository, repository.pull_request_job());
    job.action(&[]).exits(1);
    let permalink = format!("/acme/shop/src/commit/{}/prod/save-cost.yaml#L6)", job.variables["GITHUB_SHA"]);
    assert!(repository.github.only_comment().contains(&permalink));

    repository.write(".patchlint.yaml", "rulez: {}\n");
    repository.commit();
    on_gitea(&repository, repository.pull_request_job()).action(&[]).exits(2);
    assert!(repository.github.only_comment().contains("/acme/shop/actions/runs/31)"));
}

#[test]
fn a_fix_is_suggested_once_however_many_reviews_came_before() {
    let repository = with_slip();
    let dead = "  - target: {kind: CronJob, name: gone}\n    patch: |\n      - {op: remove, path: /a}\n";
    repository.write("prod/kustomization.yaml", &(repository.git(&["show", ":prod/kustomization.yaml"]) + "\n" + dead));
    repository.commit();
    repository.github.state().reviews.extend((0..60).map(|_| json!({"comments": []})));
    for _ in 0..2 {
        on_gitea(&repository, repository.pull_request_job()).action(&[("suggestions", "true")]).exits(1);
    }
    let [slip, removal] = &comments(&repository)[..] else { panic!("{:#?}", comments(&repository)) };
    assert_eq!((&slip["new_position"], &removal["new_position"]), (&16.into(), &6.into()));
    assert!(slip["body"].as_str().unwrap().ends_with("```suggestion\n          workingDir: /srv\n```\n\n"));
    assert!(removal["body"].as_str().unwrap().contains("\n-  - target: {kind: CronJob, name: gone}\n"));
}

#[test]
fn the_history_tells_whether_a_push_was_forced() {
    let repository = diverged();
    let push = |before: &str| {
        let (after, about) = (repository.git(&["rev-parse", "topic"]), json!({"default_branch": "main"}));
        let event = json!({"ref": "refs/heads/topic", "before": before, "after": after, "repository": about});
        on_gitea(&repository, repository.job("push", &event, "refs/heads/topic"))
    };
    assert_eq!(push(&repository.git(&["rev-parse", "topic~1"])).action(&[]).exits(0).outputs["existing"], "1");

    // The commit that was pushed away had the conflict too, and the server may or may not have kept it.
    let rewritten = repository.git(&["commit-tree", "-p", "topic~2", "-m", "rewritten", "topic^{tree}"]);
    assert_sees_only_the_branchs_work(&push(&rewritten));
    assert_sees_only_the_branchs_work(&push(&"1".repeat(40)));
}
