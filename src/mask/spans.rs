//! Finds the secret values in a file's text, without knowing what uses the file.

use std::collections::BTreeSet;
use std::ops::Range;

use super::generators::{is_secret_generator, looks_like_path};
use super::structure::{
    MAX_EMBEDDING, Secrecy, Structure, embeds_secret, is_data_key, is_last_applied, is_patch_key, is_secret_kind,
    operation,
};
use super::{FieldRule, assignments, named};
use crate::source::{File, paths};
use crate::yaml::{self, Node, Path, Step, Style};

/// The fields of a generator that hold no value.
const GENERATOR_SETTINGS: [&str; 8] = ["name", "namespace", "behavior", "type", "options", "files", "envs", "env"];

pub(super) fn secret_spans(file: &File, rules: &[FieldRule]) -> Vec<Range<usize>> {
    let mut finder = Finder { text: file.text(), rules, spans: Vec::new(), depth: 0 };
    // This also finds them in comments, and in a file that does not parse.
    for (offset, text) in file.outside_definitions() {
        finder.spans.extend(assignments::secrets(text).into_iter().map(|at| offset + at.start..offset + at.end));
    }
    match file.documents() {
        Ok(documents) if documents.iter().all(|document| !document.root.is_scalar()) => {
            documents.iter().for_each(|document| finder.document(&without_schemas(&document.root, rules), None));
        }
        _ => {
            let name = paths::file_name(&file.path);
            finder.unparsed(paths::has_manifest_extension(name) || name == "Kustomization");
        }
    }
    finder.spans
}

/// A CRD's schemas only describe secrets, and may be megabytes long.
fn without_schemas(root: &Node, rules: &[FieldRule]) -> Node {
    const KIND: &str = "CustomResourceDefinition";
    let mut root = root.clone();
    if root.text_at(&["kind"]) == KIND && !rules.iter().any(|rule| rule.masks(KIND)) {
        for version in root.at_mut(&["spec", "versions"]).and_then(Node::items_mut).into_iter().flatten() {
            version.remove("schema");
        }
    }
    root
}

struct Finder<'a> {
    text: &'a str,
    rules: &'a [FieldRule],
    spans: Vec<Range<usize>>,
    depth: usize,
}

fn span(node: &Node) -> Range<usize> {
    node.origin.start as usize..node.origin.end as usize
}

