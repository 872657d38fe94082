//! Expands `${VARIABLE}` in a text, with the grammar that Flux has. That is near a shell's, and not the same.

mod operators;

use operators::Operator;

const MAX_DEPTH: usize = 50;
const MAX_LENGTH: usize = 16 << 20;

/// No message quotes the text, which may be secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("no variable's name follows `${{`")]
    NoName,
    #[error("`}}` is missing, or what follows the variable's name is no operator that Flux has")]
    Unclosed,
    #[error("an operator lacks its argument")]
    NoArgument,
    #[error("a substring has a negative length, or splits a character")]
    BadSubstring,
    #[error("a variable has no value and no default, which this Flux refuses")]
    Undefined,
    #[error("expressions are nested more than {MAX_DEPTH} deep, or give more than 16 MiB")]
    TooLarge,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    pub problem: Problem,
    /// Where the outermost expression starts.
    pub offset: usize,
}

/// `lookup` gives `None` for a variable whose value cannot be known. Its expression then stays as written.
/// A variable that `is_refused` may be used only with a default.
pub fn expand<'v>(
    text: &str,
    lookup: &mut dyn FnMut(&str) -> Option<&'v str>,
    is_refused: &dyn Fn(&str) -> bool,
) -> Result<String, Fault> {
    let mut reader = Reader { rest: text, lookup, is_refused, depth: 0 };
    let mut expanded = String::new();
    while let Some(dollar) = reader.rest.find('$') {
        expanded.push_str(reader.take(dollar));
        let offset = text.len() - reader.rest.len();
        if reader.rest.starts_with("${") {
            expanded.push_str(&reader.expression().map_err(|problem| Fault { problem, offset })?.text);
        } else {
            expanded.push_str(reader.take(1));
            reader.eat("$");
        }
        if expanded.len() > text.len() + MAX_LENGTH {
            return Err(Fault { problem: Problem::TooLarge, offset });
        }
    }
    Ok(expanded + reader.rest)
}

