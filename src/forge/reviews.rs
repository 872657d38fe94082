//! Where GitHub's and Gitea's reviews differ. `route` is that of the pull request.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::{Value, json};

use super::actions::Server;
use super::client::{ApiError, Client};

/// The hunks of each changed file, from the first `@@` on.
pub(super) type Patches = BTreeMap<String, String>;

#[derive(Deserialize)]
struct ChangedFile {
    filename: String,
    /// GitHub leaves it out for a large or binary file.
    patch: Option<String>,
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    comments_count: Option<u64>,
}

#[derive(Deserialize)]
struct ReviewComment {
    body: String,
}

pub(super) fn patches(server: Server, client: &Client, route: &str) -> Result<Patches, ApiError> {
    if server == Server::Gitea {
        return Ok(split_diff(&client.get_text(&client.route(&format!("{route}.diff")))?));
    }
    let files: Vec<ChangedFile> = client.list(&format!("{route}/files"))?;
    Ok(files.into_iter().filter_map(|file| Some((file.filename, file.patch?))).collect())
}

/// The text of every comment on a line.
pub(super) fn comments(server: Server, client: &Client, route: &str) -> Result<Vec<String>, ApiError> {
    let mut comments: Vec<ReviewComment> = Vec::new();
    match server {
        Server::GitHub => comments = client.list(&format!("{route}/comments"))?,
        Server::Gitea => {
            for Review { id, comments_count } in client.list(&format!("{route}/reviews"))? {
                if comments_count != Some(0) {
                    comments.extend(client.get::<Vec<_>>(&client.route(&format!("{route}/reviews/{id}/comments")))?);
                }
            }
        }
    }
    Ok(comments.into_iter().map(|comment| comment.body).collect())
}

/// One of a new review's comments.
pub(super) fn comment(server: Server, path: &str, lines: RangeInclusive<usize>, body: &str) -> Value {
    let (first, last) = lines.into_inner();
    match server {
        Server::Gitea => json!({"path": path, "body": body, "new_position": last}),
        Server::GitHub if first == last => json!({"path": path, "body": body, "side": "RIGHT", "line": last}),
        Server::GitHub => {
            json!({"path": path, "body": body, "side": "RIGHT", "line": last, "start_side": "RIGHT", "start_line": first})
        }
    }
}

fn split_diff(diff: &str) -> Patches {
    let mut patches = Patches::new();
    for file in diff.split("\ndiff --git ") {
        let Some(start) = file.find("\n@@ ") else { continue };
        // git ends a name that has spaces with a tab.
        if let Some(path) = file[..start].lines().find_map(|line| line.strip_prefix("+++ b/")) {
            patches.insert(path.trim_end_matches('\t').to_owned(), file[start + 1..].to_owned());
        }
    }
    patches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_is_split_by_the_files_that_remain() {
        let diff = "diff --git a/a b/a\n--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n\
            diff --git a/b c b/b c\n--- a/b c\t\n+++ b/b c\t\n@@ -1 +1 @@\n-b\n+++ b/d\n";
        assert_eq!(split_diff(diff), Patches::from([("b c".into(), "@@ -1 +1 @@\n-b\n+++ b/d\n".into())]));
    }
}
