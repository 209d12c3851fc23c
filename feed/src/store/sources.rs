//! How far each source has been read.
//!
//! A path and a reader's state name projects and sessions. So they are kept only while the source's
//! latest call is in the store, and a source without them is read from its start when it changes.
//! The row itself is never deleted, since records refer to its passes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, Row};
use stepfeed_harnesses::{Pass, PassReason, Position, SkippedRecord};

use super::blob;
use super::record::SourceId;
use crate::error::{Result, unless_damaged};

/// Reading from the start then begins a pass that follows none, so no call is taken for a mistake.
const DROP_STATE: &str = "state = NULL, pass = pass + 1";
const DROP_NAMES: &str = "path = NULL, last_key = NULL, skipped = 0, first_skipped = NULL";

/// The records of one source that could not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkippedInSource {
    /// The source.
    pub path: String,
    /// How many there are.
    pub count: u64,
    /// The first few.
    pub first: Vec<SkippedRecord>,
}

/// What became of the latest call that a source has shown.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum LastCall {
    #[default]
    None,
    Kept {
        key: u64,
    },
    Forgotten,
}

pub(crate) fn id(path: &Path) -> SourceId {
    xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes()) as i64
}

/// The part of a position that says whether there is anything to read.
pub(crate) fn freshness(db: &Connection, id: SourceId) -> Result<Position> {
    let query = "SELECT stamp, revisit_at_ms, reader_version FROM sources WHERE id = ?";
    Ok(db.prepare_cached(query)?.query_row([id], freshness_in).optional()?.unwrap_or_default())
}

fn freshness_in(row: &Row<'_>) -> rusqlite::Result<Position> {
    let number = |column| row.get::<_, Option<i64>>(column).map(|it| it.map(i64::cast_unsigned));
    let mut position = Position::default();
    (position.stamp, position.revisit_at_ms) = (number(0)?, number(1)?);
    position.reader_version = row.get(2)?;
    Ok(position)
}

pub(crate) fn load(db: &Connection, id: SourceId) -> Result<Option<(Position, LastCall)>> {
    let query = "SELECT stamp, revisit_at_ms, reader_version, pass, pass_reason, last_key, skipped,
        first_skipped, state FROM sources WHERE id = ?";
    let mut statement = db.prepare_cached(query)?;
    let mut rows = statement.query([id])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let mut position = freshness_in(row)?;
    let reason = match row.get(4)? {
        0 => PassReason::NewContent,
        2 => PassReason::CorrectionOfSameContent,
        _ => PassReason::Correction,
    };
    position.pass = Pass { number: row.get(3)?, reason };
    position.skipped = row.get::<_, i64>(6)? as u64;
    match unless_damaged(blobs(row, 7))? {
        Some(blobs) => (position.first_skipped, position.state) = blobs,
        // A damaged position only means that the source is read from its start.
        None => position.stamp = None,
    }
    let key = row.get::<_, Option<i64>>(5)?.map(i64::cast_unsigned);
    Ok(Some((position, key.map_or(LastCall::None, |key| LastCall::Kept { key }))))
}

/// The skipped records in this column, and the state in the next.
fn blobs(row: &Row<'_>, column: usize) -> Result<(Vec<SkippedRecord>, Vec<u8>)> {
    let [skipped, state] = [column, column + 1].map(|it| row.get::<_, Option<Vec<u8>>>(it));
    let pairs: Vec<(String, String)> = skipped?.map_or(Ok(Vec::new()), |it| blob::value(&it))?;
    let state = state?.map_or(Ok(Vec::new()), |it| blob::bytes(&it).map(<[u8]>::to_vec))?;
    Ok((pairs.into_iter().map(|(place, reason)| SkippedRecord { place, reason }).collect(), state))
}

pub(crate) fn save(
    db: &Connection,
    path: &Path,
    position: &Position,
    last: LastCall,
) -> Result<()> {
    let (key, skipped) = match last {
        LastCall::Kept { key } => (Some(key.cast_signed()), position.skipped),
        LastCall::None => (None, position.skipped),
        LastCall::Forgotten => (None, 0),
    };
    let pairs: Vec<_> = position.first_skipped.iter().map(|it| (&it.place, &it.reason)).collect();
    let has_state = !position.state.is_empty();
    let reason = match position.pass.reason {
        PassReason::NewContent => 0,
        PassReason::Correction => 1,
        PassReason::CorrectionOfSameContent => 2,
    };
    let upsert = "INSERT INTO sources VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, ?8, ?9, ?10, ?11)
        ON CONFLICT DO UPDATE SET (stamp, revisit_at_ms, reader_version, pass, pass_reason, last_key,
        skipped, first_skipped, state, path) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)";
    db.prepare_cached(upsert)?.execute((
        id(path),
        position.stamp.map(u64::cast_signed),
        position.revisit_at_ms.map(u64::cast_signed),
        position.reader_version,
        // As in `DROP_STATE`.
        position.pass.number.saturating_add(u32::from(has_state && key.is_none())),
        reason,
        key,
        skipped.cast_signed(),
        (skipped > 0).then(|| blob::of_value(&pairs, 16)).transpose()?,
        (has_state && key.is_some()).then(|| blob::of_bytes(&position.state)),
        (key.is_some() || skipped > 0).then(|| path.to_string_lossy()),
    ))?;
    Ok(())
}

