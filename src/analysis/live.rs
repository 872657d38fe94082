//! The flags that reach a cluster, and what is asked of it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use rayon::prelude::*;

use super::error::CliError;
use crate::baseline::{Kubectl, ObjectId, Refusal, State, Stored};
use crate::mask::Mask;
use crate::plan::{Action, ApplyProblem, ApplyRule, DiffConfig, Plan, Planned, is_awaiting_values};
use crate::render::Output;
use crate::report::text;
use crate::schema::is_cluster_scoped;
use crate::yaml::Path;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// Read the live objects through kubectl; the cluster is never changed
    #[arg(long)]
    pub cluster: bool,
    /// The namespace of objects that name none [default: the context's, or `default`]
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,
    /// The kubeconfig context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig file
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubectl program
    #[arg(long, value_name = "PATH", default_value = "kubectl")]
    kubectl: PathBuf,
    /// The limit for each run of kubectl
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    cluster_timeout: u32,
    /// The annotation that holds the last applied manifest, or `-` for none [default: kubectl's]
    #[arg(long, value_name = "KEY")]
    last_applied_annotation: Option<String>,
}

impl ClusterArgs {
    pub fn configure(&self, config: &mut DiffConfig) {
        config.apply.push(ApplyRule { namespace: self.namespace.clone(), ..ApplyRule::default() });
        config.last_applied_annotation = self.last_applied_annotation.clone().or(config.last_applied_annotation.take());
    }

    /// Also gives the context's namespace to the targets that state none.
    pub fn connect(&self, config: &mut DiffConfig) -> Result<Cluster, CliError> {
        let kubectl = Kubectl {
            program: self.kubectl.clone(),
            context: self.context.clone(),
            kubeconfig: self.kubeconfig.clone(),
            timeout: Duration::from_secs(self.cluster_timeout.into()),
        };
        if self.namespace.is_none() {
            config.apply.insert(0, ApplyRule { namespace: Some(kubectl.default_namespace()?), ..ApplyRule::default() });
        }
        Ok(Cluster(kubectl))
    }
}

pub struct Cluster(Kubectl);

impl Cluster {
    /// The live objects of `outputs`, then those that pruning could delete, then the CRDs that explain them.
    pub fn read(&self, outputs: &[&Output], config: &DiffConfig) -> Result<Vec<Stored>, CliError> {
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

    /// Lets a server dry run decide on each resource that changes.
    pub fn validate(&self, plan: &mut Plan, mask: &Mask) -> Result<(), CliError> {
        let changed =
            || plan.resources.iter().filter(|planned| planned.action.is_some_and(|action| action != Action::Delete));
        let new_namespaces: BTreeSet<_> =
            changed().filter(|it| it.id.is("", "Namespace")).map(|it| it.id.name.clone()).collect();
        let definitions = changed().filter(|planned| planned.id.kind == "CustomResourceDefinition");
        let new_kinds: BTreeSet<String> =
            definitions.map(|it| it.manifest.text_at(&["spec", "names", "kind"]).to_owned()).collect();

        // Returns the resource if the dry run can say nothing of it.
        let ask = |planned: &mut Planned| -> Result<Option<String>, CliError> {
            let Some(options) = planned.options.as_ref().filter(|_| planned.action.is_some()) else { return Ok(None) };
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
            let names = text::list(unasked.into_iter(), 5);
            plan.notes.push(format!(
                "No dry run, since they are templated or await a namespace or CRD of this change: {names}."
            ));
        }
        Ok(())
    }
}

/// Each object's version, and its identity in the cluster.
pub fn wanted<'a>(output: &'a Output, config: &'a DiffConfig) -> impl Iterator<Item = (&'a str, ObjectId)> {
    output.objects.iter().map(|object| {
        let id = ObjectId::of(&object.node);
        let id =
            if id.namespace.is_empty() { id.in_namespace(config.namespace(output).unwrap_or_default()) } else { id };
        (object.node.text_at(&["apiVersion"]), id)
    })
}
