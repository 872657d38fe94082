//! A CustomResourceDefinition itself: its names, versions and conversion.

mod extensions;
mod schema;

pub(super) use schema::check as check_schema;

use super::custom::Url;
use super::field::{Field, Problems};
use super::names::Format;
use super::tree::{holds_template, is_default, is_templated, is_true};

const APPROVAL: &str = "api-approved.kubernetes.io";

pub(super) fn check(definition: &Field, problems: &mut Problems) {
    let (spec, name) = (definition.key("spec"), definition.at("metadata.name"));
    problems.require(&spec, &["group", "scope", "names.plural", "names.kind", "versions"]);
    problems.one_of(&spec.key("scope"), &["Namespaced", "Cluster"]);
    let expected = format!("{}.{}", spec.at("names.plural").text(), spec.key("group").text());
    let is_known = !holds_template(spec.key("group").node) && !holds_template(spec.key("names").node);
    problems.refuse_if(is_known && name.text() != expected, &name, "must be spec.names.plural, a dot and spec.group");

    let versions = spec.key("versions");
    let stored = versions.children().filter(|version| is_true(version.node, &["storage"])).count();
    let is_known = versions.children().all(|version| !is_templated(version.key("storage").text()));
    problems.refuse_if(
        versions.is_set() && is_known && stored != 1,
        &versions,
        "must have exactly one version with `storage: true`",
    );
    problems.unique(versions.children().map(|version| version.key("name")));
    versions.children().for_each(|it| version(&it, problems));

    group(definition, problems);
    names(&spec.key("names"), problems);
    conversion(&spec.key("conversion"), problems);
    problems.refuse_if(
        is_true(spec.node, &["preserveUnknownFields"]),
        &spec.key("preserveUnknownFields"),
        "may not be true; set x-kubernetes-preserve-unknown-fields in the schema",
    );
}

fn group(definition: &Field, problems: &mut Problems) {
    let group = definition.at("spec.group");
    problems.format(&group, Format::DnsSubdomain);
    problems.refuse_if(group.is_set() && !group.text().contains('.'), &group, "must have a dot, as a domain has");
    let is_below =
        |domain| group.text().strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    if is_below("k8s.io") || is_below("kubernetes.io") {
        let approval = definition.at("metadata.annotations").key(APPROVAL);
        let is_link = Url::parse(approval.text()).is_some_and(|url| !url.host.is_empty());
        problems.refuse_if(
            !is_link && !approval.text().starts_with("unapproved"),
            &approval,
            "must be a URL or start with `unapproved`, since the group is Kubernetes' own",
        );
    }
}

fn names(names: &Field, problems: &mut Problems) {
    let (kind, list_kind) = (names.key("kind"), names.key("listKind"));
    // A default is made of the kind, and has its faults.
    let is_written = |name: &Field| name.is_set() && !is_templated(kind.text()) && !is_default(name.node);
    let lists = ["shortNames", "categories"].into_iter().flat_map(|key| names.key(key).children());
    for name in [names.key("plural"), names.key("singular")].into_iter().chain(lists).filter(is_written) {
        problems.format(&name, Format::ServiceName);
    }
    for name in [&kind, &list_kind].into_iter().filter(|name| is_written(name)) {
        let message = "must be at most 63 letters, digits and inner `-`, starting with a letter";
        problems.refuse_if(!Format::ServiceName.accepts(&name.text().to_lowercase()), name, message);
    }
    problems.refuse_if(kind.is_set() && kind.text() == list_kind.text(), &list_kind, "must differ from the kind");
}

fn version(version: &Field, problems: &mut Problems) {
    problems.require(version, &["name", "schema.openAPIV3Schema"]);
    problems.format(&version.key("name"), Format::ServiceName);
    let is_current = version.node.get("deprecated").is_none_or(|deprecated| deprecated.as_bool() == Some(false));
    problems.forbid_if(is_current, &version.key("deprecationWarning"), "unless the version is deprecated");

    for column in version.key("additionalPrinterColumns").children() {
        problems.require(&column, &["name", "type", "jsonPath"]);
        problems.one_of(&column.key("type"), &["integer", "number", "string", "boolean", "date"]);
        let formats = ["int32", "int64", "float", "double", "byte", "date", "date-time", "password"];
        problems.one_of(&column.key("format"), &formats);
        starts_with(&column.key("jsonPath"), &["."], problems);
    }
    let scale = version.at("subresources.scale");
    if scale.is_set() {
        problems.require(&scale, &["specReplicasPath", "statusReplicasPath"]);
        starts_with(&scale.key("specReplicasPath"), &[".spec."], problems);
        starts_with(&scale.key("statusReplicasPath"), &[".status."], problems);
        starts_with(&scale.key("labelSelectorPath"), &[".spec.", ".status."], problems);
    }
    let root = version.at("schema.openAPIV3Schema");
    if root.node.is_map() {
        check_schema(&root, version.at("subresources.status").is_set(), problems);
    }
}

fn starts_with(path: &Field, prefixes: &[&str], problems: &mut Problems) {
    if path.is_set() && !prefixes.iter().any(|prefix| path.text().starts_with(prefix)) {
        problems.refuse_if(true, path, format!("must start with `{}`", prefixes.join("` or `")));
    }
}

fn conversion(conversion: &Field, problems: &mut Problems) {
    let (strategy, webhook) = (conversion.key("strategy"), conversion.key("webhook"));
    problems.one_of(&strategy, &["None", "Webhook"]);
    if strategy.text() == "None" {
        for key in ["clientConfig", "conversionReviewVersions"] {
            problems.forbid_if(true, &webhook.key(key), "unless the strategy is Webhook");
        }
    } else if strategy.text() == "Webhook" && !is_templated(webhook.text()) {
        problems.require(&webhook, &["clientConfig", "conversionReviewVersions"]);
        let (client, versions) = (webhook.key("clientConfig"), webhook.key("conversionReviewVersions"));
        let is_understood = |version: Field| matches!(version.text(), "v1" | "v1beta1") || is_templated(version.text());
        problems.refuse_if(
            versions.is_set() && !versions.children().any(is_understood),
            &versions,
            "needs v1 or v1beta1",
        );
        if client.node.is_map() {
            problems.exactly_one(&client, &["url", "service"]);
            starts_with(&client.key("url"), &["https://"], problems);
        }
        if client.key("service").node.is_map() {
            problems.require(&client, &["service.name", "service.namespace"]);
            problems.range(&client.at("service.port"), 1..=65535);
            starts_with(&client.at("service.path"), &["/"], problems);
        }
    }
}
