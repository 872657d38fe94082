//! Requests to a forge's REST API, all within one deadline.
//!
//! octocrab is the transport only. Its own retries would post a comment twice, and its models refuse a
//! whole page of comments for one deleted author.

use std::cell::Cell;
use std::error::Error;
use std::time::{Duration, Instant, SystemTime};

use http::{HeaderMap, Method, StatusCode, header};
use octocrab::{Octocrab, ReqwestClientConfig};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ContextError, Forge, runner};
use crate::report::text;
use crate::source::choose_tls_provider;
use crate::text::root_cause;

const MAX_RETRIES: u32 = 4;
/// What GitHub asks for after a rate limit that names no time. GitLab counts its limits by the minute.
const DEFAULT_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error(transparent)]
    Context(#[from] ContextError),
    #[error("cannot set up a connection: {0}")]
    Setup(String),
    #[error("{forge} answered {status}: {message}")]
    Refused { forge: &'static str, status: StatusCode, message: String },
    #[error("{forge}'s rate limit asks for a wait of {} s", wait.as_secs())]
    RateLimited { forge: &'static str, wait: Duration },
    #[error("{forge} stored nothing. If the API's address redirects, as from http to https, give the final one")]
    NotStored { forge: &'static str },
    /// The request may or may not have been carried out.
    #[error("{forge} is unavailable: {cause}")]
    Unavailable { forge: &'static str, cause: String },
}

/// How to reach a forge's API.
pub struct Api {
    /// For messages.
    pub name: &'static str,
    pub url: String,
    pub token: String,
    /// The route of the repository.
    pub repository: String,
    pub media_type: &'static str,
    /// The query that asks for the largest page.
    pub page_size: &'static str,
}

pub struct Client {
    octocrab: Octocrab,
    runtime: tokio::runtime::Runtime,
    api: Api,
    deadline: Instant,
    request_timeout: Duration,
    retries: Cell<u32>,
}

struct Answer {
    headers: HeaderMap,
    body: String,
}

impl Client {
    /// A client that gives up after `patience`.
    pub fn new(forge: &dyn Forge, patience: Duration) -> Result<Self, ApiError> {
        let api = forge.api()?;
        let token = api.token.trim();
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ApiError::Setup("the token holds characters that no token has".to_owned()));
        }
        choose_tls_provider();
        let failed = |cause: &dyn Error| ApiError::Setup(root_cause(cause));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|it| failed(&it))?;
        let octocrab = runtime.block_on(async {
            Octocrab::builder()
                .base_uri(api.url.trim_end_matches('/'))?
                .personal_token(token)
                .add_header(header::ACCEPT, api.media_type.to_owned())
                // Unlike the default transport, this one honours HTTPS_PROXY and NO_PROXY.
                .build_with_reqwest(ReqwestClientConfig::Default)
        });
        Ok(Self {
            octocrab: octocrab.map_err(|cause| failed(&cause))?,
            runtime,
            api,
            deadline: Instant::now() + patience,
            request_timeout: patience / 4,
            retries: Cell::new(0),
        })
    }

    /// The route of something in the repository.
    pub fn route(&self, rest: &str) -> String {
        format!("{}/{rest}", self.api.repository)
    }

    /// Reads, trying again after an outage or a rate limit.
    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ApiError> {
        self.read(route, |answer| self.parse(&answer))
    }

    pub(super) fn get_text(&self, route: &str) -> Result<String, ApiError> {
        self.read(route, |answer| Ok(answer.body))
    }

    /// Every page of a list in the repository.
    pub(super) fn list<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>, ApiError> {
        let mut all = Vec::new();
        // Counting pages, rather than following the answer's links, keeps the token on the configured server.
        for page in 1.. {
            let route = self.route(&format!("{rest}?{}&page={page}", self.api.page_size));
            let (items, headers): (Vec<T>, _) = self.read(&route, |it| Ok((self.parse(&it)?, it.headers)))?;
            let is_empty = items.is_empty();
            all.extend(items);
            // GitLab filters a page after it has cut it, so an empty one need not be the last.
            let has_next = header_text(&headers, "link").is_some_and(|links| links.contains("rel=\"next\""))
                || header_number(&headers, "x-next-page").is_some();
            // Gitea gives only the total for some lists.
            let is_short = header_number(&headers, "x-total-count").is_some_and(|total| total > all.len() as u64);
            if !has_next && (is_empty || !is_short) {
                break;
            }
        }
        Ok(all)
    }

    /// Sends one request, once. Returns what was stored, and its id.
    pub(super) fn send(&self, method: Method, route: &str, body: &Value) -> Result<(u64, Value), ApiError> {
        let stored: Value = self.parse(&self.exchange(method, route, Some(body))?)?;
        // A 301 or 302 turns a POST into a GET, which succeeds with a list.
        let id = stored["id"].as_u64().ok_or(ApiError::NotStored { forge: self.api.name })?;
        Ok((id, stored))
    }

    pub(super) fn unavailable(&self, cause: String) -> ApiError {
        ApiError::Unavailable { forge: self.api.name, cause }
    }

    fn parse<T: DeserializeOwned>(&self, answer: &Answer) -> Result<T, ApiError> {
        serde_json::from_str(&answer.body)
            .map_err(|cause| self.unavailable(format!("its answer is unreadable ({cause})")))
    }

    fn read<T>(&self, route: &str, understand: impl Fn(Answer) -> Result<T, ApiError>) -> Result<T, ApiError> {
        loop {
            match self.exchange(Method::GET, route, None).and_then(&understand) {
                Err(error) => self.wait_out(error)?,
                understood => return understood,
            }
        }
    }

    fn exchange(&self, method: Method, route: &str, body: Option<&Value>) -> Result<Answer, ApiError> {
        let exchange = async {
            let request = self.octocrab.build_request(http::Request::builder().method(method).uri(route), body)?;
            let response = self.octocrab.execute(request).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            Ok::<_, octocrab::Error>((status, headers, self.octocrab.body_to_string(response).await?))
        };
        let timeout = self.request_timeout.min(self.deadline.saturating_duration_since(Instant::now()));
        let (status, headers, body) = (self.runtime)
            .block_on(async { tokio::time::timeout(timeout, exchange).await })
            .map_err(|_| self.unavailable(format!("no answer in {:.0} s", timeout.as_secs_f32())))?
            .map_err(|cause| self.unavailable(root_cause(&cause)))?;
        if !status.is_success() {
            return Err(refusal(self.api.name, status, &headers, &body));
        }
        Ok(Answer { headers, body })
    }

    /// Sleeps until it is worth trying again, or returns the error if it never will be before the deadline.
    pub(super) fn wait_out(&self, error: ApiError) -> Result<(), ApiError> {
        let retries = self.retries.get();
        let wait = match error {
            ApiError::RateLimited { wait, .. } => wait.max(Duration::from_secs(1)),
            ApiError::Unavailable { .. } => Duration::from_secs(1 << retries),
            _ => return Err(error),
        };
        if retries == MAX_RETRIES || wait >= self.deadline.saturating_duration_since(Instant::now()) {
            return Err(error);
        }
        self.retries.set(retries + 1);
        runner::say(&format!("{error}; trying again in {} s", wait.as_secs()));
        std::thread::sleep(wait);
        Ok(())
    }
}

fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn header_number(headers: &HeaderMap, name: &str) -> Option<u64> {
    header_text(headers, name)?.trim().parse().ok()
}

/// The wait that an answer asks for. GitLab's headers lack GitHub's `x-`.
fn stated_wait(headers: &HeaderMap) -> Option<Duration> {
    if let Some(seconds) = header_number(headers, "retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    for prefix in ["x-ratelimit", "ratelimit"] {
        if header_number(headers, &format!("{prefix}-remaining")) == Some(0) {
            let reset = Duration::from_secs(header_number(headers, &format!("{prefix}-reset"))?);
            return Some(reset.saturating_sub(Duration::from_secs(SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs())));
        }
    }
    None
}

fn refusal(forge: &'static str, status: StatusCode, headers: &HeaderMap, body: &str) -> ApiError {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let reason = body["message"].as_str().or(body["error"].as_str()).unwrap_or("no reason given");
    let (message, stated_wait) = (text::clip(reason, 300).into_owned(), stated_wait(headers));
    // Both kinds of rate limit answer 403 or 429, and so does a token that may not write.
    let is_limited = status == StatusCode::TOO_MANY_REQUESTS
        || (status == StatusCode::FORBIDDEN && (stated_wait.is_some() || message.contains("rate limit")));
    if is_limited {
        ApiError::RateLimited { forge, wait: stated_wait.unwrap_or(DEFAULT_RATE_LIMIT_WAIT) }
    } else if status.is_server_error() {
        ApiError::Unavailable { forge, cause: status.to_string() }
    } else {
        ApiError::Refused { forge, status, message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<u64> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        match refusal(
            "GitHub",
            StatusCode::from_u16(status).unwrap(),
            &headers,
            &format!(r#"{{"message": "{message}"}}"#),
        ) {
            ApiError::RateLimited { wait, .. } => Some(wait.as_secs()),
            _ => None,
        }
    }

    #[test]
    fn a_rate_limit_is_told_from_a_missing_permission() {
        let in_an_hour = (SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600).to_string();
        let quota = |left| [("x-ratelimit-remaining", left), ("x-ratelimit-reset", in_an_hour.as_str())];
        assert_eq!(wait(403, &[("retry-after", "7")], ""), Some(7));
        assert!(wait(403, &quota("0"), "").is_some_and(|seconds| seconds > 3000));
        assert_eq!(wait(403, &[], "You have exceeded a secondary rate limit"), Some(60));
        assert_eq!(wait(429, &[], ""), Some(60));
        let of_gitlab = [("ratelimit-remaining", "0"), ("ratelimit-reset", in_an_hour.as_str())];
        assert!(wait(429, &of_gitlab, "").is_some_and(|seconds| seconds > 3000));
        assert_eq!(wait(403, &quota("999"), "Resource not accessible by integration"), None);
    }
}
