//! The actions of a chart that decide whether a template fails at some place, and the values that they read.

use rustc_hash::FxHashSet;

use super::subject::Place;
use super::{Chart, whole_words};

struct Action<'a> {
    text: &'a str,
    first_line: usize,
    last_line: usize,
}

impl Action<'_> {
    fn keyword(&self) -> &str {
        self.text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
    }

    /// `$name` in `$name := …`.
    fn assigned_variable(&self) -> Option<&str> {
        let (name, _) = self.text.strip_prefix('$')?.split_once('=')?;
        Some(name.trim_end_matches([':', ' ']))
    }

    /// As `.Values.host | quote` does, which can neither fail nor steer.
    fn only_prints(&self) -> bool {
        let mut words = self.text.split(|c: char| c.is_whitespace() || c == '|').filter(|word| !word.is_empty());
        words.all(|word| word.starts_with(['.', '$']) || matches!(word, "quote" | "squote" | "b64enc"))
    }
}

fn actions_with_lines(template: &str) -> Vec<Action<'_>> {
    let mut found = Vec::new();
    let mut parts = template.split("{{");
    let mut line = 1 + parts.next().unwrap_or_default().matches('\n').count();
    for part in parts {
        let inner = part.split("}}").next().unwrap_or_default();
        let text = inner.trim_matches(|c: char| c == '-' || c.is_whitespace());
        if !text.starts_with("/*") {
            found.push(Action { text, first_line: line, last_line: line + inner.matches('\n').count() });
        }
        line += part.matches('\n').count();
    }
    found
}

/// The actions on a line, the conditions around them, and the assignments that those use.
fn deciding_at(template: &str, line: usize) -> Vec<&str> {
    let actions = actions_with_lines(template);
    let mut open_blocks: Vec<Vec<&str>> = Vec::new();
    let mut assignments = Vec::new();
    let mut deciding = Vec::new();
    for action in actions.iter().take_while(|action| action.first_line <= line) {
        if action.last_line >= line {
            deciding.push(action.text);
            continue;
        }
        match action.keyword() {
            "if" | "with" | "range" | "define" | "block" => open_blocks.push(vec![action.text]),
            "else" => {
                if let Some(block) = open_blocks.last_mut() {
                    block.push(action.text);
                }
            }
            "end" => drop(open_blocks.pop()),
            _ => {}
        }
        if let Some(variable) = action.assigned_variable() {
            assignments.push((variable, action.text, open_blocks.concat()));
        }
    }
    deciding.extend(open_blocks.concat());
    for (variable, assignment, conditions) in assignments.into_iter().rev() {
        // `$_ := set $config "a" 1` is there to change something else.
        if variable == "_" || deciding.iter().any(|action| has_word(action, &format!("${variable}"))) {
            deciding.push(assignment);
            deciding.extend(conditions);
        }
    }
    deciding
}

fn has_word(action: &str, word: &str) -> bool {
    !whole_words(action, word).is_empty()
}

/// An action that has a say in a failure.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decider<'a> {
    action: &'a str,
    /// Whether what it prints has a say too, as in a template that `if include "a" .` tests.
    is_output_used: bool,
}

fn deciders_among<'a>(actions: Vec<Action<'a>>, is_output_used: bool) -> Vec<Decider<'a>> {
    let deciding = actions.into_iter().filter(|action| is_output_used || !action.only_prints());
    deciding.map(|action| Decider { action: action.text, is_output_used }).collect()
}

/// The actions from `define "name"` to the next definition.
fn definition_in<'a>(template: &'a str, name: &str) -> Vec<Action<'a>> {
    let (mut body, mut is_inside) = (Vec::new(), false);
    if !template.contains(name) {
        return body;
    }
    for action in actions_with_lines(template) {
        if action.keyword() == "define" {
            is_inside = action.text.split('"').nth(1) == Some(name);
        } else if is_inside {
            body.push(action);
        }
    }
    body
}

/// `[a, b]` for `$.Values.a.b`, and no keys for all values. A `.host` or `$item.host` adds nothing: it lies below
/// what a `with`, a `range`, an assignment or a caller has read.
fn value_paths(action: &str) -> Vec<Vec<&str>> {
    let mut paths = Vec::new();
    for found in whole_words(action, "Values") {
        if action[..found.start].ends_with(['.', '"']) {
            let mut rest = action[found.end..].split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
            paths.push(rest.next().unwrap_or_default().split('.').filter(|key| !key.is_empty()).collect());
        }
    }
    if has_word(action, "Subcharts") {
        paths.push(Vec::new());
    }
    paths
}

