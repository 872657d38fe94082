//! A template's tree.

use rustc_hash::FxHashMap;

use super::TemplateError::{self, Syntax};
use super::budget::{Limit, MAX_TEMPLATE_NESTING, MAX_VARIABLES};
use super::tokens::{Piece, Pieces, Token};
use super::value::Data;
use super::{Dialect, Result};
use crate::yaml::Text;

pub struct Template {
    pub(super) body: Vec<Statement>,
    pub(super) defined: FxHashMap<Text, Vec<Statement>>,
}

pub(super) enum Statement {
    Text(String),
    Action(Pipeline),
    /// An `if` or a `with`, each with those that `else` chains to it, and the last `else`.
    Choice(Vec<Branch>, Vec<Statement>),
    Range(Pipeline, Vec<Statement>, Vec<Statement>),
    Include(Text, Option<Pipeline>),
    Break,
    Continue,
}

pub(super) struct Branch {
    pub is_with: bool,
    pub test: Pipeline,
    pub body: Vec<Statement>,
}

pub(super) struct Pipeline {
    pub variables: Vec<Text>,
    /// The variables exist already.
    pub assigns: bool,
    pub commands: Vec<Vec<Operand>>,
}

pub(super) struct Operand {
    pub term: Term,
    pub fields: Vec<Text>,
}

pub(super) enum Term {
    Dot,
    Variable(Text),
    Function(Text),
    Literal(Data),
    Group(Pipeline),
}

/// What ends a list of statements.
enum Ending {
    Input,
    End,
    /// With the tokens after the word.
    Else(Vec<Token>),
}

struct Parser<'a> {
    pieces: Pieces<'a>,
    defined: FxHashMap<Text, Vec<Statement>>,
    variables: Vec<Text>,
    in_range: bool,
}

const UNBALANCED: TemplateError = Syntax("each `if`, `with`, `range` or `define` needs one `end`, after any `else`");

pub fn parse(text: &str, dialect: Dialect) -> Result<Template> {
    let mut parser =
        Parser { pieces: Pieces(text, dialect), defined: FxHashMap::default(), variables: Vec::new(), in_range: false };
    match parser.statements(0)? {
        (body, Ending::Input) => Ok(Template { body, defined: parser.defined }),
        _ => Err(UNBALANCED),
    }
}

fn trim(tokens: &[Token]) -> &[Token] {
    if let [Token::Space, rest @ ..] = tokens { rest } else { tokens }
}

fn keyword(tokens: &[Token]) -> (&str, &[Token]) {
    if let [Token::Word(word), rest @ ..] = trim(tokens) { (word, trim(rest)) } else { ("", tokens) }
}

fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_TEMPLATE_NESTING { Ok(depth + 1) } else { Err(Limit::Nesting.into()) }
}

