//! The git generator, over directories or files.

use std::collections::BTreeMap;

use super::any_row;
use super::globs::{Dialect, Glob};
use crate::gitops::argo::sets::expander::{Expander, Fault, NAME_THE_FOLDERS, Result, Row};
use crate::gitops::template::normalize;
use crate::gitops::template::value::{Entries, Holds, Mark, Value};
use crate::render::{Fields, RenderError, Word};
use crate::source::{Source, paths};
use crate::yaml::{Node, Origin};

const STEPS_TO_COMPILE: usize = 100;

/// Each path, by its names so that a folder comes before what it holds, with the pattern that matched it.
type Matches = BTreeMap<Vec<String>, Origin>;

/// The pattern with `*` for each unknown part; `None` if that leaves no folder to look in.
fn widened(pattern: &str) -> Option<String> {
    let mut parts = pattern.split("{{");
    let mut wide = parts.next().filter(|start| start.contains('/'))?.to_owned();
    for part in parts {
        wide.extend(["*", part.split_once("}}")?.1]);
    }
    Some(wide)
}

impl Expander<'_> {
    pub(super) fn git(&mut self, settings: Fields<'_>) -> Result<Vec<Row>> {
        let items = |name| settings.each(name, |item| Ok((item.word("path")?, item.flag("exclude")?)));
        let (dialect, mut patterns) = match (items("directories")?, items("files")?) {
            (directories, _) if !directories.is_empty() => (Dialect::Directories, directories),
            (_, files) if !files.is_empty() => (Dialect::Files, files),
            _ => return Err(Fault::certain(settings.origin, "a git generator needs `directories` or `files`")),
        };
        let url = settings.word("repoURL")?;
        let Some(source) = (self.surroundings.repository)(&url, &settings.word("revision")?) else {
            self.gap(settings.origin, "the git generator reads another repository or revision", NAME_THE_FOLDERS);
            return Ok(any_row(settings.origin));
        };
        if let Some((magic, _)) = patterns.iter().find(|(path, _)| dialect == Dialect::Files && path.starts_with(':')) {
            self.gap(magic.origin, "git's pathspec magic is not followed", "write a plain pattern, with `exclude`");
            return Ok(any_row(settings.origin));
        }
        let is_sure = !patterns.iter().any(|(path, _)| self.unknown_texts.contains(&path.text));
        patterns.retain_mut(|(path, excludes)| {
            if !self.unknown_texts.contains(&path.text) {
                return true;
            }
            let Some(wide) = widened(path) else { return false };
            path.text = wide.into();
            !*excludes
        });

        let mut rows = if is_sure { Vec::new() } else { any_row(settings.origin) };
        let mut found: Vec<_> =
            self.matches(&source, &patterns, dialect)?.into_iter().map(|(names, at)| (names.join("/"), at)).collect();
        if dialect == Dialect::Files {
            found.sort();
        }
        for (path, pattern) in found {
            let own = self.attempt(is_sure, |expander| match dialect {
                Dialect::Directories => expander.directory(&path, pattern, settings),
                Dialect::Files => expander.file(&source, &path, pattern, settings),
            })?;
            for row in own.into_iter().flatten() {
                self.add(&mut rows, Row { is_sure, ..row })?;
            }
        }
        Ok(rows)
    }

    fn matches(&mut self, source: &Source, patterns: &[(Word, bool)], dialect: Dialect) -> Result<Matches> {
        let (mut found, mut excluded) = (Matches::new(), Vec::new());
        for (pattern, excludes) in patterns {
            self.budget.steps(STEPS_TO_COMPILE + pattern.len())?;
            let glob = Glob::new(pattern, dialect)
                .ok_or_else(|| RenderError::invalid(pattern.origin, "the pattern lies outside the repository"))?;
            if *excludes {
                excluded.push(glob);
                continue;
            }
            // Git holds nothing below a symbolic link.
            let files = match source.resolve(&glob.folder) {
                Ok(file) if !file.is_folder => vec![glob.folder.clone()],
                Ok(folder) if folder.links.is_empty() => {
                    source.list(&glob.folder, true).map_err(|error| RenderError::from(error).or_at(pattern.origin))?
                }
                _ => Vec::new(),
            };
            self.budget.steps(files.len() * patterns.len().div_ceil(8) / 8)?;
            let mut candidates: Vec<&str> = files.iter().map(String::as_str).collect();
            if dialect == Dialect::Directories {
                let is_shown = |folder: &&str| !folder.is_empty() && !folder.starts_with('.') && !folder.contains("/.");
                candidates = candidates.into_iter().map(paths::parent).collect();
                candidates.dedup();
                candidates = candidates.into_iter().flat_map(paths::ancestors).filter(is_shown).collect();
            }
            candidates.retain(|path| glob.matches(path));
            if candidates.is_empty() {
                self.note_missing(source, pattern, dialect);
            }
            for path in candidates {
                found.entry(path.split('/').map(str::to_owned).collect()).or_insert(pattern.origin);
            }
        }
        found.retain(|names, _| !excluded.iter().any(|glob| glob.matches(&names.join("/"))));
        Ok(found)
    }

    /// A path is written nowhere, unless its pattern was made with a secret.
    fn path_mark(&self, pattern: Origin) -> Mark {
        let mark = self.mark(pattern);
        if mark.is_secret { mark } else { Mark::default() }
    }

    fn directory(&mut self, path: &str, pattern: Origin, settings: Fields<'_>) -> Result<Vec<Row>> {
        let parameters = self.with_path(Entries::new(), path, None, self.path_mark(pattern), settings)?;
        Ok(vec![Row { parameters, is_sure: true, origin: pattern }])
    }

    fn file(&mut self, source: &Source, path: &str, pattern: Origin, settings: Fields<'_>) -> Result<Vec<Row>> {
        self.expansion.files.push(path.to_owned());
        let file = source.read(path).map_err(|error| RenderError::from(error).or_at(pattern))?;
        let documents =
            file.documents().map_err(|error| RenderError::from(error).see(pattern, "this pattern matches the file"))?;
        let content = documents.first().map_or_else(|| Node::null(file.origin()), |first| first.root.as_yaml_1_1());
        let list = if content.is_list() { content } else { Node::list(vec![content], file.origin()) };
        let mut rows = Vec::new();
        self.elements(&list, "a git generator's file", true, &mut rows)?;
        let folder = Some(paths::parent(path)).filter(|folder| !folder.is_empty()).unwrap_or(".");
        for row in &mut rows {
            let entries =
                if self.go.is_some() { row.parameters.entries().clone() } else { self.flattened(&row.parameters)? };
            row.parameters =
                self.with_path(entries, folder, Some(paths::file_name(path)), self.path_mark(pattern), settings)?;
        }
        Ok(rows)
    }

    fn with_path(
        &mut self,
        mut entries: Entries,
        folder: &str,
        file: Option<&str>,
        mark: Mark,
        settings: Fields<'_>,
    ) -> Result<Value> {
        let string = |text: &str| Value::string(text).marked(mark);
        let mut parts = Entries::new();
        for (key, name) in [("basename", Some(paths::file_name(folder))), ("filename", file)] {
            if let Some(name) = name {
                parts.insert(key.into(), string(name));
                parts.insert(format!("{key}Normalized").into(), string(&normalize(name)));
            }
        }
        let prefix = settings.text("pathParamPrefix")?;
        if self.go.is_some() {
            parts.insert("path".into(), string(folder));
            parts.insert("segments".into(), Value::strings(folder.split('/'), mark));
            let mut own = Entries::from([("path".into(), Value::map(parts, Holds::Anything))]);
            if !prefix.is_empty() {
                own = Entries::from([(prefix, Value::map(own, Holds::Anything))]);
            }
            entries.extend(own);
        } else {
            let path = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
            entries.extend(parts.into_iter().map(|(key, value)| (format!("{path}.{key}").into(), value)));
            entries
                .extend(folder.split('/').enumerate().map(|(at, name)| (format!("{path}[{at}]").into(), string(name))));
            entries.insert(path.into(), string(folder));
        }
        self.with_values(Value::map(entries, Holds::Anything), settings)
    }
}
