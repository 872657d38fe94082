use crate::fixtures::{CONFLICT, conflict};
use crate::support::Repo;

#[test]
fn a_clash_is_refused_with_the_finding_that_check_gives() {
    let repo = conflict();
    let outcome = repo.run("merge prod/0.yaml prod/1.yaml");
    assert!(
        outcome.status == 1
            && outcome.stdout.is_empty()
            && outcome.stderr.contains("spec.replicas is set to 5, then to 2"),
        "{outcome:?}"
    );
    assert_eq!(repo.run("merge prod/0.yaml prod/1.yaml --format json").findings(), CONFLICT);
}

#[test]
fn each_resource_gets_one_patch_by_the_rules_of_its_kind() {
    let repo = Repo::new(
        "=== a.yaml
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: a, $patch: delete}]}}
---
{apiVersion: x.io/v1, kind: Thing, metadata: {name: t}, spec: {size: 1, old: null}}
=== b.yaml
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: b, $patch: delete}]}}
---
{apiVersion: x.io/v1, kind: Thing, metadata: {name: t}, spec: {containers: [{name: c}]}}
=== c.yaml
{apiVersion: x.io/v1, kind: Thing, metadata: {name: t}, spec: {containers: [{name: d}]}}
=== ops.yaml
- {op: remove, path: /spec}",
    );
    let expected = "\
apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\nspec:\n  containers:\n  - $patch: delete\n    name: b\n  - $patch: delete\n    name: a\n---\n\
apiVersion: x.io/v1\nkind: Thing\nmetadata:\n  name: t\nspec:\n  containers:\n  - name: c\n  old: null\n  size: 1\n";
    assert_eq!(repo.run("merge a.yaml b.yaml").stdout, expected);
    assert_eq!((repo.run("merge b.yaml c.yaml").status, repo.run("merge a.yaml ops.yaml").status), (1, 2));
}
