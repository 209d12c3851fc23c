//! The store's one row of counters, and the numbering of cursors.

use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::Connection;

use crate::cursor::Issuer;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Meta {
    pub store_id: u64,
    pub last_cursor: u64,
    pub last_chunk: u32,
    /// The newest cursor among the rows that have been dropped from the window.
    pub expired_through: u64,
    /// The cursor of the latest commit that took a row away. Earlier cursors no longer hold.
    pub retracted_at: u64,
    /// While chunks are searched for calls that corrections did not find: the last one searched.
    pub swept_through: Option<u32>,
    /// Whether the bytes of forgotten calls may still be in free pages or in the WAL.
    pub must_erase: bool,
    /// The cursor of the latest commit that moved a row to another session. Earlier cursors no longer
    /// hold for a follower of one session.
    pub moved_at: u64,
    /// Whether steps that format 1 kept as `opencode2` are still to be filed as `opencode`.
    pub has_opencode2: bool,
}

impl Meta {
    pub(crate) fn load(db: &Connection) -> Result<Self> {
        Ok(db.prepare_cached("SELECT * FROM meta")?.query_row([], |row| {
            let number = |column| row.get(column).map(i64::cast_unsigned);
            Ok(Self {
                store_id: number(0)?,
                last_cursor: number(1)?,
                last_chunk: row.get(2)?,
                expired_through: number(3)?,
                retracted_at: number(4)?,
                swept_through: row.get(5)?,
                must_erase: row.get(6)?,
                moved_at: number(7)?,
                has_opencode2: row.get(8)?,
            })
        })?)
    }

    pub(crate) fn save(&self, db: &Connection) -> Result<()> {
        let update = "UPDATE meta SET last_cursor = ?, last_chunk = ?, expired_through = ?,
            retracted_at = ?, swept_through = ?, must_erase = ?, moved_at = ?, has_opencode2 = ?";
        db.prepare_cached(update)?.execute((
            self.last_cursor.cast_signed(),
            self.last_chunk,
            self.expired_through.cast_signed(),
            self.retracted_at.cast_signed(),
            self.swept_through,
            self.must_erase,
            self.moved_at.cast_signed(),
            self.has_opencode2,
        ))?;
        Ok(())
    }

    pub(crate) fn cursors(&self) -> Issuer {
        Issuer::new(self.store_id, self.retracted_at)
    }

    /// The latest commit after which a follower of one session must reload.
    pub(crate) fn left_session_at(&self) -> u64 {
        self.retracted_at.max(self.moved_at)
    }

    pub(crate) fn cursors_for_one_session(&self) -> Issuer {
        Issuer::new(self.store_id, self.left_session_at())
    }

    /// Jumps to the time in microseconds, and notes that the numbers in between were never issued.
    ///
    /// A store cannot tell that it was restored from a backup. But if each process jumps before it
    /// issues a cursor, all that were issued after the backup fall into such a gap, and are refused.
    pub(crate) fn skip_cursors(&mut self, db: &Connection) -> Result<()> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let last = now.as_micros() as u64;
        if last > self.last_cursor {
            let gap = [last, self.last_cursor + 1].map(u64::cast_signed);
            db.prepare_cached("REPLACE INTO cursor_gaps VALUES (?, ?)")?.execute(gap)?;
            self.last_cursor = last;
        }
        Ok(())
    }

    pub(crate) fn has_issued(&self, db: &Connection, cursor: u64) -> Result<bool> {
        let in_gap = "SELECT 1 FROM (SELECT first FROM cursor_gaps WHERE last >= ?1 ORDER BY last
            LIMIT 1) WHERE first <= ?1";
        Ok(cursor <= self.last_cursor
            && !db.prepare_cached(in_gap)?.exists([cursor.cast_signed()])?)
    }
}
