//! The rules on finished objects: what real repositories mean, and the slip beside it.

use crate::fixtures::config_map;
use crate::gitops::{fleet, flux};
use crate::support::{Repo, text};

const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n    - name: web\n      image: web\n";

fn rules(repo: &Repo, arguments: &str) -> Vec<String> {
    let all = repo
        .check(arguments)
        .each("findings", |it| if it["existing"] == true { String::new() } else { text(&it["rule"]).into() });
    all.into_iter().filter(|rule| !rule.is_empty()).collect()
}

/// The findings for `files` are none, and with one edit they are `rule`'s.
#[track_caller]
fn differs(files: &str, [file, meant, slip]: [&str; 3], rule: &str) {
    let repo = Repo::new(files);
    assert_eq!(rules(&repo, ""), [""; 0]);
    assert_eq!(rules(repo.edit(file, meant, slip), ""), [rule]);
}

#[test]
fn a_bare_variable_is_left_to_whatever_fills_it_in() {
    differs(&format!("=== a.yaml\n{}", config_map("$NAME")), ["a.yaml", "$NAME", "NAME"], "invalid-resource");
}

#[test]
fn a_tools_configuration_may_have_metadata_of_its_own() {
    let file = "=== a.yaml\napiVersion: tool.example.com/v1\nkind: Settings\nmetadata: {name: a, region: west}";
    differs(file, ["a.yaml", "region: west", "lables: {a: b}"], "invalid-resource");
}

#[test]
fn an_omitted_value_may_clear_a_scalar_but_not_a_map() {
    let files = format!(
        "=== kustomization.yaml\nresources: [pod.yaml]\npatches: [{{path: patch.yaml}}]\n=== pod.yaml\n{POD}  hostname: a\n  \
         nodeSelector: {{a: b}}\n=== patch.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  hostname:\n"
    );
    differs(&files, ["patch.yaml", "hostname", "nodeSelector"], "implicit-null");
}

#[test]
fn a_json_add_that_restates_most_of_a_map_means_to_drop_the_rest() {
    let files = format!(
        "=== kustomization.yaml\nresources: [pod.yaml]\npatches: [{{path: patch.yaml, target: {{kind: Pod}}}}]\n=== pod.yaml\n{POD}  \
         nodeSelector: {{a: b, c: d, e: f}}\n=== patch.yaml\n- {{op: add, path: /spec/nodeSelector, value: {{a: b, c: d, g: h}}}}"
    );
    differs(&files, ["patch.yaml", "a: b, c: d, ", ""], "list-replaced");
}

#[test]
fn beside_objects_in_the_default_namespace_one_needs_none() {
    let placed =
        |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: default}}\n---\n");
    let repo = Repo::new("=== kustomization.yaml\nresources: [all.yaml]");
    let all = ["a", "b", "c"].map(placed).concat() + POD;
    assert_eq!(rules(repo.write("all.yaml", &all), ""), [""; 0]);
    assert_eq!(
        rules(repo.write("all.yaml", all.replace("default", "shop")), "kustomization.yaml"),
        ["missing-namespace"]
    );
    assert_eq!(rules(repo.remove("kustomization.yaml"), ""), [""; 0], "loose files are applied one by one");
}

#[test]
fn a_file_that_the_pull_requests_docs_name_is_applied_by_hand() {
    let repo = Repo::new(&format!("=== app/kustomization.yaml\nresources: [pod.yaml]\n=== app/pod.yaml\n{POD}"));
    repo.commit().write("app/extra.yaml", config_map("extra"));
    assert_eq!(rules(&repo, "--base-ref HEAD"), ["unused-file"]);
    assert_eq!(rules(repo.write("README.md", "Run `kubectl apply -f app/extra.yaml`.\n"), "--base-ref HEAD"), [""; 0]);
}

