//! Compares the Applications that we generate with Argo CD's, on written and on seeded ApplicationSets.
//!
//! `REFERENCE_CASES` and `REFERENCE_SEED` give the count and the first seed.

use serde_json::{Value, json};

use crate::argo_server::{URL, answers};
use crate::differential::setting;
use crate::generate::Dice;
use crate::support::{Repo, project_path};

/// A set's name and `spec`.
type Set = (String, Value);

fn data(name: &str) -> String {
    std::fs::read_to_string(project_path("testdata/application-sets").join(name)).unwrap()
}

fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

/// Its source is another repository, so that neither program renders it.
fn template(metadata: Value) -> Value {
    let source = json!({"repoURL": "https://git.example.com/acme/other.git", "path": "app"});
    json!({"metadata": metadata, "spec": {"project": "default", "source": source, "destination": {"name": "in-cluster"}}})
}

fn repository(sets: &[Set]) -> Repo {
    let repo = Repo::new(&data("repository.txt"));
    for (name, spec) in sets {
        let metadata = json!({"name": name, "namespace": "argocd"});
        let set =
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": metadata, "spec": spec});
        repo.write(&format!("sets/{name}.yaml"), format!("{set:#}"));
    }
    repo.commit().git(&["remote", "add", "origin", URL]);
    repo
}

/// Without what Argo CD leaves out or adds when it prints an Application.
fn pruned(value: &Value) -> Value {
    let Some(map) = value.as_object() else { return value.clone() };
    let is_set = |value: &Value| ![json!(null), json!(""), json!({}), json!([]), json!(false)].contains(value);
    map.iter().map(|(key, value)| (key.clone(), pruned(value))).filter(|(_, value)| is_set(value)).collect()
}

/// `None` if a name is repeated, which the controller refuses but the API server lets pass.
fn comparable(applications: &[Value]) -> Option<Vec<Value>> {
    let name = |application: &Value| application["metadata"]["name"].to_string();
    let mut all: Vec<_> =
        applications.iter().map(|it| pruned(&json!({"metadata": it["metadata"], "spec": it["spec"]}))).collect();
    all.sort_by_key(name);
    all.windows(2).all(|pair| name(&pair[0]) != name(&pair[1])).then_some(all)
}

