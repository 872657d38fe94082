//! Reads the schemas at the paths that the user names.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::analysis::select::AnalysisError;
use crate::schema::{Supplied, SuppliedSchemas};
use crate::source::Source;
use crate::source::paths::has_manifest_extension;

pub fn read(repository: &Source, working: &Path, paths: &[PathBuf]) -> Result<SuppliedSchemas, AnalysisError> {
    let mut schemas = Vec::new();
    for given in paths {
        // What lies in the repository is confined to it, so that a link in a pull request cannot lead out.
        let found = match repository.locate(given) {
            Ok(path) => read_path(repository, &path)?,
            Err(_) => {
                let outside = Source::unconfined(working.to_owned(), repository.files().clone());
                read_path(&outside, &outside.locate(given)?)?
            }
        };
        if found.is_empty() {
            return Err(AnalysisError::NoSchemas(given.display().to_string()));
        }
        schemas.extend(found);
    }
    Ok(SuppliedSchemas::new(schemas))
}

fn read_path(source: &Source, path: &str) -> Result<Vec<Supplied>, AnalysisError> {
    let found = source.resolve(path)?;
    let mut paths = vec![path.to_owned()];
    if found.is_folder {
        paths = source.list(&found.path, false)?;
        paths.retain(|path| has_manifest_extension(path));
    }
    let read = |path: &String| Ok(Supplied::read(path, &source.read(path)?, source.files())?);
    let results: Vec<Result<_, AnalysisError>> = paths.par_iter().map(read).collect();
    let mut schemas = Vec::new();
    for result in results {
        schemas.extend(result?);
    }
    Ok(schemas)
}
