//! Replacements inside JSON or YAML that a string holds.

use super::field_path::{FieldPath, Part};
use super::replacements::assign;
use crate::patch::{self, Journal};
use crate::render::error::Result;
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{self, FileId, Kind, Node, Origin, Scalar, Style};

/// Marks the nodes that come from the string itself, whose origins point into its text.
const INNER: FileId = FileId(u32::MAX - 1);

/// `holder` with `value` written at `parts` of the document in it.
pub fn write(holder: &Node, path: &FieldPath, parts: &[Part], value: &Node, create: bool) -> Result<Node> {
    let text = holder.text();
    let unusable = || path.error("leads into a string that holds no JSON or YAML with such a field");
    let documents = yaml::parse(text, INNER).map_err(|_| unusable())?;
    let mut root = documents
        .into_iter()
        .next()
        .map(|document| document.root)
        .filter(|root| !root.is_scalar())
        .ok_or_else(unusable)?;
    let matches = path.find(&root, parts, create)?;
    if matches.places.is_empty() || matches.places.iter().any(|place| !place.rest.is_empty()) {
        return Err(unusable());
    }
    let mut writes = matches.additions;
    for place in matches.places {
        let new = assign(place.found.as_ref(), value, path)?;
        writes.push((place.route, Node { origin: place.found.map_or(new.origin, |old| old.origin), ..new }));
    }
    let shape = PatchSchema::builtin().shape_of(&root);
    for (route, new) in writes {
        patch::put(&mut root, &route, new, shape, &mut Journal::default()).ok_or_else(unusable)?;
    }
    let new_text = if text.trim_start().starts_with(['{', '[']) {
        yaml::go_json(&root, text.contains('\n') && text.contains("  "))
    } else {
        let mut writer = Writer { source: text, out: String::new(), commented_until: 0 };
        writer.block(&root, 0, false);
        writer.comments_before(text.len(), 0);
        writer.out.trim().to_owned()
    };
    let style = holder.as_scalar().map_or(Style::Plain, |scalar| scalar.style);
    Ok(Node::scalar(Scalar::string(new_text).in_style(style), value.origin))
}

/// Prints a document anew as kustomize does: in its own order, quoting and flow style, and with its comments.
struct Writer<'a> {
    source: &'a str,
    out: String,
    /// Comments before this offset of the source are printed.
    commented_until: usize,
}

fn first_leaf(node: &Node) -> &Node {
    node.children().next().filter(|_| node.origin.file != INNER).map_or(node, first_leaf)
}

impl Writer<'_> {
    fn start_line(&mut self, indent: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', indent));
    }

    /// Prints the whole-line comments between what was printed last and the line at `offset`.
    fn comments_before(&mut self, offset: usize, indent: usize) {
        let source = self.source;
        let Some(between) = source.get(self.commented_until..offset) else { return };
        for line in between
            .lines()
            .skip(usize::from(self.commented_until > 0))
            .map(str::trim)
            .filter(|line| line.starts_with('#'))
        {
            self.start_line(indent);
            self.out.push_str(line);
        }
        self.commented_until = offset;
    }

    /// Prints the comment that ends the line of `origin`.
    fn line_comment(&mut self, origin: Origin) {
        let source = self.source;
        let Some(rest) = source.get(origin.end as usize..).filter(|_| origin.file == INNER) else { return };
        let after = rest.lines().next().unwrap_or_default().trim_start_matches([':', ' ', '\t', ']', '}']);
        if after.starts_with('#') {
            self.out.extend([" ", after.trim_end()]);
        }
        self.commented_until = self.commented_until.max(origin.end as usize);
    }

    fn is_flow(&self, node: &Node) -> bool {
        let span = |from: u32| self.source.get(from as usize..).unwrap_or_default();
        let opens = |text: &str| text.trim_start_matches([':', ' ', '\n']).starts_with(['[', '{']);
        node.is_blank() || node.origin.file == INNER && (opens(span(node.origin.start)) || opens(span(node.origin.end)))
    }

    /// With `inline`, the first line goes on after a dash.
    fn block(&mut self, node: &Node, indent: usize, inline: bool) {
        let keys = node.entries().iter().map(|entry| Some(&entry.key)).chain(std::iter::repeat(None));
        for (position, (child, key)) in node.children().zip(keys).enumerate() {
            if position > 0 || !inline {
                let origin = first_leaf(child).origin;
                if origin.file == INNER {
                    self.comments_before(origin.start as usize, indent);
                }
                self.start_line(indent);
            }
            match key {
                Some(key) => self.out.extend([key, ":"]),
                None => self.out.push('-'),
            }
            if child.is_scalar() || self.is_flow(child) {
                self.out.push_str(if child.as_scalar().is_some_and(|s| s.kind == Kind::Null && s.text.is_empty()) {
                    ""
                } else {
                    " "
                });
                self.flow(child, indent + 2);
                let mut last = child;
                child.walk(&mut |node| last = node);
                self.line_comment(last.origin);
            } else if key.is_some() {
                self.line_comment(child.origin);
                self.block(child, if child.is_list() { indent } else { indent + 2 }, false);
            } else {
                self.out.push(' ');
                self.block(child, indent + 2, true);
            }
        }
    }

    fn flow(&mut self, node: &Node, indent: usize) {
        let Some(scalar) = node.as_scalar() else {
            self.out.push(if node.is_map() { '{' } else { '[' });
            for (position, child) in node.children().enumerate() {
                self.out.push_str(if position > 0 { ", " } else { "" });
                self.out.extend(node.entries().get(position).into_iter().flat_map(|entry| [&entry.key, ": "]));
                self.flow(child, indent);
            }
            return self.out.push(if node.is_map() { '}' } else { ']' });
        };
        let text = scalar.text.as_str();
        let needed = Style::for_string(text);
        match scalar.style {
            Style::Plain
                if scalar.kind != Kind::String
                    || Kind::of_plain(text) == Kind::String && Scalar::is_ambiguous(text) =>
            {
                self.out.push_str(text)
            }
            Style::Plain if needed == Style::Plain => self.out.push_str(text),
            Style::SingleQuoted if !text.contains('\n') => self.out.extend(["'", &text.replace('\'', "''"), "'"]),
            Style::Plain if needed == Style::SingleQuoted => self.out.extend(["'", &text.replace('\'', "''"), "'"]),
            Style::Literal | Style::Folded | Style::Plain
                if needed == Style::Literal || scalar.style == Style::Literal =>
            {
                self.out.push_str(if text.ends_with('\n') { "|" } else { "|-" });
                for line in text.lines() {
                    self.start_line(if line.is_empty() { 0 } else { indent });
                    self.out.push_str(line);
                }
            }
            _ => self.out.push_str(&serde_json::Value::from(text).to_string()),
        }
    }
}
