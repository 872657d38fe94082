//! A stateful stand-in for the parts of GitHub that patchlint uses: one repository with one pull request.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub const REPOSITORY: &str = "acme/shop";
pub const TOKEN: &str = "stand-in-token";
pub const WORKFLOW_BOT: &str = "github-actions[bot]";
/// As on an Enterprise Server.
pub const API_PREFIX: &str = "/api/v3";

pub struct StandIn {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// Who the token is. A bot may not ask.
    pub login: String,
    pub is_read_only: bool,
    pub flavour: Flavour,
    /// Pull request 7; null for one that the token cannot see.
    pub pull_request: Value,
    pub comments: Vec<Value>,
    /// The pull request's files, each with its `filename` and `patch`.
    pub changed_files: Vec<Value>,
    pub reviews: Vec<Value>,
    /// What happens to the next writes.
    pub faults: VecDeque<Fault>,
    /// The API's requests.
    pub requests: Vec<Request>,
    /// The `Authorization` headers of other requests.
    pub other_credentials: Vec<String>,
    /// A request before this time ignores a rate limit.
    limited_until: Option<Instant>,
    /// What the next read sees of the comments.
    lagging: Option<Vec<Value>>,
    /// Connections that get no answer.
    held: Vec<TcpStream>,
}

/// Whose API is served. `other_forges.rs` has the routes that are not GitHub's.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Flavour {
    #[default]
    GitHub,
    Gitea,
    GitLab,
}

pub enum Fault {
    RateLimit {
        status: u16,
        retry_after: u64,
    },
    Outage,
    StoreThenBadGateway,
    StoreThenSilence,
    /// Another job, which chose the same comment, writes this just afterwards.
    StoreThenOverwrite(String),
    /// The next list is as it was before the write.
    StoreThenLag,
    /// A 301 to the same address, which a client follows with a GET.
    Redirect,
}

#[derive(serde::Serialize)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub body: Value,
}

pub struct Response {
    pub status: u16,
    pub header: String,
    pub body: Vec<u8>,
}

pub fn answer(status: u16, body: &Value) -> Response {
    Response { status, header: "content-type: application/json\r\n".into(), body: body.to_string().into_bytes() }
}

pub fn refuse(status: u16, message: &str) -> Response {
    answer(status, &json!({"message": message}))
}

