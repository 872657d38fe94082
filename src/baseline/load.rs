//! Reads a baseline from a file or folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::format::{self, FormatError, MARK, Record};
use super::{DEFAULT_PATH, Deployment, RecordedCopy, Stored};
use crate::source::{File, Source, SourceError, paths};
use crate::yaml::{Node, Origin};

#[derive(Debug)]
pub enum Baseline {
    /// The copies, and the files that were edited after `record` wrote them.
    Recorded { copies: Vec<RecordedCopy>, edited: Vec<String> },
    /// Manifests or a dump, which know nothing of targets.
    Pool(Vec<Stored>),
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("cannot read the baseline: {0}")]
    Source(#[from] SourceError),
    #[error("cannot read the baseline: {file}:{line}: {cause}")]
    Content { file: String, line: usize, cause: String },
    #[error("the baseline {0} is a kustomization; give its output instead, or use --base-ref")]
    Kustomization(String),
}

fn refused(file: &File, at: Origin, cause: impl ToString) -> BaselineError {
    BaselineError::Content { file: file.path.clone(), line: file.position(at.start).line, cause: cause.to_string() }
}

#[derive(Default)]
struct Content {
    records: Vec<(Record, Arc<File>)>,
    resources: Vec<Node>,
}

impl Baseline {
    /// Each object with its target, which is empty in a pool.
    pub fn objects(&self) -> Box<dyn Iterator<Item = (&str, &Stored)> + '_> {
        match self {
            Self::Recorded { copies, .. } => Box::new(
                copies.iter().flat_map(|copy| copy.objects.iter().map(move |stored| (copy.target.as_str(), stored))),
            ),
            Self::Pool(pool) => Box::new(pool.iter().map(|stored| ("", stored))),
        }
    }

    /// `annotation` is the one that holds a live object's last applied manifest.
    pub fn load(source: &Source, path: &str, annotation: &str) -> Result<Self, BaselineError> {
        let root = source.resolve(path)?;
        let mut files = if root.is_folder { source.list(&root.path, false)? } else { vec![root.path.clone()] };
        files.retain(|file| !root.is_folder || paths::has_manifest_extension(file));
        let contents: Vec<_> = files.par_iter().map(|file| content(source.read(file)?, !root.is_folder)).collect();
        let contents = contents.into_iter().collect::<Result<Vec<Content>, BaselineError>>()?;

        if path.ends_with(DEFAULT_PATH) && contents.iter().all(|content| content.resources.is_empty())
            || contents.iter().any(|content| !content.records.is_empty())
        {
            let (mut targets, mut edited) = (BTreeMap::<(String, Option<Deployment>), Vec<Stored>>::new(), Vec::new());
            for (record, file) in contents.into_iter().flat_map(|content| content.records) {
                if record.edited {
                    edited.push(file.path.clone());
                }
                targets.entry((record.target, record.deployment)).or_default().push(record.stored);
            }
            let copy = |((target, deployment), objects): (_, Vec<Stored>)| RecordedCopy {
                target,
                deployment,
                objects: objects.into(),
            };
            return Ok(Self::Recorded { copies: targets.into_iter().map(copy).collect(), edited });
        }
        if let Some(file) = files.iter().find(|file| paths::file_name(file).starts_with("kustomization.")) {
            return Err(BaselineError::Kustomization(source.display(file)));
        }
        let resources: Vec<Node> = contents.into_iter().flat_map(|content| content.resources).collect();
        Ok(Self::Pool(resources.into_par_iter().map(|node| Stored::detected(node.as_yaml_1_1(), annotation)).collect()))
    }
}

/// A folder may hold other YAML beside its resources; a file that is the baseline by itself may not.
fn content(file: Arc<File>, only_resources: bool) -> Result<Content, BaselineError> {
    let mut content = Content::default();
    let documents = file.documents().map_err(|error| match format::is_record(file.text()) {
        Err(newer) => refused(&file, file.origin(), newer),
        Ok(_) => refused(&file, error.at, &error),
    })?;
    for root in documents.iter().map(|document| &document.root) {
        if root.get(MARK).is_some() {
            let record = format::read(root).map_err(|error: FormatError| refused(&file, root.origin, error))?;
            content.records.push((record, file.clone()));
        } else if let Err(stray) = collect(root, &mut content.resources)
            && (only_resources || root.is_scalar())
        {
            return Err(refused(&file, stray, "this is no Kubernetes resource: it needs apiVersion and kind"));
        }
    }
    Ok(content)
}

/// Adds a resource, or the items of a list of them. The error is the place of something else.
pub(super) fn collect(node: &Node, resources: &mut Vec<Node>) -> Result<(), Origin> {
    let kind = node.text_at(&["kind"]);
    match node.get("items") {
        Some(items) if kind.ends_with("List") => items.items().iter().try_for_each(|item| collect(item, resources)),
        _ if kind.is_empty() || node.text_at(&["apiVersion"]).is_empty() => Err(node.origin),
        _ => {
            resources.push(node.clone());
            Ok(())
        }
    }
}
