//! Bases in other git repositories and files behind URLs, kept in a cache that later runs use offline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::build::Build;
use super::error::{Cause, Result};
use super::fields::Word;
use super::folder::{Folder, Repository};
use super::renderer::Renderer;
use crate::source::{File, Git, OnceMap, Source, paths, process, read_limited};
use crate::text::{root_cause, without_credentials};
use crate::yaml::Origin;

const REMEDY: &str = "pass --allow-remote to fetch it; later runs read it from the cache";

#[derive(Default)]
pub struct Remotes {
    files: OnceMap<String, Result<Arc<File>>>,
    repositories: OnceMap<PathBuf, Arc<Repository>>,
}

#[derive(Debug, PartialEq)]
pub struct GitUrl {
    repository: String,
    folder: String,
    reference: String,
    submodules: bool,
}

pub fn is_http(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

fn strip_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

impl GitUrl {
    /// Accepts what kustomize does: `https://`, `ssh://`, `file://`, `user@host:` and `github.com/`.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let address = strip_any_case(address, "git::").unwrap_or(address);
        let scheme = ["https://", "http://", "ssh://", "file://"]
            .into_iter()
            .find(|scheme| strip_any_case(address, scheme).is_some());
        let rest = &address[scheme.map_or(0, str::len)..];
        let is_user = |user: &str| {
            user.starts_with(|c: char| c.is_ascii_alphabetic())
                && user.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        let (user, rest) = rest.split_at(rest.find('@').filter(|at| is_user(&rest[..*at])).map_or(0, |at| at + 1));
        let on_github = ["github.com/", "github.com:"].iter().find_map(|host| strip_any_case(rest, host));
        let (host, path) = match (scheme, on_github) {
            (Some("file://"), _) => (format!("file://{user}"), rest),
            (Some("ssh://"), Some(path)) => (format!("{user}github.com:"), path),
            (_, Some(path)) if !user.is_empty() => (format!("{user}github.com:"), path),
            (_, Some(path)) => ("https://github.com/".to_owned(), path),
            (None, None) if user.is_empty() => return None,
            _ => {
                let (host, path) = rest.split_at(rest.find(|c| c == '/' || c == ':' && scheme.is_none())? + 1);
                (format!("{}{user}{host}", scheme.unwrap_or_default()), path)
            }
        };
        let after_segments = |from: usize, count: usize| {
            path[from..].match_indices('/').nth(count - 1).map_or(path.len(), |(at, _)| from + at)
        };
        let end = match (path.find("_git/"), path.find("//"), path.find(".git")) {
            (Some(marker), ..) => after_segments(marker, 2),
            (_, Some(marker), _) => marker,
            (.., Some(marker)) => marker + ".git".len(),
            _ if scheme == Some("file://") => path.len(),
            _ => path.contains('/').then(|| after_segments(0, 2))?,
        };
        let setting = |name: &str| {
            query
                .split('&')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
                .filter(|value| !value.is_empty())
        };
        (end > 0).then_some(Self {
            repository: host + &path[..end],
            folder: paths::join("", &path[end..])?,
            reference: setting("ref").or(setting("version")).unwrap_or_default().replace("%2F", "/"),
            submodules: !matches!(setting("submodules"), Some("false" | "0")),
        })
    }

    fn cache_key(&self) -> String {
        format!("git {} {} {}", self.repository, self.reference, self.submodules)
    }

    fn clone_into(&self, folder: &Path, renderer: &Renderer) -> Result<(), String> {
        let failed = |problem: String| format!("cannot fetch {}: {problem}", without_credentials(&self.repository));
        if self.reference.starts_with('-') || self.repository.contains("//-") || self.repository.contains("@-") {
            return Err(failed("a ref or host must not start with `-`".to_owned()));
        }
        let reference = if self.reference.is_empty() { "HEAD" } else { &self.reference };
        let steps: [&[&str]; 5] = [
            &["init", "--quiet"],
            &["remote", "add", "--", "origin", &self.repository],
            &["fetch", "--quiet", "--depth=1", "--", "origin", reference],
            &["checkout", "--quiet", "FETCH_HEAD"],
            &["submodule", "update", "--quiet", "--init", "--recursive"],
        ];
        for arguments in &steps[..if self.submodules { 5 } else { 4 }] {
            let mut command = Git::new(folder).command();
            command.env(
                "GIT_ALLOW_PROTOCOL",
                if arguments[0] == "submodule" { "https:http:ssh" } else { "https:http:ssh:file" },
            );
            let output = process::run(command.args(*arguments), b"", renderer.options.timeout)
                .map_err(|error| failed(error.to_string()))?;
            if !output.status.success() {
                let said = String::from_utf8_lossy(&output.stderr)
                    .replace(&self.repository, &without_credentials(&self.repository));
                return Err(failed(said.lines().next().unwrap_or("git failed").to_owned()));
            }
        }
        // Its configuration holds the URL, with any password in it.
        std::fs::remove_dir_all(folder.join(".git")).map_err(|error| failed(error.to_string()))
    }
}

fn is_cached(renderer: &Renderer, key: &str) -> bool {
    renderer.options.cache.contains(key)
}

/// `None`, with a skip, if it is not in the cache and may not be fetched.
pub fn fetch_folder(build: &mut Build<'_>, url: &GitUrl, at: Origin) -> Result<Option<Folder>> {
    let renderer = build.renderer;
    if !renderer.options.allow_remote && !is_cached(renderer, &url.cache_key()) {
        build.skip(at, format!("{} is a remote base", without_credentials(&url.repository)), REMEDY);
        return Ok(None);
    }
    let checkout = renderer.options.cache.get_or_fill(&url.cache_key(), |folder| url.clone_into(folder, renderer));
    let checkout = checkout.map_err(|error| Cause::Cache(error).at(at))?;
    let repository = renderer.remotes.repositories.get_or_init(&checkout, || {
        let source = Source::on_disk(
            checkout.clone(),
            &format!("{}//", without_credentials(&url.repository)),
            renderer.files().clone(),
        );
        Repository::new(Arc::new(source), Some((url.repository.clone(), url.reference.clone())))
    });
    let path = repository.source.resolve(&url.folder)?.path;
    repository.graph.ensure_finite(&path)?;
    Ok(Some(Folder { repository, path }))
}

/// Whether an `http` entry under `resources` is a file. It could also be a git repository.
pub fn is_file(build: &Build<'_>, url: &Word) -> bool {
    let renderer = build.renderer;
    let Some(git) = GitUrl::parse(url) else { return true };
    let path = url.split('?').next().unwrap_or(url);
    if paths::has_manifest_extension(path) || is_cached(renderer, url) {
        return true;
    }
    let is_marked = !git.reference.is_empty() || git.repository.ends_with(".git") || path.matches("//").count() > 1;
    let holds_manifests =
        |file: Arc<File>| file.documents().is_ok_and(|documents| super::manifests::resources_in(documents).is_ok());
    !is_marked
        && !is_cached(renderer, &git.cache_key())
        && renderer.options.allow_remote
        && download(renderer, url, &holds_manifests).is_ok()
}

pub fn fetch_file(build: &mut Build<'_>, url: &Word) -> Result<Option<Arc<File>>> {
    if !build.renderer.options.allow_remote && !is_cached(build.renderer, url) {
        build.skip(url.origin, format!("{} is a remote file", without_credentials(url)), REMEDY);
        return Ok(None);
    }
    download(build.renderer, url, &|_| true).map(Some)
}

/// Only content that `is_wanted` enters the cache.
fn download(renderer: &Renderer, url: &Word, is_wanted: &dyn Fn(Arc<File>) -> bool) -> Result<Arc<File>> {
    let name = without_credentials(url);
    let failed = |problem: &dyn std::fmt::Display| format!("cannot fetch {name}: {problem}");
    let folder = renderer.options.cache.get_or_fill(url, |folder| {
        let response =
            http_get(url, renderer.options.timeout).map_err(|error| failed(&root_cause(&error.without_url())))?;
        let bytes = read_limited(response, &name, 0).map_err(|error| error.to_string())?;
        std::fs::write(folder.join("content"), &bytes).map_err(|error| failed(&error))?;
        if is_wanted(renderer.files().add(name.clone(), bytes)) {
            Ok(())
        } else {
            Err(failed(&"it holds no manifests"))
        }
    });
    let folder = folder.map_err(|error| Cause::Cache(error).at(url.origin))?;
    renderer.remotes.files.get_or_init(&**url, || {
        let bytes = std::fs::read(folder.join("content"));
        Ok(renderer.files().add(name.clone(), bytes.map_err(|error| Cause::Program(failed(&error)).at(url.origin))?))
    })
}

fn http_get(url: &str, timeout: std::time::Duration) -> reqwest::Result<reqwest::blocking::Response> {
    reqwest::blocking::Client::builder().timeout(timeout).build()?.get(url).send()?.error_for_status()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_urls_into_repository_folder_and_ref() {
        for (url, repository, folder, reference) in [
            ("github.com/team/infra/apps/web?ref=v2", "https://github.com/team/infra", "apps/web", "v2"),
            ("git@git.example:team/infra.git/apps", "git@git.example:team/infra.git", "apps", ""),
            ("https://git.example/a/b/c//apps?version=main", "https://git.example/a/b/c", "apps", "main"),
            (
                "https://git.example/org/project/_git/infra/apps",
                "https://git.example/org/project/_git/infra",
                "apps",
                "",
            ),
            ("file:///srv/infra", "file:///srv/infra", "", ""),
        ] {
            let parsed = GitUrl::parse(url).unwrap();
            assert_eq!((&*parsed.repository, &*parsed.folder, &*parsed.reference), (repository, folder, reference));
        }
        assert_eq!([GitUrl::parse("../base"), GitUrl::parse("github.com/team/infra/../..")], [None, None]);
    }
}