/// Whether it includes a template whose name it works out, as in `include $name .`.
fn includes_computed_name(action: &str) -> bool {
    let mut arguments = whole_words(action, "include").into_iter().map(|found| &action[found.end..]);
    arguments.any(|rest| rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with(['(', '$', '.']))
}

/// The folder of a subchart has its alias for a name in a complaint, and may be an archive's in the chart.
fn is_same_template(path: &str, named: &str) -> bool {
    let in_own_chart = |path: &str| path.find("templates/").map(|at| (at > 0, path[at..].to_owned()));
    in_own_chart(path) == in_own_chart(named)
}

impl Chart {
    /// The paths of the values that have a say in a failure at these places. All that lies below one counts.
    ///
    /// `value_texts` are the release's, which `tpl` may run. With `counts_printed`, a value that is merely printed
    /// has a say in output that is no YAML.
    pub fn deciding_values<'a>(
        &'a self,
        places: &[Place],
        value_texts: &[&'a str],
        counts_printed: bool,
    ) -> Vec<Vec<&'a str>> {
        let mut pending = Vec::new();
        for place in places {
            for (_, template) in self.texts().iter().filter(|(path, _)| is_same_template(path, &place.template)) {
                let Some(line) = place.line else {
                    pending.extend(deciders_among(actions_with_lines(template), counts_printed));
                    continue;
                };
                for action in deciding_at(template, line) {
                    pending.push(Decider { action, is_output_used: false });
                }
            }
        }
        let (mut paths, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(decider) = pending.pop() {
            if !seen.insert(decider) {
                continue;
            }
            paths.extend(value_paths(decider.action));
            // helm does not name the line of a `fail` in a named template.
            let Some(called) = self.actions_called_by(decider.action, value_texts) else { return vec![Vec::new()] };
            let is_printed = ["include ", "template ", "tpl "].iter().any(|call| decider.action.starts_with(call));
            pending.extend(deciders_among(called, decider.is_output_used || !is_printed));
        }
        paths
    }

    /// Those of the templates and texts that an action runs. `None` if it may run any.
    fn actions_called_by<'a>(&'a self, action: &str, value_texts: &[&'a str]) -> Option<Vec<Action<'a>>> {
        let mut called = Vec::new();
        if has_word(action, "include") || has_word(action, "template") {
            let mut names_file = false;
            for name in action.split('"').skip(1).step_by(2) {
                for (path, text) in self.texts().iter().filter(|(path, _)| path.contains("templates/")) {
                    // As in `include (print $.Template.BasePath "/secret.yaml") .`.
                    if name.starts_with('/') && path.ends_with(name) {
                        names_file = true;
                        called.extend(actions_with_lines(text));
                    } else {
                        called.extend(definition_in(text, name));
                    }
                }
            }
            if includes_computed_name(action) && !names_file {
                return None;
            }
        }
        if has_word(action, "tpl") {
            let files = self.texts().iter().filter(|(path, _)| !path.contains("templates/"));
            for text in files.map(|(_, text)| text.as_str()).chain(value_texts.iter().copied()) {
                called.extend(actions_with_lines(text));
            }
        }
        Some(called)
    }

    /// Whether it does arithmetic with a value of this key, in which a text counts as 0.
    pub fn computes_with(&self, key: &str) -> bool {
        const FUNCTIONS: [&str; 11] =
            ["int", "int64", "float64", "atoi", "add", "add1", "sub", "mul", "div", "max", "min"];
        let mut actions = self.templates().filter(|text| text.contains(key)).flat_map(super::actions);
        actions.any(|action| has_word(action, key) && FUNCTIONS.iter().any(|function| has_word(action, function)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_action_reads_the_paths_that_follow_values() {
        for (action, expected) in [
            ("if eq $.Values.a.b_c (.context.Values.d).e", &["a.b_c", "d"][..]),
            ("index .Values \"a-b\"", &[""]),
            ("fail (print \"bad Values in \" .Relase.Name .extraValues.a)", &[]),
        ] {
            assert_eq!(Vec::from_iter(super::value_paths(action).iter().map(|keys| keys.join("."))), expected);
        }
    }

    #[test]
    fn only_what_leads_to_a_line_decides_it() {
        let template = "{{ $n := .Values.count }}{{ $m := .Values.other }}\n{{ if .Values.closed }}{{ end }}\n\
            {{- if .Values.a }}\n{{ .Values.host }}\n{{- else if gt $n 1 }}\n{{ fail \"no\" }}\n{{ end }}{{ .Values.z }}";
        assert_eq!(
            super::deciding_at(template, 6),
            ["fail \"no\"", "if .Values.a", "else if gt $n 1", "$n := .Values.count"]
        );
    }
}
