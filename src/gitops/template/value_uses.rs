//! Which values a Helm template may read, followed through `with`, `range`, variables and `index`.
//! A value that goes anywhere else, as into `toYaml` or `include`, is used whole.

use super::parse::{Operand, Pipeline, Statement, Term, parse};
use super::value::Data;
use super::{Dialect, Result};
use crate::yaml::Text;

/// A value that is handed on through this many choices, as in `or $a $b`, is not followed further.
const MAX_CANDIDATES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum ValueStep {
    Key(Text),
    /// Each element of a list or a map.
    Each,
}

/// From the top of the values.
type Chain = Vec<ValueStep>;

/// The values that an expression may stand for. Empty for anything else.
type Candidates = Vec<Chain>;

#[derive(Default)]
pub struct ValueUses {
    /// Those that are reached or tested.
    pub named: Vec<Chain>,
    /// Those of which anything may be read.
    pub whole: Vec<Chain>,
    /// The strings that mention values, which `tpl` may run or `index` may take for a key.
    pub strings: Vec<Text>,
}

#[derive(Default)]
struct Walker {
    uses: ValueUses,
    variables: Vec<(Text, Candidates)>,
}

impl ValueUses {
    pub fn of(text: &str) -> Result<Self> {
        let (template, mut walker) = (parse(text, Dialect::Helm)?, Walker::default());
        // Whatever value a named template is given, its caller has used whole.
        for body in template.defined.values().chain([&template.body]) {
            walker.block(body, &Vec::new());
        }
        Ok(walker.uses)
    }
}

fn literal_key(operand: &Operand) -> Option<ValueStep> {
    match &operand.term {
        Term::Literal(Data::String(key)) => Some(ValueStep::Key(key.clone())),
        _ => None,
    }
}

impl Walker {
    fn block(&mut self, body: &[Statement], dot: &Candidates) {
        let outer = self.variables.len();
        for statement in body {
            self.statement(statement, dot);
        }
        self.variables.truncate(outer);
    }

    fn statement(&mut self, statement: &Statement, dot: &Candidates) {
        let outer = self.variables.len();
        match statement {
            Statement::Action(pipeline) if !pipeline.variables.is_empty() => drop(self.pipeline(pipeline, dot)),
            Statement::Action(pipeline) | Statement::Include(_, Some(pipeline)) => {
                let value = self.pipeline(pipeline, dot);
                self.uses.whole.extend(value);
            }
            Statement::Choice(branches, otherwise) => {
                for branch in branches {
                    let value = self.pipeline(&branch.test, dot);
                    self.block(&branch.body, if branch.is_with { &value } else { dot });
                }
                self.block(otherwise, dot);
                self.variables.truncate(outer);
            }
            Statement::Range(over, body, otherwise) => {
                let collection = self.commands(over, dot);
                let element = self.below(collection, [ValueStep::Each]);
                if let [key, _] = &over.variables[..] {
                    self.variables.push((key.clone(), Vec::new()));
                }
                self.bind(over, &element);
                self.block(body, &element);
                self.block(otherwise, dot);
                self.variables.truncate(outer);
            }
            Statement::Text(_) | Statement::Include(_, None) | Statement::Break | Statement::Continue => {}
        }
    }

    fn bind(&mut self, pipeline: &Pipeline, value: &Candidates) {
        match pipeline.variables.last() {
            // In a loop, even an earlier line may see what is assigned.
            Some(_) if pipeline.assigns => self.uses.whole.extend(value.iter().cloned()),
            Some(name) => self.variables.push((name.clone(), value.clone())),
            None => {}
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Candidates) -> Candidates {
        let value = self.commands(pipeline, dot);
        self.bind(pipeline, &value);
        value
    }

    fn commands(&mut self, pipeline: &Pipeline, dot: &Candidates) -> Candidates {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(self.command(command, piped, dot));
        }
        piped.unwrap_or_default()
    }

    fn command(&mut self, command: &[Operand], piped: Option<Candidates>, dot: &Candidates) -> Candidates {
        let Some((first, rest)) = command.split_first() else { return Vec::new() };
        let head = self.operand(first, dot);
        let keys: Option<Vec<ValueStep>> = rest.iter().skip(1).map(literal_key).collect();
        let is_piped = piped.is_some();
        let function = match &first.term {
            Term::Function(name) => name.as_str(),
            _ if rest.is_empty() && !is_piped => return head,
            _ => "",
        };
        let mut arguments = self.arguments(function, rest, dot);
        arguments.extend(piped);
        let given = arguments.concat();
        match (function, keys) {
            ("not" | "empty" | "kindIs" | "kindOf" | "typeIs" | "typeOf", _) => Vec::new(),
            ("and" | "or" | "default" | "coalesce" | "required" | "ternary", _) if given.len() <= MAX_CANDIDATES => {
                given
            }
            ("index" | "get", Some(keys)) if !is_piped => self.below(given, keys),
            ("hasKey", Some(keys)) if !is_piped => {
                self.below(given, keys);
                Vec::new()
            }
            _ => {
                self.uses.whole.extend(head.into_iter().chain(given));
                Vec::new()
            }
        }
    }

