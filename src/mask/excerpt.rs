//! Lines of source that are safe to show.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::{Mask, assignments, door, spans};
use crate::source::{File, OnceMap};
use crate::yaml::{FileId, Origin, Text};

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 1;
const MAX_LINE_CHARS: usize = 200;

/// Quotes each line once, however many findings it has. Make it when the mask is complete.
pub struct Excerpts<'a> {
    mask: &'a Mask,
    secrets: OnceMap<FileId, Arc<[Range<usize>]>>,
    lines: OnceMap<(FileId, usize), Option<String>>,
}

impl<'a> Excerpts<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { mask, secrets: OnceMap::default(), lines: OnceMap::default() }
    }

    /// The number of the first line, and the lines around `line` with every secret value hidden.
    pub fn around(&self, file: &File, line: usize) -> (usize, Vec<String>) {
        let first = line.saturating_sub(LINES_BEFORE).max(1);
        let shown = |number| self.lines.get_or_init(&(file.id, number), || self.whole_line(file, number).map(clipped));
        (first, (first..=line + LINES_AFTER).map_while(shown).collect())
    }

    /// With every secret value hidden.
    pub fn whole_line(&self, file: &File, number: usize) -> Option<String> {
        Some(self.without(file.line(number)?, parts_of_line(file.text(), file.line_span(number)?, &self.secrets(file))))
    }

    /// The parts of a line that are secret by their place.
    pub fn secrets_of_line<'f>(&self, file: &'f File, number: usize) -> Vec<&'f str> {
        let Some(line) = file.line_span(number) else { return Vec::new() };
        let parts = parts_of_line(file.text(), line.clone(), &self.secrets(file));
        parts.into_iter().map(|part| &file.text()[line.clone()][part]).collect()
    }

    /// A line without these parts, or any known value.
    pub fn without(&self, text: &str, mut hidden: Vec<Range<usize>>) -> String {
        hidden.extend(self.mask.read().occurrences(text));
        hidden.extend(assignments::secrets(text));
        // A comment after an encoded value often spells it out.
        let end = hidden.iter().map(|part| part.end).max();
        let comment = end.and_then(|end| Some(end + text[end..].split('#').next()?.trim_end().len()));
        door::without(&text[..comment.unwrap_or(text.len())], hidden).into_owned()
    }

    /// In order, and apart from each other.
    fn secrets(&self, file: &File) -> Arc<[Range<usize>]> {
        self.secrets.get_or_init(&file.id, || {
            let mut spans = spans::secret_spans(file, &self.mask.rules);
            let (known, next_file) = (self.mask.read(), Origin::whole_file(FileId(file.id.0 + 1)));
            if known.is_encrypted(file.origin()) {
                spans.push(0..file.text().len());
            }
            let pieces = known.pieces.range((file.origin(), Text::default())..(next_file, Text::default()));
            for origin in pieces.map(|(origin, _)| origin).collect::<BTreeSet<_>>() {
                let start = origin.start as usize;
                let written = file.text().get(start..origin.end as usize).unwrap_or_default();
                spans.extend(known.pieces_in(*origin, written).into_iter().map(|at| start + at.start..start + at.end));
            }
            for origin in known.origins.range(file.origin()..next_file) {
                let is_whole = origin.is_whole_file();
                spans.push(if is_whole { 0..file.text().len() } else { origin.start as usize..origin.end as usize });
            }
            super::parts::merged(spans).into()
        })
    }
}

/// Where the secrets are in a line, counted from its start. Its indentation stays.
fn parts_of_line(text: &str, line: Range<usize>, secrets: &[Range<usize>]) -> Vec<Range<usize>> {
    let content_start = line.end - text[line.clone()].trim_start().len();
    let first = secrets.partition_point(|secret| secret.end <= content_start);
    let mut parts = Vec::new();
    for secret in secrets[first..].iter().take_while(|secret| secret.start < line.end) {
        let start = text.floor_char_boundary(secret.start.max(content_start));
        let end = text.ceil_char_boundary(secret.end.min(line.end));
        if start < end {
            parts.push(start - line.start..end - line.start);
        }
    }
    parts
}

