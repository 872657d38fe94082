//! Runs a template.

use std::rc::Rc;

use super::budget::{Budget, Limit, MAX_TEMPLATE_NESTING};
use super::functions::{self, Call, Refusal};
use super::output::Output;
use super::parse::{Branch, Operand, Pipeline, Statement, Template, Term};
use super::value::{Data, Holds, Mark, Value};
use super::{Result, TemplateError, print};
use crate::yaml::Text;

/// The `missingkey` option.
#[derive(Clone, Copy, PartialEq)]
pub enum MissingKey {
    Invalid,
    Zero,
    Error,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    /// Which way the template goes from here is not known.
    Lost,
}

struct Run<'a> {
    template: &'a Template,
    missing_key: MissingKey,
    budget: &'a mut Budget,
    variables: Vec<(Text, Value)>,
    depth: usize,
    output: Output,
    unfollowed: Option<Text>,
}

/// Also gives the first function whose result could not be worked out.
pub fn execute(
    template: &Template,
    parameters: &Value,
    missing_key: MissingKey,
    budget: &mut Budget,
) -> Result<(Output, Option<Text>)> {
    let variables = vec![("$".into(), parameters.clone())];
    let mut run =
        Run { template, missing_key, budget, variables, depth: 0, output: Output::default(), unfollowed: None };
    if run.block(&template.body, parameters)? == Flow::Lost {
        run.write(&Value::unknown("unknown"))?;
    }
    Ok((run.output, run.unfollowed))
}

fn misuse(word: &str, problem: impl Into<String>) -> TemplateError {
    TemplateError::Call(word.into(), problem.into())
}

