//! Reads YAML text into documents.

use super::builder::{Builder, Extent};
use super::leniency::Repaired;
use super::{FileId, Input, Node, Origin, shortcut};

pub const MAX_NESTING: usize = 200;
pub const MAX_ALIAS_MIB: usize = 32;

#[derive(Clone, Debug)]
pub struct Document {
    pub root: Node,
    /// It holds a repeated key, a key that is no string, or a scalar that does not survive printing.
    pub irregular: bool,
    /// About how many bytes it prints as.
    pub size: usize,
}

impl Document {
    /// One of the `count` items that this document lists.
    pub fn part(&self, root: Node, count: usize) -> Self {
        Self { root, irregular: self.irregular, size: self.size / count.max(1) }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}")]
pub struct ParseError {
    pub at: Origin,
    pub problem: ParseErrorKind,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ParseErrorKind {
    #[error("invalid YAML: {0}")]
    Syntax(String),
    #[error("the file is not UTF-8 or UTF-16 text")]
    Encoding,
    #[error("a key must be a scalar (is this an unquoted {{{{ template }}}}?)")]
    ComplexKey,
    #[error("invalid YAML: no key stands before this `:`")]
    MissingKey,
    #[error("invalid YAML: a tab must not be used to indent")]
    LeadingTab,
    #[error("`<<` merges a map or a list of maps")]
    BadMerge,
    #[error("an alias refers to a value that contains it, or that is in another document")]
    UnusableAlias,
    #[error("a !!binary value must be base64")]
    NotBase64,
    #[error("nesting limit: the document is more than {MAX_NESTING} levels deep")]
    TooDeep,
    #[error("alias expansion limit: the aliases of this file stand for more than {MAX_ALIAS_MIB} MiB")]
    TooManyAliases,
}

impl ParseError {
    pub fn encoding(at: Origin) -> Self {
        Self { at, problem: ParseErrorKind::Encoding }
    }

    pub fn is_about_encoding(&self) -> bool {
        matches!(self.problem, ParseErrorKind::Encoding)
    }

