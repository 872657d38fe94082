//! Prints trees in the layout of `kustomize build` and `kubectl get -o yaml`: block style, sorted keys.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::emit_scalar::{Output, Separators, is_simple_key};
use super::{Entry, Node, Value};

/// One document, ending in a newline. It reads back as the same data.
pub fn emit(node: &Node) -> String {
    document(Output::after(String::new(), Separators::Escaped), node)
}

/// Appends the very bytes that kustomize prints to `text`, which ends in a newline or is empty.
pub fn emit_as_kustomize(text: String, node: &Node) -> String {
    document(Output::after(text, Separators::AsLineBreaks), node)
}

/// As kustomize prints them.
pub fn emit_documents<'a>(documents: impl IntoIterator<Item = &'a Node>) -> String {
    let mut text = String::new();
    for node in documents {
        text.push_str(if text.is_empty() { "" } else { "---\n" });
        text = emit_as_kustomize(text, node);
    }
    text
}

fn document(mut out: Output, node: &Node) -> String {
    value(&mut out, node, 0);
    out.new_line(0);
    out.finish()
}

/// Writes `node` from the current column; its later lines start at `indent`.
fn value(out: &mut Output, node: &Node, indent: usize) {
    match &node.value {
        Value::Scalar(scalar) => out.scalar(scalar, indent.max(2)),
        Value::Map(entries) if entries.is_empty() => out.push("{}"),
        Value::List(items) if items.is_empty() => out.push("[]"),
        Value::List(items) => {
            for (position, item) in items.iter().enumerate() {
                if position > 0 {
                    out.new_line(indent);
                }
                out.push("- ");
                value(out, item, indent + 2);
            }
        }
        Value::Map(entries) => {
            for (position, next) in sorted(entries).into_iter().enumerate() {
                if position > 0 {
                    out.new_line(indent);
                }
                entry(out, next, indent);
            }
        }
    }
}

fn entry(out: &mut Output, entry: &Entry, indent: usize) {
    if !is_simple_key(&entry.key) {
        out.push("? ");
        out.string(&entry.key, Some(indent + 2));
        out.new_line(indent);
        out.push(": ");
        return value(out, &entry.value, indent + 2);
    }
    out.string(&entry.key, None);
    if entry.value.is_scalar() || entry.value.is_blank() {
        out.push(": ");
        return value(out, &entry.value, indent + 2);
    }
    let indent = if entry.value.is_list() { indent } else { indent + 2 };
    out.push(":");
    out.new_line(indent);
    value(out, &entry.value, indent);
}

/// By insertion, since the order has cycles (`a2`, `a12`, `a1b`) on which the library's sort may panic.
fn sorted(entries: &[Entry]) -> SmallVec<[&Entry; 8]> {
    let mut order: SmallVec<[&Entry; 8]> = SmallVec::with_capacity(entries.len());
    for entry in entries {
        let precedes = |other: &&Entry| key_order(&other.key, &entry.key).is_le();
        let place = if order.last().is_none_or(precedes) { order.len() } else { order.partition_point(precedes) };
        order.insert(place, entry);
    }
    order
}

/// At the first difference, letters come after all else, and runs of digits compare as numbers.
fn key_order(a: &str, b: &str) -> Ordering {
    let common = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count());
    let (Some(x), Some(y)) = (a[common..].chars().next(), b[common..].chars().next()) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x).cmp(&(y.is_alphabetic(), y));
    }
    let mid_number = a[..common].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let number = |rest: &str| {
        let start = (i64::from(mid_number && (x == '0' || y == '0')), 0);
        let digits = rest.bytes().take_while(u8::is_ascii_digit);
        digits.fold(start, |(n, count), digit| (n.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), count + 1))
    };
    (number(&a[common..]), x).cmp(&(number(&b[common..]), y))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn sorts_keys_and_quotes_what_could_be_misread() {
        let tree = node(r#"{b10: [{y: yes, x: 0x10}, [1.0, "1"]], b9: "a\nb\n", _: "a: b", A: "\t", c: {}}"#);
        let expected =
            "_: 'a: b'\nA: \"\\t\"\nb9: |\n  a\n  b\nb10:\n- x: 16\n  \"y\": \"yes\"\n- - 1\n  - \"1\"\nc: {}\n";
        assert_eq!(emit(&tree), expected);
    }

    #[test]
    fn what_only_yaml_1_1_takes_for_a_line_break_reads_back_the_same() {
        let tree = node(r#"{a: {b: "x\Ny", c: "x\Ly", d: "x\ny\Pz\n", "e\L": 1}}"#);
        assert_eq!(node(&emit(&tree)), tree);
    }
}
