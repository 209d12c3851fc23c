//! A server to test, and a bare HTTP peer that can also misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cortexkit_usage_steps as reference;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stepfeed_contract::{Success, Tokens};
use stepfeed_feed::Feed;
use stepfeed_harnesses::{Call, Labels};
use stepfeed_server::{Config, Server};

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
pub(crate) const NOW_MS: u64 = 1_800_000_000_000;
pub(crate) const READ: &str = "usage.steps.read";
pub(crate) const SUBSCRIBE: &str = "usage.steps.subscribe";

pub(crate) fn feed() -> Feed {
    Feed::in_memory().unwrap().with_clock(|| NOW_MS)
}

pub(crate) fn serve(feed: Feed) -> (Arc<Feed>, Server) {
    let feed = Arc::new(feed);
    (feed.clone(), Server::start(feed, Config::default()).unwrap())
}

pub(crate) fn call(session: &str, number: u64) -> Call {
    let labels = Labels { harness: "pi".into(), session: session.into(), ..Labels::default() };
    Call {
        step_ref: format!("{session}-{number}"),
        occurred_at_ms: NOW_MS + number,
        labels: Arc::new(labels),
        tokens: Tokens { input: Some(10), cache_read: Some(1_000), ..Tokens::default() },
        ..Call::default()
    }
}

pub(crate) fn event(step_id: &str) -> Value {
    json!({
        "runner": "a-runner", "session_ref": "r", "log_incarnation": "i", "seq": 1, "run_id": "run",
        "step_id": step_id, "attempt": 1, "terminal_status": "completed", "harness": "pi",
        "session": "s", "provider": "acme", "model": "acme-1", "started_at_ms": NOW_MS,
        "finished_at_ms": NOW_MS, "input_tokens": 40, "cached_input_tokens": 900,
    })
}

pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub(crate) fn host(server: &Server) -> String {
    format!("Host: {}", server.address())
}

pub(crate) fn bearer(server: &Server) -> String {
    format!("Authorization: Bearer {}", server.token())
}

pub(crate) fn connect(server: &Server) -> TcpStream {
    TcpStream::connect(server.address()).unwrap()
}

pub(crate) fn request(target: &str, headers: &[&str], body: &str) -> String {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    format!("{target} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
}

pub(crate) fn post(server: &Server, body: &str) -> String {
    request("POST /rpc", &[&host(server), &bearer(server)], body)
}

pub(crate) fn body(method: &str, params: Value) -> String {
    json!({ "method": method, "params": params }).to_string()
}

pub(crate) fn send(server: &Server, request: &str) -> Answer {
    Answer::to(request, connect(server))
}

pub(crate) fn rpc(server: &Server, method: &str, params: Value) -> Answer {
    send(server, &post(server, &body(method, params)))
}

/// A response whose head has been read.
pub(crate) struct Answer {
    pub status: u16,
    head: Vec<String>,
    reader: BufReader<TcpStream>,
}

impl Answer {
    pub(crate) fn to(request: &str, mut stream: TcpStream) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        Self { status: head[0].split(' ').nth(1).unwrap().parse().unwrap(), head, reader }
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub(crate) fn text(mut self) -> String {
        let mut body = vec![0; self.header("content-length").unwrap().parse().unwrap()];
        self.reader.read_exact(&mut body).unwrap();
        String::from_utf8(body).unwrap()
    }

    fn json<T: DeserializeOwned>(self) -> T {
        assert_eq!(self.header("content-type"), Some("application/json"));
        serde_json::from_str(&self.text()).unwrap()
    }

    pub(crate) fn result<T: DeserializeOwned>(self) -> T {
        assert_eq!(self.status, 200);
        self.json::<Success<T>>().result
    }

    #[track_caller]
    pub(crate) fn refused(self, status: u16, code: &str) -> reference::Refusal {
        assert_eq!(self.status, status);
        let refusal: reference::Refusal = self.json();
        assert_eq!(refusal.code, code);
        refusal
    }

    /// The next event's lines, or `None` at a clean end. A broken stream panics.
    pub(crate) fn event(&mut self) -> Option<String> {
        assert_eq!(self.header("content-type"), Some("text/event-stream"));
        loop {
            let mut size = String::new();
            self.reader.read_line(&mut size).unwrap();
            let mut chunk = vec![0; usize::from_str_radix(size.trim(), 16).unwrap() + 2];
            self.reader.read_exact(&mut chunk).unwrap();
            match String::from_utf8(chunk).unwrap().trim() {
                "" => return None,
                comment if comment.starts_with(':') => {}
                event => return Some(event.to_owned()),
            }
        }
    }

    pub(crate) fn notice(&mut self) -> String {
        through_of(&self.event().unwrap())
    }
}

pub(crate) fn through_of(event: &str) -> String {
    let data = event.strip_prefix("data: ").unwrap();
    serde_json::from_str::<reference::Notice>(data).unwrap().through.as_str().to_owned()
}
