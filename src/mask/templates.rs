//! Reads from a chart's templates which of its values go into a Secret, without running helm.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::structure::declares_secret;
use crate::helm::whole_words;
use crate::source::{File, Source, paths};

/// The keys that lead to a value, or to a map of them.
pub type ValuePath = Vec<String>;

/// Subcharts hold subcharts, and `file://` dependencies may form a loop.
const MAX_DEPTH: usize = 4;

#[derive(Default)]
pub struct Reading {
    /// An empty path stands for all values.
    pub secret_values: BTreeSet<ValuePath>,
    /// Whether the chart and all its subcharts could be read.
    pub is_complete: bool,
}

/// A Secret's template, or a helper or file that it uses.
struct Fragment {
    text: String,
    /// Whether `.Values` was handed on as a whole, as by `with .Values`, so that any `.db.login` may be a value.
    has_values_in_scope: bool,
}

/// Empty if `folder` is no chart.
pub fn read(source: &Source, folder: &str) -> Reading {
    of_chart(source, folder, 0)
}

fn of_chart(source: &Source, folder: &str, depth: usize) -> Reading {
    let Ok(about) = source.read(&paths::child(folder, "Chart.yaml")) else { return Reading::default() };
    let listed = source.list(folder, true).unwrap_or_default();
    let mut secret_values = own_secret_values(source, folder, &listed);
    let mut is_complete = !listed.iter().any(|path| path.ends_with(".tgz"));
    for (key, subchart) in subcharts(&about, folder, &listed) {
        let reading = if depth < MAX_DEPTH { of_chart(source, &subchart, depth + 1) } else { Reading::default() };
        is_complete &= reading.is_complete;
        for path in reading.secret_values {
            let is_global = path.first().is_some_and(|first| first == "global");
            secret_values.insert(if is_global { path } else { [vec![key.clone()], path].concat() });
        }
    }
    Reading { secret_values, is_complete }
}

fn own_secret_values(source: &Source, folder: &str, listed: &[String]) -> BTreeSet<ValuePath> {
    let is_template = |path: &&String| paths::is_within(path, &paths::child(folder, "templates"));
    let templates: Vec<Arc<File>> = listed.iter().filter(is_template).filter_map(|it| source.read(it).ok()).collect();
    let secrets = templates.iter().flat_map(|file| secret_templates(file.text()));
    let mut pending = Vec::from_iter(secrets.map(|text| Fragment { text, has_values_in_scope: false }));
    let (mut found, mut seen) = (BTreeSet::new(), BTreeSet::new());
    while let Some(fragment) = pending.pop() {
        let has_values_in_scope = fragment.has_values_in_scope || actions(&fragment.text).any(uses_all_values);
        for action in actions(&fragment.text) {
            found.extend(values_in(action));
            if has_values_in_scope {
                found.extend(fields_in(action));
            }
            // A string may name a helper to include, or a file to read.
            for name in action.split('"').skip(1).step_by(2) {
                if !seen.insert((name.to_owned(), has_values_in_scope)) {
                    continue;
                }
                let helpers = templates.iter().filter_map(|file| definition(file.text(), name)).map(str::to_owned);
                let ending = format!("/{}", name.trim_start_matches('/'));
                let named = listed.iter().filter(|path| path.ends_with(&ending));
                let files = named.filter_map(|path| Some(source.read(path).ok()?.text().to_owned()));
                pending.extend(helpers.chain(files).map(|text| Fragment { text, has_values_in_scope }));
            }
        }
    }
    found
}

/// Each document of `file` that is a Secret, with what it takes over from the text above it.
fn secret_templates(file: &str) -> Vec<String> {
    const SEPARATOR: &str = "\n---";
    let (mut found, mut start) = (Vec::new(), 0);
    for document in file.split(SEPARATOR) {
        if declares_secret(document) {
            found.push(with_inherited(&file[..start], without_metadata(document)));
        }
        start += document.len() + SEPARATOR.len();
    }
    found
}

/// Adds the blocks that are still open at the end of `above`, and the assignments there of the variables in use.
fn with_inherited(above: &str, mut text: String) -> String {
    let (mut open_blocks, mut assignments) = (Vec::new(), Vec::new());
    for action in all_actions(above) {
        match action.split(|c: char| !c.is_alphabetic()).next() {
            Some("if" | "with" | "range" | "define" | "block") => open_blocks.push(action),
            Some("end") => drop(open_blocks.pop()),
            _ if action.starts_with('$') && action.contains('=') => assignments.push(action),
            _ => {}
        }
    }
    for block in open_blocks {
        text += &["{{", block, "}}"].concat();
    }
    // The last first, since it may use an earlier one.
    for assignment in assignments.into_iter().rev() {
        let variable = assignment.split([' ', ':', '=']).next().unwrap_or_default();
        if !whole_words(&text, variable).is_empty() {
            text += &["{{", assignment, "}}"].concat();
        }
    }
    text
}

