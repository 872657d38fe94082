//! Seeded edits to the objects of `testdata/cluster/valid.yaml` are invalid to patchlint if and only if they are to the
//! server.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::cases::{Dice, pointers};
use super::{json_of, kubectl, list, namespace, patchlint, setting, version};

/// Values at the edge of some rule.
const TEXTS: &str = "|other|Other|Not OK|a.b|a_b|a/b|a/b/c|-a|a-|1a|*|*/*|.|..|../a|/|/a|/a//b|/a/../b| a|a:b|a=b|é|0|1|50%|150%|0%\
    |500m|-1|None|127.0.0.1|192.0.2.7|010.0.0.1|fd00::1|10.0.0.0/8|10.1.2.3/16|::/0|a.example.com.|*.a.b|example.com/a\
    |https://a.example.com/a?b|http://a|0 0 * * 7|@daily|@every 1d|TZ=UTC 0 0 * * *|UTC|Local|limits.cpu|spec.nodeName\
    |a-name-that-is-longer-than-the-sixty-three-characters-of-a-dns-label";
const NUMBERS: [i64; 13] = [-1, 0, 1, 2, 3, 50, 101, 600, 4000, 30020, 70000, 2_000_000_000, 5_000_000_000];
const NAMES: [&str; 7] =
    ["Case-", "case.", "case_", "case:", "1-", "system-", "a-name-that-is-too-long-for-some-kinds-but-not-for-all-"];

/// Refusals that patchlint does not foresee, by the server's words.
const UNFORESEEN: [(&str, &str); 5] = [
    ("compilation failed", "CEL in admission policies and device selectors is not compiled"),
    ("must evaluate to", "CEL in admission policies and device selectors is not compiled"),
    ("is forbidden:", "admission depends on what the cluster holds"),
    ("failed to allocate IP", "the cluster has its own range of addresses"),
    ("not configured", "the cluster has its own IP families"),
];

/// `kubectl proxy`, since a process for each request would take most of the time.
pub struct Proxy {
    process: Child,
    address: String,
    collections: BTreeMap<String, String>,
}

