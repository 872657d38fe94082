//! A chart's version that becomes a range. Whatever that chooses today, later versions come without a pull request.

use crate::helm::{Range, Wanted};
use crate::render::Inflation;
use crate::review::ChartRelease;
use crate::yaml::Origin;

pub(super) struct NewRange<'a> {
    pub chart: &'a str,
    pub from: &'a str,
    pub to: &'a str,
    pub origin: Origin,
}

/// Those of a release's chart, and of the dependencies that the repository lists for it.
pub(super) fn between<'a>(before: &'a Inflation, after: &'a Inflation) -> Vec<NewRange<'a>> {
    let mut found = Vec::new();
    if let Some(to) = after.wanted.as_ref().and_then(range_of) {
        let from = before.wanted.as_ref().and_then(range_of).unwrap_or(&before.chart.version);
        if from != to && !is_bump([from, to], [&before.chart.version, &after.chart.version]) {
            found.push(NewRange { chart: &after.chart.name, from, to, origin: after.version_at });
        }
    }
    // An alias is listed after its chart's name, with the same line.
    for entry in after.dependencies.chunk_by(|a, b| a.1.origin == b.1.origin) {
        let (name, new) = &entry[0];
        let earlier = Vec::from_iter(before.dependencies.iter().filter(|(own, _)| own == name).map(|(_, old)| old));
        if Wanted::Version(new.to_string()).is_pinned() || earlier.iter().any(|old| old.text == new.text) {
            continue;
        }
        let Some(&old) = earlier.first() else { continue };
        let (were, are) = (chosen(before, name), chosen(after, name));
        // Under another alias, the old version may stay.
        let was = were.iter().find(|it| !are.contains(it)).or(were.first());
        let versions = was.zip(are.iter().find(|it| !were.contains(it)));
        if !versions.is_some_and(|(was, is)| is_bump([old, new], [was, is])) {
            found.push(NewRange { chart: name, from: or_any(old), to: or_any(new), origin: new.origin });
        }
    }
    found
}

/// A tag that moves, such as `latest`, counts as one.
fn range_of(wanted: &Wanted) -> Option<&str> {
    let (Wanted::Version(text)
    | Wanted::Tag(text)
    | Wanted::Digest(text)
    | Wanted::Revision(text)
    | Wanted::Semver { range: text, .. }) = wanted;
    if wanted.is_pinned() { None } else { Some(or_any(text)) }
}

fn or_any(range: &str) -> &str {
    if range.is_empty() { "*" } else { range }
}

/// As `1.2.x` to `1.3.x` is, where they choose different versions. The edit is then judged by those. `<1.3.0` to
/// `<9.0.0` is none, since larger steps can follow.
fn is_bump([old, new]: [&str; 2], [was, is]: [&str; 2]) -> bool {
    let form = |range: &str| range.replace(|letter: char| letter.is_ascii_digit(), "");
    let steps = |range, version| Range::parse(range).map_or([false; 3], |range| range.takes_next(version));
    was != is && form(old) == form(new) && steps(new, is) <= steps(old, was)
}

/// The versions in which a chart has the dependency `name`.
fn chosen(inflation: &Inflation, name: &str) -> Vec<String> {
    let all = ChartRelease::of_dependencies(&inflation.chart);
    all.iter().filter(|it| it.name() == name).map(|it| it.version().to_owned()).collect()
}
