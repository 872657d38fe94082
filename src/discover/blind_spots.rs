//! The folders that a deployer may reach although the search could not follow it there.

use super::charts::{LocalCharts, may_print_applications};
use super::sniff::deployers_in;
use super::standing::BlindSpots;
use super::waves::Waves;
use super::{Row, Unfollowed};
use crate::gitops::known_folder;
use crate::render::FileList;
use crate::source::paths;

impl Waves<'_> {
    pub fn blind_spots(&self, unfollowed: &Unfollowed, charts: &LocalCharts, rows: &[Vec<Row>]) -> BlindSpots {
        if self.has_deployers_outside_the_search() || self.has_unrendered_applications(charts, rows) {
            return BlindSpots { folders: [String::new()].into() };
        }
        let mut folders = self.sources.guesses().pinned_folders.clone();
        for source in unfollowed.objects.iter().flat_map(|unfollowed| &unfollowed.sources) {
            folders.extend(known_folder(source.text_at(&["path"])));
        }
        for deployer in rows.iter().flatten().filter_map(Row::deployer) {
            if let Some(generation) = deployer.generation() {
                folders.extend(generation.possible_folders.iter().cloned());
            } else if deployer.recipe.is_for_another_tool() {
                folders.insert(deployer.recipe.folder.path.clone());
            }
        }
        BlindSpots { folders }
    }

    fn has_deployers_outside_the_search(&self) -> bool {
        if self.request.searches_everything() {
            return false;
        }
        let Ok(all) = FileList::take(self.renderer, &[String::new()], &self.request.excludes) else { return true };
        let is_searched = |file: &str| self.request.folders.iter().any(|folder| paths::is_within(file, folder));
        all.files.iter().any(|file| !is_searched(file) && !deployers_in(self.renderer.source(), file).is_empty())
    }

    /// A chart of Applications may deploy any folder, until helm has shown which.
    fn has_unrendered_applications(&self, charts: &LocalCharts, rows: &[Vec<Row>]) -> bool {
        if !self.renderer.runs_helm() && charts.any_prints_applications(self.renderer.source()) {
            return true;
        }
        let mut placed = self.found.vertices.iter().zip(rows).filter(|(_, rows)| !rows.is_empty());
        placed.any(|(vertex, _)| !vertex.is_whole && may_print_applications(self.renderer, &vertex.target))
    }
}
