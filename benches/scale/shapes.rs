//! Repositories in which one thing grows, each of which could make the cost grow faster.

use std::fmt::Write;
use std::path::Path;

use super::repositories::{deployment, write};

/// Writes a repository of some size, as it is before the pull request or after it.
pub type Generator = fn(&Path, usize, bool);

pub struct Shape {
    pub name: &'static str,
    pub sizes: [usize; 2],
    pub generate: Generator,
    pub has_pull_request: bool,
}

const fn shape(name: &'static str, sizes: [usize; 2], generate: Generator) -> Shape {
    Shape { name, sizes, generate, has_pull_request: false }
}

const fn changed(name: &'static str, sizes: [usize; 2], generate: Generator) -> Shape {
    Shape { name, sizes, generate, has_pull_request: true }
}

pub const ALL: [Shape; 9] = [
    shape("Patches that match nothing", [300, 3_000], unmatched_patches),
    shape("Appends to one list", [500, 5_000], appends),
    shape("Unrelated 4 MB JSON files", [10, 100], data_files),
    changed("Targets with the same 5 MB CRD change", [3, 30], shared_definition),
    changed("Changed keys of one ConfigMap", [2_000, 20_000], |root, count, new| keys(root, count, new, "ConfigMap")),
    changed("Changed keys of one Secret", [2_000, 20_000], |root, count, new| keys(root, count, new, "Secret")),
    shape("An `images` entry for each resource", [300, 3_000], images),
    shape("A `replicas` entry for each resource", [300, 3_000], replicas),
    shape("Clashes in Secrets", [500, 5_000], secret_clashes),
];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn app(root: &Path, resources: &str, settings: &str) {
    write(root, "app/all.yaml", resources);
    write(root, "app/kustomization.yaml", &format!("resources: [all.yaml]\n{settings}"));
}

fn deployments(count: usize) -> String {
    lines(count, |number| deployment(&format!("app-{number}")) + "---")
}

fn json_patch(kind: &str, name: &str, operation: &str) -> String {
    format!("- target: {{kind: {kind}, name: {name}}}\n  patch: |\n    - {{{operation}}}")
}

fn unmatched_patches(root: &Path, count: usize, _: bool) {
    let patch = |number| json_patch("Deployment", &format!("old-{number}"), "op: add, path: /spec/replicas, value: 5");
    app(root, &deployments(count), &format!("patches:\n{}", lines(count, patch)));
}

fn appends(root: &Path, count: usize, _: bool) {
    let end = "/spec/template/spec/containers/0/env/-";
    let patch =
        |number| json_patch("Deployment", "app-0", &format!("op: add, path: {end}, value: {{name: V{number}}}"));
    app(root, &deployments(1), &format!("patches:\n{}", lines(count, patch)));
}

fn data_files(root: &Path, count: usize, _: bool) {
    app(root, &deployments(1), "");
    let data = format!("[{}0]", "1234567,".repeat(500_000));
    (0..count).for_each(|number| write(root, &format!("fixtures/{number}.json"), &data));
}

fn shared_definition(root: &Path, count: usize, is_new: bool) {
    let mut definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
        metadata: {name: queues.example.com}\nspec:\n  group: example.com\n  scope: Namespaced\n  \
        names: {kind: Queue, plural: queues}\n  versions:\n  - name: v1\n    served: true\n    storage: true\n    \
        schema:\n      openAPIV3Schema:\n        type: object\n        properties:\n"
        .to_owned();
    for number in 0..200 {
        writeln!(definition, "          group{number}:\n            type: object\n            properties:").unwrap();
        for field in 0..100 {
            let words = if is_new && number + field == 0 { "new ".to_owned() } else { "word ".repeat(34) };
            let indent = " ".repeat(14);
            writeln!(definition, "{indent}field{field}:\n{indent}  type: string\n{indent}  description: {words}")
                .unwrap();
        }
    }
    app(root, &definition, "");
    for number in 0..count {
        write(root, &format!("overlays/{number}/kustomization.yaml"), "namespace: shop\nresources: [../../app]\n");
    }
}

fn keys(root: &Path, count: usize, is_new: bool, kind: &str) {
    let section = if kind == "Secret" { "stringData" } else { "data" };
    let data = lines(count, |number| format!("  key{number}: {is_new}-{number}"));
    app(root, &format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: all}}\n{section}:\n{data}"), "");
}

fn images(root: &Path, count: usize, _: bool) {
    let entry = |number| format!("- {{name: registry.example.com/shop/app-{number}, newTag: new}}");
    app(root, &deployments(count), &format!("images:\n{}", lines(count, entry)));
}

fn replicas(root: &Path, count: usize, _: bool) {
    let entry = |number| format!("- {{name: app-{number}, count: 2}}");
    app(root, &deployments(count), &format!("replicas:\n{}", lines(count, entry)));
}

fn secret_clashes(root: &Path, count: usize, _: bool) {
    let secrets = |value: &str| {
        lines(count, |number| {
            format!(
                "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s{number}\nstringData:\n  a: {value}-{number}\n---"
            )
        })
    };
    write(root, "app/first.yaml", &secrets("first-value"));
    write(root, "app/second.yaml", &secrets("second-value"));
    app(root, &secrets("base-value"), "patches:\n- path: first.yaml\n- path: second.yaml\n");
}
