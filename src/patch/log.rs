//! The write log: what one patch or transformer did to one resource.

use rustc_hash::FxHashSet;

use crate::yaml::{Node, Origin, Path, Text};

#[derive(Clone, Debug, Default)]
pub struct Journal {
    pub writes: Vec<Write>,
    pub remarks: Vec<Remark>,
    /// Every text that the resource has had, once one of its lists is long. An element whose key is not among them
    /// repeats none, which keeps appends linear. It passes from each edit to the next.
    pub texts: Option<Box<FxHashSet<Text>>>,
}

#[derive(Clone, Debug)]
pub struct Write {
    /// Empty for the whole resource.
    pub path: Path,
    pub kind: WriteKind,
    /// The line that asks for the write.
    pub origin: Origin,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKind {
    /// A scalar, a list without a merge key, or something new.
    Set,
    /// A whole map or list, by `$patch: replace` or a JSON operation.
    Replace,
    /// A new element of a list.
    Insert,
    Delete,
    /// Either end of a JSON `move`, which loses nothing at its source.
    Move,
    /// A JSON operation that failed at this place.
    Blocked,
}

/// Something that a patch did, or failed to do, which its writes do not show.
#[derive(Clone, Debug)]
pub enum Remark {
    /// `$patch: replace` on a resource or an existing element, where kustomize keeps the old content.
    IgnoredReplace { path: Path, origin: Origin },
    /// An element of the patch lacks the key of its list, and `lost` went with that.
    /// `is_as_meant` if it is a delete, and the list has lost just what the patch's deletes describe.
    MissingKey { list: Path, key: Text, origin: Origin, lost: Vec<Node>, is_as_meant: bool },
    /// kustomize dropped an element of the patch whose second key, such as a protocol, only one side states.
    IgnoredElement { path: Path, origin: Origin },
    /// The elements of a list may now have other indices.
    Reordered { list: Path, origin: Origin },
    /// A JSON operation addressed an element by the index it had when the patch began.
    /// `only_here` is the path below the element that the operation needs, if no other element of the list has it.
    Indexed {
        list: Path,
        index: usize,
        hit: Option<Node>,
        origin: Origin,
        only_here: Option<Box<[Text]>>,
        /// The list as the operation met it.
        elements: Node,
        operation: Node,
    },
    /// The JSON `add` that made the write with this number found a map or list in its place.
    AddedOver { write: usize },
    /// A JSON `move` put an element at `index` of the list that it was in, which left the list as `order`.
    Moved { list: Path, index: usize, order: Node },
    /// A JSON operation added an element, though `earlier` has the same merge key.
    Repeat { origin: Origin, earlier: Node, added: Node },
    /// A replacement found the value that it overwrote by that value's text.
    FoundByValue { value: Origin },
    /// A replacement changed only a part of a string.
    Spliced,
    /// A JSON `test` held at this place.
    Guarded { path: Path },
    /// One `images` entry had a part in the write with this number. Those of one write come in their order.
    ImageEntry { write: usize, rewrite: Box<ImageRewrite> },
}

/// What one `images` entry made of one image.
#[derive(Clone, Debug)]
pub struct ImageRewrite {
    pub entry: Origin,
    /// The entry's name is a regular expression, which may match images that were not read.
    pub is_pattern: bool,
    /// The lines that give the tag and the digest, if the entry does.
    pub tag: Option<Origin>,
    pub digest: Option<Origin>,
    /// It adds to the tag that it finds.
    pub is_suffix: bool,
    pub result: Node,
}

impl Write {
    pub fn changes_value(&self) -> bool {
        self.before != self.after
    }
}

impl Journal {
    pub fn record(&mut self, path: &Path, kind: WriteKind, origin: Origin, before: Option<Node>, after: Option<&Node>) {
        if let (Some(texts), Some(after)) = (&mut self.texts, after) {
            add_texts(after, texts);
        }
        self.writes.push(Write { path: path.clone(), kind, origin, before, after: after.cloned() });
    }
}

pub(super) fn add_texts(node: &Node, texts: &mut FxHashSet<Text>) {
    node.walk(&mut |inner| texts.extend(inner.as_scalar().map(|scalar| scalar.text.clone())));
}

/// About how many bytes a tree prints as, and how deep it is.
pub fn weigh(node: &Node) -> (usize, usize) {
    let keys: usize = node.entries().iter().map(|entry| entry.key.len()).sum();
    let own = (16 + keys + node.text().len(), 0);
    node.children().map(weigh).fold(own, |(size, height), child| (size + child.0, height.max(child.1 + 1)))
}
