//! Which configuration a run uses, and whose masks it keeps besides.

use rustc_hash::FxHashMap;

use super::{Config, FILE_NAMES, loosening};
use crate::analysis::select::{AnalysisError, Workspace};
use crate::mask::{Mask, MaskConfig};
use crate::source::{Source, paths};
use crate::text::note;

/// Where to look, on either side of a pull request.
#[derive(Clone)]
pub enum ConfigPlace {
    Named(String),
    Near {
        /// The working folder.
        here: String,
        /// The paths to check.
        given: Vec<String>,
    },
}

impl ConfigPlace {
    /// The file that is in force.
    fn chosen(&self, source: &Source) -> Option<String> {
        match self {
            Self::Named(path) => Some(path.clone()),
            Self::Near { here, given } => {
                let is_common = |folder: &&str| given.iter().all(|path| paths::is_within(path, folder));
                let common = given.first().and_then(|first| paths::ancestors(first).find(is_common));
                // One that is above the working folder as well yields to a nearer one there.
                let own = common.and_then(|folder| nearest(source, folder));
                own.filter(|file| !paths::is_within(here, paths::parent(file))).or_else(|| nearest(source, here))
            }
        }
    }

    /// The nearest file of each path to check.
    fn of_each_path(&self, source: &Source) -> Vec<String> {
        let Self::Near { given, .. } = self else { return Vec::new() };
        let mut known: FxHashMap<&str, Option<String>> = FxHashMap::default();
        let mut nearest_to = |path| {
            paths::ancestors(path)
                .find_map(|above| known.entry(above).or_insert_with(|| file_in(source, above)).clone())
        };
        given.iter().filter_map(|path| nearest_to(path)).collect()
    }

    /// The files whose masks apply. What one of them calls secret stays so, whichever is in force.
    fn masking(&self, source: &Source) -> Vec<String> {
        let mut files = self.of_each_path(source);
        files.extend(self.chosen(source));
        if let Self::Near { here, .. } = self {
            files.extend(nearest(source, here));
        }
        files.sort();
        files.dedup();
        files
    }

    /// The configuration, or else the defaults.
    pub fn read(&self, source: &Source) -> Result<Config, AnalysisError> {
        match self.chosen(source) {
            Some(path) => Ok(Config::read(&*source.read(&path)?, paths::parent(&path))?),
            None => Ok(Config::default()),
        }
    }

    pub fn masks(&self, source: &Source) -> Result<MaskConfig, AnalysisError> {
        let mut masks = MaskConfig::default();
        for path in self.masking(source) {
            masks.join(Config::read_masks(&*source.read(&path)?)?);
        }
        Ok(masks)
    }

    /// A note on the files that would be in force if their paths were checked alone.
    pub fn passed_over(&self, source: &Source) -> Option<String> {
        let chosen = self.chosen(source);
        let mut others = self.of_each_path(source);
        others.retain(|file| Some(file) != chosen.as_ref());
        if let Self::Near { here, .. } = self {
            others.retain(|file| !paths::is_within(here, paths::parent(file)));
        }
        note("A run has one configuration, so only the masks are taken from", others)
    }
}

/// The nearest file at or above `path`.
fn nearest(source: &Source, path: &str) -> Option<String> {
    paths::ancestors(path).find_map(|above| file_in(source, above))
}

fn file_in(source: &Source, folder: &str) -> Option<String> {
    if !source.is_folder(folder) {
        return None;
    }
    FILE_NAMES.iter().map(|name| paths::child(folder, name)).find(|file| source.exists(file))
}

impl Workspace {
    /// Whether it is the file in force, on either side.
    pub fn is_configuration(&self, path: &str) -> bool {
        let mut sources = [&self.source].into_iter().chain(self.base.as_ref().map(|base| &base.source));
        FILE_NAMES.contains(&paths::file_name(path))
            && sources.any(|it| self.config_place.chosen(it).as_deref() == Some(path))
    }

    /// Adds the masks of the base commit, and notes how its configuration differs.
    pub fn heed_earlier_config(&mut self, base: &Source) -> Result<(), AnalysisError> {
        let place = &self.config_place;
        let mut masks = place.masks(&self.source)?;
        let mut notes = Vec::new();
        // A fault in the base fails nothing, since this change may be what mends it.
        for path in place.masking(base).iter().filter(|path| base.exists(path)) {
            match base.read(path).ok().and_then(|file| Config::read_masks(&file).ok()) {
                Some(earlier) => masks.join(earlier),
                None => notes.push(format!("The base commit's {path} cannot be read, so its masks do not apply.")),
            }
        }
        let earlier_file = place.chosen(base).filter(|path| base.exists(path));
        if let Some(file) = place.chosen(&self.source).or(earlier_file.clone()) {
            let earlier = if earlier_file.is_some() { place.read(base).ok() } else { Some(Config::default()) };
            if let Some(earlier) = &earlier {
                let targets = earlier.targets.iter().filter_map(|target| base.join(&earlier.folder, target).ok());
                self.deleted_targets = targets.filter(|path| !self.source.exists(path)).collect();
            } else {
                notes.push(format!(
                    "The base commit's configuration has a fault, so {file} was compared with the defaults."
                ));
            }
            let found = loosening::between(&earlier.unwrap_or_default(), &self.config, &self.here);
            if !found.is_empty() {
                self.loosening = Some(format!("This change loosens {file}: it {}.", found.join("; it ")));
            }
        }
        self.mask = Mask::new(&masks).reading(&self.source).into();
        self.notes.extend(notes);
        Ok(())
    }
}