impl Finder<'_> {
    /// `target` is the kind that the document patches, where its entry says so.
    fn document(&mut self, root: &Node, target: Option<&str>) {
        let own_kind = root.text_at(&["kind"]);
        // A patch may name any kind, or none, and still be aimed at a Secret.
        if (target.unwrap_or(own_kind) != "ConfigMap" || own_kind == "Secret")
            && let Some(data) = root.get("data")
        {
            self.block(data);
        }
        root.items().iter().for_each(|operation| self.operation(operation, target));
        if let Some(kind) = target {
            self.configured(root, kind);
        }
        let kind = target.unwrap_or(own_kind);
        Structure::new(self.rules).replace(kind, &Path::default(), root, &mut |path, scalar, secrecy| {
            match secrecy {
                Secrecy::Value | Secrecy::Named => self.spans.push(span(scalar)),
                Secrecy::Holder | Secrecy::None => self.parts(path, scalar),
            }
            None
        });
        self.search(root, false);
    }

    /// The secret parts of a string as they are written, or all of it if escapes or folding spell them otherwise.
    fn parts(&mut self, path: &Path, scalar: &Node) {
        let whole = span(scalar);
        let Some(written) = self.text.get(whole.clone()) else { return };
        let mut parts = named::secret_parts(path, scalar.text());
        parts.extend(named::guessed_parts(path, scalar.text()));
        if parts.is_empty() {
            return;
        }
        let lines = parts.into_iter().flat_map(|part| scalar.text()[part].lines()).map(str::trim);
        for line in lines.filter(|line| !line.is_empty()).collect::<BTreeSet<_>>() {
            if !written.contains(line) {
                self.spans.push(whole.clone());
            }
            let starts = written.match_indices(line).map(|(at, _)| whole.start + at);
            self.spans.extend(starts.map(|start| start..start + line.len()));
        }
    }

    fn operation(&mut self, item: &Node, target: Option<&str>) {
        let Some((Path(steps), values)) = operation(item) else { return };
        let may_be_secret = target.is_none_or(|kind| is_secret_kind(kind) || !kind.chars().all(char::is_alphabetic));
        let in_data = steps.first().and_then(Step::as_key).is_none_or(|key| key.is_empty() || is_data_key(key));
        let is_masked = |rule: &FieldRule| target.is_none_or(|kind| rule.masks(kind)) && rule.field.overlaps(&steps);
        if (may_be_secret && in_data) || is_last_applied(item.text_at(&["path"])) || self.rules.iter().any(is_masked) {
            values.into_iter().for_each(|value| self.values(value));
        }
    }

    fn configured(&mut self, root: &Node, kind: &str) {
        for rule in self.rules.iter().filter(|rule| rule.masks(kind)) {
            rule.field.find(root).into_iter().for_each(|(_, found)| self.values(found));
        }
    }

    /// Whatever is not known to be a setting may be a literal under a misspelt or missing key.
    fn generators(&mut self, node: &Node) {
        if node.is_scalar() {
            self.literals(node);
        }
        node.items().iter().for_each(|generator| self.generators(generator));
        for entry in node.entries().iter().filter(|entry| !GENERATOR_SETTINGS.contains(&entry.key.as_str())) {
            self.literals(&entry.value);
        }
    }

    /// The entries of a list of paths that have the form of a literal.
    fn strays(&mut self, paths: &Node) {
        for entry in paths.items() {
            let is_pair = matches!(entry.entries(), [only] if only.value.is_scalar() && only.key != "path");
            if is_pair || entry.text().split_once('=').is_some_and(|(_, value)| !looks_like_path(value)) {
                self.literals(entry);
            }
        }
    }

    /// `in_config_map` says that the node is within a `configMapGenerator`.
    fn search(&mut self, node: &Node, in_config_map: bool) {
        let kind = node.text_at(&["kind"]);
        if !kind.is_empty() {
            self.configured(node, kind);
        }
        for entry in node.entries() {
            let value = &entry.value;
            match entry.key.as_str() {
                "stringData" => self.block(value),
                "data" if is_secret_kind(kind) => self.block(value),
                "literals" if kind != "ConfigMapGenerator" && !in_config_map => self.literals(value),
                "files" | "envs" if kind != "ConfigMapGenerator" && !in_config_map => self.strays(value),
                key if is_secret_generator(key) => self.generators(value),
                // Which of them a chart puts in a Secret is not known before it renders.
                "valuesInline" | "valuesLocal" => self.block(value),
                key if value.is_scalar() && (key == "jsonOp" || is_patch_key(key, Some(node))) => {
                    self.embedded(value, node.at(&["target", "kind"]).map(Node::text));
                }
                "patchesStrategicMerge" | "transformers" | "generators" | "paths" => {
                    let inline = value.items().iter().filter(|item| item.text().contains(':'));
                    inline.for_each(|item| self.embedded(item, None));
                }
                key if is_last_applied(key) || embeds_secret(value.text()) => self.values(value),
                _ => {}
            }
        }
        for entry in node.entries() {
            self.search(&entry.value, in_config_map || entry.key == "configMapGenerator");
        }
        node.items().iter().for_each(|item| self.search(item, in_config_map));
    }

    fn embedded(&mut self, holder: &Node, target: Option<&str>) {
        let found_before = self.spans.len();
        let is_verbatim = holder.as_scalar().is_some_and(|scalar| scalar.style == Style::Literal);
        match yaml::parse_embedded(holder, self.text) {
            Ok(documents) if self.depth < MAX_EMBEDDING && documents.iter().all(|d| !d.root.is_scalar()) => {
                self.depth += 1;
                documents.iter().for_each(|document| self.document(&document.root, target));
                self.depth -= 1;
                // Escapes and folding make the places inside the string guesses.
                if !is_verbatim && self.spans.len() > found_before {
                    self.spans.push(span(holder));
                }
            }
            _ if target.is_some_and(is_secret_kind) || self.is_suspect(holder.text()) => self.spans.push(span(holder)),
            _ => {}
        }
    }

    fn values(&mut self, node: &Node) {
        node.walk(&mut |value| {
            if value.is_scalar() && !value.is_null() {
                self.spans.push(span(value));
            }
        });
    }

    /// The values, and the comments among and after them, where old values tend to linger.
    fn block(&mut self, node: &Node) {
        self.values(node);
        self.comments_within(node);
    }

    fn comments_within(&mut self, node: &Node) {
        let (mut offset, mut last) = (node.origin.start as usize, 0);
        node.walk(&mut |child| last = last.max(child.origin.end as usize));
        for line in self.text.get(offset..).unwrap_or_default().split_inclusive('\n') {
            let content = line.trim_start();
            if offset > last && !content.starts_with('#') && !content.is_empty() {
                break;
            }
            if let Some(comment) = content.strip_prefix('#') {
                self.spans.push(offset + line.len() - comment.trim_start().len()..offset + line.trim_end().len());
            }
            offset += line.len();
        }
    }

    fn literals(&mut self, literals: &Node) {
        literals.walk(&mut |literal| {
            if literal.is_scalar() && !literal.is_null() {
                let whole = span(literal);
                let key = self.text.get(whole.clone()).and_then(|text| text.trim_end_matches('=').find('='));
                self.spans.push(whole.start + key.map_or(0, |length| length + 1)..whole.end);
            }
        });
        self.comments_within(literals);
    }

    fn is_suspect(&self, text: &str) -> bool {
        let signs = [
            "Secret",
            "secretGen",
            "kind: secret",
            "stringData",
            "last-applied-config",
            "/data",
            "valuesInline",
            "postBuild",
        ];
        signs.iter().any(|sign| text.contains(sign))
            || (text.contains("literals") && !text.contains("configMapGenerator"))
            || (text.contains("data") && text.lines().any(is_data_line) && !text.contains("ConfigMap"))
            || self.rules.iter().any(|rule| text.contains(rule.field.last_word()))
    }

    /// Without a tree, a file that may hold a secret keeps only its keys and the lines that name a resource.
    fn unparsed(&mut self, is_manifest: bool) {
        if is_manifest && !self.is_suspect(self.text) {
            return;
        }
        let (mut offset, mut block_indent) = (0, None);
        for line in self.text.split_inclusive('\n') {
            let content = line.trim_start_matches([' ', '\t', '-']);
            let indent = line.len() - content.len();
            block_indent = block_indent.filter(|block| indent > *block || content.trim().is_empty());
            let is_word = |key: &str| key.chars().all(|c| c.is_alphanumeric() || "-_./\"".contains(c));
            let pair =
                content.split_once(':').filter(|(key, value)| is_word(key) && value.starts_with([' ', '\r', '\n']));
            let kept = match pair {
                _ if block_indent.is_some() || !is_manifest => 0,
                Some(("apiVersion" | "kind", _)) if indent == 0 => content.len(),
                Some((_, value)) => {
                    let value = value.trim_start();
                    let is_open_quote = value.starts_with(['"', '\'']) && value.matches(['"', '\'']).count() == 1;
                    block_indent = (value.starts_with(['|', '>']) || is_open_quote).then_some(indent);
                    content.len() - value.len()
                }
                None => 0,
            };
            self.spans.push(offset + indent + kept..offset + line.trim_end().len());
            offset += line.len();
        }
    }
}

fn is_data_line(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', '"']).starts_with("data")
}
