//! A store that reads a scratch home.

#[path = "../../../harnesses/tests/support/mod.rs"]
mod homes;

use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde_json::json;
use stepfeed_contract::{Cursor, ReadRequest, Refusal, RefusalCode, StepRow};
use stepfeed_feed::{Error, Feed, Scan};
use stepfeed_harnesses::{ReadOptions, Stores};

pub(crate) use self::homes::*;

pub(crate) const STORE: &str = "data/store.db";

/// A home folder, and a store that reads it.
pub(crate) struct Scratch {
    home: ScratchHome,
    pub feed: Feed,
}

impl Deref for Scratch {
    type Target = ScratchHome;

    fn deref(&self) -> &ScratchHome {
        &self.home
    }
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self::with(&Files::new())
    }

    pub(crate) fn with(files: &Files) -> Self {
        Self { home: ScratchHome::with(files), feed: Feed::in_memory().unwrap().with_clock(|| T0) }
    }

    pub(crate) fn scan(&self) -> Scan {
        scan(&self.feed, &self.stores())
    }

    /// As `new`, but with the store in the file `data/store.db`.
    pub(crate) fn on_disk() -> Self {
        let home = ScratchHome::with(&Files::new());
        Self { feed: open(&home.path(STORE)), home }
    }

    /// Reads every file again as a correction, and returns all the rows.
    pub(crate) fn rescan(&self) -> Vec<StepRow> {
        self.feed.reset_positions().unwrap();
        self.rows()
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
pub(crate) fn without_cursors(mut rows: Vec<StepRow>) -> Vec<StepRow> {
    rows.iter_mut().for_each(|row| row.cursor = Cursor::new(""));
    rows
}

pub(crate) fn open(store: &Path) -> Feed {
    Feed::open(store).unwrap().with_clock(|| T0)
}

/// A home with three calls, and the closed store `data/store.db` that has read them.
pub(crate) fn with_store() -> (Scratch, PathBuf) {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses([1, 2, 3]));
    let path = scratch.path(STORE);
    scan(&open(&path), &scratch.stores());
    (scratch, path)
}

pub(crate) fn run_sql(store: &Path, sql: &str) {
    rusqlite::Connection::open(store).unwrap().execute_batch(sql).unwrap();
}

/// The `step_ref`s that a follower gets after a cursor.
pub(crate) fn follow(feed: &Feed, after: Option<&Cursor>) -> Result<Vec<String>, RefusalCode> {
    let request = ReadRequest { after: after.cloned(), ..ReadRequest::default() };
    let reply = feed.read(&request).map_err(|error| Refusal::from(error).code)?;
    Ok(reply.rows.into_iter().map(|row| row.step_ref).collect())
}

/// Announces the Claude Code call `m<number>`.
pub(crate) fn announce_response(feed: &Feed, number: u64) {
    let event = json!({
        "runner": "r", "session_ref": "r", "log_incarnation": "i", "seq": number, "run_id": "run",
        "step_id": "a", "attempt": 1, "terminal_status": "completed", "harness": "claude-code",
        "session": "s1", "harness_step_ref": format!("m{number}"), "provider": "p", "model": "m",
        "started_at_ms": T0, "finished_at_ms": T0 + 5, "input_tokens": 7,
    });
    let request = json!({"method": "usage.steps.announce", "params": event}).to_string();
    feed.answer(&stepfeed_contract::Request::decode(request.as_bytes()).unwrap()).unwrap();
}
