//! What a repository says of the Argo CD that it installs: its version, and the chart repositories that it has names for.

use std::collections::BTreeMap;

use super::clusters::{ROLE_LABEL, is_secret_for, secret_value};
use crate::helm::Range;
use crate::render::split_image;
use crate::yaml::{self, Node};

/// A file that mentions none of these says nothing of its version.
pub const VERSION_WORDS: [&str; 3] = ["/argocd:", "argoproj/argocd", "argo-cd"];
/// Nor does one without these name a repository.
pub const REPOSITORY_WORDS: [&str; 2] = [ROLE_LABEL, "repositories:"];

/// The first release of Argo CD with Helm 4.
const FIRST_WITH_HELM_4: [u64; 2] = [3, 5];
/// The versions of the chart argo-cd that are known to install one with Helm 3, and with Helm 4.
const CHARTS: [(&str, u64); 2] = [("<10.2.0", 3), (">=10.9.2", 4)];

/// The later ones override the earlier, as an image's tag does what a chart would install.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Chart,
    Manifests,
    ImageTag,
}

/// What a document shows of the major version of Argo CD's Helm.
pub fn helm_majors(document: &Node) -> Vec<(Evidence, u64)> {
    let mut found = Vec::new();
    document.walk(&mut |node| {
        for (evidence, major) in [
            (Evidence::ImageTag, image_tag(node).and_then(helm_major_of_release)),
            (Evidence::Manifests, installed_release(node).and_then(helm_major_of_release)),
            (Evidence::Chart, chart_version(node).and_then(helm_major_of_chart)),
        ] {
            found.extend(major.map(|major| (evidence, major)));
        }
    });
    found
}

fn helm_major_of_release(tag: &str) -> Option<u64> {
    let mut numbers = tag.strip_prefix('v')?.split('.').map(str::parse);
    let release = [numbers.next()?.ok()?, numbers.next()?.ok()?];
    Some(if release < FIRST_WITH_HELM_4 { 3 } else { 4 })
}

fn helm_major_of_chart(version: &str) -> Option<u64> {
    let has_it = |range| Range::parse(range).is_ok_and(|range| range.contains(version));
    CHARTS.into_iter().find(|(range, _)| has_it(range)).map(|(_, major)| major)
}

/// In an entry of a kustomization's `images`, or in a chart's values.
fn image_tag(node: &Node) -> Option<&str> {
    let is_image = |key| node.text_at(&[key]).ends_with("argoproj/argocd");
    if is_image("name") {
        return Some(node.get("newTag")?.text());
    }
    if is_image("repository") { Some(node.get("tag")?.text()) } else { None }
}

/// From the repo server's image, or from the URL of Argo CD's own manifests.
fn installed_release(node: &Node) -> Option<&str> {
    if node.text_at(&["name"]).ends_with("repo-server") {
        let (name, tag, _) = split_image(node.get("image")?.text());
        return if name.ends_with("/argocd") { Some(tag) } else { None };
    }
    let (_, rest) = node.text().split_once("argoproj/argo-cd")?;
    if !rest.contains("/manifests/") || rest.contains("/crds") || rest.contains('\n') {
        return None;
    }
    rest.split(['/', '=', '&']).find(|part| helm_major_of_release(part).is_some())
}

/// In an Application, a HelmRelease, an OCIRepository, a kustomization's `helmCharts` or a chart's dependencies.
fn chart_version(node: &Node) -> Option<&str> {
    let is_chart = ["chart", "name"].into_iter().any(|key| node.text_at(&[key]) == "argo-cd")
        || ["url", "repoURL"].into_iter().any(|key| node.text_at(&[key]).ends_with("argo-helm/argo-cd"));
    // A wrapper chart often has the same name, and a version of its own.
    if !is_chart || node.get("apiVersion").is_some() {
        return None;
    }
    Some(node.get("version").or(node.get("targetRevision")).or(node.at(&["ref", "tag"]))?.text())
}

/// Adds the URL of each repository that a Secret, argocd-cm or the values of Argo CD's chart give a name.
pub fn add_repositories(document: &Node, repositories: &mut BTreeMap<String, String>) {
    let mut add = |name: &str, url: &str| {
        if !name.is_empty() && (url.starts_with("https://") || url.starts_with("http://")) {
            repositories.insert(name.to_owned(), url.to_owned());
        }
    };
    if is_secret_for(document, "repository") {
        let [name, url] = ["name", "url"].map(|key| secret_value(document, key).unwrap_or_default());
        add(&name, &url);
    }
    let mut lists = Vec::new();
    document.walk(&mut |node| lists.extend(node.at(&["configs", "repositories"]).cloned()));
    if document.text_at(&["metadata", "name"]) == "argocd-cm" {
        for text in ["repositories", "helm.repositories"].into_iter().filter_map(|key| document.at(&["data", key])) {
            lists.extend(yaml::parse(text.text(), text.origin.file).unwrap_or_default().into_iter().map(|it| it.root));
        }
    }
    for repository in lists.iter().flat_map(Node::children) {
        add(repository.text_at(&["name"]), repository.text_at(&["url"]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn each_way_to_install_it_shows_its_helm() {
        for (document, expected) in [
            ("containers: [{name: argocd-repo-server, image: 'quay.io/argoproj/argocd:v3.4.3'}]", Some(3)),
            ("containers: [{name: login, image: 'quay.io/argoproj/argocd:v3.4.3'}]", None),
            ("images: [{name: quay.io/argoproj/argocd, newTag: v3.10.0}]", Some(4)),
            ("image: {repository: quay.io/argoproj/argocd, tag: v2.14.1}", Some(3)),
            ("resources: ['https://example.com/argoproj/argo-cd/v3.5.0/manifests/install.yaml']", Some(4)),
            ("resources: ['example.com/argoproj/argo-cd//manifests/cluster-install?ref=v3.1.0']", Some(3)),
            ("resources: ['https://example.com/argoproj/argo-cd/stable/manifests/install.yaml']", None),
            ("source: {chart: argo-cd, targetRevision: 9.3.7}", Some(3)),
            (
                "{apiVersion: v2, name: argo-cd, version: 1.0.0, dependencies: [{name: argo-cd, version: 11.0.0}]}",
                Some(4),
            ),
            ("source: {chart: argo-cd, targetRevision: '*'}", None),
        ] {
            let majors = Vec::from_iter(helm_majors(&node(document)).into_iter().map(|(_, major)| major));
            assert_eq!(majors, Vec::from_iter(expected), "{document}");
        }
    }

    #[test]
    fn each_way_to_name_a_repository_is_read() {
        let mut repositories = BTreeMap::new();
        for document in [
            "{apiVersion: v1, kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: repository}},
              data: {name: YQ==}, stringData: {url: 'https://a.example'}}",
            "{metadata: {name: argocd-cm}, data: {repositories: '[{name: b, url: \"https://b.example\"}]'}}",
            "argo-cd: {configs: {repositories: {any: {name: c, url: 'https://c.example'}, git: {url: 'https://d'}}}}",
        ] {
            add_repositories(&node(document), &mut repositories);
        }
        let expected = ["a", "b", "c"].map(|name| (name.to_owned(), format!("https://{name}.example")));
        assert_eq!(repositories, BTreeMap::from(expected));
    }
}
