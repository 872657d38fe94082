//! What helm says on failing, without the values that it was given. A chart can quote any of them, and until it
//! renders nobody knows which go into a Secret.

use std::cmp::Reverse;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Release, Subject};
use crate::yaml::{self, Origin};

const MAX_BYTES: usize = 1000;
const MIN_BYTES: usize = 4;
/// From this length on, a match is no chance even inside a longer word.
const TELLING_BYTES: usize = 8;

#[derive(Clone, Debug)]
pub struct Complaint {
    /// On one line, and without values.
    pub text: String,
    pub subject: Subject,
}

impl Complaint {
    pub(super) fn new(said: &str, release: &Release, chart: &str) -> Self {
        Self { text: shown(said, release, chart), subject: Subject::of(said, chart) }
    }
}

/// Where `word` stands in `text` with no letter or digit next to it.
pub fn whole_words(text: &str, word: &str) -> Vec<Range<usize>> {
    let found = text.match_indices(word).map(|(at, _)| at..at + word.len());
    let is_whole = |at: &Range<usize>| {
        !text[..at.start].ends_with(char::is_alphanumeric) && !text[at.end..].starts_with(char::is_alphanumeric)
    };
    found.filter(is_whole).collect()
}

/// On one line. `chart` is the chart's name, with which the paths of its templates start.
fn shown(complaint: &str, release: &Release, chart: &str) -> String {
    let files = release.values.iter().chain(&release.defaults);
    let mut values: Vec<String> = files.flat_map(|file| scalars(&String::from_utf8_lossy(file))).collect();
    values.extend(release.set_files.iter().map(|(_, content)| String::from_utf8_lossy(content).into_owned()));
    for (_, setting) in &release.set {
        let value = setting.split_once('=').map_or(setting.as_str(), |(_, value)| value);
        values.extend([value.to_owned(), value.replace('\\', "")]);
        values.extend(value.split([',', '=', '{', '}']).map(str::to_owned));
    }
    let masked = without_values(complaint, &values, chart);
    let lines = masked.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
    let mut line = lines.collect::<Vec<_>>().join(" ");
    if line.len() > MAX_BYTES {
        // The cause comes last, after the templates that led to it.
        line.replace_range(
            line.floor_char_boundary(MAX_BYTES / 2)..line.floor_char_boundary(line.len() - MAX_BYTES / 2),
            " … ",
        );
    }
    line
}

fn without_values(complaint: &str, values: &[String], chart: &str) -> String {
    let mut forms = Vec::new();
    for value in values.iter().filter(|value| value.len() >= MIN_BYTES) {
        let quoted = serde_json::Value::from(value.as_str()).to_string();
        forms.extend([BASE64_STANDARD.encode(value), quoted[1..quoted.len() - 1].to_owned()]);
        forms.extend(value.lines().map(|line| line.trim().to_owned()));
    }
    forms.retain(|form| form.len() >= MIN_BYTES && !chart.contains(form.as_str()));
    forms.sort_by_key(|form| Reverse(form.len()));
    let mut shown = complaint.to_owned();
    for form in forms {
        let found = match form.len() {
            TELLING_BYTES.. => shown.match_indices(&form).map(|(at, _)| at..at + form.len()).collect(),
            _ => whole_words(&shown, &form),
        };
        for at in found.into_iter().rev() {
            if !is_in_path(&shown, &at) {
                shown.replace_range(at, "***");
            }
        }
    }
    shown
}

/// Whether the match is part of a template's path, or of a key such as `.Values.auth.password`.
fn is_in_path(text: &str, at: &Range<usize>) -> bool {
    let before = text[..at.start].rsplit(|c: char| !c.is_alphanumeric() && !"-_./".contains(c)).next();
    before.is_some_and(|before| before.contains("/templates/") || before.contains(".Values."))
}

/// If the text is no YAML, whatever follows a key on each line.
fn scalars(text: &str) -> Vec<String> {
    let Ok(documents) = yaml::parse(text, Origin::NONE.file) else {
        let value = |line: &str| line.split_once(':').map_or(line, |(_, it)| it).trim_matches([' ', '"', '\'']).into();
        return text.lines().map(value).collect();
    };
    let mut found = Vec::new();
    for document in &documents {
        document.root.walk(&mut |node| {
            if node.is_scalar() && !node.is_null() && node.as_bool().is_none() {
                found.push(node.text().to_owned());
            }
        });
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_go_and_the_place_stays() {
        let values = vec![b"{auth: {password: otter, mode: secret, token: \"a\\\"long\\\"one\"}, name: shop}".to_vec()];
        let said = r#"Error: at (shop/templates/secret.yaml:3): .Values.secret: otter is weak, got "a\"long\"one""#;
        assert_eq!(
            super::shown(said, &super::Release { values, ..Default::default() }, "shop"),
            r#"Error: at (shop/templates/secret.yaml:3): .Values.secret: *** is weak, got "***""#
        );
    }
}
