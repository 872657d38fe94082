//! helm fetches whatever URL a chart's values.schema.json refers to, with no regard to mirrors or allowed hosts.
//! So those documents are fetched here, and helm gets a copy of the chart whose schemas refer only to files.
//! helm also opens any `file://` URL, and quotes what it finds. So it gets no schema that was not read here.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::Value;
use url::Url;

use super::archive::{self, Contents, Room};
use super::error::{ChartError, Result};
use super::http::{Request, TRY_LATER, shown};
use super::mirror::mirrored;
use super::{Chart, Charts, scratch};

const SCHEMA: &str = "values.schema.json";
const MAX_DOCUMENTS: usize = 200;
const MAX_DOCUMENT_MIB: u64 = 20;
const REFERENCES: [&str; 4] = ["$ref", "$dynamicRef", "$recursiveRef", "$schema"];
/// On json-schema.org. helm has these built in.
const DRAFTS: [&str; 6] = [
    "/schema",
    "/draft-04/schema",
    "/draft-06/schema",
    "/draft-07/schema",
    "/draft/2019-09/schema",
    "/draft/2020-12/schema",
];

pub struct OfflineChart {
    pub folder: PathBuf,
    pub contents: Contents,
    /// The names of the files that could not be had, and why.
    gaps: Vec<(String, ChartError)>,
}

impl OfflineChart {
    /// A document that could not be had matters only if helm misses it: a schema need not use all its definitions.
    pub fn cause_of(&self, complaint: &str) -> Option<ChartError> {
        let (_, cause) = self.gaps.iter().find(|(file, _)| complaint.contains(file))?;
        Some(cause.clone().about("for its values.schema.json"))
    }
}

impl Charts {
    /// `None` if helm can have the chart as it is.
    pub(super) fn with_local_schemas(&self, chart: &Chart) -> Result<Option<Arc<OfflineChart>>> {
        if !chart.contents.keys().any(|path| is_schema(path) || is_packed_subchart(path)) {
            return Ok(None);
        }
        self.offline.get_or_init(&chart.digest, || {
            let mut copier = Copier { charts: self, folder: scratch::new_folder()?, files: 0, gaps: Vec::new() };
            let Some(contents) = copier.chart(&chart.contents)? else { return Ok(None) };
            let folder = copier.folder.join("chart");
            archive::write(&contents, &folder)?;
            Ok(Some(Arc::new(OfflineChart { folder, contents, gaps: copier.gaps })))
        })
    }

    fn schema_at(&self, url: &Url) -> Result<Arc<Value>> {
        if url.scheme() == "file" {
            let path = url.path().trim_start_matches('/');
            return Err(ChartError::Refused(format!("helm cannot read {path} from a chart")));
        }
        let mirror = mirrored(&self.options.mirrors, url.as_str()).and_then(|mirror| Url::parse(&mirror).ok());
        let url = mirror.as_ref().filter(|mirror| mirror.scheme() != "oci").unwrap_or(url);
        // What a URL holds can change, so the stored copy only stands in for a host that cannot be asked.
        self.schemas.get_or_init(url, || match self.download_schema(url) {
            Err(failure @ (ChartError::Unavailable { .. } | ChartError::Outage { .. })) => self
                .stored_schema(url)
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .map(Arc::new)
                .ok_or(failure),
            schema => schema.map(Arc::new),
        })
    }

    fn download_schema(&self, url: &Url) -> Result<Value> {
        // helm would send no login either.
        let response = self.http.get(Request::new(url, MAX_DOCUMENT_MIB))?;
        if response.is_missing() {
            return Err(ChartError::Refused(format!("{} does not exist", shown(url))));
        }
        let body = self.http.successful(response)?.body;
        let unreadable = |_| ChartError::unavailable(format!("{} is no JSON", shown(url)), TRY_LATER);
        let schema = serde_json::from_slice(&body).map_err(unreadable)?;
        self.store_schema(url, &body);
        Ok(schema)
    }
}

struct Copier<'a> {
    charts: &'a Charts,
    folder: PathBuf,
    files: usize,
    gaps: Vec<(String, ChartError)>,
}

/// The documents that one values.schema.json reaches.
#[derive(Default)]
struct Documents {
    /// Parts of schemas that have an `$id`, each with the URL that it is relative to.
    embedded: HashMap<Url, (Url, Value)>,
    /// Each with the name of its file.
    reached: Vec<(Url, String)>,
}

