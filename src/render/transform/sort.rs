//! The order of the output.

use std::sync::Arc;

use crate::render::error::{RenderError, Result};
use crate::render::field_spec::Kinds;
use crate::render::fields::Fields;
use crate::render::resource::Resource;
use crate::yaml::Text;

const FIRST: &str = "Namespace ResourceQuota StorageClass CustomResourceDefinition ServiceAccount PodSecurityPolicy Role \
    ClusterRole RoleBinding ClusterRoleBinding ConfigMap Secret Endpoints Service LimitRange PriorityClass PersistentVolume \
    PersistentVolumeClaim Deployment StatefulSet CronJob PodDisruptionBudget";
const LAST: &str = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";

#[derive(Clone)]
pub enum Order {
    AsListed,
    ByKind { first: Vec<Text>, last: Vec<Text> },
}

impl Default for Order {
    fn default() -> Self {
        let kinds = |list: &'static str| list.split([' ']).map(Text::new_static).collect();
        Self::ByKind { first: kinds(FIRST), last: kinds(LAST) }
    }
}

fn rank(kind: &str, first: &[Text], last: &[Text]) -> i64 {
    let among = |kinds: &[Text]| kinds.iter().rposition(|listed| listed == kind).map(|position| position as i64);
    among(last).map(|position| position + 1).or(among(first).map(|position| position - first.len() as i64)).unwrap_or(0)
}

/// An empty part sorts last.
fn type_key(group: &str, version: &str, kind: &str) -> String {
    [(group, "~G"), (version, "~V"), (kind, "~K")]
        .map(|(part, empty)| if part.is_empty() { empty } else { part })
        .join("_")
}

/// The default order, for field specs.
pub fn kinds_order(kinds: &Kinds) -> (i64, String) {
    static DEFAULT: std::sync::LazyLock<Order> = std::sync::LazyLock::new(Order::default);
    let rank = match &*DEFAULT {
        Order::ByKind { first, last } => rank(&kinds.kind, first, last),
        Order::AsListed => 0,
    };
    (rank, type_key(&kinds.group, &kinds.version, &kinds.kind))
}

impl Order {
    /// The inner error counts only in the outermost kustomization, the one whose order is used.
    pub fn read(fields: Fields<'_>) -> Result<Result<Self>> {
        let (order, lists) =
            (fields.only("order legacySortOptions")?.word("order")?, fields.section("legacySortOptions")?);
        let kinds = |lists: Fields<'_>, name: &str| -> Result<Vec<Text>> {
            Ok(lists.only("orderFirst orderLast")?.words(name)?.into_iter().map(|word| word.text).collect())
        };
        Ok(match (&*order, lists) {
            ("fifo", None) => Ok(Self::AsListed),
            ("legacy", None) => Ok(Self::default()),
            ("legacy", Some(lists)) => {
                Ok(Self::ByKind { first: kinds(lists, "orderFirst")?, last: kinds(lists, "orderLast")? })
            }
            ("fifo", Some(lists)) => {
                Err(RenderError::invalid(lists.origin, "`legacySortOptions` needs `order: legacy`"))
            }
            _ => Err(RenderError::invalid(order.origin, "`order` must be fifo or legacy")),
        })
    }

    pub fn sort(&self, resources: &mut [Arc<Resource>]) {
        let Self::ByKind { first, last } = self else { return };
        resources.sort_by_cached_key(|resource| {
            let id = &resource.id;
            let rank = rank(&id.kind, first, last);
            // It goes before other groups' kinds of that name, which are its only equals once it has a rank.
            let is_core_namespace = rank != 0 && id.kind == "Namespace" && id.group().is_empty();
            let namespace = if id.namespace.is_empty() { "~X" } else { &id.namespace };
            (
                rank,
                !is_core_namespace,
                type_key(id.group(), id.version(), &id.kind),
                [namespace, "|", &id.name].concat(),
            )
        });
    }
}
