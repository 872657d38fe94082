//! The cases in testdata/deployed, each with what Argo CD or Flux made of it.
//!
//! A file starts with the files that all its cases have. A case starts at `#### title`, has one line of the deployer's
//! settings, lists its files as `=== path`, and ends in `>>> built` with an object on each line or in `>>> refused`.
//! The folder `top` is deployed. To record a new case, leave its ending out and run the ignored tests of
//! tests/reference/controllers.rs with `REFERENCE_RECORD=1`.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Repo, project_path, text};

pub const URL: &str = "https://git.example.com/acme/platform.git";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Argo,
    Flux,
}

/// The objects, sorted, or the complaint.
pub type Built = Result<Vec<Value>, String>;

pub struct Case {
    /// All but its ending.
    pub text: String,
    pub title: String,
    pub repo: Repo,
    pub recorded: Option<Built>,
}

impl Tool {
    pub fn file(self) -> std::path::PathBuf {
        project_path(if self == Self::Argo { "testdata/deployed/argo.txt" } else { "testdata/deployed/flux.txt" })
    }

    /// An object named `shop` that deploys `top`, with more settings in its source or spec.
    pub fn object(self, settings: &Value) -> Value {
        let mut own = match self {
            Self::Argo => json!({"repoURL": URL, "path": "top", "targetRevision": "HEAD"}),
            Self::Flux => json!({
                "interval": "10m", "path": "./top", "prune": true,
                "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            }),
        };
        own.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        match self {
            Self::Argo => json!({
                "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
                "metadata": {"name": "shop", "namespace": "argocd"},
                "spec": {"project": "default", "source": own, "destination": {"name": "in-cluster", "namespace": "live"}},
            }),
            Self::Flux => json!({
                "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
                "metadata": {"name": "shop", "namespace": "flux-system"}, "spec": own,
            }),
        }
    }

    pub fn repo(self, settings: &Value, files: &str) -> Repo {
        let repo = Repo::new(files);
        repo.write("cluster/shop.yaml", serde_yaml::to_string(&self.object(settings)).unwrap());
        repo
    }

    /// Also gives the files that they share.
    pub fn cases(self) -> (String, Vec<Case>) {
        let all = std::fs::read_to_string(self.file()).unwrap();
        let mut parts = all.split("#### ");
        let shared = parts.next().unwrap();
        let parse = |part: &str| {
            let (text, ending) = part.split_once(">>> ").unwrap_or((part, ""));
            let [title, settings, files] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { panic!("{text}") };
            let recorded = match ending.strip_prefix("built\n") {
                Some(lines) => Some(Ok(lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect())),
                None => (ending == "refused\n").then(|| Err(String::new())),
            };
            let repo = self.repo(&serde_yaml::from_str(settings).unwrap(), &format!("{shared}{files}"));
            Case { text: text.to_owned(), title: title.to_owned(), repo, recorded }
        };
        (shared.to_owned(), parts.map(parse).collect())
    }
}

/// What `patchlint build` prints for the target that `shop` deploys.
pub fn built_by_patchlint(repo: &Repo) -> Built {
    let report = repo.check("").json();
    let target = report["targets"].as_array().unwrap().iter().find(|it| it["deployedBy"]["name"] == "shop");
    let outcome = repo.run(&format!("build --deployed {}", text(&target.expect("a deployed target")["path"])));
    match outcome.status {
        0 => Ok(comparable(documents(&outcome.stdout))),
        2 => Err(outcome.stderr),
        _ => panic!("{outcome:?}"),
    }
}

pub fn documents(yaml: &str) -> Vec<Value> {
    let all = serde_yaml::Deserializer::from_str(yaml).map(|document| Value::deserialize(document).unwrap());
    all.filter(|document| !document.is_null()).collect()
}

/// Without the marks by which the controllers know their own objects, and in one order.
pub fn comparable(mut objects: Vec<Value>) -> Vec<Value> {
    let marks =
        ["argocd.argoproj.io/tracking-id", "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"];
    for object in &mut objects {
        let metadata = object["metadata"].as_object_mut().unwrap();
        for field in ["labels", "annotations"] {
            let Some(pairs) = metadata.get_mut(field) else { continue };
            pairs.as_object_mut().into_iter().for_each(|pairs| pairs.retain(|key, _| !marks.contains(&key.as_str())));
            if pairs.is_null() || *pairs == json!({}) {
                metadata.remove(field);
            }
        }
        object.sort_all_objects();
    }
    objects.sort_by_cached_key(|it| format!("{} {} {}", it["kind"], it["metadata"]["name"], it["metadata"]));
    objects
}

/// How `ours` departs from `theirs`, if it does.
pub fn difference(theirs: &Built, ours: &Built) -> Option<String> {
    match (theirs, ours) {
        (Ok(theirs), Ok(ours)) => (theirs != ours).then(|| {
            let [theirs, ours] = [theirs, ours].map(|objects| serde_yaml::to_string(objects).unwrap());
            similar::TextDiff::from_lines(&theirs, &ours).unified_diff().header("reference", "patchlint").to_string()
        }),
        (Err(_), Err(_)) => None,
        (Err(message), _) => Some(format!("only the reference refuses it: {message}")),
        (_, Err(message)) => Some(format!("only patchlint refuses it: {message}")),
    }
}
