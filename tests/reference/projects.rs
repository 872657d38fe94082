//! Which destinations and sources an AppProject allows, against the real Argo CD. Its controller, which alone judges
//! kinds, does not run here.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::argo_server;
use crate::generate::Dice;
use crate::support::{Repo, text};

const SERVERS: [&str; 2] = ["https://kubernetes.default.svc", "https://127.0.0.1:1"];
const NAMESPACES: [&str; 4] = ["shop", "shop-test", "kube-system", "mail"];
const SOURCES: [&str; 4] = [
    "https://127.0.0.1:1/acme/shop.git",
    "https://127.0.0.1:1/acme/mail",
    "https://127.0.0.1:1/acme/team/web.git",
    "https://127.0.0.1:1/Other/shop.git",
];
const PROJECTS: usize = 30;

fn object(kind: &str, name: &str, spec: &Value) -> Value {
    let metadata = json!({"name": name, "namespace": "argocd"});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
}

fn project(name: &str, dice: &mut Dice) -> Value {
    let (mut destinations, mut sources) = (Vec::new(), Vec::new());
    for _ in 0..2 {
        let server = dice.pick(&["*", "*", SERVERS[0], SERVERS[1], "https://127.*", "!https://127.*"]);
        let namespace = dice.pick(&["*", "shop", "shop*", "shop-?est", "!kube-system", "!shop*", "{shop,mail}"]);
        destinations.push(json!({"server": server, "namespace": namespace}));
        sources.push(dice.pick(&[
            "*",
            "https://127.0.0.1:1/acme/*",
            "https://127.0.0.1:1/acme/**",
            "https://127.0.0.1:1/acme/shop",
            "https://127.0.0.1:1/acme/mail.git",
            "https://127.0.0.1:1/other/shop.git",
            "!https://127.0.0.1:1/acme/shop.git",
        ]));
    }
    destinations.dedup();
    sources.dedup();
    object("AppProject", name, &json!({"destinations": destinations, "sourceRepos": sources}))
}

#[test]
#[ignore = "needs Argo CD and an API server"]
fn argo_server_refuses_the_applications_that_are_predicted() {
    let mut dice = Dice::new(1);
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster"});
    let mut objects = vec![json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "edge", "namespace": "argocd", "labels": labels},
        "stringData": {"name": "edge", "server": SERVERS[1], "config": "{}"},
    })];
    for number in 0..PROJECTS {
        let name = format!("project-{number}");
        objects.push(project(&name, &mut dice));
        for letter in 'a'..='d' {
            let spec = json!({
                "project": name,
                "source": {"repoURL": dice.pick(&SOURCES), "path": "app"},
                "destination": {"server": dice.pick(&SERVERS), "namespace": dice.pick(&NAMESPACES)},
            });
            objects.push(object("Application", &format!("app-{number}{letter}"), &spec));
        }
    }
    let repo = Repo::new("");
    repo.write("all.yaml", String::from_iter(objects.iter().map(|object| format!("---\n{object}\n"))));

    let report = repo.check("all.yaml").json();
    let mut predicted = BTreeSet::new();
    for finding in report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "refused-by-policy") {
        predicted.extend(finding["resources"].as_array().unwrap().iter().map(|it| text(it).to_owned()));
    }
    assert!(predicted.len() > PROJECTS && predicted.len() < PROJECTS * 7 / 2, "{} are refused", predicted.len());
    let (answers, mut wrong) = (argo_server::permissions(&repo), Vec::new());
    assert_eq!(answers.len(), PROJECTS * 4);
    for answer in answers {
        if answer["error"].is_string() != predicted.contains(&format!("Application/{}", text(&answer["name"]))) {
            wrong.push(answer.to_string());
        }
    }
    assert!(wrong.is_empty(), "{}\n{}", wrong.join("\n"), repo.read("all.yaml"));
}
