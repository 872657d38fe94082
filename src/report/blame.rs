//! `patchlint blame`: a rendered resource with the line behind each field, or one field's whole history.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::build::ensure_complete;
use super::error::CliError;
use super::render_args::RenderArgs;
use super::workspace::{TargetArgs, Workspace};
use crate::mask::SecretCollector;
use crate::patch::{Hop, Route};
use crate::render::{Resource, Role, Version, nearest};
use crate::report::text;
use crate::yaml::{self, Entry, Node, Origin, Path, Segment, to_json};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct BlameArgs {
    /// The target: a kustomization, or a manifest file or folder
    dir: PathBuf,
    /// The resource, by any name that it has had
    #[arg(value_name = "KIND/NAME")]
    resource: String,
    /// One field, as in spec.template.spec.containers[name=app].image
    field: Option<String>,
    /// The resource's namespace, where the name is not enough
    #[arg(short, long)]
    namespace: Option<String>,
    /// Apply these merge patches first
    #[arg(long, value_name = "FILE", num_args = 1..)]
    patch: Vec<PathBuf>,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: &BlameArgs) -> Result<(), CliError> {
    let targets = TargetArgs {
        paths: vec![args.dir.clone()],
        patch: args.patch.clone(),
        config: None,
        render: args.render.clone(),
    };
    let workspace = Workspace::open(&targets)?;
    let rendered = workspace.renderer.render(&workspace.single_recipe()?);
    ensure_complete(&rendered, &workspace.renderer)?;
    SecretCollector::new(&workspace.mask).conceal(&rendered);
    let blame = Blame { workspace: &workspace, resource: args.choose(&rendered.resources)? };
    let field = args.field.as_deref().map(|field| blame.route_to(field)).transpose()?;
    let output = match (args.format, &field) {
        (Format::Human, None) => blame.listing(),
        (Format::Human, Some(route)) => blame.chain(route),
        (Format::Json, _) => format!("{:#}\n", blame.json(field)),
    };
    Ok(super::deliver::print(&crate::github::log_safe(output))?)
}

impl BlameArgs {
    fn choose<'a>(&self, resources: &'a [Arc<Resource>]) -> Result<&'a Resource, CliError> {
        let usage = |problem: String| CliError::Usage(problem);
        let (kind, name) = self
            .resource
            .split_once('/')
            .ok_or_else(|| usage("name the resource as KIND/NAME, as in Deployment/api".to_owned()))?;
        let in_scope = || {
            let in_namespace = |resource: &&Arc<Resource>| {
                self.namespace.as_ref().is_none_or(|wanted| resource.id.effective_namespace() == wanted)
            };
            resources.iter().filter(|resource| resource.id.kind.eq_ignore_ascii_case(kind)).filter(in_namespace)
        };
        let mut found: Vec<_> = in_scope().filter(|resource| resource.id.name == name).collect();
        if found.is_empty() {
            found = in_scope().filter(|resource| resource.ids().any(|id| id.name == name)).collect();
        }
        match found.as_slice() {
            [only] => Ok(only),
            [] => {
                let names: Vec<String> = resources.iter().map(|resource| resource.id.to_string()).collect();
                let hint = nearest(&self.resource, names.iter().map(String::as_str))
                    .map(|near| format!("; did you mean {near}?"));
                Err(usage(format!("the target has no {}{}", self.resource, hint.unwrap_or_default())))
            }
            several => {
                let names: Vec<String> =
                    several.iter().map(|it| format!("{} in {}", it.id, it.id.effective_namespace())).collect();
                Err(usage(format!(
                    "{} could be {}: pass its present name, or --namespace",
                    self.resource,
                    names.join(" or ")
                )))
            }
        }
    }
}

struct Blame<'a> {
    workspace: &'a Workspace,
    resource: &'a Resource,
}

/// The keys and elements of a path or a JSON pointer.
fn parts(field: &str) -> Option<Vec<String>> {
    if field.starts_with('/') {
        return Some(yaml::parse_pointer(field).iter().map(ToString::to_string).collect());
    }
    let text = |(Segment::Key(text) | Segment::Element(text))| text.trim_matches(['"', '\'']).to_owned();
    Some(yaml::parse_path(field)?.into_iter().map(text).collect())
}

