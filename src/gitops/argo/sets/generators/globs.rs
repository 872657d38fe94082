//! The patterns of a git generator. Neither kind knows `**` or `{a,b}`, which rules out `globset`.

use regex::Regex;

use crate::source::paths;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Go's `path.Match`: no wildcard matches a `/`.
    Directories,
    /// A pathspec of `git ls-files`: wildcards match `/` too, and a folder stands for all its files.
    Files,
}

pub struct Glob {
    /// Everything that it matches is here or below.
    pub folder: String,
    literal: Option<String>,
    /// `None` if it is malformed, and so matches nothing.
    regex: Option<Regex>,
}

impl Glob {
    /// `None` if git would refuse it for lying outside the repository.
    pub fn new(written: &str, dialect: Dialect) -> Option<Self> {
        let pattern = match dialect {
            Dialect::Directories => written.to_owned(),
            Dialect::Files if written.starts_with('/') => return None,
            Dialect::Files => paths::join("", written)?,
        };
        let fixed = match pattern.find(['*', '?', '[', '\\']) {
            Some(wildcard) => paths::parent(&pattern[..wildcard]),
            None => &pattern,
        };
        let regex = translate(&pattern, dialect).and_then(|regex| Regex::new(&regex).ok());
        Some(Self {
            folder: paths::join("", fixed).unwrap_or_default(),
            regex,
            literal: (dialect == Dialect::Files).then_some(pattern),
        })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.literal.as_ref().is_some_and(|literal| paths::is_within(path, literal))
            || self.regex.as_ref().is_some_and(|regex| regex.is_match(path))
    }
}

fn translate(pattern: &str, dialect: Dialect) -> Option<String> {
    let any = if dialect == Dialect::Files { "." } else { "[^/]" };
    let literal = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
    let (mut regex, mut chars) = (String::from("(?s)^"), pattern.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '*' => regex.extend([any, "*"]),
            '?' => regex.push_str(any),
            '\\' => regex.push_str(&literal(chars.next()?)),
            '[' => {
                let is_negated = chars.next_if(|c| *c == '^' || *c == '!' && dialect == Dialect::Files).is_some();
                regex.push_str(if is_negated { "[^" } else { "[" });
                loop {
                    match chars.next()? {
                        ']' => break,
                        '-' => regex.push('-'),
                        '\\' => regex.push_str(&literal(chars.next()?)),
                        '[' if dialect == Dialect::Files && chars.peek() == Some(&':') => {
                            regex
                                .extend(['['].into_iter().chain(chars.by_ref().take_while(|c| *c != ']')).chain([']']));
                        }
                        member => regex.push_str(&literal(member)),
                    }
                }
                regex.push(']');
            }
            _ => regex.push_str(&literal(c)),
        }
    }
    Some(regex + "$")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pathspec_crosses_folders() {
        for (pattern, path, as_directory, as_file) in [
            ("a/*", "a/b", true, true),
            ("a/*", "a/b/c", false, true),
            ("a/**/c", "a/c", false, false),
            ("a/**/c", "a/b/b/c", false, true),
            ("a", "a/b", false, true),
            ("./a/*", "a/b", false, true),
            ("a/{b,c}", "a/b", false, false),
            ("a/[!b]", "a/b", true, false),
            ("a/[^b-d]?", "a/ex", true, true),
            ("a/[[:digit:]]", "a/1", false, true),
            ("a/[b", "a/b", false, false),
        ] {
            let matches = |dialect| Glob::new(pattern, dialect).unwrap().matches(path);
            assert_eq!((matches(Dialect::Directories), matches(Dialect::Files)), (as_directory, as_file), "{pattern}");
        }
    }
}
