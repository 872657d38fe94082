//! `images`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::overwriting;
use crate::patch::{Hop, ImageRewrite, Remark, Route};
use crate::render::build::Build;
use crate::render::error::{RenderError, Result};
use crate::render::field_spec::FieldSpec;
use crate::render::fields::{Fields, Word};
use crate::render::log::{Author, Role, Scope, SearchMiss};
use crate::render::resources::Editor;
use crate::render::selector::{after_simple, is_simple, regex};
use crate::yaml::{Node, Origin, Scalar};

#[derive(Clone, Default)]
pub struct Image {
    pub origin: Origin,
    pub name: Word,
    pub new_name: Word,
    pub new_tag: Word,
    pub digest: Word,
    pub tag_suffix: Word,
    /// The earlier entries of its deployer whose place it takes. They do not run, and are only logged.
    pub displaced: Vec<Image>,
}

/// The name, tag and digest of an image. A colon before the first slash belongs to the registry's port.
pub fn split(image: &str) -> (&str, &str, &str) {
    let host = image.find('/').unwrap_or(0);
    let (rest, digest) =
        image[host..].find('@').map_or((image, ""), |at| (&image[..host + at], &image[host + at + 1..]));
    rest[host..].find(':').map_or((rest, "", digest), |at| (&rest[..host + at], &rest[host + at + 1..], digest))
}

impl Image {
    pub fn read(fields: Fields<'_>) -> Result<Self> {
        let fields = fields.only("name newName newTag digest tagSuffix")?;
        Ok(Self {
            origin: fields.origin,
            name: fields.word("name")?,
            new_name: fields.word("newName")?,
            new_tag: fields.word("newTag")?,
            digest: fields.word("digest")?,
            tag_suffix: fields.word("tagSuffix")?,
            displaced: Vec::new(),
        })
    }

    /// For the entries of a Flux or Argo CD object, which keeps only the last of each name.
    pub fn noting_repeats(mut entries: Vec<Self>) -> Vec<Self> {
        for number in 1..entries.len() {
            let (earlier, later) = entries.split_at_mut(number);
            if let Some(repeated) = earlier.iter_mut().rfind(|entry| entry.name.text == later[0].name.text) {
                later[0].displaced = std::mem::take(&mut repeated.displaced);
                later[0].displaced.push(repeated.clone());
            }
        }
        entries
    }

    /// The name is a regular expression.
    fn matches(&self, image: &str) -> Result<bool> {
        if !is_simple(&self.name) {
            let pattern = format!(r"^{}(:[a-zA-Z0-9_.{{}}-]*)?(@sha256:[a-zA-Z0-9_.{{}}-]*)?$", self.name.text);
            return Ok(regex(&pattern, self.name.origin)?.is_match(image));
        }
        let is_part = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "_.{}-".contains(c));
        Ok(after_simple(&self.name, image).is_some_and(|rest| {
            let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
            is_part(digest) && (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_part))
        }))
    }

    fn rewrite(&self, image: &str) -> String {
        let (name, tag, digest) = split(image);
        let (tag, digest) = if !self.new_tag.is_empty() || !self.digest.is_empty() {
            (self.new_tag.to_string(), &*self.digest)
        } else if !self.tag_suffix.is_empty() {
            (format!("{tag}{}", self.tag_suffix.text), "")
        } else {
            (tag.to_owned(), digest)
        };
        let name = if self.new_name.is_empty() { name } else { &self.new_name };
        [name, if tag.is_empty() { "" } else { ":" }, &tag, if digest.is_empty() { "" } else { "@" }, digest].concat()
    }

    fn logged(&self, result: &Node) -> ImageRewrite {
        let line_of = |word: &Word| if word.is_empty() { None } else { Some(word.origin) };
        let is_suffix = self.new_tag.is_empty() && self.digest.is_empty() && !self.tag_suffix.is_empty();
        ImageRewrite {
            entry: self.origin,
            is_pattern: !is_simple(&self.name),
            tag: line_of(if is_suffix { &self.tag_suffix } else { &self.new_tag }),
            digest: line_of(&self.digest),
            is_suffix,
            result: result.clone(),
        }
    }

    /// The line that a reader would edit to change the image.
    fn deciding_line(&self) -> Origin {
        [&self.new_tag, &self.digest, &self.new_name, &self.tag_suffix]
            .iter()
            .find(|word| !word.is_empty())
            .map_or(self.origin, |word| word.origin)
    }
}

/// The numbers of the entries, by the last part of their names. Under `None` are those where that is a pattern.
struct Index<'a>(FxHashMap<Option<&'a str>, Vec<usize>>);

fn last_part(image: &str) -> &str {
    image.rsplit('/').next().and_then(|last| last.split([':', '@']).next()).unwrap_or(image)
}

impl<'a> Index<'a> {
    fn of(entries: &'a [Image]) -> Self {
        let mut index: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (number, entry) in entries.iter().enumerate() {
            let last = entry.name.rsplit('/').next().unwrap_or_default();
            // A dot matches a slash too.
            let is_literal = is_simple(&entry.name) && !last.contains('.');
            index.entry(is_literal.then(|| last_part(&entry.name))).or_default().push(number);
        }
        Self(index)
    }

