use std::sync::Arc;

use crate::analysis::fixture::{PullRequest, config_map};
use crate::render::PathSet;

fn two_apps() -> PullRequest {
    let request = PullRequest::new();
    request.app("db", &config_map("db", "a")).app("web", &config_map("web", "a")).commit();
    request
}

#[test]
fn a_summary_is_made_again_only_for_objects_that_it_lacks() {
    two_apps().with_trees(true, |sides, trees| {
        let target = &sides.head.targets[0].target;
        let lean = trees.head.summary(target, false);
        assert!(Arc::ptr_eq(&lean, &trees.head.summary(target, false)) && lean.objects.is_none());
        let whole = trees.head.summary(target, true);
        assert_eq!(whole.objects.as_deref().map(<[_]>::len), Some(1));
        assert!(Arc::ptr_eq(&whole, &trees.head.summary(target, false)));
    });
}

#[test]
fn a_trial_shares_the_summaries_whose_files_it_leaves_alone() {
    two_apps().with_trees(false, |sides, trees| {
        let targets = [0, 1].map(|number| &sides.head.targets[number].target);
        let before = targets.map(|target| trees.head.summary(target, true));
        let edits = PathSet::new(["web/main.yaml"].into_iter());
        let trial = trees.head.edited(trees.head.source().clone(), &edits, trees.depth.clone());
        let is_shared = [0, 1].map(|number| Arc::ptr_eq(&before[number], &trial.summary(targets[number], true)));
        assert_eq!(is_shared, [true, false]);
    });
}
