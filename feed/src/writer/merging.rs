//! What becomes of a sighting: a new record, a better version of a known one, or nothing.

use stepfeed_call::Call;
use stepfeed_harnesses::{Likeness, PassReason, Sighting};

use super::workspace::Slot;
use super::{Added, Writer};
use crate::error::Result;
use crate::store::changes::Deleted;
use crate::store::identity::Revision;
use crate::store::record::{Origin, Record, SourceId};
use crate::store::{sources, tombstones, window};

/// How a sighting stands to the record that has its key.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    /// It is from another file, so rank decides, and the order of scans does not.
    Copy,
    /// It is from the same file, perhaps rewritten or moved, and so the newer of the two.
    Update,
    /// It is from a fixed reader, or from the program that put the record there. It wins outright.
    Correction,
}

/// Where a sighting belongs.
pub(super) struct Place {
    /// The record that has its key.
    pub known: Option<Slot>,
    /// How often it had to move on to another key.
    pub key_moves: u32,
}

impl Writer<'_> {
    /// Adds a new call, or weighs a sighting against the record that is kept.
    pub(crate) fn add(
        &mut self,
        mut sighting: Sighting,
        origin: Origin,
        reason: PassReason,
    ) -> Result<Added> {
        let mut replaced = self.take_replaced(&sighting)?;
        let readers_key = sighting.key;
        let Some(Place { known, key_moves }) = self.locate(&mut sighting, origin)? else {
            replaced.iter_mut().for_each(|record| self.workspace.retract(record));
            return Ok(Added::Forgotten);
        };
        let had_other_key = sighting.replaces.take().is_some();
        let added = Added::Kept(sighting.key);

        if let Some(slot) = known {
            replaced.iter_mut().for_each(|record| self.workspace.retract(record));
            if key_moves > 0 {
                // Format 1 did not count them.
                self.workspace.change(slot)?.key_moves = key_moves;
            }
            self.revise(slot, sighting, origin, reason)?;
            return Ok(added);
        }
        let mut revision = Revision::default();
        match self.workspace.deletion_with(readers_key, sighting.likeness)? {
            // Another store's reader knew better, and only a correction here says otherwise.
            Some(Deleted { is_imported: true, .. }) if reason == PassReason::NewContent => {
                replaced.iter_mut().for_each(|record| self.workspace.retract(record));
                return Ok(added);
            }
            Some(Deleted { deletion, .. }) => {
                self.workspace.undelete(&deletion)?;
                revision = deletion.revision.corrected();
            }
            None => {}
        }
        if replaced.is_none() {
            replaced = self.take_earlier_self(&sighting.call, origin, reason, had_other_key)?;
        }
        if replaced.is_none() && self.workspace.is_shared {
            replaced = self.take_imported_twin(&sighting)?;
        }
        match replaced {
            Some(old) => {
                sighting.keep_known(old.call());
                revision.at_ms = revision.at_ms.max(old.revision.at_ms);
                self.refile(Record { revision, key_moves, ..old }, sighting, origin, reason)?;
            }
            None => {
                let revision = revision.next(self.workspace.now_ms);
                self.file_new(Record { revision, key_moves, ..Record::new(sighting, origin) })?;
            }
        }
        Ok(added)
    }

    /// Moves a sighting on to the key that is its call's. `None` if that call was forgotten.
    pub(super) fn locate(
        &mut self,
        sighting: &mut Sighting,
        origin: Origin,
    ) -> Result<Option<Place>> {
        let mut key_moves = 0;
        loop {
            let key = sighting.key;
            if self.has_tombstones && tombstones::cover(self.db(), sighting, origin)? {
                return Ok(None);
            }
            let known = self.workspace.find(key, |it| it.sighting.key == key)?;
            match sighting.other_key(known.map(|(_, it)| &it.sighting)) {
                Some(key) => (sighting.key, key_moves) = (key, key_moves + 1),
                None => return Ok(Some(Place { known: known.map(|(slot, _)| slot), key_moves })),
            }
        }
    }

    pub(super) fn file_new(&mut self, mut record: Record) -> Result<()> {
        record.is_live = !window::is_too_old(record.at_ms(), self.workspace.now_ms);
        self.workspace.file(record, None)
    }

    fn take_imported_twin(&mut self, sighting: &Sighting) -> Result<Option<Record>> {
        let holder = self.workspace.find_by_name(&sighting.call)?;
        let twin = holder.filter(|(_, it)| it.is_imported_file() && it.is_twin_of(sighting));
        twin.map(|(slot, _)| slot).map(|slot| self.workspace.remove_here_only(slot)).transpose()
    }

    /// Takes out the record that the reader says is this call under another key.
    fn take_replaced(&mut self, sighting: &Sighting) -> Result<Option<Record>> {
        let Some(key) = sighting.replaces else { return Ok(None) };
        let is_it = |it: &Record| it.sighting.key == key && sighting.takes_over(&it.sighting);
        let slot = self.workspace.find(key, is_it)?.map(|(slot, _)| slot);
        slot.map(|slot| self.workspace.remove(slot)).transpose()
    }

    /// Takes out what an earlier pass over the same source made of this call, if its key has changed
    /// with its counts or its name. The time and one of those two must agree.
    fn take_earlier_self(
        &mut self,
        call: &Call,
        origin: Origin,
        reason: PassReason,
        had_other_key: bool,
    ) -> Result<Option<Record>> {
        let is_first_pass = matches!(origin, Origin::Source { pass: 1, .. });
        if origin.source().is_none() || (is_first_pass && reason == PassReason::NewContent) {
            return Ok(None);
        }
        // Otherwise another name is another call, however alike the two are.
        let may_be_renamed = reason != PassReason::NewContent || had_other_key;
        let slot = self.workspace.find_at_time_of(call, |it| {
            (it.origin != origin && it.origin.source() == origin.source())
                && (it.plain_ref() == call.step_ref
                    || (may_be_renamed && it.call().tokens == call.tokens))
        })?;
        slot.map(|slot| self.workspace.remove(slot)).transpose()
    }

    fn revise(
        &mut self,
        slot: Slot,
        later: Sighting,
        from: Origin,
        reason: PassReason,
    ) -> Result<()> {
        let record = self.workspace.get(slot)?;
        let (kept, kept_origin, also_in) = (record.without_suffix(), record.origin, record.also_in);
        if kept == later && kept_origin == from {
            return Ok(());
        }
        let relation = self.relation((&kept, kept_origin), (&later, from), reason)?;
        let (origin, also_in) = match relation {
            Relation::Copy if kept.yields_to(&later, false) => (from, kept_origin.source()),
            Relation::Copy => (kept_origin, from.source()),
            Relation::Update | Relation::Correction => (from, also_in),
        };
        if relation == Relation::Copy && kept.contradicts(&later) {
            self.note_conflict(&kept, origin.source().zip(also_in))?;
        }

        let mut merged;
        if relation == Relation::Correction {
            merged = later;
            if from.source().is_some() {
                merged.keep_known(&kept.call);
                // The end of a stream may have come from a copy, or from lines that are gone.
                if reason != PassReason::CorrectionOfSameContent || also_in.is_some() {
                    merged.take_final_counts(&kept.call);
                }
            }
        } else {
            merged = kept.clone();
            merged.merge(later, relation == Relation::Update);
        }

        if merged == kept {
            // This is most of a file that is read again, so it does not go through naming.
            return self.workspace.set_origin(slot, origin, also_in);
        }
        let old = self.workspace.remove(slot)?;
        self.refile(Record { also_in, ..old }, merged, origin, reason)
    }

    fn relation(
        &mut self,
        (kept, kept_origin): (&Sighting, Origin),
        (later, origin): (&Sighting, Origin),
        reason: PassReason,
    ) -> Result<Relation> {
        let (Some(kept_source), Some(source)) = (kept_origin.source(), origin.source()) else {
            return Ok(match kept_origin {
                _ if kept_origin == origin => Relation::Correction,
                // It is this very record, as another store saw it earlier.
                Origin::Imported(_) if kept.rank == later.rank => Relation::Update,
                _ => Relation::Copy,
            });
        };
        let is_alike =
            kept.rank == later.rank && kept.call.labels.session == later.call.labels.session;
        Ok(if kept_source != source && !(is_alike && self.has_moved(kept_source)?) {
            Relation::Copy
        } else if kept_origin == origin || reason == PassReason::NewContent {
            Relation::Update
        } else {
            Relation::Correction
        })
    }

    /// Called when another file shows one of this source's calls just as it did.
    fn has_moved(&mut self, source: SourceId) -> Result<bool> {
        if let Some(&is_gone) = self.gone.get(&source) {
            return Ok(is_gone);
        }
        let is_gone = sources::is_gone(self.db(), source)?;
        if is_gone {
            sources::note_moved(self.db(), source)?;
        }
        self.gone.insert(source, is_gone);
        Ok(is_gone)
    }

    fn note_conflict(&self, about: &Sighting, sources: Option<(SourceId, SourceId)>) -> Result<()> {
        if let Some((kept, other)) = sources {
            let (key, call) = (about.key.cast_signed(), &about.call);
            self.db()
                .prepare_cached("REPLACE INTO conflicts VALUES (?, ?, ?, ?, ?)")?
                .execute((key, &call.labels.harness, &call.step_ref, kept, other))?;
        }
        Ok(())
    }

    /// Files a record that was taken out again, with a new sighting.
    fn refile(
        &mut self,
        old: Record,
        mut sighting: Sighting,
        origin: Origin,
        reason: PassReason,
    ) -> Result<()> {
        // Names that number a file's calls shift when its start is cut off. So a call that is read
        // again keeps its name, unless a correction gives it one that no other call has.
        let is_renamed_by_new_pass = (old.origin != origin
            && old.origin.source() == origin.source())
            && (sighting.rank == old.sighting.rank && sighting.call.step_ref != old.plain_ref());
        if is_renamed_by_new_pass
            && (reason == PassReason::NewContent
                || (self.workspace.find_by_name(&sighting.call)?)
                    .is_some_and(|(_, holder)| !holder.origin.is_stand_in()))
        {
            old.plain_ref().clone_into(&mut sighting.call.step_ref);
        }
        let mut revision = old.revision.next(self.workspace.now_ms);
        if self.workspace.is_shared && would_lose_to(&sighting, &old.sighting) {
            revision = revision.corrected();
        }
        let published = old.to_step();
        let record = Record { sighting, origin, revision, suffix_len: 0, ..old };
        self.workspace.file(record, Some(published))
    }
}

/// Whether another store that has both would keep something of the older one.
fn would_lose_to(new: &Sighting, old: &Sighting) -> bool {
    let is_streamed = [new.likeness, old.likeness].contains(&Likeness::Streamed);
    new.key == old.key
        && (new.rank > old.rank || (is_streamed && new.call.tokens.output < old.call.tokens.output))
}
