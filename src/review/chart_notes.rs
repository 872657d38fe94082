//! What a chart's authors say of the versions that a bump crosses. It is their text, and is only ever quoted.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::is_on;
use super::version::Version;
use crate::helm::Chart;
use crate::source::paths;
use crate::yaml::{self, Node, Origin};

const MOST_NOTES: usize = 8;
const LINES_OF_A_SECTION: usize = 3;
/// Longer ones are tables or code.
const LONGEST_NOTE: usize = 1000;
/// Artifact Hub's kinds of change, those that may break a user first.
const KINDS: [&str; 6] = ["removed", "deprecated", "security", "changed", "fixed", "added"];

/// One version of a chart, or of a dependency inside it.
pub struct ChartRelease<'a> {
    about: Node,
    /// Those beside its Chart.yaml, by name.
    files: Vec<(&'a str, &'a str)>,
}

fn parsed(text: &str) -> Option<Node> {
    Some(yaml::parse(text, Origin::NONE.file).ok()?.first()?.root.clone())
}

impl<'a> ChartRelease<'a> {
    pub fn of(chart: &'a Chart) -> Option<Self> {
        Self::in_folder(chart, "")
    }

    pub fn of_dependencies(chart: &'a Chart) -> Vec<Self> {
        let folders = chart.texts().iter().filter_map(|(path, _)| path.strip_suffix("/Chart.yaml"));
        let own = folders.filter(|folder| paths::parent(folder) == "charts");
        own.filter_map(|folder| Self::in_folder(chart, folder)).collect()
    }

    fn in_folder(chart: &'a Chart, folder: &str) -> Option<Self> {
        let inside = chart.texts().iter().filter(|(path, _)| paths::parent(path) == folder);
        let files = Vec::from_iter(inside.map(|(path, text)| (paths::file_name(path), text.as_str())));
        let about = parsed(files.iter().find(|(name, _)| *name == "Chart.yaml")?.1)?;
        Some(Self { about, files })
    }

    pub fn name(&self) -> &str {
        self.about.text_at(&["name"])
    }

    pub fn version(&self) -> &str {
        self.about.text_at(&["version"])
    }

    pub fn is_deprecated(&self) -> bool {
        self.about.get("deprecated").is_some_and(is_on)
    }

    fn listed_changes(&self) -> Vec<String> {
        let Some(changes) = parsed(self.about.text_at(&["annotations", "artifacthub.io/changes"])) else {
            return Vec::new();
        };
        let mut changes = Vec::from_iter(changes.items());
        changes.sort_by_key(|it| KINDS.iter().position(|kind| *kind == it.text_at(&["kind"])).unwrap_or(KINDS.len()));
        changes.into_iter().map(|it| plain(it.get("description").unwrap_or(it).text())).collect()
    }
}

/// Upgrade instructions first, and then lists of changes.
pub fn notes_between(old: &ChartRelease<'_>, new: &ChartRelease<'_>) -> Vec<String> {
    let (Some(from), Some(to)) = (Version::parse(old.version()), Version::parse(new.version())) else {
        return Vec::new();
    };
    if to.compare_numbers(&from) != Ordering::Greater {
        return Vec::new();
    }
    let sections = |file_name: &str, topic: &str| {
        let files = new.files.iter().filter(|(name, _)| name.to_ascii_lowercase().starts_with(file_name));
        Vec::from_iter(files.flat_map(|(_, text)| crossed_sections(text, topic, &from, &to)))
    };
    let mut notes = [sections("upgrad", ""), sections("breaking", ""), sections("readme.md", "upgrad")].concat();
    let known = old.listed_changes();
    let listed = Vec::from_iter(new.listed_changes().into_iter().filter(|change| !known.contains(change)));
    notes.extend(if listed.is_empty() { sections("changelog", "") } else { listed });
    notes.retain(|note| !note.is_empty() && note.len() <= LONGEST_NOTE);
    notes.dedup();
    notes.truncate(MOST_NOTES);
    notes
}