fn compare(sets: &[Set]) {
    let trees = [repository(sets)];
    let (theirs, repo) = (answers(&trees).remove(0), &trees[0]);
    let report = repo.check("").json();
    let (mut differences, mut refused, mut skipped, mut applications) = (Vec::new(), 0, 0, 0);
    for (name, spec) in sets {
        let answer = theirs.iter().find(|it| it["kind"] == "ApplicationSet" && it["name"] == *name).unwrap();
        assert!(!answer["error"].as_str().unwrap_or_default().starts_with("not evaluated"), "{name}");
        let generated = answer["applications"].as_array().map_or(&[][..], Vec::as_slice);
        let expected = comparable(generated).filter(|_| answer["error"].is_null());
        let is_set = |row: &&Value| row["deployedBy"]["kind"] == "ApplicationSet" && row["deployedBy"]["name"] == *name;
        let row =
            report["targets"].as_array().unwrap().iter().find(is_set).unwrap_or_else(|| panic!("no target for {name}"));
        if row["status"] == "skipped" {
            skipped += 1;
            continue;
        }
        let ours = (row["status"] != "failed").then(|| {
            let built = repo.run(&format!("build {}", row["path"].as_str().unwrap()));
            assert_eq!(built.status, 0, "{name}: {}", built.stderr);
            let documents = built.stdout.split("\n---\n").filter(|text| !text.trim().is_empty());
            comparable(&documents.map(yaml).collect::<Vec<_>>()).unwrap()
        });
        refused += usize::from(expected.is_none());
        applications += expected.as_ref().map_or(0, Vec::len);
        if ours != expected {
            differences.push(format!(
                "{name}: {spec}\n  Argo CD: {} {:.300}\n  ours: {}",
                json!(expected),
                answer["error"].to_string(),
                json!(ours)
            ));
        }
    }
    println!("{} sets: {refused} refused, {skipped} skipped, {applications} Applications", sets.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(skipped * 20 <= sets.len(), "{skipped} are skipped");
}

#[test]
#[ignore = "needs Argo CD and a cluster"]
fn written_sets_agree_with_argo_server() {
    let mut sets: Vec<Set> = yaml(&data("sets.yaml"))["sets"].as_object().unwrap().clone().into_iter().collect();
    let templates = yaml(&data("templates.yaml"));
    for (number, case) in templates["templates"].as_array().unwrap().iter().enumerate() {
        let generators = json!([{"list": {"elements": [templates["parameters"]]}}]);
        let template = template(json!({"name": format!("a{number}"), "annotations": {"a": case["text"]}}));
        sets.push((
            format!("template-{number}"),
            json!({"goTemplate": true, "generators": generators, "template": template}),
        ));
    }
    compare(&sets);
}

#[test]
#[ignore = "needs Argo CD and a cluster"]
fn seeded_sets_agree_with_argo_server() {
    let (first, count) = (setting("REFERENCE_SEED", 1), setting("REFERENCE_CASES", 200));
    compare(&Vec::from_iter((first..first + count).map(|seed| (format!("seed-{seed}"), seeded(seed)))));
}

fn seeded(seed: u64) -> Value {
    let mut dice = Dice::new(seed);
    let mut maker = Maker { is_go: dice.chance(60), dice };
    let names = "{{k}} {{a}} {{b}} {{team}} {{name}} {{path}} {{p.path}} {{path.filename}}";
    let mut metadata = json!({"name": if maker.is_go { "{{ toJson . | sha256sum | trunc 12 }}" } else { names }});
    let text = if maker.is_go {
        format!("{{{{ . }}}} {{{{ {} }}}}", maker.expression(2))
    } else {
        maker.dice.several(5, reference).join(" ")
    };
    metadata["annotations"] = json!({"a": text});
    let mut spec =
        json!({"goTemplate": maker.is_go, "generators": [maker.generator(0)], "template": template(metadata)});
    maker
        .dice
        .maybe(15, &mut spec, "goTemplateOptions", |dice| json!([dice.pick(&["missingkey=zero", "missingkey=error"])]));
    maker.dice.maybe(20, &mut spec, "syncPolicy", |_| json!({"preserveResourcesOnDeletion": true}));
    spec
}

fn reference(dice: &mut Dice) -> String {
    let names = "a b k env values.v size owner.name ports.1.port path[1] path.basename server metadata.labels.env";
    format!("{{{{{}}}}}", dice.pick(&Vec::from_iter(names.split(' '))))
}

struct Maker {
    dice: Dice,
    is_go: bool,
}

impl Maker {
    fn word(&mut self) -> Value {
        match self.dice.below(8) {
            0 if self.is_go => self.dice.pick(&["{{ .k }}", "{{ .name }}", "{{ .env }}"]).into(),
            0 => reference(&mut self.dice).into(),
            _ => self.dice.pick(&["prod", "staging", "red", "us-east", "A_b", ""]).into(),
        }
    }

    fn element(&mut self, number: usize) -> Value {
        let mut element = json!({"k": format!("k{number}")});
        for key in self.dice.subset(&["a", "b", "env", "name", "team", "values"], 3) {
            element[key] = match self.dice.below(4) {
                _ if key == "values" => json!({"v": self.word()}),
                0 if self.is_go => self.dice.pick(&[
                    json!(0),
                    json!(2.5),
                    json!(false),
                    json!(null),
                    json!([]),
                    json!(["x"]),
                    json!({}),
                    json!({"p": 1}),
                    json!({"q": "x", "p": ""}),
                ]),
                _ => self.word(),
            };
        }
        element
    }

    fn patterns(&mut self, choices: &[&str]) -> Value {
        let paths = self.dice.subset(choices, 3).into_iter().enumerate();
        paths.map(|(at, path)| json!({"path": path, "exclude": at > 0 && self.dice.chance(40)})).collect()
    }

    fn selector(&mut self, keys: &[&str]) -> Value {
        let (key, operator) = (self.dice.pick(keys), self.dice.pick(&["In", "NotIn", "Exists", "DoesNotExist", ""]));
        match operator {
            "" => json!({"matchLabels": {key: "prod"}}),
            "In" | "NotIn" => {
                json!({"matchExpressions": [{"key": key, "operator": operator, "values": ["prod", "red"]}]})
            }
            _ => json!({"matchExpressions": [{"key": key, "operator": operator}]}),
        }
    }

    fn generator(&mut self, depth: usize) -> Value {
        let (kind, mut settings) = match self.dice.below([12, 7, 6][depth]) {
            0..3 => ("list", json!({"elements": Vec::from_iter((0..=self.dice.below(3)).map(|at| self.element(at)))})),
            3 if self.dice.chance(50) => ("clusters", json!({})),
            3 => ("clusters", json!({"selector": self.selector(&["env", "example.com/region"])})),
            4 => (
                "git",
                json!({"directories": self.patterns(&["apps/*", "apps/*/*", "*/*/prod", "apps/w?b", "tenants/[a-c]*", "*/**"])}),
            ),
            5 => (
                "git",
                json!({"files": self.patterns(&["tenants/*.yaml", "tenants/**/*.json", "*/deep/*", "tenants/red", "catalog.*"])}),
            ),
            _ if self.dice.chance(50) => {
                ("matrix", json!({"generators": [self.generator(depth + 1), self.generator(depth + 1)]}))
            }
            _ => {
                let children = Vec::from_iter((0..2 + self.dice.below(2)).map(|_| self.generator(depth + 1)));
                let keys = if self.dice.chance(50) { vec!["k", "name", "path", "team"] } else { vec!["k"] };
                ("merge", json!({"mergeKeys": keys, "generators": children}))
            }
        };
        if kind == "git" {
            (settings["repoURL"], settings["revision"]) = (URL.into(), "HEAD".into());
            self.dice.maybe(30, &mut settings, "pathParamPrefix", |_| "p".into());
        }
        if matches!(kind, "git" | "clusters") && self.dice.chance(40) {
            settings["values"] = json!({"v": self.word()});
        }
        let mut generator = json!({kind: settings});
        if self.dice.chance(15) {
            generator["selector"] = self.selector(&["env", "team", "values.v", "metadata.labels.env", "owner.name"]);
        }
        generator
    }

    /// A Go pipeline. In each form, `S` stands for a string, `A` for any value and `N` for an integer.
    fn expression(&mut self, depth: usize) -> String {
        const FORMS: &str = "default A A;coalesce A A;print A A;toJson A;toYaml A;quote A;list A A;dict S A;and A A;or A A;\
            eq A A;empty A;int A;add A N;join S A;lower S;title S;normalize S;slugify N S;trunc N S;substr N N S;\
            replace S S S;trimPrefix S S;splitList S S;contains S S;base S;dir S;kebabcase S;indent N S;printf \"%s-%v\" S A;\
            dig S A .;get . S;hasKey . S;index . S;regexReplaceAll \"[^a-z]+\" S S;fromYaml (toYaml (dict S A))";
        let mut text = String::new();
        for c in self.dice.pick(&Vec::from_iter(FORMS.split(';'))).split_inclusive([' ', ')']) {
            let (slot, rest) = c.split_at(c.trim_end_matches([' ', ')']).len());
            let strings = ["\"\"", "\"a\"", "\"env\"", "\"/\"", "\"myApp/v1.2_x y\"", "\"a\\nb: c\"", "(toString .k)"];
            text += &match slot {
                "A" if depth > 0 && self.dice.chance(40) => format!("({})", self.expression(depth - 1)),
                "S" if depth > 0 && self.dice.chance(30) => format!("(toString ({}))", self.expression(depth - 1)),
                "A" => self
                    .dice
                    .pick(&[".a", ".b", ".k", ".env", ".size", ".values", ".path", "1", "true", "\"x\""])
                    .to_owned(),
                "S" => self.dice.pick(&strings).to_owned(),
                "N" => self.dice.pick(&["0", "1", "4", "9", "-2"]).to_owned(),
                _ => slot.to_owned(),
            };
            text += rest;
        }
        text
    }
}
