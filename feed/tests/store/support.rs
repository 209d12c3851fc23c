//! Scratch homes, and small records to put in them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stepfeed_contract::{Cursor, StepRow};
use stepfeed_feed::{Error, Feed, Scan};
use stepfeed_harnesses::{Home, ReadOptions, Stores};
use tempfile::TempDir;

/// 2027-01-02T00:00:00Z.
pub(crate) const T0: u64 = 1_798_848_000_000;
pub(crate) const TRANSCRIPT: &str = ".claude/projects/shop/s1.jsonl";

pub(crate) type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A home folder, and a store that reads it.
pub(crate) struct Scratch {
    home: TempDir,
    pub feed: Feed,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self { home: TempDir::new().unwrap(), feed: Feed::in_memory().unwrap().with_clock(|| T0) }
    }

    pub(crate) fn with(files: &Files) -> Self {
        let scratch = Self::new();
        files.iter().for_each(|(path, content)| scratch.write(path, content));
        scratch
    }

    pub(crate) fn path(&self, below_home: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(below_home)
    }

    pub(crate) fn write(&self, below_home: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(below_home);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn append(&self, below_home: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(below_home);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = fs::File::options().append(true).create(true).open(path).unwrap();
        file.write_all(content.as_ref()).unwrap();
    }

    pub(crate) fn stores(&self) -> Stores {
        Stores::discover(&Home::at(self.home.path()))
    }

    pub(crate) fn scan(&self) -> Scan {
        scan(&self.feed, &self.stores())
    }

    /// Scans, and returns all the rows.
    pub(crate) fn rows(&self) -> Vec<StepRow> {
        self.scan();
        rows(&self.feed)
    }

    /// Scans, and returns each row's `step_ref`.
    pub(crate) fn refs(&self) -> Vec<String> {
        self.rows().into_iter().map(|row| row.step_ref).collect()
    }

    /// The place and reason of each skipped record.
    pub(crate) fn skipped(&self) -> Vec<String> {
        let records = self.feed.health().unwrap().skipped.into_iter().flat_map(|it| it.first);
        records.map(|record| format!("{}: {}", record.place, record.reason)).collect()
    }
}

pub(crate) fn scan(feed: &Feed, stores: &Stores) -> Scan {
    feed.scan(stores.find(), ReadOptions::default(), |_| {}).unwrap()
}

pub(crate) fn rows(feed: &Feed) -> Vec<StepRow> {
    let mut rows = Vec::new();
    let keep = |row| {
        rows.push(row);
        Ok::<_, Error>(())
    };
    feed.for_each_row(|_| true, |_| true, keep).unwrap();
    rows
}

/// Cursors tell the history of a store, and so differ between two that hold the same.
pub(crate) fn without_cursors(rows: Vec<StepRow>) -> Vec<StepRow> {
    rows.into_iter().map(|row| StepRow { cursor: Cursor::new(""), ..row }).collect()
}

pub(crate) fn files_below(root: &Path) -> Files {
    let mut files = Files::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(root).unwrap().to_owned(), fs::read(path).unwrap());
            }
        }
    }
    files
}

pub(crate) struct Case {
    pub name: String,
    pub files: Files,
    pub steps: Vec<Value>,
}

pub(crate) fn case(name: &str) -> Case {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name);
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let steps = expected["steps"].as_array().unwrap().clone();
    Case { name: name.to_owned(), files: files_below(&folder.join("home")), steps }
}

pub(crate) fn cases() -> Vec<Case> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").read_dir().unwrap();
    let folders = entries.map(Result::unwrap).filter(|entry| entry.path().is_dir());
    let mut cases: Vec<_> = folders.map(|it| case(it.file_name().to_str().unwrap())).collect();
    cases.sort_by(|left, right| left.name.cmp(&right.name));
    assert!(!cases.is_empty());
    cases
}

/// A Claude Code record with the id `m<number>`, made `number` seconds after `T0`.
pub(crate) fn response(number: u64) -> Value {
    json!({
        "type": "assistant", "isSidechain": false, "sessionId": "s1", "cwd": "/src/shop",
        "timestamp": T0 + number * 1_000,
        "message": {
            "id": format!("m{number}"), "model": "claude", "content": [{"text": "BODY"}],
            "usage": {
                "input_tokens": 3, "output_tokens": 50,
                "cache_read_input_tokens": number * 1_000, "cache_creation_input_tokens": 1_000,
            },
        },
    })
}

pub(crate) fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

pub(crate) fn responses(numbers: impl IntoIterator<Item = u64>) -> String {
    lines(numbers.into_iter().map(response))
}

/// A Zoo Code task with one request for each time and output count.
pub(crate) fn zoo_task(requests: &[(u64, u64)]) -> String {
    let request = |&(ts, output): &(u64, u64)| {
        let usage =
            json!({"tokensIn": 900, "tokensOut": output, "cacheWrites": 0, "cacheReads": 0});
        json!({"ts": T0 + ts, "type": "say", "say": "api_req_started", "text": usage.to_string()})
    };
    Value::from_iter(requests.iter().map(request)).to_string()
}