impl Parser<'_> {
    fn statements(&mut self, depth: usize) -> Result<(Vec<Statement>, Ending)> {
        let mut body = Vec::new();
        while let Some(piece) = self.pieces.next()? {
            let tokens = match piece {
                Piece::Text(text) => {
                    body.push(Statement::Text(text.to_owned()));
                    continue;
                }
                Piece::Action(tokens) => tokens,
            };
            match keyword(&tokens) {
                ("end", []) => return Ok((body, Ending::End)),
                ("else", rest) => return Ok((body, Ending::Else(rest.to_vec()))),
                ("break", []) if self.in_range => body.push(Statement::Break),
                ("continue", []) if self.in_range => body.push(Statement::Continue),
                ("end" | "break" | "continue", _) => {
                    return Err(Syntax("an `end`, `break` or `continue` is misplaced"));
                }
                (word @ ("if" | "with"), rest) => body.push(self.choice(word, rest, deeper(depth)?)?),
                ("range", rest) => body.push(self.range(rest, deeper(depth)?)?),
                (word @ ("define" | "block" | "template"), rest) => body.extend(self.named(word, rest, depth)?),
                _ => body.push(Statement::Action(self.whole_pipeline(&tokens, 1, depth)?)),
            }
        }
        Ok((body, Ending::Input))
    }

    fn until_end(&mut self, depth: usize) -> Result<Vec<Statement>> {
        if let (body, Ending::End) = self.statements(depth)? { Ok(body) } else { Err(UNBALANCED) }
    }

    fn choice(&mut self, word: &str, tokens: &[Token], depth: usize) -> Result<Statement> {
        let (declared, mut branches) = (self.variables.len(), Vec::new());
        let mut test = self.whole_pipeline(tokens, 1, depth)?;
        let otherwise = loop {
            let (body, ending) = self.statements(depth)?;
            branches.push(Branch { is_with: word == "with", test, body });
            match ending {
                Ending::End => break Vec::new(),
                Ending::Else(rest) if rest.is_empty() => break self.until_end(depth)?,
                Ending::Else(rest) if keyword(&rest).0 == word => {
                    test = self.whole_pipeline(keyword(&rest).1, 1, depth)?
                }
                _ => return Err(UNBALANCED),
            }
        };
        self.variables.truncate(declared);
        Ok(Statement::Choice(branches, otherwise))
    }

    fn range(&mut self, tokens: &[Token], depth: usize) -> Result<Statement> {
        let declared = self.variables.len();
        let over = self.whole_pipeline(tokens, 2, depth)?;
        let was_in_range = std::mem::replace(&mut self.in_range, true);
        let (body, ending) = self.statements(depth)?;
        self.in_range = was_in_range;
        let otherwise = match ending {
            Ending::End => Vec::new(),
            Ending::Else(rest) if rest.is_empty() => self.until_end(depth)?,
            _ => return Err(UNBALANCED),
        };
        self.variables.truncate(declared);
        Ok(Statement::Range(over, body, otherwise))
    }

    fn named(&mut self, word: &str, tokens: &[Token], depth: usize) -> Result<Option<Statement>> {
        let [Token::Literal(Data::String(name)), rest @ ..] = tokens else {
            return Err(Syntax("a template's name must be a string"));
        };
        let argument = if trim(rest).is_empty() { None } else { Some(self.whole_pipeline(rest, 1, depth)?) };
        if word == "define" && (depth > 0 || argument.is_some()) {
            return Err(Syntax("`define` takes only a name, and stands outside any block"));
        }
        if word != "template" {
            let outer = (std::mem::take(&mut self.variables), std::mem::take(&mut self.in_range));
            let body = self.until_end(deeper(depth)?)?;
            self.defined.insert(name.clone(), body);
            (self.variables, self.in_range) = outer;
        }
        Ok((word != "define").then(|| Statement::Include(name.clone(), argument)))
    }

    fn whole_pipeline(&mut self, mut tokens: &[Token], most_variables: usize, depth: usize) -> Result<Pipeline> {
        let pipeline = self.pipeline(&mut tokens, most_variables, depth)?;
        if tokens.is_empty() { Ok(pipeline) } else { Err(Syntax("a `)` closes nothing")) }
    }

    fn pipeline(&mut self, tokens: &mut &[Token], most_variables: usize, depth: usize) -> Result<Pipeline> {
        let mut pipeline = Pipeline { variables: Vec::new(), assigns: false, commands: Vec::new() };
        while pipeline.variables.len() < most_variables
            && let [Token::Variable(name), rest @ ..] = trim(tokens)
            && let [Token::Sign(sign @ (':' | '=' | ',')), rest @ ..] = trim(rest)
        {
            pipeline.variables.push(name.clone());
            pipeline.assigns = *sign == '=';
            *tokens = rest;
            if *sign != ',' {
                break;
            }
        }
        self.variables.extend(pipeline.variables.iter().cloned());
        if self.variables.len() > MAX_VARIABLES {
            return Err(Limit::Variables.into());
        }
        let mut command = Vec::new();
        loop {
            *tokens = trim(tokens);
            match *tokens {
                [] | [Token::Sign(')'), ..] => break,
                [Token::Sign('|'), rest @ ..] if !command.is_empty() => {
                    pipeline.commands.push(std::mem::take(&mut command));
                    *tokens = rest;
                }
                _ => command.push(self.operand(tokens, depth)?),
            }
        }
        if !command.is_empty() {
            pipeline.commands.push(command);
        }
        if pipeline.commands.is_empty() { Err(Syntax("an action is empty")) } else { Ok(pipeline) }
    }

    fn operand(&mut self, tokens: &mut &[Token], depth: usize) -> Result<Operand> {
        let mut fields = Vec::new();
        let term = match tokens.split_off_first() {
            Some(Token::Dot) => Term::Dot,
            Some(Token::Field(name)) => {
                fields.push(name.clone());
                Term::Dot
            }
            Some(Token::Variable(name)) if name == "$" || self.variables.contains(name) => Term::Variable(name.clone()),
            Some(Token::Variable(name)) => return Err(TemplateError::NoVariable(name.clone())),
            Some(Token::Word(name)) if self.pieces.1.has_function(name) => Term::Function(name.clone()),
            Some(Token::Word(name)) => return Err(TemplateError::NoFunction(name.clone())),
            Some(Token::Literal(data)) => Term::Literal(data.clone()),
            Some(Token::Sign('(')) => {
                let group = self.pipeline(tokens, 1, deeper(depth)?)?;
                tokens.split_off_first().ok_or(Syntax("a `(` is not closed"))?;
                Term::Group(group)
            }
            _ => return Err(Syntax("a sign stands where a value belongs")),
        };
        while let [Token::Field(name), rest @ ..] = *tokens {
            fields.push(name.clone());
            *tokens = rest;
        }
        match tokens {
            [] | [Token::Space | Token::Sign('|' | ')'), ..] => Ok(Operand { term, fields }),
            _ => Err(Syntax("a space, `|` or `)` must follow a value")),
        }
    }
}
