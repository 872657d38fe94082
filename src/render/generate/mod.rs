//! The generators, and how their results join the resources that are already there.

mod helm;
mod key_values;
pub mod ksops;

use std::sync::Arc;

pub use helm::Chart;
pub use key_values::KeyValues;

use super::build::{Build, Site};
use super::error::{Cause, RenderError, Result};
use super::fields::{Fields, Word};
use super::finish::as_strings;
use super::log::{Author, Role};
use super::provenance::Provenance;
use super::resource::{Form, Resource};
use crate::patch::WriteKind;
use crate::yaml::{Entry, Node, Origin, Path};

#[derive(Clone)]
pub enum Generator {
    KeyValues(Box<KeyValues>),
    Chart(Box<Chart>),
    /// A resource that its configuration spells out.
    Fixed(Node),
}

fn map<const N: usize>(entries: [(&str, Node); N], origin: Origin) -> Node {
    Node::map(entries.into_iter().map(|(key, value)| Entry::new(key, value)).collect(), origin)
}

fn skeleton(kind: &str, name: &Word, namespace: &Word, origin: Origin) -> Node {
    let mut metadata = map([("name", name.node())], origin);
    if !namespace.is_empty() {
        metadata.set("namespace", namespace.node());
    }
    map(
        [("apiVersion", Node::string("v1", origin)), ("kind", Node::string(kind, origin)), ("metadata", metadata)],
        origin,
    )
}

impl Generator {
    /// The service account that GKE's workload identity needs.
    pub fn read_iam_policy(fields: Fields<'_>) -> Result<Self> {
        if fields.text("cloud")? != "gke" {
            return Err(RenderError::invalid(fields.origin, "the only `cloud` is gke"));
        }
        let (service, account) =
            (fields.section_or_empty("kubernetesService")?, fields.section_or_empty("serviceAccount")?);
        let address = format!("{}@{}.iam.gserviceaccount.com", account.text("name")?, account.text("projectId")?);
        let mut node = skeleton("ServiceAccount", &service.word("name")?, &service.word("namespace")?, fields.origin);
        let annotations =
            map([("iam.gke.io/gcp-service-account", Node::string(address, account.origin))], account.origin);
        super::finish::set_or_drop(&mut node, "annotations", annotations);
        Ok(Self::Fixed(node))
    }

    /// The kind of the built-in plugin that kustomize runs for it.
    pub fn plugin(&self) -> &'static str {
        match self {
            Self::KeyValues(generator) if generator.is_secret => "SecretGenerator",
            Self::KeyValues(_) => "ConfigMapGenerator",
            Self::Chart(_) => "HelmChartInflationGenerator",
            Self::Fixed(_) => "IAMPolicyGenerator",
        }
    }

    pub fn run(&self, build: &mut Build<'_>, site: &Site, provenance: Option<Arc<Provenance>>) -> Result<()> {
        let (skips, foreign_reads) = (build.layer.skips.len(), build.layer.foreign_reads.len());
        let (resources, behavior) = match self {
            Self::KeyValues(generator) => (vec![generator.generate(build, site)?], &*generator.behavior),
            Self::Chart(chart) => (chart.inflate(build, site)?, ""),
            Self::Fixed(node) => (vec![Resource::new(node.clone(), build.resources.schema())], ""),
        };
        let shared = build.layer.foreign_reads.len() > foreign_reads;
        for mut resource in resources {
            resource.memory.provenance = provenance.clone();
            resource.is_unsure = build.layer.skips.len() > skips;
            absorb(build, site, resource, behavior, shared)?;
        }
        Ok(())
    }
}