impl Copier<'_> {
    /// `None` if nothing has to change.
    fn chart(&mut self, contents: &Contents) -> Result<Option<Contents>> {
        let mut changed = Contents::new();
        for (path, bytes) in contents {
            if is_schema(path)
                && let Some(copy) = self.schema(bytes)?
            {
                changed.insert(path.clone(), copy);
            } else if is_packed_subchart(path) {
                // It is packed anew in any case, since helm might find a file in a crafted archive that we do not.
                let subchart = archive::unpack(bytes, &mut Room::default())?;
                changed.insert(path.clone(), archive::pack(&self.chart(&subchart)?.unwrap_or(subchart))?);
            }
        }
        if changed.is_empty() { Ok(None) } else { Ok(Some(contents.clone().into_iter().chain(changed).collect())) }
    }

    fn schema(&mut self, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        // helm too drops a byte order mark, and reads past bytes that are not UTF-8.
        let text = String::from_utf8_lossy(bytes);
        let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
        if text.is_empty() {
            return Ok(None);
        }
        let mut root: Value = match serde_json::from_str(text) {
            Ok(root) => root,
            Err(cause) => return self.stand_in(unreadable(text, &cause)).map(Some),
        };
        let base = Url::parse(&format!("file:///{SCHEMA}")).map_err(std::io::Error::other)?;
        let mut documents = Documents::default();
        documents.embedded.insert(base.clone(), (base.clone(), Value::clone(&root)));
        documents.note_embedded(&root, &base, None);
        self.repoint(&mut root, &base, &mut documents)?;
        let mut next = 0;
        while let Some((url, file)) = documents.reached.get(next).cloned() {
            next += 1;
            let (base, mut document) = match documents.embedded.get(&url) {
                Some(embedded) => embedded.clone(),
                None => match self.charts.schema_at(&url) {
                    Ok(fetched) => {
                        documents.note_embedded(&fetched, &url, None);
                        (url, Value::clone(&fetched))
                    }
                    Err(cause) => {
                        self.gaps.push((file, cause));
                        continue;
                    }
                },
            };
            self.repoint(&mut document, &base, &mut documents)?;
            scratch::write(&self.folder.join(file), document.to_string().as_bytes())?;
        }
        Ok((next > 0).then(|| root.to_string().into()))
    }

    /// A schema that refers to a missing file. It fails only if helm uses it, which it does not for a disabled subchart.
    fn stand_in(&mut self, cause: ChartError) -> Result<Vec<u8>> {
        let file = format!("unread-{}.json", self.gaps.len());
        let schema = serde_json::json!({"$ref": self.url_of(&file)?.as_str()});
        self.gaps.push((file, cause));
        Ok(schema.to_string().into())
    }

    fn url_of(&self, file: &str) -> std::io::Result<Url> {
        Url::from_file_path(self.folder.join(file))
            .map_err(|()| std::io::Error::other("the temporary folder's path is not absolute"))
    }

    /// Every reference that names a document gets a file, even one within the same schema. Then helm has no URL left
    /// to fetch, however it reads `$id`.
    fn repoint(&mut self, value: &mut Value, base: &Url, documents: &mut Documents) -> Result<()> {
        let base = own_url(value, base).unwrap_or_else(|| base.clone());
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.repoint(item, &base, documents)),
            Value::Object(fields) => fields.iter_mut().try_for_each(|(key, field)| match field {
                Value::String(reference) if REFERENCES.contains(&key.as_str()) => {
                    self.repoint_one(reference, &base, documents)
                }
                _ => self.repoint(field, &base, documents),
            }),
            _ => Ok(()),
        }
    }

    fn repoint_one(&mut self, reference: &mut String, base: &Url, documents: &mut Documents) -> Result<()> {
        let (address, fragment) = reference.split_at(reference.find('#').unwrap_or(reference.len()));
        let is_draft = |rest: &str| DRAFTS.contains(&rest);
        let on_site = ["http://json-schema.org", "https://json-schema.org"].map(|site| address.strip_prefix(site));
        if address.is_empty() || address.starts_with("urn:") || on_site.into_iter().flatten().any(is_draft) {
            return Ok(());
        }
        let url = base.join(address).map_err(|_| ChartError::Refused(format!("its {SCHEMA} holds a broken URL")))?;
        let file = match documents.reached.iter().find(|(reached, _)| *reached == url) {
            Some((_, file)) => file.clone(),
            None if self.files == MAX_DOCUMENTS => {
                return Err(ChartError::Refused(format!("schema limit: it refers to over {MAX_DOCUMENTS} documents")));
            }
            None => {
                self.files += 1;
                let file = format!("schema-{}.json", self.files);
                documents.reached.push((url, file.clone()));
                file
            }
        };
        *reference = format!("{}{fragment}", self.url_of(&file)?);
        Ok(())
    }
}

impl Documents {
    /// A part that gets a file of its own takes along the draft that it was written for.
    fn note_embedded(&mut self, value: &Value, base: &Url, draft: Option<&Value>) {
        let draft = value.get("$schema").filter(|draft| draft.is_string()).or(draft);
        let own = own_url(value, base);
        if let Some(url) = own.as_ref().filter(|url| !self.embedded.contains_key(url))
            && self.embedded.len() < MAX_DOCUMENTS
        {
            let mut part = value.clone();
            if let Some(draft) = draft {
                part["$schema"] = draft.clone();
            }
            self.embedded.insert(url.clone(), (base.clone(), part));
        }
        let items = value.as_array().into_iter().flatten();
        for child in items.chain(value.as_object().into_iter().flat_map(|fields| fields.values())) {
            self.note_embedded(child, own.as_ref().unwrap_or(base), draft);
        }
    }
}

/// The path within the chart or unpacked subchart that holds the file: `a.yaml` for `charts/db/a.yaml`.
fn in_own_chart(mut path: &str) -> &str {
    while let Some((_, rest)) = path.strip_prefix("charts/").and_then(|below| below.split_once('/')) {
        path = rest;
    }
    path
}

/// A file of that name elsewhere is data, which a template may print.
fn is_schema(path: &str) -> bool {
    in_own_chart(path) == SCHEMA
}

fn is_packed_subchart(path: &str) -> bool {
    let path = in_own_chart(path);
    path.starts_with("charts/") && archive::is_subchart(path)
}

/// helm refuses broken JSON too. But it reads some that we cannot, such as a list that nests 200 deep.
fn unreadable(text: &str, cause: &serde_json::Error) -> ChartError {
    match serde_json::from_str::<IgnoredAny>(text) {
        Err(cause) => ChartError::Refused(format!("it is no JSON: {cause}")),
        Ok(_) => ChartError::unavailable(format!("it cannot be read: {cause}"), "simplify the schema at that place"),
    }
}

fn own_url(value: &Value, base: &Url) -> Option<Url> {
    let id = value.get("$id")?.as_str()?.split('#').next().filter(|id| !id.is_empty())?;
    base.join(id).ok()
}
