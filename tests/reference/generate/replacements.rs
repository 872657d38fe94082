//! `replacements` and `vars`, with paths that lead somewhere in the resources.

use serde_json::{Value, json};

use super::dice::Dice;
use super::patches::{Walk, exact_target, target, walk};

/// JSON or YAML for a string to hold. Each has `server.host`, `server.port` and a list `peers`.
pub fn structured_text(dice: &mut Dice) -> Value {
    dice.pick(&[
        r#"'{"server": {"port": 80, "host": "a<b"}, "peers": [{"name": "x", "url": "u"}], "ratio": 1.50}'"#,
        "{\n  \"server\": {\"host\": \"h\", \"port\": 80},\n  \"peers\": [{\"name\": \"x\", \"url\": null}]\n}\n",
        "server:\n  port: 80\n  host: old\npeers:\n- name: x\n  url: 'u'\n",
        "# settings\nserver:\n    host: \"old\" # where\n    port: 80\n\n# others\npeers:\n    - name: x\n      url: u\n    - name: z\n",
        "server: {host: old, port: 80}\npeers: [{name: x, url: u}]\nnote: |\n  two\n  lines\nflag: yes\nempty:\n",
    ])
    .into()
}

fn field_path(dice: &mut Dice, steps: &Walk<'_>, is_target: bool) -> String {
    let parts = steps.iter().map(|(key, value)| match (key.parse::<usize>(), value["name"].as_str()) {
        (Ok(_), _) if is_target && dice.chance(15) => "*".to_owned(),
        (Ok(_), Some(name)) if name.chars().all(char::is_alphanumeric) && dice.chance(60) => format!("[name={name}]"),
        _ if key.contains('.') && dice.chance(50) => format!("[{key}]"),
        _ => key.replace('.', "\\."),
    });
    parts.collect::<Vec<_>>().join(".")
}

fn delimited(dice: &mut Dice, indices: &[i64]) -> Value {
    json!({"delimiter": dice.pick(&["':'", "/", "'.'", "e"]), "index": dice.pick(indices)})
}

fn destination(dice: &mut Dice, known: &[Value]) -> Value {
    let with_settings = known.iter().find(|resource| resource["data"].get("settings").is_some());
    if let Some(resource) = with_settings.filter(|_| dice.chance(50)) {
        let inner =
            dice.pick(&["server.host", "server.port", "peers.0.url", "peers.[name=x].url", "server.new", "server"]);
        let options = json!({"create": inner == "server.new" || dice.chance(20)});
        return json!({"select": exact_target(dice, resource), "fieldPaths": [format!("data.settings.{inner}")], "options": options});
    }
    let resource = dice.pick(known);
    let steps = walk(dice, &resource, 3);
    let mut path = field_path(dice, &steps, true);
    let mut entry = json!({"select": exact_target(dice, &resource)});
    if dice.chance(40) || path == "metadata.name" && dice.chance(80) {
        let places = [
            "metadata.annotations.copied",
            "metadata.labels.[a.b/c]",
            "spec.made.0.deep",
            "spec.made2.[name=new].value",
            "extra2",
        ];
        path = dice.pick(&places).to_owned();
        entry = json!({"select": target(dice, &resource), "options": {"create": true}});
    }
    dice.maybe(15, &mut entry, "reject", |dice| {
        let other = dice.pick(known);
        json!([target(dice, &other)])
    });
    if dice.chance(25) {
        let create = entry["options"]["create"] == true;
        entry["options"] = delimited(dice, &[-1, 0, 1, 5]);
        entry["options"]["create"] = create.into();
    }
    entry["fieldPaths"] = json!([path]);
    entry
}

pub fn replacement(dice: &mut Dice, known: &[Value]) -> Value {
    let targets = dice.several(2, |dice| destination(dice, known));
    if dice.chance(20) {
        return json!({"sourceValue": dice.string(), "targets": targets});
    }
    let resource = dice.pick(known);
    let mut source = exact_target(dice, &resource);
    dice.maybe(65, &mut source, "fieldPath", |dice| {
        let steps = walk(dice, &resource, 5);
        field_path(dice, &steps, false).into()
    });
    dice.maybe(12, &mut source, "options", |dice| delimited(dice, &[0, 0, 0, 0, 1]));
    json!({"source": source, "targets": targets})
}

pub fn var(dice: &mut Dice, name: &str, known: &[Value]) -> Value {
    let resource = dice.pick(known);
    let object =
        json!({"apiVersion": resource["apiVersion"], "kind": resource["kind"], "name": resource["metadata"]["name"]});
    let mut var = json!({"name": name, "objref": object});
    dice.maybe(50, &mut var, "fieldref", |dice| {
        let steps = walk(dice, &resource, 2);
        let path = field_path(dice, &steps, false);
        json!({"fieldpath": if dice.chance(50) { path.replace(".0", "[0]") } else { path }})
    });
    var
}
