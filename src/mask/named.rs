//! Which scalars of a tree are secret by the name that they go by: their key, their variable or their flag.

use std::ops::Range;

use super::words::{Says, describes, is_object_name, looks_generated, looks_random, says, words_of};
use super::{assignments, urls};
use crate::text::is_among;
use crate::yaml::{Node, Path, Step};

/// In a chart's values, these hold what goes into a Secret as often as `password` does.
const CHART_SECRETS: &str = "dsn salt connectionstring";
/// So do these, or else the name of a Secret.
const CHART_CREDENTIALS: &str = "credentials credential creds";
/// The values under these are often hashes or numbered names, and never secret.
const CHART_SETTINGS: &str = "tag image images digest version revision repository registry name names namespace host \
    hosts hostname domain class id uid checksum sha commit ref region zone bucket type path model arn selector labels \
    ciphers suites algorithm existing claim";

/// The keys and the names of list elements that lead to a value, the nearest first.
fn names_above(path: &Path) -> impl Iterator<Item = &str> {
    path.0.iter().rev().filter_map(|step| match step {
        Step::Key(key) => Some(key.as_str()),
        Step::Item(item) => item.keys.iter().find(|(field, _)| field == "name").map(|(_, name)| name.as_str()),
    })
}

/// A schema describes a `password`, and a SealedSecret holds its ciphertext.
fn is_exempt(path: &Path) -> bool {
    path.0.iter().filter_map(Step::as_key).any(|key| matches!(key, "openAPIV3Schema" | "encryptedData" | "sops"))
}

/// Whether the scalar at `path` is secret as a whole. `parent` holds it, where that is known.
pub fn is_secret(path: &Path, parent: Option<&Node>, scalar: &Node) -> bool {
    if is_exempt(path) {
        return false;
    }
    let mut names = names_above(path);
    let (own, outer) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    let mut said = says(own);
    if own == "secretKey" && parent.is_some_and(|it| it.get("accessKey").is_some()) {
        said = Says::Secret;
    } else if own == "value" {
        // A variable, a parameter, or a JSON operation.
        let beside = ["key", "path"].map(|field| says(parent.map_or("", |it| it.text_at(&[field]))));
        said = beside.into_iter().fold(says(outer), Says::max);
    } else if said == Says::Nothing && says(outer) != Says::Nothing && !describes(own) {
        said = if outer == "passwords" { Says::Secret } else { says(outer).min(Says::MaybeSecret) };
    }
    if let Some(flag) = flag_before(path, parent) {
        said = if scalar.text().starts_with('-') { Says::Nothing } else { says(flag) };
    }
    if said < Says::Secret && is_in_chart_values(path) {
        said = said.max(chart_key_says(path, scalar.text()));
    }
    said.hides(scalar.text())
}

/// The `--password` in `[--password, otter]`.
fn flag_before<'a>(path: &Path, list: Option<&'a Node>) -> Option<&'a str> {
    let Step::Item(item) = path.0.last()? else { return None };
    let previous = list?.items().get(item.index.checked_sub(1)?)?.text();
    (previous.starts_with('-') && !previous.contains(['=', ' '])).then_some(previous)
}

/// The parts of the text at `path` that are secret by what it says itself.
pub fn secret_parts(path: &Path, text: &str) -> Vec<Range<usize>> {
    let mut found = urls::credentials(text);
    if is_exempt(path) {
        return found;
    }
    found.extend(assignments::secrets(text));
    found
}

/// The parts of a chart's value that look like a password, for where it is not known what the chart does with it.
pub fn guessed_parts(path: &Path, text: &str) -> Vec<Range<usize>> {
    let mut names = names_above(path).filter(|name| *name != "value");
    let own = names.next().unwrap_or_default();
    let is_values_patch = own == "patch" && (text.contains("values") || text.contains("parameters"));
    if is_exempt(path) || !is_values_patch && !is_in_chart_values(path) {
        return Vec::new();
    }
    let is_setting = is_chart_setting(own) || names.next().is_some_and(|outer| outer.ends_with("abels"));
    if is_values_patch || !is_setting { random_words(text) } else { Vec::new() }
}

/// In what a HelmRelease, an Application or a ConfigMap's `values.yaml` gives to a chart. Until the chart is
/// rendered, nobody knows which of these it puts in a Secret.
fn is_in_chart_values(path: &Path) -> bool {
    path.0.array_windows().any(|[outer, inner]| match (outer.as_key(), inner.as_key()) {
        (Some("spec"), Some("values" | "valuesContent")) => true,
        (Some("helm"), Some("values" | "valuesObject" | "parameters")) => true,
        (Some("data"), Some(file)) => file.contains("values") && (file.ends_with(".yaml") || file.ends_with(".yml")),
        _ => false,
    })
}

