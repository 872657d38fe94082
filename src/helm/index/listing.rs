//! Reads an index.yaml of any size as a stream. What it says of each chart waits in a file until that is asked for.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use granit_parser::{Event, Parser, ScanError};
use serde::{Deserialize, Serialize};

use crate::yaml::{MAX_NESTING, parser_options};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Deserialize, Serialize)]
pub struct Entry {
    pub version: Option<String>,
    pub digest: Option<String>,
    pub urls: Option<Vec<String>>,
}

pub struct Listing {
    /// Each chart's entries as JSON.
    file: Mutex<File>,
    /// Where those start, and their length.
    places: HashMap<String, (u64, u64)>,
}

impl Listing {
    /// `None` if the text is no index.
    pub fn read(mut text: File) -> io::Result<Option<Self>> {
        let mut listing = Self { file: Mutex::new(tempfile::tempfile()?), places: HashMap::new() };
        // The YAML parser would hold all of a JSON text, until it knows that no `:` follows.
        let is_index = listing.add_json(from_start(&mut text)?)? || listing.add_yaml(from_start(&mut text)?)?;
        Ok(if is_index { Some(listing) } else { None })
    }

    pub fn entries(&self, chart: &str) -> io::Result<Option<Vec<Entry>>> {
        let Some((start, length)) = self.places.get(chart) else { return Ok(None) };
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(*start))?;
        Ok(Some(serde_json::from_reader(BufReader::new((&*file).take(*length)))?))
    }

    fn add(&mut self, chart: String, entries: &[Entry]) -> io::Result<()> {
        let (file, json) = (self.file.get_mut().unwrap_or_else(PoisonError::into_inner), serde_json::to_vec(entries)?);
        self.places.insert(chart, (file.stream_position()?, json.len() as u64));
        file.write_all(&json)
    }

    fn add_json(&mut self, text: impl Read) -> io::Result<bool> {
        #[derive(Deserialize)]
        struct Index {
            #[serde(rename = "apiVersion")]
            _api_version: String,
            entries: Option<HashMap<String, Option<Vec<Option<Entry>>>>>,
        }
        let Ok(Index { entries, .. }) = serde_json::from_reader(text) else { return Ok(false) };
        for (chart, entries) in entries.unwrap_or_default() {
            self.add(chart, &Vec::from_iter(entries.into_iter().flatten().flatten()))?;
        }
        Ok(true)
    }

    fn add_yaml(&mut self, text: impl BufRead) -> io::Result<bool> {
        let mut failure = None;
        let lines = text.split(b'\n').map_while(|line| line.map_err(|error| failure = Some(error)).ok());
        let characters = lines.flat_map(|line| Vec::from_iter(String::from_utf8_lossy(&line).chars().chain(['\n'])));
        let parser = Parser::new_from_iter_with_options(characters, parser_options());
        let events = parser.map(|parsed| parsed.map(|(event, _)| event));
        let outcome = Reader { events, anchors: HashMap::new() }.index(self);
        match (outcome, failure) {
            (_, Some(error)) | (Err(Stop::Storage(error)), _) => Err(error),
            (outcome, None) => Ok(outcome.is_ok()),
        }
    }
}

fn from_start(file: &mut File) -> io::Result<impl BufRead> {
    file.rewind()?;
    let mut reader = BufReader::new(file);
    if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Ok(reader)
}

enum Stop {
    NoIndex,
    Storage(io::Error),
}

/// A YAML value, with only those keys that lead to an archive.
#[derive(Clone)]
enum Value {
    Text(Rc<str>),
    List(Rc<[Value]>),
    Map(Rc<[(Cow<'static, str>, Value)]>),
}

impl Value {
    fn text(&self) -> Option<String> {
        if let Self::Text(text) = self { Some(text.to_string()) } else { None }
    }

    fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    fn entry(&self) -> Option<Entry> {
        let Self::Map(fields) = self else { return None };
        let field = |name| fields.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        let url = field("urls").and_then(|urls| urls.items().first()?.text());
        let [version, digest] = ["version", "digest"].map(|name| field(name)?.text());
        Some(Entry { version, digest, urls: url.map(|url| vec![url]) })
    }
}

struct Reader<Events> {
    events: Events,
    anchors: HashMap<usize, Value>,
}

impl<Events: Iterator<Item = Result<Event<'static>, ScanError>>> Reader<Events> {
    /// Like helm, it reads no further than the first document.
    fn index(&mut self, listing: &mut Listing) -> Result<(), Stop> {
        let Event::MappingStart { .. } = self.next()? else { return Err(Stop::NoIndex) };
        // Any text is some YAML, so this tells an index from a proxy's error page.
        let mut has_api_version = false;
        while let Some(key) = self.key()? {
            has_api_version |= key == "apiVersion";
            match self.next()? {
                Event::MappingStart { .. } if key == "entries" => self.charts(listing)?,
                start => drop(self.value(start, 0)?),
            }
        }
        if has_api_version { Ok(()) } else { Err(Stop::NoIndex) }
    }

    fn charts(&mut self, listing: &mut Listing) -> Result<(), Stop> {
        while let Some(chart) = self.key()? {
            let start = self.next()?;
            let entries = Vec::from_iter(self.value(start, 0)?.items().iter().filter_map(Value::entry));
            listing.add(chart.into_owned(), &entries).map_err(Stop::Storage)?;
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Event<'static>, Stop> {
        loop {
            match self.events.next() {
                Some(Ok(Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::Anchor { .. })) => {}
                Some(Ok(event)) => return Ok(event),
                Some(Err(_)) | None => return Err(Stop::NoIndex),
            }
        }
    }

    /// `None` at the end of the map.
    fn key(&mut self) -> Result<Option<Cow<'static, str>>, Stop> {
        match self.next()? {
            Event::MappingEnd { .. } => Ok(None),
            Event::Scalar { value, .. } => Ok(Some(value)),
            _ => Err(Stop::NoIndex),
        }
    }

    fn value(&mut self, start: Event<'static>, depth: usize) -> Result<Value, Stop> {
        let (value, anchor) = match start {
            _ if depth > MAX_NESTING => return Err(Stop::NoIndex),
            Event::Alias { anchor_id, .. } => return self.anchors.get(&anchor_id).cloned().ok_or(Stop::NoIndex),
            Event::Scalar { value, anchor_id, .. } => (Value::Text(value.into()), anchor_id),
            Event::SequenceStart { anchor_id, .. } => {
                let mut items = Vec::new();
                loop {
                    match self.next()? {
                        Event::SequenceEnd { .. } => break (Value::List(items.into()), anchor_id),
                        start => items.push(self.value(start, depth + 1)?),
                    }
                }
            }
            Event::MappingStart { anchor_id, .. } => {
                let mut fields = Vec::new();
                while let Some(key) = self.key()? {
                    let start = self.next()?;
                    let value = self.value(start, depth + 1)?;
                    if matches!(&*key, "version" | "digest" | "urls") {
                        fields.push((key, value));
                    }
                }
                (Value::Map(fields.into()), anchor_id)
            }
            _ => return Err(Stop::NoIndex),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }
}
