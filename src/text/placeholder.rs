//! Values that are only there to be overwritten.

use super::{Markup, markup};

/// Longer text is a script or a file, whatever it holds.
const LONGEST: usize = 100;

/// Whole values, in lower case and without separators.
const PHRASES: &str = "changeme changethis changeit replaceme replacethis overrideme overwriteme patchme setme fillme \
    fillmein placeholder tobereplaced tobeoverridden tobepatched tobeset willbereplaced willbeoverridden todo tbd fixme";

/// Whether the whole of `text` asks to be replaced, so surely that a clash over it need not be reported.
pub fn is_placeholder(text: &str) -> bool {
    if text.len() > LONGEST {
        return false;
    }
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-. ".contains(c));
    let between = |open: &str, close: &str| text.strip_prefix(open)?.strip_suffix(close);
    // Not `$(NAME)`, which Kubernetes expands, and so is a value.
    let marks = [("${", "}"), ("{{", "}}"), ("<", ">"), ("__", "__"), ("%", "%"), ("@", "@")];
    if marks.iter().any(|(open, close)| between(open, close).is_some_and(is_name)) {
        return true;
    }
    let is_capitals = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    if is_capitals && between("$", "").or(between("_", "_")).is_some_and(is_name) {
        return true;
    }
    if !is_name(text) {
        return false;
    }
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split(['_', '-', ' ']).filter(|word| !word.is_empty()).collect();
    let joined = words.concat();
    match words[..] {
        ["replace", "with", _, ..] | ["your", _, .., "here"] => true,
        // `placeholder-api` may be a name; `PLACEHOLDER_URL` is not.
        ["placeholder" | "changeme", ..] | [.., "placeholder"] | ["replace" | "change", "me", ..] if is_capitals => {
            true
        }
        _ => super::is_among(&joined, PHRASES) || joined.len() >= 3 && joined.chars().all(|c| c == 'x'),
    }
}

/// A wider test, for a value that a transformer overwrites: someone aimed it at that field, so a hint is enough.
pub fn may_be_placeholder(text: &str) -> bool {
    const STARTS: &str = "placeholder replace change overrid overwrit dummy unset todo tbd xxx kustomize";
    let is_hint = |word: &str| STARTS.split(' ').any(|start| word.starts_with(start));
    text.is_empty()
        || is_placeholder(text)
        // JSON is full of braces, and is a value.
        || markup(text).is_some_and(|kind| kind != Markup::Possible || !text.starts_with('{'))
        || text.contains('_') && !text.contains(char::is_lowercase)
        || text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_value_that_asks_to_be_replaced_is_a_placeholder() {
        let asking = "_FILL_IN_,CHANGE-ME,changeMe,<bucket name>,${ZONE},$ZONE,{{ .zone }},__zone__,TODO,xxxx,\
            REPLACE_WITH_TOKEN,your-domain-here,IMAGE_PLACEHOLDER";
        for text in asking.split(',') {
            assert!(is_placeholder(text), "{text}");
        }
        let meant = ",ROUND_ROBIN,Replace,todo-api,placeholder-api,exchange-metrics,$(POD_IP),${A}-${B},${A:=1},\
            https://${HOST},<b>hi</b>,<path:vault/db#key>,ENC[x],$5,x,__,@daily,50%";
        for text in meant.split(',') {
            assert!(!is_placeholder(text), "{text}");
        }
    }
}
