//! The forms of Kubernetes' names.

#[derive(Clone, Copy)]
pub(super) enum Format {
    DnsLabel,
    ServiceName,
    DnsSubdomain,
    Host,
    PathSegment,
    QualifiedName,
    LabelValue,
    PortName,
    DataKey,
}

/// Alphanumeric at both ends, with only `inner` besides.
fn is_word(text: &str, is_alphanumeric: fn(char) -> bool, inner: &str) -> bool {
    text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(|c| is_alphanumeric(c) || inner.contains(c))
}

fn is_dns_word(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

impl Format {
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::DnsLabel => text.len() <= 63 && is_dns_word(text),
            Self::ServiceName => Self::DnsLabel.accepts(text) && text.starts_with(char::is_alphabetic),
            Self::DnsSubdomain => text.len() <= 253 && text.split('.').all(is_dns_word),
            Self::Host => {
                Self::DnsSubdomain.accepts(text.strip_prefix("*.").unwrap_or(text))
                    && text.parse::<std::net::IpAddr>().is_err()
            }
            Self::PathSegment => !matches!(text, "." | "..") && !text.contains(['/', '%']),
            Self::QualifiedName => match text.split_once('/') {
                Some((prefix, name)) => Self::DnsSubdomain.accepts(prefix) && Self::LabelValue.accepts(name),
                None => Self::LabelValue.accepts(text),
            },
            Self::LabelValue => text.len() <= 63 && is_word(text, |c| c.is_ascii_alphanumeric(), "-_."),
            Self::PortName => {
                text.len() <= 15 && is_dns_word(text) && text.contains(char::is_alphabetic) && !text.contains("--")
            }
            Self::DataKey => {
                (1..=253).contains(&text.len())
                    && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
                    && text != "."
                    && !text.starts_with("..")
            }
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::DnsLabel => "at most 63 lower-case letters, digits and inner `-`",
            Self::ServiceName => "at most 63 lower-case letters, digits and inner `-`, starting with a letter",
            Self::DnsSubdomain => "at most 253 lower-case letters, digits and inner `-` or `.`",
            Self::Host => "a DNS name in lower case, which may start with `*.`",
            Self::PathSegment => "free of `/` and `%`",
            Self::QualifiedName => "at most 63 letters, digits and inner `-`, `_` or `.`, after an optional `domain/`",
            Self::LabelValue => "at most 63 letters, digits and inner `-`, `_` or `.`",
            Self::PortName => "an unquoted number, or a name of at most 15 lower-case letters, digits and inner `-`",
            Self::DataKey => "made of letters, digits, `-`, `_` and `.`",
        }
    }
}
