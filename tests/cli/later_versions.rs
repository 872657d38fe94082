//! A release after the known one excuses only what it could have added.

use crate::fixtures::BASE;
use crate::support::{Repo, text};

/// The severities of the findings when `old` becomes `new` in a Deployment.
fn severities(version: &str, old: &str, new: &str) -> Vec<String> {
    let repo = Repo::new(BASE);
    repo.commit().edit("base/api.yaml", old, new);
    let outcome = repo.check(&format!("--base-ref HEAD --kubernetes-version {version}"));
    let mut found = outcome.each("findings", |it| text(&it["severity"]).to_owned());
    found.dedup();
    found
}

#[test]
fn what_could_be_new_is_a_warning() {
    for addition in ["warmUp: true", "imagePullPolicy: WhenStale", "livenessProbe: {websocket: {port: 80}}"] {
        let new = format!("image: api:1\n          {addition}");
        assert_eq!(severities("1.36", "image: api:1", &new), ["warning"], "{addition}");
        assert_eq!(severities("1.34", "image: api:1", &new), ["error"], "{addition}");
    }
}

#[test]
fn a_slip_stays_an_error() {
    for (old, new) in [
        ("replicas: 1", "replica: 1"),
        ("replicas: 1", "Replicas: 1"),
        ("replicas: 1", "nodeSelector: {disk: ssd}"),
        ("      containers:", "      replicas: 2\n      containers:"),
        ("image: api:1", "image: api:1\n          hostNetwork: true"),
        ("image: api:1", "image: api:1\n          imagePullPolicy: always"),
        ("      containers:", "      restartPolicy: Never\n      containers:"),
        ("kind: Deployment", "kind: Deploymnet"),
    ] {
        assert!(severities("1.36", old, new).contains(&"error".to_owned()), "{new}");
    }
}
