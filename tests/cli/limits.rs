//! Input past a stated limit gets a refusal that names it, within a cap on memory.
#![cfg(unix)]

use crate::fixtures::config_map;
use crate::support::{Outcome, Repo};

/// Of address space, most of which the allocator and the threads' stacks only reserve.
const CAP_KIB: usize = 3 << 20;

fn assert_refused(repo: &Repo, limit: &str) {
    let mut command = repo.isolated("sh");
    let script = format!("ulimit -v {CAP_KIB} 2>/dev/null; exec \"$0\" check --format json");
    let outcome =
        Outcome::of(command.args(["-c", &script, env!("CARGO_BIN_EXE_patchlint")]).env("RAYON_NUM_THREADS", "2"));
    assert_eq!(outcome.status, 1, "{outcome:?}");
    let finding = &outcome.json()["findings"][0];
    assert!(finding["rule"] == "render-error" && finding["message"].as_str().unwrap().contains(limit), "{finding}");
}

fn with_manifest(content: &str) -> Repo {
    let repo = Repo::new("=== kustomization.yaml\nresources: [a.yaml]");
    repo.write("a.yaml", config_map("a") + content);
    repo
}

#[test]
fn file_size() {
    let repo = with_manifest("");
    std::fs::File::create(repo.root().join("a.yaml")).unwrap().set_len(8 << 30).unwrap();
    assert_refused(&repo, "file size limit");
}

#[test]
fn nesting() {
    assert_refused(&with_manifest(&format!("deep: {}", "[".repeat(100_000))), "nesting limit");
    assert_refused(&with_manifest(&format!("deep:\n{}x", "- ".repeat(100_000))), "nesting limit");
    let chain: String = (1..300).map(|n| format!("k{n}: &k{n} [*k{}]\n", n - 1)).collect();
    assert_refused(&with_manifest(&format!("k0: &k0 [x]\n{chain}")), "nesting limit");
}

#[test]
fn alias_expansion() {
    let levels: String =
        (1..30).map(|n| format!("k{n}: &k{n} [{}]\n", vec![format!("*k{}", n - 1); 9].join(", "))).collect();
    assert_refused(&with_manifest(&format!("k0: &k0 lol\n{levels}")), "alias expansion limit");
}

#[test]
fn include_depth() {
    let repo = Repo::new("=== d150/kustomization.yaml\nresources: []");
    (0..150).for_each(|n| _ = repo.write(&format!("d{n}/kustomization.yaml"), format!("resources: [../d{}]", n + 1)));
    assert_refused(&repo, "include depth limit");
}

#[test]
fn a_cycle_is_named_though_no_target_reaches_it() {
    let repo = Repo::new("=== a/kustomization.yaml\nresources: [../b]\n=== b/kustomization.yaml\nresources: [../a]");
    assert_refused(&repo, "include cycle: a -> b -> a");
    assert_eq!(repo.check("").findings(), ["render-error b/kustomization.yaml:1"]);
    assert_eq!(repo.run("build b").status, 2);
}

#[test]
fn rendered_size_through_diamonds() {
    let repo = Repo::new("=== l0/kustomization.yaml\nresources: [a.yaml]");
    repo.write("l0/a.yaml", format!("{}  big: {}\n", config_map("a"), "x".repeat(100_000)));
    for level in 1..30 {
        for side in ["a", "b"] {
            repo.write(
                &format!("l{level}{side}/kustomization.yaml"),
                format!("namePrefix: {side}\nresources: [../l{}]", level - 1),
            );
        }
        repo.write(&format!("l{level}/kustomization.yaml"), format!("resources: [../l{level}a, ../l{level}b]"));
    }
    assert_refused(&repo, "rendered size limit");
}

#[test]
fn rendered_size_through_copies() {
    let repo = with_manifest(&format!("  big: {}\n", "x".repeat(10_000)));
    let copies: String = (0..60).map(|n| format!("- {{op: copy, from: /data, path: /data/k{n}}}\n")).collect();
    repo.write("copies.yaml", copies)
        .write("kustomization.yaml", "resources: [a.yaml]\npatches: [{path: copies.yaml, target: {name: a}}]");
    assert_refused(&repo, "rendered size limit");
}

#[test]
fn components_that_multiply() {
    let repo = Repo::new(
        "=== app/kustomization.yaml\ncomponents: [../c40]\n=== c0/kustomization.yaml\nkind: Component\nresources: []",
    );
    for n in 1..=40 {
        repo.write(
            &format!("c{n}/kustomization.yaml"),
            format!("kind: Component\ncomponents: [../c{0}, ../c{0}]", n - 1),
        );
    }
    assert_refused(&repo, "component limit");
}
