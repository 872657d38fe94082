//! The variables of a `postBuild`: its own, and those of the ConfigMaps and Secrets under `substituteFrom`.

use std::collections::{BTreeMap, BTreeSet};

use crate::gitops::Needs;
use crate::gitops::deployer::is_kind;
use crate::render::{Fields, RenderError, Result, Word};
use crate::source::Files;
use crate::text::{Markup, decode_base64_text, markup};
use crate::yaml::{Entry, Node, Origin, Text};

pub(super) enum Variable {
    Plain(Word),
    Secret(Word),
    /// It is set, and encrypted.
    Unknown,
}

pub(super) struct Variables {
    pub known: BTreeMap<Text, Variable>,
    /// A source that is not in the repository may set any other.
    pub may_be_more: bool,
    /// Flux leaves the text alone where it finds no variable.
    pub is_surely_any: bool,
}

fn references(kustomization: &Node) -> &[Node] {
    kustomization.items_at(&["spec", "postBuild", "substituteFrom"])
}

fn names(reference: &Node, object: &Node) -> bool {
    object.text_at(&["metadata", "name"]) == reference.text_at(&["name"])
        && is_kind(object, "", reference.text_at(&["kind"]))
}

/// The `kind` of what holds the variables that the configuration gives a cluster.
const DECLARED: &str = "patchlint/variables";

/// What stands among a Kustomization's `given` objects for the sources that are not in the repository.
pub fn declared(variables: &Node) -> Node {
    let entries = vec![Entry::new("kind", Node::string(DECLARED, Origin::NONE)), Entry::new("data", variables.clone())];
    Node::map(entries, Origin::NONE)
}

/// Whether one of its `substituteFrom` is not among `given`.
pub fn lacks_source(kustomization: &Node, given: &[Node]) -> bool {
    references(kustomization).iter().any(|reference| !given.iter().any(|object| names(reference, object)))
}

pub fn needs(kustomization: &Node) -> Option<Needs> {
    let words: Vec<String> = references(kustomization).iter().map(|it| it.text_at(&["name"]).to_owned()).collect();
    (!words.is_empty()).then_some(Needs { words, may_come_from_elsewhere: false })
}

pub fn reads(kustomization: &Node, object: &Node) -> bool {
    references(kustomization).iter().any(|reference| names(reference, object))
        && object.text_at(&["metadata", "namespace"]) == kustomization.text_at(&["metadata", "namespace"])
}

/// Where the values are written.
pub(super) fn files_of(given: &[Node], files: &Files) -> Vec<String> {
    let mut ids = BTreeSet::new();
    for object in given {
        object.walk(&mut |node| {
            if node.origin.is_known() {
                ids.insert(node.origin.file);
            }
        });
    }
    ids.into_iter().filter_map(|id| Some(files.get(id)?.path.clone())).collect()
}

impl Variables {
    /// A later source wins over an earlier one, and `substitute` over all.
    pub fn read(fields: Fields<'_>, given: &[Node]) -> Result<Self> {
        let mut variables = Self { known: BTreeMap::new(), may_be_more: false, is_surely_any: false };
        for reference in fields.get("substituteFrom").map_or(&[][..], Node::items) {
            match given.iter().find(|object| names(reference, object)) {
                Some(object) => variables.add_all_of(object)?,
                None => {
                    if let Some(declared) = given.iter().find(|object| object.text_at(&["kind"]) == DECLARED) {
                        variables.add_all_of(declared)?;
                    }
                    variables.may_be_more = true;
                    variables.is_surely_any |= reference.text_at(&["optional"]) != "true";
                }
            }
        }
        for (name, value) in fields.pairs("substitute")? {
            variables.add(name, value.origin, Variable::Plain(on_one_line(&value, value.origin)))?;
        }
        variables.is_surely_any |= !variables.known.is_empty();
        Ok(variables)
    }

    fn add_all_of(&mut self, object: &Node) -> Result<()> {
        let is_secret = object.text_at(&["kind"]) == "Secret";
        for field in ["data", "stringData"] {
            for entry in object.entries_at(&[field]) {
                let (written, at) = (entry.value.text(), entry.value.origin);
                let text =
                    if is_secret && field == "data" { decode_base64_text(written) } else { Some(written.to_owned()) };
                let is_final = |text: &String| {
                    markup(text) != Some(Markup::Encrypted) && Markup::spanning(text) != Some(Markup::Variable)
                };
                let variable = match text.filter(is_final) {
                    Some(text) if is_secret => Variable::Secret(on_one_line(&text, at)),
                    Some(text) => Variable::Plain(on_one_line(&text, at)),
                    None => Variable::Unknown,
                };
                self.add(entry.key.clone(), at, variable)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: Text, at: Origin, variable: Variable) -> Result<()> {
        if !name.starts_with(|c: char| !c.is_ascii_digit())
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            let problem = format!("Flux refuses the variable `{name}`: use letters, `_`, and digits after the first");
            return Err(RenderError::invalid(at, problem));
        }
        self.known.insert(name, variable);
        Ok(())
    }
}

fn on_one_line(text: &str, origin: Origin) -> Word {
    Word::new(text.replace('\n', ""), origin)
}
