//! Finds one resource of one target, and one of its fields.

use std::sync::Arc;

use crate::analysis::select::Given;
use crate::analysis::{AnalysisError, Workspace};
use crate::commands::lookup::{TargetQuery, no_target};
use crate::mask::SecretCollector;
use crate::patch::{Hop, Route};
use crate::render::{Recipe, Resource, nearest};
use crate::yaml::{self, Node, Segment};

/// What `blame` is asked for.
pub struct BlameQuery<'a> {
    /// If its name is also a path, that is the workspace's selection.
    pub target: TargetQuery<'a>,
    /// `KIND/NAME`, by any name that the resource has had.
    pub resource: &'a str,
    pub namespace: Option<&'a str>,
}

impl Workspace {
    /// The resource, and notes on what it may lack.
    pub fn blame(&self, query: &BlameQuery<'_>) -> Result<(Arc<Resource>, Vec<String>), AnalysisError> {
        let name = match self.given.first() {
            Some(Given::Path { path, .. }) => self.source.display(path),
            _ => query.target.name.to_owned(),
        };
        let (target, mut notes) = (TargetQuery { name: &name, ..query.target }, Vec::new());
        let found = match self.given.first() {
            Some(Given::StandardInput(_)) => None,
            // A folder that cannot be searched must not stand in the way of one that was named.
            Some(Given::Path { .. }) => match self.recipe_of(&target, &mut notes) {
                Err(ambiguous @ AnalysisError::WhichCluster { .. }) => return Err(ambiguous),
                found => found.unwrap_or_default(),
            },
            None => Some(self.recipe_of(&target, &mut notes)?.ok_or_else(|| no_target(&name, &notes))?),
        };
        let recipe = match found {
            // A path stands for all the manifests below it, which is more than its target has.
            Some(Recipe::Manifests { .. }) | None if !self.given.is_empty() => self.patch_set(&self.source)?,
            found => Recipe::PatchSet { bases: Vec::from_iter(found), patches: self.patches.clone() },
        };
        let rendered = self.renderer.render(&recipe);
        SecretCollector::new(&self.mask).conceal(&rendered);
        self.mask.survey(&self.source);
        let chosen = choose(&rendered.resources, query.resource, query.namespace);
        if let Some((at, problem)) = rendered.problem() {
            if rendered.failure.is_some() || chosen.is_err() {
                return Err(AnalysisError::located(self.files(), at, &problem));
            }
            notes.push(format!("{name} is only partly known: {}", self.files().with_place(at, &problem)));
        }
        rendered.resources.iter().for_each(|resource| self.mask.keep_names_readable(&resource.node));
        Ok((chosen.map_err(AnalysisError::Usage)?.clone(), notes))
    }
}

fn choose<'a>(
    resources: &'a [Arc<Resource>],
    wanted: &str,
    namespace: Option<&str>,
) -> Result<&'a Arc<Resource>, String> {
    let (kind, name) = wanted.split_once('/').ok_or("name the resource as KIND/NAME, as in Deployment/api")?;
    let mut found: Vec<&Arc<Resource>> = resources.iter().collect();
    found.retain(|resource| {
        resource.id.kind.eq_ignore_ascii_case(kind)
            && namespace.is_none_or(|namespace| resource.id.effective_namespace() == namespace)
    });
    if found.iter().any(|resource| resource.id.name == name) {
        found.retain(|resource| resource.id.name == name);
    } else {
        found.retain(|resource| resource.ids().any(|id| id.name == name));
    }
    match found.as_slice() {
        [only] => Ok(only),
        [] => {
            let names: Vec<String> = resources.iter().map(|resource| resource.id.to_string()).collect();
            let hint = nearest(wanted, names.iter().map(String::as_str)).map(|near| format!("; did you mean {near}?"));
            Err(format!("the target has no {wanted}{}", hint.unwrap_or_default()))
        }
        several => {
            let names: Vec<String> =
                several.iter().map(|it| format!("{} in {}", it.id, it.id.effective_namespace())).collect();
            Err(format!("{wanted} could be {}: pass its present name, or --namespace", names.join(" or ")))
        }
    }
}

/// The keys and elements of a path or a JSON pointer.
fn parts(field: &str) -> Option<Vec<String>> {
    if field.starts_with('/') {
        return Some(yaml::parse_pointer(field).iter().map(ToString::to_string).collect());
    }
    let text = |(Segment::Key(text) | Segment::Element(text))| text.trim_matches(['"', '\'']).to_owned();
    Some(yaml::parse_path(field)?.into_iter().map(text).collect())
}

/// The way to a field that the resource has or had.
pub fn route_to(resource: &Resource, field: &str) -> Result<Route, AnalysisError> {
    let mut route = Route::new();
    let mut parts =
        parts(field).ok_or_else(|| AnalysisError::Usage(format!("`{field}` is no field path")))?.into_iter();
    while let Some(part) = parts.next() {
        let node = Hop::follow(&resource.node, &route);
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
    if resource.lineage(&route).is_empty() {
        return Err(AnalysisError::Usage(format!("{} has no field {field}, and never had", resource.id)));
    }
    Ok(route)
}
