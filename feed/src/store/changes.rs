//! What other stores have to be told: which sessions have changed, and which calls are gone.
//!
//! A store keeps this only once it has shared calls, so that it costs other users nothing.

use rusqlite::{Connection, OptionalExtension, Row};
use stepfeed_harnesses::Likeness;

use super::identity::{Deletion, Revision};
use super::sessions::SessionId;
use crate::error::Result;

/// The row that holds the latest change's number, in place of a session's.
const LATEST: SessionId = 0;

/// The number of the latest change, or `None` if the store has never shared calls.
pub(crate) fn latest(db: &Connection) -> Result<Option<u64>> {
    let mut statement = db.prepare_cached("SELECT number FROM changes WHERE session = ?")?;
    Ok(statement.query_row([LATEST], |row| row.get(0)).optional()?.map(i64::cast_unsigned))
}

/// Numbers one more change, which has touched these sessions.
pub(crate) fn add(db: &Connection, sessions: impl IntoIterator<Item = SessionId>) -> Result<u64> {
    let number = latest(db)?.unwrap_or(0) + 1;
    let mut statement = db.prepare_cached("REPLACE INTO changes VALUES (?, ?)")?;
    for session in sessions.into_iter().chain([LATEST]) {
        statement.execute([session, number.cast_signed()])?;
    }
    Ok(number)
}

pub(crate) fn sessions_after(db: &Connection, number: u64) -> Result<Vec<SessionId>> {
    let mut statement = db.prepare_cached("SELECT session FROM changes WHERE number > ?")?;
    let sessions = statement.query_map([number.cast_signed()], |row| row.get(0))?;
    Ok(sessions.collect::<rusqlite::Result<_>>()?)
}

/// A deletion as the store keeps it.
#[derive(Clone, Copy)]
pub(crate) struct Deleted {
    pub deletion: Deletion,
    /// Whether another store made it.
    pub is_imported: bool,
}

pub(crate) fn any_deletion(db: &Connection) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM deletions")?.exists([])?)
}

pub(crate) fn add_deletion(db: &Connection, deleted: &Deleted, change: u64) -> Result<()> {
    let Deletion { key, likeness, revision } = deleted.deletion;
    db.prepare_cached("REPLACE INTO deletions VALUES (?, ?, ?, ?, ?, ?)")?.execute((
        key.cast_signed(),
        original(likeness),
        revision.corrections,
        revision.at_ms.cast_signed(),
        deleted.is_imported,
        change.cast_signed(),
    ))?;
    Ok(())
}

pub(crate) fn remove_deletion(db: &Connection, deletion: &Deletion) -> Result<()> {
    db.prepare_cached("DELETE FROM deletions WHERE key = ? AND original = ?")?
        .execute([deletion.key.cast_signed(), original(deletion.likeness)])?;
    Ok(())
}

pub(crate) fn deletions_with_key(db: &Connection, key: u64) -> Result<Vec<Deleted>> {
    select_deletions(db, "SELECT * FROM deletions WHERE key = ?", key)
}

pub(crate) fn deletions_after(db: &Connection, change: u64) -> Result<Vec<Deleted>> {
    select_deletions(db, "SELECT * FROM deletions WHERE change > ?", change)
}

fn select_deletions(db: &Connection, query: &str, value: u64) -> Result<Vec<Deleted>> {
    let mut statement = db.prepare_cached(query)?;
    let deletions = statement.query_map([value.cast_signed()], deleted_in)?;
    Ok(deletions.collect::<rusqlite::Result<_>>()?)
}

fn deleted_in(row: &Row<'_>) -> rusqlite::Result<Deleted> {
    let number = |column| row.get(column).map(i64::cast_unsigned);
    let likeness = match number(1)? {
        0 => Likeness::Exact,
        id => Likeness::Original(id),
    };
    let revision = Revision { corrections: row.get(2)?, at_ms: number(3)? };
    Ok(Deleted {
        deletion: Deletion { key: number(0)?, likeness, revision },
        is_imported: row.get(4)?,
    })
}

fn original(likeness: Likeness) -> i64 {
    match likeness {
        Likeness::Original(id) => id.cast_signed(),
        Likeness::Exact | Likeness::Streamed => 0,
    }
}