fn chart_key_says(path: &Path, value: &str) -> Says {
    let mut names = names_above(path).filter(|name| *name != "value");
    let own = names.next().unwrap_or_default();
    let words = words_of(own);
    if words.last().is_some_and(|word| is_among(word, CHART_SECRETS)) || is_among(&words.concat(), CHART_SECRETS) {
        return Says::Secret;
    }
    if words.last().is_some_and(|word| is_among(word, CHART_CREDENTIALS)) {
        return if is_object_name(value) && !looks_generated(value) { Says::Nothing } else { Says::Secret };
    }
    // As in `secret.data.A` and `envSecrets.A`.
    let outer = names.take(2).flat_map(words_of).collect::<Vec<_>>();
    let has = |list: &str| outer.iter().any(|word| is_among(word, list));
    let holds_data = has("secret secrets secure") && has("data env vars files") && !has("ref from key");
    if holds_data && !describes(own) { Says::Secret } else { Says::Nothing }
}

fn is_chart_setting(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| is_among(word, CHART_SETTINGS))
}

/// The words that look like a password or key, except on a line such as `tag: 1a2b3c4d`.
fn random_words(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut line_start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let key = line.split_once(": ").map_or("", |(key, _)| key);
        let mut start = if key.contains(['{', '"', '=']) { 0 } else { key.len() };
        let has_key = start > 0;
        for word in line[start..].split([' ', '\t', '\r', '\n', '"', '\'', ',']) {
            // A URL keeps its host, and an assignment its name.
            let kept = match word.split_once("://") {
                Some((scheme, rest)) => scheme.len() + 3 + rest.find('/').map_or(rest.len(), |slash| slash + 1),
                None => word.trim_end_matches('=').find('=').map_or(0, |sign| sign + 1),
            };
            let is_image = word.contains("@sha256:");
            let may_be_secret = !is_image && looks_random(&word[kept..]) && Says::MaybeSecret.hides(&word[kept..]);
            if may_be_secret && !(has_key && is_chart_setting(key)) {
                found.push(line_start + start + kept..line_start + start + word.len());
            }
            start += word.len() + 1;
        }
        line_start += line.len();
    }
    found
}

#[cfg(test)]
mod tests {
    use crate::mask::Mask;
    use crate::yaml::{Path, emit, node};

    fn shown(text: &str) -> String {
        emit(&Mask::default().shown("Any", &Path::default(), &node(text)))
    }

    #[test]
    fn a_value_is_hidden_by_its_key_variable_or_flag() {
        for text in [
            "{env: [{name: DB_PASSWORD, value: otter}]}",
            "{data: {apiToken: otter}}",
            "{data: {app.ini: \"[db]\\npassword = otter\\n\"}}",
            "{args: [--password=otter, --token, otter]}",
            "{helm: {parameters: [{name: auth.password, value: otter}]}}",
            "{auth: {password: {value: otter}, passwords: {alice: otter}}}",
            "{s3: {accessKey: me, secretKey: otter}}",
            "{patch: \"- {op: add, path: /spec/password, value: otter}\"}",
            "{spec: {values: {dsn: otter, creds: 'me:otter', secret: {data: {A: otter}}, hook: 'https://a.example/x9Kq2otter7L'}}}",
            "{helm: {values: \"a: b\\nlogin: x9Kq2otter7L\\n\"}}",
        ] {
            assert!(!shown(text).contains("otter"), "{}", shown(text));
        }
    }

    #[test]
    fn references_schemas_and_a_charts_settings_show() {
        for text in [
            "{env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]}",
            "{imagePullSecrets: [{name: hub}], volumes: [{name: token, secret: {secretName: a, defaultMode: 420}}]}",
            "{openAPIV3Schema: {properties: {password: {type: string, description: 'token: any'}}}}",
            "{privateKey: {algorithm: RSA, size: 2048, rotationPolicy: Always}, args: [--use-token, --fast]}",
            "{spec: {values: {image: {tag: 1a2b3c4d}, memory: 1024Mi, class: gp3, mode: ReadWriteOnce}}}",
            "{spec: {values: {opts: -Xmx512m, existingSecret: s3creds01, credentials: aws-creds, keep: 1h30m0s}}}",
            "{helm: {values: \"image:\\n  tag: 1a2b3c4d\\n\", parameters: [{name: image.tag, value: 1a2b3c4d}]}}",
        ] {
            assert_eq!(shown(text), emit(&node(text)));
        }
    }
}
