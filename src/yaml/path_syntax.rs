//! Reads the places that users write: a path as [`Path`](super::Path) prints it, or a JSON pointer.

use super::Text;

#[derive(Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    Key(&'a str),
    /// What stands between the brackets, as in `0` or `name=app`.
    Element(&'a str),
}

/// The segments of `spec.containers[name=app].env[0]` or `metadata.labels["a.io/b"]`; `None` if it is no path.
pub fn parse_path(mut rest: &str) -> Option<Vec<Segment<'_>>> {
    let mut segments = Vec::new();
    while !rest.is_empty() {
        match rest.strip_prefix('.') {
            Some(after) => rest = after,
            None if segments.is_empty() || rest.starts_with('[') => {}
            None => return None,
        }
        let (segment, after) = if let Some(quoted) = rest.strip_prefix("[\"") {
            quoted.split_once("\"]").map(|(key, after)| (Segment::Key(key), after))?
        } else if let Some(quoted) = rest.strip_prefix("['") {
            quoted.split_once("']").map(|(key, after)| (Segment::Key(key), after))?
        } else if let Some(bracketed) = rest.strip_prefix('[') {
            bracketed.split_once(']').map(|(inside, after)| (Segment::Element(inside), after))?
        } else {
            let (key, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            if key.is_empty() {
                return None;
            }
            (Segment::Key(key), after)
        };
        segments.push(segment);
        rest = after;
    }
    Some(segments)
}

/// The keys and indices of a JSON pointer. As in kustomize, whatever stands before the first `/` is ignored.
pub fn parse_pointer(pointer: &str) -> Vec<Text> {
    let unescape = |token: &str| {
        if token.contains('~') { token.replace("~1", "/").replace("~0", "~").into() } else { token.into() }
    };
    pointer.split('/').skip(1).map(unescape).collect()
}

#[cfg(test)]
mod tests {
    use super::Segment::{Element, Key};
    use super::*;

    #[test]
    fn reads_keys_elements_and_pointers() {
        assert_eq!(
            parse_path(r#".a[n=b].c["d.e]"]['f']"#).unwrap(),
            [Key("a"), Element("n=b"), Key("c"), Key("d.e]"), Key("f")]
        );
        assert_eq!(["a..b", "a[", "a[0]b"].map(parse_path), [None, None, None]);
        assert_eq!(parse_pointer("/a~1b/~01"), ["a/b", "~1"]);
    }
}
