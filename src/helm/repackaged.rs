//! A chart under another version.

use std::sync::Arc;

use super::chart::{Chart, document};
use super::{Charts, Result};
use crate::yaml::{self, Node};

impl Charts {
    pub fn with_version(&self, chart: &Chart, version: &str) -> Result<Arc<Chart>> {
        let mut contents = chart.contents.clone();
        if let Some(mut about) = document(&contents, "Chart.yaml")? {
            about.set("version", Node::string(version, about.origin));
            contents.insert("Chart.yaml".to_owned(), yaml::to_json(&about.as_yaml_1_1()).to_string().into_bytes());
        }
        self.unpacked(contents)
    }
}
