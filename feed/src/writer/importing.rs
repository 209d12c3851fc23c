//! What becomes of a call or a deletion from another store.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use stepfeed_call::Call;
use stepfeed_harnesses::Sighting;

use super::Writer;
use super::workspace::Slot;
use crate::error::Result;
use crate::store::changes::Deleted;
use crate::store::identity::{Deletion, Identity, Revision};
use crate::store::record::{Origin, Record};

/// What an import did, in calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// Those that the store did not have.
    pub new: u64,
    /// Those that it had, and that are now newer or fuller.
    pub changed: u64,
    /// Those that it already had as good or better, or knew to be deleted.
    pub known: u64,
    /// Those that it had, and that a correction has deleted.
    pub deleted: u64,
    /// Those that it was told to forget, and so did not take.
    pub forgotten: u64,
}

/// Reached at a million calls, when the lookup takes 16 MB.
const LARGEST_BUCKET: usize = 1_024;

impl Writer<'_> {
    /// Trades some speed for memory in a large store, such as a team's: from here on the lookup
    /// takes about 3 bytes a call, and not 16.
    pub(crate) fn bound_memory(&mut self) {
        self.workspace.lookup.spills_at = LARGEST_BUCKET;
    }

    pub(crate) fn import_call(
        &mut self,
        call: Call,
        Identity { key, likeness, rank, order, basis, revision }: Identity,
        counts: &mut Imported,
    ) -> Result<()> {
        let mut sighting = Sighting::new(key, call);
        (sighting.likeness, sighting.rank, sighting.order) = (likeness, rank, order);
        let origin = Origin::Imported(basis);
        let Some(place) = self.locate(&mut sighting, origin)? else {
            counts.forgotten += 1;
            return Ok(());
        };
        let record =
            Record { revision, key_moves: place.key_moves, ..Record::new(sighting, origin) };
        let count = match place.known {
            Some(slot) if self.weigh(slot, &record)? => &mut counts.changed,
            Some(_) => &mut counts.known,
            None => self.import_new_key(record, counts)?,
        };
        *count += 1;
        Ok(())
    }

    /// Returns the count that the call belongs in.
    fn import_new_key<'c>(
        &mut self,
        record: Record,
        counts: &'c mut Imported,
    ) -> Result<&'c mut u64> {
        if let Some(Deleted { deletion, .. }) = self.workspace.deletion_of(&record)? {
            if deletion.revision.corrections >= record.revision.corrections {
                return Ok(&mut counts.known);
            }
            self.workspace.undelete(&deletion)?;
        }
        let count = match self.workspace.find_by_name(record.call())? {
            Some(_) if record.origin.is_stand_in() => return Ok(&mut counts.known),
            Some((_, holder)) if holder.origin.is_stand_in() => &mut counts.changed,
            Some((slot, holder)) if holder.is_twin_of(&record.sighting) => {
                if holder.revision.at_ms >= record.revision.at_ms {
                    return Ok(&mut counts.known);
                }
                let mut twin = self.workspace.remove_here_only(slot)?;
                self.workspace.retract(&mut twin);
                &mut counts.changed
            }
            _ => &mut counts.new,
        };
        self.file_new(record).map(|()| count)
    }

    /// Merges a record into the one that has its key, and returns whether that has changed.
    fn weigh(&mut self, slot: Slot, imported: &Record) -> Result<bool> {
        let record = self.workspace.get(slot)?;
        let (kept, mut later) = (record.without_suffix(), imported.sighting.clone());
        if later.call.step_ref == record.call().step_ref {
            later.call.step_ref.clone_from(&kept.call.step_ref);
        }
        let is_own = !matches!(record.origin, Origin::Imported(_))
            && kept.call.labels.session == later.call.labels.session;
        if is_own && kept.call.labels.project.is_some() {
            // An export writes `~` for the home, which this store knows by name.
            Arc::make_mut(&mut later.call.labels).project.clone_from(&kept.call.labels.project);
        }

        let standing = |it: &Record| {
            let Revision { corrections, at_ms } = it.revision;
            (corrections, Reverse(it.sighting.rank), at_ms)
        };
        let has_won = match standing(imported).cmp(&standing(record)) {
            Ordering::Equal => !is_own && kept.yields_to(&later, false),
            other => other.is_gt(),
        };
        let (mut merged, loser, winner) =
            if has_won { (later, &kept, imported) } else { (kept.clone(), &later, &*record) };
        if record.revision.corrections == imported.revision.corrections {
            merged.take_final_counts(&loser.call);
        }
        merged.keep_known(&loser.call);

        let revision = winner.revision;
        if merged == kept {
            // Without this, a record of a time in between could win later.
            if revision != record.revision {
                self.workspace.change(slot)?.revision = revision;
            }
            return Ok(false);
        }
        let (origin, also_in) = match has_won && !is_own {
            true => (imported.origin, record.origin.source().or(record.also_in)),
            false => (record.origin, record.also_in),
        };
        let old = self.workspace.remove(slot)?;
        let published = old.to_step();
        let record = Record { sighting: merged, origin, also_in, revision, suffix_len: 0, ..old };
        self.workspace.file(record, Some(published)).map(|()| true)
    }

    pub(crate) fn import_deletion(
        &mut self,
        deletion: Deletion,
        counts: &mut Imported,
    ) -> Result<()> {
        let corrections = deletion.revision.corrections;
        let mut sighting = Sighting::new(deletion.key, Call::default());
        sighting.likeness = deletion.likeness;
        let slot = loop {
            let key = sighting.key;
            let known = self.workspace.find(key, |it| it.sighting.key == key)?;
            match (sighting.other_key(known.map(|(_, it)| &it.sighting)), known) {
                (Some(key), _) => sighting.key = key,
                (None, Some((_, it))) if it.revision.corrections > corrections => return Ok(()),
                (None, known) => break known.map(|(slot, _)| slot),
            }
        };
        if let Some(slot) = slot {
            let mut record = self.workspace.remove_here_only(slot)?;
            self.workspace.retract(&mut record);
            counts.deleted += 1;
        }
        let known = self.workspace.deletion_with(deletion.key, deletion.likeness)?;
        if known.is_none_or(|it| it.deletion.revision.corrections < corrections) {
            self.workspace.note_deletion(Deleted { deletion, is_imported: true });
        }
        Ok(())
    }
}
