//! Which helm rendered.

use std::fmt;
use std::sync::atomic::Ordering;

use super::{Charts, scratch};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HelmVersion {
    pub major: u64,
    /// Such as `4.2.0`.
    text: String,
}

impl HelmVersion {
    /// From what `helm version --short` prints, such as `v3.19.0+g3d8990f`.
    fn parse(printed: &str) -> Option<Self> {
        let text = printed.trim().strip_prefix('v')?.split('+').next()?;
        if !text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c)) {
            return None;
        }
        Some(Self { major: text.split('.').next()?.parse().ok()?, text: text.to_owned() })
    }
}

impl fmt::Display for HelmVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Charts {
    /// `None` unless helm has rendered or refused a chart in this run, and says which version it is.
    pub fn version_that_rendered(&self) -> Option<&HelmVersion> {
        if !self.has_rendered.load(Ordering::Relaxed) {
            return None;
        }
        let ask = || {
            let scratch = scratch::short_lived_folder().ok()?;
            let printed = self.run(&["version", "--short"].map(String::from), scratch.path(), None).ok()?;
            HelmVersion::parse(&String::from_utf8_lossy(&printed))
        };
        self.version.get_or_init(ask).as_ref()
    }
}