    /// The first entry from `start` on that may match.
    fn first_for(&self, image: &str, start: usize) -> Option<usize> {
        let index: &FxHashMap<Option<&str>, Vec<usize>> = &self.0;
        let lists = [None, Some(last_part(image))].into_iter().filter_map(|key| index.get(&key));
        lists.filter_map(|numbers| numbers.get(numbers.partition_point(|number| *number < start))).min().copied()
    }
}

/// Finds the image of each element of every list called `containers` or `initContainers`, at any depth.
fn container_images(node: &Node, route: &mut Route, found: &mut Vec<(Route, Node)>) -> Result<()> {
    for (index, item) in node.items().iter().enumerate().filter(|(_, item)| !item.is_scalar()) {
        route.push(Hop::Index(index));
        container_images(item, route, found)?;
        route.pop();
    }
    for entry in node.entries().iter().filter(|entry| !entry.value.is_scalar()) {
        route.push(Hop::Key(entry.key.clone()));
        container_images(&entry.value, route, found)?;
        if matches!(entry.key.as_str(), "containers" | "initContainers") {
            for (index, container) in entry.value.items().iter().enumerate() {
                if !container.is_map() && !container.is_null() {
                    return Err(RenderError::invalid(container.origin, "`images` needs every container to be a map"));
                }
                let to_image = || [route.as_slice(), &[Hop::Index(index), Hop::Key("image".into())]].concat();
                found.extend(container.get("image").map(|image| (to_image(), image.clone())));
            }
        }
        route.pop();
    }
    Ok(())
}

/// Writes what the last of the entries left of an image, and logs each one's part.
fn put_image(editor: &mut Editor<'_>, route: &[Hop], rewrites: Vec<ImageRewrite>) -> Result<()> {
    let Some(last) = rewrites.last() else { return Ok(()) };
    let write = editor.journal.writes.len();
    editor.put(route, last.result.clone())?;
    for rewrite in rewrites {
        editor.journal.remarks.push(Remark::ImageEntry { write, rewrite: Box::new(rewrite) });
    }
    Ok(())
}

pub fn apply(entries: &[Image], specs: &[FieldSpec], build: &mut Build<'_>, scope: &Arc<Scope>) -> Result<()> {
    let (resources, index) = (&mut build.resources, Index::of(entries));
    let (mut present, mut used) = (Vec::new(), vec![false; entries.len()]);
    let at = entries.first().map_or(Origin::NONE, |first| first.origin);
    resources.begin(Arc::new(Author { role: Role::Images, entry: at, body: at, shared: false }), scope);
    for slot in resources.slots() {
        let Some(resource) = resources.get(slot).filter(|resource| resource.id.kind != "CustomResourceDefinition")
        else {
            continue;
        };
        let (mut images, mut litter, mut rewritten) = (Vec::new(), Vec::new(), Vec::new());
        container_images(&resource.node, &mut Vec::new(), &mut images)?;
        // kustomize visits an image twice if a field spec leads to it as well, which doubles a `tagSuffix`.
        let mut visits = vec![1; images.len()];
        for spec in specs.iter().filter(|spec| spec.kinds.include(&resource.id)) {
            let sites = spec.sites(&resource.node, false, at)?;
            litter.extend(sites.litter);
            for site in sites.leaves {
                match images.iter().position(|(route, _)| *route == site.route) {
                    Some(known) => visits[known] += 1,
                    None => {
                        images.extend(site.found.map(|image| (site.route, image)));
                        visits.resize(images.len(), 1);
                    }
                }
            }
        }
        for ((route, old), visits) in images.into_iter().zip(visits) {
            let mut current = overwriting(Some(&old), Scalar::string(old.text()), old.origin, "an image")?;
            let mut rewrites = Vec::new();
            let mut next = index.first_for(current.text(), 0);
            while let Some(number) = next {
                let entry = &entries[number];
                let (mut matched, found) = (false, current.clone());
                for _ in 0..visits {
                    if entry.matches(current.text())? {
                        let image = Scalar::untagged(entry.rewrite(current.text()));
                        current = overwriting(Some(&old), image, entry.deciding_line(), "an image")?;
                        (matched, used[number]) = (true, true);
                    }
                }
                if matched {
                    for displaced in &entry.displaced {
                        let meant = Node::string(displaced.rewrite(found.text()), displaced.deciding_line());
                        rewrites.push(displaced.logged(&meant));
                    }
                    rewrites.push(entry.logged(&current));
                }
                next = index.first_for(current.text(), number + 1);
            }
            if !rewrites.is_empty() {
                rewritten.push((route, rewrites));
            }
            present.push(old);
        }
        resources.put_all(slot, litter)?;
        if !rewritten.is_empty() {
            resources.edit(slot, |editor| {
                rewritten.into_iter().try_for_each(|(route, rewrites)| put_image(editor, &route, rewrites))
            })?;
        }
    }
    let present: Arc<[Node]> = present.into();
    for (entry, is_used) in entries.iter().zip(used) {
        let miss = (!is_used).then(|| SearchMiss::Image { name: entry.name.text.clone(), present: present.clone() });
        build.searched(entry.name.origin.or(entry.origin), scope, miss);
    }
    Ok(())
}
