//! Seeded patches, of which many are dead, in the ways that people write them.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{BASE, HEAD};
use crate::record::files;
use crate::support::Repo;

/// What follows `spec:` in a merge patch, or a whole JSON patch.
const BODIES: [&str; 10] = [
    "\n  replicas: 1",
    "\n  replicas: 2  # more",
    " {replicas: 2, paused: null}",
    "\n  # Gone long ago.\n  minReadySeconds: null\n  paused: true",
    "\n  template:\n    spec:\n      containers:\n      - name: cache\n        $patch: delete",
    "\n  template:\n    spec:\n      containers:\n      - env:\n        - {name: MODE, $patch: delete}\n        name: server",
    "\n  template:\n    spec:\n      containers:\n        - tty: null\n          name: server\n          workingDir: /srv",
    "- op: replace\n  path: /spec/replicas\n  value: 1",
    "[{\"op\": \"add\", \"path\": \"/spec/paused\", \"value\": true}]",
    "- {op: add, path: /spec/replicas, value: 2}",
];

#[derive(Clone, Debug)]
struct Patch {
    body: usize,
    /// Inline, in a file of its overlay, or in one that both overlays list.
    home: u8,
    is_aimed_amiss: bool,
}

fn write(repo: &Repo, overlay: &str, patches: &[Patch], ending: &str) {
    let mut listing = "resources:\n- ../base\n# patchlint: allow env-order\npatches:\n".to_owned();
    for (number, Patch { body, home, is_aimed_amiss }) in patches.iter().enumerate() {
        let is_json = BODIES[*body].starts_with(['-', '[']);
        let text = if is_json { BODIES[*body].to_owned() } else { format!("{HEAD}spec:{}", BODIES[*body]) };
        let file = if *home == 1 { format!("{number}.yaml") } else { format!("../shared-{body}.yaml") };
        if *home == 0 {
            listing += &format!("- patch: |-\n    {}\n", text.replace('\n', "\n    "));
        } else {
            repo.write(&format!("{overlay}/{file}"), text.replace('\n', ending));
            listing += &format!("- path: {file}\n");
        }
        if is_json || *is_aimed_amiss {
            listing +=
                if *is_aimed_amiss { "  target: {kind: CronJob}\n" } else { "  target:\n    kind: Deployment\n" };
        }
    }
    repo.write(&format!("{overlay}/kustomization.yaml"), listing.replace('\n', ending));
}

#[test]
fn safe_fixes_keep_every_render_and_a_second_run_changes_nothing() {
    let patch = (0..BODIES.len(), 0..3u8, prop::bool::weighted(0.15));
    let patch = patch.prop_map(|(body, home, is_aimed_amiss)| Patch { body, home, is_aimed_amiss });
    let overlays = (prop::collection::vec(patch.clone(), 1..5), prop::collection::vec(patch, 1..4), any::<[bool; 2]>());
    let (config, fixed) = (Config { cases: 60, failure_persistence: None, ..Config::default() }, Cell::new(0));
    let test = |(first, second, [is_crlf, is_partial]): (Vec<Patch>, Vec<Patch>, [bool; 2])| {
        let repo = Repo::new(BASE);
        for (overlay, patches) in [("a", &first), ("b", &second)] {
            write(&repo, overlay, patches, if is_crlf { "\r\n" } else { "\n" });
        }
        let builds =
            || ["a", "b"].map(|it| repo.run(&format!("build {it} --load-restrictor LoadRestrictionsNone")).stdout);
        let findings =
            |arguments: &str| repo.check(&format!("{} {arguments}", if is_partial { "a" } else { "" })).findings();
        let (built, before) = (builds(), findings(""));
        let after = findings("--fix");
        let once = files(repo.root());
        prop_assert_eq!(builds(), built);
        prop_assert_eq!(findings("--fix"), after.clone());
        prop_assert_eq!(files(repo.root()), once);
        fixed.set(fixed.get() + before.len() - after.len());
        Ok(())
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha)).run(&overlays, test).unwrap();
    assert!(fixed.get() > 150, "{fixed:?}");
}
