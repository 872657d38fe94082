//! The KSOPS generator, which prints files with their values decrypted. SOPS leaves their structure readable, so
//! nothing is run, and each ciphertext stands for its value.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{absorb, skeleton};
use crate::render::build::{Build, Site};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::{Fields, Strictness, Word};
use crate::render::finish::set_or_drop;
use crate::render::gap::GapKind;
use crate::render::provenance::Provenance;
use crate::render::recovery::Loss;
use crate::render::resource::Resource;
use crate::source::{File, Source, paths};
use crate::text::Markup;
use crate::yaml::{self, Document, Entry, Node, Origin};

const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";
const BEHAVIOR: &str = "kustomize.config.k8s.io/behavior";

/// Whether a plugin's configuration runs KSOPS. A program that the repository holds may do anything, whatever its name.
pub fn is_ksops(configuration: &Node, source: &Source, folder: &str) -> bool {
    let Some(function) = configuration.at(&["metadata", "annotations", "config.kubernetes.io/function"]) else {
        return configuration.text_at(&["apiVersion"]) == "viaduct.ai/v1"
            && matches!(configuration.text_at(&["kind"]), "ksops" | "ksops-exec");
    };
    let documents = yaml::parse(function.text(), function.origin.file).unwrap_or_default();
    let program = documents.first().map_or("", |document| document.root.text_at(&["exec", "path"]));
    let is_in_repository = program.contains('/') && source.join(folder, program).is_ok_and(|it| source.exists(&it));
    paths::file_name(program) == "ksops" && !is_in_repository
}

/// The entries of a configuration that name a file.
pub fn listed_files(configuration: &Node) -> Vec<&Node> {
    let mut entries: Vec<&Node> = configuration.items_at(&["files"]).iter().collect();
    for secret in configuration.items_at(&["secretFrom"]) {
        for key in ["files", "binaryFiles", "envs"] {
            entries.extend(secret.items_at(&[key]));
        }
    }
    entries
}

pub fn holds_ciphertext(tree: &Node) -> bool {
    let mut found = false;
    tree.walk(&mut |node| found |= node.text().starts_with("ENC[") && Markup::spanning(node.text()).is_some());
    found
}

pub fn run(
    build: &mut Build<'_>,
    site: &Site,
    configuration: &Node,
    provenance: Option<Arc<Provenance>>,
) -> Result<()> {
    let fields = Fields::of(configuration, "a KSOPS generator", Strictness::Lenient)?;
    if fields.get("files").is_none() && fields.get("secretFrom").is_none() {
        return Err(RenderError::invalid(fields.origin, "a KSOPS generator needs `files` or `secretFrom`"));
    }
    let generator = Ksops { site, provenance };
    for entry in fields.words("files")? {
        build.attempt(Loss::Resources, |build| generator.add_manifests(build, &entry))?;
    }
    for secret in fields.each("secretFrom", Ok)? {
        build.attempt(Loss::Resources, |build| generator.add_secret(build, secret))?;
    }
    Ok(())
}

struct Ksops<'a> {
    site: &'a Site,
    provenance: Option<Arc<Provenance>>,
}