#[test]
fn a_new_unlisted_file_is_told_however_many_old_ones_lie_beside_it() {
    let repo = Repo::new(&format!("=== app/kustomization.yaml\nresources: [pod.yaml]\n=== app/pod.yaml\n{POD}"));
    for name in ["a", "b", "c"] {
        repo.write(&format!("app/{name}.yaml"), config_map(name));
    }
    repo.commit().write("app/extra.yaml", config_map("extra"));
    let outcome = repo.check("--base-ref HEAD");
    assert_eq!((outcome.status, outcome.findings()), (0, vec!["unused-file app/extra.yaml:1".to_owned()]));
}

#[test]
fn a_fault_that_the_base_has_stays_old_when_its_object_is_edited() {
    let repo = Repo::new(&format!("=== pod.yaml\n{POD}      ports: [{{containerPort: 70000}}]"));
    repo.commit().edit("pod.yaml", "image: web", "image: web:2");
    assert_eq!(rules(&repo, "--base-ref HEAD"), [""; 0]);
    assert_eq!(rules(repo.edit("pod.yaml", "70000", "70001"), "--base-ref HEAD"), ["invalid-resource"]);
}

fn definition(group: &str, kind: &str, spec: &str) -> String {
    let plural = kind.to_lowercase() + "s";
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: {plural}.{group}}}\nspec:\n  \
         group: {group}\n  scope: Namespaced\n  names: {{kind: {kind}, plural: {plural}}}\n  versions:\n    - {{name: v1, served: true, \
         storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {spec}}}}}}}}}\n"
    )
}

#[test]
fn a_large_definition_is_news_only_when_it_grows_past_the_limit() {
    let sized =
        |size| definition("example.com", "Widget", &format!("{{type: object, description: {}}}", "x".repeat(size)));
    let repo = Repo::new("");
    repo.write("crd.yaml", sized(10)).commit().write("crd.yaml", sized(300_000));
    assert_eq!(rules(&repo, "--base-ref HEAD"), ["invalid-resource"]);
    assert_eq!(rules(&repo, ""), [""; 0]);
    assert_eq!(rules(repo.commit().write("crd.yaml", sized(300_001)), "--base-ref HEAD"), [""; 0]);

    repo.add("=== copy/kustomization.yaml\nresources: [crd.yaml]").write("copy/crd.yaml", sized(300_001));
    assert_eq!(rules(&repo, "copy --base-ref HEAD"), [""; 0]);
    repo.write(".patchlint.yaml", "diff: {apply: [{targets: copy, serverSide: false}]}");
    assert_eq!(rules(&repo, "copy --base-ref HEAD"), ["invalid-resource"]);
}

#[test]
fn the_repositorys_definition_wins_over_schemas_and_those_over_the_catalogue() {
    let taking = |shape: &str| {
        definition(
            "cert-manager.io",
            "Certificate",
            &format!("{{type: object, properties: {{secretName: {{type: {shape}}}}}}}"),
        )
    };
    let repo = Repo::new(
        "=== app/a.yaml\napiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: a}\nspec: {secretName: 5}",
    );
    assert!(repo.check("app").stdout.contains("secretName must be a string"));
    assert_eq!(rules(repo.write("schemas/crd.yaml", taking("integer")), "app --schemas schemas"), [""; 0]);
    let json = r#"{"type": "object", "properties": {"spec": {"type": "object", "properties": {"secretName": {"type": "array"}}}}}"#;
    assert!(
        repo.write("json/cert-manager.io/certificate_v1.json", json)
            .check("app --schemas json")
            .stdout
            .contains("must be a list")
    );
    assert!(
        repo.write("app/crd.yaml", taking("boolean"))
            .check("app --schemas schemas")
            .stdout
            .contains("must be true or false")
    );
}

