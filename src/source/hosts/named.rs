//! The hosts that a commit takes charts, bases and schemas from.
//!
//! A mere mention does not count: a probe of `localhost:8080` is no reason to let a pull request pull from there.
//! Most files are searched as text, since a source may stand in a chart's template or in a patch inside a string.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use url::Url;

use super::{Endpoint, git_origin};
use crate::source::{File, Source, paths};

/// A document with one of these words describes a source, so its `url` is one.
const SOURCE_MARKS: [&str; 4] = ["HelmRepository", "OCIRepository", "GitRepository", "argocd.argoproj.io/secret-type"];
/// The fields of a kustomization that can hold a remote base or file.
const LOADING_FIELDS: &str = "resources bases components crds configurations generators transformers validators \
    patches patchesStrategicMerge patchesJson6902 replacements openapi configMapGenerator secretGenerator";
/// For one address with variables in it.
const MAX_EXPANSIONS: usize = 1000;

/// `key: value`, `"key": "value"` or `key=value`. The value may hold placeholders, have an anchor or be folded.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let key = r#"([\w$]+)["']?(?::[ \t]+|":|[ \t]*=[ \t]*)"#;
    let value =
        r#"(?:&\S+[ \t]+)?(?:[>|][-+]?\s+)?["']?((?:\$\{[^}]*\}|\{\{.*?\}\}|\[[\d:a-fA-F]+\]|[^\s"',{}\[\]])+)"#;
    Regex::new(&format!("{key}{value}")).expect("a constant")
});
/// A release's reference to its source, up to the source's kind.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)(sourceRef|chartRef).*?kind\W+\w+").expect("a constant"));
/// `${NAME}`, `${NAME:=default}`, `{{ name }}` or `{{ .Values.a.name | quote }}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(\w+)(?::?[-=]([^}]*))?\}|\{\{-?\s*[\w$.]*?(\w+)(?:[\s|].*?)?\}\}").expect("a constant")
});

/// A file that cannot be read names nothing, which only refuses more.
pub fn named_in(commit: &Source) -> BTreeSet<Endpoint> {
    let mut addresses = BTreeSet::new();
    let mut variables = Variables::default();
    for path in commit.list("", true).unwrap_or_default() {
        let name = paths::file_name(&path);
        let is_configuration = paths::has_manifest_extension(name) || name.ends_with(".env") || name.ends_with(".tpl");
        if !is_configuration && !["Kustomization", ".gitmodules"].contains(&name) {
            continue;
        }
        let Ok(Some(file)) = commit.read_unless_data(&path) else { continue };
        if ["kustomization.yaml", "kustomization.yml", "Kustomization"].contains(&name) {
            addresses.extend(loaded_by_kustomization(&file));
        }
        for document in without_comments(file.text()).split("\n---") {
            addresses.extend(sources_in(document, name));
        }
        variables.files.push(file);
    }
    let mut named = BTreeSet::new();
    for address in addresses {
        named.extend(variables.expansions(address).iter().filter_map(|address| endpoint(address)));
    }
    named
}

fn without_comments(text: &str) -> String {
    let mut kept = String::new();
    for line in text.lines() {
        if !line.trim_start().starts_with('#') {
            kept.push_str(line.split(" #").next().unwrap_or(line));
            kept.push('\n');
        }
    }
    kept
}

fn settings(text: &str) -> impl Iterator<Item = [&str; 2]> {
    SETTING.captures_iter(text).map(|found| found.extract().1)
}

fn sources_in(document: &str, file_name: &str) -> Vec<String> {
    // A HelmRelease has the word HelmRepository too, but a `url` in its values is the application's.
    let describes_source = REFERENCE.split(document).any(|text| SOURCE_MARKS.iter().any(|mark| text.contains(mark)));
    let patches_source = document.contains("/spec/url") || document.contains("/repoURL");
    let mut sources = Vec::new();
    for [key, value] in settings(document) {
        let is_source = match key {
            "repoURL" => true,
            // Without a scheme, it is an image's.
            "repo" | "repository" => value.contains("://"),
            "url" => describes_source || file_name == ".gitmodules",
            "value" => patches_source && value.contains("://"),
            "$ref" | "$schema" | "$id" => file_name == "values.schema.json" && value.contains("://"),
            _ => false,
        };
        if is_source {
            sources.push(value.to_owned());
        }
    }
    sources
}

fn loaded_by_kustomization(file: &File) -> Vec<String> {
    let mut loaded = Vec::new();
    let Ok([document, ..]) = file.documents() else { return loaded };
    for field in LOADING_FIELDS.split(' ').filter_map(|field| document.root.get(field)) {
        field.walk(&mut |node| {
            let text = node.text().trim_start_matches("git::");
            // Not a literal such as `API=http://localhost`, nor a patch.
            if let Some((start, _)) = text.split_once(':')
                && !start.contains('=')
                && !text.contains(char::is_whitespace)
            {
                loaded.push(text.to_owned());
            }
        });
    }
    loaded
}

/// Flux's variables, an ApplicationSet's parameters and a chart's values, each known by its last key.
#[derive(Default)]
struct Variables {
    files: Vec<Arc<File>>,
    values: BTreeMap<String, BTreeSet<String>>,
}

