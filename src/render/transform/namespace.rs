//! `namespace`.

use std::sync::Arc;

use super::overwriting;
use crate::patch::{Hop, Route};
use crate::render::build::Build;
use crate::render::error::{RenderError, Result};
use crate::render::field_spec::FieldSpec;
use crate::render::fields::{Fields, Word};
use crate::render::log::{Author, Scope};
use crate::render::resources::Editor;
use crate::yaml::{Node, Scalar};

/// Which subjects of a role binding move too.
#[derive(Clone, Copy)]
enum Subjects {
    NamedDefault,
    ServiceAccounts,
    None,
}

pub struct Move {
    namespace: Word,
    specs: super::OwnSpecs,
    unset_only: bool,
    subjects: Subjects,
}

impl Move {
    pub fn to(namespace: Word) -> Self {
        Self { namespace, specs: None, unset_only: false, subjects: Subjects::NamedDefault }
    }

    pub fn read(fields: Fields<'_>, specs: Vec<FieldSpec>) -> Result<Self> {
        let mode = fields.word("setRoleBindingSubjects")?;
        let subjects = match &*mode {
            "" | "defaultOnly" => Subjects::NamedDefault,
            "allServiceAccounts" => Subjects::ServiceAccounts,
            "none" => Subjects::None,
            _ => {
                return Err(RenderError::invalid(
                    mode.origin,
                    "`setRoleBindingSubjects` must be defaultOnly, allServiceAccounts or none",
                ));
            }
        };
        let namespace = fields.section_or_empty("metadata")?.word("namespace")?;
        Ok(Self { namespace, specs: Some(specs), unset_only: fields.flag("unsetOnly")?, subjects })
    }

    pub fn apply_to_all(mut self, build: &mut Build<'_>, scope: &Arc<Scope>) -> Result<()> {
        if self.namespace.is_empty() {
            return Ok(());
        }
        let specs = self.specs.take().unwrap_or_else(|| build.tables.named("namespace"));
        let resources = &mut build.resources;
        resources.begin(Author::transformer("namespace", self.namespace.origin), scope);
        resources.expect_renames();
        // A chart has had the namespace as an argument, and may put some of its resources elsewhere.
        let slots: Vec<usize> =
            resources.iter().filter(|(_, resource)| !resource.memory.from_helm).map(|(slot, _)| slot).collect();
        for slot in slots {
            resources.edit(slot, |editor| {
                editor.resource.remember_id();
                self.apply(editor, &specs)
            })?;
        }
        if build.layer.partial { Ok(()) } else { resources.ensure_distinct(self.namespace.origin) }
    }

    pub fn apply(&self, editor: &mut Editor<'_>, specs: &[FieldSpec]) -> Result<()> {
        let id = editor.resource.id.clone();
        let is_binding = |kind: &str| matches!(kind, "RoleBinding" | "ClusterRoleBinding");
        if !id.cluster_scoped {
            self.fill(editor, &FieldSpec::new("metadata/namespace", true))?;
        }
        if is_binding(&id.kind) {
            self.move_subjects(editor)?;
        }
        let applies = |spec: &&FieldSpec| match spec.path.as_str() {
            "metadata/namespace" => false,
            "metadata/name" if id.api_version != "v1" => false,
            "subjects/namespace" if is_binding(&spec.kinds.kind) => false,
            _ => spec.kinds.include(&id),
        };
        specs.iter().filter(applies).try_for_each(|spec| self.fill(editor, spec))
    }

    fn fill(&self, editor: &mut Editor<'_>, spec: &FieldSpec) -> Result<()> {
        let sites = spec.sites(&editor.resource.node, true, self.namespace.origin)?;
        sites.litter.into_iter().try_for_each(|(route, empty)| editor.put(&route, empty))?;
        sites.leaves.iter().try_for_each(|site| self.set(editor, &site.route, site.found.as_ref()))
    }

    fn set(&self, editor: &mut Editor<'_>, route: &[Hop], old: Option<&Node>) -> Result<()> {
        if self.unset_only && old.is_some_and(|old| !old.text().is_empty()) {
            return Ok(());
        }
        editor.put(
            route,
            overwriting(old, Scalar::string(self.namespace.text.clone()), self.namespace.origin, "a namespace")?,
        )
    }

    fn move_subjects(&self, editor: &mut Editor<'_>) -> Result<()> {
        let (field, wanted) = match self.subjects {
            Subjects::NamedDefault => ("name", "default"),
            Subjects::ServiceAccounts => ("kind", "ServiceAccount"),
            Subjects::None => return Ok(()),
        };
        let Some(subjects) = editor.resource.node.get("subjects").filter(|subjects| !subjects.is_null()).cloned()
        else {
            return Ok(());
        };
        if !subjects.is_list() || subjects.items().iter().any(|subject| !subject.is_map() && !subject.is_null()) {
            return Err(RenderError::invalid(subjects.origin, "`subjects` must be a list of maps"));
        }
        for (index, subject) in
            subjects.items().iter().enumerate().filter(|(_, subject)| subject.text_at(&[field]) == wanted)
        {
            let route: Route = vec![Hop::Key("subjects".into()), Hop::Index(index), Hop::Key("namespace".into())];
            self.set(editor, &route, subject.get("namespace"))?;
        }
        Ok(())
    }
}
