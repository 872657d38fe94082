//! Requests to GitHub's REST API, all within one deadline.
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

use super::context::{self, ContextError};
use super::runner;
use crate::report::text;
use crate::source::choose_tls_provider;
use crate::text::root_cause;

const MAX_RETRIES: u32 = 4;
/// What GitHub asks for after a rate limit that names no time.
const DEFAULT_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error(transparent)]
    Context(#[from] ContextError),
    #[error("cannot set up a connection to GitHub: {0}")]
    Setup(String),
    #[error("GitHub answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
    #[error("GitHub's rate limit asks for a wait of {} s", .0.as_secs())]
    RateLimited(Duration),
    /// The request may or may not have been carried out.
    #[error("GitHub is unavailable: {0}")]
    Unavailable(String),
}

pub struct Client {
    octocrab: Octocrab,
    runtime: tokio::runtime::Runtime,
    repository: String,
    deadline: Instant,
    request_timeout: Duration,
    retries: Cell<u32>,
}

pub(super) struct Answer<T> {
    pub body: T,
    pub has_next_page: bool,
}

impl Client {
    /// A client for the repository and token in the environment, which gives up after `patience`.
    pub fn from_environment(patience: Duration) -> Result<Self, ApiError> {
        let (token, repository) = (context::required("GITHUB_TOKEN")?, context::required("GITHUB_REPOSITORY")?);
        let api_url = context::variable("GITHUB_API_URL").unwrap_or_else(|| match context::server_url().as_str() {
            "https://github.com" => "https://api.github.com".to_owned(),
            enterprise => format!("{enterprise}/api/v3"),
        });
        let token = token.trim();
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ApiError::Setup("GITHUB_TOKEN holds characters that no token has".to_owned()));
        }
        choose_tls_provider();
        let failed = |cause: &dyn Error| ApiError::Setup(root_cause(cause));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|it| failed(&it))?;
        let octocrab = runtime.block_on(async {
            Octocrab::builder()
                .base_uri(api_url.trim_end_matches('/'))?
                .personal_token(token)
                .add_header(header::ACCEPT, "application/vnd.github+json".to_owned())
                // Unlike the default transport, this one honours HTTPS_PROXY and NO_PROXY.
                .build_with_reqwest(ReqwestClientConfig::Default)
        });
        Ok(Self {
            octocrab: octocrab.map_err(|cause| failed(&cause))?,
            runtime,
            repository,
            deadline: Instant::now() + patience,
            request_timeout: patience / 4,
            retries: Cell::new(0),
        })
    }

    /// The route of something in the repository.
    pub(super) fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.repository)
    }

    /// Reads, trying again after an outage or a rate limit.
    pub(super) fn get<T: DeserializeOwned>(&self, route: &str) -> Result<Answer<T>, ApiError> {
        loop {
            match self.send(Method::GET, route, None) {
                Err(error) => self.wait_out(error)?,
                answer => return answer,
            }
        }
    }

    /// Every page of a list in the repository.
    pub(super) fn list<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>, ApiError> {
        let mut all = Vec::new();
        // Counting pages, rather than following the answer's links, keeps the token on the configured server.
        for page in 1.. {
            let answer = self.get::<Vec<T>>(&self.route(&format!("{rest}?per_page=100&page={page}")))?;
            all.extend(answer.body);
            if !answer.has_next_page {
                break;
            }
        }
        Ok(all)
    }

    /// Sends one request, once.
    pub(super) fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: Option<&Value>,
    ) -> Result<Answer<T>, ApiError> {
        let exchange = async {
            let request = self.octocrab.build_request(http::Request::builder().method(method).uri(route), body)?;
            let response = self.octocrab.execute(request).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            Ok::<_, octocrab::Error>((status, headers, self.octocrab.body_to_string(response).await?))
        };
        let timeout = self.request_timeout.min(self.deadline.saturating_duration_since(Instant::now()));
        let (status, headers, body) = (self.runtime)
            .block_on(async { tokio::time::timeout(timeout, exchange).await })
            .map_err(|_| ApiError::Unavailable(format!("no answer in {:.0} s", timeout.as_secs_f32())))?
            .map_err(|cause| ApiError::Unavailable(root_cause(&cause)))?;
        if !status.is_success() {
            return Err(refusal(status, &headers, &body));
        }
        let links = headers.get(header::LINK).and_then(|links| links.to_str().ok());
        Ok(Answer {
            body: serde_json::from_str(&body)
                .map_err(|cause| ApiError::Unavailable(format!("its answer is unreadable ({cause})")))?,
            has_next_page: links.is_some_and(|links| links.contains("rel=\"next\"")),
        })
    }

    /// Sleeps until it is worth trying again, or returns the error if it never will be before the deadline.
    pub(super) fn wait_out(&self, error: ApiError) -> Result<(), ApiError> {
        let retries = self.retries.get();
        let wait = match error {
            ApiError::RateLimited(wait) => wait.max(Duration::from_secs(1)),
            ApiError::Unavailable(_) => Duration::from_secs(1 << retries),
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

fn refusal(status: StatusCode, headers: &HeaderMap, body: &str) -> ApiError {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let message = text::clip(body["message"].as_str().unwrap_or("no reason given"), 300).into_owned();
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    let until_reset = || {
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs()))
    };
    let stated_wait = number("retry-after").or_else(until_reset).map(Duration::from_secs);
    // Both kinds of rate limit answer 403 or 429, and so does a token that may not write.
    let is_limited = status == StatusCode::TOO_MANY_REQUESTS
        || (status == StatusCode::FORBIDDEN && (stated_wait.is_some() || message.contains("rate limit")));
    if is_limited {
        ApiError::RateLimited(stated_wait.unwrap_or(DEFAULT_RATE_LIMIT_WAIT))
    } else if status.is_server_error() {
        ApiError::Unavailable(status.to_string())
    } else {
        ApiError::Refused { status, message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<u64> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        match refusal(StatusCode::from_u16(status).unwrap(), &headers, &format!(r#"{{"message": "{message}"}}"#)) {
            ApiError::RateLimited(wait) => Some(wait.as_secs()),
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
        assert_eq!(wait(403, &quota("999"), "Resource not accessible by integration"), None);
    }
}
