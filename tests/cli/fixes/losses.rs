//! What no fix takes away or changes unasked, though every render would allow it.

use super::{overlay, replicas, titles};
use crate::fixtures::config_map;
use crate::record::files;
use crate::support::Repo;

const ALL_FIXES: &str = "--fix --unsafe-fixes";
const ENTRY: &str = "patches:\n  - path: one.yaml\n";

fn is_left_alone(repo: &Repo, arguments: &str) -> bool {
    repo.check(&format!("{ALL_FIXES} {arguments}")).stderr.ends_with("Fixed 0 findings in 0 files.\n")
}

#[test]
fn text_with_a_comment_is_offered_for_removal_and_never_removed() {
    let marked = replicas(1).replace("replicas: 1", r#"replicas: 1 # {"$imagepolicy": "a:b"}"#);
    let inline = |patch: &str| format!("patches:\n  - patch: |\n      {}\n", patch.trim().replace('\n', "\n      "));
    for (rest, patch) in [
        (ENTRY.to_owned(), marked.clone()),
        (inline(&marked), String::new()),
        (inline(&replicas(1).replace("  replicas", "  # renovate: depName=api\n  replicas")), String::new()),
        (ENTRY.replace("  -", "  # Raised by the night job.\n  -"), replicas(1)),
        (ENTRY.to_owned(), replicas(2) + "  # renovate: depName=api\r\n  paused: null\n"),
        (ENTRY.to_owned(), replicas(2) + "  paused: null # The operator sets it.\n"),
        ("namespace: a # patchlint: allow env-order # kpt-set: ${namespace}\n".to_owned(), String::new()),
    ] {
        let repo = overlay(&rest);
        repo.write("prod/one.yaml", &patch);
        let offered = titles(&repo.check(""));
        assert!(offered.len() == 1 && offered[0].starts_with("Remove") && !offered[0].contains("safe"), "{offered:?}");
        assert!(is_left_alone(&repo, ""), "{rest}{patch}");
    }
}

#[test]
fn a_comment_on_what_stays_is_no_obstacle() {
    let repo = overlay(ENTRY);
    let kept = format!("# Ours.\n{}", replicas(2).replace("replicas: 2", "replicas: 2 # For the night."));
    repo.write("prod/one.yaml", format!("{kept}  # patchlint: allow env-order -- see #12\n  paused: null\n"));
    repo.check("--fix");
    assert_eq!(repo.read("prod/one.yaml"), kept);
}

/// Files that name `prod/one.yaml`, and that no run reads.
const READERS: [&str; 5] = [
    "=== Makefile\nscale:\n\tfor p in prod/*.yaml; do kubectl patch deploy api --patch-file $$p; done\n",
    "=== Makefile\nscale:\n\tkubectl patch deploy api --patch-file=prod/one.yaml\n",
    "=== bin/scale\nkubectl patch deploy api --patch-file \"$ENV/one.yaml\"\n",
    "=== .gitignore\n/local\n=== local/kustomization.yaml\nresources: [../base]\npatches: [{path: ../prod/one.yaml}]\n",
    "=== .patchlint.yaml\nexclude: [lab]\n=== lab/kustomization.yaml\nresources: [gone]\npatches: [{path: ../prod/one.yaml}]\n",
];
const NAMESAKE: &str = "=== lab/one.yaml\n{}\n=== lab/Makefile\nall: one.yaml lab/*.yaml lab/one.yaml prod/none.yaml\n";

#[test]
fn a_file_that_something_else_names_is_not_deleted() {
    let stays = |others: &str| {
        let repo = overlay("");
        repo.add(others).commit().edit("prod/kustomization.yaml", "base\n", &format!("base\n{ENTRY}"));
        repo.write("prod/one.yaml", replicas(1)).commit().check(&format!("--base-ref HEAD~ {ALL_FIXES}"));
        repo.root().join("prod/one.yaml").exists()
    };
    for reader in READERS {
        assert!(stays(reader), "{reader}");
    }
    assert!(stays("=== renovate.json\n{\"kubernetes\": {\"fileMatch\": [\"^prod/.+yaml$\"]}}\n"));
    assert!(!stays(NAMESAKE));
}

#[test]
fn a_file_that_something_else_names_is_not_edited() {
    let stays = |others: &str| {
        let repo = overlay(ENTRY);
        is_left_alone(repo.add(others).write("prod/one.yaml", replicas(2) + "  paused: null\n").commit(), "")
    };
    for reader in READERS {
        assert!(stays(reader), "{reader}");
    }
    assert!(!stays(NAMESAKE));
    assert!(!stays("=== report.json\n{\"file\": \"prod/one.yaml\"}\n"));
}

#[test]
fn a_component_keeps_its_patch_for_an_overlay_that_git_ignores() {
    let repo = overlay("components: [../nightly]\n");
    let patch = (replicas(2) + "  paused: null").replace('\n', "\n      ");
    repo.write("nightly/kustomization.yaml", format!("kind: Component\npatches:\n  - patch: |\n      {patch}\n"));
    assert_eq!(titles(&repo.commit().check("")), ["Remove the delete (safe)"]);
    repo.write(".gitignore", "/local\n").write("local/kustomization.yaml", "components: [../nightly]\n");
    assert!(is_left_alone(&repo, ""));
}

#[test]
fn an_example_is_not_listed() {
    for (name, text) in [
        ("more.example.yaml", config_map("more")),
        ("sample-more.yaml", config_map("more")),
        ("more.yaml", format!("# An example: copy it.\n{}", config_map("more"))),
        ("more.yaml", config_map("more").replace("value", "<your-key>")),
    ] {
        let repo = overlay("");
        repo.commit().write(&format!("prod/{name}"), &text);
        assert_eq!(titles(&repo.check("--base-ref HEAD")), ["List it under `resources`"]);
        assert!(is_left_alone(&repo, "--base-ref HEAD"), "{name} {text}");
    }
}

#[test]
fn quotes_stay_on_a_value_that_would_read_as_another() {
    for (value, stays) in [("010", true), ("0x10", true), ("1_0", true), ("1e1", true), ("10", false), ("0", false)] {
        let repo = overlay("");
        repo.edit("base/api.yaml", "replicas: 1", &format!("replicas: \"{value}\""));
        assert_eq!(repo.check("").stdout.contains("Remove the quotes"), !stays, "{value}");
        assert_eq!(is_left_alone(&repo, ""), stays, "{value}");
    }
}

/// The same inode has the same owner, which a test could change only as root.
#[cfg(unix)]
#[test]
fn a_fixed_file_is_the_same_file_and_no_other_appears() {
    use std::os::unix::fs::MetadataExt;
    let repo = overlay("# patchlint: allow env-order\n");
    let state = || {
        let metadata = std::fs::metadata(repo.root().join("prod/kustomization.yaml")).unwrap();
        (metadata.ino(), metadata.uid(), Vec::from_iter(files(repo.root()).into_keys()))
    };
    let before = state();
    repo.check("--fix");
    assert_eq!((state(), repo.read("prod/kustomization.yaml").as_str()), (before, "resources:\n  - ../base\n"));
}