#[test]
fn a_definition_and_its_objects_meet_whichever_target_is_edited() {
    let sized = |field: &str, most: u8| {
        definition(
            "example.com",
            "Widget",
            &format!("{{type: object, properties: {{{field}: {{type: integer, maximum: {most}}}}}}}"),
        )
    };
    for (file, old, new, severity) in [
        ("app/widget.yaml", "size: 5", "size: 50", "error"),
        ("infra/crd.yaml", "size", "width", "error"),
        ("infra/crd.yaml", "maximum: 10", "maximum: 3", "warning"),
    ] {
        let repo = Repo::new(
            "=== app/widget.yaml\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {size: 5}",
        );
        repo.write("infra/crd.yaml", sized("size", 10)).commit().edit(file, old, new);
        for flag in ["", "--changed-only"] {
            let found = repo
                .check(&format!("--base-ref HEAD {flag}"))
                .each("findings", |it| format!("{} {}", text(&it["severity"]), it["existing"]));
            assert_eq!(found, [format!("{severity} false")], "{new} {flag}");
        }
    }
}

#[test]
fn a_manifest_that_amends_anothers_object_need_not_be_whole() {
    let partial = |annotation: &str| {
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: dns, annotations: {{{annotation}}}}}\nspec: {{replicas: 3}}\n"
        )
    };
    for (annotation, status) in [
        ("kustomize.toolkit.fluxcd.io/ssa: merge", 0),
        ("argocd.argoproj.io/sync-options: 'ServerSideApply=true,Validate=false'", 0),
        ("a: b", 1),
    ] {
        assert_eq!(Repo::new("").write("a.yaml", partial(annotation)).check("a.yaml").status, status, "{annotation}");
    }
}

#[test]
fn a_misspelt_group_or_catalogued_kind_is_told() {
    let certificate = "=== a.yaml\napiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: a}\nspec: {secretName: a, issuerRef: {name: a}}";
    differs(certificate, ["a.yaml", "cert-manager", "certmanager"], "invalid-resource");
    differs(certificate, ["a.yaml", "Certificate", "Certificates"], "invalid-resource");
    differs(
        "=== a.yaml\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}",
        ["a.yaml", ".authorization.k8s.io", ""],
        "invalid-resource",
    );
}

/// The app `store` has a pod that reads its ConfigMap, and a Service for that pod.
fn shop() -> Repo {
    let repo = fleet();
    let pod = POD.replace("{name: web}", "{name: web, labels: {app: web}}")
        + "      envFrom: [{configMapRef: {name: store}}]\n";
    repo.write("apps/store/pod.yaml", pod);
    repo.write(
        "apps/store/service.yaml",
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: web}, ports: [{port: 80}]}\n",
    );
    repo
}

#[test]
fn a_release_that_is_not_rendered_excuses_only_what_it_may_make() {
    let release = |values: &str| {
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: cache}\nspec:\n  interval: 5m\n  \
         chart: {spec: {chart: cache, sourceRef: {kind: HelmRepository, name: charts}}}\n  values: "
            .to_owned()
            + values
    };
    for (values, is_broken) in [("{size: 2}", true), ("{extraConfigMap: store}", false)] {
        let repo = shop();
        repo.write("apps/store/release.yaml", release("{size: 1}"))
            .commit()
            .write("apps/store/release.yaml", release(values));
        repo.edit("apps/store/map.yaml", "store", "common");
        assert_eq!(rules(&repo, "--base-ref HEAD").contains(&"broken-reference".to_owned()), is_broken, "{values}");
    }
}

#[test]
fn what_is_refused_takes_nothing_away_and_deploys_nothing() {
    for (file, meant, slip) in [
        ("apps/store/pod.yaml", "labels", "lables"),
        ("apps/store/map.yaml", "ConfigMap", "Configmap"),
        ("clusters/prod/store.yaml", "path:", "pth:"),
    ] {
        assert_eq!(rules(shop().commit().edit(file, meant, slip), "--base-ref HEAD"), ["invalid-resource"], "{slip}");
    }
}

