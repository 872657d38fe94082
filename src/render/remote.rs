//! Bases in other git repositories and files behind URLs, kept in a cache that later runs use offline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::build::Build;
use super::error::{Cause, Result};
use super::fields::Word;
use super::folder::{Folder, Repository};
use super::gap::{Explanation, GapKind};
use super::remote_http::{self, HttpError};
use super::renderer::Renderer;
use super::revision::Revision;
use crate::source::{CacheError, File, Git, HostRefused, OnceMap, Source, paths, process, read_limited};
use crate::text::without_credentials;
use crate::yaml::Origin;

const MAX_SUBMODULE_DEPTH: usize = 20;

#[derive(Default)]
pub struct Remotes {
    files: OnceMap<String, Result<Arc<File>, CacheError>>,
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

    fn clone_into(&self, folder: &Path, renderer: &Renderer) -> Result<(), CacheError> {
        let mut fetch = Fetch { repository: &self.repository, renderer, settings: Vec::new() };
        if self.reference.starts_with('-') || self.repository.contains("//-") || self.repository.contains("@-") {
            return Err(fetch.failed("a ref or host must not start with `-`"));
        }
        let reference = if self.reference.is_empty() { "HEAD" } else { &self.reference };
        let address = fetch.checked_address(&self.repository)?;
        fetch.git(folder, &["init", "--quiet"])?;
        fetch.git(folder, &["remote", "add", "--", "origin", &address])?;
        fetch.git(folder, &["fetch", "--quiet", "--depth=1", "--", "origin", reference])?;
        fetch.git(folder, &["checkout", "--quiet", "FETCH_HEAD"])?;
        if self.submodules {
            fetch.clone_submodules(folder, 0)?;
        }
        // Its configuration holds the URL, with any password in it.
        std::fs::remove_dir_all(folder.join(".git")).map_err(|error| fetch.failed(error))
    }
}

/// The runs of git that fetch one remote base.
struct Fetch<'a> {
    repository: &'a str,
    renderer: &'a Renderer,
    /// They hold git to the addresses that were checked.
    settings: Vec<String>,
}