    /// `dict "Values" .Values` only makes another scope, in which `.Values` is seen as it is anywhere.
    fn arguments(&mut self, function: &str, operands: &[Operand], dot: &Candidates) -> Vec<Candidates> {
        let (mut arguments, mut is_under_values) = (Vec::new(), false);
        for (position, operand) in operands.iter().enumerate() {
            let is_key = function == "dict" && position % 2 == 0 || function == "set" && position == 1;
            if is_key && literal_key(operand) == Some(ValueStep::Key("Values".into())) {
                is_under_values = true;
                continue;
            }
            let mut value = self.operand(operand, dot);
            if std::mem::take(&mut is_under_values) {
                value.retain(|chain| !chain.is_empty());
            }
            arguments.push(value);
        }
        arguments
    }

    fn operand(&mut self, operand: &Operand, dot: &Candidates) -> Candidates {
        let start = match &operand.term {
            Term::Dot => dot.clone(),
            Term::Variable(name) => {
                self.variables.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone()).unwrap_or_default()
            }
            Term::Group(pipeline) => self.pipeline(pipeline, dot),
            Term::Literal(Data::String(text)) if text.contains("Values") => {
                self.uses.strings.push(text.clone());
                Vec::new()
            }
            Term::Literal(_) | Term::Function(_) => Vec::new(),
        };
        let keys = |fields: &[Text]| Vec::from_iter(fields.iter().cloned().map(ValueStep::Key));
        let at_values = operand.fields.iter().position(|field| field == "Values");
        let (before, after) = operand.fields.split_at(at_values.unwrap_or(operand.fields.len()));
        // A subchart's scope stands for the values under its name.
        let reached = match before.iter().position(|field| field == "Subcharts") {
            Some(position) => self.below(vec![Vec::new()], keys(&before[position + 1..])),
            None => self.below(start, keys(before)),
        };
        // Charts hand their top scope around under many names, as in `.context.Values` or `$root.Values`.
        let from_top = match after {
            [] => return reached,
            [_, method, rest @ ..] if method == "AsMap" => rest,
            [_, method, ..] if matches!(method.as_str(), "YAML" | "Table" | "PathValue") => &[],
            [_, rest @ ..] => rest,
        };
        self.uses.whole.extend(reached);
        self.below(vec![Vec::new()], keys(from_top))
    }

    fn below(&mut self, mut value: Candidates, steps: impl AsRef<[ValueStep]>) -> Candidates {
        for chain in &mut value {
            chain.extend_from_slice(steps.as_ref());
            self.uses.named.push(chain.clone());
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole(template: &str) -> String {
        let word = |step: &ValueStep| match step {
            ValueStep::Key(key) => format!(".{key}"),
            ValueStep::Each => ".*".to_owned(),
        };
        let uses = ValueUses::of(template).unwrap();
        Vec::from_iter(uses.whole.iter().map(|chain| String::from_iter(chain.iter().map(word)) + "!")).join(" ")
    }

    #[test]
    fn a_value_is_followed_until_it_is_handed_on() {
        for (template, expected) in [
            ("{{ with .Values.a }}{{ .b }}{{ $.Values.c }}{{ else }}{{ .d }}{{ end }}", ".a.b! .c!"),
            ("{{ with .Values.a }}{{ toYaml . | nindent 2 }}{{ end }}", ".a!"),
            ("{{ with .Values.a }}{{ include \"x\" (dict \"own\" .) }}{{ end }}", ".a!"),
            ("{{ with .Values.a }}{{ template \"x\" . }}{{ end }}", ".a!"),
            ("{{ range .Values.a }}{{ .b }}{{ end }}", ".a.*.b!"),
            ("{{ range $k, $v := .Values.a }}{{ $k }}{{ $v.b }}{{ end }}", ".a.*.b!"),
            ("{{ $v := .Values.a }}{{ if 1 }}{{ $v := .Values.b }}{{ $v.c }}{{ end }}{{ $v.d }}", ".b.c! .a.d!"),
            ("{{ $v := .Values.a }}{{ $v = .Values.b }}{{ $v.c }}", ".b! .a.c!"),
            ("{{ $v := .Values.a | default .Values.b }}{{ $v.c }}", ".b.c! .a.c!"),
            ("{{ $v := merge .Values.a .Values.b }}{{ $v.c }}", ".a! .b!"),
            ("{{ if and .Values.a (not .Values.b) (hasKey .Values.c \"d\") }}{{ end }}", ""),
            ("{{ (index .Values \"a-b\" \"c\").d }}{{ index .Values.e $.Release.Name }}", ".a-b.c.d! .e!"),
            ("{{ \"b\" | get .Values.a }}", ".a!"),
            ("{{ define \"x\" }}{{ .context.Values.a }}{{ .b }}{{ end }}", ".a!"),
            ("{{ include \"x\" .Subcharts.db }}{{ .Values.YAML }}", ".db! !"),
            ("{{ (index .Subcharts \"a-b\").Values.c }}", ".a-b! .c!"),
            ("{{ include \"x\" (dict \"Values\" .Values \"a\" .Values.b) }}", ".b!"),
            ("{{ $_ := set $ \"Values\" .Values.a }}{{ dict \"all\" .Values }}", ".a! !"),
        ] {
            assert_eq!(whole(template), expected, "{template}");
        }
    }
}
