//! What a release's controller does between helm's output and the apply.

use std::sync::Arc;

use super::attempt::KEEP_VALUES;
use super::kustomize_pass::{Refusal, is_hook, rewrite_own_annotations};
use super::output::{self, Documents};
use super::{HookPass, Release};
use crate::helm::Chart;
use crate::render::build::{Build, Site};
use crate::render::error::{Cause, Result};
use crate::render::gap::{Explanation, GapKind};
use crate::render::kustomization::Kustomization;
use crate::render::log::Scope;
use crate::render::recovery::Loss;
use crate::source::File;
use crate::yaml::Origin;

impl Release {
    /// Adds the documents to the build, and returns what kustomize refuses in them. `doubted` are the identities of
    /// those that may differ in the cluster.
    pub(super) fn post_render(
        &self,
        build: &mut Build<'_>,
        origin: Origin,
        Documents { mut templated, crds }: Documents,
        doubted: &[[String; 3]],
    ) -> Result<Option<Refusal>> {
        let mut spared = Vec::new();
        match self.kustomize_pass {
            None => output::drop_repeated_keys(&mut templated),
            Some(HookPass::Spared) => spared.extend(templated.extract_if(.., |document| is_hook(&document.root))),
            Some(HookPass::Unknown) => {
                for hook in templated.iter_mut().filter(|document| document.irregular && is_hook(&document.root)) {
                    output::keep_last_keys(&mut hook.root);
                }
            }
            Some(HookPass::Combined | HookPass::Separate) => {}
        }
        let refusal_of_input = self.kustomize_pass.and_then(|pass| pass.refusal_of_input(&templated));
        output::add_documents(build, self, templated)?;
        output::doubt_objects(build, doubted);
        if !self.post_renderers.is_empty() {
            rewrite_own_annotations(build);
        }
        for kustomization in &self.post_renderers {
            run_post_renderer(build, kustomization, origin)?;
        }
        let refusal = refusal_of_input.or_else(|| self.kustomize_pass?.refusal_of_result(build));
        for slot in build.resources.slots() {
            if build.resources.get(slot).is_some_and(|resource| resource.irregular)
                && let Some(resource) = build.resources.memory_of(slot)
            {
                output::keep_last_keys(&mut resource.node);
            }
        }
        let scope = Arc::new(Scope { origin, lister: None, component: None, is_deployer: true });
        for step in &self.last_steps {
            step.run(&mut build.resources, &scope)?;
        }
        output::drop_repeated_keys(&mut spared);
        output::add_documents(build, self, spared)?;
        output::doubt_objects(build, doubted);
        output::add_documents(build, self, crds)?;
        Ok(refusal)
    }

    /// The objects stay in the build, so that the pull request that mends the fault can be compared with them.
    pub(super) fn report(&self, build: &mut Build<'_>, chart: &Chart, output: &File, refusal: Refusal) {
        let Refusal { mut fault, printed_at } = refusal;
        if let Some(template) = output::template_at(output, printed_at) {
            fault = format!("{fault} ({template})");
        }
        let refused = format!("Flux passes what the chart {} prints through kustomize, which refuses it", chart.name);
        match self.unread_values.last() {
            Some(unread) => {
                let reason = format!("{refused} unless other values mend it, and {}: {fault}", unread.reason);
                build.skip(self.version_at, GapKind::Chart(Explanation { reason, remedy: KEEP_VALUES }));
            }
            None => build.layer.obstacle = Some(Cause::Values(format!("{refused}: {fault}")).at(self.version_at)),
        }
    }
}

fn run_post_renderer(build: &mut Build<'_>, kustomization: &Kustomization, release: Origin) -> Result<()> {
    // One that a parent adds is often stamped on many releases.
    let is_deployer = kustomization.origin.file != release.file;
    let scope = Arc::new(Scope { origin: kustomization.origin, lister: None, component: None, is_deployer });
    let site = Site { scope, ..build.renderer.top() };
    for step in kustomization.steps() {
        let run = |build: &mut Build<'_>| step.transformer.run(build, &site, None).map_err(|it| it.or_at(step.at));
        build.attempt(Loss::Changes, run)?;
    }
    Ok(())
}
