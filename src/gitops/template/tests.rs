use serde_json::Value as Json;

use super::budget::Budget;
use super::value::Value;
use super::*;
use crate::yaml::{Origin, from_json, node};

fn parameters(tree: &crate::yaml::Node) -> Value {
    Value::of(tree, &|text, _| if text == "?" { Value::unknown("u") } else { Value::string(text) })
}

/// The text, whether it is unknown, and the function that was not followed.
fn run(text: &str, parameters: &Value) -> Result<(String, bool, Option<Text>)> {
    let (output, unfollowed) =
        execute(&parse(text, Dialect::ArgoCd)?, parameters, MissingKey::Invalid, &mut Budget::default())?;
    Ok((output.text, output.is_unknown, unfollowed))
}

#[test]
fn gives_what_argo_cd_gave() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/application-sets/templates.yaml");
    let recorded: Json = serde_yaml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let parameters = parameters(&from_json(&recorded["parameters"], Origin::NONE));
    let mut differences = Vec::new();
    for case in recorded["templates"].as_array().unwrap() {
        let ours = run(case["text"].as_str().unwrap(), &parameters);
        if ours.clone().ok() != case["gives"].as_str().map(|text| (text.to_owned(), false, None)) {
            differences.push(format!("{case}\n  ours: {ours:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn an_unknown_value_spreads_only_to_what_depends_on_it() {
    let parameters = parameters(&node("{u: '?', m: {u: '?', a: x}}"));
    for (text, expected, is_unknown) in [
        ("a/{{ .u }}/b", "a/{{u}}/b", true),
        ("{{ .u.x | lower }}", "{{lower}}", true),
        ("a{{ if eq .u 1 }}b{{ end }}c", "a{{unknown}}", true),
        ("{{ range .u }}b{{ end }}", "{{unknown}}", true),
        ("{{ .u | default 1 }}", "{{unknown}}", true),
        ("{{ toJson .m }}", "{{toJson}}", true),
        (r#"{{ index .m "a" }} {{ dig "m" "a" 1 . }} {{ or 1 .u }} {{ default .u 2 }}"#, "x x 1 2", false),
    ] {
        assert_eq!(run(text, &parameters), Ok((expected.to_owned(), is_unknown, None)), "{text}");
    }
}

#[test]
fn what_is_not_followed_is_unknown_and_no_error() {
    let parameters = parameters(&node("{m: {a: x}}"));
    for (text, name) in [
        ("{{ now | date \"2006\" }}", "now"),
        ("{{ randAlpha 3 }}", "randAlpha"),
        ("{{ if semverCompare \">1\" \"2\" }}a{{ end }}", "semverCompare"),
        ("{{ $_ := set .m \"a\" 1 }}{{ .m.a }}", "set"),
        ("{{ printf \"%+v\" 1 }}", "printf"),
    ] {
        let (_, is_unknown, unfollowed) = run(text, &parameters).unwrap();
        assert_eq!((is_unknown, unfollowed.as_deref()), (true, Some(name)), "{text}");
    }
    assert_eq!(run("{{ if false }}{{ now }}{{ end }}", &parameters), Ok((String::new(), false, None)));
}

#[test]
fn each_way_to_grow_meets_a_limit() {
    let grow = |start: &str, step: &str| {
        format!("{{{{ $x := {start} }}}}{{{{ range 9999 }}}}{{{{ $x = {step} }}}}{{{{ end }}}}")
    };
    for (text, limit) in [
        ("{{ range 9000000000 }}{{ end }}".to_owned(), Limit::Steps),
        ("{{ range 9999 }}{{ repeat 9999 \"x\" }}{{ end }}".to_owned(), Limit::Value),
        ("{{ range 9999 }}{{ $x := repeat 999999 \"x\" }}{{ end }}".to_owned(), Limit::Total),
        ("{{ repeat 9000000000 \"x\" }}".to_owned(), Limit::Value),
        ("{{ indent 9000000000 \"x\" }}".to_owned(), Limit::Value),
        ("{{ until -9223372036854775808 }}".to_owned(), Limit::Value),
        ("{{ $x := repeat 99999 \"x\" }}{{ replace \"\" $x $x }}".to_owned(), Limit::Value),
        ("{{ $x := repeat 9999 \"x\" }}{{ regexReplaceAll \".\" $x $x }}".to_owned(), Limit::Value),
        ("{{ join (repeat 99999 \"x\") (until 99999) }}".to_owned(), Limit::Value),
        ("{{ uniq (until 99999) }}".to_owned(), Limit::Total),
        (grow("\"x\"", "print $x $x"), Limit::Value),
        (grow("1", "list $x $x"), Limit::Value),
        (grow("1", "dict \"a\" $x"), Limit::Value),
        ("{{ define \"a\" }}{{ template \"a\" }}{{ end }}{{ template \"a\" }}".to_owned(), Limit::Nesting),
        (format!("{{{{ {} }}}}", "(".repeat(99999)), Limit::Nesting),
        ("{{ if 1 }}".repeat(99999), Limit::Nesting),
        ("{{ $x := 1 }}".repeat(9999), Limit::Variables),
    ] {
        assert_eq!(run(&text, &Value::string("")), Err(limit.into()), "{text:.80}");
    }
}
