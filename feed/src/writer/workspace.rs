//! The sessions and chunks that a transaction has loaded, and keeping the lookup true to them.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use rusqlite::Connection;

use crate::error::{Error, Result};
use crate::store::chunks::{self, ChunkId};
use crate::store::sessions::{self, Head, Session, SessionId};
use crate::store::{Lookup, Meta, Record, window};

/// A new call rewrites its chunk, so this bounds the cost of one more call in a long session.
pub(super) const CHUNK_CALLS: usize = 128;

/// Where a record is. It holds until its chunk changes.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    chunk: ChunkId,
    index: usize,
}

#[derive(Default)]
pub(super) struct Chunk {
    pub records: Vec<Record>,
    pub has_changed: bool,
}

pub(super) struct Workspace<'a> {
    pub db: &'a mut Connection,
    pub now_ms: u64,
    pub meta: Meta,
    saved_meta: Meta,
    lookup: Lookup,
    /// The sessions that have changed.
    pub sessions: HashMap<SessionId, Session>,
    pub chunks: HashMap<ChunkId, Chunk>,
    /// The cursors of rows in the window that no longer hold.
    pub withdrawn: Vec<u64>,
}

impl<'a> Workspace<'a> {
    pub(super) fn new(meta: Meta, db: &'a mut Connection, now_ms: u64) -> Self {
        Self {
            db,
            now_ms,
            meta,
            saved_meta: meta,
            lookup: Lookup::new(meta.last_chunk == 0),
            sessions: HashMap::default(),
            chunks: HashMap::default(),
            withdrawn: Vec::new(),
        }
    }

    pub(super) fn close(mut self) -> Result<()> {
        self.publish()?;
        self.lookup.save(self.db)?;
        window::drop_expired(self.db, &mut self.meta, self.now_ms)?;
        if self.meta == self.saved_meta { Ok(()) } else { self.meta.save(self.db) }
    }

    /// The record that has this hash, and that `is_it` confirms.
    pub(super) fn find(
        &mut self,
        hash: u64,
        is_it: impl Fn(&Record) -> bool,
    ) -> Result<Option<(Slot, &Record)>> {
        let mut nth = 0;
        while let Some(chunk) = self.lookup.get(self.db, hash, nth)? {
            if let Some(slot) = self.last_in(chunk, &is_it)? {
                return Ok(self.chunk(chunk)?.records.get(slot.index).map(|record| (slot, record)));
            }
            nth += 1;
        }
        Ok(None)
    }

    pub(super) fn last_in(
        &mut self,
        chunk: ChunkId,
        is_it: impl Fn(&Record) -> bool,
    ) -> Result<Option<Slot>> {
        Ok(self.chunk(chunk)?.records.iter().rposition(is_it).map(|index| Slot { chunk, index }))
    }

    pub(super) fn insert(&mut self, record: Record) -> Result<()> {
        let (moment, new_id) = (record.moment(), self.meta.last_chunk + 1);
        let heads = &mut self.session_of(&record)?.heads;
        if heads.last().is_none_or(|head| head.calls >= CHUNK_CALLS && moment > head.last) {
            heads.push(Head { id: new_id, first: moment, ..Head::default() });
        }
        let index = heads.partition_point(|head| head.first <= moment).saturating_sub(1);
        let head = &mut heads[index];
        head.first = head.first.min(moment);
        head.last = head.last.max(moment);
        head.calls += 1;

        let id = head.id;
        if id == new_id {
            self.new_chunk(Vec::with_capacity(CHUNK_CALLS / 4))?;
        }
        for hash in record.hashes() {
            self.lookup.insert(self.db, hash, id)?;
        }
        let chunk = self.chunk(id)?;
        let index = chunk.records.partition_point(|other| other.place() <= record.place());
        chunk.records.insert(index, record);
        chunk.has_changed = true;
        Ok(())
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Result<Record> {
        let chunk = self.chunk(slot.chunk)?;
        chunk.records.get(slot.index).ok_or(Error::Damaged)?;
        let record = chunk.records.remove(slot.index);
        chunk.has_changed = true;
        self.session_of(&record)?;
        for hash in record.hashes() {
            self.lookup.remove(self.db, hash, slot.chunk)?;
        }
        Ok(record)
    }

    /// Notes that a record's row no longer holds. If the record stays, it gets a new cursor.
    pub(super) fn withdraw(&mut self, record: &mut Record) {
        self.withdrawn.extend(record.cursor.take().filter(|_| record.is_live));
    }

    /// Moves the records of a chunk from `index` on into a new one.
    pub(super) fn split_off(&mut self, id: ChunkId, index: usize) -> Result<ChunkId> {
        let moved = self.chunk(id)?.records.split_off(index);
        for hash in moved.iter().flat_map(Record::hashes) {
            self.lookup.remove(self.db, hash, id)?;
        }
        self.new_chunk(moved)
    }

    fn new_chunk(&mut self, records: Vec<Record>) -> Result<ChunkId> {
        self.meta.last_chunk += 1;
        let id = self.meta.last_chunk;
        for hash in records.iter().flat_map(Record::hashes) {
            self.lookup.insert(self.db, hash, id)?;
        }
        self.chunks.insert(id, Chunk { records, has_changed: true });
        Ok(id)
    }

    pub(super) fn chunk(&mut self, id: ChunkId) -> Result<&mut Chunk> {
        Ok(match self.chunks.entry(id) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(Chunk { records: chunks::load(self.db, id)?, has_changed: false })
            }
        })
    }

    fn session_of(&mut self, record: &Record) -> Result<&mut Session> {
        let labels = &record.call().labels;
        Ok(match self.sessions.entry(sessions::id(&labels.harness, &labels.session)) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(slot) => {
                let stored = Session::load(self.db, *slot.key())?;
                slot.insert(
                    stored.unwrap_or_else(|| Session::new(&labels.harness, &labels.session)),
                )
            }
        })
    }
}
