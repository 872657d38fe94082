//! The stand-in as Gitea and as GitLab.

use serde_json::{Value, json};

use crate::stand_in::{API_PREFIX, Flavour, REPOSITORY, Request, Response, State, answer, refuse};

const NOTES: &str = "/projects/42/merge_requests/7/notes";

impl Flavour {
    pub fn api_prefix(self) -> &'static str {
        match self {
            Self::GitHub => API_PREFIX,
            Self::Gitea => "/api/v1",
            Self::GitLab => "/api/v4",
        }
    }
}

fn page_of(items: &[Value], size: usize, page: usize) -> Response {
    answer(200, &json!(items.chunks(size).nth(page - 1).unwrap_or_default()))
}

fn note(comment: &Value) -> Value {
    json!({"id": comment["id"], "body": comment["body"], "author": {"username": comment["user"]["login"]}})
}

impl State {
    pub fn read_from_gitea(&self, path: &str, limit: Option<usize>, page: usize) -> Response {
        let with_total = |mut response: Response, total: usize| {
            response.header += &format!("x-total-count: {total}\r\n");
            response
        };
        match path.strip_prefix(&format!("/repos/{REPOSITORY}/")).unwrap_or(path) {
            "/user" => answer(200, &json!({"login": self.login, "username": self.login})),
            "pulls/7" => answer(200, &self.pull_request),
            "issues/7/comments" => with_total(answer(200, &json!(self.comments)), self.comments.len()),
            "pulls/7.diff" => {
                let file = |file: &Value| {
                    let [name, patch] = ["filename", "patch"].map(|field| file[field].as_str().unwrap());
                    format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{patch}\n")
                };
                let body = String::from_iter(self.changed_files.iter().map(file)).into_bytes();
                Response { status: 200, header: String::new(), body }
            }
            "pulls/7/reviews" => {
                let brief = |(id, it): (usize, &Value)| json!({"id": id, "comments_count": it["comments"].as_array().unwrap().len()});
                let reviews = Vec::from_iter(self.reviews.iter().enumerate().map(brief));
                with_total(page_of(&reviews, limit.unwrap_or(30).min(50), page), reviews.len())
            }
            route => match route.strip_prefix("pulls/7/reviews/").and_then(|rest| rest.strip_suffix("/comments")) {
                Some(id) => answer(200, &self.reviews[id.parse::<usize>().unwrap()]["comments"]),
                None => refuse(404, "not found"),
            },
        }
    }

    pub fn read_from_gitlab(&self, path: &str, per_page: Option<usize>, page: usize) -> Response {
        match path {
            "/user" => answer(200, &json!({"username": self.login})),
            "/projects/42/merge_requests/7" => answer(200, &json!({"sha": self.pull_request["head"]["sha"]})),
            NOTES => {
                let notes = Vec::from_iter(self.comments.iter().rev().map(note));
                let size = per_page.unwrap_or(20).min(100);
                let mut response = page_of(&notes, size, page);
                let next = if page * size < notes.len() { (page + 1).to_string() } else { String::new() };
                response.header += &format!("x-next-page: {next}\r\n");
                response
            }
            _ => refuse(404, "404 Not Found"),
        }
    }

    pub fn write_to_gitlab(&mut self, request: &Request) -> Response {
        let Some(body) = request.body["body"].as_str().filter(|body| body.chars().count() <= 1_000_000) else {
            return answer(400, &json!({"message": {"note": ["is too long"]}}));
        };
        assert!(!body.contains("\n/"), "GitLab would run a line of this as a quick action:\n{body}");
        let (body, login) = (body.trim_end(), self.login.clone());
        if (request.method.as_str(), request.target.as_str()) == ("POST", NOTES) {
            return answer(201, &note(&self.add_comment(Some(&login), body)));
        }
        match self.comments.iter_mut().find(|comment| request.target == format!("{NOTES}/{}", comment["id"])) {
            Some(comment) if comment["user"]["login"] != login => refuse(403, "403 Forbidden"),
            Some(comment) if request.method == "PUT" => {
                comment["body"] = body.into();
                answer(200, &note(comment))
            }
            _ => refuse(404, "404 Not Found"),
        }
    }
}