impl Fetch<'_> {
    fn failed(&self, problem: impl std::fmt::Display) -> CacheError {
        CacheError::Unfilled(format!("cannot fetch {}: {problem}", without_credentials(self.repository)))
    }

    /// The address to give to git. git cannot be told where a redirect may lead, so redirects are followed here.
    fn checked_address(&mut self, address: &str) -> Result<String, HostRefused> {
        let options = &self.renderer.options;
        options.hosts.check_address(address)?;
        match Url::parse(address) {
            Ok(url) if options.hosts.is_limited() && is_http(url.as_str()) => {
                let url = remote_http::repository_after_redirects(url, &options.hosts, options.timeout)?;
                self.settings.extend(options.hosts.git_setting_for(&url));
                Ok(url.into())
            }
            _ => Ok(address.to_owned()),
        }
    }

    /// One level at a time, so that each host is checked before git contacts it.
    fn clone_submodules(&mut self, folder: &Path, depth: usize) -> Result<(), CacheError> {
        if !folder.join(".gitmodules").exists() {
            return Ok(());
        }
        if depth == MAX_SUBMODULE_DEPTH {
            return Err(self.failed(format!("its submodules nest more than {MAX_SUBMODULE_DEPTH} deep")));
        }
        self.git(folder, &["submodule", "--quiet", "init"])?;
        let configuration = self.git(folder, &["config", "--local", "--list", "-z"])?;
        for (key, url) in configuration.split('\0').filter_map(|setting| setting.split_once('\n')) {
            if key.starts_with("submodule.") && key.ends_with(".url") {
                let address = self.checked_address(url)?;
                self.git(folder, &["config", "--local", "--", key, &address])?;
            }
        }
        self.git(folder, &["submodule", "--quiet", "update"])?;
        let paths = self.git(folder, &["submodule", "--quiet", "foreach", r#"printf '%s\0' "$sm_path""#])?;
        for path in paths.split_terminator('\0') {
            self.clone_submodules(&folder.join(path), depth + 1)?;
        }
        Ok(())
    }

    fn git(&self, folder: &Path, arguments: &[&str]) -> Result<String, CacheError> {
        let options = &self.renderer.options;
        let mut command = Git::new(folder).command();
        let protocols = if arguments[0] == "submodule" { "https:http:ssh" } else { "https:http:ssh:file" };
        command.env("GIT_ALLOW_PROTOCOL", protocols);
        if options.hosts.is_limited() {
            // A repository's LFS settings, like a redirect, can lead anywhere.
            command.args(["-c", "http.followRedirects=false"]).env("GIT_LFS_SKIP_SMUDGE", "1");
        }
        for setting in &self.settings {
            command.args(["-c", setting]);
        }
        let output = process::run(command.args(arguments), b"", options.timeout).map_err(|error| self.failed(error))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said =
            String::from_utf8_lossy(&output.stderr).replace(self.repository, &without_credentials(self.repository));
        Err(self.failed(said.lines().next().unwrap_or("git failed")))
    }
}

/// Notes a skip unless the address is in the cache under `key`, or fetching is allowed.
fn can_be_had(build: &mut Build<'_>, address: &str, key: &str, what: &'static str, at: Origin) -> bool {
    if build.renderer.can_have(key) {
        return true;
    }
    build.skip(at, GapKind::Remote { address: without_credentials(address), what });
    false
}

/// A host that is not allowed is no fault of the repository, so it gives a skip and `None`.
fn unless_refused<T>(
    build: &mut Build<'_>,
    fetched: Result<T, CacheError>,
    address: &str,
    what: &str,
    at: Origin,
) -> Result<Option<T>> {
    match fetched {
        Ok(fetched) => Ok(Some(fetched)),
        Err(CacheError::Refused(refused)) => {
            let reason = format!("{} is a remote {what}, and {refused}", without_credentials(address));
            build.skip(at, GapKind::Fetch(Explanation::new(reason, refused.remedy())));
            Ok(None)
        }
        Err(error) => Err(Cause::Cache(error).at(at)),
    }
}

fn is_cached(renderer: &Renderer, key: &str) -> bool {
    renderer.options.cache.contains(key)
}

impl Renderer {
    fn can_have(&self, key: &str) -> bool {
        self.options.allow_remote || self.options.cache.contains(key) && !self.options.cache.refreshes()
    }

    fn clone_of(&self, url: &GitUrl) -> Result<Arc<Repository>, CacheError> {
        let checkout = self.options.cache.get_or_fill(&url.cache_key(), |folder| url.clone_into(folder, self))?;
        Ok(self.remotes.repositories.get_or_init(&checkout, || {
            let label = format!("{}//", without_credentials(&url.repository));
            let source = Source::on_disk(checkout.clone(), &label, self.files().clone());
            Repository::new(Arc::new(source), Some((url.repository.clone(), url.reference.clone())))
        }))
    }

    /// A git repository at a revision, or what keeps it from being read. `None` if `address` is no git URL.
    pub fn fetch_repository(&self, address: &str, revision: &str) -> Option<Result<Arc<Repository>, GapKind>> {
        let url = GitUrl::parse(&format!("{}//", address.trim_end_matches('/')))?;
        let url = GitUrl { reference: revision.to_owned(), ..url };
        if !self.can_have(&url.cache_key()) {
            return Some(Err(GapKind::Remote { address: without_credentials(address), what: "repository" }));
        }
        Some(self.clone_of(&url).map_err(|error| {
            let remedy = match &error {
                CacheError::Refused(refused) => refused.remedy(),
                _ => "check the revision, and that git can reach the repository",
            };
            GapKind::Fetch(Explanation::new(error.to_string(), remedy))
        }))
    }
}

/// `None`, with a skip, if it is not in the cache and may not be fetched.
pub fn fetch_folder(build: &mut Build<'_>, url: &GitUrl, at: Origin) -> Result<Option<Folder>> {
    let renderer = build.renderer;
    if !can_be_had(build, &url.repository, &url.cache_key(), "base", at) {
        return Ok(None);
    }
    let Some(repository) = unless_refused(build, renderer.clone_of(url), &url.repository, "base", at)? else {
        return Ok(None);
    };
    let path = repository.source.resolve(&url.folder)?.path;
    repository.graph.ensure_finite(&path)?;
    build.layer.revisions.push(Revision::new(&url.repository, &url.reference, at));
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
    if !can_be_had(build, url, url, "file", url.origin) {
        return Ok(None);
    }
    build.layer.revisions.extend(Revision::of_file(url, url.origin));
    let downloaded = download(build.renderer, url, &|_| true);
    unless_refused(build, downloaded, url, "file", url.origin)
}

/// Only content that `is_wanted` enters the cache.
fn download(renderer: &Renderer, url: &str, is_wanted: &dyn Fn(Arc<File>) -> bool) -> Result<Arc<File>, CacheError> {
    let (name, options) = (without_credentials(url), &renderer.options);
    let failed = |problem: &dyn std::fmt::Display| CacheError::Unfilled(format!("cannot fetch {name}: {problem}"));
    let folder = options.cache.get_or_fill(url, |folder| {
        let url = Url::parse(url).map_err(|error| failed(&error))?;
        let response = match remote_http::get(url, &options.hosts, options.timeout) {
            Ok((_, response)) if response.status().is_success() => response,
            Ok((_, response)) => return Err(failed(&format!("its host answered {}", response.status()))),
            Err(HttpError::Failed(problem)) => return Err(failed(&problem)),
            Err(HttpError::Refused(refused)) => return Err(refused.into()),
        };
        let bytes = read_limited(response, &name, 0).map_err(|error| CacheError::Unfilled(error.to_string()))?;
        std::fs::write(folder.join("content"), &bytes).map_err(|error| failed(&error))?;
        if is_wanted(renderer.files().add(name.clone(), bytes)) {
            Ok(())
        } else {
            Err(failed(&"it holds no manifests"))
        }
    })?;
    renderer.remotes.files.get_or_init(url, || {
        let bytes = std::fs::read(folder.join("content")).map_err(|error| failed(&error))?;
        Ok(renderer.files().add(name.clone(), bytes))
    })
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
