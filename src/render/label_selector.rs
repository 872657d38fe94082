//! Kubernetes label selectors, as in `tier in (web, api), !canary`.

use crate::yaml::Node;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelSelector(Vec<(String, Test)>);

#[derive(Clone, Debug, PartialEq)]
enum Test {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a valid selector")]
pub struct SelectorError(String);

fn is_name(text: &str) -> bool {
    let inner = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let edge = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63 && text.chars().all(inner) && text.starts_with(edge) && text.ends_with(edge)
}

fn is_key(text: &str) -> bool {
    let is_host_part = |part: &str| {
        part.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
            && !part.is_empty()
            && part.trim_matches('-') == part
    };
    match text.split_once('/') {
        Some((prefix, name)) => prefix.len() <= 253 && prefix.split('.').all(is_host_part) && is_name(name),
        None => is_name(text),
    }
}

fn value(text: &str) -> Option<String> {
    let text = text.trim();
    (text.is_empty() || is_name(text)).then(|| text.to_owned())
}

fn requirement(text: &str) -> Option<(String, Test)> {
    let text = text.trim();
    if let Some(key) = text.strip_prefix('!').map(str::trim) {
        return is_key(key).then(|| (key.to_owned(), Test::Absent));
    }
    let (key, rest) =
        text.split_at(text.find(|c: char| c.is_whitespace() || "=!<>(".contains(c)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let set = |list: &str| {
        list.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').map(value).collect::<Option<Vec<_>>>()
    };
    let number = |digits: &str| value(digits)?.parse().ok();
    let test = if rest.is_empty() {
        Test::Exists
    } else if let Some(other) = rest.strip_prefix("!=") {
        Test::NotIn(vec![value(other)?])
    } else if let Some(wanted) = rest.strip_prefix("==").or(rest.strip_prefix('=')) {
        Test::In(vec![value(wanted)?])
    } else if let Some(list) = rest.strip_prefix("notin") {
        Test::NotIn(set(list)?)
    } else if let Some(list) = rest.strip_prefix("in") {
        Test::In(set(list)?)
    } else if let Some(bound) = rest.strip_prefix('>') {
        Test::Above(number(bound)?)
    } else {
        Test::Below(number(rest.strip_prefix('<')?)?)
    };
    is_key(key).then(|| (key.to_owned(), test))
}

impl std::str::FromStr for LabelSelector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<Self, SelectorError> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let requirements = text.split(|c| {
            in_set = c == '(' || in_set && c != ')';
            c == ',' && !in_set
        });
        requirements.map(requirement).collect::<Option<_>>().map(Self).ok_or_else(|| SelectorError(text.to_owned()))
    }
}

impl LabelSelector {
    /// `labels` is the map of labels, if there is one.
    pub fn matches(&self, labels: Option<&Node>) -> bool {
        self.0.iter().all(|(key, test)| {
            let found =
                labels.and_then(|labels| labels.get(key)).map(|value| value.as_scalar().map_or("", |s| &s.text));
            let among = |values: &[String]| found.is_some_and(|found| values.iter().any(|value| value == found));
            let number = || found?.parse::<i64>().ok();
            match test {
                Test::Exists => found.is_some(),
                Test::Absent => found.is_none(),
                Test::In(values) => among(values),
                Test::NotIn(values) => !among(values),
                Test::Above(bound) => number().is_some_and(|number| number > *bound),
                Test::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_operator() {
        let labels = crate::yaml::node("{tier: web, rank: '3'}");
        let holds = |text: &str| text.parse::<LabelSelector>().map(|selector| selector.matches(Some(&labels))).ok();
        for text in ["", "tier=web", "tier == web,rank>2", "tier in (api, web),!canary", "zone!=a", "zone notin (a)"] {
            assert_eq!(holds(text), Some(true), "{text}");
        }
        for text in ["tier=api", "!tier", "rank<3", "zone"] {
            assert_eq!(holds(text), Some(false), "{text}");
        }
        for text in ["tier=a b", "tier in a", "a,,b", "tier=we*"] {
            assert_eq!(holds(text), None, "{text}");
        }
    }
}
