//! Replacements inside JSON or YAML that a string holds.

use super::field_path::FieldPath;
use super::replacements::assign;
use crate::patch::{self, Journal, Route};
use crate::render::manifests::reprinted;
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{self, Entry, FileId, Kind, Node, Origin, Scalar, Style};

/// Marks the nodes that come from the string itself, whose origins point into its text.
const INNER: FileId = FileId(u32::MAX - 1);

/// The scalar at which `path` ends, or into whose text it leads.
pub fn first_scalar<'a>(resource: &'a Node, path: &FieldPath) -> Option<(Route, &'a Node)> {
    let (mut holder, mut route) = (resource, Route::new());
    while !holder.is_scalar() {
        let (hop, child) = path.child(holder, path.parts.get(route.len())?).ok()??;
        route.push(hop);
        holder = child;
    }
    Some((route, holder))
}

/// If `path` leads into a string of `resource`: that string's place, and its text with `value` written in it.
pub fn write(resource: &Node, path: &FieldPath, value: &Node, create: bool) -> Option<(Route, Node)> {
    let (route, holder) = first_scalar(resource, path)?;
    let parts = Some(&path.parts[route.len()..]).filter(|parts| !parts.is_empty())?;
    let text = holder.text();
    let mut root = yaml::parse(text, INNER).ok()?.into_iter().next()?.root;
    let matches = path.find(&root, parts, create).ok().filter(|matches| !matches.places.is_empty())?;
    let mut writes = matches.additions;
    for place in matches.places.into_iter().filter(|place| !place.is_lost) {
        let new = assign(place.found.as_ref(), value, path);
        let kept = place.found.filter(|_| new.is_scalar());
        writes.push((place.route, Node { origin: kept.map_or(new.origin, |old| old.origin), ..new }));
    }
    let shape = PatchSchema::builtin().shape_of(&root);
    for (route, new) in writes {
        patch::put(&mut root, &route, new, shape, &mut Journal::default())?;
    }
    let new_text = if text.trim_start().starts_with(['{', '[']) {
        yaml::go_json(&reprinted(&all_in_flow(&root)).ok()?, text.contains('\n') && text.contains("  "))
    } else {
        let mut writer = Writer { source: text, out: String::new(), commented_until: 0 };
        writer.block(&root, 0, false);
        writer.comments_before(text.len(), 0);
        writer.out.trim().to_owned()
    };
    Some((route, Node::scalar(holder.as_scalar()?.with_text(new_text), value.origin)))
}

fn all_in_flow(root: &Node) -> Node {
    root.with_scalars(&mut |scalar, origin| Some(Node::scalar(Scalar { in_flow: true, ..scalar.clone() }, origin)))
        .unwrap_or_else(|| root.clone())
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

fn spelt_key(entry: &Entry) -> String {
    match entry.key_style {
        Style::Plain => entry.key.to_string(),
        Style::SingleQuoted => format!("'{}'", entry.key.replace('\'', "''")),
        _ => serde_json::Value::from(entry.key.as_str()).to_string(),
    }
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
        let mut follows_comment = false;
        for line in between.split_inclusive('\n').skip(usize::from(self.commented_until > 0)) {
            let is_comment = line.trim().starts_with('#');
            if is_comment || follows_comment && line.trim().is_empty() && line.ends_with('\n') {
                self.start_line(if is_comment { indent } else { 0 });
                self.out.push_str(line.trim());
            }
            follows_comment = is_comment;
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

    /// The origin of a collection under a key is that key.
    fn is_flow(&self, node: &Node, has_key: bool) -> bool {
        let start = if has_key { node.origin.end } else { node.origin.start };
        let text = self.source.get(start as usize..).filter(|_| node.origin.file == INNER);
        let first_scalar = node.children().find_map(Node::as_scalar);
        node.is_blank()
            || text.map_or(first_scalar.is_some_and(|scalar| scalar.in_flow), |text| {
                text.trim_start_matches([':', ' ', '\n']).starts_with(['[', '{'])
            })
    }

    /// With `inline`, the first line goes on after a dash.
    fn block(&mut self, node: &Node, indent: usize, inline: bool) {
        let keys = node.entries().iter().map(|entry| Some(spelt_key(entry))).chain(std::iter::repeat(None));
        for (position, (child, key)) in node.children().zip(keys).enumerate() {
            if position > 0 || !inline {
                let origin = first_leaf(child).origin;
                if origin.file == INNER {
                    self.comments_before(origin.start as usize, indent);
                }
                self.start_line(indent);
            }
            match &key {
                Some(key) => self.out.extend([key, ":"]),
                None => self.out.push('-'),
            }
            if child.is_scalar() || self.is_flow(child, key.is_some()) {
                self.out.push(' ');
                self.flow(child, indent + 2);
                self.out.truncate(self.out.trim_end_matches(' ').len());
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

    fn block_scalar(&mut self, text: &str, folded: bool, indent: usize) {
        self.out.push(if folded { '>' } else { '|' });
        self.out.push_str(if text.starts_with([' ', '\n']) { "2" } else { "" });
        self.out.push_str(if text.ends_with("\n\n") {
            "+"
        } else if text.ends_with('\n') {
            ""
        } else {
            "-"
        });
        for line in text.split_inclusive('\n') {
            self.start_line(if line == "\n" { 0 } else { indent });
            self.out.push_str(line.trim_end_matches('\n'));
            if folded && line.ends_with('\n') && !line.starts_with([' ', '\n']) {
                self.start_line(0);
            }
        }
    }

    fn flow(&mut self, node: &Node, indent: usize) {
        let Some(scalar) = node.as_scalar() else {
            self.out.push(if node.is_map() { '{' } else { '[' });
            for (position, child) in node.children().enumerate() {
                self.out.push_str(if position > 0 { ", " } else { "" });
                self.out.extend(node.entries().get(position).map(|entry| spelt_key(entry) + ": "));
                self.flow(child, indent);
            }
            return self.out.push(if node.is_map() { '}' } else { ']' });
        };
        let text = scalar.text.as_str();
        let mut needed = Style::for_string(text);
        if needed == Style::Plain && scalar.in_flow && text.contains([',', '[', ']', '{', '}', '?', ':']) {
            needed = Style::SingleQuoted;
        }
        if scalar.tag.is_some_and(|tag| tag != Kind::String && tag != Kind::of_plain(text)) {
            self.out.push_str(match scalar.tag {
                Some(Kind::Int) => "!!int ",
                Some(Kind::Float) => "!!float ",
                Some(Kind::Bool) => "!!bool ",
                Some(Kind::Null) => "!!null ",
                _ => "!!timestamp ",
            });
        }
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
                if needed == Style::Literal || scalar.style != Style::Plain && needed != Style::DoubleQuoted =>
            {
                self.block_scalar(text, scalar.style == Style::Folded, indent)
            }
            _ => self.out.push_str(&serde_json::Value::from(text).to_string()),
        }
    }
}
