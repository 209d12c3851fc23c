//! The tables, their version, and the store's one row of counters.

use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use crate::error::{Error, Result};

/// "stfd", in the file's header.
const APPLICATION_ID: i32 = 0x7374_6664;
/// Twice the default, which halves the writes of an import and costs a single new step little.
const PAGE_BYTES: u32 = 8_192;
pub(super) const PATIENCE: Duration = Duration::from_secs(600);

/// Entry `n` turns format `n` into format `n + 1`. A released entry is never edited.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE meta (
        store_id INTEGER NOT NULL, last_cursor INTEGER NOT NULL, last_chunk INTEGER NOT NULL,
        expired_through INTEGER NOT NULL
    );
    INSERT INTO meta VALUES (random(), 0, 0, 0);
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY, stamp INTEGER, revisit_at_ms INTEGER, skipped INTEGER NOT NULL,
        first_skipped BLOB NOT NULL, state BLOB NOT NULL, path TEXT NOT NULL
    );
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY, harness TEXT NOT NULL, name TEXT NOT NULL, parent TEXT, project TEXT,
        last_cursor INTEGER NOT NULL, heads BLOB NOT NULL
    );
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, calls BLOB NOT NULL, ledger BLOB NOT NULL);
    CREATE TABLE lookup (bucket INTEGER PRIMARY KEY, entries BLOB NOT NULL);
    CREATE TABLE recent (
        last_cursor INTEGER PRIMARY KEY, committed_at_ms INTEGER NOT NULL, session INTEGER NOT NULL,
        calls BLOB NOT NULL, ledger BLOB NOT NULL
    );
    CREATE INDEX recent_by_session ON recent (session);
    CREATE TABLE conflicts (
        key INTEGER PRIMARY KEY, harness TEXT NOT NULL, step_ref TEXT NOT NULL,
        kept_source INTEGER NOT NULL, other_source INTEGER NOT NULL
    );
    CREATE TABLE forgotten (key INTEGER PRIMARY KEY);
"];

/// Brings a store to the current format. Nothing is written to a file that is not a known one.
pub(super) fn prepare(db: &mut Connection) -> Result<()> {
    match format(db)? {
        current if current == MIGRATIONS.len() => Ok(()),
        0 => {
            // There is nothing to lose yet, and five waits for the disk to save.
            db.pragma_update(None, "synchronous", "OFF")?;
            db.pragma_update(None, "page_size", PAGE_BYTES)?;
            use_write_ahead_log(db)?;
            migrate(db)?;
            Ok(db.pragma_update(None, "synchronous", "NORMAL")?)
        }
        _ => migrate(db),
    }
}

fn migrate(db: &mut Connection) -> Result<()> {
    super::transaction(db, "BEGIN IMMEDIATE", |db| {
        // Another process may have done it while this one waited for the lock.
        for migration in &MIGRATIONS[format(db)?..] {
            db.execute_batch(migration)?;
        }
        db.pragma_update(None, "application_id", APPLICATION_ID)?;
        Ok(db.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
    })
}

fn format(db: &Connection) -> Result<usize> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let header: (i32, i64, i64) = db.query_row(query, [], |row| row.try_into())?;
    match header {
        (0, 0, 0) => Ok(0),
        (APPLICATION_ID, version @ 1.., _) if version as usize <= MIGRATIONS.len() => {
            Ok(version as usize)
        }
        (APPLICATION_ID, version @ 1.., _) => Err(Error::Newer(version as u32)),
        _ => Err(Error::NotAStore),
    }
}

/// SQLite does not wait for its lock here, and processes that start together do collide.
fn use_write_ahead_log(db: &Connection) -> Result<()> {
    let started = Instant::now();
    loop {
        match db.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(2));
            }
            result => return Ok(result?),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Meta {
    pub store_id: u64,
    pub last_cursor: u64,
    pub last_chunk: u32,
    /// The newest cursor among the rows that have been dropped from the window.
    pub expired_through: u64,
}

impl Meta {
    pub(crate) fn load(db: &Connection) -> Result<Self> {
        let query = "SELECT store_id, last_cursor, last_chunk, expired_through FROM meta";
        let (store_id, last_cursor, last_chunk, expired_through): (i64, i64, u32, i64) =
            db.prepare_cached(query)?.query_row([], |row| row.try_into())?;
        Ok(Self {
            store_id: store_id as u64,
            last_cursor: last_cursor as u64,
            last_chunk,
            expired_through: expired_through as u64,
        })
    }

    pub(crate) fn save(&self, db: &Connection) -> Result<()> {
        db.prepare_cached("UPDATE meta SET last_cursor = ?, last_chunk = ?, expired_through = ?")?
            .execute((self.last_cursor as i64, self.last_chunk, self.expired_through as i64))?;
        Ok(())
    }
}
