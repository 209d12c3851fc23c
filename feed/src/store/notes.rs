//! Small values, each under the hash of a name.

use rusqlite::{Connection, OptionalExtension};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;

pub(crate) fn load(db: &Connection, name: &str) -> Result<Option<Vec<u8>>> {
    let mut statement = db.prepare_cached("SELECT value FROM notes WHERE id = ?")?;
    Ok(statement.query_row([id(name)], |row| row.get(0)).optional()?)
}

pub(crate) fn save(db: &Connection, name: &str, value: &[u8]) -> Result<()> {
    db.prepare_cached("REPLACE INTO notes VALUES (?, ?)")?.execute((id(name), value))?;
    Ok(())
}

fn id(name: &str) -> i64 {
    xxh3_64(name.as_bytes()).cast_signed()
}
