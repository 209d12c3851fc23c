//! One write transaction: which sightings become records, and under what names.

mod publish;
mod workspace;

use rusqlite::Connection;
use stepfeed_contract::{Judgement, Step};
use stepfeed_harnesses::{Call, Likeness, Sighting};

use self::workspace::{Slot, Workspace};
use crate::error::Result;
use crate::store::sessions::Session;
use crate::store::{Meta, Origin, Record, name_hash, window};

pub(crate) struct Writer<'a> {
    workspace: Workspace<'a>,
    has_forgotten: bool,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(db: &'a mut Connection, now_ms: u64) -> Result<Self> {
        let query = "SELECT EXISTS (SELECT 1 FROM forgotten)";
        let has_forgotten = db.prepare_cached(query)?.query_row([], |row| row.get(0))?;
        Ok(Self { workspace: Workspace::new(Meta::load(db)?, db, now_ms), has_forgotten })
    }

    pub(crate) fn db(&self) -> &Connection {
        self.workspace.db
    }

    /// Adds a new call, or weighs a copy against the record that is kept.
    pub(crate) fn add(&mut self, mut sighting: Sighting, origin: Origin) -> Result<()> {
        loop {
            let key = sighting.key;
            if self.is_forgotten(key)? {
                return Ok(());
            }
            let Some((slot, kept)) = self.workspace.find(key, |it| it.sighting.key == key)? else {
                break;
            };
            match sighting.likeness {
                Likeness::Original(id) if kept.sighting.is_other_call_than(&sighting) => {
                    sighting.key = key.rotate_left(1) ^ id;
                }
                _ if kept.sighting == sighting => return Ok(()),
                _ => {
                    let kept = (kept.without_suffix(), kept.origin);
                    return self.revise(slot, kept, sighting, origin);
                }
            }
        }
        let is_live = !window::is_too_old(sighting.call.occurred_at_ms, self.workspace.now_ms);
        let judgement = Judgement::default();
        self.name(
            Record { sighting, origin, suffix_len: 0, cursor: None, is_live, judgement },
            None,
        )
    }

    /// Adds a runner's step, unless the agent's own record of it is already here.
    pub(crate) fn announce(&mut self, call: Call, order: u64) -> Result<()> {
        if self.namesake(&call)?.is_some_and(|(_, known)| known.origin != Origin::Runner) {
            return Ok(());
        }
        self.add(
            Sighting { key: name_hash(&call), order, call, ..Sighting::default() },
            Origin::Runner,
        )
    }

    /// Removes a session's calls that `matches` accepts, for good. Returns how many there were.
    pub(crate) fn forget(
        &mut self,
        session: &Session,
        matches: impl Fn(&Call) -> bool,
    ) -> Result<u64> {
        let mut count = 0;
        for head in &session.heads {
            while let Some(slot) = self.workspace.last_in(head.id, |it| matches(it.call()))? {
                let mut record = self.workspace.remove(slot)?;
                self.workspace.withdraw(&mut record);
                let mut statement =
                    self.db().prepare_cached("REPLACE INTO forgotten VALUES (?)")?;
                statement.execute([record.sighting.key as i64])?;
                count += 1;
            }
        }
        self.flush()?;
        Ok(count)
    }

    /// Judges and writes what has changed, and frees its memory.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.workspace.publish()
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.workspace.close()
    }

    fn is_forgotten(&self, key: u64) -> Result<bool> {
        let query = "SELECT 1 FROM forgotten WHERE key = ?";
        Ok(self.has_forgotten && self.db().prepare_cached(query)?.exists([key as i64])?)
    }

    fn namesake(&mut self, call: &Call) -> Result<Option<(Slot, &Record)>> {
        self.workspace.find(name_hash(call), |record| {
            let other = record.call();
            other.step_ref == call.step_ref && other.labels.harness == call.labels.harness
        })
    }

    fn revise(
        &mut self,
        slot: Slot,
        (kept, kept_origin): (Sighting, Origin),
        later: Sighting,
        later_origin: Origin,
    ) -> Result<()> {
        let same_file = kept_origin == later_origin;
        let (origin, other) = match kept.yields_to(&later, same_file) {
            true => (later_origin, kept_origin),
            false => (kept_origin, later_origin),
        };
        let is_conflict = !same_file && kept.contradicts(&later);
        let mut sighting = kept.clone();
        sighting.merge(later, same_file);
        if let (true, Origin::Source(origin), Origin::Source(other)) = (is_conflict, origin, other)
        {
            let Call { labels, step_ref, .. } = &sighting.call;
            self.db()
                .prepare_cached("REPLACE INTO conflicts VALUES (?, ?, ?, ?, ?)")?
                .execute((sighting.key as i64, &labels.harness, step_ref, origin, other))?;
        }
        if sighting == kept && origin == kept_origin {
            return Ok(());
        }
        let old = self.workspace.remove(slot)?;
        let published = old.to_step();
        self.name(Record { sighting, origin, suffix_len: 0, ..old }, Some(published))
    }

    /// Files a record under a `step_ref` that no other has. The earlier of two calls keeps the plain
    /// one, whichever was seen first. `published` is what the record's cursor stands for.
    fn name(&mut self, mut record: Record, mut published: Option<Step>) -> Result<()> {
        let seniority = |record: &Record| (record.moment(), record.sighting.key);
        loop {
            let rival = match self.namesake(record.call())? {
                None => None,
                Some((_, it))
                    if it.origin != Origin::Runner && seniority(it) < seniority(&record) =>
                {
                    record.add_suffix();
                    continue;
                }
                Some((slot, _)) => Some(self.workspace.remove(slot)?),
            };
            if published.take().is_some_and(|published| published != record.to_step()) {
                self.workspace.withdraw(&mut record);
            }
            let Some(mut rival) = rival else { return self.workspace.insert(record) };

            // Readers who hold the rival's row must be sent the one that replaces it.
            record.is_live |= rival.is_live;
            self.workspace.insert(record)?;
            self.workspace.withdraw(&mut rival);
            if rival.origin == Origin::Runner {
                return Ok(());
            }
            rival.add_suffix();
            record = rival;
        }
    }
}
