//! A source that is a folder of plain manifests.

use globset::{GlobBuilder, GlobMatcher};

use super::syncing::is_hook;
use crate::render::{Fields, Folder, Method, PlainFiles, RenderError, Result, Word};
use crate::source::{File, SourceError, paths};
use crate::yaml::{Node, Origin};

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

/// `None` if it has Jsonnet files. A recorded baseline is left out, and is the `obstacle`.
pub(super) fn method(
    settings: Fields<'_>,
    folder: &Folder,
    obstacle: &mut Option<RenderError>,
) -> Result<Option<Method>> {
    let glob = |name: &str| settings.word(name)?.given().map(|pattern| glob(&pattern)).transpose();
    let (include, exclude, recurse) = (glob("include")?, glob("exclude")?, settings.flag("recurse")?);
    let source = folder.source();
    let mut files = source.list(&folder.path, true)?;
    files.retain(|path| {
        let inner = paths::relative(path, &folder.path);
        (paths::has_manifest_extension(path) || path.ends_with(".jsonnet"))
            && (recurse || !inner.contains('/'))
            && include.as_ref().is_none_or(|glob| glob.is_match(&inner))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(&inner))
            // A link that leads nowhere, or to a folder, is passed over.
            && source.resolve(path).map_or_else(|error| !matches!(error, SourceError::Missing(_)), |it| !it.is_folder)
    });
    let own: Vec<String> = files.extract_if(.., |path| path.split('/').any(|name| name == ".patchlint")).collect();
    if own.iter().any(|path| source.read(path).is_ok_and(|file| holds_manifests(path, &file).is_err())) {
        let problem = "Argo CD stops at the baseline in .patchlint/: add `*.patchlint/*` to `directory.exclude`";
        *obstacle = Some(RenderError::invalid(settings.origin, problem));
    }
    let is_jsonnet =
        |path: &String| path.ends_with(".jsonnet") && !source.read(path).is_ok_and(|it| it.text().contains(SKIP_MARK));
    if files.iter().any(is_jsonnet) {
        return Ok(None);
    }
    Ok(Some(Method::Manifests(PlainFiles { files, holds_manifests, is_named_when_applied: is_hook })))
}

/// In Argo CD's patterns a slash is a character like any other, so `**` means no more than `*`.
fn glob(pattern: &Word) -> Result<GlobMatcher> {
    let mut single = pattern.to_string();
    while single.contains("**") {
        single = single.replace("**", "*");
    }
    let glob = GlobBuilder::new(&single).empty_alternates(true).backslash_escape(true).build();
    Ok(glob.map_err(|error| RenderError::invalid(pattern.origin, error.to_string()))?.compile_matcher())
}

/// Argo CD passes over YAML that does not look like a manifest, but never over JSON.
fn holds_manifests(path: &str, file: &File) -> Result<bool> {
    let text = file.text();
    if text.contains(SKIP_MARK) {
        return Ok(false);
    }
    let is_json = path.ends_with(".json");
    if is_json && let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(text) {
        let at = file.line_span(error.line()).map_or(file.origin(), |line| Origin::new(file.id, line));
        return Err(RenderError::invalid(at, format!("Argo CD needs one JSON object in this file: {error}")));
    }
    let must_parse = is_json || ["apiVersion:", "kind:", "metadata:"].iter().all(|word| text.contains(word));
    let documents = match file.documents() {
        Err(_) if !must_parse => return Ok(false),
        documents => documents?,
    };
    let roots = documents.iter().map(|document| &document.root).filter(|root| !root.is_null());
    let lacks_kind = |root: &Node| root.get("kind").and_then(Node::as_str).is_none_or(str::is_empty);
    match roots.enumerate().find(|(_, root)| lacks_kind(root)) {
        None => Ok(true),
        Some((0, _)) if !must_parse => Ok(false),
        Some((_, root)) => Err(RenderError::invalid(
            root.origin,
            "Argo CD takes this for a manifest, and it has no `kind`; `directory.exclude` can leave the file out",
        )),
    }
}
