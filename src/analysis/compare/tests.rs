use crate::analysis::fixture::{CLAIM, PullRequest, config_map};
use crate::validate::Action;

fn actions(request: &PullRequest) -> Vec<(String, Action)> {
    request.with_analysis(|analysis| {
        analysis.plan().resources.iter().filter_map(|it| Some((it.id.to_string(), it.action?))).collect()
    })
}

#[test]
fn an_object_meets_its_earlier_self_in_a_renamed_folder() {
    let request = PullRequest::new();
    request.app("old", &config_map("web", "a")).commit().git(&["mv", "old", "new"]);
    assert_eq!(actions(&request), []);
    assert_eq!(actions(request.app("new", &config_map("web", "b"))), [("ConfigMap/web".to_owned(), Action::Update)]);
}

#[test]
fn what_a_removed_target_deployed_is_deleted() {
    let request = PullRequest::new();
    request.app("db", CLAIM).app("web", &config_map("web", "a")).commit().git(&["rm", "-r", "db"]);
    assert_eq!(actions(&request), [("PersistentVolumeClaim/data".to_owned(), Action::Delete)]);
    assert_eq!(request.with_analysis(|analysis| analysis.compared.head.compared_gone.len()), 1);
}

#[test]
fn a_target_that_fails_deletes_nothing_and_is_not_compared() {
    let request = PullRequest::new();
    request.app("db", CLAIM).commit().write("db/kustomization.yaml", "resources: [absent.yaml]");
    assert_eq!(actions(&request), []);
    assert!(request.with_analysis(|analysis| analysis.compared.head.compared.is_empty()));
}
