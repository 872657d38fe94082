//! Reports for the formats' tests.

use super::*;

pub fn place(file: &str, line: usize, label: &str) -> Location {
    let excerpt = Excerpt { first_line: line - 1, lines: vec!["spec:".into(), "  replicas: 2".into()] };
    Location {
        file: file.into(),
        line,
        column: 13,
        end_column: 14,
        label: label.into(),
        in_base: false,
        excerpt: Some(excerpt),
    }
}

pub fn conflict(number: usize) -> Finding {
    Finding {
        rule: "conflicting-patches".into(),
        severity: Severity::Error,
        existing: false,
        message: format!("Deployment/api-{number}: spec.replicas is set to {}, then to 2", number + 5),
        help: "Keep `replicas` in one patch.".into(),
        targets: vec!["overlays/prod".into()],
        locations: vec![
            place(&format!("overlays/prod/save-{number}.yaml"), 6, "this wins"),
            place("overlays/prod/scale.yaml", 6, "this is lost"),
        ],
        fingerprint: format!("f{number}"),
        cause: None,
        overwritten: None,
        resources: vec![format!("Deployment/api-{number}")],
        fixes: Vec::new(),
    }
}

pub fn update(target: &str, name: &str, replicas: usize) -> Change {
    let source = Some(SourceLine { file: "base/api.yaml".into(), line: 6 });
    let (before, after) = (Some(3.into()), Some(replicas.into()));
    Change {
        target: target.into(),
        cluster: None,
        deployed_by: None,
        api_version: "apps/v1".into(),
        kind: "Deployment".into(),
        namespace: Some("shop".into()),
        name: name.into(),
        action: Action::Update,
        waits_for: None,
        pending: false,
        reason: None,
        uncertain: false,
        dropped: false,
        existing: false,
        restarts: Some(false),
        chart: None,
        upgrades: Vec::new(),
        hook: false,
        definition: None,
        stale_pods: Vec::new(),
        fields: vec![FieldChange { path: "spec.replicas".into(), before, after, source: source.clone() }],
        source,
        diff: format!("@@ -5,2 +5,2 @@\n spec:\n-  replicas: 3\n+  replicas: {replicas}\n"),
    }
}

/// One of everything.
pub fn full() -> Report {
    let target = |path: &str, status, reason: Option<&str>| Target {
        path: path.into(),
        cluster: None,
        deployed_by: None,
        standing: None,
        status,
        reason: reason.map(Into::into),
        resources: 3,
        edited: Some(false),
    };
    let mut old = Finding { existing: true, severity: Severity::Warning, ..conflict(1) };
    old.locations[1].excerpt = None;
    let reason = Some("spec.selector is immutable".into());
    let diff = "--- a/overlays/prod/scale.yaml\n+++ b/overlays/prod/scale.yaml\n@@ -6,2 +6 @@\n-  replicas: 5\n   paused: true\n".into();
    let fixes = vec![Fix {
        title: "Remove the earlier value from scale.yaml".into(),
        field: None,
        safe: false,
        edits: Vec::new(),
        diff,
    }];
    let unchecked = Unchecked {
        flag: Some("enable-helm".into()),
        path: "charts/values.yaml".into(),
        deleted: false,
        reason: "the release cache is not rendered".into(),
        remedy: "pass --enable-helm".into(),
        targets: vec!["charts".into()],
    };
    Report {
        version: VERSION,
        targets: vec![
            target("overlays/dev", Status::Rendered, None),
            target("overlays/prod", Status::Rendered, None),
            target("overlays/old", Status::Failed, Some("gone.yaml does not exist")),
            target("charts", Status::Skipped, Some("it needs --enable-helm")),
        ],
        findings: vec![Finding { fixes, ..conflict(0) }, old],
        unchecked: vec![unchecked],
        inputs_changed: Some(true),
        changes: vec![
            update("overlays/dev", "api", 2),
            update("overlays/prod", "api", 2),
            Change { action: Action::Recreate, reason, ..update("overlays/prod", "web", 4) },
        ],
        baseline: Some("commit 1a2b3c4".into()),
        allowed: 1,
        notes: vec!["Secret/db was not compared".into()],
        failed: true,
        ..Report::default()
    }
}

/// The full report with `words` in every text that a repository can choose.
pub fn saying(words: &str) -> Report {
    fn fill(value: &mut serde_json::Value, words: &str) {
        match value {
            serde_json::Value::String(text) => *text = words.to_owned(),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| fill(item, words)),
            serde_json::Value::Object(fields) => (fields.iter_mut())
                .filter(|(key, _)| !matches!(key.as_str(), "status" | "severity" | "action"))
                .for_each(|(_, field)| fill(field, words)),
            _ => {}
        }
    }
    let mut report = serde_json::to_value(full()).unwrap();
    fill(&mut report, words);
    serde_json::from_value(report).unwrap()
}
