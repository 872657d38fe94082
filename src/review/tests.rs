use super::*;
use crate::yaml::node;

/// `@` in `form` stands for each side's text. An empty side is an object that does not exist.
fn told(form: &str, before: &str, after: &str) -> Vec<String> {
    let [before, after] =
        [before, after].map(|side| if side.is_empty() { None } else { Some(node(&form.replace('@', side))) });
    let id = ObjectId::of(after.as_ref().or(before.as_ref()).unwrap());
    let found = concerns(Sides { id: &id, before: before.as_ref(), after: after.as_ref() });
    found.into_iter().map(|it| format!("{:?}: {}", it.kind, it.message)).collect()
}

const ROLE: &str = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [@]}";
const POD: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {template: {spec: {@}}}}";
const NONE: [&str; 0] = [];

#[test]
fn a_role_is_told_by_what_it_gains() {
    let read = "{apiGroups: [''], resources: [pods], verbs: [get, list]}";
    let named = "{apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [get]}";
    let more = "{apiGroups: [''], resources: [pods, secrets], verbs: [get, delete]}";
    assert_eq!(told(ROLE, read, more), ["WiderRbac: Role `r` gains `secrets`, `delete` on `pods`"]);
    assert_eq!(told(ROLE, named, read), ["WiderRbac: Role `r` gains `get`, `list` on `pods`"]);
    assert_eq!(told(ROLE, "", read), ["WiderRbac: Role `r` is new, and grants `pods`"]);
    assert_eq!(told(ROLE, read, named), NONE);
    assert_eq!(told(ROLE, "{apiGroups: ['*'], resources: ['*'], verbs: ['*']}", more), NONE);
}

#[test]
fn a_binding_is_told_by_its_new_subjects() {
    let form = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, \
        roleRef: {kind: ClusterRole, name: admin}, subjects: [@]}";
    let (one, two) = ("{kind: Group, name: ops}", "{kind: Group, name: ops}, {kind: Group, name: all}");
    assert_eq!(told(form, one, two), ["WiderRbac: RoleBinding `b` gives ClusterRole `admin` to Group `all`"]);
    assert_eq!(told(form, two, one), NONE);
}

#[test]
fn a_pod_is_told_by_its_new_privileges() {
    let one = "containers: [{name: a, securityContext: {privileged: true}}, {name: b}]";
    let both = "hostPID: true, containers: [{name: a, securityContext: {privileged: true}}, \
        {name: b, securityContext: {privileged: true}}]";
    assert_eq!(
        told(POD, one, both),
        ["PrivilegedPod: Deployment `d` gets the node's processes, privileged mode in `b`"]
    );
    assert_eq!(told(POD, both, one), NONE);
}

#[test]
fn an_image_is_followed_through_a_renamed_container() {
    let [old, patch] =
        ["containers: [{name: a, image: 'r/shop:1.9'}]", "containers: [{name: a, image: 'r/shop:1.10'}]"];
    assert_eq!(told(POD, old, patch), NONE);
    assert_eq!(
        told(POD, old, "containers: [{name: b, image: 'r/shop:2.0'}]"),
        ["MajorVersion: Image `shop` `1.9` → `2.0`"]
    );
    assert_eq!(
        told(POD, old, "containers: [{name: a, image: 'x/shop:1.9'}]"),
        ["UnknownVersion: Image `r/shop:1.9` → `x/shop:1.9`"]
    );
}

#[test]
fn an_operators_version_counts_as_an_images_does() {
    let form = "{apiVersion: db.example.com/v1, kind: Base, metadata: {name: b}, spec: {version: @}}";
    assert_eq!(told(form, "8.1.0", "9.0.0"), ["MajorVersion: Base `b`: version `8.1.0` → `9.0.0`"]);
    assert_eq!(told(form, "8.1.0", "8.2.0"), NONE);
}

#[test]
fn a_new_way_in_is_told() {
    let route = "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r}, \
        spec: {hostnames: [a.example], parentRefs: [{name: @}]}}";
    assert_eq!(told(route, "inner", "outer"), ["PublicEndpoint: HTTPRoute `r` exposes `a.example` through `outer`"]);
    let service = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: @, ports: [{port: 80}]}}";
    assert_eq!(told(service, "ClusterIP", "NodePort"), ["PublicEndpoint: Service `s` exposes port 80 on every node"]);
    assert_eq!(told(service, "NodePort", "ClusterIP"), NONE);
}

#[test]
fn a_network_policy_that_holds_nothing_back_is_as_good_as_removed() {
    let form = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: n}, \
        spec: {podSelector: {}, ingress: [@]}}";
    let port = "{ports: [{port: 80}]}";
    assert_eq!(told(form, port, ""), ["RemovedNetworkPolicy: NetworkPolicy `n` is removed"]);
    assert_eq!(told(form, port, "{}"), ["RemovedNetworkPolicy: NetworkPolicy `n` lets all traffic in"]);
    assert_eq!(told(form, port, "{ports: [{port: 81}]}"), NONE);
}

