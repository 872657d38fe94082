//! The repositories that the benchmark generates.

use std::fmt::Write;
use std::path::Path;

pub fn write(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

pub fn deployment(name: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  labels:
    app: {name}
spec:
  replicas: 1
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
        - name: app
          image: registry.example.com/shop/{name}:1.4.0
          ports:
            - containerPort: 8080
          env:
            - name: LOG_LEVEL
              value: info
          envFrom:
            - configMapRef:
                name: {name}
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
"
    )
}

fn service(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\nspec:\n  selector:\n    app: {name}\n  ports:\n    - port: 80\n      targetPort: 8080\n"
    )
}

/// Adds a variable to the container.
fn patch(name: &str, variable: &str, value: usize) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  template:
    spec:
      containers:
        - name: app
          env:
            - name: {variable}
              value: \"{value}\"
"
    )
}

pub fn base(root: &Path, folder: &str, names: &[String], with_services: bool) {
    let (mut resources, mut generators) = (String::new(), String::new());
    for name in names {
        let service = if with_services { format!("---\n{}", service(name)) } else { String::new() };
        write(root, &format!("{folder}/{name}.yaml"), &(deployment(name) + &service));
        writeln!(resources, "  - {name}.yaml").unwrap();
        writeln!(generators, "  - name: {name}\n    literals:\n      - SERVICE={name}").unwrap();
    }
    write(
        root,
        &format!("{folder}/kustomization.yaml"),
        &format!("resources:\n{resources}configMapGenerator:\n{generators}"),
    );
}

fn overlay(root: &Path, folder: &str, header: &str, patches: impl Iterator<Item = String>) {
    let mut kustomization = format!("{header}patches:\n");
    for (number, patch) in patches.enumerate() {
        write(root, &format!("{folder}/patch-{number}.yaml"), &patch);
        writeln!(kustomization, "  - path: patch-{number}.yaml").unwrap();
    }
    write(root, &format!("{folder}/kustomization.yaml"), &kustomization);
}

/// Deployments that each have a patch and a generated ConfigMap, under a prefix and a namespace.
pub fn many_resources(root: &Path, count: usize) {
    let names: Vec<String> = (0..count).map(|number| format!("app-{number}")).collect();
    base(root, "base", &names, false);
    let header = "namespace: shop\nnamePrefix: prod-\nresources:\n  - ../../base\n";
    overlay(root, "overlays/0", header, names.iter().map(|name| patch(name, "WORKERS", 4)));
}

/// Overlays with two patches each, on ten shared bases of fifteen resources.
pub fn many_overlays(root: &Path, count: usize) {
    let names: Vec<String> = (0..5).map(|number| format!("app-{number}")).collect();
    (0..10).for_each(|number| base(root, &format!("bases/{number}"), &names, true));
    for number in 0..count {
        let header =
            format!("namespace: team-{number}\nnamePrefix: t{number}-\nresources:\n  - ../../bases/{}\n", number % 10);
        overlay(
            root,
            &format!("overlays/{number}"),
            &header,
            names[..2].iter().map(|name| patch(name, "TEAM", number)),
        );
    }
}

/// Patches that each add a variable to the same container.
pub fn many_patches(root: &Path, count: usize) {
    base(root, "base", &["app".to_owned()], false);
    overlay(
        root,
        "overlays/0",
        "resources:\n  - ../../base\n",
        (0..count).map(|number| patch("app", &format!("FLAG_{number}"), number)),
    );
}
