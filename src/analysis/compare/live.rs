//! What is asked of a running cluster.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::select::AnalysisError;
use crate::baseline::{Kubectl, ObjectId, Refusal, State, Stored};
use crate::discover::Output;
use crate::mask::Mask;
use crate::plan::{ApplyRule, DiffConfig, Plan, Planned, is_awaiting_values};
use crate::schema::is_cluster_scoped;
use crate::text;
use crate::validate::{Action, ApplyProblem};
use crate::yaml::Path;

pub struct LiveOptions {
    /// The live objects are the baseline.
    pub enabled: bool,
    pub kubectl: Kubectl,
    /// For objects that name none.
    pub namespace: Option<String>,
    pub last_applied_annotation: Option<String>,
}

impl LiveOptions {
    pub fn configure(&self, config: &mut DiffConfig) {
        config.apply.push(ApplyRule { namespace: self.namespace.clone(), ..ApplyRule::default() });
        config.last_applied_annotation = self.last_applied_annotation.clone().or(config.last_applied_annotation.take());
    }

    /// Also gives the context's namespace to the targets that state none.
    pub fn connect(&self, config: &mut DiffConfig) -> Result<LiveCluster<'_>, AnalysisError> {
        if self.namespace.is_none() {
            let namespace = Some(self.kubectl.default_namespace()?);
            config.apply.insert(0, ApplyRule { namespace, ..ApplyRule::default() });
        }
        Ok(LiveCluster(&self.kubectl))
    }
}

pub struct LiveCluster<'a>(&'a Kubectl);

impl LiveCluster<'_> {
    /// The live objects of `outputs`, then those that pruning could delete, then the CRDs that explain them.
    pub fn read(&self, outputs: &[Output], config: &DiffConfig) -> Result<Vec<Stored>, AnalysisError> {
        let wanted: BTreeSet<(&str, ObjectId)> = outputs.iter().flat_map(|output| wanted(output, config)).collect();
        let ids: Vec<ObjectId> = wanted.iter().map(|(_, id)| id.clone()).collect();
        let mut objects = self.0.objects(&Vec::from_iter(wanted))?;
        if let Some(selector) = &config.prune_selector {
            let in_namespaces = |kind: ObjectId| {
                let is_global = is_cluster_scoped(&kind.group, &kind.kind) == Some(true);
                ids.iter().map(move |id| kind.in_namespace(if is_global { "" } else { &id.namespace }))
            };
            let lists: BTreeSet<ObjectId> = config.prunable_kinds().into_iter().flat_map(in_namespaces).collect();
            let listed: Result<Vec<_>, _> = lists.par_iter().map(|kind| self.0.list(kind, &selector.text)).collect();
            objects.extend(listed?.concat());
        }
        // An object may have been fetched twice; the first time was in its manifest's version.
        let mut seen = BTreeSet::new();
        objects.retain(|object| seen.insert(ObjectId::of(object)));
        let live = |node| Stored::live(node, config.annotation());
        let definitions =
            self.0.definitions(&ids)?.into_iter().filter(|definition| !seen.contains(&ObjectId::of(definition)));
        let definitions = definitions.map(|node| Stored { state: State::Schema, applied: None, ..live(node) });
        Ok(objects.into_iter().map(live).chain(definitions).collect())
    }

    /// For each of `outputs`, its live objects and the CRDs that explain them.
    pub fn read_each(&self, outputs: &[Output], config: &DiffConfig) -> Result<Vec<Vec<Stored>>, AnalysisError> {
        let live = self.read(outputs, config)?;
        let by_id: FxHashMap<ObjectId, &Stored> =
            live.iter().filter(|it| it.state == State::Live).map(|it| (ObjectId::of(&it.node), it)).collect();
        let definitions: Vec<&Stored> = live.iter().filter(|stored| stored.state == State::Schema).collect();
        let own = |output: &Output| {
            let ids: Vec<ObjectId> = wanted(output, config).map(|(_, id)| id).collect();
            let kinds: FxHashSet<(&str, &str)> = ids.iter().map(|id| (&*id.group, &*id.kind)).collect();
            let is_used = |it: &&&Stored| {
                kinds.contains(&(it.node.text_at(&["spec", "group"]), it.node.text_at(&["spec", "names", "kind"])))
            };
            let objects = ids.iter().filter_map(|id| by_id.get(id).or_else(|| by_id.get(&id.in_namespace(""))));
            objects.chain(definitions.iter().filter(is_used)).map(|stored| (*stored).clone()).collect()
        };
        Ok(outputs.iter().map(own).collect())
    }

    /// Lets a server dry run decide on each resource that changes.
    pub fn validate(&self, plan: &mut Plan, mask: &Mask) -> Result<(), AnalysisError> {
        let changed =
            || plan.resources.iter().filter(|planned| planned.action.is_some_and(|action| action != Action::Delete));
        let new_namespaces: BTreeSet<_> =
            changed().filter(|it| it.id.is("", "Namespace")).map(|it| it.id.name.clone()).collect();
        let definitions = changed().filter(|planned| planned.id.kind == "CustomResourceDefinition");
        let new_kinds: BTreeSet<String> =
            definitions.map(|it| it.manifest.text_at(&["spec", "names", "kind"]).to_owned()).collect();

        // Returns the resource if the dry run can say nothing of it.
        let ask = |planned: &mut Planned| -> Result<Option<String>, AnalysisError> {
            let (Some(options), Some(_)) = (&planned.options, planned.action) else { return Ok(None) };
            if is_awaiting_values(&planned.manifest) || new_kinds.contains(planned.id.kind.as_str()) {
                return Ok(Some(planned.id.to_string()));
            }
            let refused = |action, words: &str| {
                Some(ApplyProblem::new(action, Path::default(), format!("the server refuses it: {words}")))
            };
            let problem =
                match self.0.dry_run(&planned.manifest, &planned.namespace, options, planned.has_secrets(mask))? {
                    None => None,
                    Some(Refusal::NoNamespace) if new_namespaces.contains(&planned.namespace) => {
                        return Ok(Some(planned.id.to_string()));
                    }
                    Some(Refusal::NoNamespace) => {
                        refused(Action::Invalid, &format!("there is no namespace {}", planned.namespace))
                    }
                    Some(Refusal::NoKind) => refused(Action::Invalid, "it does not serve this kind in this version"),
                    Some(Refusal::Invalid(words)) => refused(Action::Invalid, &words),
                    Some(Refusal::Immutable(words)) => refused(Action::Recreate, &words),
                    Some(Refusal::Conflict(words)) => refused(Action::Conflict, &words),
                };
            planned.overrule(problem);
            Ok(None)
        };
        let unasked: Vec<String> =
            plan.resources.par_iter_mut().filter_map(|planned| ask(planned).transpose()).collect::<Result<_, _>>()?;
        if !unasked.is_empty() {
            let names = text::list(unasked, 5);
            plan.notes.push(format!(
                "No dry run, since they are templated or await a namespace or CRD of this change: {names}."
            ));
        }
        Ok(())
    }
}

/// Each object's version, and its identity in the cluster.
fn wanted<'a>(output: &'a Output, config: &'a DiffConfig) -> impl Iterator<Item = (&'a str, ObjectId)> {
    output.objects.iter().map(|object| {
        let id = ObjectId::of(&object.node);
        let id =
            if id.namespace.is_empty() { id.in_namespace(config.namespace(output).unwrap_or_default()) } else { id };
        (object.node.text_at(&["apiVersion"]), id)
    })
}
