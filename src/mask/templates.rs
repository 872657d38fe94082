//! Reads from a chart's templates which of its values go into a Secret, without running helm.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::structure::declares_secret;
use crate::source::{File, Source, paths};

/// The keys that lead to a value, or to a map of them.
pub type ValuePath = Vec<String>;

/// Subcharts hold subcharts, and `file://` dependencies may form a loop.
const MAX_DEPTH: usize = 4;

/// Empty if `folder` is no chart.
pub fn secret_values(source: &Source, folder: &str) -> BTreeSet<ValuePath> {
    of_chart(source, folder, 0)
}

fn of_chart(source: &Source, folder: &str, depth: usize) -> BTreeSet<ValuePath> {
    let mut found = BTreeSet::new();
    let Ok(about) = source.read(&paths::child(folder, "Chart.yaml")) else { return found };
    let listed = source.list(folder, true).unwrap_or_default();
    let is_template = |path: &&String| paths::is_within(path, &paths::child(folder, "templates"));
    let templates: Vec<Arc<File>> = listed.iter().filter(is_template).filter_map(|it| source.read(it).ok()).collect();
    let documents = templates.iter().flat_map(|file| file.text().split("\n---"));
    let mut pending: Vec<String> = documents.filter(|text| declares_secret(text)).map(without_metadata).collect();
    let mut seen = BTreeSet::new();
    while let Some(text) = pending.pop() {
        for action in actions(&text) {
            found.extend(values_in(action));
            // A string may name a helper to include, or a file to read.
            for name in action.split('"').skip(1).step_by(2).filter(|name| seen.insert((*name).to_owned())) {
                pending.extend(templates.iter().filter_map(|file| definition(file.text(), name)).map(str::to_owned));
                let ending = format!("/{}", name.trim_start_matches('/'));
                let named = listed.iter().filter(|path| path.ends_with(&ending));
                pending.extend(named.filter_map(|path| Some(source.read(path).ok()?.text().to_owned())));
            }
        }
    }
    if depth < MAX_DEPTH {
        for (key, subchart) in subcharts(&about, folder, &listed) {
            for path in of_chart(source, &subchart, depth + 1) {
                found.insert(if path[0] == "global" { path } else { [vec![key.clone()], path].concat() });
            }
        }
    }
    found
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

/// What stands between `{{` and `}}`, except for conditions, which print nothing.
fn actions(text: &str) -> impl Iterator<Item = &str> {
    let all = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    let all = all.map(|action| action.trim_start_matches('-').trim_start());
    all.filter(|action| !["if ", "else if ", "/*"].iter().any(|start| action.starts_with(start)))
}

/// As in `.Values.auth.dsn` and `index .Values "auth" "dsn"`.
fn values_in(action: &str) -> Vec<ValuePath> {
    static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(?:index|get) \$?\.Values((?:\.[A-Za-z0-9_]+)*(?: "[^"]+")+)|\.Values((?:\)?\.[A-Za-z0-9_]+)+)"#)
            .ok()
    });
    let mut found = Vec::new();
    for captures in VALUE.iter().flat_map(|value| value.captures_iter(action)) {
        let written = captures.get(1).or(captures.get(2)).map_or("", |keys| keys.as_str());
        let keys = written.split(['.', ')', ' ', '"']).filter(|key| !key.is_empty());
        found.push(Vec::from_iter(keys.map(str::to_owned)));
    }
    found.retain(|path| !path.is_empty());
    found
}

/// The text from a helper's `define` to the next one.
fn definition<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.split_once(&format!("define \"{name}\""))?.1.split("define \"").next()
}
