//! The tables of format 2, and the migration to it.

use rusqlite::Connection;

use super::causes::{Run, add_causes};
use super::format_1;
use crate::error::{Result, unless_damaged};
use crate::store::sessions::Head;
use crate::store::{blob, codec};

/// The tables that format 1 has too, with the same columns.
const KEPT_TABLES: &str = "
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, calls BLOB NOT NULL, bookkeeping BLOB NOT NULL);
    CREATE TABLE lookup (bucket INTEGER PRIMARY KEY, entries BLOB NOT NULL);
    CREATE TABLE recent (
        last_cursor INTEGER PRIMARY KEY, committed_at_ms INTEGER NOT NULL, session INTEGER NOT NULL,
        calls BLOB NOT NULL, bookkeeping BLOB NOT NULL
    );
    CREATE INDEX recent_by_session ON recent (session);
    CREATE TABLE conflicts (
        key INTEGER PRIMARY KEY, harness TEXT NOT NULL, step_ref TEXT NOT NULL,
        kept_source INTEGER NOT NULL, other_source INTEGER NOT NULL
    );
    CREATE TABLE tombstones (key INTEGER PRIMARY KEY);
";

const NEW_TABLES: &str = "
    CREATE TABLE meta (
        store_id INTEGER NOT NULL, last_cursor INTEGER NOT NULL, last_chunk INTEGER NOT NULL,
        expired_through INTEGER NOT NULL, retracted_at INTEGER NOT NULL, swept_through INTEGER,
        must_erase INTEGER NOT NULL, moved_at INTEGER NOT NULL, has_opencode2 INTEGER NOT NULL
    );
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY, stamp INTEGER, revisit_at_ms INTEGER, reader_version INTEGER NOT NULL,
        pass INTEGER NOT NULL, pass_reason INTEGER NOT NULL, last_key INTEGER, mistaken_pass INTEGER,
        skipped INTEGER NOT NULL, first_skipped BLOB, state BLOB, path TEXT
    );
    CREATE INDEX sources_with_skipped ON sources (skipped) WHERE skipped > 0;
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY, harness TEXT NOT NULL, name TEXT NOT NULL, parent TEXT, project TEXT,
        last_cursor INTEGER NOT NULL, last_ms INTEGER NOT NULL, heads BLOB NOT NULL,
        is_repository INTEGER, branch TEXT, origin TEXT
    );
    CREATE INDEX sessions_by_time ON sessions (last_ms);
    CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
    CREATE TABLE cursor_gaps (last INTEGER PRIMARY KEY, first INTEGER NOT NULL);
    CREATE TABLE losses (
        harness TEXT NOT NULL, session TEXT NOT NULL, parent TEXT, project TEXT,
        first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, calls INTEGER NOT NULL,
        missing INTEGER NOT NULL
    );
    CREATE TABLE notes (id INTEGER PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE changes (session INTEGER PRIMARY KEY, number INTEGER NOT NULL);
    CREATE TABLE deletions (
        key INTEGER NOT NULL, original INTEGER NOT NULL, corrections INTEGER NOT NULL,
        at_ms INTEGER NOT NULL, is_imported INTEGER NOT NULL, change INTEGER NOT NULL,
        UNIQUE (key, original)
    );
";

/// About 25,000 calls, which take a few dozen milliseconds.
const CHUNKS_PER_COMMIT: u32 = 200;

pub(super) fn create(db: &Connection) -> Result<()> {
    let first_row = "INSERT INTO meta VALUES (random(), 0, 0, 0, 0, NULL, 0, 0, 0)";
    Ok(db.execute_batch(&[KEPT_TABLES, NEW_TABLES, first_row].concat())?)
}

/// First the tables, then the chunks, then the window's runs. The progress is the last chunk that
/// was converted, or the complement of the last run.
pub(super) fn migrate(db: &Connection, progress: Option<i64>) -> Result<Option<i64>> {
    Ok(match progress {
        None => Some(migrate_tables(db).map(|()| 0)?),
        Some(chunk @ 0..) => convert_runs(db, "chunks", chunk)?.or(Some(!0)),
        Some(run) => convert_runs(db, "recent", !run)?.map(|run| !run),
    })
}

fn migrate_tables(db: &Connection) -> Result<()> {
    // An older stepfeed that is still running asks for `forgotten` before each write, and now fails.
    db.execute_batch(
        "ALTER TABLE forgotten RENAME TO tombstones;
        ALTER TABLE chunks RENAME ledger TO bookkeeping;
        ALTER TABLE recent RENAME ledger TO bookkeeping;
        ALTER TABLE meta RENAME TO old_meta;
        ALTER TABLE sources RENAME TO old_sources;
        ALTER TABLE sessions RENAME TO old_sessions;",
    )?;
    db.execute_batch(NEW_TABLES)?;
    // With no stamp and no reader's version, every source that still exists is read again.
    db.execute_batch(
        "INSERT INTO meta SELECT *, 0, NULL, 0, 0,
            EXISTS (SELECT 1 FROM old_sessions WHERE harness = 'opencode2') FROM old_meta;
        INSERT INTO sources (id, reader_version, pass, pass_reason, skipped, first_skipped, path)
            SELECT id, 0, 0, 0, skipped, iif(skipped > 0, first_skipped, NULL), path FROM old_sources;
        INSERT INTO sessions (id, harness, name, parent, project, last_cursor, last_ms, heads)
            SELECT id, harness, name, parent, project, last_cursor, 0, heads FROM old_sessions;
        DROP TABLE old_meta; DROP TABLE old_sources; DROP TABLE old_sessions;",
    )?;
    add_versions(db, "lookup", "entries", |_, _| Ok(()))?;
    add_versions(db, "sources", "first_skipped", |_, _| Ok(()))?;
    add_versions(db, "sessions", "heads", |id, content| {
        let heads: Vec<Head> = postcard::from_bytes(content)?;
        let last_ms = heads.last().map_or(0, |head| head.last.0.cast_signed());
        db.prepare_cached("UPDATE sessions SET last_ms = ? WHERE id = ?")?
            .execute([last_ms, id])?;
        Ok(())
    })
}

/// Puts the version before each blob of a column, and shows its content to `visit`. Here and below,
/// a damaged blob is left as it is, and so stays damaged.
fn add_versions(
    db: &Connection,
    table: &str,
    column: &str,
    visit: impl Fn(i64, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut select = db
        .prepare(&format!("SELECT rowid, {column} FROM {table} WHERE typeof({column}) = 'blob'"))?;
    let rows = select.query_map([], |row| row.try_into())?;
    let rows = rows.collect::<rusqlite::Result<Vec<(i64, Vec<u8>)>>>()?;
    let mut update = db.prepare(&format!("UPDATE {table} SET {column} = ? WHERE rowid = ?"))?;
    for (id, old) in rows {
        if let Ok(content) = blob::without_checksum(&old) {
            update.execute((blob::of_bytes(content), id))?;
            visit(id, content)?;
        }
    }
    Ok(())
}

/// Converts the next runs after the one with the id `last`, and returns the last of them.
fn convert_runs(db: &Connection, table: &str, last: i64) -> Result<Option<i64>> {
    let mut select = db.prepare(&format!(
        "SELECT rowid, CAST(calls AS BLOB), CAST(bookkeeping AS BLOB) FROM {table} WHERE rowid > ?
        ORDER BY rowid LIMIT {CHUNKS_PER_COMMIT}"
    ))?;
    let runs = select.query_map([last], |row| row.try_into())?;
    let runs = runs.collect::<rusqlite::Result<Vec<(i64, Vec<u8>, Vec<u8>)>>>()?;
    let mut update =
        db.prepare(&format!("UPDATE {table} SET calls = ?, bookkeeping = ? WHERE rowid = ?"))?;
    for (id, calls, bookkeeping) in &runs {
        if let Some(mut records) = unless_damaged(format_1::decode(calls, bookkeeping))? {
            let run = if table == "chunks" { Run::Chunk(*id) } else { Run::Window };
            add_causes(db, &mut records, run)?;
            let (calls, bookkeeping) = codec::encode(records.iter())?;
            update.execute((calls, bookkeeping, id))?;
        } else if let Some(calls) = unless_damaged(format_1::decode_calls(calls))? {
            update.execute((codec::encode_calls(calls.iter(), calls.len())?, [0_u8; 0], id))?;
        }
    }
    Ok(runs.last().map(|(id, ..)| *id))
}
