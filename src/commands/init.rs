//! What `init` finds in a repository, and the two files that it writes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::analysis::{self, AnalysisError, Workspace};
use crate::discover::{Clusters, Discovered, Discovery, Row, Standing};
use crate::render::{GapKind, Inputs, Recipe};
use crate::source::paths;

pub const WORKFLOW_FILE: &str = ".github/workflows/patchlint.yaml";
pub const CONFIG_FILE: &str = ".patchlint.yaml";

/// How many entries of a sort the configuration suggests.
const MAX_SUGGESTIONS: usize = 5;

#[derive(Default)]
pub struct Survey {
    /// The apps of each cluster. The empty name stands for the clusters that have none.
    pub clusters: BTreeMap<String, BTreeSet<String>>,
    pub presumed: BTreeSet<String>,
    pub undeployed: BTreeSet<String>,
    /// What was taken for this repository without proof, with the entry of `repositories` that would settle it.
    pub presumed_sources: BTreeMap<String, Option<String>>,
    /// What is not seen, by what would help.
    pub unseen: BTreeMap<String, BTreeSet<String>>,
    /// Entries of `deployments` for what is presumed.
    deployments: BTreeSet<String>,
    has_charts: bool,
    has_remotes: bool,
    has_unknown_clusters: bool,
}

impl Survey {
    pub fn of(workspace: &Workspace) -> Result<Self, AnalysisError> {
        let found = analysis::discovery(workspace)?;
        let mut clusters = Clusters::new(found.registrations.iter());
        clusters.name_all(found.checked().flat_map(Discovered::checked_rows).map(|row| &*row.placement));
        let mut survey = Self { presumed_sources: found.guesses.presumed.clone(), ..Self::default() };
        for target in found.checked() {
            for row in target.checked_rows() {
                survey.add_row(target, row, &clusters);
            }
            if !target.checked_rows().all(|row| row.placement.is_undeployed()) {
                survey.add_gaps_of(target, workspace);
            }
        }
        survey.add_unfollowed(&found, workspace);
        Ok(survey)
    }

    fn add_row(&mut self, found: &Discovered, row: &Row, clusters: &Clusters) {
        let (target, placement) = (&found.target, &row.placement);
        match (placement.standing, row.deployer()) {
            (Standing::NotDeployed, _) => drop(self.undeployed.insert(target.name.clone())),
            (Standing::Presumed, None) => {
                self.presumed.insert(target.name.clone());
                let Some(folder) = target.folder().filter(|folder| !folder.is_empty()) else { return };
                let values = match &target.recipe {
                    Recipe::Customized(chart) if chart.value_files.is_empty() => ", values: [FILE]".to_owned(),
                    Recipe::Customized(chart) => format!(", values: [{}]", chart.value_files.join(", ")),
                    _ => String::new(),
                };
                let cluster = clusters.name(placement).map_or("NAME", paths::file_name);
                self.deployments.insert(format!("{{path: {folder}{values}, cluster: {cluster}}}"));
            }
            (Standing::Presumed | Standing::Deployed, deployer) => {
                let app = deployer.map_or(&target.name, |deployer| &deployer.id.name);
                let cluster = crate::discover::plain_name(clusters.name(placement).unwrap_or_default());
                self.clusters.entry(cluster.to_owned()).or_default().insert(app.clone());
            }
        }
    }

    fn add_gap(&mut self, gap: &GapKind) {
        self.unseen.entry(gap.remedy().to_string()).or_default().insert(gap.reason());
    }

    fn add_gaps_of(&mut self, found: &Discovered, workspace: &Workspace) {
        let (renderer, target) = (&workspace.renderer, &found.target);
        if target.is_release() {
            self.has_charts = true;
            if !renderer.runs_helm() {
                let name = target.deployer.as_ref().map_or(&target.name, |deployer| &deployer.id.name);
                self.add_gap(&GapKind::ReleaseWithoutHelm(name.clone()));
            }
            return;
        }
        let mut inputs = Inputs::default();
        renderer.add_inputs(&target.recipe, &mut inputs);
        self.has_charts |= inputs.folders.iter().any(|folder| !renderer.graph().links(folder).charts.is_empty());
        self.has_unknown_clusters |=
            target.deployer.as_ref().and_then(|it| it.generation()).is_some_and(|it| it.has_gaps);
        for gap in renderer.render(&target.recipe).skips() {
            self.has_remotes |= matches!(gap.kind, GapKind::Remote { .. });
            self.add_gap(&gap.kind);
        }
    }

