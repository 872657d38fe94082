//! Flux's `postBuild` substitution of `${VARIABLE}`.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::patch::{Hop, Route};
use crate::render::{Author, Fields, LastStep, Resources, Result, Scope, Word};
use crate::yaml::{self, Node, Origin, Scalar, Style, Text};

pub(super) struct Substitution {
    origin: Origin,
    values: BTreeMap<Text, Word>,
    /// `substituteFrom` may give any other variable a value that only the cluster knows.
    has_unknowns: bool,
}

impl LastStep for Substitution {
    fn run(&self, resources: &mut Resources, scope: &Arc<Scope>) -> Result<()> {
        resources.begin(Author::transformer("postBuild", self.origin), scope);
        for slot in resources.slots() {
            let Some(resource) = resources.get(slot) else { continue };
            let opts_out = |field| {
                resource.node.text_at(&["metadata", field, "kustomize.toolkit.fluxcd.io/substitute"]) == "disabled"
            };
            let mut writes = Vec::new();
            if !opts_out("labels") && !opts_out("annotations") {
                self.collect(&resource.node, &mut Vec::new(), &mut writes);
            }
            resources.put_all(slot, writes)?;
        }
        Ok(())
    }
}

impl Substitution {
    /// `None` where there are no variables, since Flux then substitutes nothing.
    pub fn read(fields: Fields<'_>) -> Result<Option<Self>> {
        let values: BTreeMap<_, _> = fields.pairs("substitute")?.into_iter().collect();
        let has_unknowns = fields.get("substituteFrom").is_some_and(|sources| !sources.is_blank());
        Ok((has_unknowns || !values.is_empty()).then_some(Self { origin: fields.origin, values, has_unknowns }))
    }

    fn collect(&self, node: &Node, route: &mut Route, writes: &mut Vec<(Route, Node)>) {
        if let Some(text) = node.as_str().filter(|text| text.contains('$')) {
            let mut origin = node.origin;
            let new = self.expand(text, &mut origin, 0);
            writes.extend((new != text).then(|| (route.clone(), retyped(text, new, origin))));
        }
        let hops = node.entries().iter().map(|entry| Hop::Key(entry.key.clone())).chain((0..).map(Hop::Index));
        for (child, hop) in node.children().zip(hops) {
            route.push(hop);
            self.collect(child, route, writes);
            route.pop();
        }
        if node.entries().iter().any(|entry| entry.key.contains("${")) {
            let (mut renamed, inner) =
                (node.clone(), writes.iter().position(|(below, _)| below.starts_with(route)).unwrap_or(writes.len()));
            for (below, value) in writes.split_off(inner) {
                let shape = crate::schema::kustomize::PatchSchema::builtin().shape_of(&value);
                crate::patch::put(&mut renamed, &below[route.len()..], value, shape, &mut Default::default());
            }
            renamed
                .entries_mut()
                .into_iter()
                .flatten()
                .for_each(|entry| entry.key = self.expand(&entry.key, &mut { Origin::NONE }, 0).into());
            writes.push((route.clone(), renamed));
        }
    }

    /// `origin` becomes that of the last variable used.
    fn expand(&self, text: &str, origin: &mut Origin, depth: usize) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let mut open = 0;
            let end = after
                .starts_with('{')
                .then(|| {
                    after.find(|c| {
                        open += i32::from(c == '{') - i32::from(c == '}');
                        open == 0
                    })
                })
                .flatten();
            let value =
                end.filter(|_| depth < 8).and_then(|end| Some((self.evaluate(&after[1..end], origin, depth)?, end)));
            rest = match value {
                Some((value, end)) => {
                    expanded.push_str(&value);
                    &after[end + 1..]
                }
                None => {
                    expanded.push('$');
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        expanded + rest
    }

    /// `None` leaves the expression as it is written.
    fn evaluate(&self, expression: &str, origin: &mut Origin, depth: usize) -> Option<String> {
        if let Some(name) = expression.strip_prefix('#').filter(|name| !name.starts_with('#')) {
            return Some(self.evaluate(name, origin, depth)?.len().to_string());
        }
        let (name, operation) = expression
            .split_at(expression.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(expression.len()));
        let known = self.values.get(name);
        if name.is_empty() || known.is_none() && self.has_unknowns {
            return None;
        }
        *origin = known.map_or(*origin, |word| word.origin);
        let value = known.map_or("", |word| word);
        if let Some(default) = [":=", ":-", "=", "-"].iter().find_map(|mark| operation.strip_prefix(mark)) {
            return Some(if value.is_empty() { self.expand(default, origin, depth + 1) } else { value.to_owned() });
        }
        if let Some(range) = operation.strip_prefix(':') {
            let (start, length) =
                range.split_once(':').map_or((range, Some(usize::MAX)), |(start, length)| (start, length.parse().ok()));
            return Some(value.chars().skip(start.parse().ok()?).take(length?).collect());
        }
        if let Some(rule) = operation.strip_prefix('/') {
            let (rule, count) = rule.strip_prefix('/').map_or((rule, 1), |rule| (rule, usize::MAX));
            let (old, new) = rule.split_once('/').unwrap_or((rule, ""));
            return (!old.is_empty()).then(|| value.replacen(old, new, count));
        }
        if operation.starts_with(['#', '%']) {
            return trimmed(value, operation).map(str::to_owned);
        }
        let (first, rest) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
        match operation {
            "^" => Some(first.to_uppercase() + rest),
            "," => Some(first.to_lowercase() + rest),
            "" => Some(value.to_owned()),
            "^^" => Some(value.to_uppercase()),
            ",," => Some(value.to_lowercase()),
            _ => None,
        }
    }
}

/// `#` and `%` cut the shortest match of a glob from the start and the end; doubled, the longest.
fn trimmed<'a>(value: &'a str, operation: &str) -> Option<&'a str> {
    let (mark, pattern) = operation.split_at(1);
    let (longest, pattern) = pattern.strip_prefix(mark).map_or((false, pattern), |pattern| (true, pattern));
    let glob = globset::Glob::new(pattern).ok()?.compile_matcher();
    let splits = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let cuts = splits.map(|(start, end)| if mark == "#" { (start, end) } else { (end, start) });
    let kept = cuts.filter(|(cut, _)| glob.is_match(cut)).map(|(_, kept)| kept);
    Some(if longest { kept.min_by_key(|kept| kept.len()) } else { kept.max_by_key(|kept| kept.len()) }.unwrap_or(value))
}

/// Flux substitutes in printed YAML and reads it again, so what was printed without quotes may change type.
fn retyped(old: &str, new: String, origin: Origin) -> Node {
    let reread = (Style::for_string(old) == Style::Plain)
        .then(|| yaml::parse(&format!("value: {new}"), origin.file).ok())
        .flatten();
    match reread.as_ref().and_then(|documents| documents.first()?.root.get("value")).filter(|_| !new.contains("${")) {
        Some(value) => value.as_yaml_1_1().attributed_to(origin),
        None => Node::scalar(Scalar::string(new).in_style(Style::DoubleQuoted), origin),
    }
}
