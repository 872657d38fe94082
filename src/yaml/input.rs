//! YAML text, with the way from an offset in it to a place in a file.

use std::ops::Range;

use super::{FileId, Origin};

pub struct Input<'a> {
    pub text: &'a str,
    /// The file, or the string in it that holds the text.
    whole: Origin,
    /// `None` if the text is the file's own.
    embedded_lines: Option<Vec<EmbeddedLine>>,
}

/// A line of an embedded text, without the spaces around it.
struct EmbeddedLine {
    offset: usize,
    in_file: Option<Range<usize>>,
}

impl<'a> Input<'a> {
    pub fn of_file(text: &'a str, file: FileId) -> Self {
        Self { text, whole: Origin::whole_file(file), embedded_lines: None }
    }

    /// YAML held in a string, such as an inline patch. `outer` is the text of the file that holds the string, and
    /// origins point into it: exactly where the string's lines stand there as they are.
    pub fn embedded(text: &'a str, whole: Origin, outer: &str) -> Self {
        let mut lines = Vec::new();
        let mut offset = 0;
        // One miss ends the search, which keeps it linear.
        let mut cursor = Some(whole.start as usize);
        let outer = outer.get(..whole.end as usize).unwrap_or_default();
        for line in text.split_inclusive('\n') {
            let content = line.trim();
            if !content.is_empty() {
                let in_file = cursor.and_then(|from| find_line(content, outer, from, lines.is_empty()));
                cursor = in_file.as_ref().map(|found| found.end);
                lines.push(EmbeddedLine { offset: offset + line.len() - line.trim_start().len(), in_file });
            }
            offset += line.len();
        }
        Self { text, whole, embedded_lines: Some(lines) }
    }

    /// Whether any of the text stands at its origin.
    pub fn is_found(&self) -> bool {
        self.embedded_lines.as_ref().is_none_or(|lines| lines.iter().any(|line| line.in_file.is_some()))
    }

    pub fn origin(&self, start: usize, end: usize) -> Origin {
        let Some(lines) = &self.embedded_lines else { return Origin::new(self.whole.file, start..end) };
        let place = |offset: usize| {
            let line = lines.get(lines.partition_point(|line| line.offset <= offset).saturating_sub(1))?;
            let in_file = line.in_file.as_ref()?;
            Some(in_file.start + offset.saturating_sub(line.offset).min(in_file.len()))
        };
        match place(start) {
            Some(start) => Origin::new(self.whole.file, start..place(end).unwrap_or(start)),
            // Distinct origins keep values apart in the write log, even where their line is a guess.
            None => Origin { start: (self.whole.start + start as u32).min(self.whole.end), ..self.whole },
        }
    }
}

/// Where `content` stands after `from`. A line such as `host: ${domain}` stands for what it was filled in to.
fn find_line(content: &str, outer: &str, from: usize, is_first: bool) -> Option<Range<usize>> {
    let rest = outer.get(from..)?;
    let gap = rest.len() - rest.trim_start().len();
    if is_first || rest[..gap].contains('\n') {
        let next_line = rest[gap..].lines().next().unwrap_or_default().trim_end();
        if next_line.contains("${") && !next_line.contains(content) {
            return Some(from + gap..from + gap + next_line.len());
        }
    }
    let start = from + rest.find(content)?;
    Some(start..start + content.len())
}