fn clipped(mut line: String) -> String {
    if let Some((end, _)) = line.char_indices().nth(MAX_LINE_CHARS) {
        line.replace_range(end.., "…");
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mask::tests::configured;
    use crate::source::Files;

    fn shown(name: &str, text: &str) -> String {
        let (mask, file) = (configured(), Files::default().add(name.to_owned(), text.into()));
        let own_line = |line: usize| {
            let (first, lines) = Excerpts::new(&mask).around(&file, line);
            lines[line - first].clone() + "\n"
        };
        (1..=text.lines().count()).map(own_line).collect()
    }

    #[test]
    fn no_way_of_writing_a_secret_shows_it() {
        for text in [
            "kind: Secret\ndata:\n  a: eA== # hunter2\n  # a: hunter2\n  b: |\n    hunter2\n    hunter2: x\n",
            "kind: List\nitems:\n- {kind: Secret, data: {a: hunter2, b: 'hunter2'}}\n",
            "x: &p hunter2\nkind: Secret\nstringData: {a: *p}\n",
            "secretGenerator:\n- literals:\n  - a=hunter2\n  - \"b=hunter2\"\n  - hunter2==\n",
            "metadata:\n  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      {hunter2}\n",
            "patches:\n- target: {kind: Secret}\n  patch: |\n    - {op: add, path: /data/a, value: hunter2}\n",
            "patches:\n- target: {kind: Secret}\n  patch: |\n    kind: ConfigMap\n    data: {a: hunter2}\n",
            "patches:\n- target: {kind: Secret}\n  patch: |\n    a: [hunter2\n",
            "patches:\n- patch: \"kind: Secret\\nstringData:\\n  a: hunter2\"\n",
            "patchesStrategicMerge:\n- |\n  kind: Secret\n  data:\n    a: hunter2\n",
            "- op: replace\n  path: /stringData/a\n  value: hunter2\n",
            "- op: replace\n  path: /spec\n  value: {password: hunter2}\n",
            "helmCharts:\n- valuesInline:\n    auth: {password: hunter2}\n",
            "resources:\n- https://me:hunter2@git.example/a?ref=v1&token=hunter2\n",
            "secretgenerators:\n- name: a\n  litrals: [a=hunter2]\n",
            "files:\n- a=hunter2\n- b: hunter2\n",
            "spec:\n  postBuild:\n\tsubstitute:\n      A: hunter2\n",
            "generator:\n- literals: [a=hunter2]\n",
            "kind: secret\nstringdata:\n  a: hunter2\n",
            "kind: Database\nspec:\n  password: hunter2\n",
            "kind: Secret\nstringData:\n  a: \"hunter2\n  b: |\n    hunter2: x\n\t- hunter2\n",
        ] {
            assert!(!shown("a.yaml", text).contains("hunter2"), "{}", shown("a.yaml", text));
        }
        assert_eq!(shown("db.env", "A=hunter2\n"), "***\n");
    }

    #[test]
    fn all_else_stays() {
        assert_eq!(
            shown("a.yaml", "kind: Secret\ndata:\n  a: x\ntype: t\n"),
            "kind: Secret\ndata:\n  a: ***\ntype: t\n"
        );
        assert_eq!(shown("a.yaml", "secretGenerator:\n- literals: [a=x]\n"), "secretGenerator:\n- literals: [a=***]\n");
        for text in ["kind: ConfigMap\ndata:\n  a: x # why\n", "kind: Pod\nspec: [unclosed\n"] {
            assert_eq!(shown("a.yaml", text), text);
        }
    }

    #[test]
    fn concealed_spans_are_hidden_and_long_lines_clipped() {
        let (mask, file) =
            (Mask::default(), Files::default().add("a.yaml".into(), format!("a: x\nb: {}", "é".repeat(300)).into()));
        mask.conceal(Origin::new(file.id, 3..4));
        let (first, lines) = Excerpts::new(&mask).around(&file, 2);
        assert_eq!((first, lines[0].as_str(), lines[1].chars().count()), (1, "a: ***", MAX_LINE_CHARS + 1));
    }
}
