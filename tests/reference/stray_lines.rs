//! Document markers, comments and stray punctuation, put at random into each kind of file that a build reads.
//!
//! `REFERENCE_CASES` and `REFERENCE_SEED` give the count and the first seed.

use serde_json::json;

use crate::answer::Answer;
use crate::cases::{Tool, built_by_patchlint, difference};
use crate::controllers::built_by_flux;
use crate::differential::setting;
use crate::generate::Dice;
use crate::support::{Repo, text};

/// Every line of every file shows in the output.
const FILES: &str = r#"
=== top/kustomization.yaml
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - maps.yaml
components: [../component]
configurations: [configuration.yaml]
namePrefix: a-
patches:
  - {path: merge.yaml}
  - {path: operations.yaml, target: {name: one}}
  - {path: operations.json, target: {name: two}}
patchesJson6902:
  - {path: legacy.yaml, target: {version: v1, kind: ConfigMap, name: two}}
replacements:
  - path: replacements.yaml
transformers: [plugin.yaml]
=== top/maps.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: one
data:
  owner: shop
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: two}, data: {copy: none}}
=== top/merge.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: one}
data:
  merged: "yes"
=== top/operations.yaml
- op: add
  path: /data/first
  value: added
- {op: add, path: /data/second, value: added}
=== top/operations.json
[
  {"op": "add", "path": "/data/json", "value": "added"}
]
=== top/legacy.yaml
- op: add
  path: /data/legacy
  value: added
=== top/replacements.yaml
source: {name: three, fieldPath: data.level}
targets:
  - select: {name: two}
    fieldPaths: [data.copy]
=== top/configuration.yaml
namePrefix:
  - path: data/owner
    kind: ConfigMap
=== top/plugin.yaml
apiVersion: builtin
kind: LabelTransformer
metadata: {name: team}
labels: {team: shop}
fieldSpecs: [{path: metadata/labels, create: true}]
=== base/kustomization.yaml
resources:
- map.yaml
commonAnnotations:
  from: base
=== base/map.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: three
data:
  level: info
=== component/kustomization.yaml
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {name: three}
    patch: |
      - op: add
        path: /data/inline
        value: added
  - patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: three}
      data: {merged: inline}
"#;

const MARKERS: &[&str] = &[
    "---",
    "---\n---",
    "---\n# a comment\n---",
    "--- # a comment",
    "---#",
    "--- a",
    "----",
    "...",
    "...\n---",
    "# a comment",
    "~\n---",
    "{}\n---",
    "[]\n---",
    "---\n[",
    "",
];

const PUNCTUATION: &[&str] =
    &[":", ": a", "-", "--", ",", "[", "]", "{", "}", "?", "|", ">", "'", "\"", "&", "*", "!", "%", "@", "`", "="];

/// Edits one file, and gives its path.
fn edit(repo: &Repo, dice: &mut Dice) -> &'static str {
    let paths: Vec<&str> = FILES.lines().filter_map(|line| line.strip_prefix("=== ")).collect();
    let path = dice.pick(&paths);
    let mut lines: Vec<String> = repo.read(path).lines().map(str::to_owned).collect();
    for _ in 0..dice.pick(&[1, 1, 2]) {
        let anywhere = dice.below(lines.len());
        let position = dice.pick(&[0, lines.len(), anywhere, anywhere]);
        let indent_there = " ".repeat(lines[anywhere].len() - lines[anywhere].trim_start().len());
        let indent = dice.pick(&["", "", &indent_there]).to_owned();
        let stray = match dice.below(10) {
            0..6 => dice.pick(MARKERS),
            6..8 => dice.pick(PUNCTUATION),
            8 => {
                lines.insert(position, "\t".to_owned());
                continue;
            }
            _ => {
                lines[dice.pick(&[0, anywhere])].insert(0, ' ');
                continue;
            }
        };
        lines.insert(position, stray.split('\n').map(|line| format!("{indent}{line}")).collect::<Vec<_>>().join("\n"));
    }
    repo.write(path, lines.join("\n") + "\n");
    path
}

/// kustomize looks a little past the end of a document, and may stumble there. patchlint fails the check either way.
fn fails_for_lost_text(repo: &Repo) -> bool {
    let findings = repo.check("").each("findings", |it| format!("{} {}", text(&it["severity"]), text(&it["rule"])));
    findings.iter().any(|finding| finding == "error dropped-documents")
}

/// `compare` says whether the real program builds the repository, and how patchlint departs from it.
fn compare_edits(count: u64, compare: impl Fn(&Repo) -> (bool, Option<String>)) {
    let unedited = || Tool::Flux.repo(&json!({}), FILES);
    assert_eq!(compare(&unedited()), (true, None));
    let (first, count) = (setting("REFERENCE_SEED", 1), setting("REFERENCE_CASES", count));
    let (mut built, mut disagreeing) = (0, Vec::new());
    for seed in first..first + count {
        let repo = unedited();
        let path = edit(&repo, &mut Dice::new(seed));
        let (builds, difference) = compare(&repo);
        built += u64::from(builds);
        if let Some(difference) = difference
            && (builds || !fails_for_lost_text(&repo))
        {
            println!("seed {seed}, {path}: {:?}\n{difference}", repo.read(path));
            disagreeing.push(seed);
        }
    }
    println!("{count} edits: {built} build, and {} disagree", disagreeing.len());
    assert!(disagreeing.is_empty(), "seeds {disagreeing:?}");
    assert!(count < 50 || built * 8 > count, "many edits should build, or little output is compared");
}

#[test]
#[ignore = "needs kustomize"]
fn stray_lines_are_read_as_kustomize_reads_them() {
    compare_edits(150, |repo| {
        let theirs = Answer::of_kustomize(repo, "top");
        (matches!(theirs, Answer::Built(_)), theirs.difference(&Answer::of_patchlint(repo, "top")))
    });
}

#[test]
#[ignore = "needs flux"]
fn stray_lines_are_read_as_flux_reads_them() {
    compare_edits(60, |repo| {
        let theirs = built_by_flux(repo);
        (theirs.is_ok(), difference(&theirs, &built_by_patchlint(repo)))
    });
}
