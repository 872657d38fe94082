//! Finds the tags and digests that one `images` entry gives and a later one overwrites.
//!
//! A new name is never lost that way: a later entry either matches that name, and so builds on it, or matches nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Clash, Kind, Party, are_sibling_scopes};
use crate::patch::{ImageRewrite, Remark, Write};
use crate::render::{Act, Edit, Layer, Resource, Role, Touch, split_image};
use crate::rules::Digest;
use crate::text::is_placeholder;
use crate::yaml::{Node, Origin, Path};

#[derive(Clone, Copy)]
enum Part {
    Tag,
    Digest,
}

const PARTS: [Part; 2] = [Part::Tag, Part::Digest];

impl Part {
    fn of(self, image: &Node) -> &str {
        let (_, tag, digest) = split_image(image.text());
        match self {
            Self::Tag => tag,
            Self::Digest => digest,
        }
    }

    fn line_in(self, rewrite: &ImageRewrite) -> Option<Origin> {
        match self {
            Self::Tag => rewrite.tag,
            Self::Digest => rewrite.digest,
        }
    }
}

/// An image field: the slot of its resource, and its path there.
type Field<'a> = (usize, &'a Path);

/// One entry at one field.
#[derive(Clone, Copy)]
struct Application<'a> {
    act: &'a Act,
    touch: &'a Touch,
    write: &'a Write,
    rewrite: &'a ImageRewrite,
}

impl<'a> Application<'a> {
    fn field(&self) -> Field<'a> {
        (self.touch.slot, &self.write.path)
    }

    fn party(&self, origin: Origin) -> Party<'a> {
        let value = Some(self.rewrite.result.attributed_to(origin));
        Party { act: self.act, entry: self.rewrite.entry, origin, path: self.write.path.clone(), value }
    }
}

fn rewrites(edit: &Edit) -> impl Iterator<Item = (&Write, &ImageRewrite)> {
    edit.journal.remarks.iter().filter_map(|remark| match remark {
        Remark::ImageEntry { write, rewrite } => Some((edit.journal.writes.get(*write)?, &**rewrite)),
        _ => None,
    })
}

pub fn find(layer: &Layer) -> Vec<Clash<'_>> {
    let mut by_field: Vec<Vec<Application<'_>>> = Vec::new();
    let mut positions: FxHashMap<Field<'_>, usize> = FxHashMap::default();
    let mut reach: FxHashMap<Origin, FxHashSet<Field<'_>>> = FxHashMap::default();
    for act in layer.acts.iter().filter(|act| act.author.role == Role::Images) {
        for touch in &act.touches {
            for (write, rewrite) in rewrites(&touch.edit) {
                let application = Application { act, touch, write, rewrite };
                let position = *positions.entry(application.field()).or_insert(by_field.len());
                if position == by_field.len() {
                    by_field.push(Vec::new());
                }
                by_field[position].push(application);
                reach.entry(rewrite.entry).or_default().insert(application.field());
            }
        }
    }
    // An entry for a group of images, and then one for some of them.
    let is_exception = |first: &ImageRewrite, second: &ImageRewrite| {
        let (group, some) = (&reach[&first.entry], &reach[&second.entry]);
        some.len() < group.len() && some.is_subset(group) || layer.partial && first.is_pattern && !second.is_pattern
    };
    let mut clashes = Vec::new();
    for applications in by_field.iter().filter(|applications| applications.len() > 1) {
        let mut told = FxHashSet::default();
        for (part, first, second) in PARTS.into_iter().flat_map(|part| losses(applications, part)) {
            if are_sibling_scopes(&first.act.scope, &second.act.scope)
                && !is_exception(first.rewrite, second.rewrite)
                && told.insert((first.rewrite.entry, second.rewrite.entry))
            {
                clashes.push(clash(part, first, second));
            }
        }
    }
    clashes
}

/// Each entry whose tag or digest is lost at one field, with the entry that it is lost to.
fn losses<'a>(applications: &[Application<'a>], part: Part) -> Vec<(Part, Application<'a>, Application<'a>)> {
    let mut losses = Vec::new();
    let mut giver: Option<Application<'a>> = None;
    for pair in applications.windows(2) {
        let (earlier, later) = (pair[0], pair[1]);
        let is_built_on = earlier.rewrite.is_suffix && giver.is_some();
        if part.line_in(earlier.rewrite).is_some() && !is_built_on {
            giver = Some(earlier);
        }
        // A patch in between may have written another image.
        if !std::ptr::eq(earlier.write, later.write) && earlier.write.after != later.write.before {
            giver = None;
        }
        let (was, now) = (part.of(&earlier.rewrite.result), part.of(&later.rewrite.result));
        if was == now || later.rewrite.is_suffix && now.starts_with(was) {
            continue;
        }
        let is_filled = is_placeholder(was) && !is_placeholder(now);
        if let Some(first) = giver.take()
            && !is_filled
        {
            losses.push((part, first, later));
        }
    }
    losses
}

fn clash<'a>(part: Part, first: Application<'a>, second: Application<'a>) -> Clash<'a> {
    let line_of = |it: &Application<'_>| part.line_in(it.rewrite).unwrap_or(it.rewrite.result.origin);
    let mut values = Digest::default();
    values.add([&Node::list(vec![first.rewrite.result.clone(), second.rewrite.result.clone()], Origin::NONE)]);
    Clash {
        kind: Kind::Conflict,
        resource: &second.touch.id,
        first: first.party(line_of(&first)),
        second: second.party(line_of(&second)),
        first_created: false,
        values,
    }
}

/// The lines of `images` entries whose tag or digest a finished resource has.
pub fn surviving(resource: &Resource) -> Vec<Origin> {
    let mut lines = Vec::new();
    for (write, rewrite) in resource.history.iter().flat_map(|edit| rewrites(edit)) {
        let Some(image) = resource.node.follow(&write.path.0) else { continue };
        for part in PARTS {
            if part.of(image) == part.of(&rewrite.result) {
                lines.extend(part.line_in(rewrite));
            }
        }
    }
    lines
}
