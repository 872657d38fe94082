use crate::analysis::fixture::{PullRequest, config_map};
use crate::discover::Discovery;

/// Each checked target, with a star if it is edited.
fn names(side: &Discovery) -> Vec<String> {
    side.checked().map(|found| format!("{}{}", found.target.name, if found.is_edited { "*" } else { "" })).collect()
}

#[test]
fn each_side_has_its_own_targets() {
    let request = PullRequest::new();
    request.app("kept", &config_map("kept", "a")).app("old", &config_map("old", "a")).commit();
    request.git(&["rm", "-r", "old"]).app("new", &config_map("new", "a")).with_trees(false, |sides, _| {
        assert_eq!(names(&sides.base.unwrap()), ["kept", "old*"]);
        assert_eq!(names(&sides.head), ["kept", "new*"]);
    });
}

#[test]
fn a_manifest_that_is_added_and_not_listed_is_unused_and_no_target() {
    let request = PullRequest::new();
    request.app("web", &config_map("web", "a")).commit().write("web/more.yaml", &config_map("more", "a"));
    request.with_trees(false, |sides, _| {
        assert_eq!(Vec::from_iter(sides.unused.iter().map(|unused| &unused.file)), ["web/more.yaml"]);
        assert_eq!(names(&sides.head), ["web"]);
    });
}