impl Variables {
    fn values_of(&mut self, name: &str) -> &BTreeSet<String> {
        self.values.entry(name.to_owned()).or_insert_with(|| {
            let mut values = BTreeSet::new();
            for file in self.files.iter().filter(|file| file.text().contains(name)) {
                for [key, value] in settings(&without_comments(file.text())) {
                    if key == name && !value.contains('{') {
                        values.insert(value.to_owned());
                    }
                }
            }
            values
        })
    }

    /// The address with each value that the variables in its host have anywhere in the commit.
    fn expansions(&mut self, address: String) -> Vec<String> {
        let (mut open, mut done) = (vec![address], Vec::new());
        for _ in 0..MAX_EXPANSIONS {
            let Some(address) = open.pop() else { break };
            let origin = without_path(&address);
            let Some(found) = PLACEHOLDER.captures(origin) else {
                done.push(origin.to_owned());
                continue;
            };
            let name = found.get(1).or(found.get(3)).map_or("", |name| name.as_str());
            let default = found.get(2).map(|default| default.as_str());
            for value in self.values_of(name).iter().map(String::as_str).chain(default) {
                open.push(origin.replace(&found[0], value));
            }
        }
        done
    }
}

fn without_path(address: &str) -> &str {
    let host_start = address.find("://").map_or(0, |at| at + "://".len());
    address[host_start..].find('/').map_or(address, |at| &address[..host_start + at])
}

fn endpoint(origin: &str) -> Option<Endpoint> {
    if origin.contains("://") || origin.contains('@') {
        return Endpoint::of(&git_origin(origin)?);
    }
    // Argo CD writes an OCI registry without a scheme.
    Endpoint::of(&Url::parse(&format!("https://{origin}")).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let source = Source::on_disk(folder.path().canonicalize().unwrap(), "", Arc::default());
        named_in(&source).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn each_kind_of_source_names_its_host() {
        for (name, text, expected) in [
            ("a.yaml", "kind: HelmRepository\nspec:\n  url: https://Charts.corp/a # ours", "charts.corp"),
            ("a.yaml", "{kind: OCIRepository, spec: {url: 'oci://10.0.0.1:5000/a'}}", "10.0.0.1:5000"),
            ("a.yaml", "kind: GitRepository\nspec:\n  url: >-\n    ssh://git@git.corp:2222/a", "git.corp:2222"),
            ("a.json", r#"{"source":{"repoURL":"http://[fd00::1]:81"}}"#, "[fd00::1]:81"),
            ("a.yaml", "{{- if .Values.on }}\nrepoURL: &r harbor.corp:8443/charts\n{{- end }}", "harbor.corp:8443"),
            ("a.yaml", "repoURL: git@git.corp:team/infra.git", "git.corp"),
            ("a.yaml", "patch: |\n  - {op: replace, path: /spec/url, value: 'https://b.corp'}", "b.corp"),
            ("Chart.yaml", "dependencies:\n- name: a\n  repository: oci://c.corp/a", "c.corp"),
            ("kustomization.yaml", "helmCharts: [{name: a, repo: http://d.corp}]", "d.corp"),
            ("kustomization.yaml", "resources: [../a, 'git::https://e.corp/a/b//c?ref=v1']", "e.corp"),
            ("Kustomization", "components: ['git@f.corp:a/b']", "f.corp"),
            ("values.schema.json", r#"{"$ref": "https://g.corp/a.json"}"#, "g.corp"),
            (".gitmodules", "[submodule \"a\"]\n\turl = https://h.corp/a", "h.corp"),
        ] {
            assert_eq!(named(&[(name, text)]), [expected], "{text}");
        }
    }

    #[test]
    fn a_variable_in_a_host_takes_the_commits_values() {
        let flux = "kind: HelmRepository\nspec: {url: 'oci://${REGISTRY}.${DOMAIN:=corp}/${TEAM}'}";
        assert_eq!(named(&[("a.yaml", flux), ("b.env", "REGISTRY=harbor\nOTHER=x")]), ["harbor.corp"]);
        let set =
            "elements: [{charts: 'https://a.corp/x'}, {charts: 'http://b.corp:81'}]\nrepoURL: '{{ .item.charts }}'";
        assert_eq!(named(&[("a.yaml", set)]), ["a.corp", "b.corp:81"]);
    }

    #[test]
    fn a_mention_names_nothing() {
        let manifests = "kind: HelmRepository\n# url: http://10.0.0.1\n---\nkind: ConfigMap\ndata: {url: 'http://10.0.0.2'}\n\
            ---\nserver: https://10.0.0.3\nimage: {repository: 10.0.0.4/web}\nenv: [{name: A, value: 'http://10.0.0.5'}]";
        let kustomization = "configMapGenerator: [{name: a, literals: ['API=http://10.0.0.6']}]\n\
            commonAnnotations: {docs: 'http://10.0.0.7'}";
        let files =
            [("a.yaml", manifests), ("kustomization.yaml", kustomization), ("a.md", "repoURL: http://10.0.0.8")];
        assert_eq!(named(&files), [""; 0]);
        let release = "chart:\n  sourceRef:\n    name: a\n    kind: HelmRepository\nvalues:\n  url: http://10.0.0.9";
        assert_eq!(named(&[("a.yaml", release)]), [""; 0]);
    }
}
