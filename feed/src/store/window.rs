//! The feed proper: the rows committed in the last 24 hours, in runs, ordered by cursor.

use rusqlite::{Connection, OptionalExtension};
use stepfeed_contract::FEED_WINDOW_MS;

use super::meta::Meta;
use super::record::Record;
use super::sessions::SessionId;
use super::{blob, codec};
use crate::error::{Result, unless_damaged};

/// Adds a run of one session's records, which have just been given ascending cursors.
pub(crate) fn append<'a>(
    db: &Connection,
    session: SessionId,
    records: impl Iterator<Item = &'a Record> + Clone,
    now_ms: u64,
) -> Result<()> {
    let Some(last_cursor) = records.clone().last().and_then(|record| record.cursor) else {
        return Ok(());
    };
    let (calls, bookkeeping) = codec::encode(records)?;
    db.prepare_cached("INSERT INTO recent VALUES (?, ?, ?, ?, ?)")?.execute((
        last_cursor as i64,
        now_ms as i64,
        session,
        calls,
        bookkeeping,
    ))?;
    Ok(())
}

/// Takes out the rows with these cursors, which later ones have replaced.
pub(crate) fn withdraw(db: &Connection, mut cursors: Vec<u64>) -> Result<()> {
    cursors.sort_unstable();
    let mut rest = &cursors[..];
    while let Some(&first) = rest.first() {
        let query = "SELECT last_cursor, calls, bookkeeping FROM recent WHERE last_cursor >= ?
            ORDER BY last_cursor LIMIT 1";
        let run = db.prepare_cached(query)?.query_row([first as i64], |row| row.try_into());
        let Some((run, calls, bookkeeping)): Option<(i64, Vec<u8>, Vec<u8>)> = run.optional()?
        else {
            break;
        };
        let here;
        (here, rest) = rest.split_at(rest.partition_point(|&cursor| cursor as i64 <= run));

        let mut records = codec::decode(&calls, &bookkeeping)?;
        records.retain(|record| here.binary_search(&record.cursor.unwrap_or(0)).is_err());
        if records.is_empty() {
            db.prepare_cached("DELETE FROM recent WHERE last_cursor = ?")?.execute([run])?;
        } else {
            let (calls, bookkeeping) = codec::encode(records.iter())?;
            db.prepare_cached(
                "UPDATE recent SET calls = ?, bookkeeping = ? WHERE last_cursor = ?",
            )?
            .execute((calls, bookkeeping, run))?;
        }
    }
    Ok(())
}

/// The newest cursor that has left the window by now.
///
/// Rows leave from the oldest cursor on, so a clock that was set back opens no hole.
pub(crate) fn expired_through(db: &Connection, meta: &Meta, now_ms: u64) -> Result<u64> {
    let query = "SELECT last_cursor, committed_at_ms FROM recent ORDER BY last_cursor";
    let mut statement = db.prepare_cached(query)?;
    let mut runs = statement.query([])?;
    let mut through = meta.expired_through;
    while let Some(run) = runs.next()?
        && is_too_old(run.get::<_, i64>(1)? as u64, now_ms)
    {
        through = run.get::<_, i64>(0)? as u64;
    }
    Ok(through)
}

pub(crate) fn is_too_old(at_ms: u64, now_ms: u64) -> bool {
    now_ms.saturating_sub(at_ms) > FEED_WINDOW_MS
}

pub(crate) fn drop_expired(db: &Connection, meta: &mut Meta, now_ms: u64) -> Result<()> {
    let through = expired_through(db, meta, now_ms)?;
    if through > meta.expired_through {
        db.prepare_cached("DELETE FROM recent WHERE last_cursor <= ?")?
            .execute([through as i64])?;
        db.prepare_cached("DELETE FROM cursor_gaps WHERE last < ?")?.execute([through as i64])?;
        meta.expired_through = through;
    }
    Ok(())
}

/// The first `count` records after a cursor.
pub(crate) fn after(
    db: &Connection,
    cursor: u64,
    session: Option<SessionId>,
    count: usize,
) -> Result<Vec<Record>> {
    let filter = if session.is_some() { "session = ?2" } else { "?2 IS NULL" };
    let mut statement = db.prepare_cached(&format!(
        "SELECT calls, bookkeeping FROM recent WHERE last_cursor > ?1 AND {filter} ORDER BY last_cursor"
    ))?;
    let mut runs = statement.query((cursor as i64, session))?;
    let mut records = Vec::new();
    while records.len() < count
        && let Some(run) = runs.next()?
    {
        let run = codec::decode(blob::column(run, 0)?, blob::column(run, 1)?)?;
        records.extend(run.into_iter().filter(|record| record.cursor > Some(cursor)));
    }
    records.truncate(count);
    Ok(records)
}

/// The last cursor of each run that fails its check.
pub(crate) fn damaged_runs(db: &Connection) -> Result<Vec<i64>> {
    let mut statement = db.prepare("SELECT last_cursor, calls, bookkeeping FROM recent")?;
    let runs = statement.query_and_then([], |run| {
        let decode = || codec::decode(blob::column(run, 1)?, blob::column(run, 2)?);
        Ok(unless_damaged(decode())?.is_none().then_some(run.get(0)?))
    })?;
    runs.filter_map(Result::transpose).collect()
}
