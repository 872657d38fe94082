//! `patchlint init`.

use crate::fixtures::config_map;
use crate::gitops::fleet;
use crate::support::Repo;

const WORKFLOW: &str = ".github/workflows/patchlint.yaml";

#[test]
fn it_shows_what_it_found_and_what_it_cannot_see() {
    let repo = fleet();
    repo.write("old/map.yaml", config_map("old")).add("=== charts/web/Chart.yaml\nname: web");
    repo.edit("apps/jobs/kustomization.yaml", "]", ", 'https://git.example/a/b//c?ref=v1']");
    insta::assert_snapshot!(repo.run("init").stdout + &repo.read(WORKFLOW));
}

#[test]
fn its_configuration_changes_nothing_until_a_line_is_taken_from_its_comment() {
    let repo = Repo::new("");
    let before = repo.write("prod/map.yaml", config_map("prod")).check("").stdout;
    assert_eq!(repo.run("init").status, 0);
    assert_eq!(repo.check("").stdout, before);
    repo.edit(".patchlint.yaml", "# deployments:\n#", "deployments:\n").edit(".patchlint.yaml", "NAME", "lab");
    let target = &repo.check("").json()["targets"][0];
    assert_eq!([&target["standing"], &target["cluster"]], ["deployed", "lab"]);
}

#[test]
fn it_overwrites_nothing() {
    let repo = Repo::new("=== .patchlint.yml\nexclude: [a]\n=== .github/workflows/ci.yaml\n- uses: acme/patchlint@v0");
    let outcome = repo.run("init");
    assert!(outcome.stdout.contains("Kept .patchlint.yml as it is.\nKept .github/workflows/ci.yaml"), "{outcome:?}");
    assert!(!repo.root().join(WORKFLOW).exists() && !repo.root().join(".patchlint.yaml").exists());

    let empty = Repo::new("");
    assert!(empty.run("init --dry-run").stdout.contains("Would write .patchlint.yaml"));
    assert_eq!(std::fs::read_dir(empty.root()).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn it_follows_no_link_out_of_the_repository() {
    let (repo, outside) = (Repo::new(""), Repo::new(""));
    std::os::unix::fs::symlink(outside.root(), repo.root().join(".github")).unwrap();
    assert_eq!(repo.run("init").status, 2);
    assert_eq!(std::fs::read_dir(outside.root()).unwrap().count(), 0);
}
