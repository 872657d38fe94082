//! Finds the command in a repository's scripts that makes a file which a kustomization lacks.

use std::sync::OnceLock;

use crate::source::{Source, paths};

/// A path that a script writes to.
struct Written {
    /// The path from the last variable on.
    tail: String,
    script: String,
    line: usize,
}

/// Reads the scripts when it is first asked, since most runs lack no file.
pub struct MadeFiles<'a> {
    source: &'a Source,
    written: OnceLock<Vec<Written>>,
}

impl<'a> MadeFiles<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, written: OnceLock::new() }
    }

    /// Where `path` is written, as `file:line`. A bare file name counts only in the script's own folder.
    pub fn maker_of(&self, path: &str) -> Option<String> {
        let is_meant = |written: &&Written| {
            let is_suffix = path.strip_suffix(&written.tail).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
            is_suffix && written.tail.contains('/')
                || paths::join(paths::parent(&written.script), &written.tail).is_some_and(|joined| joined == path)
        };
        let found = self.written.get_or_init(|| self.read_scripts()).iter().find(is_meant)?;
        Some(format!("{}:{}", self.source.display(&found.script), found.line))
    }

    fn read_scripts(&self) -> Vec<Written> {
        let mut written = Vec::new();
        // What cannot be read gives no excuse, so the failure stays an error.
        for script in self.source.list("", true).unwrap_or_default().into_iter().filter(|path| may_hold_commands(path))
        {
            let Ok(file) = self.source.read(&script) else { continue };
            for (index, line) in file.text().lines().enumerate() {
                // A pipeline's `${{ name }}` is one word.
                let line = line.replace("{{ ", "{{").replace(" }}", "}}");
                for tail in outputs(&line).into_iter().map(literal_tail).filter(|tail| !tail.is_empty()) {
                    written.push(Written { tail, script: script.clone(), line: index + 1 });
                }
            }
        }
        written
    }
}

/// Shell scripts, build files, and the YAML of pipelines.
fn may_hold_commands(path: &str) -> bool {
    let name = paths::file_name(path);
    matches!(name, "Makefile" | "justfile" | "Justfile")
        || [".sh", ".bash", ".mk", ".yaml", ".yml"].iter().any(|extension| name.ends_with(extension))
}

/// The words of a command line that name a file which it makes.
fn outputs(line: &str) -> Vec<&str> {
    let words: Vec<&str> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
    let mut outputs = Vec::new();
    for (index, word) in words.iter().enumerate() {
        match word.trim_start_matches('@') {
            ">" | "-o" | "-O" | "-Lo" | "--output" | "tee" => outputs.extend(words.get(index + 1)),
            "cp" | "mv" => {
                let arguments = words[index + 1..].iter().take_while(|word| !matches!(**word, "&&" | "||" | ";"));
                outputs.extend(arguments.last());
            }
            word => outputs.extend(word.strip_prefix('>').filter(|path| !path.starts_with(['>', '-', '&']))),
        }
    }
    outputs
}

fn literal_tail(word: &str) -> String {
    let word = word.trim_end_matches(';').replace(['"', '\''], "");
    let is_literal = |part: &&str| !part.contains(['$', '{', '}', ')']) && !matches!(*part, "" | "." | "..");
    let mut parts: Vec<&str> = word.rsplit('/').take_while(is_literal).collect();
    parts.reverse();
    parts.join("/")
}
