//! kustomize prints a resource as YAML and reads it again on the way to JSON. Some scalars do not come back the same.

use super::{Kind, Node, Scalar, Style};

/// Go's JSON leaves it unescaped, and its YAML then reads a line break.
const NEXT_LINE: char = '\u{85}';

impl Node {
    pub fn after_printing(&self) -> Self {
        self.changed_by_printing(false).unwrap_or_else(|| self.clone())
    }

    /// A collection's first scalar tells its style, since those that were added later come last.
    fn changed_by_printing(&self, in_flow: bool) -> Option<Self> {
        if let Some(scalar) = self.as_scalar() {
            return Some(Self::scalar(scalar.after_printing(in_flow)?, self.origin));
        }
        let in_flow = in_flow || self.children().find_map(Self::as_scalar).is_some_and(|scalar| scalar.in_flow);
        let mut copy: Option<Self> = None;
        for (position, child) in self.children().enumerate() {
            if let Some(changed) = child.changed_by_printing(in_flow) {
                *copy.get_or_insert_with(|| self.clone()).child_mut(position)? = changed;
            }
        }
        copy
    }
}

impl Scalar {
    /// Whether it may come back changed, or not at all.
    pub fn is_fragile(&self) -> bool {
        self.after_printing(self.in_flow || self.kind == Kind::Timestamp).is_some() || self.printing_fault().is_some()
    }

    /// What it comes back as, if that is something else.
    fn after_printing(&self, in_flow: bool) -> Option<Self> {
        if !self.text.is_ascii() && self.text.contains(NEXT_LINE) {
            return Some(Self::string(with_next_lines_folded(&self.text)).in_style(Style::DoubleQuoted));
        }
        if in_flow {
            let is_quoted = self.kind != Kind::String && (self.text.is_empty() || self.text.contains(':'));
            return is_quoted.then(|| Self::string(self.text.clone()).in_style(Style::SingleQuoted));
        }
        let text = (self.style == Style::Folded).then(|| refolded(&self.text)).flatten()?;
        Some(Self::string(text).in_style(Style::Literal))
    }

    /// Why it does not come back.
    pub fn printing_fault(&self) -> Option<&'static str> {
        let is_control = |c: char| matches!(c, '\u{7f}'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
        if !self.fits_its_tag() {
            Some("this value does not fit the type of its field or tag, so kustomize refuses it")
        } else if self.kind == Kind::Float && self.text.contains(['n', 'N']) {
            Some("JSON has no infinity or NaN")
        } else if self.text.bytes().fold(false, |any, byte| any | (byte >= 0x7f)) && self.text.contains(is_control) {
            Some("kustomize cannot print a control character in this value")
        } else {
            None
        }
    }
}

/// As between quotes, one break reads as a space, all but the first of several stay, and spaces around them go.
fn with_next_lines_folded(text: &str) -> String {
    let (mut folded, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(NEXT_LINE) {
        let after = rest[at..].trim_start_matches([' ', NEXT_LINE]);
        let breaks = rest[at..rest.len() - after.len()].matches(NEXT_LINE).count();
        folded.push_str(rest[..at].trim_end_matches(' '));
        folded.push_str(&if breaks == 1 { " ".to_owned() } else { "\n".repeat(breaks - 1) });
        rest = after;
    }
    folded + rest
}

/// In `>` style, kustomize doubles the break after every unindented line, or after none if the text starts
/// with an indented one. A reader undoes that only between two unindented lines.
fn refolded(text: &str) -> Option<String> {
    let is_quoted_instead = text.ends_with(' ') || text.contains(" \n") || text.contains(|c: char| c > '\u{ffff}');
    if is_quoted_instead || !text.contains('\n') {
        return None;
    }
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let doubles = !is_indented(text.trim_start_matches('\n'));
    let (mut new, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((line, _)) = rest.split_once('\n') {
        let next = rest[line.len()..].trim_start_matches('\n');
        let breaks = rest.len() - line.len() - next.len();
        let count = match (next.is_empty(), is_indented(next), doubles) {
            _ if line.is_empty() || is_indented(line) => breaks,
            (true, _, true) if breaks > 1 => breaks + 1,
            (false, true, true) => breaks + 1,
            (false, false, false) => breaks - 1,
            _ => breaks,
        };
        new.extend([line, &"\n".repeat(count), if count == 0 { " " } else { "" }]);
        rest = next;
    }
    new.push_str(rest);
    (new != text).then_some(new)
}