#[test]
fn a_new_slip_for_a_shared_object_and_a_renamed_flux_account_are_told() {
    let repo = shop();
    repo.write("clusters/prod/jobs.yaml", flux("jobs", "apps/jobs", "serviceAccountName: deployer"));
    repo.edit("clusters/prod/kustomization.yaml", "[", "[account.yaml, ");
    repo.write(
        "clusters/prod/account.yaml",
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: deployer, namespace: flux-system}\n",
    );
    repo.commit().write(
        "apps/store/other.yaml",
        POD.replacen("web", "other", 1) + "      envFrom: [{configMapRef: {name: stoer}}]\n",
    );
    assert_eq!(rules(&repo, "--base-ref HEAD"), ["broken-reference"]);
    assert_eq!(
        rules(repo.commit().edit("clusters/prod/account.yaml", "deployer", "robot"), "--base-ref HEAD"),
        ["broken-reference"]
    );
}

#[test]
fn objects_that_differ_only_in_quotes_get_a_verdict_each() {
    let files = format!("=== a/pod.yaml\n{POD}      args: ['1']\n=== b/pod.yaml\n{POD}      args: ['1']\n");
    differs(&files, ["a/pod.yaml", "'1'", "1"], "invalid-resource");
    differs(&files, ["b/pod.yaml", "'1'", "1"], "invalid-resource");
}

#[test]
fn an_index_shifts_however_long_the_list_that_it_appends_to() {
    for length in [1, 64, 65, 200] {
        let blocks = String::from_iter((0..length).map(|it| format!("{{ipBlock: {{cidr: 10.0.{it}.0/24}}}}, ")));
        let repo = Repo::new(&format!(
            "=== base/kustomization.yaml\nresources: [policy.yaml]\n=== base/policy.yaml\napiVersion: networking.k8s.io/v1\n\
             kind: NetworkPolicy\nmetadata: {{name: out}}\nspec:\n  podSelector: {{}}\n  egress:\n  - to: [{blocks}]\n\
             === prod/kustomization.yaml\nresources: [../base]\npatches: [{{path: patch.yaml, target: {{name: out}}}}]\n\
             === prod/patch.yaml\n- {{op: add, path: /spec/egress/0/to/-, value: {{podSelector: {{}}}}}}"
        ));
        repo.commit().edit("base/policy.yaml", "egress:\n", "egress:\n  - to: [{namespaceSelector: {}}]\n");
        assert_eq!(rules(&repo, "--base-ref HEAD"), ["index-shift"], "{length}");
    }
}

#[test]
fn a_null_default_is_judged_as_the_server_gets_it() {
    let key = "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], \
               items: {type: object, properties: {k: {type: string, default: null}}}}";
    let field = "{type: object, required: [a], properties: {a: {type: string, nullable: true}}, default: {a: null}}";
    for (schema, arguments, faults) in
        [(key, "", 1), (key, "--server-side", 1), (field, "", 1), (field, "--server-side", 0)]
    {
        let repo = Repo::new("=== kustomization.yaml\nresources: [crd.yaml]");
        repo.write("crd.yaml", definition("example.com", "Widget", schema));
        assert_eq!(rules(&repo, arguments), vec!["invalid-resource"; faults], "{schema} {arguments}");
    }
}

#[test]
fn a_data_source_that_the_server_drops_is_a_warning() {
    let source = "dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}, accessModes";
    let repo = Repo::new(&format!("=== claim.yaml\n{}", crate::gitops::CLAIM.replace("accessModes", source)));
    assert_eq!(rules(&repo, ""), [""; 0]);
    let outcome = repo.edit("claim.yaml", "apiGroup: snapshot.storage.k8s.io, ", "").run("check");
    assert!(outcome.status == 0 && outcome.stdout.contains("the volume starts empty"), "{}", outcome.stdout);
    assert_eq!(repo.edit("claim.yaml", "dataSource", "dataSourceRef").run("check claim.yaml").status, 1);
}
