//! Takes notes and errors through the mask's door.

use super::error::CliError;
use crate::analysis::Workspace;
use crate::forge;

/// Runs a command on `workspace`, and removes the secret values from its error.
pub fn guard<T>(
    mut workspace: Workspace,
    command: impl FnOnce(&mut Workspace) -> Result<T, CliError>,
) -> Result<T, CliError> {
    let outcome = command(&mut workspace).map_err(|error| {
        workspace.mask.survey(&workspace.source);
        match error {
            CliError::Outage(cause) => CliError::Outage(workspace.mask.scrub(&cause).into_owned()),
            _ => CliError::Scrubbed(workspace.mask.scrub(&error.to_string()).into_owned()),
        }
    });
    // The process is about to end, which frees the trees faster than dropping them does.
    std::mem::forget(workspace);
    outcome
}

/// Writes notes to standard error.
pub fn say_notes(notes: &[String], workspace: &Workspace) {
    for note in notes {
        forge::say(&format!("note: {}", workspace.mask.scrub(note)));
    }
}
