//! GET requests to the hosts that a repository names: only to allowed ones, with bounded retries and sizes.

use std::error::Error;
use std::fs::File;
use std::io::{Read, Seek};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use http::{HeaderMap, StatusCode, header};
use reqwest::blocking::Client;
use rustc_hash::FxHashMap;
use url::Url;

use super::error::{ChartError, Result};
use super::logins::{LoginSources, Logins, is_loopback};
use crate::source::{AllowedHosts, OnceMap, host_and_port, waiting};
use crate::text::{root_cause, without_credentials};

const MAX_REDIRECTS: usize = 10;
/// Before the second and the third attempt.
const WAITS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const MAX_RETRY_AFTER: Duration = Duration::from_secs(10);
const MAX_CONNECT_TIME: Duration = Duration::from_secs(10);
/// A proxy may fail for one chart and serve the rest, so one error does not count as an outage.
const MAX_FAILED_REQUESTS: usize = 3;
pub const TRY_LATER: &str = "run the check again later, or pull through --chart-mirror";
const LOG_IN: &str = "log in with helm, or set PATCHLINT_REGISTRY_LOGINS";

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub url: &'a Url,
    /// It goes only to the origin of `url`.
    pub authorization: Option<&'a str>,
    pub accept: &'a str,
    pub max_mib: u64,
    /// Not for archives, which some servers label as compressed in transit.
    pub takes_gzip: bool,
    /// Takes the body, if that may be too large for memory.
    pub into_file: Option<&'a File>,
}

impl<'a> Request<'a> {
    pub fn new(url: &'a Url, max_mib: u64) -> Self {
        Self { url, authorization: None, accept: "*/*", max_mib, takes_gzip: false, into_file: None }
    }
}

pub struct Response {
    /// After redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Empty unless the request succeeded.
    pub body: Vec<u8>,
    /// Of the body, wherever that went.
    length: u64,
    /// It was asked for with the user's login for the host, so others may have no right to it.
    pub used_login: bool,
}

impl Response {
    pub fn header(&self, name: header::HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn wants_login(&self) -> bool {
        matches!(self.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.status, StatusCode::NOT_FOUND | StatusCode::GONE)
    }
}

/// Why one attempt failed.
struct Fault {
    reason: String,
    /// `None` if trying again is of no use.
    least_wait: Option<Duration>,
    /// As opposed to one request.
    is_of_host: bool,
    /// The host was reached, and is overloaded, silent or breaks off.
    is_outage: bool,
}

#[derive(Default)]
pub struct Http {
    hosts: AllowedHosts,
    timeout: Duration,
    sources: LoginSources,
    logins: OnceLock<Logins>,
    /// By whether they are for loopback, which no proxy can reach.
    clients: OnceMap<bool, Result<Client>>,
    /// By host: how many requests failed, and the last error.
    failures: Mutex<FxHashMap<String, (usize, ChartError)>>,
}

impl Http {
    pub fn new(hosts: AllowedHosts, sources: LoginSources, timeout: Duration) -> Self {
        Self { hosts, sources, timeout, ..Self::default() }
    }

    pub fn logins(&self) -> &Logins {
        self.logins.get_or_init(|| Logins::read(&self.sources, self.timeout))
    }

    /// With the user's login for the host, if there is one. What is public is still read when that has expired.
    pub fn get_with_login(&self, request: Request) -> Result<Response> {
        if !request.url.username().is_empty() {
            return self.get(request);
        }
        let Some(login) = self.logins().basic(request.url) else { return self.get(request) };
        let response = self.get(Request { authorization: Some(&login), ..request })?;
        if response.wants_login() { self.get(request) } else { Ok(Response { used_login: true, ..response }) }
    }

