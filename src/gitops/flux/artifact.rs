//! Which of a repository's files reach Flux: source-controller leaves the ignored ones out of its artifact.

use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::source::{OnceMap, Source, paths};
use crate::yaml::{Node, Origin};

pub(super) const SOURCE_IGNORE: &str = ".sourceignore";

const ALWAYS_IGNORED: &str = ".gitignore .gitmodules .gitattributes";

/// These hold only while the repository and its source object have no pattern at all.
const IGNORED_BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml \
    .sops.yaml .flux.yaml";

static BUILT_IN: LazyLock<[Vec<Pattern>; 2]> = LazyLock::new(|| {
    [ALWAYS_IGNORED, IGNORED_BY_DEFAULT]
        .map(|lines| lines.split(' ').filter_map(|line| Pattern::new("", line, Origin::NONE)).collect())
});

pub(super) struct Pattern {
    folder: String,
    pub line: String,
    /// Unknown for one of Flux's own.
    pub origin: Origin,
    matcher: Gitignore,
}

#[derive(Default)]
pub struct Artifact {
    /// The last that matches a file, or a folder above it, decides.
    patterns: Vec<Pattern>,
    /// Otherwise the source object may have patterns that are not among these.
    pub(super) is_certain: bool,
    /// For each path, the number of the pattern that decides.
    verdicts: OnceMap<String, Option<usize>>,
}

impl Pattern {
    /// `None` for a comment, and for what Flux cannot read either.
    fn new(folder: &str, line: &str, origin: Origin) -> Option<Self> {
        let matcher = GitignoreBuilder::new("").add_line(None, line).ok()?.build().ok()?;
        (!matcher.is_empty()).then(|| Self { folder: folder.to_owned(), line: line.to_owned(), origin, matcher })
    }

    fn matches(&self, path: &str) -> bool {
        let inner =
            if self.folder.is_empty() { Some(path) } else { path.strip_prefix(&paths::child(&self.folder, "")) };
        inner.is_some_and(|inner| !self.matcher.matched_path_or_any_parents(inner, false).is_none())
    }
}

impl Artifact {
    /// `ignore` is the source object's `spec.ignore`.
    pub fn new(source: &Source, ignore: Option<&Node>, is_certain: bool) -> Self {
        let mut files = source.list("", true).unwrap_or_default();
        files.retain(|path| paths::file_name(path) == SOURCE_IGNORE);
        files.sort_by_key(|path| path.matches('/').count());
        let mut patterns = Vec::new();
        for path in &files {
            let Ok(file) = source.read(path) else { continue };
            for span in (1..).map_while(|line| file.line_span(line)) {
                let line = &file.text()[span.clone()];
                patterns.extend(Pattern::new(paths::parent(path), line, Origin::new(file.id, span)));
            }
        }
        if let Some(ignore) = ignore {
            patterns.extend(ignore.text().lines().filter_map(|line| Pattern::new("", line, ignore.origin)));
        }
        Self { patterns, is_certain, verdicts: OnceMap::default() }
    }

    pub(super) fn has_defaults(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The pattern that leaves out the file at this path of the repository.
    pub(super) fn hider(&self, path: &str) -> Option<&Pattern> {
        let [always, defaults] = &*BUILT_IN;
        let others = if self.has_defaults() { defaults } else { &self.patterns };
        let all = || always.iter().chain(others);
        let last = self
            .verdicts
            .get_or_init(path, || all().enumerate().filter(|(_, it)| it.matches(path)).last().map(|it| it.0));
        all().nth(last?).filter(|pattern| !pattern.line.starts_with('!'))
    }

    /// Equal for two artifacts that leave out the same.
    pub(super) fn describe(&self) -> impl Iterator<Item = String> {
        self.patterns.iter().map(|pattern| format!("{}: {}", pattern.folder, pattern.line))
    }
}
