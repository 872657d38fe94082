use super::{Side, evaluate};
use crate::analysis::fixture::{PullRequest, config_map};
use crate::analysis::pair::pair;
use crate::analysis::renders::Status;

/// The targets of the base commit and of the head that the run has looked at.
fn statuses(request: &PullRequest, is_changed_only: bool) -> [Vec<(String, Status)>; 2] {
    let of_side =
        |side: &Side| side.results().map(|(it, outcome)| (it.target.name.clone(), outcome.status())).collect();
    let run = request.with_trees(is_changed_only, |sides, trees| evaluate(pair(sides, trees, None), trees));
    [of_side(&run.base.unwrap()), of_side(&run.head)]
}

#[test]
fn the_base_is_rendered_only_where_it_differs() {
    let request = PullRequest::new();
    request.app("db", &config_map("db", "a")).app("web", &config_map("web", "a")).commit();
    request.app("web", &config_map("web", "b"));
    let [db, web] = ["db", "web"].map(|name| (name.to_owned(), Status::Rendered));
    assert_eq!(statuses(&request, false), [vec![web.clone()], vec![db, web.clone()]]);
    assert_eq!(statuses(&request, true), [vec![web.clone()], vec![web]]);
}

#[test]
fn a_missing_file_is_excused_if_git_ignores_it() {
    for (ignored, status) in [("other.yaml", Status::Failed), ("made.yaml", Status::Skipped)] {
        let request = PullRequest::new();
        request.write("web/main.yaml", &config_map("web", "a")).write(".gitignore", ignored);
        request.write("web/kustomization.yaml", "resources: [made.yaml]").commit();
        request.write("web/kustomization.yaml", "resources: [main.yaml, made.yaml]");
        assert_eq!(statuses(&request, false)[1], [("web".to_owned(), status)]);
    }
}
