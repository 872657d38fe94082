//! Verdicts that depend on the release of Kubernetes or Flux. One after the known ones excuses only what it could have added.

use crate::fixtures::BASE;
use crate::support::{Outcome, Repo, text};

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
        assert_eq!(severities("1.99", "image: api:1", &new), ["warning"], "{addition}");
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
        assert!(severities("1.99", old, new).contains(&"error".to_owned()), "{new}");
    }
}

/// The severity and message of each finding in one file.
fn judged(manifest: &str, version: &str) -> Vec<String> {
    let repo = Repo::new(&format!("=== app.yaml\n{manifest}"));
    let flag = if version.is_empty() { String::new() } else { format!("--kubernetes-version {version}") };
    verdicts(&repo.check(&format!("app.yaml {flag}")))
}

fn verdicts(outcome: &Outcome) -> Vec<String> {
    outcome.each("findings", |it| format!("{} {}", text(&it["severity"]), text(&it["message"])))
}

/// A letter for each of no version, 1.31, 1.34 and 1.37: `e` for an error, `w` for a warning, `-` for neither.
fn by_release(manifest: &str) -> String {
    let letter = |version| judged(manifest, version).first().map_or('-', |it| it.chars().next().unwrap());
    String::from_iter(["", "1.31", "1.34", "1.37"].map(letter))
}

fn pod(spec: &str, container: &str) -> String {
    let spec = format!("{{containers: [{{name: a, image: a, {container}}}], {spec}}}");
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {spec}}}")
}

#[test]
fn without_a_version_only_what_every_release_refuses_is_an_error() {
    let named = |kind: &str, name: &str, spec: &str| format!("{{{kind}, metadata: {{name: {name}}}, spec: {spec}}}");
    let policy = "{ingress: [{from: [{ipBlock: {cidr: 10.1.2.3/16}}]}]}";
    for (manifest, expected) in [
        (pod("warmUp: true", ""), "eeee"),
        (pod("hostnameOverride: till", ""), "wew-"),
        (pod("hostnameOverride: 7", ""), "eeee"),
        (pod("workloadRef: {name: a, podGroup: a}", ""), "weee"),
        (pod("hostUsers: false", ""), "-w--"),
        (pod("hostUsers: true", ""), "----"),
        (pod("tolerations: [{key: a, operator: Gt, value: '1'}]", ""), "weew"),
        (pod("", "lifecycle: {stopSignal: SIGRTMIN+1}"), "weww"),
        (pod("", "env: [{name: 1st, value: a}]"), "we--"),
        (pod("", "restartPolicy: Never"), "wew-"),
        (named("apiVersion: v1, kind: Service", "3d", "{ports: [{port: 80}]}"), "wee-"),
        (named("apiVersion: v1, kind: Service", "3D", "{ports: [{port: 80}]}"), "eeee"),
        (named("apiVersion: networking.k8s.io/v1, kind: NetworkPolicy", "a", policy), "w--e"),
        (named("apiVersion: resource.k8s.io/v1, kind: DeviceClass", "a", "{}"), "we--"),
        (named("apiVersion: resource.k8s.io/v1alpha3, kind: DeviceClass", "a", "{}"), "w-ee"),
        (named("apiVersion: batch/v1beta1, kind: CronJob", "a", "{}"), "eeee"),
    ] {
        assert_eq!(by_release(&manifest), expected, "{manifest}");
    }
    let said = judged(&named("apiVersion: v1, kind: Service", "3d", "{ports: [{port: 80}]}"), "");
    assert!(said[0].contains("only Kubernetes 1.31 to 1.35 would"), "{said:?}");
}

