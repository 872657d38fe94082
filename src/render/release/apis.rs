//! The APIs that a chart is told its cluster has.

use crate::helm::{self, Chart, Charts};
use crate::schema::{self, Version};

/// helm knows few of Kubernetes' own APIs by the names that charts ask for. And a value that turns on an object of
/// another API shows that the cluster has that. Returns the APIs that stay unknown.
pub(super) fn add_apis(release: &mut helm::Release, chart: &Chart, charts: &Charts, is_verbatim: bool) -> Vec<String> {
    if !release.api_versions.is_empty() {
        return Vec::new();
    }
    let (stated, mut unknown) = (charts.stated_apis(), Vec::new());
    for api in chart.asked_apis().into_iter().filter(|api| !stated.contains(api)) {
        match schema::is_served(&api, release.cluster_version.unwrap_or(Version::NEWEST)) {
            Some(is_served) => release.api_versions.extend(is_served.then_some(api)),
            None if !is_verbatim && chart.prints_on_request(&api) => release.api_versions.push(api),
            None => unknown.push(api),
        }
    }
    // Such a chart prints the object anyway, in a version that it falls back on and that few clusters still serve.
    for (group, version) in chart.asked_versions().filter(|_| !is_verbatim) {
        if !stated.iter().any(|api| api.split('/').next() == Some(group)) {
            let kinds = schema::catalogued_kinds(group, version).into_iter();
            release.api_versions.extend(kinds.map(|kind| format!("{group}/{version}/{kind}")));
        }
    }
    release.api_versions.extend_from_slice(stated);
    unknown
}
