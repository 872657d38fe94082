//! Makes a tree of kustomizations from a seed.

pub mod deployers;
mod dice;
mod patches;
mod replacements;
mod resources;
mod settings;
mod spell;

use serde_json::{Value, json};

pub use dice::Dice;

/// The folder to build.
pub const TARGET: &str = "top";

/// The files of one case, as `Repo::new` takes them.
pub fn case(seed: u64) -> String {
    let mut case = Case { dice: Dice::new(seed), files: String::new(), count: 0, vars: vec!["VAR_B", "VAR_A"] };
    let mut top = Layer::new(TARGET);
    match case.dice.below(10) {
        0..3 => {}
        3..7 => top.include(&case.layer(Layer::new("base"))),
        7 => {
            let mut middle = Layer::new("middle");
            middle.include(&case.layer(Layer::new("base")));
            top.include(&case.layer(middle));
        }
        _ => {
            // A variable that is declared below both sides would be declared twice.
            let vars = std::mem::take(&mut case.vars);
            let base = case.layer(Layer::new("base"));
            case.vars = vars;
            let has_fixed_name = |resource: &Value| {
                ["Namespace", "APIService", "CustomResourceDefinition"].map(Value::from).contains(&resource["kind"])
            };
            let sides = if base.known.iter().any(has_fixed_name) && case.dice.chance(90) { 1 } else { 2 };
            let field = case.dice.pick(&["namePrefix", "namePrefix", "nameSuffix", "nameSuffix", "namespace"]);
            for name in ["left", "right"].into_iter().take(sides) {
                let mut side = Layer::new(name);
                side.include(&base);
                side.fields[field] = name.into();
                top.include(&case.layer(side));
            }
            top.is_diamond = true;
        }
    }
    case.layer(top);
    case.files
}

struct Case {
    dice: Dice,
    files: String,
    count: usize,
    /// The variables that are still to be declared.
    vars: Vec<&'static str>,
}

struct Layer {
    folder: String,
    fields: Value,
    /// Its resources as they were first written.
    known: Vec<Value>,
    /// It has each resource twice, so a first name is not enough to tell which is meant.
    is_diamond: bool,
}

impl Layer {
    fn new(folder: &str) -> Self {
        Self { folder: folder.to_owned(), fields: json!({}), known: Vec::new(), is_diamond: false }
    }

    fn push(&mut self, list: &str, entry: impl Into<Value>) {
        let list = self.fields.as_object_mut().unwrap().entry(list).or_insert(json!([]));
        list.as_array_mut().unwrap().push(entry.into());
    }

    fn include(&mut self, base: &Self) {
        self.push("resources", format!("../{}", base.folder));
        self.known.extend(base.known.iter().cloned());
    }

    fn find(&self, kind: &Value, name: &Value) -> Option<&Value> {
        self.known.iter().find(|other| other["kind"] == *kind && other["metadata"]["name"] == *name)
    }
}

impl Case {
    fn fresh_name(&mut self) -> String {
        self.count += 1;
        format!("f{}", self.count)
    }

    fn file(&mut self, layer: &Layer, text: &str) -> String {
        let name = self.fresh_name() + ".yaml";
        self.files.push_str(&format!("=== {}/{name}\n{text}", layer.folder));
        name
    }

    fn yaml_file(&mut self, layer: &Layer, trees: &[Value]) -> String {
        let text = spell::documents(&mut self.dice, trees);
        self.file(layer, &text)
    }

    /// The text itself, or the name of a file that holds it.
    fn inline_or_file(&mut self, layer: &Layer, trees: &[Value]) -> String {
        if self.dice.chance(50) { self.yaml_file(layer, trees) } else { spell::documents(&mut self.dice, trees) }
    }

    fn layer(&mut self, mut layer: Layer) -> Layer {
        if layer.known.is_empty() || self.dice.chance(35) {
            self.add_resources(&mut layer);
        }
        while self.dice.chance(28) {
            self.add_generator(&mut layer);
        }
        while !layer.folder.contains('/') && self.dice.chance(15) {
            let name = self.fresh_name();
            let mut component = Layer::new(&format!("{}/{name}", layer.folder));
            component.fields =
                json!({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "resources": []});
            (component.known, component.is_diamond) = (layer.known, layer.is_diamond);
            layer.known = self.layer(component).known;
            layer.push("components", name);
        }
        while self.dice.chance(50) {
            self.add_patch(&mut layer);
        }
        self.add_settings(&mut layer);
        self.add_copies(&mut layer);
        while self.dice.chance(15) {
            self.add_transformer(&mut layer);
        }
        let text = spell::document(&mut self.dice, &layer.fields);
        self.files.push_str(&format!("=== {}/kustomization.yaml\n{text}", layer.folder));
        layer
    }

