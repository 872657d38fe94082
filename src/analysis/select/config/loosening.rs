//! The ways in which one configuration checks less, or hides less, than another.

use serde_yaml::Value;

use super::{Config, Level, LoadRestrictor, PathGlob};
use crate::rules::{self, Rule, Severity};
use crate::schema::Version;
use crate::source::paths;
use crate::text::{list, without_credentials};

/// Each follows "it". `here` is the folder that a run without `targets` searches.
pub(super) fn between(old: &Config, new: &Config, here: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut tell = |words: &str, things: Vec<String>| {
        if !things.is_empty() {
            found.push(format!("{words} {}", list(things, 20)));
        }
    };
    let mut excluded: Vec<String> = new.exclude.iter().map(|pattern| new.pattern_from_root(pattern)).collect();
    excluded.retain(|place| !old.exclude.iter().any(|pattern| old.covers(pattern, place)));
    tell("excludes", excluded);
    tell("narrows `targets`, which covered", lost_targets(old, new, here));
    tell("takes out of `patchSets`", only_in(old.patch_set_files(), &new.patch_set_files()));
    tell("lowers", lowered_rules(old, new));
    tell("accepts", only_in(new.acceptances(), &old.acceptances()));
    tell("drops the mask of", only_in(fields(&old.written["mask"]), &fields(&new.written["mask"])));
    let ignored = |config: &Config| fields(&config.written["diff"]["ignore"]);
    tell("ignores", only_in(ignored(new), &ignored(old)));
    tell("ignores the tolerations", only_in(new.diff.injected_tolerations.clone(), &old.diff.injected_tolerations));
    tell("forces conflicts in", only_in(new.forced_targets(), &old.forced_targets()));
    tell("changes or drops the cluster", changed_entries(old, new, "clusters", "name"));
    tell("changes or drops the repository", changed_entries(old, new, "repositories", "url"));
    tell("changes or drops the deployment of", changed_entries(old, new, "deployments", "path"));
    found.extend(versions(old, new));
    found.extend(settings(old, new));
    found
}

fn only_in(mut these: Vec<String>, others: &[String]) -> Vec<String> {
    these.retain(|one| !others.contains(one));
    these
}

fn shown(path: &str) -> String {
    if path.is_empty() { "every folder".to_owned() } else { path.to_owned() }
}

/// The entries of a list of fields, in words.
fn fields(entries: &Value) -> Vec<String> {
    let words = |entry: &Value| {
        let field = entry["field"].as_str().unwrap_or_default();
        entry["kind"].as_str().map_or_else(|| field.to_owned(), |kind| format!("{kind} {field}"))
    };
    entries.as_sequence().into_iter().flatten().map(words).collect()
}

/// The `name` of each. What an entry let patchlint follow may no longer be checked.
fn changed_entries(old: &Config, new: &Config, key: &str, name: &str) -> Vec<String> {
    let kept = new.written[key].as_sequence().map_or(&[][..], Vec::as_slice);
    let changed = old.written[key].as_sequence().into_iter().flatten().filter(|entry| !kept.contains(entry));
    changed.filter_map(|entry| entry[name].as_str()).map(|name| without_credentials(name).to_string()).collect()
}

fn lost_targets(old: &Config, new: &Config, here: &str) -> Vec<String> {
    let searched = |config: &Config| match &config.targets[..] {
        [] => vec![here.to_owned()],
        targets => targets.iter().map(|path| config.path_from_root(path)).collect(),
    };
    let (mut lost, kept) = (searched(old), searched(new));
    lost.retain(|path| !kept.iter().any(|folder| paths::is_within(path, folder)));
    lost.iter().map(|path| shown(path)).collect()
}

fn lowered_rules(old: &Config, new: &Config) -> Vec<String> {
    // A level can change only everywhere, or where an override of either side starts.
    let mut places = vec![String::new()];
    for config in [old, new] {
        let patterns = config.overrides.iter().flat_map(|entry| &entry.paths);
        places.extend(patterns.map(|pattern| config.pattern_from_root(pattern)));
    }
    places.sort();
    places.dedup();
    let mut lowered = Vec::new();
    for rule in rules::ALL {
        let levels = |place: &str| (old.level(rule, place), new.level(rule, place));
        for place in &places {
            let (before, after) = levels(place);
            // Levels are ordered from the strictest to `off`.
            let is_told = !place.is_empty() && levels("") == (before, after);
            if after > before && !is_told {
                let level = match after {
                    (Level::Off, _) => "off",
                    (_, true) => "its default",
                    (_, false) => "warning",
                };
                let within = if place.is_empty() { String::new() } else { format!(" in {place}") };
                lowered.push(format!("{} to {level}{within}", rule.name));
            }
        }
    }
    lowered
}

