//! Lets miette label lines of several files in one diagnostic.
//!
//! miette takes one source. So the excerpts are laid end to end, and each answers for its own stretch
//! with its own file name and line numbers.

use std::collections::BTreeMap;

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use crate::report::{Excerpt, Location, concise, text};

/// miette's time grows with the square of the labels.
const MAX_QUOTED: usize = 20;

#[derive(Debug)]
pub struct Snippets {
    snippets: Vec<Snippet>,
}

/// Consecutive lines of one file.
#[derive(Debug)]
struct Snippet {
    file: String,
    first_line: usize,
    /// Where it starts among the others.
    offset: usize,
    text: String,
    /// Each label's span, with the line and column that the report gives it.
    labels: Vec<(LabeledSpan, usize, usize)>,
}

impl Snippets {
    /// The snippets, and the locations that they do not show.
    pub fn of(locations: &[Location]) -> (Self, Vec<&Location>) {
        let mut neighbourhoods: Vec<Vec<(&Location, &Excerpt)>> = Vec::new();
        let mut unquoted = Vec::new();
        let (first, rest) = locations.split_at(locations.len().min(MAX_QUOTED));
        for location in first {
            let Some(excerpt) = location.excerpt.as_ref().filter(|excerpt| excerpt.line(location.line).is_some())
            else {
                unquoted.push(location);
                continue;
            };
            let touches = |(other, theirs): &(&Location, &Excerpt)| {
                (&other.file, other.in_base) == (&location.file, location.in_base)
                    && theirs.first_line <= excerpt.first_line + excerpt.lines.len()
                    && excerpt.first_line <= theirs.first_line + theirs.lines.len()
            };
            match neighbourhoods.iter_mut().find(|neighbours| neighbours.iter().any(touches)) {
                Some(neighbours) => neighbours.push((location, excerpt)),
                None => neighbourhoods.push(vec![(location, excerpt)]),
            }
        }
        unquoted.extend(rest);
        let mut snippets: Vec<Snippet> = Vec::new();
        for neighbours in neighbourhoods {
            let offset = snippets.last().map_or(0, |last| last.offset + last.text.len() + 1);
            snippets.push(Snippet::new(&neighbours, offset));
        }
        (Self { snippets }, unquoted)
    }

    pub fn labels(&self) -> impl Iterator<Item = LabeledSpan> {
        self.snippets.iter().flat_map(|snippet| &snippet.labels).map(|(span, ..)| span.clone())
    }
}

impl Snippet {
    fn new(neighbours: &[(&Location, &Excerpt)], offset: usize) -> Self {
        let lines: BTreeMap<usize, &String> =
            neighbours.iter().flat_map(|(_, excerpt)| (excerpt.first_line..).zip(&excerpt.lines)).collect();
        let mut snippet = Self {
            file: text::line(&neighbours[0].0.file).into_owned(),
            first_line: lines.keys().next().copied().unwrap_or(1),
            offset,
            text: String::new(),
            labels: Vec::new(),
        };
        for (number, line) in lines {
            for (location, _) in neighbours.iter().filter(|(location, _)| location.line == number) {
                let (start, length) = labelled_bytes(line, location);
                let side = if location.in_base { concise::IN_BASE } else { "" };
                let label = Some(format!("{}{side}", text::line(&location.label))).filter(|label| !label.is_empty());
                let span = LabeledSpan::new(label, offset + snippet.text.len() + start, length);
                snippet.labels.push((span, location.line, location.column));
            }
            snippet.text.extend([&text::line(line), "\n"]);
        }
        snippet
    }
}

/// The start and length of the labelled text in the line as shown. All of the line, if masking took that text away.
fn labelled_bytes(line: &str, location: &Location) -> (usize, usize) {
    let shown_before = |column: usize| {
        let end = line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(index, _)| index);
        text::line(&line[..end]).len()
    };
    let line_end = shown_before(usize::MAX);
    let start = match shown_before(location.column) {
        start if start < line_end => start,
        _ => line.len() - line.trim_start_matches(' ').len(),
    };
    let end = Some(shown_before(location.end_column)).filter(|end| *end > start).unwrap_or(line_end);
    (start, end - start)
}

impl SourceCode for Snippets {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        // Refusing a span over two snippets keeps miette from joining them.
        let snippet = (self.snippets.iter())
            .find(|it| it.offset <= span.offset() && span.offset() + span.len() <= it.offset + it.text.len())
            .ok_or(MietteError::OutOfBounds)?;
        // miette asks without context when it wants the position for the heading.
        let heading = snippet.labels.iter().find(|(label, ..)| lines_before == 0 && label.offset() == span.offset());
        let (line, column) = heading.map_or((snippet.first_line, 1), |(_, line, column)| (*line, *column));
        Ok(Box::new(MietteSpanContents::new_named(
            snippet.file.clone(),
            snippet.text.as_bytes(),
            (snippet.offset, snippet.text.len()).into(),
            line.saturating_sub(1),
            column.saturating_sub(1),
            snippet.text.lines().count(),
        )))
    }
}