    fn add_unfollowed(&mut self, found: &Discovery, workspace: &Workspace) {
        for unfollowed in
            found.unfollowed.objects.iter().filter(|it| !it.placements.iter().all(|at| at.is_undeployed()))
        {
            self.has_remotes |= unfollowed.obstacle.remedy == crate::render::Remedy::Flag("allow-remote");
            self.add_gap(&unfollowed.gap());
        }
        for chart in found.charts.folders() {
            self.has_charts = true;
            if !workspace.renderer.runs_helm() {
                self.add_gap(&GapKind::ChartWithoutHelm(workspace.source.display(chart)));
            }
        }
    }

    /// All of it is in comments, so that it changes nothing, and stops no Flux that reads the repository's root.
    pub fn configuration(&self) -> String {
        let mut text =
            "# patchlint's settings. It needs none: to use a line, take the `#` from it and from its key.\n".to_owned();
        let mut section = |about: &str, key: &str, entries: Vec<String>| {
            if !entries.is_empty() {
                text += &format!("\n# {about}\n# {key}:\n");
                for entry in entries.iter().take(MAX_SUGGESTIONS) {
                    // A name could otherwise end the comment.
                    text += &format!("#   - {}\n", entry.replace(char::is_control, " "));
                }
            }
        };
        let sources = self.presumed_sources.values().flatten().cloned().collect();
        section("Other addresses of this repository.", "repositories", sources);
        let about = "What a pipeline or a person applies as it stands. What the server refuses of it is then an error.";
        section(about, "deployments", self.deployments.iter().cloned().collect());
        let clusters =
            if self.has_unknown_clusters { vec!["{name: NAME, labels: {KEY: VALUE}}".to_owned()] } else { Vec::new() };
        section("The clusters that Argo CD knows, for ApplicationSets.", "clusters", clusters);
        section("What a search passes over.", "exclude", vec!["FOLDER".to_owned()]);
        text
    }

    pub fn workflow(&self) -> String {
        let mut text = include_str!("init_workflow.yaml").to_owned();
        if self.has_charts || self.has_remotes {
            text += "        with:\n";
        }
        if self.has_charts {
            text += "          enable-helm: true\n";
        }
        if self.has_remotes {
            text += "          allow-remote: true\n";
        }
        text
    }
}

/// The file that already does the job of `path`, if one does.
pub fn rival(workspace: &Workspace, path: &str) -> Option<String> {
    let source = &workspace.source;
    let is_there = |path: &String| source.root().join(path).symlink_metadata().is_ok();
    let namesake = [path.to_owned(), path.replace(".yaml", ".yml")].into_iter().find(is_there);
    if namesake.is_some() || path != WORKFLOW_FILE {
        return namesake;
    }
    let workflows = source.list(paths::parent(path), true).unwrap_or_default();
    workflows.into_iter().find(|other| source.read(other).is_ok_and(|file| file.text().contains("/patchlint@")))
}

/// Fails if the file is there, or if a link on the way could lead out of the repository.
pub fn write_new(root: &Path, path: &str, text: &str) -> Result<(), AnalysisError> {
    let write = || {
        if paths::ancestors(path).any(|above| !above.is_empty() && root.join(above).is_symlink()) {
            return Err(std::io::Error::new(ErrorKind::InvalidInput, "a symbolic link is on the way to it"));
        }
        std::fs::create_dir_all(root.join(paths::parent(path)))?;
        std::fs::File::create_new(root.join(path))?.write_all(text.as_bytes())
    };
    write().map_err(|cause| AnalysisError::Io { place: path.to_owned(), cause })
}
