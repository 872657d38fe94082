//! Shows a change once, however many overlays or resources it reaches.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::overview::{Place, place};
use super::text::{count, list};
use super::{Action, Change, SourceLine};

/// Changes of one kind of resource that alter the same fields in the same way.
pub struct Group<'a> {
    /// The one whose diff stands for all.
    pub first: &'a Change,
    /// All of them, the first included.
    pub members: Vec<&'a Change>,
}

/// The groups, riskiest first and otherwise in the report's order.
pub fn groups<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<Group<'a>> {
    let mut groups: Vec<_> = gather(changes.into_iter().map(|change| (likeness(change), change)))
        .into_iter()
        .map(|(_, members)| Group { first: members[0], members })
        .collect();
    groups.sort_by_key(|group| match group.first.told_action() {
        Action::Invalid | Action::Conflict | Action::Recreate => 0,
        Action::Delete => 1,
        Action::Update | Action::Create => 2,
    });
    groups
}

/// What alike changes share. Overlays differ in names, namespaces and the lines around a change.
fn likeness(change: &Change) -> impl Hash + Eq {
    let is_whole = matches!(change.action, Action::Create | Action::Delete);
    let names_the_resource = |line: &str| {
        line.strip_prefix("  name: ") == Some(&change.name)
            || (change.namespace.is_some() && line.strip_prefix("  namespace: ") == change.namespace.as_deref())
    };
    let changed_lines: Vec<&str> = (change.diff.lines())
        .filter(|line| line.strip_prefix(['+', '-']).is_some_and(|line| !(is_whole && names_the_resource(line))))
        .collect();
    let fields: Vec<_> = change.fields.iter().map(|field| (&field.path, &field.before, &field.after)).collect();
    (
        &change.api_version,
        &change.kind,
        change.action,
        change.pending,
        (&change.reason, change.uncertain, change.dropped),
        &change.waits_for,
        change.restarts,
        fields,
        changed_lines,
    )
}

/// The values of each key, with keys in order of first appearance.
pub(super) fn gather<K: Hash + Eq, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut found: FxHashMap<K, (usize, Vec<V>)> = FxHashMap::default();
    for (position, (key, value)) in pairs.enumerate() {
        found.entry(key).or_insert_with(|| (position, Vec::new())).1.push(value);
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_unstable_by_key(|(_, (position, _))| *position);
    found.into_iter().map(|(key, (_, values))| (key, values)).collect()
}

pub(super) fn distinct<T: Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<T> {
    gather(items.map(|item| (item, ()))).into_iter().map(|(item, _)| item).collect()
}

impl<'a> Group<'a> {
    fn places(&self) -> impl Iterator<Item = Place<'a>> {
        self.members.iter().map(|change| place(&change.target, &change.deployed_by, &change.cluster))
    }

    pub fn apps(&self) -> Vec<&'a str> {
        distinct(self.places().map(|(app, _)| app))
    }

    /// The known ones.
    fn clusters(&self) -> Vec<&'a str> {
        distinct(self.places().filter_map(|(_, cluster)| cluster))
    }

    /// Its clusters, with each name as `show` writes it, and whether it is older than the pull request.
    pub fn remark(&self, limit: usize, show: impl Fn(&str) -> String) -> String {
        cluster_remark(self.clusters(), limit, show) + if self.first.pending { ", pending from earlier" } else { "" }
    }

    pub fn names(&self) -> Vec<&'a str> {
        distinct(self.members.iter().map(|change| change.name.as_str()))
    }

    /// `Deployment/api`, followed by how many other names there are.
    pub fn subject(&self) -> (String, String) {
        let others = match self.names().len() - 1 {
            0 => String::new(),
            others => format!(" and {}", count(others, "other")),
        };
        (format!("{}/{}", self.first.kind, self.first.name), others)
    }

    /// Each line that causes the change, with the fields it sets. Failing that, where the resource is declared.
    pub fn sources(&self) -> Vec<(&'a SourceLine, Vec<&'a str>)> {
        let fields = self.members.iter().flat_map(|change| &change.fields);
        let causes = distinct(fields.filter_map(|field| Some((field.source.as_ref()?, field.path.as_str()))));
        if causes.is_empty() {
            let declarations = distinct(self.members.iter().filter_map(|change| change.source.as_ref()));
            return declarations.into_iter().map(|source| (source, Vec::new())).collect();
        }
        gather(causes.into_iter())
    }
}

/// As in " (clusters a, b)"; empty if none is known.
pub(super) fn cluster_remark(clusters: Vec<&str>, limit: usize, show: impl Fn(&str) -> String) -> String {
    let noun = match clusters.len() {
        0 => return String::new(),
        1 => "cluster",
        _ => "clusters",
    };
    format!(" ({noun} {})", list(clusters.into_iter().map(show), limit))
}

pub fn fate_of_unapplied(asked: Action) -> &'static str {
    match asked {
        Action::Delete => "Left running",
        Action::Create => "Not created",
        _ => "Edit not applied",
    }
}

pub fn verb(action: Action) -> &'static str {
    match action {
        Action::Create => "create",
        Action::Update => "update",
        Action::Delete => "delete",
        Action::Recreate => "recreate",
        Action::Invalid => "invalid",
        Action::Conflict => "conflict",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::update;

    #[test]
    fn names_and_context_do_not_part_a_group_but_values_do() {
        let mut renamed = update("overlays/b", "b-api", 2);
        renamed.diff.push_str("   paused: true\n");
        let changes = [update("overlays/a", "api", 2), update("overlays/c", "api", 9), renamed];
        let targets: Vec<_> = groups(&changes).iter().map(Group::apps).collect();
        assert_eq!(targets, [vec!["overlays/a", "overlays/b"], vec!["overlays/c"]]);
    }

    #[test]
    fn created_resources_are_alike_only_if_their_content_is() {
        let create = |namespace: &str, value: u8| Change {
            action: Action::Create,
            namespace: Some(namespace.to_owned()),
            fields: Vec::new(),
            diff: format!("@@ -0,0 +1,4 @@\n+metadata:\n+  name: api\n+  namespace: {namespace}\n+value: {value}\n"),
            ..update(namespace, "api", 0)
        };
        let changes = [create("a", 1), create("b", 1), create("c", 2)];
        let targets: Vec<_> = groups(&changes).iter().map(Group::apps).collect();
        assert_eq!(targets, [vec!["a", "b"], vec!["c"]]);
    }
}
