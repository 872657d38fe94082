//! Finds syntax errors in JSON and YAML that a string holds. Templates and dialects have none.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::text::{Markup, has_bare_markup, markup};
use crate::yaml::{self, FileId};

/// How the names of files start whose readers take a comma after the last element.
const LENIENT_FILES: [&str; 7] =
    ["appsettings", "ocelot", "settings", "tsconfig", "jsconfig", "devcontainer", "renovate"];

pub struct Fault {
    /// The parser's words, which quote nothing.
    pub problem: String,
    /// From 1.
    pub line: usize,
}

impl Fault {
    fn new(error: &dyn std::error::Error, line: usize) -> Self {
        let words = error.to_string();
        Self { problem: words.split(" at line ").next().unwrap_or_default().to_owned(), line }
    }

    fn line_in<'a>(&self, text: &'a str) -> &'a str {
        text.lines().nth(self.line.saturating_sub(1)).unwrap_or_default()
    }
}

/// Whether a line has, outside its strings, what JSON has no use for: a comment, a bare word, a template's signs.
fn is_foreign_to_json(line: &str) -> bool {
    let (mut outside, mut is_in_string, mut chars) = (String::new(), false, line.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' if is_in_string => drop(chars.next()),
            '"' => {
                is_in_string = !is_in_string;
                outside.push(' ');
            }
            '/' | '#' if !is_in_string && (outside.is_empty() || outside.ends_with([' ', '\t', ','])) => return true,
            _ if !is_in_string => outside.push(c),
            _ => {}
        }
    }
    let is_json = |word: &str| word.is_empty() || serde_json::from_str::<IgnoredAny>(word).is_ok();
    // With a quote missing, there is no telling what is outside.
    !is_in_string
        && (outside.contains("{{") || !outside.split(|c: char| c.is_whitespace() || "{}[],:".contains(c)).all(is_json))
}

/// `stem` is the file's name without `.json`. Several values in a row are JSON Lines.
pub fn json_fault(stem: &str, text: &str) -> Option<Fault> {
    let text = text.trim_start_matches('\u{feff}');
    let error = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().find_map(Result::err)?;
    let mut fault = Fault::new(&error, error.line());
    let before: String = text.split_inclusive('\n').take(error.line().saturating_sub(1)).collect();
    let (read, rest) = text.split_at_checked((before.len() + error.column()).saturating_sub(1)).unwrap_or_default();
    if read.trim_end().ends_with(',') && rest.starts_with(['}', ']']) {
        if LENIENT_FILES.iter().any(|name| stem.to_lowercase().starts_with(name)) {
            return None;
        }
        fault.problem = "a comma follows the last element".to_owned();
    }
    // A template may have quotes of its own inside a string.
    let is_template = markup(fault.line_in(text)).is_some_and(|markup| markup == Markup::Template);
    (!is_template && !text.lines().any(is_foreign_to_json)).then_some(fault)
}

pub fn yaml_fault(text: &str) -> Option<Fault> {
    yaml::parse(text, FileId(0)).err()?;
    // Most programs read YAML as libyaml does, which takes some texts that the standard does not.
    let error =
        serde_yaml::Deserializer::from_str(text).find_map(|document| IgnoredAny::deserialize(document).err())?;
    let fault = Fault::new(&error, error.location()?.line());
    // Spring's `@name@`, Symfony's `%name%` and the like are no YAML until they are filled in.
    let has_signs = |line: &str| {
        markup(line).is_some_and(|markup| markup != Markup::Possible)
            || ['@', '%'].iter().any(|sign| line.matches(*sign).count() > 1)
    };
    // What is filled in for a whole line may trip the parser only later.
    let is_slot = |line: &str| {
        let line = line.trim();
        line.starts_with(['$', '%', '@', '<'])
            && !line.starts_with("<<")
            && !line.contains(": ")
            && !line.ends_with(':')
            || line.starts_with("__") && line.ends_with("__")
    };
    (!has_bare_markup(text) && !has_signs(fault.line_in(text)) && !text.lines().any(is_slot)).then_some(fault)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_json_is_found_with_its_line() {
        for (text, line) in [
            ("{\n\"a\": 1\n\"b\": 2\n}", 3),
            ("{\"a\": [1, 2,]}", 1),
            ("{\n\"a\": 1,\n}", 3),
            ("{\"a\": {\"b\": 1}", 1),
            ("{\n\"legend\": \"{{pod}} ${x} http://a\",\n\"a\": 1 \"b\": 2}", 3),
        ] {
            assert_eq!(json_fault("config", text).map(|fault| fault.line), Some(line), "{text}");
        }
        assert!(json_fault("config", "{\n\"a\": \"open,\n\"b\": 1}").is_some());
    }

    #[test]
    fn templates_and_dialects_of_json_pass() {
        for text in [
            "",
            "\u{feff}{}",
            "{\"a\": 1}\n{\"a\": 2}",
            "{\n// it's \"so\n\"a\": 1,\n}",
            "{\"a\": 1 /* so */}",
            "{a: 'b'}",
            "{\"a\": NaN}",
            "{\"a\": ${A}, \"b\": $(B)}",
            "{\"a\": {{ 1 }}}",
            "{\"a\": \"{{ env \"\" }}\"}",
            "{\"a\": <%= a %>}",
            "ENC[AES256_GCM,data:abc]",
        ] {
            assert!(json_fault("config", text).is_none(), "{text}");
        }
        assert!(json_fault("appsettings.Production", "{\"a\": 1,\n}").is_none());
    }

    #[test]
    fn broken_yaml_is_found_with_its_line() {
        for (text, line) in [("a:\n  b: 1\n c: 2\n", 3), ("a: b: c\n", 1), ("s: '{{ $x }}'\nl:\n\t- 1\n", 3)] {
            assert_eq!(yaml_fault(text).map(|fault| fault.line), Some(line), "{text}");
        }
    }

    #[test]
    fn templates_and_dialects_of_yaml_pass() {
        for text in [
            "a: 1\na: 2\n",
            "a: !secret b\n---\nc: !include d.yaml\n",
            "? [a, b]\n: c\n",
            "a: [\n1,\n]\n",
            "{{ if .A }}\na: 1\n{{ end }}\n",
            "{% if a %}\na: 1\n{% endif %}\n",
            "a: 1\n${MORE}\nb: 2\n",
            "a: [${A}]\n",
            "version: @project.version@\n",
            "path: %root%/cache\n",
        ] {
            assert!(yaml_fault(text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_fault_quotes_nothing() {
        let faults = [
            json_fault("a", "{\"hunter2\" \"hunter2\"}"),
            yaml_fault("hunter2: *hunter2\n"),
            yaml_fault("hunter2:\n  a: hunter2: b\n"),
        ];
        for fault in faults {
            assert!(!fault.unwrap().problem.contains("hunter2"));
        }
    }
}