impl Run<'_> {
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_TEMPLATE_NESTING {
            return Err(Limit::Nesting.into());
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn write(&mut self, value: &Value) -> Result<()> {
        self.budget.bytes(value.weight())?;
        let text = if value.is_nil() { "<no value>".to_owned() } else { print(value) };
        Ok(self.output.push_value(&text, value, self.budget)?)
    }

    fn block(&mut self, statements: &[Statement], dot: &Value) -> Result<Flow> {
        self.nested(|run| {
            for statement in statements {
                let declared = run.variables.len();
                let flow = run.statement(statement, dot)?;
                if !matches!(statement, Statement::Action(_)) {
                    run.variables.truncate(declared);
                }
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn statement(&mut self, statement: &Statement, dot: &Value) -> Result<Flow> {
        self.budget.steps(1)?;
        match statement {
            Statement::Text(text) => self.output.push(text, self.budget)?,
            Statement::Action(pipeline) => {
                let value = self.pipeline(pipeline, dot)?;
                if pipeline.variables.is_empty() {
                    self.write(&value)?;
                }
            }
            Statement::Choice(branches, otherwise) => {
                for Branch { is_with, test, body } in branches {
                    let value = self.pipeline(test, dot)?;
                    match value.truth() {
                        Some(true) => return self.block(body, if *is_with { &value } else { dot }),
                        Some(false) => {}
                        None => return Ok(Flow::Lost),
                    }
                }
                return self.block(otherwise, dot);
            }
            Statement::Range(over, body, otherwise) => return self.range(over, body, otherwise, dot),
            Statement::Include(name, argument) => {
                let body = self.template.defined.get(name).ok_or_else(|| misuse("template", "names no `define`"))?;
                let dot = argument.as_ref().map_or(Ok(Data::Missing.into()), |it| self.pipeline(it, dot))?;
                let outer = std::mem::replace(&mut self.variables, vec![("$".into(), dot.clone())]);
                let flow = self.block(body, &dot);
                self.variables = outer;
                return flow;
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn range(&mut self, over: &Pipeline, body: &[Statement], otherwise: &[Statement], dot: &Value) -> Result<Flow> {
        let value = self.pipeline(over, dot)?;
        let int = |number: i64| Value::from(Data::Int(number));
        // A key may have been made from a secret.
        let key_mark = if value.mark.is_secret { value.mark } else { Mark::default() };
        let items: Box<dyn Iterator<Item = (Value, Value)>> = match &value.data {
            _ if value.is_unknown() || value.holds() == Holds::More => return Ok(Flow::Lost),
            Data::List(list) => Box::new((0..).map(int).zip(list.content.iter().cloned())),
            Data::Map(map) => Box::new(
                map.content.iter().map(|(key, item)| (Value::string(key.clone()).marked(key_mark), item.clone())),
            ),
            Data::Int(count) if over.variables.len() < 2 => {
                Box::new((0..*count).map(|number| (int(number), int(number))))
            }
            Data::Missing | Data::Nil => Box::new(std::iter::empty()),
            _ => return Err(misuse("range", format!("cannot go over {}", value.shape()))),
        };
        let (declared, mut is_empty) = (self.variables.len(), true);
        for (key, item) in items {
            is_empty = false;
            self.budget.steps(1)?;
            for (name, value) in over.variables.iter().rev().zip([item.clone(), key]) {
                *self.variable(name)? = value;
            }
            match self.block(body, &item)? {
                Flow::Break => break,
                Flow::Lost => return Ok(Flow::Lost),
                Flow::Next | Flow::Continue => self.variables.truncate(declared),
            }
        }
        if is_empty { self.block(otherwise, dot) } else { Ok(Flow::Next) }
    }

    fn variable(&mut self, name: &Text) -> Result<&mut Value> {
        self.budget.steps(self.variables.len() / 16)?;
        let found = self.variables.iter_mut().rev().find(|(other, _)| other == name);
        found.map(|(_, value)| value).ok_or_else(|| TemplateError::NoVariable(name.clone()))
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Value> {
        let mut piped: Option<Value> = None;
        for command in &pipeline.commands {
            let value = match &command[..] {
                [Operand { term: Term::Function(name), fields }, rest @ ..] if fields.is_empty() => {
                    self.call(name, rest, piped, dot)?
                }
                [Operand { term: Term::Literal(Data::Nil), .. }] => return Err(misuse("nil", "is only an argument")),
                [only] if piped.is_none() => self.operand(only, dot)?,
                _ => return Err(misuse("|", "and arguments are for functions, but a value is given one")),
            };
            piped = Some(if value.is_nil() { Data::Missing.into() } else { value });
        }
        let value = piped.unwrap_or(Data::Missing.into());
        for name in &pipeline.variables {
            if pipeline.assigns {
                *self.variable(name)? = value.clone();
            } else {
                self.variables.push((name.clone(), value.clone()));
            }
        }
        Ok(value)
    }

    fn operand(&mut self, operand: &Operand, dot: &Value) -> Result<Value> {
        self.budget.steps(1 + operand.fields.len())?;
        let mut value = match &operand.term {
            Term::Dot => dot.clone(),
            Term::Variable(name) => self.variable(name)?.clone(),
            Term::Function(name) => self.call(name, &[], None, dot)?,
            Term::Literal(data) => data.clone().into(),
            Term::Group(pipeline) => self.nested(|run| run.pipeline(pipeline, dot))?,
        };
        for name in &operand.fields {
            self.budget.bytes(name.len())?;
            value = match (value.get(name), &value.data, self.missing_key) {
                (Some(found), ..) => found,
                (None, Data::Map(_) | Data::Missing, MissingKey::Error) => {
                    return Err(TemplateError::MissingKey(name.clone()));
                }
                (None, Data::Map(_), MissingKey::Zero) => functions::zero_of(&value),
                (None, Data::Map(_) | Data::Missing, _) => Data::Missing.into(),
                _ => return Err(TemplateError::NoField(name.clone(), value.shape())),
            };
        }
        Ok(value)
    }

    fn call(&mut self, name: &Text, operands: &[Operand], piped: Option<Value>, dot: &Value) -> Result<Value> {
        self.budget.steps(4)?;
        let mut arguments = Vec::new();
        for operand in operands {
            let value = self.operand(operand, dot)?;
            // These two stop at the argument that decides.
            if matches!(name.as_str(), "and" | "or") && value.truth() != Some(name == "and") {
                return Ok(if value.truth().is_some() { value } else { Value::unknown(name) });
            }
            arguments.push(value);
        }
        arguments.extend(piped);
        let holders = if functions::changes_its_map(name) { self.release(arguments.first()) } else { Vec::new() };
        let result = match functions::call(name, Call { arguments, budget: self.budget }) {
            Ok(value) => value,
            Err(Refusal::Limit(limit)) => return Err(limit.into()),
            Err(Refusal::Misuse(problem)) => return Err(misuse(name, problem)),
            Err(Refusal::NotFollowed) => {
                self.unfollowed.get_or_insert_with(|| name.clone());
                Value::unknown(name)
            }
        };
        if functions::changes_its_map(name) && result.is_unknown() {
            // Anything read from here on may have been changed.
            self.output.is_unknown = true;
        }
        for position in holders {
            self.variables[position].1 = result.clone();
        }
        Ok(result)
    }

    /// Empties the variables that hold a map which is about to change, and gives their positions.
    fn release(&mut self, map: Option<&Value>) -> Vec<usize> {
        let mut holders = Vec::new();
        for (position, (_, held)) in self.variables.iter_mut().enumerate() {
            if matches!((&held.data, map.map(|map| &map.data)), (Data::Map(a), Some(Data::Map(b))) if Rc::ptr_eq(a, b))
            {
                *held = Data::Nil.into();
                holders.push(position);
            }
        }
        holders
    }
}