impl StandIn {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { login: WORKFLOW_BOT.into(), ..State::default() }));
        let served = state.clone();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = serve(stream, &served)));
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn bodies(&self) -> Vec<String> {
        self.state().comments.iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    /// The body of the pull request's only comment.
    pub fn only_comment(&self) -> String {
        let mut bodies = self.bodies();
        assert_eq!(bodies.len(), 1, "{bodies:#?}");
        bodies.remove(0)
    }

    /// The methods of the requests that were not reads.
    pub fn writes(&self) -> Vec<String> {
        self.state().requests.iter().map(|request| request.method.clone()).filter(|method| method != "GET").collect()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        if let Ok(state) = self.state.lock() {
            let suffix = match state.flavour {
                Flavour::GitHub => ".requests.json",
                Flavour::Gitea => ".gitea.json",
                Flavour::GitLab => ".gitlab.json",
            };
            crate::record(suffix, &serde_json::to_string(&state.requests).unwrap());
        }
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let header = |name: &str| {
        head.iter().filter_map(|line| line.split_once(": ")).find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1)
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let [method, target, _] = head.first()?.split(' ').collect::<Vec<_>>()[..] else { return None };
    // A proxy is sent the whole URL.
    let target = target.strip_prefix("http://").map_or(target, |rest| &rest[rest.find('/').unwrap()..]);

    let mut state = state.lock().unwrap();
    let response = match target.strip_prefix(state.flavour.api_prefix()) {
        Some(_) if header("authorization") != Some(&format!("Bearer {TOKEN}")) => Some(refuse(401, "Bad credentials")),
        Some(_) if header("user-agent").is_none() => Some(refuse(403, "A User-Agent header is required")),
        Some(target) => {
            let body = serde_json::from_slice(&body).unwrap_or_default();
            let request = Request { method: method.into(), target: target.into(), body };
            let response = state.respond(&request);
            state.requests.push(request);
            response
        }
        None => Some(state.outside_the_api(header("authorization"))),
    };
    let Some(Response { status, header, body }) = response else {
        state.held.push(stream);
        return None;
    };
    write!(stream, "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n{header}\r\n", body.len())
        .ok()?;
    stream.write_all(&body).ok()
}

impl State {
    /// `None` for a deleted account.
    pub fn add_comment(&mut self, login: Option<&str>, body: &str) -> Value {
        let kind = |login: &str| if login.ends_with("[bot]") { "Bot" } else { "User" };
        let user = login.map(|login| json!({"login": login, "type": kind(login)}));
        let comment = json!({"id": 1000 + self.comments.len(), "user": user, "body": body});
        self.comments.push(comment.clone());
        comment
    }

    fn outside_the_api(&mut self, credentials: Option<&str>) -> Response {
        self.other_credentials.extend(credentials.map(str::to_owned));
        refuse(404, "Not Found")
    }

    fn respond(&mut self, request: &Request) -> Option<Response> {
        if self.limited_until.is_some_and(|end| Instant::now() < end) {
            return Some(refuse(401, "Banned for ignoring retry-after"));
        }
        if request.method == "GET" {
            let lagging = self.lagging.take().unwrap_or_else(|| self.comments.clone());
            let current = std::mem::replace(&mut self.comments, lagging);
            let response = self.read(&request.target);
            self.comments = current;
            return Some(response);
        }
        match self.faults.pop_front() {
            None => Some(self.write(request)),
            Some(Fault::Outage) => Some(refuse(503, "Service Unavailable")),
            Some(Fault::RateLimit { status, retry_after }) => {
                self.limited_until = Some(Instant::now() + Duration::from_secs(retry_after));
                Some(Response { header: format!("retry-after: {retry_after}\r\n"), ..refuse(status, "Slow down") })
            }
            Some(Fault::StoreThenBadGateway) => {
                self.write(request);
                Some(Response { status: 502, header: String::new(), body: b"<html>Bad Gateway</html>".to_vec() })
            }
            Some(Fault::StoreThenOverwrite(body)) => {
                let response = self.write(request);
                self.write(&Request {
                    method: request.method.clone(),
                    target: request.target.clone(),
                    body: json!({"body": body}),
                });
                Some(response)
            }
            Some(Fault::StoreThenLag) => {
                self.lagging = Some(self.comments.clone());
                Some(self.write(request))
            }
            Some(Fault::Redirect) => Some(Response {
                header: format!("location: {API_PREFIX}{}\r\n", request.target),
                ..refuse(301, "Moved")
            }),
            Some(Fault::StoreThenSilence) => {
                self.write(request);
                None
            }
        }
    }

    fn read(&self, target: &str) -> Response {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let number = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.parse::<usize>().ok());
        let page = number("page=").unwrap_or(1);
        match self.flavour {
            Flavour::GitHub => {}
            Flavour::Gitea => return self.read_from_gitea(path, number("limit="), page),
            Flavour::GitLab => return self.read_from_gitlab(path, number("per_page="), page),
        }
        match path.strip_prefix(&format!("/repos/{REPOSITORY}/")).unwrap_or(path) {
            "/user" if self.login.ends_with("[bot]") => refuse(403, "Resource not accessible by integration"),
            "/user" => answer(200, &json!({"login": self.login})),
            "pulls/7" if !self.pull_request.is_null() => answer(200, &self.pull_request),
            "issues/7/comments" => {
                let size = number("per_page=").unwrap_or(30).min(100);
                let mut response = answer(200, &json!(self.comments.chunks(size).nth(page - 1).unwrap_or_default()));
                if page * size < self.comments.len() {
                    let next = format!("{API_PREFIX}{path}?per_page={size}&page={}", page + 1);
                    response.header += &format!("link: <{next}>; rel=\"next\"\r\n");
                }
                response
            }
            "pulls/7/files" => answer(200, &json!(self.changed_files)),
            "pulls/7/comments" => {
                answer(200, &self.reviews.iter().flat_map(|it| it["comments"].as_array().unwrap().clone()).collect())
            }
            _ => refuse(404, "Not Found"),
        }
    }

    /// As on GitHub, all of a comment's lines must lie in one hunk of the diff.
    fn is_in_diff(&self, comment: &Value) -> bool {
        if self.flavour == Flavour::Gitea {
            return comment["new_position"].is_u64();
        }
        let last = comment["line"].as_u64().unwrap();
        let first = comment["start_line"].as_u64().unwrap_or(last);
        let patches = self.changed_files.iter().filter(|file| file["filename"] == comment["path"]);
        patches.flat_map(|file| file["patch"].as_str().unwrap().lines()).filter(|line| line.starts_with("@@")).any(
            |header| {
                let range = header.split(['+', ' ']).nth(3).unwrap();
                let (start, length) = range.split_once(',').unwrap_or((range, "1"));
                let start: u64 = start.parse().unwrap();
                start <= first && last < start + length.parse::<u64>().unwrap()
            },
        )
    }

    fn review(&mut self, review: &Value) -> Response {
        let is_placed = review["comments"].as_array().unwrap().iter().all(|comment| self.is_in_diff(comment));
        if !is_placed || review["commit_id"] != self.pull_request["head"]["sha"] {
            return refuse(422, "Unprocessable Entity");
        }
        self.reviews.push(review.clone());
        answer(200, &json!({"id": self.reviews.len()}))
    }

    fn write(&mut self, request: &Request) -> Response {
        if self.is_read_only {
            return refuse(403, "Resource not accessible by integration");
        }
        if self.flavour == Flavour::GitLab {
            return self.write_to_gitlab(request);
        }
        if request.target == format!("/repos/{REPOSITORY}/pulls/7/reviews") {
            return self.review(&request.body);
        }
        if request.target == format!("/repos/{REPOSITORY}/code-scanning/sarifs") {
            return answer(202, &json!({"id": "1"}));
        }
        let Some(body) = request.body["body"].as_str().filter(|body| body.chars().count() <= 65_536) else {
            return refuse(422, "Validation Failed");
        };
        let route = request.target.strip_prefix(&format!("/repos/{REPOSITORY}/issues/")).unwrap_or_default();
        if (request.method.as_str(), route) == ("POST", "7/comments") {
            return answer(201, &self.add_comment(Some(&self.login.clone()), body));
        }
        // As on GitHub, a token that may write may edit anyone's comment.
        match self.comments.iter_mut().find(|comment| route == format!("comments/{}", comment["id"])) {
            Some(comment) if request.method == "PATCH" => {
                comment["body"] = body.into();
                answer(200, comment)
            }
            _ => refuse(404, "Not Found"),
        }
    }
}
