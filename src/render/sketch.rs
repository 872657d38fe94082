//! Applies patches that are meant for resources which another program makes, so that the rules can judge them.

use std::sync::Arc;

use super::build::{Build, Site};
use super::error::Result;
use super::fields::{Fields, Strictness};
use super::log::{Layer, Scope};
use super::recovery::Loss;
use super::renderer::Renderer;
use super::transform::{patches, stand_ins};
use crate::yaml::{Node, Origin};

/// The resources of one kind, known by name alone.
pub struct Roster {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub names: Vec<String>,
    /// The kind has no others.
    pub is_whole: bool,
}

impl Renderer {
    /// `settings` has the `patches`, and `origin` is the object that holds it.
    pub fn sketch(&self, origin: Origin, settings: &Node, roster: &Roster) -> Arc<Layer> {
        let mut build = Build::new(self);
        build.layer.partial = true;
        build.layer.whole_kind = roster.is_whole.then_some(roster.kind);
        let scope = Arc::new(Scope { origin, lister: None, component: None, is_deployer: true });
        let result = apply(&mut build, &Site { scope, ..self.top() }, settings, roster);
        build.end(result).layer
    }
}

fn apply(build: &mut Build<'_>, site: &Site, settings: &Node, roster: &Roster) -> Result<()> {
    for name in &roster.names {
        stand_ins::add_named(build, roster.api_version, roster.kind, name)?;
    }
    for entry in Fields::of(settings, "kustomize", Strictness::Lenient)?.each("patches", patches::Entry::read)? {
        build
            .attempt(Loss::Changes, |build| patches::apply(build, site, &entry).map_err(|it| it.or_at(entry.origin)))?;
    }
    Ok(())
}
