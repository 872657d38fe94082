//! Combines merge patches into one for each resource.

use crate::analysis::select::Given;
use crate::analysis::{AnalysisError, FindingGroup, Workspace, judge};
use crate::discover::Target;
use crate::mask::SecretCollector;
use crate::patch::{self, DIRECTIVE};
use crate::render::{KustomizeId, Recipe, load_merge_patches};
use crate::rules::{Linter, Severity};
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{Node, Origin};

pub enum Merged {
    Patches(Vec<Node>),
    Clash(Vec<FindingGroup>),
}

impl Workspace {
    /// Takes the selection for merge patches, in the order that they are applied.
    pub fn merge_patches(&self) -> Result<Merged, AnalysisError> {
        let (mut files, mut patches) = (Vec::new(), Vec::new());
        for given in &self.given {
            let file = match given {
                Given::Path { path, .. } => self.source.read(path)?,
                Given::StandardInput(file) => file.clone(),
            };
            if let Ok([first, ..]) = file.documents()
                && first.root.is_list()
            {
                return Err(self.fault(first.root.origin, "this is a JSON patch; only merge patches can be combined"));
            }
            patches.extend(load_merge_patches(&file).map_err(|error| self.fault(error.at, &error))?);
            files.push(file);
        }
        if patches.is_empty() {
            return Err(AnalysisError::NothingToCheck(self.description()));
        }

        let target = Target::plain(self.description(), Recipe::PatchesAlone(files));
        let rendered = self.renderer.render(&target.recipe);
        SecretCollector::new(&self.mask).conceal(&rendered);
        let diagnostics = Linter::new(&self.mask, self.files(), false).check(&target, &rendered).diagnostics;
        let findings = judge::of_diagnostics(self.files(), &target.name, &diagnostics);
        if findings.iter().any(|finding| finding.severity == Severity::Error) {
            return Ok(Merged::Clash(findings));
        }
        self.combine(patches).map(Merged::Patches)
    }

    fn combine(&self, patches: Vec<Node>) -> Result<Vec<Node>, AnalysisError> {
        let schema = PatchSchema::builtin();
        let mut combined: Vec<(KustomizeId, Node)> = Vec::new();
        for patch in patches {
            let id = KustomizeId::of(&patch, schema);
            match combined.iter_mut().find(|(other, _)| other.is_same(&id)) {
                Some((_, earlier)) if earlier.text_at(&[DIRECTIVE]) == "delete" => {}
                Some((_, earlier)) => {
                    *earlier = patch::combine(earlier, &patch, schema.shape_of(&patch))
                        .map_err(|error| self.fault(error.at, &error))?
                }
                None => combined.push((id, patch)),
            }
        }
        Ok(combined.into_iter().map(|(_, patch)| patch).collect())
    }

    fn fault(&self, at: Origin, problem: impl std::fmt::Display) -> AnalysisError {
        AnalysisError::located(self.files(), at, &problem)
    }
}
