//! What a chart asks of its cluster, which `helm template` cannot answer.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Chart, Charts, FileReads, Release, whole_words};

/// The text between `{{` and `}}`, without comments.
pub fn actions(template: &str) -> impl Iterator<Item = &str> {
    static OPEN: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("{{"));
    static CLOSE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("}}"));
    // `str::split` is several times slower, and a chart may have megabytes of CRDs among its templates.
    let mut starts = OPEN.find_iter(template.as_bytes()).peekable();
    let actions = std::iter::from_fn(move || {
        let rest = &template[starts.next()? + "{{".len()..starts.peek().copied().unwrap_or(template.len())];
        Some(&rest[..CLOSE.find(rest.as_bytes()).unwrap_or(rest.len())])
    });
    actions.map(|action| action.trim_matches(['-', ' ', '\n'])).filter(|action| !action.starts_with("/*"))
}

pub fn calls(template: &str, name: &str) -> bool {
    template.contains(name) && actions(template).any(|action| !whole_words(action, name).is_empty())
}

impl Chart {
    /// The API versions that it names beside a test of `Capabilities`.
    pub fn asked_apis(&self) -> Vec<String> {
        let mut apis = Vec::new();
        for action in self.templates().filter(|text| text.contains("APIVersions")).flat_map(actions) {
            let named = action.split("APIVersions.Has").skip(1).filter_map(|rest| rest.trim_start().strip_prefix('"'));
            apis.extend(named.filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())));
        }
        apis.sort();
        apis.dedup();
        apis
    }

    /// What follows each `APIVersions.Has `, to the end of its action.
    fn api_arguments(&self) -> impl Iterator<Item = &str> {
        self.templates().flat_map(actions).flat_map(|action| action.split("APIVersions.Has ").skip(1))
    }

    /// The groups and versions that it asks about for a kind that it works out, as in `(printf "a.io/v1/%s" $kind)`.
    pub fn asked_versions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.api_arguments().filter_map(|rest| rest.strip_prefix("(printf \"")?.split_once("/%s\"")?.0.split_once('/'))
    }

    /// The values, as dotted paths, that name an API which it asks for.
    pub fn asked_values(&self) -> impl Iterator<Item = &str> {
        self.api_arguments()
            .filter_map(|rest| rest.trim_start_matches('$').strip_prefix(".Values.")?.split([' ', ')']).next())
    }

    /// Whether it prints an object of this API only where a value asks for that too.
    pub fn prints_on_request(&self, api: &str) -> bool {
        let api_version = Vec::from_iter(api.split('/').take(2)).join("/");
        let is_requested = |text: &str| {
            let Some((head, _)) = text.split_once(&format!("\napiVersion: {api_version}")) else { return false };
            head.contains(api) && actions(head).any(|action| action.starts_with("if ") && action.contains("Values."))
        };
        // These tell of the platform, whatever the values say.
        !api.contains("openshift.io") && self.templates().any(is_requested)
    }

    /// Whether a cluster could make it print what it does not print here.
    pub fn asks_cluster(&self) -> bool {
        const QUESTIONS: [&str; 5] = ["lookup", "Capabilities", "IsUpgrade", "IsInstall", "Release.Revision"];
        self.templates().any(|text| QUESTIONS.iter().any(|question| calls(text, question)))
    }

    /// The texts that may shape its objects.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        let reads = FileReads::of_texts(self.texts(), []);
        let all = self.texts().iter().filter(move |(path, _)| reads.includes(path) && !path.ends_with("NOTES.txt"));
        all.map(|(_, text)| text.as_str())
    }
}

impl Charts {
    pub fn stated_apis(&self) -> &[String] {
        &self.options.api_versions
    }

    pub fn is_kube_version_stated(&self, release: &Release) -> bool {
        !release.kube_version.is_empty() || self.options.kube_version.is_some()
    }
}