fn author(version: &Version) -> &'static str {
    match version.by {
        None => "manifest",
        Some(Role::MergePatch) => "merge patch",
        Some(Role::JsonPatch) => "JSON patch",
        Some(Role::Transformer(field)) => field,
    }
}

impl Blame<'_> {
    fn route_to(&self, field: &str) -> Result<Route, CliError> {
        let mut route = Route::new();
        let mut parts = parts(field).ok_or_else(|| CliError::Usage(format!("`{field}` is no field path")))?.into_iter();
        while let Some(part) = parts.next() {
            let node = Hop::follow(&self.resource.node, &route);
            let is_it = |element: &Node| {
                part.split(',').all(|test| {
                    let (key, value) = test.split_once('=').unwrap_or(("name", test));
                    element.text_at(&[key]) == value
                })
            };
            let index = node
                .filter(|node| node.is_list())
                .and_then(|list| part.parse().ok().or(list.items().iter().position(is_it)));
            // A label or annotation may be given with its dots bare.
            let dotted = [part.clone()].into_iter().chain(parts.clone()).collect::<Vec<_>>().join(".");
            if node.is_some_and(|node| node.get(&dotted).is_some()) {
                route.push(Hop::Key(dotted.into()));
                break;
            }
            route.push(index.map_or(Hop::Key(part.into()), Hop::Index));
        }
        if self.resource.lineage(&route).is_empty() {
            return Err(CliError::Usage(format!("{} has no field {field}, and never had", self.resource.id)));
        }
        Ok(route)
    }

    fn shown(&self, path: &Path, value: &Node) -> Node {
        self.workspace.mask.shown(&self.resource.id.kind, path, value)
    }

    fn place(&self, origin: Origin) -> String {
        self.workspace.files().describe(origin).unwrap_or_default()
    }

    /// The route to every scalar and empty collection, in the order of the resource.
    fn leaves(node: &Node, route: &mut Route, found: &mut Vec<Route>) {
        found.extend((node.is_scalar() || node.is_blank()).then(|| route.clone()));
        for (hop, child) in Hop::below(node) {
            route.push(hop);
            Self::leaves(child, route, found);
            route.pop();
        }
    }

    fn listing(&self) -> String {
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
                let overridden = lineage
                    .iter()
                    .rev()
                    .nth(1)
                    .map(|old| format!("  # overrides {}", self.place(old.origin)))
                    .unwrap_or_default();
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

    fn chain(&self, route: &[Hop]) -> String {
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
                    format!("{}: ", Path(version.path.0[route.len().min(version.path.0.len())..].to_vec()))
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
        let lines = rows.iter().map(|[place, by, value]| format!("  {place:places$}  {by:authors$}  {value}"));
        [format!("{} {path}", self.resource.id)]
            .into_iter()
            .chain(lines)
            .map(|line| format!("{}\n", text::line(&line)))
            .collect()
    }

    fn json(&self, field: Option<Route>) -> Value {
        let source = |origin| {
            self.workspace.files().locate(origin).map(|(file, at)| json!({"file": file.path, "line": at.line}))
        };
        let value = |path: &Path, value: Option<&Node>| value.map(|value| to_json(&self.shown(path, value)));
        let mut routes = Vec::from_iter(field);
        if routes.is_empty() {
            Self::leaves(&self.resource.node, &mut Route::new(), &mut routes);
        }
        let fields = routes.iter().map(|route| {
            let (path, now, lineage) = (self.resource.path_of(route), Hop::follow(&self.resource.node, route), self.resource.lineage(route));
            let chain = lineage.iter().map(|version| {
                let (path, held) = (&version.path, version.value.as_ref());
                json!({"path": path.to_string(), "by": author(version), "value": value(path, held), "deleted": held.is_none(), "source": source(version.origin)})
            });
            let origin = now.map(|now| now.origin).or(lineage.last().map(|last| last.origin)).unwrap_or_default();
            json!({"path": path.to_string(), "value": value(&path, now), "source": source(origin), "chain": chain.collect::<Vec<_>>()})
        });
        let id = &self.resource.id;
        let namespace = (!id.namespace.is_empty()).then_some(&id.namespace);
        json!({"version": 1, "apiVersion": id.api_version, "kind": id.kind, "namespace": namespace, "name": id.name, "fields": fields.collect::<Vec<_>>()})
    }
}
