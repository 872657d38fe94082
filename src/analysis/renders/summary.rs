//! What is kept of a render.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::baseline::Sealer;
use crate::discover::{Output, Target};
use crate::gitops::{Installations, instance_patches};
use crate::plan::{Catalog, DiffConfig, Planner};
use crate::render::{Gap, GapKind, Inflation, LeftOut, Object, RenderError, Rendered, Renderer, Revision, Unread};
use crate::rules::cluster::Inventory;
use crate::rules::{LintResult, Linter, fragments_to_validate};
use crate::source::Files;
use crate::yaml::{Node, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Rendered,
    Failed,
    Skipped,
}

pub struct Summary {
    pub status: Status,
    /// Why it failed or was skipped, and where.
    pub problem: Option<(Origin, String)>,
    pub resources: usize,
    pub keeps_objects: bool,
    /// Present if they are kept, and the build got to its end.
    pub objects: Option<Arc<[Object]>>,
    /// Its CRDs and what installs those of Flux, which are always kept.
    pub definitions: Vec<Node>,
    /// `None` if it rendered whole.
    pub unread: Option<Box<Unread>>,
    pub left_out: Vec<LeftOut>,
    pub charts: Vec<Arc<Inflation>>,
    pub revisions: Vec<Revision>,
    pub notes: Vec<(Origin, String)>,
    pub lint: LintResult,
    pub inventory: Arc<Inventory>,
    /// The objects that the server may refuse. They are judged once the run's CRDs are known.
    pub suspects: Vec<Object>,
}

/// Sifts objects as they are rendered, when no CRD is known yet.
pub struct Validator<'a> {
    config: DiffConfig,
    catalog: Catalog,
    sealer: &'a Sealer,
}

impl<'a> Validator<'a> {
    pub fn new(config: DiffConfig, sealer: &'a Sealer) -> Self {
        Self { config, catalog: Catalog::default(), sealer }
    }

    fn suspects(&self, target: &Target, rendered: &Rendered) -> Vec<Object> {
        if !rendered.is_finished {
            return Vec::new();
        }
        let planner = Planner { config: &self.config, catalog: &self.catalog, sealer: self.sealer };
        let (target, delivery) = (target.name.clone(), target.delivery());
        let output = Output { target, placement: None, delivery, objects: Arc::default() };
        let objects = rendered.resources.iter().map(|resource| resource.object());
        objects.filter(|object| planner.may_be_refused(&output, object)).collect()
    }
}

impl Summary {
    pub(super) fn of(target: &Target, rendered: &Rendered, renderer: &Renderer, keeps_objects: bool) -> Self {
        let status = match &rendered.failure {
            Some(_) => Status::Failed,
            None if rendered.is_complete() => Status::Rendered,
            None => Status::Skipped,
        };
        let definitions = rendered
            .resources
            .iter()
            .filter(|it| it.id.kind == "CustomResourceDefinition" || Installations::is_installer(&it.node));
        // A chart prints all or nothing.
        let is_known = rendered.is_finished && (rendered.is_complete() || target.recipe.release().is_none());
        let unread = || Box::new(renderer.unread(&target.recipe, rendered));
        Self {
            status,
            problem: rendered.problem(),
            resources: rendered.resources.len(),
            keeps_objects,
            objects: if keeps_objects && is_known { Some(rendered.objects()) } else { None },
            definitions: definitions.map(|resource| resource.node.clone()).collect(),
            unread: if rendered.is_complete() { None } else { Some(unread()) },
            left_out: rendered.left_out(),
            charts: if renderer.runs_helm() { rendered.charts() } else { Vec::new() },
            revisions: rendered.revisions(),
            notes: rendered.notes.clone(),
            lint: LintResult::default(),
            inventory: Arc::default(),
            suspects: Vec::new(),
        }
    }

    pub(super) fn check(
        &mut self,
        target: &Target,
        rendered: &Rendered,
        renderer: &Renderer,
        validator: &Validator<'_>,
        linter: &Linter<'_>,
    ) {
        self.suspects = validator.suspects(target, rendered);
        self.suspects.extend(fragments_to_validate(rendered));
        self.inventory = Arc::new(Inventory::of(rendered));
        self.lint = linter.check_beside(target, rendered, &instance_patches(renderer, rendered));
    }

    pub fn failures(&self) -> &[RenderError] {
        self.unread.as_ref().map_or(&[], |unread| &unread.failures)
    }

    pub fn skips(&self) -> &[Gap] {
        self.unread.as_ref().map_or(&[], |unread| &unread.skips)
    }

    /// All that it lacks, to be held against what the other side lacks.
    pub fn gaps(&self) -> Vec<GapKind> {
        let failures = self.failures().iter().map(|failure| GapKind::BuildFails(failure.to_string()));
        self.skips().iter().map(|skip| skip.kind.clone()).chain(failures).collect()
    }

    /// Why it failed or was skipped.
    pub fn reason(&self, files: &Files) -> Option<String> {
        self.problem.as_ref().map(|(at, problem)| files.with_place(*at, problem))
    }
}
