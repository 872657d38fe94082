//! Why there is no chart or no render, by whose fault it is. No message holds a value or a credential.

use crate::source::SourceError;

pub type Result<T, E = ChartError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ChartError {
    /// The repository's fault: a version that the registry lacks, values that the chart refuses, a limit.
    #[error("{0}")]
    Refused(String),
    /// `helm template` ran, and did not render the chart.
    #[error("{}", .0.text)]
    Failed(super::Complaint),
    /// Not the repository's fault: a host that is not allowed, cannot be reached or wants credentials.
    #[error("{reason}")]
    Unavailable { reason: String, remedy: &'static str },
    /// What the run counts on has failed: helm cannot be started, or a host that was reached gives no whole answer.
    #[error("{reason}")]
    Outage { reason: String, remedy: &'static str },
    #[error(transparent)]
    Source(#[from] SourceError),
}

impl ChartError {
    pub(super) fn unavailable(reason: impl ToString, remedy: &'static str) -> Self {
        Self::Unavailable { reason: reason.to_string(), remedy }
    }

    pub(super) fn outage(reason: impl ToString, remedy: &'static str) -> Self {
        Self::Outage { reason: reason.to_string(), remedy }
    }

    /// Says what the message is about.
    pub(super) fn about(self, subject: &str) -> Self {
        match self {
            Self::Refused(reason) => Self::Refused(format!("{subject}: {reason}")),
            Self::Unavailable { reason, remedy } => Self::unavailable(format!("{subject}: {reason}"), remedy),
            Self::Outage { reason, remedy } => Self::outage(format!("{subject}: {reason}"), remedy),
            Self::Failed(_) | Self::Source(_) => self,
        }
    }
}

impl From<std::io::Error> for ChartError {
    fn from(error: std::io::Error) -> Self {
        let remedy = "check that the cache and the temporary folder can be written";
        Self::unavailable(format!("cannot store the chart: {error}"), remedy)
    }
}