fn versions(old: &Config, new: &Config) -> Vec<String> {
    // An earlier version still has what a later one removed, and one beyond the schema makes errors uncertain.
    let is_looser =
        |before: Version, after: Version| after < before || before <= Version::NEWEST && after > Version::NEWEST;
    let mut found = Vec::new();
    match (old.diff.kubernetes_version, new.diff.kubernetes_version) {
        (Some(_), None) => found.push("drops `kubernetesVersion`".to_owned()),
        (Some(before), Some(after)) if is_looser(before, after) => {
            found.push(format!("moves `kubernetesVersion` from {before} to {after}"));
        }
        _ => {}
    }
    // A changed entry is told as that. A new one takes its cluster away from the common version.
    for cluster in new.clusters.iter().filter(|it| !old.clusters.iter().any(|known| known.is_named(it.name()))) {
        if let (Some(before), Some(after)) = (old.diff.kubernetes_version, cluster.kubernetes_version)
            && is_looser(before, after)
        {
            found.push(format!("moves `kubernetesVersion` of {} from {before} to {after}", cluster.name()));
        }
    }
    found
}

fn settings(old: &Config, new: &Config) -> Vec<String> {
    let mut found = Vec::new();
    let is_unrestricted = |config: &Config| config.load_restrictor == Some(LoadRestrictor::None);
    if is_unrestricted(new) && !is_unrestricted(old) {
        found.push("lifts `loadRestrictor`".to_owned());
    }
    let (old, new) = (&old.diff, &new.diff);
    if new.ignore_image_digests && !old.ignore_image_digests {
        found.push("ignores image digests".to_owned());
    }
    if let Some(before) = &old.prune_selector {
        if new.prune_selector.as_ref().is_none_or(|after| !after.text.is_empty() && after.text != before.text) {
            found.push("changes `pruneSelector`".to_owned());
        }
        let kinds = new.prunable_kinds();
        if old.prunable_kinds().iter().any(|kind| !kinds.contains(kind)) {
            found.push("takes kinds out of `pruneKinds`".to_owned());
        }
    }
    if old.annotation() != new.annotation() {
        found.push("changes `lastAppliedAnnotation`".to_owned());
    }
    found
}

impl Config {
    fn path_from_root(&self, written: &str) -> String {
        paths::join(&self.folder, written).unwrap_or_else(|| written.to_owned())
    }

    fn pattern_from_root(&self, pattern: &PathGlob) -> String {
        self.path_from_root(pattern.0.glob().glob())
    }

    /// Whether `pattern` covers `place`, which may be a pattern itself.
    fn covers(&self, pattern: &PathGlob, place: &str) -> bool {
        // As text, `*` would match a wider `**`.
        let matches = |above: &str| !above.contains("**") && pattern.0.is_match(above);
        self.pattern_from_root(pattern) == place || paths::ancestors(&paths::relative(place, &self.folder)).any(matches)
    }

    /// The level of a rule at `place`; where that is empty, outside all overrides. Also whether it covers less
    /// than it would if that level were written, as `unused-file` does.
    fn level(&self, rule: &Rule, place: &str) -> (Level, bool) {
        let overrides = if place.is_empty() { &[][..] } else { &self.overrides };
        for entry in overrides.iter().rev() {
            if let Some(level) = entry.rules.get(rule.name)
                && entry.paths.iter().any(|pattern| self.covers(pattern, place))
            {
                return (*level, false);
            }
        }
        let written = self.rules.get(rule.name).copied();
        let level = written.unwrap_or(match rule.default {
            Some(Severity::Error) => Level::Error,
            Some(Severity::Warning) => Level::Warning,
            None => Level::Off,
        });
        (level, written.is_none() && rule.name == rules::UNUSED_FILE.name)
    }

    /// Each kind with each of its paths, in words.
    fn acceptances(&self) -> Vec<String> {
        let mut all = Vec::new();
        for (entry, written) in self.accept.iter().zip(self.written["accept"].as_sequence().into_iter().flatten()) {
            for kind in written["attention"].as_sequence().into_iter().flatten().filter_map(Value::as_str) {
                all.extend(entry.paths.iter().map(|it| format!("{kind} in {}", shown(&self.pattern_from_root(it)))));
            }
        }
        all
    }

    fn patch_set_files(&self) -> Vec<String> {
        let written = self.patch_sets.iter().flat_map(|set| set.manifests.iter().chain(&set.patches));
        written.map(|path| self.path_from_root(path)).collect()
    }

    fn forced_targets(&self) -> Vec<String> {
        let forcing = self.diff.apply.iter().filter(|rule| rule.force_conflicts == Some(true));
        forcing.map(|rule| shown(&self.path_from_root(rule.targets.as_ref().map_or("", |glob| glob.text())))).collect()
    }
}
