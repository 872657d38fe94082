//! What a pull request costs among many Helm releases.

use std::path::Path;
use std::process::Command;

use crate::counting_helm::CountingHelm;
use crate::repositories::write;
use crate::server::{Response, Server};
use crate::{RUNS, git, median, patchlint};

const RELEASES: usize = 200;

fn helm(folder: &Path, arguments: &str) {
    assert!(Command::new("helm").args(arguments.split(' ')).current_dir(folder).output().unwrap().status.success());
}

/// Helm's starter chart, in two versions.
fn serve(folder: &Path) -> Server {
    helm(folder, "create web");
    helm(folder, "package web --version 1.0.0 --app-version 1");
    helm(folder, "package web --version 1.1.0 --app-version 2");
    helm(folder, "repo index .");
    let server = Server::empty();
    for name in ["index.yaml", "web-1.0.0.tgz", "web-1.1.0.tgz"] {
        server.put(&format!("/{name}"), Response::ok(std::fs::read(folder.join(name)).unwrap()));
    }
    server
}

fn kustomization(name: &str, path: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{path: {path}, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
    )
}

fn release(number: usize, version: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: app-{number}, namespace: shop}}\nspec:\n  \
         chart: {{spec: {{chart: web, version: {version}, sourceRef: {{kind: HelmRepository, name: all}}}}}}\n  \
         values: {{replicaCount: {number}}}\n"
    )
}

fn settings(name: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: shop}}}}\n")
}

/// How often a check has helm render.
fn renders(repository: &Path, flags: &[&str]) -> usize {
    let helm = CountingHelm::new();
    patchlint(&[&["check", "--base-ref", "HEAD", "--helm-command", &helm.command()], flags].concat(), repository);
    helm.take_count() / RUNS
}

fn generate(folder: &Path, url: &str) {
    let mut cluster = kustomization("flux-system", "cluster");
    cluster += "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\n";
    cluster += &format!("metadata: {{name: all, namespace: shop}}\nspec: {{url: '{url}'}}\n");
    for number in 0..RELEASES {
        cluster += &kustomization(&format!("app-{number}"), &format!("apps/{number}"));
        write(folder, &format!("apps/{number}/release.yaml"), &release(number, "1.0.0"));
        write(folder, &format!("apps/{number}/settings.yaml"), &settings(&format!("settings-{number}")));
    }
    write(folder, "cluster/all.yaml", &cluster);
    git(folder, &["init", "--quiet"]);
    git(folder, &["add", "--all"]);
    git(folder, &["commit", "--quiet", "--message=base"]);
}

pub fn print() {
    if Command::new("helm").arg("version").output().is_err() {
        return println!("helm is not installed, so no release is measured.\n");
    }
    let [charts, repository, cache] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let server = serve(charts.path());
    generate(repository.path(), &server.url);
    write(repository.path(), "apps/7/release.yaml", &release(7, "1.1.0"));
    let template = |archive| median("helm", &["template", "app-7", archive], charts.path()).cpu;
    let helm = template("web-1.0.0.tgz") + template("web-1.1.0.tgz");
    let check = |flags: &[&str]| patchlint(&[&["check", "--base-ref", "HEAD"], flags].concat(), repository.path()).cpu;
    let plain = check(&[]);
    let flags = ["--enable-helm", "--cache-dir", cache.path().to_str().unwrap(), "--refresh-remote"];
    println!("| A pull request that bumps one of {RELEASES} releases | CPU s | Against the first two |\n|---|---|---|");
    println!("| Its two runs of `helm template` | {helm:.3} | |\n| `check` without Helm | {plain:.3} | |");
    let cpu = check(&flags);
    println!("| `check --enable-helm`, pulling and rendering | {cpu:.3} | {:.2} |", cpu / (helm + plain));

    write(
        repository.path(),
        "apps/7/release.yaml",
        &release(7, "1.0.0").replace("replicaCount", "image: {tag: two}, replicaCount"),
    );
    println!("\nAn edit to one image runs `helm template` {} times.\n", renders(repository.path(), &flags[..3]));

    write(repository.path(), "apps/7/release.yaml", &release(7, "1.0.0"));
    write(repository.path(), "apps/7/settings.yaml", &settings("other"));
    let plain = check(&[]);
    println!("| A pull request that renames a ConfigMap | CPU s | Against the first |\n|---|---|---|");
    println!("| `check` without Helm | {plain:.3} | |");
    for (name, flags) in [("an empty cache", &flags[..]), ("a warm cache", &flags[..3])] {
        let cpu = check(flags);
        println!("| `check --enable-helm`, with {name} | {cpu:.3} | {:.2} |", cpu / plain);
    }
    println!();
}
