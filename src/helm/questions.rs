//! What a chart asks of its cluster, which `helm template` cannot answer.

use super::{Chart, Charts, Release, whole_words};

/// The text between `{{` and `}}`, without comments.
pub fn actions(template: &str) -> impl Iterator<Item = &str> {
    let actions = template.split("{{").skip(1).map(|rest| rest.split("}}").next().unwrap_or_default());
    actions.map(|action| action.trim_matches(['-', ' ', '\n'])).filter(|action| !action.starts_with("/*"))
}

pub fn calls(template: &str, name: &str) -> bool {
    actions(template).any(|action| !whole_words(action, name).is_empty())
}

impl Chart {
    /// The API versions that it names beside a test of `Capabilities`.
    pub fn asked_apis(&self) -> Vec<String> {
        let mut apis = Vec::new();
        for action in self.texts().iter().flat_map(|(_, text)| actions(text)) {
            let named = action.split("APIVersions.Has").skip(1).filter_map(|rest| rest.trim_start().strip_prefix('"'));
            apis.extend(named.filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())));
        }
        apis.sort();
        apis.dedup();
        apis
    }

    /// Whether a cluster could make it print what it does not print here.
    pub fn asks_cluster(&self) -> bool {
        const QUESTIONS: [&str; 5] = ["lookup", "Capabilities", "IsUpgrade", "IsInstall", "Release.Revision"];
        let mut templates =
            self.texts().iter().filter(|(path, _)| !path.ends_with("NOTES.txt") && !path.ends_with(".md"));
        templates.any(|(_, text)| QUESTIONS.iter().any(|question| calls(text, question)))
    }
}

impl Charts {
    pub fn is_kube_version_stated(&self, release: &Release) -> bool {
        !release.kube_version.is_empty() || self.options.kube_version.is_some()
    }
}
