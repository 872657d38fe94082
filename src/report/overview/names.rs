//! What a person calls an app or a cluster. A target's own name is for programs.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::discover::plain_name;
use crate::report::grouping::{distinct, gather};
use crate::report::{DeployerId, Report};

/// An app, and its cluster if that is known.
pub type Place<'a> = (&'a str, Option<&'a str>);

pub struct Names<'a> {
    places: FxHashMap<&'a str, Vec<Place<'a>>>,
}

/// That of its deployer, or else its folder.
fn app<'a>(target: &'a str, deployer: Option<&'a DeployerId>) -> &'a str {
    match (deployer, target.split_once('#').and_then(|(_, object)| object.rsplit_once(':'))) {
        (Some(deployer), _) => &deployer.name,
        (None, Some((_, name))) => name.split('~').next().unwrap_or(name),
        // After the `#` of a chart stands its environment, which is told as its cluster.
        (None, None) => target.split_once('#').map_or(target, |(chart, _)| chart),
    }
}

pub fn place<'a>(target: &'a str, deployer: &'a Option<DeployerId>, cluster: &'a Option<String>) -> Place<'a> {
    (app(target, deployer.as_ref()), cluster.as_deref().map(plain_name))
}

/// The report as people are told it, with each cluster's title in place of its name.
pub fn with_cluster_titles(report: &Report) -> Cow<'_, Report> {
    if report.cluster_titles.is_empty() {
        return Cow::Borrowed(report);
    }
    let mut told = report.clone();
    let clusters = (told.targets.iter_mut().map(|it| &mut it.cluster))
        .chain(told.changes.iter_mut().map(|it| &mut it.cluster))
        .chain(told.unapplied.iter_mut().map(|it| &mut it.cluster))
        .chain(told.releases.iter_mut().map(|it| &mut it.cluster))
        .chain(told.attention.iter_mut().chain(&mut told.accepted).map(|it| &mut it.cluster));
    for cluster in clusters {
        if let Some(title) = cluster.as_ref().and_then(|name| report.cluster_titles.get(name)) {
            *cluster = if title.is_empty() { None } else { Some(title.clone()) };
        }
    }
    Cow::Owned(told)
}

impl<'a> Names<'a> {
    pub fn of(report: &'a Report) -> Self {
        let present = report.targets.iter().map(|it| (&it.path, &it.deployed_by, &it.cluster));
        let changed = report.changes.iter().map(|it| (&it.target, &it.deployed_by, &it.cluster));
        let all = present.chain(changed).map(|(target, by, cluster)| (target.as_str(), place(target, by, cluster)));
        Self { places: gather(distinct(all).into_iter()).into_iter().collect() }
    }

    pub fn places<'s>(&self, target: &'s str) -> Vec<Place<'s>>
    where
        'a: 's,
    {
        self.places.get(target).cloned().unwrap_or_else(|| vec![(app(target, None), None)])
    }

    /// The apps of these targets, and their known clusters.
    pub fn apps_and_clusters<'s>(&self, targets: &'s [String]) -> [Vec<&'s str>; 2]
    where
        'a: 's,
    {
        let places = Vec::from_iter(targets.iter().flat_map(|target| self.places(target)));
        [distinct(places.iter().map(|place| place.0)), distinct(places.iter().filter_map(|place| place.1))]
    }

    pub fn count_apps(&self) -> usize {
        distinct(self.places.values().flatten().map(|place| place.0)).len()
    }

    /// `words`, with its app in place of each name such as `path#file:name~2`.
    pub fn plain(&self, words: &str) -> String {
        let mut plain = String::new();
        for word in words.split_inclusive(' ') {
            let name = word.trim_end_matches([' ', ',', ':', ';', '.']);
            let app = match self.places.get(name) {
                Some(places) if name.contains('#') => places[0].0,
                _ => name,
            };
            plain.extend([app, &word[name.len()..]]);
        }
        plain
    }
}