fn redefined(before: &str, after: &str) -> (DefinitionEffect, String) {
    let [before, after] = [before, after].map(|spec| {
        let schema = format!("{{openAPIV3Schema: {{properties: {{spec: {spec}}}}}}}");
        node(&format!("{{spec: {{versions: [{{name: v1, served: true, schema: {schema}}}]}}}}"))
    });
    let object = node("{apiVersion: a.example/v1, metadata: {name: main}, spec: {size: 1}}");
    let change = Redefinition::between(&before, &after).change(&[&object]);
    (change.effect, [change.losses, change.others, change.affected].concat().join("; "))
}

#[test]
fn a_definition_is_told_by_its_meaning() {
    use DefinitionEffect::{Changes, Gains, Loses, Narrows, Wording};
    let old = "{properties: {size: {maximum: 5}, title: {description: a}}}";
    for (new, effect, words) in [
        ("{properties: {size: {maximum: 5}, title: {description: b}}}", Wording, ""),
        ("{properties: {size: {maximum: 6}, title: {}}}", Gains, "accepts more in `spec.size`"),
        ("{properties: {size: {maximum: 5, default: 1}, title: {}}}", Changes, "changes the default of `spec.size`"),
        ("{properties: {size: {maximum: 4}, title: {}}}", Narrows, "accepts less in `spec.size`; main"),
        (
            "{required: [title], properties: {size: {maximum: 5}, title: {}}}",
            Narrows,
            "now requires `spec.title`; main",
        ),
        ("{properties: {size: {maximum: 5}}}", Loses, "loses `spec.title`"),
    ] {
        assert_eq!(redefined(old, new), (effect, words.to_owned()), "{new}");
    }
}

#[test]
fn an_image_that_an_operator_is_told_to_run_counts_too() {
    let form = POD.replace('@', "containers: [{name: a, args: ['--solver=r.example/solver:@', 'db.example:80/x']}]");
    assert_eq!(told(&form, "v1.9", "v2.0"), ["MajorVersion: Image `solver` `v1.9` → `v2.0`"]);
    assert_eq!(images_of(&node(&form.replace('@', "v1"))), ["r.example/solver:v1"]);
}

#[test]
fn versions_are_paired_by_their_place() {
    let form = "{apiVersion: db.example.com/v1, kind: Base, metadata: {name: b}, spec: {@}}";
    let old = "db: {tag: 1.0.0}, ui: {tag: 2.0.0}";
    assert_eq!(told(form, old, "db: {tag: 1.0.1}, ui: {tag: '2.0.1@sha256:aa'}"), NONE);
    assert_eq!(
        told(form, old, "db: {tag: 2.0.0}, ui: {tag: 2.0.0}"),
        ["MajorVersion: Base `b`: version `1.0.0` → `2.0.0`"]
    );
    assert_eq!(
        told(form, "image: {repository: a/db, tag: 1.0.0}", "image: {repository: b/db, tag: 1.0.0}"),
        ["UnknownVersion: Image `a/db:1.0.0` → `b/db:1.0.0`"]
    );
    let container = |name: &str, image: &str| format!("containers: [{{name: {name}, image: '{image}'}}]");
    assert_eq!(told(POD, &container("a", "nginx:1.1"), &container("a", "docker.io/library/nginx:1.2")), NONE);
    assert_eq!(
        told(POD, &container("a", "postgres:16.1"), &container("b", "x/pg:17.0")),
        ["UnknownVersion: Image `postgres:16.1` → `x/pg:17.0`"]
    );
}

#[test]
fn a_privilege_counts_in_any_spelling_and_so_does_a_restraint_that_goes() {
    assert_eq!(
        told(POD, "hostPID: false", "hostPID: True"),
        ["PrivilegedPod: Deployment `d` gets the node's processes"]
    );
    let as_user = |user: &str| format!("securityContext: {{{user}}}");
    assert_eq!(told(POD, &as_user("runAsUser: 1000"), &as_user("runAsNonRoot: true")), NONE);
    assert_eq!(
        told(POD, &as_user("runAsUser: 1000"), &as_user("")),
        ["PrivilegedPod: Deployment `d` gets leave to run as root"]
    );
}

#[test]
fn a_rule_for_everyone_undoes_a_policy() {
    let form = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: n}, \
        spec: {podSelector: {}, ingress: [@]}}";
    let from = |cidr: &str| format!("{{from: [{{ipBlock: {{cidr: {cidr}}}}}]}}");
    let open = ["RemovedNetworkPolicy: NetworkPolicy `n` lets all traffic in"];
    assert_eq!(told(form, &from("10.0.0.0/8"), &from("0.0.0.0/0")), open);
    assert_eq!(told(form, "", "{}"), open);
    assert_eq!(told(form, "", &from("10.0.0.0/8")), NONE);
}

#[test]
fn another_account_may_have_other_powers() {
    let [own, admin] = ["serviceAccountName: own", "serviceAccountName: admin"];
    assert_eq!(told(POD, own, admin), ["WiderRbac: Deployment `d` runs as ServiceAccount `admin`"]);
    assert_eq!(told(POD, own, "serviceAccountName: default"), NONE);
}
