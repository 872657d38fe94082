//! A chart that helm can render.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;
use sha2::{Digest, Sha256};

use super::archive::{self, Contents};
use super::error::{ChartError, Result};
use super::{Charts, actions, scratch};
use crate::source::paths;
use crate::yaml::{self, Node, Origin};

pub struct Chart {
    /// Unpacked, with its dependencies.
    pub folder: PathBuf,
    pub name: String,
    pub version: String,
    /// Of its content.
    pub digest: String,
    pub(super) contents: Contents,
    /// With subcharts' archives unpacked.
    pub(super) expanded: Contents,
    texts: OnceLock<Vec<(String, String)>>,
    steadiness: OnceLock<Steadiness>,
}

/// Whether equal inputs give equal output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steadiness {
    Steady,
    Random,
    ReadsClock,
}

impl Chart {
    /// One that is only read, and has no folder.
    #[cfg(fuzzing)]
    pub fn of_texts(files: &[(&str, &str)]) -> Self {
        let expanded = files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect();
        let (folder, name, version, digest, contents, texts, steadiness) = Default::default();
        Self { folder, name, version, digest, contents, expanded, texts, steadiness }
    }

    /// Every file of the chart and its subcharts, by path. An archive is a folder: `charts/a-1.0.0.tgz/values.yaml`.
    pub fn texts(&self) -> &[(String, String)] {
        self.texts.get_or_init(|| {
            self.expanded.iter().map(|(path, bytes)| (path.clone(), String::from_utf8_lossy(bytes).into())).collect()
        })
    }

    pub(super) fn steadiness(&self) -> Steadiness {
        // A release's values can have `tpl` run any file.
        let texts = self.texts().iter().filter(|(path, _)| !path.ends_with("NOTES.txt"));
        *self.steadiness.get_or_init(|| Steadiness::of(texts.map(|(_, text)| text.as_str())))
    }
}

impl Steadiness {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        const RANDOM: &str = "randAlphaNum randAlpha randNumeric randAscii randBytes randInt uuidv4 shuffle bcrypt \
            htpasswd encryptAES genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey \
            genSignedCert genSignedCertWithKey";
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"[{{(|=\s-](now|ago|{})[}})|\s]", RANDOM.replace(' ', "|"))).expect("a constant")
        });
        let mut found = Self::Steady;
        for action in texts.flat_map(actions) {
            for named in CALL.captures_iter(&format!(" {} ", action.replace(' ', "  "))) {
                match &named[1] {
                    "now" | "ago" => return Self::ReadsClock,
                    _ => found = Self::Random,
                }
            }
        }
        found
    }
}

impl Charts {
    pub(super) fn unpacked(&self, contents: Contents) -> Result<Arc<Chart>> {
        let digest = digest_of(contents.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]));
        self.unpacked.get_or_init(&digest, || {
            let about = document(&contents, "Chart.yaml")?;
            let about = about.ok_or_else(|| ChartError::Refused("it has no Chart.yaml".to_owned()))?;
            let (name, version) = (about.text_at(&["name"]).to_owned(), about.text_at(&["version"]).to_owned());
            let expanded = archive::expanded(&contents)?;
            let folder = scratch::new_folder()?.join("chart");
            archive::write(&contents, &folder)?;
            let (texts, steadiness) = Default::default();
            Ok(Arc::new(Chart { folder, name, version, digest: digest.clone(), contents, expanded, texts, steadiness }))
        })
    }
}

/// One of a chart's own YAML files, if it has it.
pub fn document(contents: &Contents, path: &str) -> Result<Option<Node>> {
    let Some(bytes) = contents.get(path) else { return Ok(None) };
    let documents = yaml::parse(&String::from_utf8_lossy(bytes), Origin::NONE.file)
        .map_err(|error| ChartError::Refused(format!("in its {}: {error}", paths::file_name(path))))?;
    Ok(documents.first().map(|document| document.root.clone()))
}

/// Lengths keep the parts apart.
pub fn digest_of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

#[cfg(test)]
mod tests {
    use super::Steadiness::{self, *};

    #[test]
    fn only_a_call_makes_a_chart_unsteady() {
        for (text, expected) in [
            ("a: {{ randAlphaNum 8 | quote }}", Random),
            ("{{- $ca := genCA \"x\" 1 }}{{now}}", ReadsClock),
            ("{{ uuidv4 now }}", ReadsClock),
            ("{{ default (uuidv4) .Values.id }}", Random),
            ("# for now {{ .Values.now }} randAlphaNum {{/* not now */}}", Steady),
        ] {
            assert!(Steadiness::of([text].into_iter()) == expected, "{text}");
        }
    }
}
