//! The field specs in force: kustomize's own, and what `configurations` and `crds` add.

use std::sync::LazyLock;

use super::error::{RenderError, Result};
use super::field_spec::{FieldSpec, Kinds};
use super::fields::{Fields, Strictness};
use crate::yaml::{Node, Origin, Text};

const TABLES: &str = "namePrefix nameSuffix namespace commonLabels labels templateLabels commonAnnotations varReference images replicas nameReference";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Table {
    /// By its name in a configuration.
    Named(&'static str),
    /// The fields that hold the name of a resource of these kinds.
    ReferencesTo(Kinds),
}

type Rows = Vec<(Table, Vec<FieldSpec>)>;

/// Holds only the additions, so that the usual kustomization pays nothing to pass it up.
#[derive(Clone, Debug, Default)]
pub struct FieldTables(Rows);

fn parse_kinds(text: &'static str) -> Kinds {
    let (kind, rest) = text.trim_start_matches('*').split_once('.').unwrap_or((text.trim_start_matches('*'), ""));
    let (group, version) = rest.split_once('/').unwrap_or((rest, ""));
    Kinds { group: Text::new_static(group), version: Text::new_static(version), kind: Text::new_static(kind) }
}

fn row_of<'a>(rows: &'a mut Rows, table: &Table) -> &'a mut Vec<FieldSpec> {
    let position = rows.iter().position(|(other, _)| other == table).unwrap_or_else(|| {
        rows.push((table.clone(), Vec::new()));
        rows.len() - 1
    });
    &mut rows[position].1
}

static BUILTIN: LazyLock<Rows> = LazyLock::new(|| {
    let (mut rows, mut current) = (Rows::new(), Vec::new());
    for line in include_str!("field_tables.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(names) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            let table = |name: &'static str| {
                name.strip_prefix("name of ").map_or(Table::Named(name), |kind| Table::ReferencesTo(parse_kinds(kind)))
            };
            current = names.split("] [").map(table).collect();
        }
        let Some((kinds, paths)) = line.split_once(": ") else { continue };
        for table in &current {
            let row = row_of(&mut rows, table);
            for kinds in kinds.split(' ').map(parse_kinds) {
                let pod_spec = match kinds.kind.as_str() {
                    "Pod" => "spec",
                    "PodTemplate" => "template/spec",
                    "CronJob" => "spec/jobTemplate/spec/template/spec",
                    _ => "spec/template/spec",
                };
                row.extend(paths.split(' ').map(|path| {
                    let (path, create) = path.strip_suffix('+').map_or((path, false), |path| (path, true));
                    let path =
                        path.strip_prefix('@').map_or(Text::new_static(path), |rest| [pod_spec, rest].concat().into());
                    FieldSpec { kinds: kinds.clone(), path, create }
                }));
            }
        }
    }
    rows
});