impl Ksops<'_> {
    /// KSOPS opens the file itself, so kustomize's load restriction does not hold.
    fn read(&self, path: &str, at: Origin) -> Result<Arc<File>> {
        let source = self.site.folder.source();
        let file = source.join(&self.site.folder.path, path).and_then(|path| source.read(&path));
        let file = file.map_err(|error| Cause::Source(error).at(at))?;
        // A git filter may have decrypted it for this checkout alone.
        if !file.text().contains("ENC[") && !file.text().contains("sops") && !source.files().is_encrypted(file.id) {
            return Err(RenderError::invalid(at, format!("{} is not encrypted with SOPS, so KSOPS fails", file.path)));
        }
        Ok(file)
    }

    fn add_manifests(&self, build: &mut Build<'_>, entry: &Word) -> Result<()> {
        let file = self.read(entry, entry.origin)?;
        if build.skips_locked(file.id, entry.origin) {
            return Ok(());
        }
        let unreadable = |part| GapKind::Encrypted { what: file.path.clone(), part };
        // SOPS tells a file's format by its extension, and encrypts any other file as a whole.
        if !paths::has_manifest_extension(entry) {
            build.skip(entry.origin, unreadable("all its content"));
            return Ok(());
        }
        for mut document in build.resources_of(&file)? {
            document.root.remove("sops");
            match encrypted_essential(&document.root) {
                Some(part) => build.skip(entry.origin, unreadable(part)),
                None => self.add(build, document)?,
            }
        }
        Ok(())
    }

    fn add_secret(&self, build: &mut Build<'_>, secret: Fields<'_>) -> Result<()> {
        let mut root = secret_without_values(secret)?;
        let skips = build.layer.skips.len();
        let [mut texts, mut binaries] = [(); 2].map(|()| Node::map(Vec::new(), secret.origin));
        for (field, values) in [("files", &mut texts), ("binaryFiles", &mut binaries)] {
            for entry in secret.words(field)? {
                let (key, path) = entry.split_once('=').unwrap_or((paths::file_name(&entry), &entry));
                if path.contains('=') {
                    return Err(RenderError::invalid(entry.origin, "a file entry must be `path` or `key=path`"));
                }
                values.set(key, stand_in_for(&*self.read(path, entry.origin)?));
            }
        }
        for entry in secret.words("envs")? {
            let file = self.read(&entry, entry.origin)?;
            if !entry.ends_with(".env") {
                build.skip(entry.origin, GapKind::Encrypted { what: file.path.clone(), part: "its keys" });
            } else if !build.skips_locked(file.id, entry.origin) {
                add_variables(&file, &mut texts);
            }
        }
        for (field, values) in [("stringData", texts), ("data", binaries)] {
            if !values.is_blank() {
                root.set(field, values);
            }
        }
        let is_unsure = build.layer.skips.len() > skips;
        let resource = Resource { is_unsure, ..Resource::new(root, build.resources.schema()) };
        self.add_resource(build, resource)
    }

    fn add(&self, build: &mut Build<'_>, document: Document) -> Result<()> {
        let resource = build.new_resource(document, None);
        self.add_resource(build, resource)
    }

    /// kustomize takes a generator's options from two annotations of each object, and removes those.
    fn add_resource(&self, build: &mut Build<'_>, mut resource: Resource) -> Result<()> {
        let mut annotations =
            resource.node.at(&["metadata", "annotations"]).cloned().unwrap_or(Node::null(Origin::NONE));
        let (needs_hash, stated_behavior) = (annotations.remove(NEEDS_HASH), annotations.remove(BEHAVIOR));
        set_or_drop(&mut resource.node, "annotations", annotations);
        if let Some(flag) = needs_hash {
            resource.memory.needs_hash = match flag.text() {
                "true" | "True" | "TRUE" | "t" | "T" | "1" => true,
                "false" | "False" | "FALSE" | "f" | "F" | "0" => false,
                _ => return Err(RenderError::invalid(flag.origin, format!("`{NEEDS_HASH}` must be true or false"))),
            };
        }
        let behavior = match stated_behavior.as_ref().map(Node::text) {
            Some("create") => "create",
            Some("merge") => "merge",
            Some("replace") => "replace",
            _ => "unspecified",
        };
        resource.memory.behavior = Some(behavior);
        resource.memory.provenance.clone_from(&self.provenance);
        resource.is_decrypted = true;
        absorb(build, self.site, resource, behavior, false)
    }
}

/// What an object has encrypted, if nothing can be said of it without that.
fn encrypted_essential(object: &Node) -> Option<&'static str> {
    let is_encrypted = |keys: &[&str]| object.at(keys).is_some_and(holds_ciphertext);
    let identity = [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    if identity.into_iter().any(is_encrypted) {
        return Some("the kind, name or namespace of an object");
    }
    if [NEEDS_HASH, BEHAVIOR].into_iter().any(|key| is_encrypted(&["metadata", "annotations", key])) {
        return Some("the generator options of an object");
    }
    // These decide what else is rendered.
    let is_application = object.text_at(&["apiVersion"]).starts_with("argoproj.io/")
        && object.text_at(&["kind"]).starts_with("Application");
    if is_application && is_encrypted(&["spec"]) {
        return Some("the settings of an Application");
    }
    None
}

/// Of the metadata, KSOPS keeps only these four fields.
fn secret_without_values(secret: Fields<'_>) -> Result<Node> {
    let metadata = secret.section_or_empty("metadata")?;
    let name = metadata.word("name")?;
    if name.is_empty() {
        return Err(RenderError::invalid(secret.origin, "an entry of `secretFrom` needs a `metadata.name`"));
    }
    let mut root = skeleton("Secret", &name, &metadata.word("namespace")?, secret.origin);
    for field in ["labels", "annotations"] {
        let pairs = metadata.pairs(field)?.into_iter().map(|(key, value)| Entry::new(key, value.node()));
        set_or_drop(&mut root, field, Node::map(pairs.collect(), metadata.origin));
    }
    if let Some(secret_type) = secret.word("type")?.given() {
        root.set("type", secret_type.node());
    }
    Ok(root)
}

/// A value that counts as a ciphertext, and that changes whenever the file does.
fn stand_in_for(file: &File) -> Node {
    let text = format!("ENC[sha256:{}]", hex::encode(Sha256::digest(file.bytes())));
    Node::string(text, Origin::new(file.id, 0..file.text().len()))
}

/// SOPS writes a line for each variable, and keeps its own data in those that start with `sops_`.
fn add_variables(file: &File, values: &mut Node) {
    let mut offset = 0;
    for raw in file.text().split_inclusive('\n') {
        let line = raw.trim_end();
        if let Some((key, value)) = line.split_once('=')
            && !key.starts_with('#')
            && !key.starts_with("sops_")
        {
            let end = offset + line.len();
            let key = key.trim().strip_prefix("export ").unwrap_or(key).trim();
            values.set(key, Node::string(value, Origin::new(file.id, end - value.len()..end)));
        }
        offset += raw.len();
    }
}
