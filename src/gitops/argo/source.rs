//! What one source of an Application renders.

use std::sync::Arc;

use super::helm::{HelmSource, registry_chart};
use super::{SETTINGS, directory, kustomize, overrides, variables};
use crate::gitops::deployer::{Deployer, Rendering, own_file, place_of, settings};
use crate::gitops::source_tree::Sources;
use crate::gitops::{Delivery, DeployerKind, Deploys, is_chart};
use crate::render::{
    ChartSource, Customized, Fields, Folder, GapKind, Method, Release, RenderError, Repository, Result, Strictness,
    Word,
};
use crate::source::paths;
use crate::yaml::Node;

/// The variation is the source's settings as they take effect, where that is not as they are written.
pub(super) fn recipe(
    object: &Node,
    source: &Node,
    sources: &dyn Sources,
    repository: Arc<Repository>,
    path: &Word,
) -> (Customized, Rendering) {
    let (root, written) = (Folder { repository, path: String::new() }, normalised(object, source));
    let (mut effective, mut obstacle) = (written.clone(), None);
    let mut helm = HelmSource { object, source, sources, files: Vec::new() };
    let mut recipe = Customized::new(place_of(object), root, path, |folder| {
        effective = overrides::apply(&written, object, folder, &mut Vec::new())?;
        variables::expand_settings(&mut effective, object, source);
        method(&effective, folder, &mut helm, &mut obstacle)
    });
    (recipe.obstacle, recipe.value_files) = (obstacle, helm.files);
    let folder = &recipe.folder.path;
    recipe.watched.extend(overrides::file_names(object).iter().map(|name| paths::child(folder, name)));
    let variation = if effective == written { Node::null(source.origin) } else { effective };
    let variation = recipe.release().map_or(variation, Release::inputs);
    (recipe, Rendering { variation, scan: None })
}

pub(super) fn of_registry_chart(object: &Node, source: &Node, sources: &dyn Sources) -> Deployer {
    let mut helm = HelmSource { object, source, sources, files: Vec::new() };
    let (chart, version_at) = registry_chart(source);
    let fields = Fields::of(source, "source", Strictness::Lenient).and_then(|fields| fields.section_or_empty("helm"));
    let release = fields.and_then(|fields| helm.release(fields, chart, version_at));
    let variation = release.as_ref().map_or_else(|error| Node::string(error.to_string(), error.at), Release::inputs);
    let file = own_file(object, sources);
    let mut recipe = Customized::of_release(place_of(object), file, release);
    recipe.value_files = helm.files;
    let own = settings(source, &["repoURL", "chart", "targetRevision", "helm"]);
    let mut deployer = Deployer::new(DeployerKind::Application, object, recipe, Delivery::of(object), None, own);
    (deployer.variation, deployer.deploys) = (variation, Deploys::Chart);
    deployer
}

/// The controller drops the empty settings of `source`, so they choose no tool. It leaves those of `sources` alone.
fn normalised(object: &Node, source: &Node) -> Node {
    fn is_zero(node: &Node) -> bool {
        if node.is_map() {
            return node.children().all(is_zero);
        }
        node.is_blank() || node.as_bool() == Some(false) || node.as_str() == Some("")
    }
    let is_one_of_several = object.at(&["spec", "sources"]).is_some_and(|sources| !sources.items().is_empty());
    let mut own = settings(source, &SETTINGS);
    if let Some(entries) = own.entries_mut() {
        entries.retain(|it| !it.value.is_null() && (is_one_of_several || it.key == "plugin" || !is_zero(&it.value)));
    }
    own
}

fn method(
    settings: &Node,
    folder: &Folder,
    helm: &mut HelmSource<'_>,
    obstacle: &mut Option<RenderError>,
) -> Result<Method> {
    let fields = Fields::of(settings, "source", Strictness::Lenient)?;
    let shown = folder.source().display(&folder.path);
    let skip = |tool| Method::Skip(GapKind::ArgoTool { folder: shown.clone(), tool });
    let is_chart = is_chart(folder.source(), &folder.path);
    let named: Vec<_> = SETTINGS.into_iter().filter_map(|tool| Some((tool, fields.get(tool)?.origin))).collect();
    let tool = match named[..] {
        [] if folder.has_kustomization() => "kustomize",
        [] if is_chart => "helm",
        [] => "directory",
        [("helm", at)] if !is_chart => {
            return Err(RenderError::invalid(at, format!("`helm` needs a chart, and {shown} has no Chart.yaml")));
        }
        [(tool, _)] => tool,
        [(first, first_at), (second, at), ..] => {
            let problem = format!("Argo CD refuses a source that has both `{first}` and `{second}`");
            return Err(RenderError::invalid(at, problem).see(first_at, "this chooses another tool"));
        }
    };
    match tool {
        "plugin" => Ok(skip("a plugin")),
        "helm" => {
            let at = helm.source.get("path").unwrap_or(helm.source).origin;
            let release = helm.release(fields.section_or_empty(tool)?, ChartSource::Local(folder.clone()), at)?;
            Ok(Method::Helm(Box::new(release)))
        }
        "kustomize" => kustomize::method(fields.section_or_empty(tool)?, folder),
        _ => {
            Ok(directory::method(fields.section_or_empty(tool)?, folder, obstacle)?.unwrap_or_else(|| skip("Jsonnet")))
        }
    }
}
