//! A store that reads a scratch home.

#[path = "../../../harnesses/tests/support/mod.rs"]
mod homes;

use std::ops::Deref;

use stepfeed_contract::{Cursor, StepRow};
use stepfeed_feed::{Error, Feed, Scan};
use stepfeed_harnesses::{ReadOptions, Stores};

pub(crate) use self::homes::*;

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
