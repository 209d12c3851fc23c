//! Rebuilding all that can be rebuilt. The chunks are the truth: the sessions and the lookup are made
//! from them again, and the calls of a damaged chunk come back from their sources.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use rusqlite::Connection;
use stepfeed_call::{Call, Scope};

use crate::check::damaged_pages;
use crate::error::{Error, Result, unless_damaged};
use crate::feed::Feed;
use crate::store::chunks::{self, ChunkId, Packed};
use crate::store::lookup::Lookup;
use crate::store::losses::{self, LostCalls};
use crate::store::record::{Origin, Record, SourceId};
use crate::store::sessions::{self, Head, Listing, Session, SessionId};
use crate::store::{sources, window};
use crate::writer::Writer;

impl Feed {
    /// Drops what is damaged, and rebuilds the rest. If calls were hit, the next scan reads every
    /// source again, and [`Feed::left_out`] lists those that it does not bring back.
    ///
    /// # Errors
    /// If the store cannot be written, or its list of tables or its counters are damaged.
    pub fn repair(&self) -> Result<()> {
        let has_bad_pages = !self.snapshot(|db| damaged_pages(db))?.is_empty();
        if has_bad_pages {
            self.database.salvage()?;
        }
        self.commit(|writer| rebuild(writer, has_bad_pages))
    }

    /// Runs `work`, and once more after a repair if it meets damage. Whole pages are given up only
    /// on request, since that overwrites what a backup or a better tool might still recover.
    pub(crate) fn repairing<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        match work() {
            Err(Error::Damaged) if self.snapshot(|db| damaged_pages(db))?.is_empty() => {
                self.commit(|writer| rebuild(writer, false))?;
                work()
            }
            outcome => outcome,
        }
    }
}

/// The tables that are made from the chunks.
struct Rebuilt {
    sessions: HashMap<SessionId, Session>,
    lookup: Lookup,
    /// The highest pass that each source's records have.
    passes: HashMap<SourceId, u32>,
}

fn rebuild(writer: &mut Writer, has_lost_rows: bool) -> Result<()> {
    let db = writer.db();
    let old = Listing::of(db, Scope::All, |_| true)?;
    let described = old.sessions.iter().flat_map(|session| {
        session.heads.iter().map(move |head| (head.id, LostCalls::of(session, Some(head))))
    });
    // What is left here at the end is what the sessions list and the chunks no longer hold.
    let mut missing: HashMap<_, _> = described.collect();

    let mut rebuilt = Rebuilt {
        sessions: HashMap::default(),
        lookup: Lookup::new(true),
        passes: HashMap::default(),
    };
    let (mut recovered, mut id) = (Vec::<Call>::new(), 0);
    while let Some(next) = chunks::next_id(db, id)? {
        id = next;
        if let Some(records) = unless_damaged(chunks::load(db, id))? {
            rebuilt.add(db, id, &records)?;
            missing.remove(&id);
            continue;
        }
        let mut calls = Vec::new();
        if unless_damaged(Packed::load(db, id).and_then(|it| it.append_to(&mut calls)))?.is_some() {
            recovered.append(&mut calls);
            missing.remove(&id);
        } else {
            let session = old.damaged.first();
            missing
                .entry(id)
                .or_insert_with(|| session.map(|it| LostCalls::of(it, None)).unwrap_or_default());
        }
        chunks::save(db, id, &[])?;
    }
    rebuilt.save(db)?;
    missing.values().try_for_each(|lost| losses::add(db, lost))?;
    for (source, _) in sources::damaged(db)? {
        sources::read_again(db, Some(source))?;
        db.execute("UPDATE sources SET first_skipped = NULL WHERE id = ?", [source])?;
    }

    let damaged_runs = window::damaged_runs(db)?;
    for run in &damaged_runs {
        db.execute("DELETE FROM recent WHERE last_cursor = ?", [run])?;
    }
    // The window would otherwise keep rows that no record answers for.
    let lost_sessions = missing.values().map(|it| sessions::id(&it.harness, &it.session));
    let recovered_sessions =
        recovered.iter().map(|it| sessions::id(&it.labels.harness, &it.labels.session));
    for session in lost_sessions.chain(recovered_sessions) {
        db.prepare_cached("DELETE FROM recent WHERE session = ?")?.execute([session])?;
    }

    let has_hit_calls = has_lost_rows || !missing.is_empty() || !recovered.is_empty();
    if has_hit_calls {
        sources::read_again(db, None)?;
    }
    if has_hit_calls || !damaged_runs.is_empty() {
        writer.retract_all();
    }
    for (order, call) in (0..).zip(recovered) {
        writer.add_by_name(call, order, Origin::Recovered)?;
    }
    Ok(())
}

impl Rebuilt {
    fn add(&mut self, db: &Connection, id: ChunkId, records: &[Record]) -> Result<()> {
        let Some(latest) = records.last() else { return Ok(()) };
        let labels = &latest.call().labels;
        let session = match self.sessions.entry(sessions::id(&labels.harness, &labels.session)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(Session::new(&labels.harness, &labels.session)),
        };
        let head = Head::of(id, records);
        let index = session.heads.partition_point(|other| other.first < head.first);
        if index == session.heads.len() {
            session.describe_by(latest);
        }
        session.heads.insert(index, head);

        for record in records {
            session.last_cursor = session.last_cursor.max(record.cursor.unwrap_or(0));
            record.hashes().into_iter().try_for_each(|hash| self.lookup.insert(db, hash, id))?;
            if let Origin::Source { id, pass } = record.origin {
                self.passes.entry(id).and_modify(|it| *it = pass.max(*it)).or_insert(pass);
            }
        }
        Ok(())
    }

    fn save(mut self, db: &Connection) -> Result<()> {
        db.execute_batch("DELETE FROM sessions; DELETE FROM lookup")?;
        self.sessions.values().try_for_each(|session| session.save(db))?;
        self.passes.into_iter().try_for_each(|(id, pass)| sources::note_pass(db, id, pass))?;
        self.lookup.save(db)
    }
}