pub(crate) fn path(db: &Connection, id: SourceId) -> Result<Option<PathBuf>> {
    let mut statement = db.prepare_cached("SELECT path FROM sources WHERE id = ?")?;
    let path = statement.query_row([id], |row| row.get::<_, Option<String>>(0)).optional()?;
    Ok(path.flatten().map(PathBuf::from))
}

/// Whether the source's file is no longer at its path.
pub(crate) fn is_gone(db: &Connection, id: SourceId) -> Result<bool> {
    Ok(path(db, id)?.is_none_or(|path| path.try_exists().is_ok_and(|it| !it)))
}

/// Drops what is noted of a source that goes on under another path.
pub(crate) fn note_moved(db: &Connection, id: SourceId) -> Result<()> {
    let update =
        format!("UPDATE sources SET stamp = NULL, {DROP_STATE}, {DROP_NAMES} WHERE id = ?");
    Ok(db.execute(&update, [id]).map(drop)?)
}

/// Drops the names of each source whose latest call is forgotten, or not known.
pub(crate) fn drop_forgotten_names(db: &Connection) -> Result<()> {
    Ok(db.execute_batch(&format!(
        "UPDATE sources SET {DROP_STATE}, {DROP_NAMES} WHERE last_key IN tombstones
            OR (last_key IS NULL AND path IS NOT NULL AND (skipped = 0 OR pass = 0));
        DELETE FROM conflicts WHERE key IN tombstones"
    ))?)
}

/// Makes the next scan read a source from its start, or every source.
pub(crate) fn read_again(db: &Connection, id: Option<SourceId>) -> Result<()> {
    let which = if id.is_some() { "id = ?" } else { "? IS NULL" };
    let update = format!("UPDATE sources SET stamp = NULL, {DROP_STATE} WHERE {which}");
    Ok(db.prepare_cached(&update)?.execute([id]).map(drop)?)
}

/// Makes the next scan read every source from its start, as a correction.
pub(crate) fn correct_all(db: &Connection) -> Result<()> {
    Ok(db.execute_batch("UPDATE sources SET reader_version = 0; DELETE FROM conflicts")?)
}

/// Makes sure that the source's next pass has a number above one that a record has.
pub(crate) fn note_pass(db: &Connection, id: SourceId, pass: u32) -> Result<()> {
    let upsert = "INSERT INTO sources (id, reader_version, pass, pass_reason, skipped)
        VALUES (?1, 0, ?2, 0, 0) ON CONFLICT DO UPDATE SET pass = max(pass, ?2)";
    Ok(db.prepare_cached(upsert)?.execute((id, pass)).map(drop)?)
}

/// Notes that the source's records which are still of this pass were mistakes.
pub(crate) fn note_mistaken_pass(db: &Connection, id: SourceId, pass: u32) -> Result<()> {
    let update = "UPDATE sources SET mistaken_pass = ?, pass_reason = 1 WHERE id = ?";
    Ok(db.prepare_cached(update)?.execute((pass, id)).map(drop)?)
}

pub(crate) fn mistaken_passes(db: &Connection) -> Result<HashMap<SourceId, u32>> {
    let mut statement = db.prepare("SELECT id, mistaken_pass FROM sources WHERE mistaken_pass")?;
    Ok(statement.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
}

pub(crate) fn clear_mistaken_passes(db: &Connection) -> Result<()> {
    Ok(db.execute_batch("UPDATE sources SET mistaken_pass = NULL WHERE mistaken_pass")?)
}

pub(crate) fn count_skipped_records(db: &Connection) -> Result<u64> {
    let query = "SELECT coalesce(sum(skipped), 0) FROM sources WHERE skipped > 0";
    Ok(db.prepare_cached(query)?.query_row([], |row| row.get::<_, i64>(0))? as u64)
}

pub(crate) fn with_skipped_records(db: &Connection) -> Result<Vec<SkippedInSource>> {
    let query =
        "SELECT path, skipped, first_skipped, NULL FROM sources WHERE skipped > 0 ORDER BY path";
    let mut statement = db.prepare(query)?;
    let sources = statement.query_and_then([], |row| {
        Ok(SkippedInSource {
            path: row.get(0)?,
            count: row.get::<_, i64>(1)? as u64,
            first: unless_damaged(blobs(row, 2))?.unwrap_or_default().0,
        })
    })?;
    sources.collect()
}

/// Each source whose blobs fail their check, with its path.
pub(crate) fn damaged(db: &Connection) -> Result<Vec<(SourceId, Option<String>)>> {
    let mut statement = db.prepare("SELECT id, path, first_skipped, state FROM sources")?;
    let sources = statement.query_and_then([], |row| {
        let is_damaged = unless_damaged(blobs(row, 2))?.is_none();
        Ok(is_damaged.then_some((row.get(0)?, row.get(1).unwrap_or_default())))
    })?;
    sources.filter_map(Result::transpose).collect()
}