    fn add_resources(&mut self, layer: &mut Layer) {
        let first = layer.known.len();
        for resource in self.dice.several(if first == 0 { 7 } else { 3 }, resources::resource) {
            if layer.find(&resource["kind"], &resource["metadata"]["name"]).is_none() || self.dice.chance(10) {
                layer.known.push(resource);
            }
        }
        let mut documents = layer.known[first..].to_vec();
        if self.dice.chance(8) {
            let items = documents.split_off(self.dice.below(documents.len() + 1));
            documents
                .push(json!({"apiVersion": "v1", "kind": self.dice.pick(&["List", "WidgetList"]), "items": items}));
        }
        let file = self.yaml_file(layer, &documents);
        layer.push(if self.dice.chance(5) { "bases" } else { "resources" }, file);
    }

    fn add_generator(&mut self, layer: &mut Layer) {
        let (kind, field) = self.dice.pick(&[("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator")]);
        let mut entry = json!({"name": resources::name(&mut self.dice)});
        let values =
            ["1", "true", "a b", "\"q\"", "", "x=y", "no", "é<&>", "$(VAR_A)", "1.0", "null", &"long ".repeat(20)];
        let mut keys = self.dice.subset(&["app", "tier", "k2", "k10", "on"], 3);
        keys.extend(self.dice.chance(2).then_some("1"));
        entry["literals"] = keys.iter().map(|key| format!("'{key}={}'", self.dice.pick(&values))).collect();
        if self.dice.chance(25) {
            entry["envs"] = json!([self.file(layer, "# note\nLEVEL=debug\n\n  QUOTED=\"a b\"\nEMPTY=\nPORT=80\n")]);
        }
        if self.dice.chance(25) {
            let text = self.dice.pick(&["a: 1\nb: [2]\n", "  indented\n\ttab\n", "space \nafter\n"]);
            entry["files"] = json!([format!("{}{}", self.dice.pick(&["", "named="]), self.file(layer, text))]);
        }
        self.dice.maybe(25, &mut entry, "options", settings::generator_options);
        self.dice.maybe(if kind == "Secret" { 25 } else { 0 }, &mut entry, "type", |_| "example.com/token".into());
        if let Some(old) = layer.find(&kind.into(), &entry["name"]) {
            if layer.is_diamond && self.dice.chance(90) {
                return;
            }
            entry["behavior"] = self.dice.pick(&["merge", "merge", "replace"]).into();
            old["metadata"].get("namespace").into_iter().for_each(|namespace| entry["namespace"] = namespace.clone());
        } else {
            self.dice.maybe(10, &mut entry, "behavior", |_| "create".into());
            self.dice.maybe(15, &mut entry, "namespace", resources::namespace);
            let mut metadata = json!({"name": entry["name"]});
            entry.get("namespace").into_iter().for_each(|namespace| metadata["namespace"] = namespace.clone());
            let data: Value = keys.iter().filter(|key| !["1", "on"].contains(key)).map(|key| (*key, "x")).collect();
            layer.known.push(json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data}));
        }
        if self.dice.chance(85) {
            return layer.push(field, entry);
        }
        let config = settings::plugin(&format!("{kind}Generator"), &self.fresh_name(), entry);
        let entry = self.inline_or_file(layer, &[config]);
        layer.push("generators", entry);
    }

    fn patch_entry(&mut self, layer: &Layer, patch: Value, target: Option<Value>) -> Value {
        let text = self.inline_or_file(layer, &[patch]);
        let mut entry = json!({if text.contains('\n') { "patch" } else { "path" }: text});
        target.into_iter().for_each(|target| entry["target"] = target);
        entry
    }

    fn add_patch(&mut self, layer: &mut Layer) {
        let resource = self.dice.pick(&layer.known);
        let (mut merge, operations) =
            (patches::strategic(&mut self.dice, &resource), patches::operations(&mut self.dice, &resource));
        let (exact, loose) =
            (patches::exact_target(&mut self.dice, &resource), patches::target(&mut self.dice, &resource));
        let (list, entry) = match self.dice.below(if layer.is_diamond { 7 } else { 13 }) {
            0..3 => ("patches", self.patch_entry(layer, merge, Some(loose))),
            3 => {
                merge["metadata"]["name"] = self.fresh_name().into();
                self.dice.maybe(20, &mut merge, "kind", |_| "Gadget".into());
                let mut entry = self.patch_entry(layer, merge, Some(exact));
                entry["options"] =
                    json!({"allowNameChange": self.dice.chance(70), "allowKindChange": self.dice.chance(40)});
                ("patches", entry)
            }
            4 | 5 => {
                let target = self.dice.pick(&[exact, loose]);
                ("patches", self.patch_entry(layer, operations, Some(target)))
            }
            6 => ("patchesJson6902", self.patch_entry(layer, operations, Some(exact))),
            7..11 => ("patches", self.patch_entry(layer, merge, None)),
            _ => {
                let other = self.dice.pick(&layer.known);
                let documents = [merge, patches::strategic(&mut self.dice, &other)];
                let count = 1 + self.dice.below(2);
                ("patchesStrategicMerge", self.inline_or_file(layer, &documents[..count]).into())
            }
        };
        layer.push(list, entry);
    }

    fn add_settings(&mut self, layer: &mut Layer) {
        let dice = &mut self.dice;
        let mut fields = json!({});
        dice.maybe(30, &mut fields, "namespace", resources::namespace);
        dice.maybe(30, &mut fields, "namePrefix", |dice| dice.pick(&["p-", "p-", "q-", "'1'"]).into());
        dice.maybe(20, &mut fields, "nameSuffix", |dice| dice.pick(&["-s", "-v2"]).into());
        dice.maybe(18, &mut fields, "commonLabels", |dice| dice.pairs(Dice::string));
        dice.maybe(20, &mut fields, "labels", |dice| dice.several(2, settings::labels).into());
        dice.maybe(18, &mut fields, "commonAnnotations", |dice| dice.pairs(Dice::string));
        dice.maybe(25, &mut fields, "images", |dice| dice.several(3, settings::image).into());
        dice.maybe(12, &mut fields, "generatorOptions", settings::generator_options);
        dice.maybe(12, &mut fields, "sortOptions", settings::sort_options);
        dice.maybe(12, &mut fields, "buildMetadata", |dice| {
            dice.subset(&["originAnnotations", "transformerAnnotations", "managedByLabel"], 3).into()
        });
        let scales = |resource: &&Value| {
            ["Deployment", "StatefulSet", "ReplicaSet"].map(Value::from).contains(&resource["kind"])
        };
        if let Some(workload) = layer.known.iter().find(scales) {
            dice.maybe(
                25,
                &mut fields,
                "replicas",
                |dice| json!([{"name": workload["metadata"]["name"], "count": dice.below(9)}]),
            );
        }
        for (key, value) in fields.as_object().unwrap() {
            layer.fields.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        if dice.chance(20) {
            let tables = settings::configuration(dice);
            let file = self.yaml_file(layer, &[tables]);
            layer.push("configurations", file);
        }
    }

    fn add_copies(&mut self, layer: &mut Layer) {
        while self.dice.chance(if layer.is_diamond { 5 } else { 20 }) {
            let mut entry = replacements::replacement(&mut self.dice, &layer.known);
            if self.dice.chance(25) {
                let document = if self.dice.chance(50) { json!([entry]) } else { entry };
                entry = json!({"path": self.yaml_file(layer, &[document])});
            }
            layer.push("replacements", entry);
        }
        while let Some(name) = self.dice.chance(15).then(|| self.vars.pop()).flatten() {
            layer.push("vars", replacements::var(&mut self.dice, name, &layer.known));
        }
    }

    fn add_transformer(&mut self, layer: &mut Layer) {
        let (name, resource) = (self.fresh_name(), self.dice.pick(&layer.known));
        let dice = &mut self.dice;
        let (merge, operations) = (patches::strategic(dice, &resource), patches::operations(dice, &resource));
        let target = patches::exact_target(dice, &resource);
        let (kind, settings) = match dice.below(14) {
            0 => ("PatchTransformer", self.patch_entry(layer, merge, Some(target))),
            1 => ("PatchJson6902Transformer", json!({"target": target, "jsonOp": spell::document(dice, &operations)})),
            2 => ("PatchStrategicMergeTransformer", json!({"paths": [self.yaml_file(layer, &[merge])]})),
            3 => ("ReplacementTransformer", json!({"replacements": [replacements::replacement(dice, &layer.known)]})),
            4 => {
                let replica = json!({"name": resource["metadata"]["name"], "count": 4});
                (
                    "ReplicaCountTransformer",
                    json!({"replica": replica, "fieldSpecs": [{"path": "spec/count", "create": true}]}),
                )
            }
            _ => ("", settings::transformer(dice, &name)),
        };
        let config = if kind.is_empty() { settings } else { settings::plugin(kind, &name, settings) };
        let entry = if self.dice.chance(20) {
            let mut folder = Layer::new(&format!("{}/{name}", layer.folder));
            let file = self.yaml_file(&folder, &[config]);
            folder.push("resources", file);
            let text = spell::document(&mut self.dice, &folder.fields);
            self.files.push_str(&format!("=== {}/kustomization.yaml\n{text}", folder.folder));
            name
        } else {
            self.inline_or_file(layer, &[config])
        };
        layer.push("transformers", entry);
    }
}
