//! One write transaction.
//!
//! Calls are changed in memory, in the `workspace`: `merging` decides what becomes of a sighting, and
//! `naming` under which `step_ref` it is filed. A flush then judges and writes them, in `publish`.
//! `importing` and `deleting` are for calls that are shared with other stores.

mod deleting;
mod importing;
mod merging;
mod naming;
mod publish;
mod tagging;
mod workspace;

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Connection;
use stepfeed_call::{Call, Scope};
use stepfeed_harnesses::{PassReason, Sighting};

pub use self::importing::Imported;
use self::tagging::Tagger;
use self::workspace::{Slot, Workspace};
use crate::error::{Result, unless_damaged};
use crate::store::chunks::ChunkId;
use crate::store::meta::Meta;
use crate::store::record::{Origin, Record, SourceId, name_hash};
use crate::store::sessions::Listing;
use crate::store::tag_rules::TagRules;
use crate::store::transaction::Waiting;
use crate::store::{sources, tombstones};

/// What became of a sighting.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Added {
    /// The store has its call, under this key.
    Kept(u64),
    Forgotten,
}

pub(crate) struct Writer<'a> {
    workspace: Workspace<'a>,
    tagger: Tagger,
    /// Saves three queries for each call in a store that has never forgotten one.
    has_tombstones: bool,
    /// Whether each source that was asked about has left its path.
    gone: HashMap<SourceId, bool>,
    /// Whether a source was told to be read again, which the scan then does.
    pub wants_reading: bool,
}

impl<'a> Writer<'a> {
    /// `is_own_cursor` says whether the newest cursor is where this process last left it.
    pub(crate) fn new(
        db: &'a mut Connection,
        now_ms: u64,
        is_own_cursor: impl Fn(u64) -> bool,
    ) -> Result<Self> {
        Ok(Self {
            tagger: Tagger::new(TagRules::load(db)?),
            has_tombstones: tombstones::any(db)?,
            workspace: Workspace::new(db, now_ms, is_own_cursor)?,
            gone: HashMap::default(),
            wants_reading: false,
        })
    }

    pub(crate) fn db(&self) -> &Connection {
        self.workspace.db
    }

    pub(crate) fn meta(&mut self) -> &mut Meta {
        &mut self.workspace.meta
    }

    /// Makes adding these sightings faster.
    pub(crate) fn prefetch(&self, sightings: &[Sighting]) {
        let hashes = Vec::from_iter(sightings.iter().map(|it| [it.key, name_hash(&it.call)]));
        self.workspace.lookup.prefetch(hashes.as_flattened());
    }

    /// Adds a call that has no source, and so no key but its name.
    pub(crate) fn add_by_name(&mut self, mut call: Call, order: u64, origin: Origin) -> Result<()> {
        self.tag(&mut call, None);
        let mut sighting = Sighting::new(name_hash(&call), call);
        sighting.order = order;
        self.add(sighting, origin, PassReason::NewContent).map(drop)
    }

    /// Adds a runner's step, unless the agent's own record of it is already here.
    ///
    /// Returns `false`, and changes nothing, if its identity was announced with other values.
    pub(crate) fn announce(&mut self, mut call: Call, order: u64) -> Result<bool> {
        match self.workspace.find_by_name(&call)? {
            Some((_, known)) if known.origin == Origin::Runner => {
                // Format 1 did not keep an event's two times.
                if known.call().finished_at_ms.is_none() {
                    (call.started_at_ms, call.finished_at_ms) = (None, None);
                }
                Arc::make_mut(&mut call.labels).tags.clone_from(&known.call().labels.tags);
                Ok(*known.call() == call)
            }
            Some(_) => Ok(true),
            None => {
                let order = self.workspace.uncrowded_order(&call, order)?;
                self.add_by_name(call, order, Origin::Runner).map(|()| true)
            }
        }
    }

    /// Files as `opencode` what runners announced for the host `opencode2` before the contract made
    /// the two one. A step that opencode's own record has shown since counted twice, and goes.
    pub(crate) fn merge_opencode2(&mut self) -> Result<()> {
        // The ids of opencode's messages start so. Other steps are those of a runner of that name.
        let is_message = |it: &Record| it.call().step_ref.starts_with("msg_");
        let sessions = Listing::of(self.db(), Scope::All, |it| it.harness == "opencode2")?.sessions;
        for head in sessions.into_iter().flat_map(|session| session.heads) {
            let announced = unless_damaged(self.delete_in(head.id, is_message, Workspace::remove))?;
            for Sighting { mut call, order, .. } in
                announced.into_iter().flatten().map(|it| it.sighting)
            {
                Arc::make_mut(&mut call.labels).harness = "opencode".to_owned();
                self.announce(call, order)?;
            }
        }
        self.meta().has_opencode2 = false;
        Ok(())
    }

    /// Deletes a chunk's calls that `matches` accepts, for good. Returns how many there were.
    pub(crate) fn forget(
        &mut self,
        chunk: ChunkId,
        matches: impl Fn(&Call) -> bool,
    ) -> Result<u64> {
        // Other stores and servers keep what they were given.
        let deleted =
            self.delete_in(chunk, |it| matches(it.call()), Workspace::remove_here_only)?;
        for record in &deleted {
            tombstones::add(self.db(), &record.without_suffix())?;
            self.has_tombstones = true;
        }
        Ok(deleted.len() as u64)
    }

    /// Deletes a chunk's calls that were last seen in one of these passes, by mistake.
    pub(crate) fn delete_mistakes(
        &mut self,
        chunk: ChunkId,
        is_mistaken: impl Fn(SourceId, u32) -> bool,
    ) -> Result<()> {
        let is_mistake =
            |it: &Record| matches!(it.origin, Origin::Source { id, pass } if is_mistaken(id, pass));
        for record in self.delete_in(chunk, is_mistake, Workspace::remove)? {
            // The store kept only the best copy. Another source may still show the call, rightly.
            if record.also_in.is_some() {
                sources::read_again(self.db(), record.also_in)?;
                self.wants_reading = true;
            }
        }
        Ok(())
    }

    fn delete_in(
        &mut self,
        chunk: ChunkId,
        is_it: impl Fn(&Record) -> bool,
        remove: fn(&mut Workspace<'a>, Slot) -> Result<Record>,
    ) -> Result<Vec<Record>> {
        let mut deleted = Vec::new();
        while let Some(slot) = self.workspace.last_in(chunk, &is_it)? {
            let mut record = remove(&mut self.workspace, slot)?;
            self.workspace.retract(&mut record);
            deleted.push(record);
        }
        Ok(deleted)
    }

    /// Tells followers to reload, whatever else the transaction does.
    pub(crate) fn retract_all(&mut self) {
        self.workspace.has_dead_row = true;
    }

    /// Judges and writes what has changed, and frees its memory.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.workspace.publish()
    }

    /// Commits, and begins another transaction with the lookup still in memory. Returns `false` if
    /// someone else wrote in between, and then nothing more may be changed.
    pub(crate) fn commit_and_go_on(&mut self, waiting: &Waiting) -> Result<bool> {
        let version =
            |db: &Connection| db.pragma_query_value(None, "data_version", |it| it.get::<_, i64>(0));
        self.workspace.save()?;
        let before = version(self.db())?;
        self.db().execute_batch("COMMIT")?;
        waiting.begin(self.db())?;
        Ok(version(self.db())? == before)
    }

    /// Returns the newest cursor, if this transaction issued it.
    pub(crate) fn finish(mut self) -> Result<Option<u64>> {
        self.workspace.save()?;
        Ok(self.workspace.own_cursor())
    }
}
