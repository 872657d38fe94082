//! Finds one resource of one target, and one of its fields.

use std::sync::Arc;

use super::{AnalysisError, Workspace};
use crate::mask::SecretCollector;
use crate::patch::{Hop, Route};
use crate::render::{Resource, nearest};
use crate::yaml::{self, Node, Segment};

impl Workspace {
    /// Renders the selection as one target, and finds the resource that is or was called `KIND/NAME`.
    pub fn resource(&self, wanted: &str, namespace: Option<&str>) -> Result<Arc<Resource>, AnalysisError> {
        let rendered = self.renderer.render(&self.patch_set(&self.source)?);
        if let Some((at, problem)) = rendered.problem() {
            return Err(AnalysisError::located(self.files(), at, &problem));
        }
        SecretCollector::new(&self.mask).conceal(&rendered);
        choose(&rendered.resources, wanted, namespace).cloned().map_err(AnalysisError::Usage)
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
