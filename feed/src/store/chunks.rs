//! Chunks: stretches of one session's calls, in time order.

use rusqlite::Connection;
use stepfeed_harnesses::Call;

use super::sessions::Session;
use super::{Record, codec};
use crate::error::{Error, Result};

pub(crate) type ChunkId = u32;

pub(crate) fn load(db: &Connection, id: ChunkId) -> Result<Vec<Record>> {
    let mut statement = db.prepare_cached("SELECT calls, ledger FROM chunks WHERE id = ?")?;
    let mut rows = statement.query([id])?;
    let row = rows.next()?.ok_or(Error::Damaged)?;
    codec::decode(codec::blob(row, 0)?, codec::blob(row, 1)?)
}

/// A session's calls, still encoded, so that decoding needs no connection.
pub(crate) struct Packed {
    chunks: Vec<Vec<u8>>,
    calls: usize,
}

impl Packed {
    pub(crate) fn load(db: &Connection, session: &Session) -> Result<Self> {
        let mut statement = db.prepare_cached("SELECT calls FROM chunks WHERE id = ?")?;
        let chunks =
            session.heads.iter().map(|head| statement.query_row([head.id], |row| row.get(0)));
        Ok(Self { chunks: chunks.collect::<rusqlite::Result<_>>()?, calls: session.calls() })
    }

    /// Replaces the content of `calls`, whose memory is used again.
    pub(crate) fn unpack_into(self, calls: &mut Vec<Call>) -> Result<()> {
        calls.clear();
        calls.reserve_exact(self.calls);
        self.chunks.into_iter().try_for_each(|chunk| codec::decode_calls(&chunk, calls))
    }
}

/// Writes a chunk, or deletes it if it is empty.
pub(crate) fn save(db: &Connection, id: ChunkId, records: &[Record]) -> Result<()> {
    if records.is_empty() {
        db.prepare_cached("DELETE FROM chunks WHERE id = ?")?.execute([id])?;
    } else {
        let (calls, ledger) = codec::encode(records.iter())?;
        db.prepare_cached("REPLACE INTO chunks VALUES (?, ?, ?)")?.execute((id, calls, ledger))?;
    }
    Ok(())
}