impl Proxy {
    pub fn start(namespace: &str) -> Self {
        let mut process = Command::new("kubectl").args(["proxy", "--port=0"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        let address = greeting.split_whitespace().last().unwrap().to_owned();
        Self { address, process, collections: collections(namespace) }
    }

    /// The object as the server would create it, or why it would not.
    pub fn create(&self, object: &Value) -> Result<Value, String> {
        let [version, kind] = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap());
        let root = if version == "v1" { "api" } else { "apis" };
        let collection = format!("/{root}/{version}/{}", self.collections.get(kind).ok_or("no such kind")?);
        let (mut stream, body) = (TcpStream::connect(&self.address).unwrap(), object.to_string());
        let head = format!("POST {collection}?dryRun=All&fieldValidation=Strict HTTP/1.0\r\nHost: {}", self.address);
        let request =
            format!("{head}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let answer = response.split_once("\r\n\r\n").unwrap().1;
        let answer: Value =
            serde_json::from_str(answer).unwrap_or_else(|_| json!({"kind": "Status", "message": answer}));
        if answer["kind"] == "Status" { Err(answer["message"].as_str().unwrap().to_owned()) } else { Ok(answer) }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Where the objects of each kind are created, after their group and version.
fn collections(namespace: &str) -> BTreeMap<String, String> {
    let entry = |line: &str| {
        let columns: Vec<&str> = line.split_whitespace().collect();
        let [plural, .., is_namespaced, kind] = columns[..] else { panic!("{line}") };
        (
            kind.to_owned(),
            if is_namespaced == "true" { format!("namespaces/{namespace}/{plural}") } else { plural.to_owned() },
        )
    };
    kubectl(&["api-resources", "--no-headers"], "").lines().map(entry).collect()
}

fn subjects() -> Vec<Value> {
    let text = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/cluster/valid.yaml")).unwrap();
    let mut subjects: serde_yaml::Value = serde_yaml::from_str(&text).unwrap();
    subjects.apply_merge().unwrap();
    serde_yaml::from_value(subjects).unwrap()
}

fn places(object: &Value) -> Vec<String> {
    let mut places = Vec::new();
    pointers(object, "", &mut places);
    places.retain(|place| !matches!(place.as_str(), "/apiVersion" | "/kind" | "/metadata" | "/metadata/name"));
    places
}

/// The last key on the way to a place.
fn field(place: &str) -> &str {
    place.rsplit('/').find(|step| step.parse::<usize>().is_err()).unwrap()
}

fn named(object: &Value, name: &str) -> Value {
    serde_json::from_str(&object.to_string().replace("NAME", name)).unwrap()
}

/// `seen` has the values that each field has in any subject, which make edits that are nearly right.
fn edit(object: &mut Value, seen: &BTreeMap<String, Vec<Value>>, dice: &mut Dice) {
    let places = places(object);
    if places.is_empty() {
        return;
    }
    let (place, texts) = (dice.pick(&places), Vec::from_iter(TEXTS.split('|')));
    let other = seen.get(field(place)).map_or(Value::Null, |values| dice.pick(values).clone());
    let value = object.pointer_mut(place).unwrap();
    match (dice.below(8), value, other) {
        (0, ..) => {
            json_patch::patch(object, &[serde_json::from_value(json!({"op": "remove", "path": place})).unwrap()])
                .unwrap()
        }
        (1..=4, Value::Object(own), Value::Object(other)) if !other.is_empty() => {
            let (key, value) = other.iter().nth(dice.below(other.len())).unwrap();
            own.insert(key.clone(), value.clone());
        }
        (5, Value::Object(own), _) if !own.is_empty() => {
            let key = own.keys().nth(dice.below(own.len())).unwrap().clone();
            let value = own.remove(&key).unwrap();
            own.insert((*dice.pick(&texts)).to_owned(), value);
        }
        (_, Value::Object(own), _) => own.clear(),
        (1..=3, Value::Array(own), Value::Array(other)) => own.extend(other.first().cloned()),
        (4..=5, Value::Array(own), _) => own.extend(own.first().cloned()),
        (6, Value::Array(own), _) => own.reverse(),
        (_, Value::Array(own), _) => own.clear(),
        (_, Value::Bool(own), _) => *own = !*own,
        (1..=2, own, other @ (Value::String(_) | Value::Number(_))) => *own = other,
        (..=6, own @ Value::Number(_), _) => *own = json!(dice.pick(&NUMBERS)),
        (_, own, _) => *own = json!(dice.pick(&texts)),
    }
}

/// Each is a valid object and its edited copy. The subjects themselves come first.
fn generate(seed: u64, count: usize) -> Vec<(Value, Value)> {
    let (subjects, mut dice) = (subjects(), Dice(seed));
    let (mut seen, mut by_size) = (BTreeMap::<String, Vec<Value>>::new(), Vec::new());
    for subject in &subjects {
        for place in places(subject) {
            seen.entry(field(&place).to_owned()).or_default().extend(subject.pointer(&place).cloned());
            by_size.push(subject);
        }
    }
    let case = |number: usize| {
        let subject = subjects.get(number).unwrap_or_else(|| *dice.pick(&by_size));
        let (mut edited, mut start) = (subject.clone(), "case-");
        match dice.below(20) {
            _ if number < subjects.len() => {}
            0 => start = *dice.pick(&NAMES),
            roll => (0..=roll / 15).for_each(|_| edit(&mut edited, &seen, &mut dice)),
        }
        (named(subject, &format!("case-{number}")), named(&edited, &format!("{start}{number}")))
    };
    (0..count).map(case).collect()
}

/// The reason for each object that patchlint calls invalid, by name.
fn predictions<'a>(objects: impl Iterator<Item = &'a Value>, version: &str) -> BTreeMap<String, String> {
    let report = report(objects, version);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let invalid = report["changes"].as_array().unwrap().iter().filter(|change| change["action"] == "invalid");
    invalid.map(|it| (text(&it["name"]), text(&it["reason"]))).collect()
}

/// Before 1.34 the server takes a StatefulSet with faulty templates, and then refuses every pod or claim of it.
pub fn is_left_to_its_pods(object: &Value, version: &str, reason: &str) -> bool {
    let is_of_template =
        |fault: &str| ["spec.template.spec", "spec.volumeClaimTemplates"].iter().any(|it| fault.starts_with(it));
    object["kind"] == "StatefulSet" && version < "1.34" && reason.split("; ").all(is_of_template)
}

/// Of the creation of these objects.
pub fn report<'a>(objects: impl Iterator<Item = &'a Value>, version: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let unrelated = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "unrelated"}});
    fs::write(folder.path().join("before.json"), unrelated.to_string()).unwrap();
    fs::write(folder.path().join("desired.json"), list(objects)).unwrap();
    let arguments =
        ["diff", "desired.json", "--baseline=before.json", "--format=json", "--kubernetes-version", version];
    json_of(&patchlint(folder.path(), &arguments))
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn edited_objects_get_the_servers_verdict() {
    let namespace = namespace("validation");
    kubectl(&["create", "serviceaccount", "default", "-n", &namespace], "");
    let cases = generate(setting("CLUSTER_SEED", 1), setting("CLUSTER_EDITS", 3000) as usize);
    let (proxy, version) = (Proxy::start(&namespace), version());
    let predictions = predictions(cases.iter().map(|(_, edited)| edited), &version);

    let (mut wrong, mut tally) = (Vec::new(), BTreeMap::<&str, usize>::new());
    for (valid, edited) in &cases {
        let (name, refusal) = (edited["metadata"]["name"].as_str().unwrap(), proxy.create(edited).err());
        let kind = edited["kind"].as_str().unwrap();
        assert!(valid != edited || refusal.is_none() || version != "1.34", "a subject is invalid: {refusal:?}");
        let outcome = match (&refusal, predictions.get(name)) {
            (None, None) => "both accept",
            (Some(_), Some(_)) => "both refuse",
            (None, Some(reason)) if reason.contains("range of node ports") => "a dry run cannot tell",
            (None, Some(reason)) if is_left_to_its_pods(edited, &version, reason) => "only its pods are refused",
            (None, Some(_)) => "FALSE ALARM",
            (Some(words), None) => UNFORESEEN.iter().find(|(sign, _)| words.contains(sign)).map_or("MISS", |it| it.1),
        };
        *tally.entry(outcome).or_default() += 1;
        if matches!(outcome, "FALSE ALARM" | "MISS") {
            let why = refusal.unwrap_or_else(|| predictions[name].clone());
            wrong.push(format!("{outcome} {kind}: {why}\n  edit: {}", json_patch::diff(valid, edited)));
        }
    }
    println!("validation on {version}: {tally:?}");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(tally["both accept"] > cases.len() / 5 && tally["both refuse"] > cases.len() / 5);
}

#[test]
fn a_variable_in_place_of_any_value_is_not_invalid() {
    let mut cases = Vec::new();
    for subject in subjects() {
        for place in places(&subject) {
            let mut edited = named(&subject, &format!("case-{}", cases.len()));
            *edited.pointer_mut(&place).unwrap() = json!("${VALUE}");
            cases.push(edited);
        }
    }
    let alarms: Vec<_> = predictions(cases.iter(), "1.34").into_iter().collect();
    assert!(cases.len() > 1000 && alarms.is_empty(), "{alarms:#?}");
}
