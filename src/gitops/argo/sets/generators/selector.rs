//! Label selectors, over labels or parameters that may not be known.

use crate::gitops::argo::sets::expander::{Expander, Result};
use crate::gitops::template::value::{Entries, Value};
use crate::render::{Fields, RenderError, Word};

pub struct Selector(Vec<Requirement>);

struct Requirement {
    key: Value,
    /// Empty if any value will do.
    values: Vec<Value>,
    is_negated: bool,
}

impl Requirement {
    fn holds(&self, labels: &Value) -> Option<bool> {
        let Some(found) = labels.get(self.key.as_str()?) else { return Some(self.is_negated) };
        let is_among = self.values.is_empty() || self.values.contains(&found);
        let is_in_doubt = found.is_unknown() || !is_among && self.values.iter().any(Value::is_unknown);
        (!is_in_doubt).then_some(is_among != self.is_negated)
    }
}

impl Selector {
    pub fn read(expander: &mut Expander<'_>, selector: Fields<'_>) -> Result<Self> {
        let value = |word: &Word| expander.string(word, word.origin);
        let mut requirements = selector.each("matchExpressions", |expression| {
            let (operator, values) = (expression.word("operator")?, expression.words("values")?);
            let problem = match (&*operator, values.is_empty()) {
                ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => {
                    let is_negated = matches!(&*operator, "NotIn" | "DoesNotExist");
                    let (key, values) = (value(&expression.word("key")?), values.iter().map(value).collect());
                    return Ok(Requirement { key, values, is_negated });
                }
                ("In" | "NotIn", true) => "In and NotIn need `values`",
                ("Exists" | "DoesNotExist", false) => "Exists and DoesNotExist take no `values`",
                _ => "`operator` must be In, NotIn, Exists or DoesNotExist",
            };
            Err(RenderError::invalid(operator.origin, problem))
        })?;
        for (key, word) in selector.pairs("matchLabels")? {
            requirements.push(Requirement {
                key: expander.string(&key, word.origin),
                values: vec![value(&word)],
                is_negated: false,
            });
        }
        let selector = Self(requirements);
        expander.budget.steps(selector.size())?;
        for key in selector.0.iter().map(|requirement| &requirement.key) {
            if key.as_str().is_some_and(|key| !is_label_key(key)) {
                return Err(RenderError::invalid(key.mark.origin, "a selector's key must be a valid label name").into());
            }
        }
        Ok(selector)
    }

    /// Kubernetes, which selects the clusters, is strict about values too.
    pub fn check_values(&self) -> Result<()> {
        let is_invalid = |text: &str| !text.is_empty() && (text.contains('/') || !is_label_key(text));
        let mut values = self.0.iter().flat_map(|it| &it.values);
        let Some(value) = values.find(|value| value.as_str().is_some_and(is_invalid)) else { return Ok(()) };
        Err(RenderError::invalid(value.mark.origin, "a cluster selector's value must be a valid label value").into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|requirement| 1 + requirement.values.len()).sum()
    }

    /// The labels that whatever it selects must have.
    pub fn pinned(&self) -> Entries {
        let single = self.0.iter().filter(|it| !it.is_negated && it.values.len() == 1);
        single.filter_map(|it| Some((it.key.as_str()?.into(), it.values.first()?.clone()))).collect()
    }

    /// `None` if that is not known.
    pub fn matches(&self, labels: &Value) -> Option<bool> {
        let verdicts: Vec<_> = self.0.iter().map(|requirement| requirement.holds(labels)).collect();
        if verdicts.contains(&Some(false)) { Some(false) } else { verdicts.iter().all(Option::is_some).then_some(true) }
    }
}

/// A bare key is a selector too.
fn is_label_key(text: &str) -> bool {
    let is_bare = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    is_bare && text.parse::<crate::render::LabelSelector>().is_ok()
}
