//! The other objects of a cluster that feel a change.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::baseline::ObjectId;
use crate::discover::ClusterKey;
use crate::plan::{Planned, is_workload};
use crate::review::reads_only_at_start;
use crate::rules::cluster::Reference;
use crate::yaml::{Node, Text};

/// By cluster, and by a kind or a name.
type Objects<'a> = FxHashMap<(ClusterKey, Text), Vec<&'a Node>>;

/// Each list is made when it is first needed.
pub(super) struct Neighbours<'a> {
    analysis: &'a Analysis<'a>,
    custom_objects: OnceLock<Objects<'a>>,
    /// The workloads that go on running, by each name that they refer to.
    readers: OnceLock<Objects<'a>>,
}

impl<'a> Neighbours<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        Self { analysis, custom_objects: OnceLock::new(), readers: OnceLock::new() }
    }

    fn beside(&self, planned: &Planned, objects: &Objects<'a>, key: &str) -> Vec<&'a Node> {
        let Some(placement) = &planned.placement else { return Vec::new() };
        objects.get(&(self.analysis.compared.clusters.key(placement), key.into())).cloned().unwrap_or_default()
    }

    /// The objects of a CRD's kind, in its cluster.
    pub fn defined_by(&self, definition: &Planned) -> Vec<&'a Node> {
        let all = self.custom_objects.get_or_init(|| {
            let (mut all, clusters) = (Objects::default(), &self.analysis.compared.clusters);
            for evaluated in &self.analysis.run.head.targets {
                let rows = evaluated.suspects_by_row();
                for (row, objects) in rows.into_iter().filter(|(row, _)| !row.placement.is_undeployed()) {
                    for object in objects {
                        let kind = object.node.text_at(&["kind"]).into();
                        all.entry((clusters.key(&row.placement), kind)).or_default().push(&object.node);
                    }
                }
            }
            all
        });
        let spec = |path: &[&str]| definition.manifest.text_at(path);
        let mut objects = self.beside(definition, all, spec(&["spec", "names", "kind"]));
        objects.retain(|object| ObjectId::of(object).group == spec(&["spec", "group"]));
        objects
    }

    /// The workloads of the changed targets that read a ConfigMap or Secret only as their pods start.
    pub fn stale_pods(&self, setting: &Planned, sides: [&Node; 2]) -> Vec<String> {
        let mut names = BTreeSet::new();
        for workload in self.beside(setting, self.readers.get_or_init(|| self.find_readers()), &setting.id.name) {
            let id = ObjectId::of(workload);
            let is_near =
                id.namespace.is_empty() || [&setting.namespace, &setting.id.namespace].contains(&&id.namespace);
            if is_near && reads_only_at_start(workload, &setting.id, sides) {
                names.insert(id.to_string());
            }
        }
        names.into_iter().collect()
    }

    fn find_readers(&self) -> Objects<'a> {
        let (mut all, clusters) = (Objects::default(), &self.analysis.compared.clusters);
        let mut starting = FxHashSet::default();
        for planned in &self.analysis.plan().resources {
            if let Some(placement) = &planned.placement
                && (planned.restarts
                    || planned.replaces_pods() == Some(true)
                    || planned.action.is_some() && planned.before().is_none())
            {
                let id = &planned.id;
                starting.insert((clusters.key(placement), planned.target.as_str(), &*id.kind, &*id.name));
            }
        }
        for (_, evaluated, row) in self.analysis.run.head.rows().filter(|(.., row)| row.is_changed) {
            let cluster = clusters.key(&row.placement);
            for object in evaluated.objects().into_iter().flat_map(|objects| objects.iter()) {
                let id = ObjectId::of(&object.node);
                if !is_workload(&id)
                    || object.node.text_at(&["spec", "replicas"]) == "0"
                    || starting.contains(&(cluster.clone(), &evaluated.target.name, &id.kind, &id.name))
                {
                    continue;
                }
                for name in BTreeSet::from_iter(Reference::all_of(&object.node).into_iter().map(|it| it.name)) {
                    all.entry((cluster.clone(), name)).or_default().push(&object.node);
                }
            }
        }
        all
    }
}
