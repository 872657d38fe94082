//! Bases in other git repositories and files behind URLs, kept in a cache that later runs use offline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::redirect::Policy;

use super::build::Build;
use super::error::{Cause, Result};
use super::fields::Word;
use super::folder::{Folder, Repository};
use super::gap::{Explanation, GapKind};
use super::renderer::{Options, Renderer};
use crate::source::{File, Git, HostRefused, OnceMap, Source, choose_tls_provider, paths, process, read_limited};
use crate::text::{root_cause, without_credentials};
use crate::yaml::Origin;

const MAX_SUBMODULE_DEPTH: usize = 20;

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
        let steps: [&[&str]; 4] = [
            &["init", "--quiet"],
            &["remote", "add", "--", "origin", &self.repository],
            &["fetch", "--quiet", "--depth=1", "--", "origin", reference],
            &["checkout", "--quiet", "FETCH_HEAD"],
        ];
        for arguments in steps {
            self.git(folder, arguments, renderer).map_err(failed)?;
        }
        if self.submodules {
            self.clone_submodules(folder, renderer, 0).map_err(failed)?;
        }
        // Its configuration holds the URL, with any password in it.
        std::fs::remove_dir_all(folder.join(".git")).map_err(|error| failed(error.to_string()))
    }

    /// One level at a time, so that each host is checked before git contacts it.
    fn clone_submodules(&self, folder: &Path, renderer: &Renderer, depth: usize) -> Result<(), String> {
        if !folder.join(".gitmodules").exists() {
            return Ok(());
        }
        if depth == MAX_SUBMODULE_DEPTH {
            return Err(format!("its submodules nest more than {MAX_SUBMODULE_DEPTH} deep"));
        }
        let git = |arguments: &[&str]| self.git(folder, arguments, renderer);
        git(&["submodule", "--quiet", "init"])?;
        for (key, url) in git(&["config", "--local", "--list", "-z"])?.split('\0').filter_map(|it| it.split_once('\n'))
        {
            if key.starts_with("submodule.") && key.ends_with(".url") {
                let refused = |refused| format!("for a submodule, {refused}: {}", HostRefused::REMEDY);
                renderer.options.hosts.check_address(url).map_err(refused)?;
            }
        }
        git(&["submodule", "--quiet", "update"])?;
        for path in git(&["submodule", "--quiet", "foreach", r#"printf '%s\0' "$sm_path""#])?.split_terminator('\0') {
            self.clone_submodules(&folder.join(path), renderer, depth + 1)?;
        }
        Ok(())
    }

    fn git(&self, folder: &Path, arguments: &[&str], renderer: &Renderer) -> Result<String, String> {
        let mut command = Git::new(folder).command();
        let protocols = if arguments[0] == "submodule" { "https:http:ssh" } else { "https:http:ssh:file" };
        command.env("GIT_ALLOW_PROTOCOL", protocols);
        if renderer.options.hosts.is_limited() {
            // git cannot be told where a redirect or a repository's LFS settings may lead.
            command.args(["-c", "http.followRedirects=false"]).env("GIT_LFS_SKIP_SMUDGE", "1");
        }
        let output =
            process::run(command.args(arguments), b"", renderer.options.timeout).map_err(|error| error.to_string())?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said =
            String::from_utf8_lossy(&output.stderr).replace(&self.repository, &without_credentials(&self.repository));
        Err(said.lines().next().unwrap_or("git failed").to_owned())
    }
}

/// Notes a skip unless the address is in the cache under `key`, or may be fetched.
fn can_be_had(build: &mut Build<'_>, address: &str, key: &str, what: &'static str, at: Origin) -> bool {
    let options = &build.renderer.options;
    let remote = GapKind::Remote { address: without_credentials(address), what };
    let gap = match options.hosts.check_address(address) {
        Ok(()) if options.allow_remote => return true,
        _ if options.cache.contains(key) && !options.cache.refreshes() => return true,
        Err(refused) if options.allow_remote => {
            GapKind::Fetch(Explanation::new(format!("{}, and {refused}", remote.reason()), HostRefused::REMEDY))
        }
        _ => remote,
    };
    build.skip(at, gap);
    false
}

fn is_cached(renderer: &Renderer, key: &str) -> bool {
    renderer.options.cache.contains(key)
}

/// `None`, with a skip, if it is not in the cache and may not be fetched.
pub fn fetch_folder(build: &mut Build<'_>, url: &GitUrl, at: Origin) -> Result<Option<Folder>> {
    let renderer = build.renderer;
    if !can_be_had(build, &url.repository, &url.cache_key(), "base", at) {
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
        && renderer.options.hosts.check_address(url).is_ok()
        && download(renderer, url, &holds_manifests).is_ok()
}

pub fn fetch_file(build: &mut Build<'_>, url: &Word) -> Result<Option<Arc<File>>> {
    if !can_be_had(build, url, url, "file", url.origin) {
        return Ok(None);
    }
    download(build.renderer, url, &|_| true).map(Some)
}

/// Only content that `is_wanted` enters the cache.
fn download(renderer: &Renderer, url: &Word, is_wanted: &dyn Fn(Arc<File>) -> bool) -> Result<Arc<File>> {
    let name = without_credentials(url);
    let failed = |problem: &dyn std::fmt::Display| format!("cannot fetch {name}: {problem}");
    let folder = renderer.options.cache.get_or_fill(url, |folder| {
        let response = http_get(url, &renderer.options).map_err(|error| failed(&root_cause(&error.without_url())))?;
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

fn http_get(url: &str, options: &Options) -> reqwest::Result<reqwest::blocking::Response> {
    let hosts = options.hosts.clone();
    let redirects = Policy::custom(move |attempt| match hosts.check(attempt.url()) {
        Ok(()) => Policy::default().redirect(attempt),
        Err(refused) => attempt.error(refused),
    });
    choose_tls_provider();
    let client = reqwest::blocking::Client::builder().timeout(options.timeout).redirect(redirects).build()?;
    client.get(url).send()?.error_for_status()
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
