//! Makes sense of what kubectl prints when a dry run fails.

use std::sync::LazyLock;

use regex::Regex;

use super::kubectl::is_missing_kind;

const MAX_CHARS: usize = 500;

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    Invalid(String),
    Immutable(String),
    Conflict(String),
    /// The namespace does not exist. It may be created by the same apply.
    NoNamespace,
    /// The same, of the kind.
    NoKind,
}

const REFUSED: &[&str] = &[
    "is invalid",
    "(Invalid)",
    "(BadRequest)",
    "(Forbidden)",
    "(RequestEntityTooLarge)",
    "denied the request",
    "error validating data",
    "error when applying patch",
    "error when creating patch",
    "error: error when",
    "failed to create typed patch",
    "unable to decode",
    "name may not be empty",
    "cannot use generate name",
    "invalid resource name",
    "metadata.managedFields must be nil",
];
const IMMUTABLE: &[&str] = &[
    "immutable",
    "may not change",
    "cannot change",
    "may not be changed",
    "cannot be changed",
    "updates to",
    "can not be less than",
];

impl Refusal {
    /// The error is a failure that says nothing of the manifest, such as a missing permission.
    pub(super) fn read(complaint: &str, has_secrets: bool) -> Result<Self, String> {
        // kubectl prints the whole patch before the cause.
        let cause = complaint.rsplit_once("for: \"STDIN\": ").map_or(complaint, |(_, cause)| cause);
        let cause = cause.rsplit_once("\nfor: ").map_or(cause, |(_, cause)| cause);
        let cause = cause.rfind("strict decoding error").map_or(cause, |start| &cause[start..]);
        let cause = cause.split("\nPlease review").next().unwrap_or(cause);
        let message = if has_secrets { without_values(cause) } else { one_line(cause) };
        let says = |signs: &[&str]| signs.iter().any(|sign| complaint.contains(sign));
        match complaint {
            _ if is_missing_kind(complaint) => Ok(Self::NoKind),
            _ if says(&["(NotFound)"]) && says(&["namespaces \""]) => Ok(Self::NoNamespace),
            _ if says(&["Apply failed with"]) => Ok(Self::Conflict(message)),
            _ if !says(REFUSED) || says(&["is forbidden: User \""]) => Err(message),
            _ if IMMUTABLE.iter().any(|sign| cause.contains(sign)) => Ok(Self::Immutable(message)),
            _ => Ok(Self::Invalid(message)),
        }
    }
}

fn one_line(text: &str) -> String {
    let mut line = text.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(MAX_CHARS) {
        // Between words, since half a secret would no longer be recognised.
        line.replace_range(line[..end].rfind(' ').unwrap_or(0).., "…");
    }
    line
}

/// A server or a webhook may quote a value in any form, so only field names and classes of error are kept.
fn without_values(text: &str) -> String {
    static FIELD_ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?m)(?:is invalid: |^\* )([\w.\[\]-]+: (?:Invalid value|Required value|Forbidden|Too long|Unsupported value))",
            r"|^Error from server (\(\w+\))"
        ))
        .expect("a constant")
    });
    let found = FIELD_ERROR.captures_iter(text);
    let kept: Vec<&str> = found.filter_map(|parts| Some(parts.get(1).or(parts.get(2))?.as_str())).collect();
    format!("{} (the server's words are withheld, since they may quote a secret)", kept.join("; "))
        .trim_start()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_secret_is_not_quoted() {
        let complaint = "The Secret \"db\" is invalid: data[a]: Invalid value: \"hunter2\": field is immutable";
        let Ok(Refusal::Immutable(message)) = Refusal::read(complaint, true) else { panic!("not immutable") };
        assert!(message.starts_with("data[a]: Invalid value (") && !message.contains("hunter2"));
    }

    #[test]
    fn a_missing_permission_is_no_refusal() {
        let complaint = "Error from server (Forbidden): pods \"a\" is forbidden: User \"ci\" cannot patch resource";
        assert!(Refusal::read(complaint, false).is_err());
        assert!(Refusal::read("Unable to connect to the server", false).is_err());
    }
}
