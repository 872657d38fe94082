//! The Action's inputs for charts, and what it keeps in the Actions cache.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use crate::job::Repository;
use crate::server::Server;

#[test]
fn mirrors_hosts_and_logins_reach_the_check() {
    let (origin, mirror) = (Server::empty(), Server::empty());
    let repository = Repository::new();
    for folder in ["mirrored", "direct"] {
        let chart = format!("helmCharts: [{{name: web, repo: '{}/{folder}'}}]\n", origin.url);
        repository.write(&format!("{folder}/kustomization.yaml"), &chart);
    }
    repository.set_patches(&[("scale-up.yaml", 5)]);
    let run = repository.pull_request_job().action(&[
        ("enable-helm", "true"),
        ("chart-mirror", &format!("oci://unused.example={0}\r\n\n {1}/mirrored={0}\n", mirror.url, origin.url)),
        ("helm-kube-version", "1.33"),
        ("helm-api-versions", "a/v1\nb/v1"),
        ("allow-host", "a.example\nb.example\n"),
        ("registry-logins", &format!("{}=me:hunter2", mirror.host)),
    ]);
    assert!(run.stdout.contains(&format!("the host {} is not allowed", origin.host)), "{run:?}");
    assert!(origin.paths().is_empty() && !format!("{run:?}").contains("hunter2"));
    let [request] = &mirror.requests()[..] else { panic!("{run:?}") };
    assert_eq!((&*request.path, request.header("authorization")), ("/index.yaml", "Basic bWU6aHVudGVyMg=="));
}

#[test]
fn values_reach_the_check() {
    let repository = Repository::with_conflict();
    let run = repository.pull_request_job().action(&[("values", "prod.yaml\n")]);
    assert_eq!(run.stderr, "error: prod.yaml does not exist\nCommented on the pull request.\n");
}

#[test]
fn charts_are_saved_despite_findings_under_a_key_for_their_content() {
    let repository = Repository::with_conflict();
    let job = repository.pull_request_job();
    let run = job.action(&[("enable-helm", "true")]).exits(1);
    let [(action, restored)] = &run.used[..] else { panic!("{run:?}") };
    assert_eq!(action, "actions/cache/restore");
    let folder = Path::new(&restored["path"]);
    assert!(folder.ends_with(".cache/patchlint/helm/public"));

    let saved_key = || {
        let run = job.action(&[("enable-helm", "true")]).exits(1);
        let (action, saved) = &run.used[1];
        assert_eq!((action.as_str(), &saved["path"]), ("actions/cache/save", &restored["path"]));
        assert!(saved["key"].starts_with(&restored["restore-keys"]));
        saved["key"].clone()
    };
    fs::create_dir_all(folder).unwrap();
    File::create(folder.join("used")).unwrap();
    let first = saved_key();
    File::create(folder.join("unused")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert!(saved_key() == first && !folder.join("unused").exists());
    // Where version 0.1 kept renders and private charts, which a runner of one's own may still have.
    File::create(folder.with_file_name("renders")).unwrap();
    assert!(saved_key() == first && !first.starts_with("patchlint-charts-"));
    File::create(folder.join("new")).unwrap();
    assert_ne!(saved_key(), first);

    assert!(job.action(&[("enable-helm", "true"), ("cache-charts", "false")]).exits(1).used.is_empty());
}
