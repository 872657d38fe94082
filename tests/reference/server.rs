//! An HTTP server on loopback that notes what it is asked for. The unit tests of `src/helm` use it too.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    /// With the query.
    pub path: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
}

impl Request {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }
    }

    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn redirect(to: &str) -> Self {
        Self::status(307).with("location", to)
    }

    pub fn with(mut self, header: &str, value: &str) -> Self {
        self.headers.push((header.to_owned(), value.to_owned()));
        self
    }
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    fixed: HashMap<String, Response>,
    is_down: bool,
}

pub struct Server {
    /// `127.0.0.1:port`.
    pub host: String,
    /// `http://127.0.0.1:port`.
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// Has only what `put` gives it.
    pub fn empty() -> Self {
        Self::start(|_| Some(Response::status(404)))
    }

    /// `answer` gets the paths that `put` has not named. Where it gives `None`, the client is kept waiting.
    pub fn start(answer: impl Fn(&Request) -> Option<Response> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        std::thread::spawn(move || {
            let mut waiting = Vec::new();
            for stream in listener.incoming().flatten() {
                let request = read(&stream);
                let mut state = shared.lock().unwrap();
                state.requests.push(request.clone());
                let outage = state.is_down.then(|| Response::status(503));
                match outage.or_else(|| state.fixed.get(&request.path).cloned()).or_else(|| answer(&request)) {
                    Some(response) => _ = write(&stream, &response),
                    None => waiting.push(stream),
                }
            }
        });
        Self { url: format!("http://{host}"), host, state }
    }

    pub fn put(&self, path: &str, response: Response) -> &Self {
        self.state.lock().unwrap().fixed.insert(path.to_owned(), response);
        self
    }

    /// While it is down, it answers 503.
    pub fn set_down(&self, is_down: bool) {
        self.state.lock().unwrap().is_down = is_down;
    }

    /// Since the last call of this or `paths`.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.path).collect()
    }
}

fn read(stream: &TcpStream) -> Request {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next().unwrap_or_default().split(' ').nth(1).unwrap_or_default().to_owned();
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    Request { path, headers: lines.filter_map(header).collect() }
}

fn write(mut stream: &TcpStream, Response { status, headers, body }: &Response) -> std::io::Result<()> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head =
        format!("HTTP/1.1 {status} Answer\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat())
}
