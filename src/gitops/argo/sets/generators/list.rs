//! The list generator.

use super::any_row;
use crate::gitops::argo::sets::expander::{Expander, Fault, Result, Row};
use crate::gitops::template::value::{Entries, Holds, Value};
use crate::render::{Cause, Fields};
use crate::yaml::{Entry, Node};

pub fn wrong_type(what: impl Into<String>, wanted: &'static str, node: &Node) -> Fault {
    Cause::WrongType { what: what.into(), wanted, found: node.shape() }.at(node.origin).into()
}

impl Expander<'_> {
    pub(super) fn list(&mut self, settings: Fields<'_>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        if let Some(elements) = settings.get("elements") {
            self.elements(elements, "`elements`", self.go.is_some(), &mut rows)?;
        }
        let yaml = settings.word("elementsYaml")?;
        if self.unknown_texts.contains(&yaml.text) {
            rows.extend(any_row(yaml.origin));
        } else if let Some(elements) = self.read_output(&yaml, yaml.origin, "elementsYaml")? {
            self.elements(&elements.attributed_to(yaml.origin), "`elementsYaml`", true, &mut rows)?;
        }
        Ok(rows)
    }

    /// Each map of a list is a row. Unless they are taken `as_written`, they may hold only strings.
    pub(super) fn elements(&mut self, list: &Node, what: &str, as_written: bool, rows: &mut Vec<Row>) -> Result<()> {
        if !list.is_list() {
            return Err(wrong_type(what, "a list", list));
        }
        for element in list.items() {
            let parameters = match element {
                _ if element.is_null() => Value::map(Entries::new(), Holds::Anything),
                _ if !element.is_map() => return Err(wrong_type(format!("an item of {what}"), "a map", element)),
                _ if as_written => self.value(element)?,
                _ => self.strings_of(element)?,
            };
            self.add(rows, Row { parameters, is_sure: true, origin: element.origin })?;
        }
        Ok(())
    }

    fn strings_of(&mut self, element: &Node) -> Result<Value> {
        let mut entries = Entries::new();
        for entry in element.entries() {
            let (prefix, members) = match entry {
                Entry { key, value, .. } if key == "values" && value.is_map() => ("values.", value.entries()),
                Entry { key, value, .. } if key == "values" => return Err(wrong_type("`values`", "a map", value)),
                _ => ("", std::slice::from_ref(entry)),
            };
            for member in members {
                if member.value.as_str().is_none() {
                    return Err(wrong_type("without goTemplate, an element's value", "a string", &member.value));
                }
                entries.insert(format!("{prefix}{}", member.json_key()).into(), self.value(&member.value)?);
            }
        }
        Ok(Value::map(entries, Holds::Anything))
    }
}
