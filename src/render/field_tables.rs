//! The field specs in force: kustomize's own, and what `configurations` and `crds` add.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use super::error::{RenderError, Result};
use super::field_spec::{FieldSpec, Kinds};
use super::fields::{Fields, Strictness};
use super::resource::KustomizeId;
use super::transform::sort::kinds_order;
use crate::source::OnceMap;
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

/// Holds only the tables that differ from the built-in ones, so that the usual kustomization pays nothing.
#[derive(Clone, Debug, Default)]
pub struct FieldTables {
    changed: Rows,
    /// Something has been merged in. Until then kustomize's tables are empty, which decides what displaces what.
    started: bool,
}

/// What the files under `configurations`, or those under `crds`, add.
#[derive(Default)]
pub struct Additions(Rows);

/// A spec for all kinds is dropped if the row has its path for some kind, and those sort first.
fn merge_row(table: &Table, row: &mut Vec<FieldSpec>, incoming: &[FieldSpec], at: Origin) -> Result<()> {
    let is_named = matches!(table, Table::Named(_));
    let is_taken_whole = row.is_empty() && !is_named;
    for spec in incoming {
        if is_taken_whole || spec.is_new_to(&*row, at)? {
            row.push(spec.clone());
        }
    }
    if is_named {
        row.sort_by_cached_key(|spec| kinds_order(&spec.kinds));
    }
    Ok(())
}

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

/// The kinds that it names, and where it is.
pub type ReferenceField<'a> = (&'a Kinds, &'a FieldSpec);

fn references_in<'a>(
    rows: impl Iterator<Item = &'a (Table, Vec<FieldSpec>)>,
    id: &KustomizeId,
) -> Arc<[ReferenceField<'a>]> {
    let mut fields = Vec::new();
    for (table, specs) in rows {
        if let Table::ReferencesTo(kinds) = table {
            fields.extend(specs.iter().filter(|spec| spec.kinds.include(id)).map(|spec| (kinds, spec)));
        }
    }
    // The order shows only where one field can name several kinds.
    let mut paths = FxHashSet::default();
    if !fields.iter().all(|(_, spec)| paths.insert(&spec.path)) {
        fields.sort_by_cached_key(|(kinds, _)| kinds_order(kinds));
    }
    fields.into()
}

impl FieldTables {
    fn specs(&self, table: &Table) -> &[FieldSpec] {
        self.changed.iter().chain(&*BUILTIN).find(|(other, _)| other == table).map_or(&[], |(_, specs)| specs)
    }

    pub fn named(&self, name: &'static str) -> Vec<FieldSpec> {
        self.specs(&Table::Named(name)).to_vec()
    }

    /// The reference fields of a resource, in the order that kustomize follows them.
    pub fn references_of(&self, id: &KustomizeId) -> Arc<[ReferenceField<'_>]> {
        type ByType = OnceMap<(Text, Text), Arc<[ReferenceField<'static>]>>;
        static UNCHANGED: LazyLock<ByType> = LazyLock::new(OnceMap::default);
        if self.changed.iter().all(|(table, _)| matches!(table, Table::Named(_))) {
            return UNCHANGED
                .get_or_init(&(id.api_version.clone(), id.kind.clone()), || references_in(BUILTIN.iter(), id));
        }
        let unchanged = BUILTIN.iter().filter(|(table, _)| self.changed.iter().all(|(other, _)| other != table));
        references_in(unchanged.chain(&self.changed), id)
    }

    fn extend(&mut self, table: &Table, incoming: &[FieldSpec], at: Origin) -> Result<()> {
        let old = if self.started { self.specs(table) } else { &[] };
        if !std::ptr::eq(old, incoming) && old != incoming {
            let mut row = old.to_vec();
            merge_row(table, &mut row, incoming, at)?;
            *row_of(&mut self.changed, table) = row;
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self, at: Origin) -> Result<()> {
        let mut tables: Vec<Table> = other.changed.iter().map(|(table, _)| table.clone()).collect();
        for (table, _) in &self.changed {
            if !tables.contains(table) {
                tables.push(table.clone());
            }
        }
        tables.iter().try_for_each(|table| self.extend(table, other.specs(table), at))?;
        self.started = true;
        Ok(())
    }

    /// Adds a kustomization's `configurations`, together with the built-in tables, and then its `crds`.
    pub fn configure(&mut self, configured: &Additions, defined: &Additions, at: Origin) -> Result<()> {
        let mut own = Self { changed: Rows::new(), started: true };
        configured.0.iter().try_for_each(|(table, specs)| own.extend(table, specs, at))?;
        self.merge(&own, at)?;
        defined.0.iter().try_for_each(|(table, specs)| self.extend(table, specs, at))
    }
}

impl Additions {
    fn add(&mut self, table: &Table, spec: &FieldSpec, at: Origin) -> Result<()> {
        merge_row(table, row_of(&mut self.0, table), std::slice::from_ref(spec), at)
    }

    /// Adds a file listed under `configurations`.
    pub fn configure(&mut self, document: &Node) -> Result<()> {
        let fields = Fields::of(document, "a configuration", Strictness::Strict)?.only(TABLES)?;
        let mut add_all = |table: Table, holder: Fields<'_>, name: &str| {
            let mut specs = holder.each(name, FieldSpec::read)?;
            if matches!(table, Table::Named(_)) {
                specs.sort_by_cached_key(|spec| kinds_order(&spec.kinds));
            }
            if specs.is_empty() {
                Ok(())
            } else {
                merge_row(&table, row_of(&mut self.0, &table), &specs, holder.origin)
            }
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
