//! Finds a target by the name that `check` prints.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::analysis::evaluate::Run;
use crate::analysis::pair::PairedRow;
use crate::analysis::renders::{Depth, Keep};
use crate::analysis::select::Extent;
use crate::analysis::{AnalysisError, Progress, Workspace, run_alone};
use crate::discover::long_name;
use crate::gitops::Deployer;
use crate::render::{Recipe, Rendered};
use crate::text::list;

#[derive(Clone, Copy)]
pub struct TargetQuery<'a> {
    pub name: &'a str,
    /// As reports name it. Needed only where the clusters' own values make the target differ.
    pub cluster: Option<&'a str>,
    /// Render the other targets too, any of which may show a value to be secret.
    pub renders_all: bool,
    pub progress: &'a dyn Progress,
}

impl Workspace {
    /// The target with all that its deployer adds.
    pub fn render_target(&self, query: &TargetQuery<'_>) -> Result<Rendered, AnalysisError> {
        let mut hints = Vec::new();
        let recipe = self.recipe_of(query, &mut hints)?.ok_or_else(|| no_target(query.name, &hints))?;
        Ok(self.renderer.render(&recipe))
    }

    /// Looks among the targets that `check` finds from the repository's root, and then from the working folder.
    pub fn recipe_of(&self, query: &TargetQuery<'_>, notes: &mut Vec<String>) -> Result<Option<Recipe>, AnalysisError> {
        let mut folders = vec![String::new(), self.here.clone()];
        folders.dedup();
        let (own_folder, mut deployed) = (query.name.split('#').next().unwrap_or(query.name), BTreeSet::new());
        for folder in folders {
            let run = self.targets_below(&folder, query)?;
            if let Some(recipe) = choose(&run, query)? {
                return Ok(Some(recipe));
            }
            for target in run.head.checked().map(|evaluated| &evaluated.target) {
                if target.deployer.as_ref().is_some_and(|deployer| deployer.folder() == own_folder) {
                    deployed.insert(target.name.clone());
                }
            }
        }
        if !deployed.is_empty() {
            notes.push(format!("to include what a deploying object adds, name one of {}", list(deployed, 10)));
        }
        if query.name.contains('#') && !self.renderer.runs_helm() {
            notes.push(
                "`patchlint check --format json` lists the targets, and a Helm release needs --enable-helm".to_owned(),
            );
        }
        Ok(None)
    }

    /// Runs as `check` does in `folder`, without paths.
    fn targets_below(&self, folder: &str, query: &TargetQuery<'_>) -> Result<Run, AnalysisError> {
        let depth = Depth { is_changed_only: !query.renders_all, ..Depth::whole(Keep::None) };
        let run = run_alone(self, Extent::Folder(folder), depth, query.progress)?;
        let files = self.files().all();
        let written = files.iter().filter(|file| file.text().contains("postBuild"));
        let objects = written.flat_map(|file| file.documents().unwrap_or_default()).map(|document| &document.root);
        run.head.conceal_open_variables(objects, &self.mask);
        Ok(run)
    }
}

/// Several targets have one name where a folder renders differently from cluster to cluster.
fn choose(run: &Run, query: &TargetQuery<'_>) -> Result<Option<Recipe>, AnalysisError> {
    let (side, mut clusters) = (&run.head, run.clusters.clone());
    clusters.name_all(side.placements());
    let (mut recipes, mut choices) = (Vec::new(), BTreeSet::new());
    for evaluated in side.checked() {
        let is_its =
            |it: &Arc<Deployer>| long_name(it) == query.name || query.cluster.is_some() && it.folder() == query.name;
        let is_named = |row: &PairedRow| row.deployer.as_ref().is_some_and(is_its);
        let mut is_chosen = false;
        for row in evaluated.checked_rows().filter(|row| evaluated.target.name == query.name || is_named(row)) {
            let cluster = clusters.name(&row.placement);
            is_chosen |= query.cluster.is_none() || query.cluster == cluster;
            choices.extend(cluster.map(|name| format!("--cluster {name}")));
            choices.extend(row.deployer.as_deref().map(long_name).filter(|name| name != query.name));
        }
        if is_chosen {
            recipes.push(&evaluated.target.recipe);
        }
    }
    match recipes[..] {
        [] if choices.is_empty() => Ok(None),
        [only] => Ok(Some(only.clone())),
        _ => Err(AnalysisError::WhichCluster { name: query.name.to_owned(), choices: list(choices, 10) }),
    }
}

pub fn no_target(name: &str, hints: &[String]) -> AnalysisError {
    let hint = hints.first().map_or("`patchlint check --format json` lists the targets", String::as_str);
    let is_deployed_folder = !hints.is_empty() && !name.contains('#');
    let fault = if is_deployed_folder { "is no single target" } else { "does not exist, as a path or as a target" };
    AnalysisError::Usage(format!("{name} {fault}; {hint}"))
}
