//! The report as JSON, written and read back.

use serde::{Deserialize, Serialize};

use super::{Report, VERSION};

/// The pull request that a report was made for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    /// The commit that was checked, which line numbers refer to.
    pub commit: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is not a patchlint report: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it has format version {0}, and this patchlint reads version {VERSION}")]
    Version(u32),
}

pub fn render(report: &Report, pull_request: Option<&PullRequest>) -> serde_json::Result<String> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Document<'a> {
        #[serde(flatten)]
        report: &'a Report,
        #[serde(skip_serializing_if = "Option::is_none")]
        pull_request: Option<&'a PullRequest>,
    }
    pretty(&Document { report, pull_request })
}

/// Indented JSON. `##[`, which starts a command anywhere in a line of an Actions log, is written with an escape.
pub(super) fn pretty(document: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(document)?.replace("##[", "##\\u005b") + "\n")
}

pub fn read(bytes: &[u8]) -> Result<(Report, Option<PullRequest>), ReadError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Heading {
        version: u32,
        pull_request: Option<PullRequest>,
    }
    let heading: Heading = serde_json::from_slice(bytes)?;
    if heading.version != VERSION {
        return Err(ReadError::Version(heading.version));
    }
    Ok((serde_json::from_slice(bytes)?, heading.pull_request))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples;

    #[test]
    fn a_report_reads_back_unchanged() {
        let (report, pull_request) = (samples::saying("##[error]\n::x"), PullRequest { number: 7, commit: "c".into() });
        let written = render(&report, Some(&pull_request)).unwrap();
        assert!(!written.contains("##["));
        assert_eq!(read(written.as_bytes()).unwrap(), (report, Some(pull_request)));
    }

    #[test]
    fn another_version_is_refused_by_number() {
        assert!(matches!(read(br#"{"version": 2, "targets": 0}"#), Err(ReadError::Version(2))));
    }
}