/// The first paragraphs under each heading that names a version after `from`, up to `to`. With a `topic`, only under
/// a heading that has that word.
fn crossed_sections(markdown: &str, topic: &str, from: &Version<'_>, to: &Version<'_>) -> Vec<String> {
    let (mut notes, mut paragraph) = (Vec::new(), String::new());
    let (mut topic_depth, mut section_depth, mut room, mut is_in_code) = (None, None, 0, false);
    for line in markdown.lines().map(str::trim).chain([""]) {
        let is_fence = line.starts_with("```");
        is_in_code ^= is_fence;
        let depth = if is_in_code { 0 } else { line.len() - line.trim_start_matches('#').len() };
        let is_prose = !is_in_code && !is_fence && depth == 0 && !line.is_empty() && !line.starts_with(['|', '<', '!']);
        if (!is_prose || line.starts_with(['-', '*'])) && !paragraph.is_empty() {
            notes.push(plain(&std::mem::take(&mut paragraph)));
            room -= 1;
        }
        if is_prose && room > 0 {
            paragraph.extend([line.trim_start_matches(['-', '*', '>', ' ']), " "]);
        }
        if depth == 0 {
            continue;
        }
        topic_depth = topic_depth.filter(|above| *above < depth);
        if line.to_ascii_lowercase().contains(topic) {
            topic_depth.get_or_insert(depth);
        }
        // A heading inside a section, such as "Fixed", continues it.
        if section_depth.is_none_or(|above| above >= depth) {
            let is_crossed = |it: &Version<'_>| it.compare_numbers(from).is_gt() && it.compare_numbers(to).is_le();
            let latest = if topic_depth.is_some() { latest_version_in(line) } else { None };
            room = if latest.as_ref().is_some_and(is_crossed) { LINES_OF_A_SECTION } else { 0 };
            section_depth = latest.map(|_| depth);
        }
    }
    notes
}

/// As `70.x` in "From 69.x to 70.x".
fn latest_version_in(heading: &str) -> Option<Version<'_>> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bv?\d+(\.(\d+|x))+").expect("a constant"));
    let words = heading.split("](").next().unwrap_or(heading);
    VERSION.find_iter(words).filter_map(|found| Version::parse(found.as_str())).max_by(Version::compare_numbers)
}

/// On one line, without the addresses of links, marks of emphasis, or credits such as `(#12) @name`.
fn plain(markdown: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[([^\]]*)\]\([^)]*\)").expect("a constant"));
    let text = LINK.replace_all(markdown, "$1").replace("**", "");
    let words = text.split_whitespace().map(|word| word.trim_matches('_'));
    Vec::from_iter(words.filter(|word| !word.starts_with('@') && !word.starts_with("(#"))).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn release<'a>(version: &str, files: &[(&'a str, &'a str)]) -> ChartRelease<'a> {
        ChartRelease { about: yaml::node(&format!("{{name: shop, version: {version}}}")), files: files.to_vec() }
    }

    #[test]
    fn only_the_versions_crossed_are_quoted() {
        let upgrade = "# Upgrade\n\n## From 3.x to 4.x\n\nToo new.\n\n## From 2.x to 3.x\n\nThe **till** is\n\
            [gone](https://example.com).\n\n```sh\n# 2.5.0\nrm till\n```\n\n## From 1.x to 2.x\n\nToo old.\n";
        let readme =
            "## Needs 2.6.0\n\nNo upgrade note.\n\n## Upgrading\n\n### To 2.6.0\n\n#### Keys\n\n- One\n- Two\n";
        let new = release("3.1.0", &[("UPGRADE.md", upgrade), ("README.md", readme)]);
        assert_eq!(notes_between(&release("2.4.0", &[]), &new), ["The till is gone.", "One", "Two"]);
        assert!(notes_between(&release("3.2.0", &[]), &new).is_empty());
    }
}