/// What an expression or an argument comes to.
struct Value {
    text: String,
    /// Otherwise `text` still holds an expression.
    is_known: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Escapes {
    /// `$$`, `\/` and `\\` stand for their second character.
    Heeded,
    Literal,
}

struct Reader<'a, 'v> {
    rest: &'a str,
    lookup: &'a mut dyn FnMut(&str) -> Option<&'v str>,
    is_refused: &'a dyn Fn(&str) -> bool,
    depth: usize,
}

impl<'a> Reader<'a, '_> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).inspect(|rest| self.rest = rest).is_some()
    }

    /// Reads from `${` to its `}`.
    fn expression(&mut self) -> Result<Value, Problem> {
        if self.depth == MAX_DEPTH {
            return Err(Problem::TooLarge);
        }
        let start = self.rest;
        self.eat("${");
        let asks_for_length = self.eat("#");
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_');
        if name.is_empty() {
            return Err(Problem::NoName);
        }
        let value = (self.lookup)(name);
        let operator = if asks_for_length { Operator::Length } else { self.operator() };
        self.depth += 1;
        let arguments = self.arguments(operator)?;
        self.depth -= 1;
        if !self.eat("}") {
            return Err(Problem::Unclosed);
        }
        if operator != Operator::Default && (self.is_refused)(name) {
            return Err(Problem::Undefined);
        }
        let are_known = arguments.iter().all(|argument| argument.is_known);
        let arguments: Vec<String> = arguments.into_iter().map(|argument| argument.text).collect();
        Ok(match value {
            Some("") if operator == Operator::Default => Value { text: arguments.concat(), is_known: are_known },
            Some(value) if are_known || operator == Operator::Default => {
                Value { text: operator.apply(value, &arguments)?, is_known: true }
            }
            _ => Value { text: start[..start.len() - self.rest.len()].to_owned(), is_known: false },
        })
    }

    fn operator(&mut self) -> Operator {
        let written = operators::WRITTEN.iter().find(|(mark, _)| self.eat(mark));
        written.map_or(Operator::None, |(_, operator)| *operator)
    }

    fn arguments(&mut self, operator: Operator) -> Result<Vec<Value>, Problem> {
        let mut arguments = Vec::new();
        match operator {
            Operator::Default => {
                let mut length = 0;
                while !self.rest.is_empty() && !self.rest.starts_with('}') {
                    let piece = self.argument(&['}'], Escapes::Literal)?;
                    length += piece.text.len();
                    arguments.push(piece);
                    if length > MAX_LENGTH {
                        return Err(Problem::TooLarge);
                    }
                }
            }
            Operator::Substring => {
                arguments.push(self.argument(&[':', '}'], Escapes::Literal)?);
                if !self.take_while(|c| c == ':').is_empty() {
                    arguments.push(self.argument(&['}'], Escapes::Literal)?);
                }
            }
            Operator::Trim { .. } => arguments.push(self.argument(&['}'], Escapes::Literal)?),
            Operator::Replace(_) => {
                arguments.push(self.argument(&['/'], Escapes::Heeded)?);
                if self.take_while(|c| c == '/').is_empty() {
                    return Err(Problem::NoArgument);
                }
                if !self.rest.starts_with('}') {
                    arguments.push(self.argument(&['}'], Escapes::Heeded)?);
                }
            }
            Operator::None | Operator::Length | Operator::Case { .. } => {}
        }
        Ok(arguments)
    }

    /// One expression, or the text up to the next one or to one of `ends`.
    fn argument(&mut self, ends: &[char], escapes: Escapes) -> Result<Value, Problem> {
        if self.rest.starts_with("${") {
            return self.expression();
        }
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|c| !ends.contains(c) && !self.rest.starts_with("${")) {
            if escapes == Escapes::Heeded && ["$$", "\\/", "\\\\"].iter().any(|pair| self.rest.starts_with(pair)) {
                self.take(1);
            }
            text.push_str(self.take(next.len_utf8()));
        }
        if text.is_empty() { Err(Problem::NoArgument) } else { Ok(Value { text, is_known: true }) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<String, Problem> {
        let mut lookup = |name: &str| match name {
            "zone" => Some("eu-west-1"),
            "city" => Some("zürich"),
            "back" => Some("-1"),
            "hidden" => None,
            _ => Some(""),
        };
        expand(text, &mut lookup, &|_| false).map_err(|fault| fault.problem)
    }

    #[test]
    fn operators_work_as_in_flux() {
        for (text, expected) in [
            ("$zone $$zone $${zone} $$${zone}$", "$zone $zone ${zone} $eu-west-1$"),
            ("${unset:?a}${unset:+b}${unset=c}${unset:-d${zone:0:2}$$}", "abcdeu$$"),
            ("${zone:={x}}", "eu-west-1}"),
            ("${#city} ${city:1:2} ${zone:${back}} ${zone:x} ${zone:20}", "7 ü 1 eu-west-1 "),
            ("${zone^} ${city^^} ${zone^,}", "Eu-west-1 ZÜRICH eu-west-1"),
            ("${zone#*-} ${zone##*-} ${zone%-*} ${zone%%-*} ${zone#*}", "west-1 1 eu-west eu u-west-1"),
            ("${zone#[d-f]} ${zone#[^e]} ${zone%[0-9]} ${zone#{eu,us}", "u-west-1 eu-west-1 eu-west-1 eu-west-1"),
            (
                "${zone/-/\\/} ${zone//-/} ${zone/#eu/us} ${zone/%1/2} ${zone/#eu/}",
                "eu/west-1 euwest1 us-west-1 eu-west-2 eu-west-1",
            ),
        ] {
            assert_eq!(expanded(text).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn what_depends_on_an_unknown_variable_stays() {
        for text in ["${hidden:=a}", "${#hidden}", "${zone/eu/${hidden}}", "${zone#${unset:=${hidden}}}"] {
            assert_eq!(expanded(text).as_deref(), Ok(text));
        }
        assert_eq!(expanded("${zone:=${hidden}} ${unset:=a${hidden}}").as_deref(), Ok("eu-west-1 a${hidden}"));
    }

    #[test]
    fn what_flux_refuses_is_a_fault() {
        for (text, problem) in [
            ("${{ a }}", Problem::NoName),
            ("${hidden[@]}", Problem::Unclosed),
            ("${zone-a}", Problem::Unclosed),
            ("${zone:=a", Problem::Unclosed),
            ("${zone#a${zone}}", Problem::Unclosed),
            ("${zone//-}", Problem::NoArgument),
            ("${zone%}", Problem::NoArgument),
            ("${zone:1:-1}", Problem::BadSubstring),
            ("${city:2}", Problem::BadSubstring),
        ] {
            assert_eq!(expanded(text), Err(problem), "{text}");
        }
    }

    #[test]
    fn depth_and_growth_are_bounded() {
        let nested = |open: &str, depth| format!("{}a{}", open.repeat(depth), "}".repeat(depth));
        assert_eq!(expanded(&nested("${unset:=", MAX_DEPTH)).as_deref(), Ok("a"));
        assert_eq!(expanded(&nested("${unset:=", 100_000)), Err(Problem::TooLarge));
        assert_eq!(expanded(&nested("${zone//${unset}/", 20)), Err(Problem::TooLarge));
    }
}
