//! The clusters generator.

use super::selector::Selector;
use crate::gitops::argo::clusters::{OWN_NAME, OWN_SERVER, ROLE_LABEL};
use crate::gitops::argo::sets::cluster::Cluster;
use crate::gitops::argo::sets::expander::{Expander, Result, Row};
use crate::gitops::template::normalize;
use crate::gitops::template::value::{Entries, Holds, Mark, Value};
use crate::render::Fields;
use crate::text::Markup;
use crate::yaml::{Node, Origin};

fn identity(name: Value, server: Value, project: Value) -> Entries {
    let normalized = name.as_str().map_or(Value::unknown("nameNormalized"), |name| Value::string(normalize(name)));
    let entries =
        [("nameNormalized", normalized.marked(name.mark)), ("name", name), ("server", server), ("project", project)];
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

fn strings(map: &Node) -> Entries {
    let value = |key: &str, node: &Node| {
        let is_encrypted = Markup::spanning(node.text()) == Some(Markup::Encrypted);
        if is_encrypted { Value::unknown(key) } else { Value::string(node.text()).marked(Mark::at(node.origin)) }
    };
    map.entries().iter().map(|entry| (entry.key.clone(), value(&entry.key, &entry.value))).collect()
}

impl Expander<'_> {
    pub(super) fn clusters(&mut self, settings: Fields<'_>) -> Result<Vec<Row>> {
        let selector = Selector::read(self, settings.section_or_empty("selector")?)?;
        selector.check_values()?;
        let (mut found, has_own) = match self.surroundings.clusters {
            Some(clusters) => self.registered(clusters, &selector)?,
            None => (vec![self.any_cluster(&selector, settings.origin)], None),
        };
        // Argo CD's own cluster needs no Secret, and so has no labels to be selected by.
        if selector.is_empty() && has_own != Some(true) {
            let own = identity(Value::string(OWN_NAME), Value::string(OWN_SERVER), Value::string(""));
            found.push(Row {
                parameters: Value::map(own, Holds::Anything),
                is_sure: has_own.is_some(),
                origin: settings.origin,
            });
        }
        let mut rows = Vec::new();
        for row in found {
            let parameters = self.attempt(row.is_sure, |expander| expander.with_values(row.parameters, settings))?;
            if let Some(parameters) = parameters {
                self.add(&mut rows, Row { parameters, is_sure: row.is_sure, origin: row.origin })?;
            }
        }
        if !settings.flag("flatList")? {
            return Ok(rows);
        }
        let all = if rows.iter().all(|row| row.is_sure) {
            Value::list(rows.into_iter().map(|row| row.parameters).collect(), Holds::OneType)
        } else {
            Value::unknown("clusters")
        };
        let parameters = Value::map(Entries::from([("clusters".into(), all)]), Holds::Anything);
        Ok(vec![Row { parameters, is_sure: true, origin: settings.origin }])
    }

    /// Also says whether Argo CD's own cluster is among them, if that is known.
    fn registered(&mut self, clusters: &[Cluster], selector: &Selector) -> Result<(Vec<Row>, Option<bool>)> {
        let (mut rows, mut has_own) = (Vec::new(), Some(false));
        let mut names = rustc_hash::FxHashSet::default();
        for cluster in clusters {
            let mut labels = strings(&cluster.labels);
            labels.entry(ROLE_LABEL.into()).or_insert(Value::string("cluster"));
            self.budget.steps(labels.len() + cluster.annotations.entries().len() + selector.size())?;
            let is_selected = selector.matches(&Value::map(labels.clone(), Holds::OneType));
            // Secrets with one cluster name count once.
            if is_selected == Some(false) || cluster.name.as_ref().is_some_and(|name| !names.insert(name.text())) {
                continue;
            }
            match &cluster.server {
                Some(server) if server.text() == OWN_SERVER => has_own = Some(true),
                None if has_own == Some(false) => has_own = None,
                _ => {}
            }
            let datum = |key, node: &Option<Node>| {
                node.as_ref()
                    .map_or(Value::unknown(key), |node| Value::string(node.text()).marked(self.mark(node.origin)))
            };
            let entries = identity(
                datum("name", &cluster.name),
                datum("server", &cluster.server),
                datum("project", &cluster.project),
            );
            let parameters = self.with_metadata(entries, labels, strings(&cluster.annotations), Holds::OneType);
            rows.push(Row { parameters, is_sure: is_selected.is_some(), origin: cluster.labels.origin });
        }
        Ok((rows, has_own))
    }

    /// Stands for all the clusters that are registered outside the repository.
    fn any_cluster(&mut self, selector: &Selector, origin: Origin) -> Row {
        let reason = "the clusters generator reads clusters that are registered outside the repository";
        self.gap(origin, reason, "list them, with their labels, under `clusters` in .patchlint.yaml");
        let entries = identity(Value::unknown("name"), Value::unknown("server"), Value::unknown("project"));
        Row {
            parameters: self.with_metadata(entries, selector.pinned(), Entries::new(), Holds::More),
            is_sure: false,
            origin,
        }
    }

    fn with_metadata(&self, mut entries: Entries, labels: Entries, annotations: Entries, holds: Holds) -> Value {
        let parts = [("labels", labels), ("annotations", annotations)];
        if self.go.is_some() {
            let present = parts.into_iter().filter(|(_, map)| !map.is_empty() || holds == Holds::More);
            let metadata = present.map(|(part, map)| (part.into(), Value::map(map, holds))).collect();
            entries.insert("metadata".into(), Value::map(metadata, Holds::Anything));
            return Value::map(entries, Holds::Anything);
        }
        for (part, map) in parts {
            entries.extend(map.into_iter().map(|(key, value)| (format!("metadata.{part}.{key}").into(), value)));
        }
        Value::map(entries, if holds == Holds::More { holds } else { Holds::Anything })
    }
}
