//! The files of the tools that make manifests and that patchlint does not run, and the files that those read.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::helm::FileReads;
use crate::render::GapKind;
use crate::source::{File, Source, mentions, paths};

const JSONNET: GapKind = GapKind::Language("Jsonnet");

pub(super) struct Imports {
    of_helmfile: GlobSet,
    /// The folders of the charts of this repository that helmfiles deploy.
    charts_of_helmfile: FxHashSet<String>,
    of_jsonnet: FxHashSet<String>,
}

/// For a file whose name tells whose it is.
pub(super) fn by_name(path: &str) -> Option<GapKind> {
    let name = paths::file_name(path);
    match name.rsplit('.').next().unwrap_or_default() {
        _ if name == "helmfile.lock" => Some(GapKind::Helmfile),
        _ if matches!(name, "jsonnetfile.json" | "jsonnetfile.lock.json") => Some(JSONNET),
        _ if matches!(name, "chartfile.yaml" | "tkrc.yaml") => Some(GapKind::Language("Tanka")),
        _ if name == "fleet.yaml" => Some(GapKind::UnsupportedDeployer("Fleet".to_owned())),
        _ if name.starts_with(".argocd-source") => Some(GapKind::UnsupportedDeployer("its Application".to_owned())),
        "jsonnet" | "libsonnet" => Some(JSONNET),
        "cue" => Some(GapKind::Language("CUE")),
        _ => None,
    }
}

/// By its text, since `helmfile -f` takes any name, and a template need not parse.
pub(super) fn is_helmfile(file: &File) -> bool {
    let has_key = |key: &str| mentions(file, key) && file.text().lines().any(|line| line.starts_with(key));
    let is_called_so = file.path.split(['/', '.', '-', '_']).any(|word| word == "helmfile");
    has_key("helmDefaults:")
        || has_key("helmfiles:")
        || has_key("releases:") && (is_called_so || charts_in(file).next().is_some())
        || is_called_so
            && (file.path.ends_with(".gotmpl") || ["bases:", "environments:", "repositories:"].into_iter().any(has_key))
}

/// What follows each `chart:`.
fn charts_in(file: &File) -> impl Iterator<Item = &str> {
    let charts = file.text().lines().filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("chart:"));
    charts.map(|chart| chart.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']))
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
        // A helmfile has its keys at the start of a line, which JSON cannot.
        let may_be_helmfile = |path: &&String| [".yaml", ".yml", ".gotmpl"].iter().any(|ending| path.ends_with(ending));
        let is_one =
            |path: &&String| source.read_unless_data(path).ok().flatten().is_some_and(|file| is_helmfile(&file));
        let helmfiles: Vec<&String> = files.par_iter().filter(may_be_helmfile).filter(is_one).collect();
        let mut charts_of_helmfile = FxHashSet::default();
        for path in &helmfiles {
            let Ok(file) = source.read(path) else { continue };
            let folders = charts_in(&file).filter_map(|chart| paths::join(paths::parent(path), chart));
            charts_of_helmfile.extend(folders.filter(|folder| source.is_file(&paths::child(folder, "Chart.yaml"))));
        }
        Self { of_helmfile: read_by_helmfiles(source, &files, helmfiles), charts_of_helmfile, of_jsonnet }
    }

    fn is_in_chart_of_helmfile(&self, path: &str) -> bool {
        let chart = paths::ancestors(path).find(|above| self.charts_of_helmfile.contains(*above));
        // The other values files of the chart count only if a helmfile names them.
        chart.map(|chart| paths::relative(path, chart)).is_some_and(|inner| {
            inner == "values.yaml" || !inner.starts_with("values") && FileReads::default().includes(&inner)
        })
    }

    pub fn sign(&self, path: &str) -> Option<GapKind> {
        if self.of_helmfile.is_match(path) || self.is_in_chart_of_helmfile(path) {
            Some(GapKind::Helmfile)
        } else if self.of_jsonnet.contains(path) {
            Some(JSONNET)
        } else {
            None
        }
    }
}

/// A helmfile names values, secrets and further helmfiles, which name more in turn.
fn read_by_helmfiles<'a>(source: &Source, files: &'a [String], mut pending: Vec<&'a String>) -> GlobSet {
    let homes = FxHashSet::from_iter(pending.iter().map(|path| paths::parent(path)));
    let (mut seen, mut patterns) = (FxHashSet::from_iter(pending.iter().copied()), FxHashSet::default());
    let mut all = GlobSet::empty();
    while !pending.is_empty() {
        for path in pending.drain(..) {
            let Ok(file) = source.read(path) else { continue };
            // The paths in a file that another includes start from that other one.
            let folders = paths::ancestors(path).skip(1).filter(|it| homes.contains(it) || *it == paths::parent(path));
            let named = file_patterns(file.text());
            for folder in folders {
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
