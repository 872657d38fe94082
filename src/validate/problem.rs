//! A reason why an apply would fail.

use super::Action;
use crate::yaml::Path;

#[derive(Clone, Debug)]
pub struct ApplyProblem {
    /// `Invalid`, `Recreate` or `Conflict`.
    pub action: Action,
    pub kind: ProblemKind,
    /// Empty if it is about the whole resource.
    pub path: Path,
    /// It follows the path, as in "is required". It quotes no value that could be secret.
    pub message: String,
    pub help: Option<String>,
    pub correction: Option<Correction>,
    pub doubt: Option<Doubt>,
    /// A release after those that patchlint knows may accept it.
    pub may_be_new: bool,
    /// The baseline has the same fault, with the same value.
    pub is_old: bool,
    /// The server finds it only in a real apply.
    pub escapes_dry_run: bool,
}

/// The sorts of problem that are treated apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    UnknownField,
    /// A value of another type than its field's, which no tool is going to fill in.
    WrongType,
    /// The cluster has no such kind in this API version.
    Unserved,
    /// A string, list or map is longer than a CRD allows.
    TooLong,
    /// The field excludes another beside it, which has a problem of its own, as `emptyDir` does `hostPath`.
    Exclusive,
    /// The controller stops at it, whatever the server would say.
    Objection,
    /// The server takes it, though it is likely a mistake, or with a doubt, most servers do. It decides no action.
    Advice,
    /// Any other refusal by the server.
    Refusal,
}

/// Why the apply might succeed after all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    AlreadyThere,
    ModeUnknown,
    /// A reason that is only ever shown.
    Because(String),
}

impl<T: Into<String>> From<T> for Doubt {
    fn from(reason: T) -> Self {
        Self::Because(reason.into())
    }
}

impl Doubt {
    pub fn reason(&self) -> &str {
        match self {
            Self::AlreadyThere => "the baseline has the same fault, and is taken to have been applied",
            Self::ModeUnknown => "large CRDs are mostly applied server-side, and nothing says how this one is",
            Self::Because(reason) => reason,
        }
    }
}

/// What the author evidently meant to write at a problem's path.
#[derive(Clone, Debug)]
pub enum Correction {
    Key(String),
    Quoted,
    Unquoted,
}

impl Correction {
    /// Whether `text` means without quotes what it seems to. YAML reads `010` as 8, and `1e3` as 1000.
    pub fn may_unquote(text: &str) -> bool {
        let is_boolean = ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
        let digits = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
        let is_decimal = whole.parse::<u64>().is_ok_and(|number| number.to_string() == whole)
            && fraction.bytes().all(|byte| byte.is_ascii_digit());
        is_boolean || is_decimal
    }
}

impl ApplyProblem {
    pub fn new(action: Action, path: Path, message: impl Into<String>) -> Self {
        Self {
            action,
            kind: ProblemKind::Refusal,
            path,
            message: message.into(),
            help: None,
            correction: None,
            doubt: None,
            may_be_new: false,
            is_old: false,
            escapes_dry_run: false,
        }
    }

    pub fn invalid(path: Path, message: impl Into<String>) -> Self {
        Self::new(Action::Invalid, path, message)
    }

    pub fn advice(path: Path, message: impl Into<String>) -> Self {
        Self::invalid(path, message).of_kind(ProblemKind::Advice)
    }

    pub fn unknown_field(path: Path) -> Self {
        Self::invalid(path, "is an unknown field").of_kind(ProblemKind::UnknownField)
    }

    pub fn of_kind(self, kind: ProblemKind) -> Self {
        Self { kind, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn corrected(self, correction: Correction) -> Self {
        let help = match &correction {
            Correction::Key(key) => format!("Did you mean `{key}`?"),
            Correction::Quoted => "Put the value in quotes.".to_owned(),
            Correction::Unquoted => "Remove the quotes.".to_owned(),
        };
        Self { correction: Some(correction), ..self.help(help) }
    }

    pub fn doubted(self, doubt: Option<impl Into<Doubt>>) -> Self {
        Self { doubt: self.doubt.or(doubt.map(Into::into)), ..self }
    }
}

impl std::fmt::Display for ApplyProblem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}{}", self.path, if self.path.0.is_empty() { "" } else { " " }, self.message)
    }
}
