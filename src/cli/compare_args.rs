//! The flags that choose a baseline, and those that reach a cluster.

use std::path::PathBuf;
use std::time::Duration;

use super::error::CliError;
use super::target_args::TargetArgs;
use crate::analysis::{BaseOptions, CompareOptions, LiveOptions, MergeBase, Selection, Workspace};
use crate::baseline::{Kubectl, Sealer};
use crate::forge::{self, BaseError, EventBase};
use crate::plan::{ApplyRule, PruneSelector};
use crate::schema::Version;
use crate::source::Git;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Comparison")]
pub struct CompareArgs {
    /// The other side of a pull request [default: found by itself in GitHub Actions, Gitea and GitLab CI]
    #[arg(long, value_name = "REF")]
    base_ref: Option<String>,
    /// Compare with the commit at which this branch left --base-ref, as a pull request does [default: if there is one]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    merge_base: Option<bool>,
    /// A recorded baseline, manifests, or a `kubectl get -o yaml` dump [default: .patchlint/baseline, if it exists]
    #[arg(long, value_name = "PATH", conflicts_with = "cluster")]
    pub baseline: Option<PathBuf>,
    /// Only what is deployed to the cluster with this name, as reports give it
    #[arg(long, value_name = "NAME")]
    pub only_cluster: Option<String>,
    /// The version of the clusters that state none of their own; it decides which APIs and fields exist
    #[arg(long, value_name = "VERSION")]
    pub kubernetes_version: Option<Version>,
    /// CRDs or JSON Schemas for custom kinds, as a file or folder; can be repeated
    #[arg(long, value_name = "PATH")]
    schemas: Vec<PathBuf>,
    /// Predict a server-side apply [default: only for Flux, and Argo CD's ServerSideApply=true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    server_side: Option<bool>,
    /// The field manager of a server-side apply [default: kubectl, or Flux's or Argo CD's]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,
    /// A server-side apply takes fields from other managers
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    force_conflicts: Option<bool>,
    /// Live objects with these labels that left the manifests are deleted; '' selects all
    #[arg(long, value_name = "SELECTOR")]
    prune_selector: Option<PruneSelector>,
    /// The kinds that pruning deletes, as Kind or Kind.group [default: kubectl's]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    prune_kinds: Option<Vec<String>>,
    /// Have the cluster judge each change in a server dry run
    #[arg(long)]
    validate: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// Read the live objects through kubectl; the cluster is never changed. To choose one by name, see --only-cluster
    #[arg(long)]
    cluster: bool,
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

impl CompareArgs {
    pub fn selection(&self, targets: &TargetArgs) -> Result<Selection, CliError> {
        let mut selection = targets.selection()?;
        selection.render.kubernetes_version = self.kubernetes_version;
        Ok(Selection { schemas: self.schemas.clone(), only_cluster: self.only_cluster.clone(), ..selection })
    }

    /// What `--base-ref` names, or else the commit that the forge's event implies.
    pub fn base(&self, workspace: &Workspace) -> Result<BaseOptions, CliError> {
        let git = Git::new(workspace.source.root());
        if let Some(given) = &self.base_ref {
            let merge_base = match self.merge_base {
                Some(false) => MergeBase::Never,
                Some(true) => MergeBase::Required,
                None => MergeBase::IfAny,
            };
            let mut reference = given.clone();
            if forge::is_job() {
                reference = forge::fetch_reference(&git, given, merge_base != MergeBase::Never)?;
            }
            return Ok(BaseOptions { reference: Some(reference), merge_base, absence: None });
        }
        // The event's base is the right commit already.
        let mut base = BaseOptions { reference: None, merge_base: MergeBase::Never, absence: None };
        if forge::is_job() {
            match forge::from_environment().map_err(BaseError::from)?.base_commit(&git)? {
                EventBase::Commit(commit) => base.reference = Some(commit),
                EventBase::Lacking(why) => base.absence = Some(why),
                EventBase::None => {}
            }
        }
        Ok(base)
    }

    pub fn options(&self) -> CompareOptions {
        CompareOptions {
            baseline: self.baseline.clone(),
            kubernetes_version: self.kubernetes_version,
            apply: ApplyRule {
                server_side: self.server_side,
                field_manager: self.field_manager.clone(),
                force_conflicts: self.force_conflicts,
                ..ApplyRule::default()
            },
            prune_selector: self.prune_selector.clone(),
            prune_kinds: self.prune_kinds.clone(),
            validate: self.validate,
            live: self.cluster.options(),
            sealer: sealer(),
        }
    }
}

impl ClusterArgs {
    pub fn options(&self) -> LiveOptions {
        LiveOptions {
            enabled: self.cluster,
            kubectl: Kubectl {
                program: self.kubectl.clone(),
                context: self.context.clone(),
                kubeconfig: self.kubeconfig.clone(),
                timeout: Duration::from_secs(self.cluster_timeout.into()),
            },
            namespace: self.namespace.clone(),
            last_applied_annotation: self.last_applied_annotation.clone(),
        }
    }
}

pub fn sealer() -> Sealer {
    Sealer::new(std::env::var_os(Sealer::KEY_VARIABLE).unwrap_or_default().as_encoded_bytes())
}