#[test]
fn the_resources_of_a_suspended_job_may_change_from_1_36() {
    let job = "=== job/job.yaml
apiVersion: batch/v1
kind: Job
metadata: {name: a}
spec:
  suspend: true
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, resources: {limits: {cpu: 1}}}]}}";
    let repo = Repo::new(job);
    repo.commit().edit("job/job.yaml", "cpu: 1", "cpu: 2");
    let severities =
        |flag| repo.check(&format!("--base-ref HEAD {flag}")).each("findings", |it| text(&it["severity"]).to_owned());
    assert_eq!(severities("--kubernetes-version 1.35"), ["error"]);
    assert_eq!(severities(""), ["warning"]);
    assert!(severities("--kubernetes-version 1.36").is_empty());
}

/// Two clusters that a FluxInstance syncs each, and that both deploy `apps`.
fn two_clusters(versions: [&str; 2], object: &str) -> Repo {
    let repo = Repo::new(&format!("=== apps/object.yaml\n{object}"));
    for (name, version) in ["east", "west"].into_iter().zip(versions) {
        repo.add(&format!(
            "=== clusters/{name}/flux.yaml
apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata: {{name: flux, namespace: flux-system}}
spec: {{distribution: {{version: {version}}}, sync: {{kind: GitRepository, path: clusters/{name}}}}}
=== clusters/{name}/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: apps, namespace: flux-system}}
spec: {{interval: 1m, prune: true, path: apps, targetNamespace: shop, sourceRef: {{kind: GitRepository, name: flux-system}}}}"
        ));
    }
    repo
}

#[test]
fn a_cluster_s_own_version_wins_and_the_others_keep_the_common_one() {
    let repo = two_clusters(["2.9.x"; 2], &pod("hostnameOverride: till", ""));
    let said = |clusters: &str, flag: &str| {
        verdicts(&repo.write(".patchlint.yaml", format!("clusters: {clusters}")).check(flag))
    };
    let refused = ["error Pod/a: spec.hostnameOverride is an unknown field in Kubernetes 1.33"];
    assert_eq!(said("[{name: west, kubernetesVersion: '1.33'}]", "--kubernetes-version 1.35"), refused);
    assert_eq!(said("[{name: west, kubernetesVersion: 1.35}]", "--kubernetes-version 1.33"), refused);
    let both = "[{name: west, kubernetesVersion: 1.35}, {name: east, kubernetesVersion: 1.36}]";
    assert!(said(both, "--kubernetes-version 1.33").is_empty());
    let errors = said("[{name: west, kubernetesVersion: 1.33}]", "");
    assert!(errors.contains(&refused[0].to_owned()), "{errors:?}");
}

const OLD_SOURCE: &str = "apiVersion: source.toolkit.fluxcd.io/v1beta2
kind: HelmRepository
metadata: {name: charts}
spec: {url: 'https://charts.example.com', interval: 1h}";

#[test]
fn each_cluster_s_flux_decides_which_of_its_apis_exist() {
    let said = |versions, object: &str| verdicts(&two_clusters(versions, object).check(""));
    assert!(said(["2.6.x", "2.7.5"], OLD_SOURCE).is_empty());
    let removed = said(["2.7.x", "2.8.x"], OLD_SOURCE);
    assert!(
        removed.len() == 1 && removed[0].starts_with("error") && removed[0].ends_with("since Flux 2.8"),
        "{removed:?}"
    );
    let early = said(["2.2.x", "2.x"], &OLD_SOURCE.replace("v1beta2", "v1"));
    assert!(early.len() == 1 && early[0].ends_with("before Flux 2.3, and the repository installs 2.2"), "{early:?}");
}

#[test]
fn an_upgrade_of_flux_is_held_against_the_objects_that_stay() {
    let repo = two_clusters(["2.7.x"; 2], OLD_SOURCE);
    repo.commit().edit("clusters/west/flux.yaml", "2.7.x", "2.8.x");
    for flag in ["", "--changed-only"] {
        let outcome = repo.check(&format!("--base-ref HEAD {flag}"));
        let found = outcome.each("findings", |it| format!("{} {}", text(&it["severity"]), it["existing"]));
        assert_eq!(found, ["error false"], "{flag} {:?}", verdicts(&outcome));
    }
}
