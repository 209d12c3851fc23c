//! Noting the calls that a transaction has taken out and not put back, for other stores.

use stepfeed_harnesses::Likeness;

use super::workspace::{Slot, Workspace};
use crate::error::Result;
use crate::store::changes::{self, Deleted};
use crate::store::identity::Deletion;
use crate::store::record::Record;

impl Workspace<'_> {
    /// Takes a record out. Unless it is filed again under its key, other stores will be told.
    pub(super) fn remove(&mut self, slot: Slot) -> Result<Record> {
        let record = self.remove_here_only(slot)?;
        if self.is_shared {
            let revision = record.revision.corrected().next(self.now_ms);
            let (key, likeness) = (record.readers_key(), record.sighting.likeness);
            let deletion = Deletion { key, likeness, revision };
            self.note_deletion(Deleted { deletion, is_imported: false });
        }
        Ok(record)
    }

    pub(super) fn note_deletion(&mut self, deleted: Deleted) {
        self.deleted.entry(deleted.deletion.key).or_default().push(deleted);
    }

    pub(super) fn deletion_of(&self, record: &Record) -> Result<Option<Deleted>> {
        self.deletion_with(record.readers_key(), record.sighting.likeness)
    }

    pub(super) fn deletion_with(&self, key: u64, likeness: Likeness) -> Result<Option<Deleted>> {
        let stored = if self.has_deletions {
            changes::deletions_with_key(self.db, key)?
        } else {
            Vec::new()
        };
        let all = stored.iter().chain(self.deleted.get(&key).into_iter().flatten());
        let fitting = all.filter(|it| it.deletion.is_of(key, likeness));
        Ok(fitting.max_by_key(|it| it.deletion.revision.corrections).copied())
    }

    /// Drops a stored deletion, because its call has come back.
    pub(super) fn undelete(&mut self, deletion: &Deletion) -> Result<()> {
        changes::remove_deletion(self.db, deletion)
    }

    /// Numbers what is about to be published, and writes its deletions.
    pub(super) fn save_changes(&mut self) -> Result<()> {
        if !self.is_shared || (self.sessions.is_empty() && self.deleted.is_empty()) {
            return Ok(());
        }
        let change = changes::add(self.db, self.sessions.keys().copied())?;
        for deleted in self.deleted.drain().flat_map(|(_, all)| all) {
            changes::add_deletion(self.db, &deleted, change)?;
            self.has_deletions = true;
        }
        Ok(())
    }
}
