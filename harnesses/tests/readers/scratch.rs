//! A scratch home, and what has been read from it so far.

use std::cell::{Ref, RefCell};
use std::ops::Deref;

use rusqlite::Connection;
use stepfeed_contract::{Cursor, StepRow, judge_session};
use stepfeed_harnesses::{Call, ReadOptions, Sessions, Stores};

use crate::support::{Files, ScratchHome};

pub(crate) struct Scratch {
    home: ScratchHome,
    sessions: RefCell<Sessions>,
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
        Self { home: ScratchHome::with(files), sessions: RefCell::default() }
    }

    /// A new database, which stays open as it does while its agent runs.
    pub(crate) fn database(&self, below_home: &str, schema: &str) -> Connection {
        self.write(below_home, "");
        let db = Connection::open(self.path(below_home)).unwrap();
        let setup = format!("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {schema}");
        db.execute_batch(&setup).unwrap();
        db
    }

    /// Reads what is new, as every method below does first.
    pub(crate) fn read(&self) -> Ref<'_, Sessions> {
        self.sessions.borrow_mut().update(&self.stores(), ReadOptions::default());
        self.sessions.borrow()
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        self.read().iter().flatten().cloned().collect()
    }

    pub(crate) fn rows(&self) -> Vec<StepRow> {
        rows(&self.read())
    }

    pub(crate) fn refs(&self) -> Vec<String> {
        self.rows().into_iter().map(|row| row.step_ref).collect()
    }

    /// The place and reason of each skipped record.
    pub(crate) fn skipped(&self) -> Vec<String> {
        let sessions = self.read();
        let records = sessions.positions().flat_map(|(_, position)| &position.first_skipped);
        records.map(|record| format!("{}: {}", record.place, record.reason)).collect()
    }
}

pub(crate) fn read(stores: &Stores) -> Sessions {
    Sessions::read(stores, ReadOptions::default())
}

/// Every step with its verdict, oldest first.
pub(crate) fn rows(sessions: &Sessions) -> Vec<StepRow> {
    let judged = |calls: &[Call]| {
        let steps: Vec<_> = calls.iter().filter(|call| call.is_step()).map(Call::to_step).collect();
        let judgements = judge_session(&steps);
        steps.into_iter().zip(judgements).map(|(step, it)| StepRow::new(Cursor::new("0"), step, it))
    };
    let mut rows: Vec<_> = sessions.iter().flat_map(judged).collect();
    rows.sort_by_key(|row| row.occurred_at_ms);
    rows
}
