//! Field specs, which say where in which kinds a transformer writes, and the one walker that follows them.

use smallvec::SmallVec;

use super::error::{RenderError, Result};
use super::fields::Fields;
use super::resource::KustomizeId;
use crate::patch::{Hop, Route};
use crate::yaml::{Node, Origin, Text};

/// A group, version and kind, of which an empty part matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kinds {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
}

impl Kinds {
    pub fn read(fields: Fields<'_>) -> Result<Self> {
        Ok(Self { group: fields.text("group")?, version: fields.text("version")?, kind: fields.text("kind")? })
    }

    fn admit(&self, kind: &str, group: &str, version: &str) -> bool {
        [(&self.kind, kind), (&self.group, group), (&self.version, version)]
            .iter()
            .all(|(own, other)| own.is_empty() || own == other)
    }

    pub fn include(&self, id: &KustomizeId) -> bool {
        (self.kind.is_empty() || self.kind == id.kind)
            && (self.group.is_empty() || self.group == id.group())
            && (self.version.is_empty() || self.version == id.version())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldSpec {
    pub kinds: Kinds,
    pub path: Text,
    pub create: bool,
}

/// A place that a field spec leads to.
pub struct Site {
    pub route: Route,
    /// `None` if it is still to be made.
    pub found: Option<Node>,
}

#[derive(Default)]
pub struct Sites {
    pub leaves: Vec<Site>,
    /// Empty collections that kustomize leaves behind on a way that leads nowhere.
    pub litter: Vec<(Route, Node)>,
}

/// Splits at each separator that has no backslash before it.
pub fn split_escaped(path: &str, separator: char) -> Vec<Text> {
    let mut parts: Vec<Text> = Vec::new();
    for part in path.strip_prefix(separator).unwrap_or(path).split(separator) {
        match parts.last_mut().and_then(|last| Some((last.strip_suffix('\\')?.to_owned(), last))) {
            Some((start, last)) => *last = format!("{start}{separator}{part}").into(),
            None => parts.push(part.into()),
        }
    }
    parts
}

/// The first name of a path, and the rest if there is one.
fn first_name(path: &str) -> (std::borrow::Cow<'_, str>, Option<&str>) {
    let (mut end, mut has_escapes) = (None, false);
    for (at, byte) in path.bytes().enumerate() {
        if byte == b'/' && !path[..at].ends_with('\\') {
            end = Some(at);
            break;
        }
        has_escapes |= byte == b'/';
    }
    let name = &path[..end.unwrap_or(path.len())];
    (if has_escapes { name.replace("\\/", "/").into() } else { name.into() }, end.map(|end| &path[end + 1..]))
}

impl FieldSpec {
    pub fn new(path: &str, create: bool) -> Self {
        Self { kinds: Kinds::default(), path: path.into(), create }
    }

    pub fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("group version kind path create")?;
        Ok(Self { kinds: Kinds::read(fields)?, path: fields.text("path")?, create: fields.flag("create")? })
    }

    /// Whether `table` leaves room for this spec. It has none if it holds the path for kinds that this covers.
    pub fn is_new_to<'a>(&self, table: impl IntoIterator<Item = &'a Self>, at: Origin) -> Result<bool> {
        let covers = |old: &&Self| {
            old.path == self.path && self.kinds.admit(&old.kinds.kind, &old.kinds.group, &old.kinds.version)
        };
        match table.into_iter().find(covers) {
            Some(old) if old.create != self.create => {
                Err(RenderError::invalid(at, format!("two field specs for {} disagree on `create`", self.path)))
            }
            found => Ok(found.is_none()),
        }
    }

    /// Finds this spec's places in `node`. With `may_create`, a spec that says so also yields missing ones.
    pub fn sites(&self, node: &Node, may_create: bool, at: Origin) -> Result<Sites> {
        let mut walk =
            Walk { spec: self, create: self.create && may_create, at, route: SmallVec::new(), sites: Sites::default() };
        walk.descend(node, Some(self.path.strip_prefix('/').unwrap_or(&self.path)))?;
        Ok(walk.sites)
    }
}

struct Walk<'a> {
    spec: &'a FieldSpec,
    create: bool,
    at: Origin,
    /// Most walks find nothing, and this keeps them off the heap.
    route: SmallVec<[Hop; 10]>,
    sites: Sites,
}

impl Walk<'_> {
    fn descend(&mut self, node: &Node, path: Option<&str>) -> Result<()> {
        let Some(path) = path else {
            self.sites.leaves.push(Site { route: self.route.to_vec(), found: Some(node.clone()) });
            return Ok(());
        };
        for (index, item) in node.items().iter().enumerate() {
            self.route.push(Hop::Index(index));
            self.descend(item, Some(path))?;
            self.route.pop();
        }
        if node.is_scalar() && !node.is_null() {
            let problem = format!(
                "{} is in the way of the field {}, which a transformer looks for",
                node.shape(),
                self.spec.path
            );
            return Err(RenderError::invalid(node.origin.or(self.at), problem));
        }
        if node.is_map() { self.field(Some(node), path) } else { Ok(()) }
    }

    /// `map` is `None` where it is still to be made.
    fn field(&mut self, map: Option<&Node>, path: &str) -> Result<()> {
        let (name, rest) = first_name(path);
        let (name, is_list) = name.strip_suffix("[]").map_or((&*name, false), |name| (name, true));
        if name.is_empty() {
            return Err(RenderError::invalid(
                self.at,
                format!("the field spec {:?} has an empty name", self.spec.path),
            ));
        }
        let child = map.and_then(|map| map.get(name));
        if child.is_none() && (is_list || !self.create) {
            if map.is_none() {
                self.sites.litter.push((self.route.to_vec(), Node::map(Vec::new(), self.at)));
            }
            return Ok(());
        }
        self.route.push(Hop::Key(name.into()));
        match (child, rest) {
            (Some(null), _) if null.is_null() && is_list => {
                self.sites.litter.push((self.route.to_vec(), Node::list(Vec::new(), null.origin)))
            }
            (Some(child), _) if !(child.is_null() && self.create) => self.descend(child, rest)?,
            (_, Some(rest)) => self.field(None, rest)?,
            (_, None) => self.sites.leaves.push(Site { route: self.route.to_vec(), found: None }),
        }
        self.route.pop();
        Ok(())
    }
}
