use super::*;
use crate::rules::Extent;

/// The text after the operations. `at` gives the origin of the first occurrence of a word.
fn edited(text: &str, operations: impl Fn(&dyn Fn(&str) -> Origin) -> Vec<Operation>) -> Option<String> {
    let files = Files::default();
    let file = files.add("kustomization.yaml".into(), text.into());
    let at = |word: &str| text.find(word).map(|start| Origin::new(file.id, start..start + word.len())).unwrap();
    Editor::new(&files).edits(&operations(&at))?.files[0].text()
}

fn without(text: &str, words: &[&str], extent: Extent) -> String {
    let entry = if text.contains("target") { "target" } else { words[0] };
    let remove = |at: &dyn Fn(&str) -> Origin, word| Operation::Remove { at: at(word), extent, entry: at(entry) };
    edited(text, |at| words.iter().map(|word| remove(at, word)).collect()).unwrap()
}

#[test]
fn a_field_goes_with_what_it_leaves_empty_and_nothing_else() {
    for (text, words, expected) in [
        ("a: 1 # one\r\n# two\r\nb:\r\n  c: X # gone\r\n\r\nd: 2", &["X"][..], "a: 1 # one\r\n# two\r\n\r\nd: 2"),
        ("l:\n- a: X\n  b: 1\n", &["X"], "l:\n- b: 1\n"),
        ("l:\n- a: X\n  # why\n  b: 1\n", &["X"], "l:\n-\n  # why\n  b: 1\n"),
        ("k: 1\nl:\n  - name: app\n    a: X\n", &["X"], "k: 1\n"),
        ("a: |\n  X\n\n  more\n\nb: 1\n", &["a"], "\nb: 1\n"),
        ("k: 1\na:\n  # why\n  b: |\n    # text\n  # more\n  c: X\n", &["a"], "k: 1\n  # why\n  # more\n"),
        ("k: |\n  text\na:\n  # why\n  c: X\n", &["X"], "k: |\n  text\n# why\n"),
        ("gone:   # nothing\nb: 1\n", &["gone"], "b: 1\n"),
        ("{\"k\": 1, \"a\": 7, \"b\": {\"c\": 8}}", &["7", "8"], "{\"k\": 1}"),
        ("m: {a: X, b: [1], é: Y}\n", &["X", "Y"], "m: {b: [1]}\n"),
        (
            "- {op: add, path: /a, value: X}\n- op: add\n  path: /b\n  value: {c: Y}\n- {op: remove}\n",
            &["X", "Y"],
            "- {op: remove}\n",
        ),
    ] {
        assert_eq!(without(text, words, Extent::Field), expected);
    }
}

#[test]
fn a_document_goes_with_one_separator() {
    let text = "kind: A\nspec: {a: X}\n---\n# b\nkind: B\nmetadata: {name: b, labels: {a: Y}}\n";
    assert_eq!(without(text, &["X"], Extent::Field), "# b\nkind: B\nmetadata: {name: b, labels: {a: Y}}\n");
    assert_eq!(without(text, &["Y"], Extent::Field), "kind: A\nspec: {a: X}\n# b\n");
}

#[test]
fn an_inline_patch_is_edited_in_place_and_its_entry_goes_when_it_is_empty() {
    let block = "resources: [a]\npatches:\n  - target: {}\n    patch: |-\n      kind: A\n      spec:\n        a: X\n        b: Y\n";
    assert_eq!(without(block, &["X"], Extent::Field), block.replace("        a: X\n", ""));
    assert_eq!(without(block, &["X", "Y"], Extent::Field), "resources: [a]\n");
    let quoted =
        "a: 1\npatches: [{target: {}, patch: '[{\"op\": \"remove\", \"path\": \"/x\"}, {\"op\": \"test\"}]'}]\n";
    assert_eq!(
        without(quoted, &["\"/x\""], Extent::Field),
        "a: 1\npatches: [{target: {}, patch: '[{\"op\": \"test\"}]'}]\n"
    );
}

#[test]
fn additions_are_written_as_their_neighbours_are() {
    let listed = |text: &str, field| {
        edited(text, |at| vec![Operation::List { kustomization: at(":"), field, path: "new.yaml".into() }]).unwrap()
    };
    assert_eq!(
        listed("resources:\r\n    - ./a.yaml # x\r\nb: 1", "resources"),
        "resources:\r\n    - ./a.yaml # x\r\n    - ./new.yaml\r\nb: 1"
    );
    assert_eq!(listed("resources:\n- a.yaml", "patches"), "resources:\n- a.yaml\npatches:\n- path: new.yaml");
    assert_eq!(
        listed("{\"resources\": [\"a\"]}", "patches"),
        "{\"resources\": [\"a\"], \"patches\": [{\"path\": \"new.yaml\"}]}"
    );
    assert_eq!(listed("resources: []\n", "resources"), "resources: [new.yaml]\n");
    let beside =
        |text: &str| edited(text, |at| vec![Operation::DeleteBeside { at: at("X"), key: "old".into() }]).unwrap();
    assert_eq!(beside("a:\n  - b: X\n"), "a:\n  - b: X\n    old: null\n");
    assert_eq!(
        beside("- op: add\n  path: /a/b\n  value: X\n"),
        "- op: add\n  path: /a/b\n  value: X\n- op: remove\n  path: /a/old\n"
    );
}

#[test]
fn an_allow_loses_one_rule_or_goes_whole() {
    let disallowed =
        |text: &str| edited(text, |at| vec![Operation::Disallow { comment: at("patchlint"), rule: "a".into() }]);
    assert_eq!(disallowed("k: 1 # patchlint: allow a, b -- why\n").unwrap(), "k: 1 # patchlint: allow b -- why\n");
    assert_eq!(disallowed("k: 1  # patchlint: allow a -- why\r\n").unwrap(), "k: 1\r\n");
    assert_eq!(disallowed("j: 1\n  # patchlint: allow a\nk: 1\n").unwrap(), "j: 1\nk: 1\n");
}

#[test]
fn what_cannot_be_edited_cleanly_is_refused() {
    let remove = |at: &dyn Fn(&str) -> Origin| Operation::Remove { at: at("X"), extent: Extent::Field, entry: at("X") };
    assert_eq!(edited("{a: X, # about b\n b: 1}", |at| vec![remove(at)]), None);
    assert_eq!(edited("a: X\nb: 1\n", |at| vec![remove(at), Operation::respell(at("X"), "X", "Y")]), None);
}