    pub fn is_about_a_limit(&self) -> bool {
        matches!(self.problem, ParseErrorKind::TooDeep | ParseErrorKind::TooManyAliases)
    }
}

/// Every document of `text` that is not empty.
pub fn parse(text: &str, file: FileId) -> Result<Vec<Document>, ParseError> {
    read(text, &|start, end| Origin::new(file, start..end))
}

/// Parses YAML held in a string of the file whose text is `outer`.
pub fn parse_embedded(holder: &Node, outer: &str) -> Result<Vec<Document>, ParseError> {
    let input = Input::embedded(holder.text(), holder.origin, outer);
    read(input.text, &|start, end| input.origin(start, end))
}

/// Each document takes the shortcut if it can. Any fault is left to the general parser, on the whole text.
pub(super) fn read(text: &str, locate: &impl Fn(usize, usize) -> Origin) -> Result<Vec<Document>, ParseError> {
    let mut documents = Vec::new();
    for part in shortcut::document_spans(text) {
        let locate_in_part = |start, end| locate(part.start + start, part.start + end);
        let own = &text[part.clone()];
        if let Some(document) = shortcut::read(own, &locate_in_part) {
            documents.extend(document);
            continue;
        }
        // The limit on aliases is for the whole file, and a directive belongs to the document after it.
        if own.len() == text.len() || own.starts_with('%') || own.contains("\n%") || has_alias(own) {
            return read_all_generally(text, locate);
        }
        match read_all_generally(own, &locate_in_part) {
            // Where a block scalar at the root ends depends on what follows it.
            Ok(found) if found.iter().all(|document| document.root.as_str().is_none()) => documents.extend(found),
            _ => return read_all_generally(text, locate),
        }
    }
    Ok(documents)
}

fn has_alias(text: &str) -> bool {
    text.contains('&')
        && text.match_indices('*').any(|(at, _)| text[..at].ends_with([' ', '\t', '\n', '\r', '[', '{', ',', ':']))
}

/// Whether both ways of reading give the same, origins and spelling included.
#[cfg(any(test, fuzzing))]
pub fn shortcut_agrees(text: &str) -> bool {
    let locate = |start, end| Origin::new(FileId(0), start..end);
    format!("{:?}", read(text, &locate)) == format!("{:?}", read_all_generally(text, &locate))
}

fn read_all_generally(text: &str, locate: &impl Fn(usize, usize) -> Origin) -> Result<Vec<Document>, ParseError> {
    read_generally(text, locate, Extent::AllDocuments).map(|(documents, _)| documents)
}

/// Also gives the offset at which it stopped. Where the parser is stricter than kustomize's, the text is respelt and
/// read again.
pub(super) fn read_generally(
    text: &str,
    locate: &impl Fn(usize, usize) -> Origin,
    extent: Extent,
) -> Result<(Vec<Document>, usize), ParseError> {
    let mut repaired = Repaired::new(text);
    loop {
        let builder = Builder::new(|start, end| locate(repaired.original(start), repaired.original(end)));
        match builder.run(repaired.text(), extent) {
            Ok((documents, end)) => return Ok((documents, repaired.original(end))),
            Err((ParseError { problem: ParseErrorKind::Syntax(message), .. }, offset))
                if repaired.mend(&message, offset) => {}
            Err((error, _)) => return Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn a_block_scalar_at_the_root_is_read_with_what_follows_it() {
        assert!(shortcut_agrees("\r!\r\r\r\r\r\r\r>\r\r\r\n---\n\n\n\n\n1\n"));
        assert!(shortcut_agrees("!\n>\n\n\n---\n\n1\n"));
    }

    fn source<'a>(text: &'a str, node: &Node) -> &'a str {
        &text[node.origin.start as usize..node.origin.end as usize]
    }

    #[test]
    fn values_keep_their_origin_through_merge_keys() {
        let text = "a: &x {p: 1, q: 2}\nb:\n  <<: *x\n  q: 3\n";
        let root = node(text);
        assert_eq!(root.get("b"), Some(&node("{p: 1, q: 3}")));
        assert_eq!(source(text, root.at(&["b", "p"]).unwrap()), "1");
        assert_eq!(source(text, root.get("b").unwrap()), "b");
    }

    #[test]
    fn embedded_documents_point_into_the_outer_file() {
        let text = "patch: |-\n  spec:\n\n    replicas: 25\nother: 1\n";
        let inner = parse_embedded(node(text).get("patch").unwrap(), text).unwrap();
        assert_eq!(source(text, inner[0].root.at(&["spec", "replicas"]).unwrap()), "25");
    }

    #[test]
    fn the_shortcut_reads_what_the_general_parser_reads() {
        use proptest::prelude::*;
        use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
        let pieces = [
            "a:",
            "b: ",
            "'c': ",
            "- ",
            "-",
            "x",
            "y z",
            "1",
            " ",
            "  ",
            "\n",
            "\n",
            "\n  ",
            "\n  ",
            "\n    ",
            "\n- ",
            "|",
            "|-",
            ">",
            " # c",
            "#",
            "\"",
            "'",
            "\\n",
            "\\",
            "{}",
            "[]",
            "[",
            "]",
            ", ",
            "[a, 'b']",
            "|+",
            "|2-",
            "2024-01-01",
            ":",
            "\n---\n",
            "\t",
            "é",
            "<<: ",
            "k: |\n  t\n",
            "k: \"q\n  r\"\n",
        ];
        let texts = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12)
            .prop_map(|parts| format!("{} {}\n", if parts.len() % 3 == 0 { "-" } else { "k:" }, parts.concat()));
        let config = Config { cases: 20_000, failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        runner
            .run(&texts, |text| if shortcut_agrees(&text) { Ok(()) } else { Err(TestCaseError::fail(text)) })
            .unwrap();
    }

    #[test]
    fn a_colon_needs_a_key() {
        for text in ["a: 1\n:\n", ": a\n", "a:\n  - : b\n", "{: a}", "a: 1 # why?\n: 2\n"] {
            assert!(matches!(parse(text, FileId(0)).unwrap_err().problem, ParseErrorKind::MissingKey), "{text}");
        }
        for text in ["?\n: a\n", "'': a", "~: a", "a: :b"] {
            assert_eq!(node(text).entries().len(), 1, "{text}");
        }
    }

    #[test]
    fn a_tab_may_start_a_line_only_where_kustomize_takes_it() {
        for text in [
            "a: 1\n\t\nb: 2\n",
            "a:\n\t# c\n  b: 2\n",
            "a: '1'\n\t\n",
            "a: '1'\n  \t\nb: 2\n",
            "a:\n  b: 1\n  \t\n  c: 2\n",
            "a:\n  \tb\n",
            "a:\n-\tb\n",
            "a: |\n  \tb\n",
            "a: |\n  b\n \t\nc: 1\n",
            "a: # c\n \t# d\n  b: 1\n",
            "a: b\t# c\n\t# d\n",
        ] {
            assert!(matches!(parse(text, FileId(0)).unwrap_err().problem, ParseErrorKind::LeadingTab), "{text}");
        }
        for text in [
            "{\n\t\n\t\"a\": 1\n}\n",
            "a: [\n\t\n  1]\n",
            "a: 'b\n\t\n  c'\n",
            "a: |\n  b\n  \t\n",
            "a: |2\n  \tb\n",
            "a: b\t# c\n",
            "a:\n- b\n \t\n- c\n",
            "a:\n  # c\n  \t# d\n  b: 1\n",
            "a: b\n  \t# c\n  \t# d\n",
        ] {
            assert_eq!(node(text).entries().len(), 1, "{text}");
        }
    }

    #[test]
    fn a_line_with_a_variable_keeps_its_place_once_it_is_filled_in() {
        let text = "patch: |\n  host: ${domain}\n  replicas: 25\n";
        let filled = Node::string("host: a.example\nreplicas: 25\n", node(text).get("patch").unwrap().origin);
        let inner = parse_embedded(&filled, text).unwrap().remove(0).root;
        assert_eq!(["host", "replicas"].map(|key| source(text, inner.get(key).unwrap())), ["${domain}", "25"]);
    }

    #[test]
    fn an_omitted_value_differs_from_a_spelt_null() {
        let root = node("a:\nb: ~\n");
        let spelling = |key| root.get(key).unwrap().as_scalar().unwrap().text.clone();
        assert_eq!((spelling("a"), spelling("b")), ("".into(), "~".into()));
    }
}
