//! How far each source has been read.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Row};
use stepfeed_harnesses::{Position, SkippedRecord};

use super::codec;
use crate::SkippedInSource;
use crate::error::Result;

pub(crate) fn id(path: &Path) -> i64 {
    xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes()) as i64
}

/// The part of a position that says whether there is anything to read.
pub(crate) fn freshness(db: &Connection, path: &Path) -> Result<Position> {
    let mut statement =
        db.prepare_cached("SELECT stamp, revisit_at_ms FROM sources WHERE id = ?")?;
    Ok(statement.query_row([id(path)], freshness_in).optional()?.unwrap_or_default())
}

/// From a row that starts with `stamp` and `revisit_at_ms`.
fn freshness_in(row: &Row<'_>) -> rusqlite::Result<Position> {
    let number = |column| row.get::<_, Option<i64>>(column).map(|it| it.map(i64::cast_unsigned));
    Ok(Position { stamp: number(0)?, revisit_at_ms: number(1)?, ..Position::default() })
}

pub(crate) fn load(db: &Connection, path: &Path) -> Result<Option<Position>> {
    let query =
        "SELECT stamp, revisit_at_ms, skipped, first_skipped, state FROM sources WHERE id = ?";
    let mut statement = db.prepare_cached(query)?;
    let mut rows = statement.query([id(path)])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    Ok(Some(Position {
        skipped: row.get::<_, i64>(2)? as u64,
        first_skipped: skipped_records(codec::blob(row, 3)?)?,
        state: codec::unseal(codec::blob(row, 4)?)?.to_vec(),
        ..freshness_in(row)?
    }))
}

pub(crate) fn save(db: &Connection, path: &Path, position: Position) -> Result<()> {
    let skipped: Vec<_> = position.first_skipped.iter().map(|it| (&it.place, &it.reason)).collect();
    db.prepare_cached("REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute((
        id(path),
        position.stamp.map(u64::cast_signed),
        position.revisit_at_ms.map(u64::cast_signed),
        position.skipped as i64,
        codec::seal(&skipped, 16)?,
        codec::add_checksum(position.state),
        path.to_string_lossy(),
    ))?;
    Ok(())
}

/// Makes the next scan read every source from its start.
pub(crate) fn reset(db: &Connection) -> Result<()> {
    Ok(db.execute_batch("DELETE FROM sources; DELETE FROM conflicts")?)
}

pub(crate) fn with_skipped_records(db: &Connection) -> Result<Vec<SkippedInSource>> {
    let query = "SELECT path, skipped, first_skipped FROM sources WHERE skipped > 0 ORDER BY path";
    let mut statement = db.prepare(query)?;
    let sources = statement.query_and_then([], |row| {
        Ok(SkippedInSource {
            path: row.get(0)?,
            count: row.get::<_, i64>(1)? as u64,
            first: skipped_records(codec::blob(row, 2)?)?,
        })
    })?;
    sources.collect()
}

fn skipped_records(blob: &[u8]) -> Result<Vec<SkippedRecord>> {
    let pairs: Vec<(String, String)> = codec::open(blob)?;
    Ok(pairs.into_iter().map(|(place, reason)| SkippedRecord { place, reason }).collect())
}
