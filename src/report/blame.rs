//! A rendered resource with the line behind each field, or one field's whole history.

use serde_json::{Value, json};

use super::text;
use crate::analysis::Workspace;
use crate::patch::{Hop, Route};
use crate::render::{Resource, Role, Version};
use crate::yaml::{self, Entry, Node, Origin, Path, to_json};

pub struct Blame<'a> {
    pub workspace: &'a Workspace,
    pub resource: &'a Resource,
    pub viewpoint: super::viewpoint::Viewpoint<'a>,
}

fn author(version: &Version) -> &'static str {
    version.by.map_or("manifest", Role::name)
}

impl Blame<'_> {
    fn shown(&self, path: &Path, value: &Node) -> Node {
        self.workspace.mask.shown(&self.resource.id.kind, path, value)
    }

    /// A key may be a secret that has lost its `=`.
    fn spelt(&self, path: &Path) -> String {
        self.workspace.mask.scrub(&path.to_string()).into_owned()
    }

    fn place(&self, origin: Origin) -> String {
        let Some((file, position)) = self.workspace.files().locate(origin) else { return String::new() };
        format!("{}:{}", self.viewpoint.path(&file.path), position.line)
    }

    /// The route to every scalar and empty collection, in the order of the resource.
    fn leaves(node: &Node, route: &mut Route, found: &mut Vec<Route>) {
        if node.is_scalar() || node.is_blank() {
            found.push(route.clone());
        }
        for (hop, child) in Hop::below(node) {
            route.push(hop);
            Self::leaves(child, route, found);
            route.pop();
        }
    }

    pub fn listing(&self) -> String {
        let mut rows = Vec::new();
        self.rows(&self.shown(&Path::default(), &self.resource.node), &mut Route::new(), &mut String::new(), &mut rows);
        let width = rows.iter().map(|(place, _)| place.chars().count()).max().unwrap_or(0);
        rows.iter()
            .map(|(place, line)| format!("{}\n", text::line(format!("{place:width$}  {line}").trim_end())))
            .collect()
    }

    /// `lead` is what the next line starts with: its indentation, and the dashes of lists that it opens.
    fn rows(&self, node: &Node, route: &mut Route, lead: &mut String, rows: &mut Vec<(String, String)>) {
        for (hop, child) in Hop::below(node) {
            let indent = " ".repeat(lead.len());
            let alone = |value: Node| match &hop {
                Hop::Key(key) => yaml::emit(&Node::map(vec![Entry::new(key.clone(), value)], Origin::NONE)),
                Hop::Index(_) => yaml::emit(&Node::list(vec![value], Origin::NONE)),
            };
            route.push(hop.clone());
            if child.is_scalar() || child.is_blank() {
                let lineage = self.resource.lineage(route);
                let overridden = match &lineage[..] {
                    [.., old, _] => format!("  # overrides {}", self.place(old.origin)),
                    _ => String::new(),
                };
                let origin = Hop::follow(&self.resource.node, route).map_or(child.origin, |value| value.origin);
                for (number, line) in alone(child.clone()).lines().enumerate() {
                    rows.push(if number == 0 {
                        (self.place(origin), format!("{lead}{line}{overridden}"))
                    } else {
                        (String::new(), format!("{indent}{line}"))
                    });
                }
            } else if matches!(hop, Hop::Key(_)) {
                rows.push((
                    String::new(),
                    format!("{lead}{}", alone(Node::null(Origin::NONE)).trim_end().trim_end_matches(" null")),
                ));
                self.rows(child, route, &mut (indent.clone() + if child.is_list() { "" } else { "  " }), rows);
            } else {
                self.rows(child, route, &mut format!("{lead}- "), rows);
            }
            route.pop();
            *lead = indent;
        }
    }

    pub fn chain(&self, route: &[Hop]) -> String {
        let (path, lineage) = (self.resource.path_of(route), self.resource.lineage(route));
        let rows: Vec<[String; 3]> = lineage
            .iter()
            .enumerate()
            .map(|(number, version)| {
                let value = version
                    .value
                    .as_ref()
                    .map_or("deleted".to_owned(), |value| to_json(&self.shown(&version.path, value)).to_string());
                let inner = if version.path == path {
                    String::new()
                } else {
                    format!("{}: ", self.spelt(&Path(version.path.0[route.len().min(version.path.0.len())..].to_vec())))
                };
                let is_last = lineage[number + 1..].iter().all(|later| later.path != version.path);
                [
                    self.place(version.origin),
                    author(version).to_owned(),
                    format!("{inner}{value}  ({})", if is_last { "wins" } else { "overridden" }),
                ]
            })
            .collect();
        let [places, authors] =
            [0, 1].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        let mut lines = vec![format!("{} {}", self.resource.id, self.spelt(&path))];
        lines.extend(rows.iter().map(|[place, by, value]| format!("  {place:places$}  {by:authors$}  {value}")));
        lines.iter().map(|line| format!("{}\n", text::line(line))).collect()
    }

    pub fn json(&self, field: Option<Route>) -> Value {
        let source = |origin| {
            self.workspace.files().locate(origin).map(|(file, at)| json!({"file": file.path, "line": at.line}))
        };
        let value = |path: &Path, value: Option<&Node>| value.map(|value| to_json(&self.shown(path, value)));
        let mut routes = Vec::from_iter(field);
        if routes.is_empty() {
            Self::leaves(&self.resource.node, &mut Route::new(), &mut routes);
        }
        let mut fields = Vec::new();
        for route in &routes {
            let (lineage, mut chain) = (self.resource.lineage(route), Vec::new());
            for version in &lineage {
                chain.push(json!({
                    "path": self.spelt(&version.path),
                    "by": author(version),
                    "value": value(&version.path, version.value.as_ref()),
                    "deleted": version.value.is_none(),
                    "source": source(version.origin),
                }));
            }
            let (path, now) = (self.resource.path_of(route), Hop::follow(&self.resource.node, route));
            let origin = now.map(|now| now.origin).or(lineage.last().map(|last| last.origin)).unwrap_or_default();
            let (path, value) = (self.spelt(&path), value(&path, now));
            fields.push(json!({"path": path, "value": value, "source": source(origin), "chain": chain}));
        }
        let id = &self.resource.id;
        let namespace = if id.namespace.is_empty() { None } else { Some(&id.namespace) };
        json!({
            "version": 1, "apiVersion": id.api_version, "kind": id.kind, "namespace": namespace, "name": id.name,
            "fields": fields,
        })
    }
}
