use serde_json::{Value as Json, json};

use super::*;
use crate::render::Cause;
use crate::source::Files;
use crate::yaml::{Origin, from_json, to_json};

const URL: &str = "https://git.example.com/acme/platform.git";

fn data(name: &str) -> String {
    std::fs::read_to_string(format!("{}/testdata/application-sets/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

struct World {
    _folder: tempfile::TempDir,
    source: Arc<Source>,
    clusters: Option<Vec<Cluster>>,
}

impl World {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for part in format!("\n{}", data("repository.txt")).split("\n=== ").skip(1) {
            let (path, text) = part.split_once('\n').unwrap_or((part, ""));
            std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(folder.path().join(path), text).unwrap();
        }
        let source = Arc::new(Source::on_disk(folder.path().canonicalize().unwrap(), "", Arc::new(Files::default())));
        let cluster = |path| Cluster::of_secret(&source.read(path).unwrap().documents().unwrap()[0].root);
        let clusters = ["clusters/eu.yaml", "clusters/us.yaml"].into_iter().map(cluster).collect();
        Self { _folder: folder, source, clusters }
    }

    fn without_clusters() -> Self {
        Self { clusters: None, ..Self::new() }
    }

    fn expand_node(&self, set: &Node) -> Expansion {
        let repository = |url: &str, _: &str| (url == URL).then(|| self.source.clone());
        expand(set, &Surroundings { clusters: self.clusters.as_deref(), repository: &repository })
    }

    /// The generator is in line 2 of set.yaml, the name in line 3, and `rest` starts in line 4.
    fn expand(&self, generator: &str, name: &str, rest: &str) -> Expansion {
        let generator = generator.replace("HERE", &format!("repoURL: '{URL}'"));
        let text = format!("spec:\n  generators: [{generator}]\n  template: {{metadata: {{name: '{name}'}}}}\n{rest}");
        let file = self.source.files().add("set.yaml".to_owned(), text.into());
        self.expand_node(&file.documents().unwrap()[0].root)
    }

    fn place(&self, origin: Origin) -> String {
        self.source.files().describe(origin).unwrap()
    }

    fn failure(&self, expansion: &Expansion) -> String {
        let failure = expansion.failure.as_ref().unwrap();
        format!("{}: {failure}", self.place(failure.at))
    }
}

const GO: &str = "  goTemplate: true\n";

fn names(applications: &[Node]) -> Vec<&str> {
    applications.iter().map(|application| application.text_at(&["metadata", "name"])).collect()
}

/// Without what Argo CD leaves out or adds when it prints an Application.
fn pruned(value: &Json) -> Json {
    let Some(map) = value.as_object() else { return value.clone() };
    let is_set = |value: &Json| ![json!(null), json!(""), json!({}), json!([]), json!(false)].contains(value);
    map.iter().map(|(key, value)| (key.clone(), pruned(value))).filter(|(_, value)| is_set(value)).collect()
}

#[test]
fn generates_what_argo_cd_generated() {
    let world = World::new();
    let written: Json = serde_yaml::from_str(&data("sets.yaml")).unwrap();
    let recorded: Json = serde_json::from_str(&data("recorded.json")).unwrap();
    // A name alone stands for an Application with nothing else of note.
    let whole = |entry: &Json| {
        let metadata =
            json!({"name": entry, "namespace": "argocd", "finalizers": ["resources-finalizer.argocd.argoproj.io"]});
        if entry.is_string() { json!({"metadata": metadata, "spec": written["spec"]}) } else { entry.clone() }
    };
    let mut differences = Vec::new();
    for (name, spec) in written["sets"].as_object().unwrap() {
        let set = json!({"metadata": {"namespace": "argocd"}, "spec": spec});
        let mut expansion = world.expand_node(&from_json(&set, Origin::NONE));
        expansion.applications.sort_by_key(|it| it.text_at(&["metadata", "name"]).to_owned());
        let ours = expansion
            .applications
            .iter()
            .map(to_json)
            .map(|it| pruned(&json!({"metadata": it["metadata"], "spec": it["spec"]})));
        let ours = expansion.failure.is_none().then(|| ours.collect::<Vec<_>>());
        if ours != recorded.get(name).unwrap().as_array().map(|all| all.iter().map(whole).collect())
            || !expansion.gaps.is_empty()
        {
            differences.push(format!("{name}: {} {:?} {:?}", json!(ours), expansion.failure, expansion.gaps));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn unknown_clusters_give_guesses_and_a_gap() {
    let world = World::without_clusters();
    let merge = "{merge: {mergeKeys: [name], generators: [\
                 {clusters: {selector: {matchLabels: {env: prod}}, values: {v: base}}}, \
                 {list: {elements: [{name: eu, values.v: own}]}}]}}";
    let matrix = "{matrix: {generators: [{clusters: {selector: {matchLabels: {a: b}}}}, \
                  {git: {HERE, directories: [{path: 'apps/web/{{name}}'}]}}]}}";
    let narrowed = "{merge: {mergeKeys: [name], generators: [{list: {elements: [{name: eu, values.v: base}]}}, \
                    {clusters: {values: {v: own}}}]}}";
    for (generator, name, rest, guesses) in [
        ("{clusters: {}}", "{{name}}", "", &["{{name}}", "in-cluster"][..]),
        (
            "{clusters: {}}",
            "{{ .name }}-{{ .metadata.labels.env }}",
            "  goTemplate: true\n  goTemplateOptions: [missingkey=error]",
            &["{{name}}-{{env}}"],
        ),
        ("{clusters: {flatList: true}}", "{{ len .clusters }}", GO, &["{{len}}"]),
        (merge, "{{name}} {{values.v}} {{metadata.labels.env}}", "", &["{{name}} base prod", "eu own prod"]),
        (narrowed, "{{name}} {{values.v}}", "", &["eu base", "eu own"]),
        (matrix, "{{path}}", "", &["{{path}}", "apps/web/prod", "apps/web/staging"]),
    ] {
        let expansion = world.expand(generator, name, rest);
        assert!(expansion.applications.is_empty() && expansion.failure.is_none(), "{generator}");
        assert_eq!(names(&expansion.guesses), guesses);
        assert_eq!(Vec::from_iter(expansion.gaps.iter().map(|gap| world.place(gap.at))), ["set.yaml:2"]);
    }
}

#[test]
fn an_unknown_generator_leaves_its_neighbours_sure() {
    let world = World::new();
    for unknown in ["pullRequest: {}", "plugin: {}", "git: {repoURL: other, files: [{path: a}]}"] {
        let generators = format!("{{list: {{elements: [{{a: x}}]}}}}, {{{unknown}}}");
        let expansion = world.expand(&generators, "{{ .a | lower }}", GO);
        assert_eq!((names(&expansion.applications), names(&expansion.guesses)), (vec!["x"], vec!["{{lower}}"]));
        assert!(expansion.gaps.len() == 1 && expansion.failure.is_none());
    }
    // No parameters could mend it.
    let failure = world.failure(&world.expand("{plugin: {}}", "{{a}}", GO));
    assert!(
        failure.starts_with("set.yaml:3: Argo CD cannot fill in the template: there is no function `a`"),
        "{failure}"
    );
}

#[test]
fn an_encrypted_value_matters_only_where_it_is_used() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: cluster, a: b}}, \
                  stringData: {name: eu, server: 'ENC[AES256_GCM,data:x]'}}";
    let clusters = Cluster::of_secret(&crate::yaml::node(secret)).map(|cluster| vec![cluster]);
    let world = World { clusters, ..World::new() };
    let selected = "{clusters: {selector: {matchLabels: {a: b}}}}";
    let named = world.expand(selected, "{{name}}", "");
    assert_eq!((names(&named.applications), named.gaps.len()), (vec!["eu"], 0));
    let served = world.expand(selected, "{{server}}", "");
    assert_eq!((names(&served.guesses), served.applications.len(), served.gaps.len()), (vec!["{{server}}"], 0, 1));
    // It may be Argo CD's own.
    assert_eq!(names(&world.expand("{clusters: {}}", "{{name}}", "").guesses), ["in-cluster"]);
}

#[test]
fn a_string_has_the_origin_of_its_parameters() {
    let world = World::new();
    let both = "{matrix: {generators: [{clusters: {selector: {matchLabels: {env: prod}}, values: {v: '{{ .name }}'}}}, \
                {git: {HERE, files: [{path: tenants/red/*}]}}]}}";
    for (name, place) in [
        ("fixed", "set.yaml:3"),
        ("{{ .path.basename }}", "set.yaml:3"),
        ("{{ .team }}-{{ .env | upper }}", "tenants/red/config.yaml:2"),
        ("{{ index .metadata.labels \"env\" }}", "clusters/eu.yaml:6"),
        ("{{ .nameNormalized }}-{{ .team }}", "clusters/eu.yaml:8"),
        ("{{ .values.v }}-{{ .team }}", "clusters/eu.yaml:8"),
        ("{{ list .server .team | toJson | fromJson | first | b64enc }}", "clusters/eu.yaml:8"),
        ("{{ range $key, $_ := dict .server 1 }}{{ $key }}{{ end }}", "clusters/eu.yaml:8"),
        ("{{ dict .server 1 | keys | first }}", "clusters/eu.yaml:8"),
    ] {
        let application = &world.expand(both, name, GO).applications[0];
        assert_eq!(world.place(application.at(&["metadata", "name"]).unwrap().origin), place, "{name}");
        assert_eq!(world.place(application.get("kind").unwrap().origin), "set.yaml:3");
    }
    let patch = "  goTemplate: true\n  templatePatch: |\n    spec:\n      \
                 a: {{ .server }}/x\n      b: \"{{ .team }}\"\n      c: fixed\n";
    let application = &world.expand(both, "a", patch).applications[0];
    let places = ["a", "b", "c"].map(|key| world.place(application.at(&["spec", key]).unwrap().origin));
    assert_eq!(places[..2], ["clusters/eu.yaml:8", "tenants/red/config.yaml:1"]);
    assert!(places[2].starts_with("set.yaml:"));
    application.walk(&mut |node| assert!(node.origin.is_known()));
}

#[test]
fn a_failure_is_at_the_line_to_edit_and_quotes_no_secret() {
    let world = World::new();
    let twice = "{clusters: {selector: {matchLabels: {env: prod}}}}, {clusters: {}}";
    for (generator, name, rest, expected) in [
        (
            "{git: {HERE, directories: [{path: apps/*/*}]}}",
            "{{path.basename}}",
            "",
            "set.yaml:3: two generated Applications are named prod",
        ),
        (twice, "{{name}}", "", "set.yaml:3: two generated Applications have one name"),
        (
            "{git: {HERE, files: [{path: odd/items.yaml}]}}",
            "a",
            "",
            "odd/items.yaml:1: an item of a git generator's file must be a map, but is a string",
        ),
        (
            "{clusters: {}}",
            "{{ fail .server }}",
            GO,
            "set.yaml:3: Argo CD cannot fill in the template: `fail` is reached",
        ),
        (
            "{clusters: {}}",
            "a",
            "  templatePatch: 'a: [{{server}}'",
            "set.yaml:4: templatePatch gives invalid YAML, in line 1 of its output",
        ),
    ] {
        assert_eq!(world.failure(&world.expand(generator, name, rest)), expected);
    }
    let repeated = world.expand("{git: {HERE, directories: [{path: apps/*/*}]}}", "{{path.basename}}", "");
    assert_eq!((names(&repeated.applications), names(&repeated.guesses)), (vec!["staging"], vec!["prod", "prod"]));
}

#[test]
fn tells_what_it_read() {
    let generators = "{git: {HERE, files: [{path: tenants/b*.json}]}}, {git: {HERE, directories: [{path: new/*/x}]}}";
    let expansion = World::new().expand(generators, "{{team}}", "");
    assert_eq!(expansion.files, ["tenants/blue/config.json"]);
}

#[test]
fn finds_a_clusters_generator_at_any_depth() {
    let needs = |generator: &str| needs_clusters(&crate::yaml::node(&format!("spec: {{generators: [{generator}]}}")));
    assert!(needs("{merge: {generators: [{matrix: {generators: [{list: {}}, {clusters: {}}]}}]}}"));
    assert!(!needs("{list: {elements: [{clusters: {}}]}}"));
}

#[test]
fn too_many_rows_meet_a_limit() {
    let list = |key| {
        format!("{{list: {{elements: [{}]}}}}", Vec::from_iter((0..224).map(|n| format!("{{{key}: x{n}}}"))).join(","))
    };
    let expansion =
        World::new().expand(&format!("{{matrix: {{generators: [{}, {}]}}}}", list("a"), list("b")), "a", "");
    assert!(matches!(*expansion.failure.unwrap().cause, Cause::Limit { .. }));
    assert!(expansion.applications.is_empty() && expansion.guesses.is_empty());
}
