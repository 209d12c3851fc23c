//! Scratch homes, the stores in `tests/cases`, and small records. The feed's tests use them too.
#![allow(dead_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stepfeed_contract::{StepRow, check_row};
use stepfeed_harnesses::{Home, Stores};
use tempfile::TempDir;

/// 2027-01-02T00:00:00Z.
pub(crate) const T0: u64 = 1_798_848_000_000;
pub(crate) const TRANSCRIPT: &str = ".claude/projects/shop/s1.jsonl";

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../harnesses/tests/cases");

pub(crate) type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) struct ScratchHome {
    home: TempDir,
}

impl ScratchHome {
    pub(crate) fn with(files: &Files) -> Self {
        let scratch = Self { home: TempDir::new().unwrap() };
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
    let folder = Path::new(CASES).join(name);
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let steps = expected["steps"].as_array().unwrap().clone();
    Case { name: name.to_owned(), files: files_below(&folder.join("home")), steps }
}

pub(crate) fn cases() -> Vec<Case> {
    let entries = Path::new(CASES).read_dir().unwrap();
    let folders = entries.map(Result::unwrap).filter(|entry| entry.path().is_dir());
    let mut cases: Vec<_> = folders.map(|it| case(it.file_name().to_str().unwrap())).collect();
    cases.sort_by(|left, right| left.name.cmp(&right.name));
    assert!(!cases.is_empty());
    cases
}

fn fits(expected: &Value, row: &Value) -> bool {
    expected.as_object().unwrap().iter().all(|(name, value)| {
        let is_harmless_zero = *value == 0 && row[name].is_null() && name != "cache_read";
        name == "lane" || row[name] == *value || is_harmless_zero
    })
}

pub(crate) fn check(Case { name, steps, .. }: &Case, rows: &[StepRow]) {
    let mut left: Vec<_> = rows.iter().map(|row| serde_json::to_value(row).unwrap()).collect();
    let mut pairs = BTreeSet::new();
    for expected in steps {
        let index = left.iter().position(|row| fits(expected, row));
        let row = left.remove(index.unwrap_or_else(|| panic!("{name}: no row for {expected}")));
        pairs.extend(expected["lane"].as_str().map(|lane| (lane, row["session"].to_string())));
    }
    assert_eq!(left, [] as [Value; 0], "{name}: rows too many");

    let (lanes, sessions): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().cloned().unzip();
    assert_eq!([lanes.len(), sessions.len()], [pairs.len(); 2], "{name}: {pairs:?}");
    rows.iter().for_each(|row| check_row(row).unwrap());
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
