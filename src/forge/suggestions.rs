//! Posts fixes as one review of suggestions, which the author accepts with a click.

use std::ops::RangeInclusive;

use http::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::actions::Server;
use super::client::{ApiError, Client};
use super::reviews::{self, Patches};
use super::{Actions, PullRequest};
use crate::report::{Finding, Fix, Report, markdown};
use crate::source::{File, Source};

const MAX_SUGGESTIONS: usize = 30;

/// New text for whole lines of the file that was checked.
struct Replacement {
    lines: RangeInclusive<usize>,
    text: String,
}

/// Returns how many were posted. `source` has the files that the report is about.
pub fn suggest(
    client: &Client,
    actions: &Actions,
    pull_request: &PullRequest,
    report: &Report,
    source: &Source,
) -> Result<usize, ApiError> {
    let new = report.findings.iter().filter(|finding| !finding.existing);
    let fixes = Vec::from_iter(new.flat_map(|finding| finding.fixes.iter().map(move |fix| (finding, fix))));
    if fixes.is_empty() {
        return Ok(0);
    }
    let route = format!("pulls/{}", pull_request.number);
    let patches = reviews::patches(actions.server, client, &route)?;
    let posted = reviews::comments(actions.server, client, &route)?;
    let all = fixes.into_iter().filter_map(|(finding, fix)| comment(actions.server, finding, fix, &patches, source));
    let unposted = all.filter(|(marker, _)| posted.iter().all(|body| !body.contains(marker)));
    let comments = Vec::from_iter(unposted.map(|(_, comment)| comment).take(MAX_SUGGESTIONS));
    if comments.is_empty() {
        return Ok(0);
    }
    // The files are those of the branch as it is now, so a newer commit is left to its own run.
    let current: Value = client.get(&client.route(&route))?;
    let Some(head) =
        current["head"]["sha"].as_str().filter(|now| pull_request.head.as_deref().is_none_or(|it| it == *now))
    else {
        return Ok(0);
    };
    let body = "patchlint rendered each of these edits: it ends its finding, and adds none.";
    let review = json!({"commit_id": head, "event": "COMMENT", "body": body, "comments": comments});
    loop {
        match client.send(Method::POST, &client.route(&format!("{route}/reviews")), &review) {
            Ok(_) => return Ok(comments.len()),
            // After any other failure it may have been stored, and the next run will see whether it was.
            Err(error @ ApiError::RateLimited { .. }) => client.wait_out(error)?,
            Err(error) => return Err(error),
        }
    }
}

/// The review comment for a fix that one suggestion can make, and the hidden line by which it is known.
fn comment(
    server: Server,
    finding: &Finding,
    fix: &Fix,
    patches: &Patches,
    source: &Source,
) -> Option<(String, Value)> {
    let path = &fix.edits.first()?.file;
    if fix.edits.iter().any(|edit| edit.file != *path || edit.deletes_file) {
        return None;
    }
    let file = source.read(path).ok().filter(|file| file.path == *path)?;
    let Replacement { lines, text } = replacement(fix, &file)?;
    let (first, last) = in_branch(patches.get(path)?, &file, &lines)?;
    let digest = Sha256::digest([&*finding.fingerprint, &fix.title, path, &text].join("\0"));
    let marker = format!("<!-- patchlint suggestion={} -->", hex::encode(&digest[..12]));
    // Gitea's comments mark one line, and it shows a suggestion as plain code, so an empty one would say nothing.
    let advice = if server == Server::Gitea && (first < last || text.is_empty()) {
        markdown::suggestion_as_diff(finding, fix)
    } else {
        markdown::suggestion(finding, fix, &text)?
    };
    let comment = reviews::comment(server, path, first..=last, &format!("{marker}\n{advice}"));
    Some((marker, comment))
}

fn replacement(fix: &Fix, file: &File) -> Option<Replacement> {
    let offset = |line: usize, column: usize| {
        let Some(span) = file.line_span(line) else { return file.text().len() };
        file.text()[span.clone()].char_indices().nth(column - 1).map_or(span.end, |(at, _)| span.start + at)
    };
    let (first, last) = (fix.edits.first()?, fix.edits.last()?);
    let lines = first.line..=last.end_line - usize::from(last.end_column == 1 && last.end_line > last.line);
    let (mut text, mut cursor) = (String::new(), offset(*lines.start(), 1));
    for edit in &fix.edits {
        text.extend([file.text().get(cursor..offset(edit.line, edit.column))?, &edit.text]);
        cursor = offset(edit.end_line, edit.end_column);
    }
    text += file.text().get(cursor..offset(lines.end() + 1, 1))?;
    // The fix's diff is masked, so a line that it does not show as it is may hold a secret.
    let is_shown = |line: &str| fix.diff.lines().any(|shown| shown.strip_prefix(['+', ' ']) == Some(line));
    if text.lines().all(is_shown) { Some(Replacement { lines, text }) } else { None }
}

/// The numbers that lines of the checked file have in the branch, if they lie in one hunk of its `patch`. What is
/// checked is most often a merge with the base, where they may have others.
fn in_branch(patch: &str, file: &File, lines: &RangeInclusive<usize>) -> Option<(usize, usize)> {
    let checked = Vec::from_iter(file.text().lines());
    for hunk in format!("\n{patch}").split("\n@@ ").skip(1) {
        let (header, body) = hunk.split_once('\n')?;
        let start: usize = header.split_once('+')?.1.split([',', ' ']).next()?.parse().ok()?;
        let own = body.lines().filter_map(|line| line.strip_prefix(['+', ' ']));
        let own = Vec::from_iter(own.map(|line| line.trim_start_matches('\u{feff}')));
        let places = checked.windows(own.len().max(1)).zip(1..).filter(|(window, _)| *window == own);
        let here = match Vec::from_iter(places.map(|(_, number)| number))[..] {
            [only] => only,
            ref several if several.contains(&start) => start,
            _ => continue,
        };
        if here <= *lines.start() && *lines.end() < here + own.len() {
            return Some((lines.start() - here + start, lines.end() - here + start));
        }
    }
    None
}
