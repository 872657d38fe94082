//! Generated `${VARIABLE}` expressions, expanded by patchlint and by `flux envsubst`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::differential::setting;
use crate::generate::Dice;
use crate::support::Repo;

const VARIABLES: [(&str, &str); 5] = [("a", "eu-west/b.1-ß"), ("b", "Eu"), ("e", ""), ("n", "2"), ("m", "-3")];
const OPERATORS: &str = ":= :- :? :+ = - : : : ^ ^^ , ,, ,^ # # ## % % %% / / // /# /% [";
const ARGUMENTS: &str = r"eu - . * * ? [a-f] [^e] [ ] 1 4 99 : / / \/ \\ \ $$ $ ß { }";

fn one_of(dice: &mut Dice, words: &'static str) -> &'static str {
    dice.pick(&words.split(' ').collect::<Vec<_>>())
}

fn expression(dice: &mut Dice, depth: usize) -> String {
    let mut text = format!("${{{}", one_of(dice, "a a a a a a a b e n m unset #a #"));
    if dice.chance(if depth == 0 { 95 } else { 20 }) {
        let operator = one_of(dice, OPERATORS);
        let piece = |dice: &mut Dice| match dice.chance(20) && depth < 2 {
            true => expression(dice, depth + 1),
            false => one_of(dice, ARGUMENTS).to_owned(),
        };
        text += operator;
        text += &(0..dice.below(3)).map(|_| piece(dice)).collect::<String>();
        if dice.chance(60) && (operator == ":" || operator.starts_with('/')) {
            text += &operator[..1];
            text += &piece(dice);
        }
    }
    text + "}"
}

/// `None` where flux fails, or prints what no YAML reader takes.
fn of_flux(text: &str) -> Option<String> {
    let mut command = Command::new("flux");
    command.arg("envsubst").env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(VARIABLES);
    let mut flux = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    writeln!(flux.stdin.take().unwrap(), "{text}").unwrap();
    let output = flux.wait_with_output().unwrap();
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

fn of_patchlint(text: &str) -> Option<String> {
    let variables: serde_json::Map<_, _> = VARIABLES.iter().map(|(name, it)| ((*name).into(), json!(it))).collect();
    let kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "app", "namespace": "flux-system"},
        "spec": {"path": "app", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, "postBuild": {"substitute": variables}},
    });
    let repo = Repo::new(&format!(
        "=== cluster/app.yaml\n{kustomization:#}\n=== app/map.yaml\n\
         apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  text: |\n    {text}\n"
    ));
    let outcome = repo.run("blame app ConfigMap/a data.text --format json");
    if outcome.status != 0 {
        assert!(outcome.stderr.contains("Flux cannot substitute"), "{outcome:?}");
        return None;
    }
    let blamed: Value = serde_json::from_str(&outcome.stdout).unwrap();
    Some(blamed["fields"][0]["value"].as_str().unwrap().to_owned())
}

#[test]
#[ignore = "needs flux"]
fn generated_expressions_agree_with_flux() {
    let (first, count) = (setting("REFERENCE_SEED", 1), setting("REFERENCE_CASES", 250));
    let (mut expanded, mut disagreeing) = (0, Vec::new());
    for seed in first..first + count {
        let dice = &mut Dice::new(seed);
        let text = format!("{}{}>", one_of(dice, "< < < <$ <$$"), expression(dice, 0));
        let (theirs, ours) = (of_flux(&text), of_patchlint(&text));
        expanded += u64::from(theirs.is_some());
        if theirs != ours {
            disagreeing.push(format!("seed {seed}: {text} gives {theirs:?} in flux, and {ours:?} here"));
        }
    }
    assert!(disagreeing.is_empty(), "{}", disagreeing.join("\n"));
    assert!(expanded * 3 > count && expanded < count, "{expanded} of {count} expand");
}
