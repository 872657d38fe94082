use crate::analysis::fixture::{PullRequest, config_map};

#[test]
fn a_run_covers_its_paths_but_for_what_is_excluded() {
    let request = PullRequest::new();
    request.app("apps/web", &config_map("web", "a")).app("apps/old", &config_map("old", "a"));
    request.app("tools", &config_map("tools", "a")).write(".patchlint.yaml", "exclude: [apps/old]").commit();
    let covers = request.workspace(&["apps"]).covers().unwrap();
    assert_eq!(["apps/web/main.yaml", "apps/old/main.yaml", "tools/main.yaml"].map(covers), [true, false, false]);
}

#[test]
fn a_path_must_exist_on_one_side() {
    let request = PullRequest::new();
    request.app("web", &config_map("web", "a")).app("old", &config_map("old", "a")).commit().git(&["rm", "-r", "old"]);
    assert!(request.workspace(&["old"]).select_base(&request.base()).is_ok());
    assert!(request.workspace(&["never"]).select_base(&request.base()).is_err());
}

#[test]
fn a_file_that_a_kustomization_reads_stands_for_its_readers() {
    let request = PullRequest::new();
    request.app("web", &config_map("web", "a")).write("loose.yaml", &config_map("loose", "a")).commit();
    let mut workspace = request.workspace(&["web/main.yaml", "loose.yaml"]);
    workspace.select_readers().unwrap();
    assert_eq!(workspace.parts, ["web/main.yaml"]);
}
