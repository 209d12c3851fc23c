//! The sessions and chunks that a transaction has loaded, and keeping the lookup true to them.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Connection;
use stepfeed_call::{Call, Labels};

use crate::error::{Error, Result};
use crate::store::changes::{self, Deleted};
use crate::store::chunks::{self, ChunkId};
use crate::store::lookup::Lookup;
use crate::store::meta::Meta;
use crate::store::record::{Origin, Record, SourceId};
use crate::store::sessions::{self, Head, Session, SessionId};

/// A new call rewrites its chunk, so this bounds the cost of one more call in a long session.
pub(super) const CHUNK_CALLS: usize = 128;

/// Where a record is. It holds until its chunk changes.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub chunk: ChunkId,
    pub index: usize,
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
    pub saved_meta: Meta,
    /// Whether the newest cursor is one that this process issued.
    has_own_cursor: bool,
    pub lookup: Lookup,
    /// Where the latest search ended, if it found something.
    last_found: Option<ChunkId>,
    /// The sessions that have changed.
    pub sessions: HashMap<SessionId, Session>,
    pub chunks: HashMap<ChunkId, Chunk>,
    /// The cursors of rows in the window that no longer hold.
    pub withdrawn: Vec<u64>,
    /// The harness, `step_ref` and session of published rows that no longer have them.
    pub given_up: Vec<[String; 3]>,
    /// Whether clients may hold a row that no later one will replace.
    pub has_dead_row: bool,
    /// Whether a row has moved to another session, which a follower of the first is never sent.
    pub has_moved_row: bool,
    /// Whether other stores have calls of this one, or it has theirs.
    pub is_shared: bool,
    /// Saves a query for each new call in a store that has no deletion.
    pub has_deletions: bool,
    /// The deletions that are not written yet, by their key.
    pub deleted: HashMap<u64, Vec<Deleted>>,
}

impl<'a> Workspace<'a> {
    pub(super) fn new(
        db: &'a mut Connection,
        now_ms: u64,
        is_own_cursor: impl Fn(u64) -> bool,
    ) -> Result<Self> {
        let meta = Meta::load(db)?;
        let is_shared = changes::latest(db)?.is_some();
        Ok(Self {
            is_shared,
            has_deletions: is_shared && changes::any_deletion(db)?,
            deleted: HashMap::default(),
            db,
            now_ms,
            meta,
            saved_meta: meta,
            has_own_cursor: is_own_cursor(meta.last_cursor),
            lookup: Lookup::new(meta.last_chunk == 0),
            last_found: None,
            sessions: HashMap::default(),
            chunks: HashMap::default(),
            withdrawn: Vec::new(),
            given_up: Vec::new(),
            has_dead_row: false,
            has_moved_row: false,
        })
    }

    pub(super) fn next_cursor(&mut self) -> Result<u64> {
        if !std::mem::replace(&mut self.has_own_cursor, true) {
            self.meta.skip_cursors(self.db)?;
        }
        self.meta.last_cursor += 1;
        Ok(self.meta.last_cursor)
    }

    pub(super) fn own_cursor(&self) -> Option<u64> {
        self.has_own_cursor.then_some(self.meta.last_cursor)
    }

    /// The record that has this hash, and that `is_it` confirms.
    pub(super) fn find(
        &mut self,
        hash: u64,
        is_it: impl Fn(&Record) -> bool,
    ) -> Result<Option<(Slot, &Record)>> {
        // Known calls come in runs, and asking a spilled bucket for each would be slow.
        if let Some(chunk) = self.last_found.take().filter(|it| self.chunks.contains_key(it))
            && let Some(slot) = self.last_in(chunk, &is_it)?
        {
            return self.found(slot);
        }
        let mut nth = 0;
        while let Some(chunk) = self.lookup.get(self.db, hash, nth)? {
            if let Some(slot) = self.last_in(chunk, &is_it)? {
                return self.found(slot);
            }
            nth += 1;
        }
        Ok(None)
    }

    fn found(&mut self, slot: Slot) -> Result<Option<(Slot, &Record)>> {
        self.last_found = Some(slot.chunk);
        Ok(self.chunk(slot.chunk)?.records.get(slot.index).map(|record| (slot, record)))
    }

