//! Lines of source that are safe to show.

use std::ops::Range;
use std::sync::PoisonError;

use super::{HIDDEN, Mask, spans};
use crate::source::File;
use crate::yaml::{FileId, Origin};

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 1;
const MAX_LINE_CHARS: usize = 200;

impl Mask {
    /// The number of the first line, and the lines around `line` with every secret value hidden.
    pub fn excerpt(&self, file: &File, line: usize) -> (usize, Vec<String>) {
        let first = line.saturating_sub(LINES_BEFORE).max(1);
        let found = self.spans.get_or_init(&file.id, || spans::secret_spans(file, &self.rules).into());
        let concealed = self.concealed.read().unwrap_or_else(PoisonError::into_inner);
        let told = concealed.range(file.origin()..Origin::whole_file(FileId(file.id.0 + 1))).map(|origin| {
            if origin.is_whole_file() { 0..file.text().len() } else { origin.start as usize..origin.end as usize }
        });
        let secrets: Vec<Range<usize>> = found.iter().cloned().chain(told).collect();
        let lines = (first..=line + LINES_AFTER).map_while(|number| file.line_span(number));
        (first, lines.map(|line| clipped(without(file.text(), line, &secrets))).collect())
    }
}

fn without(text: &str, line: Range<usize>, secrets: &[Range<usize>]) -> String {
    let content_start = line.end - text[line.clone()].trim_start().len();
    let mut hidden: Vec<Range<usize>> = secrets
        .iter()
        .map(|secret| {
            text.floor_char_boundary(secret.start.max(content_start))..text.ceil_char_boundary(secret.end.min(line.end))
        })
        .filter(|part| !part.is_empty())
        .collect();
    hidden.sort_by_key(|part| part.start);
    let (mut shown, mut cursor) = (String::new(), line.start);
    for (position, part) in hidden.iter().enumerate() {
        if position == 0 || part.start > cursor {
            shown.extend([&text[cursor..part.start], HIDDEN]);
        }
        cursor = cursor.max(part.end);
    }
    let rest = &text[cursor..line.end];
    // A comment after an encoded value often spells it out.
    shown + if hidden.is_empty() { rest } else { rest.split('#').next().unwrap_or_default().trim_end() }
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
            let (first, lines) = mask.excerpt(&file, line);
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
        let (first, lines) = mask.excerpt(&file, 2);
        assert_eq!((first, lines[0].as_str(), lines[1].chars().count()), (1, "a: ***", MAX_LINE_CHARS + 1));
    }
}
