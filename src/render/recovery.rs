//! Lets a build go on past what it could not read or do, so that one fault hides no other.

use std::sync::Arc;

use super::build::Build;
use super::error::{Cause, RenderError, Result};
use super::gap::GapKind;
use super::log::Layer;
use crate::helm::Chart;
use crate::patch::PatchErrorKind;
use crate::source::paths;
use crate::yaml::{FileId, Origin};

/// What is missing when a step fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Resources,
    /// Changes to the resources that are there.
    Changes,
    Both,
}

impl Build<'_> {
    /// Runs a step. If it fails or is skipped, the build notes what it lacks and goes on, unless a limit was reached.
    pub fn attempt(&mut self, loss: Loss, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let skips = self.layer.skips.len();
        let result = match step(self) {
            Err(error) if self.skips_locked(error.at.file, error.at) => Ok(()),
            result => result,
        };
        if loss != Loss::Resources && (result.is_err() || self.layer.skips.len() > skips) {
            self.resources.doubt_all();
            self.fragments.doubt_all();
        }
        let Err(error) = result else { return Ok(()) };
        if ends_the_build(&error) {
            return Err(error);
        }
        self.note_failure(error);
        self.layer.partial |= loss != Loss::Changes;
        Ok(())
    }

    /// Skips a file that git keeps encrypted, in a checkout without the key. Its ciphertext is no fault of the file.
    pub fn skips_locked(&mut self, file: FileId, at: Origin) -> bool {
        let files = self.renderer.files();
        if !files.is_locked(file) {
            return false;
        }
        let path = files.path_of(Origin::whole_file(file));
        self.skip(at, GapKind::Locked(path));
        true
    }

    /// As [`Self::skips_locked`], for a chart with such a file among its own.
    pub fn skips_locked_chart(&mut self, chart: &Chart, at: Origin) -> bool {
        let is_in_chart = |bytes: &[u8]| chart.texts().iter().any(|(_, text)| *text == String::from_utf8_lossy(bytes));
        let encrypted = self.renderer.files().encrypted();
        // Helm reads another values file of the chart's folder only if a release names it.
        let is_other_values = |path: &str| {
            paths::has_manifest_extension(path) && !path.contains("/templates/") && !path.ends_with("/values.yaml")
        };
        encrypted.iter().any(|it| !is_other_values(&it.path) && is_in_chart(it.bytes()) && self.skips_locked(it.id, at))
    }

    fn was_logged_last(&self, error: &RenderError) -> bool {
        self.last_failure.as_ref().is_some_and(|last| last.at == error.at && last.to_string() == error.to_string())
    }

    /// For a failure that is in the log already, with its patch or its base.
    pub fn failed_with(&mut self, error: &RenderError) {
        self.last_failure = Some(error.clone());
        self.failure.get_or_insert_with(|| error.clone());
    }

    /// Logs an error, unless it may be no more than the consequence of an earlier failure or a skip.
    pub fn note_failure(&mut self, error: RenderError) {
        if self.was_logged_last(&error)
            || self.may_stem_from_skip(&error)
            || self.failure.is_some() && !is_about_a_file(&error)
        {
            return;
        }
        self.failed_with(&error);
        if self.layer.failure.is_none() {
            self.layer.failure = Some(error);
        } else {
            // A layer has room for one.
            self.layer.bases.push(Arc::new(Layer { failure: Some(error), ..Layer::default() }));
        }
    }

    pub fn may_stem_from_skip(&self, error: &RenderError) -> bool {
        self.layer.partial && matches!(*error.cause, Cause::NoMatch(_))
    }
}

/// Such a fault is there whatever the other resources are.
fn is_about_a_file(error: &RenderError) -> bool {
    matches!(
        *error.cause,
        Cause::Source(_)
            | Cause::Yaml(_)
            | Cause::NoKustomization(_)
            | Cause::SeveralKustomizations(_)
            | Cause::EmptyKustomization
            | Cause::UnknownField { .. }
    )
}

pub fn ends_the_build(error: &RenderError) -> bool {
    error.is_final
        || matches!(*error.cause, Cause::Limit { .. } | Cause::Cycle(_) | Cause::Patch(PatchErrorKind::TooLarge))
}
