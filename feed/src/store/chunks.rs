//! Chunks: stretches of one session's calls, in time order.

use rusqlite::Connection;
use stepfeed_call::Call;

use super::record::Record;
use super::{blob, codec};
use crate::error::{Error, Result};

pub(crate) type ChunkId = u32;

pub(crate) fn load(db: &Connection, id: ChunkId) -> Result<Vec<Record>> {
    let mut statement = db.prepare_cached("SELECT calls, bookkeeping FROM chunks WHERE id = ?")?;
    let mut rows = statement.query([id])?;
    let row = rows.next()?.ok_or(Error::Damaged)?;
    codec::decode(blob::column(row, 0)?, blob::column(row, 1)?)
}

/// A chunk's calls, still encoded, so that decoding needs no connection.
pub(crate) struct Packed(Vec<u8>);

impl Packed {
    pub(crate) fn load(db: &Connection, id: ChunkId) -> Result<Self> {
        let mut statement = db.prepare_cached("SELECT calls FROM chunks WHERE id = ?")?;
        Ok(Self(statement.query_row([id], |row| row.get(0))?))
    }

    pub(crate) fn append_to(self, calls: &mut Vec<Call>) -> Result<()> {
        codec::decode_calls(&self.0, calls)
    }
}

/// The first id above `id`.
pub(crate) fn next_id(db: &Connection, id: ChunkId) -> Result<Option<ChunkId>> {
    let mut statement = db.prepare_cached("SELECT min(id) FROM chunks WHERE id > ?")?;
    Ok(statement.query_row([id], |row| row.get(0))?)
}

/// Writes a chunk, or deletes it if it is empty.
pub(crate) fn save(db: &Connection, id: ChunkId, records: &[Record]) -> Result<()> {
    if records.is_empty() {
        db.prepare_cached("DELETE FROM chunks WHERE id = ?")?.execute([id])?;
    } else {
        let (calls, bookkeeping) = codec::encode(records.iter())?;
        let mut statement = db.prepare_cached("REPLACE INTO chunks VALUES (?, ?, ?)")?;
        statement.execute((id, calls, bookkeeping))?;
    }
    Ok(())
}
