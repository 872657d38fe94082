use super::{PairedSide, RowId, pair};
use crate::analysis::fixture::{PullRequest, config_map};

/// Each as `before -> after`, with a star if it is changed.
fn pairs(request: &PullRequest) -> Vec<String> {
    request.with_trees(false, |sides, trees| {
        let paired = pair(sides, trees, None);
        let name = |side: &PairedSide, id: Option<RowId>| {
            id.map_or("none".to_owned(), |id| side.targets[id.target].target.name.clone())
        };
        let mut lines = Vec::new();
        for pair in &paired.pairs {
            let (before, after) = (name(paired.base.as_ref().unwrap(), pair.before), name(&paired.head, pair.after));
            lines.push(format!("{before} -> {after}{}", if pair.is_changed { "*" } else { "" }));
        }
        lines
    })
}

#[test]
fn only_a_pair_that_reads_an_edit_is_changed() {
    let request = PullRequest::new();
    request.app("db", &config_map("db", "a")).app("web", &config_map("web", "a")).commit();
    assert_eq!(pairs(request.app("web", &config_map("web", "b"))), ["db -> db", "web -> web*"]);
}

#[test]
fn a_renamed_folder_is_known_by_its_objects() {
    let request = PullRequest::new();
    request.app("a", &config_map("first", "a")).app("b", &config_map("second", "a")).commit();
    request.git(&["mv", "a", "z"]).git(&["mv", "b", "y"]);
    assert_eq!(pairs(&request), ["b -> y*", "a -> z*"]);
}

#[test]
fn folders_with_other_objects_stay_alone() {
    let request = PullRequest::new();
    request.app("old", &config_map("old", "a")).commit().git(&["rm", "-r", "old"]).app("new", &config_map("new", "a"));
    assert_eq!(pairs(&request), ["none -> new*", "old -> none*"]);
}
