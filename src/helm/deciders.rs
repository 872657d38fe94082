//! The actions of a chart that decide whether a template fails at some place.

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
            "else" => open_blocks.last_mut().into_iter().for_each(|block| block.push(action.text)),
            "end" => drop(open_blocks.pop()),
            _ => {}
        }
        if let Some(variable) = action.assigned_variable() {
            assignments.push((variable, action.text, open_blocks.concat()));
        }
    }
    deciding.extend(open_blocks.concat());
    for (variable, assignment, conditions) in assignments.into_iter().rev() {
        if deciding.iter().any(|action| !whole_words(action, &format!("${variable}")).is_empty()) {
            deciding.push(assignment);
            deciding.extend(conditions);
        }
    }
    deciding
}

fn all_that_may_decide(template: &str) -> Vec<&str> {
    actions_with_lines(template).into_iter().filter(|action| !action.only_prints()).map(|action| action.text).collect()
}

/// The folder of a subchart has its alias for a name in a complaint, and may be an archive's in the chart.
fn is_same_template(path: &str, named: &str) -> bool {
    let in_own_chart = |path: &str| path.find("templates/").map(|at| (at > 0, path[at..].to_owned()));
    in_own_chart(path) == in_own_chart(named)
}

impl Chart {
    /// Whether a value with this key has a say in a failure at these places.
    pub fn may_fail_by(&self, key: &str, places: &[Place]) -> bool {
        let mut deciding = Vec::new();
        for place in places {
            for (_, template) in self.texts().iter().filter(|(path, _)| is_same_template(path, &place.template)) {
                deciding.extend(match place.line {
                    Some(line) => deciding_at(template, line),
                    None => all_that_may_decide(template),
                });
            }
        }
        // helm does not name the line of a `fail` in a named template.
        let mut helpers: Vec<&str> = self.templates().filter(|text| text.contains("define ")).collect();
        let mut next = 0;
        while let Some(action) = deciding.get(next).copied() {
            next += 1;
            if !whole_words(action, key).is_empty() {
                return true;
            }
            if action.contains("include ") || action.contains("template ") {
                for name in action.split('"').skip(1).step_by(2) {
                    let definition = format!("define \"{name}\"");
                    let defining = helpers.extract_if(.., |text| text.contains(&definition));
                    deciding.extend(defining.flat_map(all_that_may_decide));
                }
            }
        }
        false
    }

    /// Whether it does arithmetic with a value of this key, in which a text counts as 0.
    pub fn computes_with(&self, key: &str) -> bool {
        const FUNCTIONS: [&str; 11] =
            ["int", "int64", "float64", "atoi", "add", "add1", "sub", "mul", "div", "max", "min"];
        let has = |action: &str, word: &str| !whole_words(action, word).is_empty();
        let mut actions = self.templates().filter(|text| text.contains(key)).flat_map(super::actions);
        actions.any(|action| has(action, key) && FUNCTIONS.iter().any(|function| has(action, function)))
    }
}

#[cfg(test)]
mod tests {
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
