//! YAML trees whose nodes know where they were written.

mod builder;
mod emit;
mod emit_scalar;
mod first_document;
mod input;
mod json;
mod leniency;
mod node;
mod origin;
mod parse;
mod path;
mod path_syntax;
mod reprint;
mod scalar;
mod shortcut;
mod tabs;

pub use builder::parser_options;
pub use emit::{emit, emit_as_kustomize, emit_documents};
pub use first_document::{FirstDocument, is_one_plain_document, parse_first};
pub use input::Input;
pub use json::{from_json, go_json, is_json_longer, to_json, with_go_escapes, with_json_keys};
pub use node::{Entry, Node, Text, Value};
pub use origin::{FileId, Origin};
#[cfg(fuzzing)]
pub use parse::shortcut_agrees;
pub use parse::{Document, MAX_ALIAS_MIB, MAX_NESTING, ParseError, parse, parse_embedded};
pub use path::{Item, Path, Step};
pub use path_syntax::{Segment, parse_path, parse_pointer};
pub use scalar::{Kind, Number, Scalar, Style};

#[cfg(test)]
pub fn node(text: &str) -> Node {
    parse(text, FileId(0)).unwrap().remove(0).root
}