    /// The record of this call's session and millisecond that `is_it` confirms.
    pub(super) fn find_at_time_of(
        &mut self,
        call: &Call,
        is_it: impl Fn(&Record) -> bool,
    ) -> Result<Option<Slot>> {
        let at_ms = call.occurred_at_ms;
        let heads = &self.session_of(&call.labels)?.heads;
        let later = &heads[heads.partition_point(|head| head.last.0 < at_ms)..];
        let ids: Vec<_> =
            later.iter().take_while(|it| it.first.0 <= at_ms).map(|it| it.id).collect();
        let mut slots =
            ids.into_iter().map(|id| self.last_in(id, |it| it.at_ms() == at_ms && is_it(it)));
        slots.find_map(Result::transpose).transpose()
    }

    /// The order for a new call. The calls of one moment share a chunk, and each new one rewrites
    /// it. So once a moment has a chunk's worth, further calls go to the end of their millisecond.
    pub(super) fn uncrowded_order(&mut self, call: &Call, order: u64) -> Result<u64> {
        let (at_ms, heads) = (call.occurred_at_ms, &self.session_of(&call.labels)?.heads);
        let chunk_of = |moment| heads[..heads.partition_point(|it| it.first <= moment)].last();
        let Some((own, last)) = chunk_of((at_ms, order)).zip(chunk_of((at_ms, u64::MAX))) else {
            return Ok(order);
        };
        let (own, last) = (own.id, last.id);
        let crowd = self.chunk(own)?.records.iter().filter(|it| it.moment() == (at_ms, order));
        if crowd.count() < CHUNK_CALLS {
            return Ok(order);
        }
        let latest = self.chunk(last)?.records.iter().rfind(|it| it.at_ms() == at_ms);
        Ok(latest.map_or(order, |it| it.sighting.order.saturating_add(1)))
    }

    pub(super) fn get(&mut self, slot: Slot) -> Result<&mut Record> {
        self.chunk(slot.chunk)?.records.get_mut(slot.index).ok_or(Error::Damaged)
    }

    pub(super) fn set_origin(
        &mut self,
        slot: Slot,
        origin: Origin,
        also_in: Option<SourceId>,
    ) -> Result<()> {
        let record = self.get(slot)?;
        if (record.origin, record.also_in) != (origin, also_in) {
            let record = self.change(slot)?;
            (record.origin, record.also_in) = (origin, also_in);
        }
        Ok(())
    }

    /// Lends a record for a change that leaves its row, key and place as they are.
    pub(super) fn change(&mut self, slot: Slot) -> Result<&mut Record> {
        let labels = Arc::clone(&self.get(slot)?.call().labels);
        self.chunk(slot.chunk)?.has_changed = true;
        self.session_of(&labels)?;
        self.get(slot)
    }

    pub(super) fn last_in(
        &mut self,
        chunk: ChunkId,
        is_it: impl Fn(&Record) -> bool,
    ) -> Result<Option<Slot>> {
        Ok(self.chunk(chunk)?.records.iter().rposition(is_it).map(|index| Slot { chunk, index }))
    }

    pub(super) fn insert(&mut self, record: Record) -> Result<()> {
        if !self.deleted.is_empty() {
            let key = record.readers_key();
            let deleted = self.deleted.get_mut(&key).into_iter();
            deleted
                .for_each(|all| all.retain(|it| !it.deletion.is_of(key, record.sighting.likeness)));
        }
        let (moment, new_id) = (record.moment(), self.meta.last_chunk + 1);
        let heads = &mut self.session_of(&record.call().labels)?.heads;
        // Only a call at the end starts a chunk. One that comes late joins the chunk of its time,
        // which is split when it is published.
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
            // Most sessions are short, but one that has filled a chunk may well fill the next.
            let room = if index == 0 { CHUNK_CALLS / 4 } else { CHUNK_CALLS };
            self.new_chunk(Vec::with_capacity(room))?;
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

    /// Takes a record out, and tells no other store.
    pub(super) fn remove_here_only(&mut self, slot: Slot) -> Result<Record> {
        let chunk = self.chunk(slot.chunk)?;
        chunk.records.get(slot.index).ok_or(Error::Damaged)?;
        let record = chunk.records.remove(slot.index);
        chunk.has_changed = true;
        self.session_of(&record.call().labels)?;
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

    /// Loads a session, and so marks it as changed.
    fn session_of(&mut self, labels: &Labels) -> Result<&mut Session> {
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