impl FieldTables {
    fn specs<'a>(&'a self, table: &Table) -> impl Iterator<Item = &'a FieldSpec> {
        BUILTIN.iter().chain(&self.0).filter(move |(other, _)| other == table).flat_map(|(_, specs)| specs)
    }

    pub fn named(&self, name: &'static str) -> Vec<FieldSpec> {
        self.specs(&Table::Named(name)).cloned().collect()
    }

    /// Each reference field, with the kinds that it names.
    pub fn references(&self) -> impl Iterator<Item = (&Kinds, &FieldSpec)> {
        BUILTIN.iter().chain(&self.0).flat_map(|(table, specs)| {
            specs.iter().filter_map(move |spec| match table {
                Table::ReferencesTo(kinds) => Some((kinds, spec)),
                Table::Named(_) => None,
            })
        })
    }

    fn add(&mut self, table: &Table, spec: &FieldSpec, at: Origin) -> Result<()> {
        if spec.is_new_to(self.specs(table), at)? {
            row_of(&mut self.0, table).push(spec.clone());
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self, at: Origin) -> Result<()> {
        if self.0.is_empty() {
            self.0.clone_from(&other.0);
            return Ok(());
        }
        other.0.iter().try_for_each(|(table, specs)| specs.iter().try_for_each(|spec| self.add(table, spec, at)))
    }

    /// Adds a file listed under `configurations`.
    pub fn configure(&mut self, document: &Node) -> Result<()> {
        let fields = Fields::of(document, "a configuration", Strictness::Strict)?.only(TABLES)?;
        let mut add_all = |table: Table, holder: Fields<'_>, name: &str| {
            let mut specs = holder.each(name, |spec| Ok((FieldSpec::read(spec)?, spec.origin)))?;
            // kustomize sorts first, which decides whether a spec for one kind displaces one for all.
            specs.sort_by_cached_key(|(spec, _)| super::transform::sort::kinds_order(&spec.kinds));
            specs.iter().try_for_each(|(spec, at)| self.add(&table, spec, *at))
        };
        for name in TABLES.split(' ').filter(|name| *name != "nameReference") {
            add_all(Table::Named(name), fields, name)?;
        }
        fields.each("nameReference", |row| {
            add_all(Table::ReferencesTo(Kinds::read(row.only("group version kind fieldSpecs")?)?), row, "fieldSpecs")
        })?;
        Ok(())
    }

    /// Adds a file listed under `crds`: OpenAPI definitions whose extensions mark names, labels and references.
    pub fn learn_definitions(&mut self, definitions: &Node) -> Result<()> {
        for entry in definitions.entries() {
            let properties = Self::properties(&entry.value)?;
            if ["apiVersion", "kind", "metadata"]
                .iter()
                .all(|name| properties.is_some_and(|all| all.get(name).is_some()))
            {
                let kinds = Kinds { kind: entry.key.rsplit('.').next().unwrap_or_default().into(), ..Kinds::default() };
                self.learn(definitions, &mut vec![&entry.key], &kinds, "", &mut 100_000)?;
            }
        }
        Ok(())
    }

    fn properties(definition: &Node) -> Result<Option<&Node>> {
        let schema = Fields::of(definition, "an entry of a `crds` file", Strictness::Lenient)?.get("schema");
        Ok(schema.and_then(|schema| schema.get("properties")))
    }

    fn learn<'a>(
        &mut self,
        definitions: &'a Node,
        chain: &mut Vec<&'a str>,
        kinds: &Kinds,
        prefix: &str,
        budget: &mut usize,
    ) -> Result<()> {
        let Some(definition) = chain.last().and_then(|name| definitions.get(name)) else { return Ok(()) };
        for property in Self::properties(definition)?.map_or(&[][..], Node::entries) {
            let (at, path) = (property.value.origin, format!("{prefix}{}", property.key));
            *budget = budget
                .checked_sub(1)
                .ok_or_else(|| RenderError::invalid(at, "these definitions expand to too many fields"))?;
            let extension = |name: &str| property.value.get(&format!("x-kubernetes-{name}")).and_then(Node::as_str);
            let spec = |path: &str| FieldSpec { kinds: kinds.clone(), path: path.into(), create: false };
            for (name, table) in
                [("annotation", "commonAnnotations"), ("label-selector", "commonLabels"), ("identity", "namePrefix")]
            {
                if extension(name).is_some() {
                    self.add(&Table::Named(table), &spec(&path), at)?;
                }
            }
            if let Some((version, kind)) = extension("object-ref-api-version").zip(extension("object-ref-kind")) {
                let table =
                    Table::ReferencesTo(Kinds { version: version.into(), kind: kind.into(), ..Kinds::default() });
                self.add(&table, &spec(&format!("{path}/{}", extension("object-ref-name-key").unwrap_or("name"))), at)?;
            }
            if let Some(name) = property.value.get("$ref").map(Node::text) {
                if chain.contains(&name) || chain.len() > crate::yaml::MAX_NESTING {
                    return Err(RenderError::invalid(at, "this definition contains itself"));
                }
                chain.push(name);
                self.learn(definitions, chain, kinds, &format!("{path}/"), budget)?;
                chain.pop();
            }
        }
        Ok(())
    }
}
