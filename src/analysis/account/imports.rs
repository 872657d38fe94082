//! The files of the tools that make manifests and that patchlint does not run, and the files that those read.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashSet;

use crate::render::GapKind;
use crate::source::{Source, paths};

const JSONNET: GapKind = GapKind::Language("Jsonnet");

pub(super) struct Imports {
    of_helmfile: GlobSet,
    of_jsonnet: FxHashSet<String>,
}

/// For a file whose name tells whose it is.
pub(super) fn by_name(path: &str) -> Option<GapKind> {
    let name = paths::file_name(path);
    match name.rsplit('.').next().unwrap_or_default() {
        _ if is_helmfile(path) || name == "helmfile.lock" => Some(GapKind::Helmfile),
        _ if matches!(name, "jsonnetfile.json" | "jsonnetfile.lock.json") => Some(JSONNET),
        _ if matches!(name, "chartfile.yaml" | "tkrc.yaml") => Some(GapKind::Language("Tanka")),
        _ if name == "fleet.yaml" => Some(GapKind::UnsupportedDeployer("Fleet".to_owned())),
        _ if name.starts_with(".argocd-source") => Some(GapKind::UnsupportedDeployer("its Application".to_owned())),
        "jsonnet" | "libsonnet" => Some(JSONNET),
        "cue" => Some(GapKind::Language("CUE")),
        _ => None,
    }
}

fn is_helmfile(path: &str) -> bool {
    let plain = path.trim_end_matches(".gotmpl");
    let is_called_so = paths::file_name(plain).split(['.', '-', '_']).any(|word| word == "helmfile")
        || paths::file_name(paths::parent(path)) == "helmfile.d";
    is_called_so && (plain.ends_with(".yaml") || plain.ends_with(".yml") || plain != path)
}

impl Imports {
    pub fn of(source: &Source) -> Self {
        let files = source.list("", true).unwrap_or_default();
        let mut of_jsonnet = FxHashSet::default();
        for path in files.iter().filter(|path| path.ends_with(".jsonnet") || path.ends_with(".libsonnet")) {
            let Ok(file) = source.read(path) else { continue };
            for rest in file.text().split("import").skip(1) {
                let written = rest.split(['"', '\'']).nth(1).unwrap_or_default();
                of_jsonnet.extend(paths::join(paths::parent(path), written));
            }
        }
        Self { of_helmfile: read_by_helmfiles(source, &files), of_jsonnet }
    }

    pub fn sign(&self, path: &str) -> Option<GapKind> {
        if self.of_helmfile.is_match(path) {
            Some(GapKind::Helmfile)
        } else if self.of_jsonnet.contains(path) {
            Some(JSONNET)
        } else {
            None
        }
    }
}

/// A helmfile names values, secrets and further helmfiles, which name more in turn.
fn read_by_helmfiles(source: &Source, files: &[String]) -> GlobSet {
    let mut pending = Vec::from_iter(files.iter().filter(|path| is_helmfile(path)));
    let homes = FxHashSet::from_iter(pending.iter().map(|path| paths::parent(path)));
    let (mut seen, mut patterns) = (FxHashSet::from_iter(pending.iter().copied()), FxHashSet::default());
    let mut all = GlobSet::empty();
    while !pending.is_empty() {
        for path in pending.drain(..) {
            let Ok(file) = source.read(path) else { continue };
            // The paths in a file that another includes start from that other one.
            let folders = paths::ancestors(path).skip(1).filter(|it| homes.contains(it) || *it == paths::parent(path));
            for folder in folders {
                let named = file_patterns(file.text());
                patterns.extend(named.iter().filter_map(|it| paths::join(&globset::escape(folder), it)));
            }
        }
        let mut builder = GlobSetBuilder::new();
        for glob in patterns.iter().filter_map(|it| GlobBuilder::new(it).literal_separator(true).build().ok()) {
            builder.add(glob);
        }
        all = builder.build().unwrap_or_default();
        pending.extend(files.iter().filter(|path| all.is_match(path) && seen.insert(path)));
    }
    all
}

/// The words that name a file, with `*` for what a template fills in: `envs/{{ .Environment.Name }}.yaml`.
fn file_patterns(text: &str) -> Vec<String> {
    let mut patterns = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let (mut outside, mut inside) = (String::new(), String::new());
        for (number, part) in line.split("{{").enumerate() {
            let (action, rest) = if number == 0 { ("", part) } else { part.rsplit_once("}}").unwrap_or((part, "")) };
            inside.extend([action, " "]);
            outside.extend([if number == 0 || outside.ends_with('*') { "" } else { "*" }, rest]);
        }
        // Inside an action, as in `readFile "motd.txt"`, only a quoted word can be a path.
        let quoted =
            inside.split('"').skip(1).step_by(2).filter(|word| word.contains('.')).map(|it| it.replace("%s", "*"));
        let is_file = |word: &&str| word.ends_with(".gotmpl") || paths::has_manifest_extension(word);
        let words = outside.split([' ', '"', '\'', '[', ']', ',']).filter(is_file).map(str::to_owned);
        patterns.extend(words.chain(quoted).filter(|word| !word.starts_with("*.")));
    }
    patterns
}
