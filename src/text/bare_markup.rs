//! Finds a template's markup where YAML has no string for it to be a part of.

use super::{Markup, markup};

/// Braces in quotes, in a block scalar or after other words are text that some program reads later.
pub fn has_bare_markup(text: &str) -> bool {
    let mut block_indent = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if block_indent.is_some_and(|outer| indent > outer) {
            continue;
        }
        let content = content.split(" #").next().unwrap_or(content).trim_end();
        let header = content.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '+');
        let opens_block = [": |", ": >", "- |", "- >"].iter().any(|end| header.ends_with(end));
        block_indent = if opens_block { Some(indent) } else { None };
        let entry = content.trim_start_matches("- ").trim_start();
        let value = entry.split_once(": ").filter(|(key, _)| !key.contains(['"', '\''])).map_or("", |(_, value)| value);
        let is_directive = content.starts_with('$') || content.starts_with('%') && !content.starts_with("%YAML");
        if is_directive || [entry, value.trim_start()].into_iter().any(opens_with_markup) {
            return true;
        }
    }
    false
}

fn opens_with_markup(text: &str) -> bool {
    let start = text.trim_start_matches(['$', '[', ' ']);
    start.get(..2).is_some_and(|signs| markup(signs) == Some(Markup::Template))
}

#[cfg(test)]
mod tests {
    use super::has_bare_markup;

    #[test]
    fn only_markup_outside_strings_counts() {
        for text in
            ["a: {{ b }}", "a:\n  - ${{ b }}.yaml", "{%- if a %}", "a: |\n  b\n<% c %>", "$PATCHES", "{{ a }}: b"]
        {
            assert!(has_bare_markup(text), "{text}");
        }
        for text in
            ["a: '{{ b }}'", "a: |\n  {{ b }}\n  $c\nd: e", "a: b {{ c }}", "# {{ a }}", "a: ${B}", "a: {b: {c: d}}"]
        {
            assert!(!has_bare_markup(text), "{text}");
        }
    }
}