    /// Follows redirects. An answer such as 404 is no error here.
    pub fn get(&self, request: Request) -> Result<Response> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let authorization = if url.origin() == request.url.origin() { request.authorization } else { None };
            let response = self.with_retries(Request { url: &url, authorization, ..request })?;
            match response.header(header::LOCATION).and_then(|location| url.join(location).ok()) {
                Some(next) if response.status.is_redirection() => url = next,
                _ => return Ok(response),
            }
        }
        let reason = format!("{} redirects more than {MAX_REDIRECTS} times", host_and_port(request.url));
        Err(ChartError::unavailable(reason, TRY_LATER))
    }

    /// The response, if it is a success.
    pub fn successful(&self, response: Response) -> Result<Response> {
        if response.status.is_success() {
            return Ok(response);
        }
        let (host, status, logins) = (host_and_port(&response.url), response.status, self.logins());
        if !response.wants_login() {
            return Err(ChartError::unavailable(format!("{host} answered {status}"), TRY_LATER));
        }
        let reason = match (logins.basic(&response.url), logins.unread.first()) {
            (Some(_), _) => format!("{host} refused the credentials ({status})"),
            (None, Some(source)) => format!("{host} wants credentials ({status}), and {source} cannot be read"),
            (None, None) => format!("{host} wants credentials ({status})"),
        };
        Err(ChartError::unavailable(reason, LOG_IN))
    }

    fn with_retries(&self, request: Request) -> Result<Response> {
        let host = host_and_port(request.url);
        if !matches!(request.url.scheme(), "http" | "https") {
            return Err(unknown_scheme());
        }
        self.hosts.check(request.url).map_err(|refused| ChartError::unavailable(&refused, refused.remedy()))?;
        let client = self.client(is_loopback(request.url))?;
        let failures = || self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        let origin = request.url.origin().ascii_serialization();
        let mut waits = WAITS.into_iter();
        loop {
            if let Some((MAX_FAILED_REQUESTS.., error)) = failures().get(&origin) {
                return Err(error.clone());
            }
            let fault = match waiting::for_download(|| self.attempt(&client, request)) {
                Ok(response) if response.length > request.max_mib << 20 => return Err(too_large(request)),
                Ok(response) => return Ok(response),
                Err(fault) => fault,
            };
            if let (Some(usual), Some(least)) = (waits.next(), fault.least_wait) {
                std::thread::sleep(usual.max(least));
                continue;
            }
            let reason = format!("{host} {}", fault.reason);
            let error = if fault.is_outage {
                ChartError::outage(reason, TRY_LATER)
            } else {
                ChartError::unavailable(reason, TRY_LATER)
            };
            let mut failures = failures();
            let earlier = failures.get(&origin).map_or(0, |(count, _)| *count);
            failures.insert(origin, (if fault.is_of_host { MAX_FAILED_REQUESTS } else { earlier + 1 }, error.clone()));
            return Err(error);
        }
    }

    /// Reads one byte more than the limit, at most.
    fn attempt(&self, client: &Client, request: Request) -> Result<Response, Fault> {
        let mut builder = client.get(request.url.clone()).timeout(self.timeout).header(header::ACCEPT, request.accept);
        if let Some(authorization) = request.authorization {
            builder = builder.header(header::AUTHORIZATION, authorization);
        }
        if request.takes_gzip {
            builder = builder.header(header::ACCEPT_ENCODING, "gzip");
        }
        let answer = builder.send().map_err(|error| self.broken(&error.without_url()))?;
        let (url, status, headers) = (request.url.clone(), answer.status(), answer.headers().clone());
        let mut response = Response { url, status, headers, body: Vec::new(), length: 0, used_login: false };
        let is_limited = status == StatusCode::TOO_MANY_REQUESTS;
        if is_limited || status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT {
            let asked = response.header(header::RETRY_AFTER).and_then(|seconds| seconds.trim().parse().ok());
            let least_wait = Some(Duration::from_secs(asked.unwrap_or(0))).filter(|wait| *wait <= MAX_RETRY_AFTER);
            let reason = format!("answered {status}");
            return Err(Fault { reason, least_wait, is_of_host: is_limited, is_outage: true });
        }
        if status.is_success() {
            let is_gzip = request.takes_gzip && response.header(header::CONTENT_ENCODING) == Some("gzip");
            let reader: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(answer)) } else { Box::new(answer) };
            let mut reader = reader.take((request.max_mib << 20) + 1);
            let copied = match request.into_file {
                Some(file) => overwrite(file, &mut reader),
                None => std::io::copy(&mut reader, &mut response.body),
            };
            response.length = copied.map_err(|error| match error.get_ref().and_then(|cause| cause.downcast_ref()) {
                Some(cause) => self.broken(cause),
                None => Fault {
                    reason: format!("sent a broken answer: {}", root_cause(&error)),
                    least_wait: Some(Duration::ZERO),
                    is_of_host: false,
                    is_outage: true,
                },
            })?;
        }
        Ok(response)
    }

    fn broken(&self, error: &reqwest::Error) -> Fault {
        if error.is_timeout() && !error.is_connect() {
            let reason = format!("gave no answer in {} s", self.timeout.as_secs());
            return Fault { reason, least_wait: None, is_of_host: true, is_outage: true };
        }
        let (cause, least_wait) = (root_cause(error), Some(Duration::ZERO));
        if error.is_connect() || error.is_builder() || is_refused_by_tls(error) {
            let reason = format!("cannot be reached: {cause}");
            return Fault { reason, least_wait, is_of_host: error.is_connect(), is_outage: false };
        }
        Fault { reason: format!("broke off its answer: {cause}"), least_wait, is_of_host: false, is_outage: true }
    }

    fn client(&self, is_for_loopback: bool) -> Result<Client> {
        self.clients.get_or_init(&is_for_loopback, || {
            // Connecting must give up before the request does, or a host that is out of reach would pass for a silent one.
            let mut builder = self
                .hosts
                .client_builder()
                .connect_timeout(MAX_CONNECT_TIME.min(self.timeout / 2))
                .user_agent(concat!("patchlint/", env!("CARGO_PKG_VERSION")));
            if is_for_loopback {
                builder = builder.no_proxy();
            }
            builder.build().map_err(|error| {
                let reason = format!("cannot set up a connection: {}", root_cause(&error));
                ChartError::unavailable(reason, "check this machine's certificates and proxy settings")
            })
        })
    }
}

/// An earlier attempt may have left a part of its answer.
fn overwrite(mut file: &File, body: &mut impl Read) -> std::io::Result<u64> {
    file.set_len(0)?;
    file.rewind()?;
    std::io::copy(body, &mut file)
}

/// In TLS 1.3, a host that wants a client certificate says so only after the client has finished its handshake.
fn is_refused_by_tls(error: &reqwest::Error) -> bool {
    let causes = std::iter::successors(Some::<&dyn Error>(error), |cause| (*cause).source());
    let mut wrapped = causes.filter_map(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref());
    wrapped.any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::AlertReceived(_))))
}

pub fn unknown_scheme() -> ChartError {
    ChartError::unavailable("only https://, http:// and oci:// addresses are pulled", "map it with --chart-mirror")
}

/// Whether the URL itself may hold a login or a token.
pub fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some() || url.query().is_some()
}

/// Without a login or a query, either of which may be a secret.
pub fn shown(url: &Url) -> String {
    without_credentials(url.as_str())
}

fn too_large(request: Request) -> ChartError {
    ChartError::Refused(format!("download limit: {} is larger than {} MiB", shown(request.url), request.max_mib))
}