/// The folder of each, after the key of its values.
fn subcharts(about: &File, folder: &str, listed: &[String]) -> Vec<(String, String)> {
    let charts = paths::child(folder, "charts");
    let mut found = Vec::new();
    for path in listed.iter().filter(|path| paths::file_name(path) == "Chart.yaml") {
        let subchart = paths::parent(path);
        if paths::parent(subchart) == charts {
            found.push((paths::file_name(subchart).to_owned(), subchart.to_owned()));
        }
    }
    let dependencies = about.documents().unwrap_or_default().iter().filter_map(|it| it.root.get("dependencies"));
    for dependency in dependencies.flat_map(|list| list.items()) {
        let name = dependency.text_at(&["name"]);
        let local = dependency.text_at(&["repository"]).strip_prefix("file://").and_then(|it| paths::join(folder, it));
        let key = dependency.get("alias").map_or(name, |alias| alias.text());
        found.push((key.to_owned(), local.unwrap_or_else(|| paths::child(&charts, name))));
    }
    found
}

/// A Secret's name and labels are not secret.
fn without_metadata(document: &str) -> String {
    let (mut kept, mut is_inside) = (String::new(), false);
    for line in document.split_inclusive('\n') {
        if line.starts_with(char::is_alphabetic) {
            is_inside = line.starts_with("metadata:") || line.starts_with("type:");
        }
        if !is_inside {
            kept += line;
        }
    }
    kept
}

/// What stands between `{{` and `}}`.
fn all_actions(text: &str) -> impl Iterator<Item = &str> {
    let all = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    all.map(|action| action.trim_start_matches('-').trim_start())
}

/// Without conditions and comments, which print nothing.
fn actions(text: &str) -> impl Iterator<Item = &str> {
    all_actions(text).filter(|action| !["if ", "else if ", "/*"].iter().any(|start| action.starts_with(start)))
}

/// Whether `.Values` stands there with no key after it.
fn uses_all_values(action: &str) -> bool {
    let mut followers = action.split(".Values").skip(1).map(|rest| rest.strip_prefix(".AsMap").unwrap_or(rest));
    followers.any(|rest| {
        !rest.trim_start_matches([')', ' ']).starts_with('"') && !rest.trim_start_matches(')').starts_with('.')
    })
}

/// The keys in `.db.login`, `$values.db.login` and `dig "db" "login" "default" $values`.
fn fields_in(action: &str) -> Vec<ValuePath> {
    static FIELDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"dig((?: +"[^"]+")+) +(?:"[^"]*"|[a-z0-9(])|"[^"]*"|((?:\.[A-Za-z0-9_]+)+)"#).expect("a constant")
    });
    keys_captured(&FIELDS, action)
}

/// The keys in the first or second group of each match.
fn keys_captured(pattern: &Regex, action: &str) -> Vec<ValuePath> {
    let mut found = Vec::new();
    for captures in pattern.captures_iter(action) {
        let written = captures.get(1).or(captures.get(2)).map_or("", |keys| keys.as_str());
        let keys = written.split(['.', ')', ' ', '"']).filter(|key| !key.is_empty() && *key != "AsMap");
        found.push(Vec::from_iter(keys.map(str::to_owned)));
    }
    found.retain(|path| !path.is_empty());
    found
}

/// As in `.Values.auth.dsn` and `index .Values "auth" "dsn"`.
fn values_in(action: &str) -> Vec<ValuePath> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:index|get) \$?\.Values((?:\.[A-Za-z0-9_]+)*(?: "[^"]+")+)|\.Values((?:\)?\.[A-Za-z0-9_]+)+)"#)
            .expect("a constant")
    });
    let mut found = keys_captured(&VALUE, action);
    let serialises = ["Yaml", "Json", "Toml"].iter().any(|format| action.contains(format));
    // `dig` picks one of them first.
    if serialises && uses_all_values(action) && !action.contains("dig ") {
        found.push(Vec::new());
    }
    found
}

/// The text from a helper's `define` to the next one.
fn definition<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.split_once(&format!("define \"{name}\""))?.1.split("define \"").next()
}
