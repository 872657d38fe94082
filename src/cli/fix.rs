//! The flags that apply fixes.

use super::error::CliError;
use crate::analysis::Analysis;
use crate::commands::fixing::{self, Fixed};
use crate::mask::Excerpts;
use crate::report::{door, fixes};
use crate::rules::Applicability;
use crate::text::{count, note};
use crate::{fix, forge};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Fixes")]
#[group(skip)]
pub struct FixArgs {
    /// Apply the fixes that leave every render the same, and report on the result
    #[arg(long, group = "fixing")]
    pub fix: bool,
    /// Print the fixes as a diff in place of the report, and write nothing
    #[arg(long, group = "fixing", conflicts_with_all = ["format", "json_file", "sarif_file", "gitlab_file", "junit_file", "comment", "suggestions"])]
    pub fix_diff: bool,
    /// With either, also take the fixes that change a render as the author evidently meant
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
}

impl FixArgs {
    fn limit(&self) -> Applicability {
        if self.unsafe_fixes { Applicability::Unsafe } else { Applicability::Safe }
    }

    /// Returns the analysis of the fixed files, and notes for its report.
    pub fn write<'a>(&self, analysis: Analysis<'a>) -> Result<(Analysis<'a>, Vec<String>), CliError> {
        let (workspace, (fixed, result)) = (analysis.workspace, fixing::apply(&analysis, self.limit())?);
        let files = Vec::from_iter(fixed.files.iter().map(|(old, new)| (&**old, new.as_ref().map(|it| it.bytes()))));
        fix::write(workspace.source.root(), &files)?;
        workspace.mask.survey(&workspace.source);
        for fix in &fixed.fixes {
            forge::say(&workspace.mask.scrub(fix));
        }
        for (old, _) in files.iter().filter(|(_, new)| new.is_none()) {
            forge::say(&format!("Deleted {}.", old.path));
        }
        forge::say(&format!("Fixed {}.", summary(&fixed)));
        let linked = note("Not fixed, since a symbolic link leads to them", &fixed.linked);
        Ok((result.unwrap_or(analysis), Vec::from_iter(linked)))
    }

    /// Returns the diff, which is empty if there is nothing to fix.
    pub fn diff(&self, analysis: &Analysis<'_>) -> Result<String, CliError> {
        let (fixed, _) = fixing::apply(analysis, self.limit())?;
        // The lines that a fix removes are known to be secret only to the run that had them.
        door::prepare(analysis);
        forge::say(&format!("Would fix {}.", summary(&fixed)));
        let excerpts = Excerpts::new(&analysis.workspace.mask);
        let diffs =
            fixed.files.iter().map(|(old, new)| fixes::unified(old, new.as_ref().map(|it| it.text()), 3, &excerpts));
        Ok(forge::log_safe(diffs.collect()))
    }
}

fn summary(fixed: &Fixed) -> String {
    format!("{} in {}", count(fixed.fixes.len(), "finding"), count(fixed.files.len(), "file"))
}
