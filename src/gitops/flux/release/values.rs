//! The values of a HelmRelease: `valuesFrom` in order, and its own over those.

use super::Reader;
use super::target_path::{Merged, survivors};
use crate::render::{Fields, Reach, Release, RenderError, Result, Setting, UnreadValues, Values, Word};
use crate::text::{Markup, decode_base64_text};
use crate::yaml::Node;

enum Content {
    Text(Word),
    /// With its ciphertext, or whatever else stands for it.
    Encrypted(Node),
    NoKey,
}

fn content(object: &Node, key: &str) -> Content {
    let is_secret = object.text_at(&["kind"]) == "Secret";
    let plain = object.at(&[if is_secret { "stringData" } else { "data" }, key]);
    let Some(value) = plain.or(object.at(&["data", key])) else { return Content::NoKey };
    let text = match plain {
        Some(plain) => Some(plain.text().to_owned()),
        None => decode_base64_text(value.text()),
    };
    match text.filter(|text| !matches!(Markup::spanning(text), Some(Markup::Encrypted | Markup::Variable))) {
        Some(text) => Content::Text(Word::new(text, value.origin)),
        None => Content::Encrypted(value.clone()),
    }
}

/// Quotes make it a string, and else helm reads it as it does `--set`.
fn setting(path: &Word, value: Word) -> Setting {
    let is_quoted = ['"', '\''].iter().any(|quote| value.starts_with(*quote) && value.ends_with(*quote));
    let (flag, text) = if is_quoted { ("--set-string", value.trim_matches(['"', '\''])) } else { ("--set", &*value) };
    Setting { flag, name: path.to_string(), value: Word::new(text, value.origin) }
}

impl Reader<'_> {
    pub(super) fn add_values(&mut self, spec: Fields<'_>, release: &mut Release) -> Result<()> {
        // For each setting, how many trees of values come before it.
        let mut positions = Vec::new();
        for reference in spec.get("valuesFrom").map_or(&[][..], Node::items) {
            self.add_reference(reference, release)?;
            positions.resize(release.settings.len(), release.values.len());
        }
        let inline = spec.section("values")?.and(spec.get("values")).map(Node::as_yaml_1_1);
        let mut entries = Vec::from_iter(release.values.iter().map(|values| Merged::Tree(values.content())));
        for (setting, position) in release.settings.iter().zip(positions).rev() {
            entries.insert(position, Merged::Path(&setting.name));
        }
        // helm puts a setting over all values, so it gets only those that Flux does not overwrite.
        let mut survives = survivors(&entries, inline.as_ref().unwrap_or(&Node::null(spec.origin))).into_iter();
        release.settings.retain(|_| survives.next() == Some(true));
        release.values.extend(inline.map(Values::Inline));
        Ok(())
    }

    fn add_reference(&mut self, reference: &Node, release: &mut Release) -> Result<()> {
        let word = |field: &str| reference.get(field).map(|it| Word::new(it.text(), it.origin)).and_then(Word::given);
        let (key, path) = (word("valuesKey").unwrap_or(Word::new("values.yaml", reference.origin)), word("targetPath"));
        let [kind, name] = ["kind", "name"].map(|field| reference.text_at(&[field]));
        let is_optional = reference.text_at(&["optional"]) == "true";
        let why = match (self.find(self.object, reference).map(|object| content(&object, &key)), &path) {
            (Some(Content::Text(value)), Some(path)) if reference.text_at(&["literal"]) == "true" => {
                // From a file, helm takes a value as it is, while the path keeps its escapes.
                release.settings.push(Setting { flag: "--set-file", name: path.to_string(), value });
                return Ok(());
            }
            (Some(Content::Text(text)), Some(path)) => {
                release.settings.push(setting(path, text));
                return Ok(());
            }
            (Some(Content::Text(text)), None) => {
                // All of a Secret's values keep its origin, by which they are masked.
                let repository = self.around.sources.own_repository();
                let file = if kind == "Secret" { None } else { repository.source.files().get(text.origin.file) };
                release.values.push(Values::in_string(text, file.as_deref())?);
                return Ok(());
            }
            (Some(Content::NoKey), _) if is_optional => return Ok(()),
            (Some(Content::NoKey), _) => {
                return Err(RenderError::invalid(key.origin, format!("{kind}/{name} has no key `{}`", key.text)));
            }
            (Some(Content::Encrypted(value)), _) => {
                release.ciphertexts.push(value);
                "is encrypted"
            }
            (None, _) => "is not in the repository",
        };
        match path {
            // The chart may require it, and a variable is valid wherever it lands.
            Some(path) if !is_optional => {
                release.settings.push(setting(&path, Word::new(format!("'${{{name}}}'"), reference.origin)));
            }
            path => {
                let reach = path.map_or(Reach::Under(release.values.len()), |path| Reach::Path(path.to_string()));
                release.unread_values.push(UnreadValues { reason: format!("{kind}/{name} {why}"), reach });
                if !is_optional {
                    release.unknown_values.push(format!("{kind}/{name}"));
                }
            }
        }
        Ok(())
    }
}
