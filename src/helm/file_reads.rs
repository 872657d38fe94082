//! Which files of a chart helm can read. It gives some a meaning by their place, and the rest only to a template that
//! asks `.Files` for them. So `files/upgrade.sh` may count, and a README in a chart that asks for no file does not.

use std::collections::BTreeSet;

use super::actions;
use crate::source::{Source, paths};

#[derive(Default)]
pub struct FileReads {
    /// The fixed start of each path that is asked for: `files/` for `.Files.Glob "files/*"`, and the empty text for a
    /// path that is worked out.
    starts: BTreeSet<String>,
    defined_templates: BTreeSet<String>,
    included_templates: BTreeSet<String>,
}

impl FileReads {
    /// `texts` are all files of a chart and its subcharts. `values` are the texts that a release gives it, since `tpl`
    /// runs those too.
    pub fn of_texts<'a>(texts: &[(String, String)], values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut reads = Self::default();
        values.into_iter().for_each(|text| reads.add_paths(text));
        let files = texts.iter().map(|(path, text)| (path.as_str(), text)).collect();
        reads.follow(files, |reads, text| reads.add_paths(text));
        reads
    }

    /// For a chart in a repository. `folders` hold it and its `file://` dependencies.
    pub fn of_folders<'a>(source: &Source, folders: &[String], values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut reads = Self::default();
        values.into_iter().for_each(|text| reads.add_paths(text));
        let mut files = Vec::new();
        for folder in folders {
            let listed = source.list(folder, false).unwrap_or_default();
            files.extend(listed.into_iter().map(|path| (paths::relative(&path, folder), path)));
        }
        reads.follow(files.iter().map(|(inner, path)| (inner.as_str(), path)).collect(), |reads, path| {
            // A link may lead to any other file of the chart.
            if source.resolve(path).is_ok_and(|found| !found.links.is_empty()) {
                reads.starts.insert(String::new());
            }
            if let Ok(file) = source.read(path) {
                reads.add_paths(file.text());
                reads.add_template_names(file.text());
            }
        });
        // A library that is pulled or packed gets the chart's files with its other data, and may read any.
        if !reads.included_templates.is_subset(&reads.defined_templates) {
            reads.starts.insert(String::new());
        }
        reads
    }

    /// Whether helm may read the file at this path of the chart.
    pub fn includes(&self, path: &str) -> bool {
        has_meaning(path) || self.starts.iter().any(|start| path.contains(start.as_str()))
    }

    /// As [`Self::includes`], leaving out what only a path that is worked out, or a library, could reach. Any `values*`
    /// file counts, since some release may be given it.
    pub fn names(&self, path: &str) -> bool {
        has_meaning(path) || path.starts_with("values") || self.asks_for(path)
    }

    /// Whether a template asks `.Files` for it by name, or by a pattern with a fixed start.
    pub fn asks_for(&self, path: &str) -> bool {
        self.starts.iter().any(|start| !start.is_empty() && path.contains(start.as_str()))
    }

    /// Adds each file that is read, until those ask for no more.
    fn follow<T>(&mut self, mut files: Vec<(&str, T)>, add: impl Fn(&mut Self, T)) {
        loop {
            let read: Vec<_> = files.extract_if(.., |(path, _)| self.includes(path)).collect();
            if read.is_empty() {
                return;
            }
            for (_, file) in read {
                add(self, file);
            }
        }
    }

    fn add_paths(&mut self, template: &str) {
        if !template.contains("Files") {
            return;
        }
        for action in actions(template) {
            for at in super::whole_words(action, "Files") {
                let call = action[at.end..].split_once(' ').filter(|(method, _)| method.starts_with('.'));
                let path = call.and_then(|(_, arguments)| quoted_start(arguments)).unwrap_or_default();
                self.starts.insert(path.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default().to_owned());
            }
        }
    }

    fn add_template_names(&mut self, template: &str) {
        for action in actions(template) {
            for word in ["define", "block", "include", "template"] {
                let is_definition = matches!(word, "define" | "block");
                let names = if is_definition { &mut self.defined_templates } else { &mut self.included_templates };
                let uses = super::whole_words(action, word).into_iter();
                names.extend(uses.filter_map(|at| quoted_start(&action[at.end..])).map(str::to_owned));
            }
        }
    }
}

/// The string with which `arguments` start.
fn quoted_start(arguments: &str) -> Option<&str> {
    Some(arguments.trim_start().strip_prefix('"')?.split_once('"')?.0)
}

fn has_meaning(path: &str) -> bool {
    const FILES: [&str; 5] = ["Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", ".helmignore"];
    match path.split_once('/') {
        None if path == "values.yaml" => true,
        // A schema may refer to others beside it.
        _ if path.ends_with(".json") && path.contains("schema") => true,
        Some(("charts", below)) => below.split_once('/').is_none_or(|(_, in_subchart)| has_meaning(in_subchart)),
        Some((folder, _)) => matches!(folder, "templates" | "crds"),
        // A folder may be a link or a submodule.
        None => FILES.contains(&path) || matches!(path, "templates" | "crds" | "charts"),
    }
}

#[cfg(test)]
mod tests {
    use super::FileReads;

    #[test]
    fn a_file_counts_if_a_template_can_ask_for_it() {
        let paths = ["README.md", "charts/db/LICENSE", "charts/db/templates/README.md", "files/upgrade.sh"];
        for (template, expected) in [
            ("{{ .Values.extraFiles }} .Files", &paths[2..3]),
            (r#"{{ (.Files.Glob "files/*.sh").AsConfig }}"#, &paths[2..]),
            (r#"{{ tpl (.Files.Get "more.txt") . }}"#, &[paths[0], paths[2]]),
            ("{{ $.Files.Get $path }}", &paths),
        ] {
            let texts = [("templates/a.yaml", template), ("more.txt", r#"{{ .Files.Get "README.md" }}"#)];
            let reads = FileReads::of_texts(&texts.map(|(path, text)| (path.to_owned(), text.to_owned())), []);
            assert_eq!(Vec::from_iter(paths.into_iter().filter(|path| reads.includes(path))), expected, "{template}");
        }
    }
}