/// `shared` if the generator read a file from outside its kustomization's folder.
fn absorb(build: &mut Build<'_>, site: &Site, new: Resource, behavior: &str, shared: bool) -> Result<()> {
    let (at, updates) = (new.declared_at(), matches!(behavior, "merge" | "replace"));
    let what = || format!("`behavior: {behavior}` for {}", new.id);
    let field = if new.id.kind == "Secret" { "secretGenerator" } else { "configMapGenerator" };
    let role = Role::Generator { field, merges: behavior == "merge" };
    let author = || Arc::new(Author { role, entry: at, body: at, shared });
    if updates {
        build.fragments.regenerate(&new.id.kind, &new.id.name);
    }
    let mut known = build.resources.known_as(&new.id);
    known.retain(|slot| build.resources.get(*slot).is_some_and(|old| !old.is_stand_in));
    let slot = match known.as_slice() {
        [] if updates && !build.layer.partial => return Err(Cause::NoMatch(what()).at(at)),
        // If it updates one that was not read, it is only a part of that.
        [] if updates => {
            let slot = build.resources.add_unchecked(Arc::new(Resource { is_unsure: true, ..new }), at)?;
            build.resources.begin(author(), &site.scope);
            return build.resources.edit(slot, |editor| {
                editor.journal.record(&Path::default(), WriteKind::Replace, at, None, Some(&editor.resource.node));
                Ok(())
            });
        }
        [] => return build.resources.add_unchecked(Arc::new(new), at).map(drop),
        [slot] if updates => *slot,
        [slot] => {
            let first = build.resources.get(*slot).map_or(Origin::NONE, |old| old.declared_at());
            let problem = format!("{} already exists: to change it, set `behavior` to merge or replace", new.id);
            return Err(RenderError::invalid(at, problem).see(first, "first defined here"));
        }
        _ => return Err(Cause::SeveralMatches(what()).at(at)),
    };
    build.resources.begin(author(), &site.scope);
    build.resources.edit(slot, |editor| {
        let old = &mut *editor.resource;
        let node = updated(&old.node, new.node, behavior == "merge");
        editor.journal.record(
            &Path::default(),
            WriteKind::Replace,
            at,
            Some(std::mem::replace(&mut old.node, node.clone())),
            Some(&node),
        );
        old.is_unsure |= new.is_unsure;
        old.is_decrypted |= new.is_decrypted;
        old.memory.needs_hash &= new.memory.needs_hash;
        if behavior == "replace" {
            old.memory.provenance = new.memory.provenance;
        }
        // Even a key that was in quotes is written anew without them.
        old.irregular = true;
        old.form = Form::AsWritten;
        old.twins.clear();
        Ok(())
    })
}

/// The old resource gives its name, namespace, labels and annotations, and in a merge its data too.
fn updated(old: &Node, mut new: Node, keeps_data: bool) -> Node {
    let united = |old: Option<&Node>, new: Option<&Node>| {
        let entries = old.into_iter().chain(new).flat_map(Node::entries).cloned().collect();
        as_strings(&Node::map(entries, new.or(old).map_or(Origin::NONE, |map| map.origin)))
    };
    for field in ["data", "binaryData"].into_iter().filter(|_| keeps_data) {
        let emptied = old.get(field).and_then(|data| {
            data.with_scalars(&mut |scalar, at| (scalar.kind == crate::yaml::Kind::Null).then(|| Node::string("", at)))
        });
        let mut data = united(emptied.as_ref().or(old.get(field)), new.get(field));
        for Entry { value, .. } in data.entries_mut().into_iter().flatten() {
            *value = key_values::string_node(value.text(), value.origin);
        }
        if data.is_blank() {
            new.remove(field)
        } else {
            new.set(field, data)
        };
    }
    for field in ["labels", "annotations"] {
        let map = united(old.at(&["metadata", field]), new.at(&["metadata", field]));
        super::finish::set_or_drop(&mut new, field, map);
    }
    for field in ["name", "namespace"] {
        let kept = old.at(&["metadata", field]).filter(|value| !value.text().is_empty());
        super::finish::set_or_drop(&mut new, field, kept.cloned().unwrap_or(Node::null(Origin::NONE)));
    }
    new
}
