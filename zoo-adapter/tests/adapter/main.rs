//! Tests of the public API. The examples of each counting rule are in the `zoo` vectors.
#![cfg(test)]

mod damage;
mod dialects;
mod fixtures;
mod folders;
mod laws;
mod stores;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use stepfeed_zoo_adapter::{Error, Task, UnknownKinds, parse_task};

fn say(ts: u64, kind: &str, text: &str) -> Value {
    json!({"ts": ts, "type": "say", "say": kind, "text": text})
}

fn started(ts: u64, record: &Value) -> Value {
    say(ts, "api_req_started", &record.to_string())
}

fn parse(json: impl AsRef<[u8]>) -> Result<Task, Error> {
    parse_task(json.as_ref(), UnknownKinds::Refuse)
}

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
