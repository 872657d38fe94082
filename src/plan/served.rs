//! Whether the cluster has an object's kind, in the object's API version.

use super::definitions::Upkeep;
use super::predict::Apply;
use crate::baseline::ObjectId;
use crate::gitops::FluxApi;
use crate::schema::{self, Availability, Version, availability};
use crate::validate::tree::is_templated;
use crate::validate::{ApplyProblem, ProblemKind, unknown_version};
use crate::yaml::{Node, Path};

const DEFINED_ELSEWHERE: &str = "a CRD that is not in the repository may define it";

fn refusal(api_version: &str, message: &str) -> ApplyProblem {
    ApplyProblem::invalid(Path::of_keys(&["apiVersion"]), format!("{api_version} {message}"))
        .of_kind(ProblemKind::Unserved)
}

impl Apply<'_> {
    pub(super) fn unserved(&self, id: &ObjectId, live: Option<&Node>) -> Option<ApplyProblem> {
        let (api_version, catalog) = (self.manifest.text_at(&["apiVersion"]), self.planner.catalog);
        if is_templated(api_version) || live.is_some_and(|live| live.text_at(&["apiVersion"]) == api_version) {
            return None;
        }
        if api_version.is_empty() {
            return Some(ApplyProblem::invalid(Path::of_keys(&["apiVersion"]), "is required"));
        }
        if live.is_none() && catalog.upkeep(self.output.into(), id) == Some(Upkeep::Absent) {
            let message = format!("has no {}, since an upgrade does not install its new CRD", id.kind);
            return Some(refusal(api_version, &message));
        }
        if let Some(definition) = catalog.definition(self.output.into(), id) {
            let served: Vec<&str> = definition.served_versions().collect();
            if served.is_empty() || served.iter().any(|version| api_version.rsplit('/').next() == Some(version)) {
                return None;
            }
            return Some(refusal(api_version, &format!("is not served by the CRD, which has {}", served.join(", "))));
        }
        if let Some(api) = FluxApi::of(api_version, &id.kind) {
            return self.unserved_by_flux(api, &id.kind);
        }
        if let Some(kind) = catalog.catalogued_without(id, api_version) {
            return Some(unknown_version(kind, api_version));
        }
        if self.schema.catalogued_from.is_some() {
            return None;
        }
        if !self.schema.is_known()
            && !catalog.defines(id)
            && let Some(problem) = uncatalogued(api_version, id)
        {
            return Some(problem);
        }
        match self.version {
            Some(stated) => unserved_by_kubernetes(api_version, &id.kind, stated),
            None => unserved_by_any_kubernetes(api_version, &id.kind),
        }
    }

    fn unserved_by_flux(&self, api: &FluxApi, kind: &str) -> Option<ApplyProblem> {
        let flux = self.planner.catalog.flux_at(self.output.placement.as_deref()?)?;
        let message = api.absence_from(kind, flux.minor)?;
        let help = match FluxApi::newest_of(kind, flux.minor) {
            Some(other) => format!("Move it to {}.", other.api_version()),
            None => "Upgrade Flux first.".to_owned(),
        };
        let problem = refusal(&api.api_version(), &message).help(help);
        Some(if flux.is_sure { problem } else { problem.doubted(Some("this cluster may run another Flux")) })
    }
}

/// For a kind that nothing defines: a slip from one in the catalogue, or a stranger in one of its groups.
fn uncatalogued(api_version: &str, id: &ObjectId) -> Option<ApplyProblem> {
    let help = match schema::nearest_catalogued(&id.group, &id.kind) {
        Some((group, kind)) => format!("Did you mean {kind} of {group}?"),
        None if schema::is_catalogued_group(&id.group) && !is_templated(&id.kind) => {
            "Correct the kind. If it is right, commit its CRD or name that with --schemas.".to_owned()
        }
        None => return None,
    };
    let problem = refusal(api_version, &format!("has no {} that patchlint knows", id.kind));
    Some(problem.help(help).doubted(Some(DEFINED_ELSEWHERE)))
}

fn unserved_by_kubernetes(api_version: &str, kind: &str, version: Version) -> Option<ApplyProblem> {
    Some(match availability(api_version, kind, version) {
        Availability::Possible => return None,
        Availability::Later { since } => refusal(api_version, &format!("has no {kind} before Kubernetes {since}"))
            .help(format!("The cluster needs {since} or later. `kubernetesVersion` tells patchlint which it has.")),
        Availability::Removed { since, successor } => {
            let help = match successor {
                Some(next) => format!("Move it to {next}."),
                None => "The kind has no successor; remove the resource.".to_owned(),
            };
            refusal(api_version, &format!("has no {kind} since Kubernetes {since}")).help(help)
        }
        Availability::Unknown => {
            let nearest = schema::nearest_served(kind);
            let known = format!("Kubernetes {} to {}", Version::OLDEST, Version::NEWEST);
            let mut problem = refusal(api_version, &format!("has no {kind} in {known}"));
            problem.help = nearest.map(|(api_version, kind)| format!("Did you mean {kind} of {api_version}?"));
            // A release may add a kind or a version, but it does not move a known kind into an old one.
            let is_slip = nearest.is_some() && api_version.ends_with("v1");
            if version > Version::NEWEST && !is_slip {
                problem = problem.doubted(Some("a later release may have it"));
            }
            problem
        }
    })
}

/// The refusal is certain only if every known release refuses.
fn unserved_by_any_kubernetes(api_version: &str, kind: &str) -> Option<ApplyProblem> {
    // The releases that have an API follow each other, so one that lacks it is at either end.
    let problem = unserved_by_kubernetes(api_version, kind, Version::NEWEST)
        .or_else(|| unserved_by_kubernetes(api_version, kind, Version::OLDEST))?;
    let refuses = |version: &Version| availability(api_version, kind, *version) != Availability::Possible;
    let refusing = Vec::from_iter(Version::known().filter(refuses));
    Some(if refusing.len() == Version::known().count() { problem } else { problem.in_some_releases(&refusing) })
}
