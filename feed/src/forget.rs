//! Deleting history, and erasing its bytes.

use std::time::Duration;

use stepfeed_call::{Call, Scope};

use crate::error::{Error, Result};
use crate::feed::Feed;
use crate::store::meta::Meta;
use crate::store::sessions::Listing;
use crate::store::{losses, sources};

/// How long erasing waits for readers. Writers wait meanwhile, and stepfeed's own readers are brief.
const WAIT_FOR_READERS: Duration = Duration::from_secs(5);

impl Feed {
    /// Deletes the calls that `matches` accepts, and returns how many there were.
    ///
    /// Hashes of each are kept, so that it does not come back from a file or an announcement. The
    /// steps that remain are judged again without it, and followers are told to reload.
    ///
    /// # Errors
    /// [`Error::Damaged`] if a chunk cannot be looked through, and then nothing is deleted: see
    /// [`Feed::repair`]. [`Error::NotErased`] if another program keeps reading the store.
    pub fn forget(&self, matches: impl Fn(&Call) -> bool) -> Result<u64> {
        let count = self.commit(|writer| {
            let Listing { sessions, damaged } = Listing::of(writer.db(), Scope::All, |_| true)?;
            if !damaged.is_empty() {
                return Err(Error::Damaged);
            }
            let mut count = 0;
            for session in sessions {
                for head in session.heads {
                    count += writer.forget(head.id, &matches)?;
                }
                writer.flush()?;
            }
            let mut lost = losses::all(writer.db())?;
            lost.retain(|(_, lost)| lost.first_and_last().iter().all(&matches));
            lost.iter().try_for_each(|&(row, _)| losses::remove(writer.db(), row))?;
            if count > 0 || !lost.is_empty() {
                sources::drop_forgotten_names(writer.db())?;
                writer.meta().must_erase = true;
            }
            Ok(count)
        })?;
        match self.erase(WAIT_FOR_READERS) {
            Ok(()) => Ok(count),
            Err(reason) => Err(Error::NotErased { count, reason: Box::new(reason) }),
        }
    }

    /// If forgotten calls may still be in a free page or in the WAL, rewrites the file without them.
    pub(crate) fn erase(&self, wait_for_readers: Duration) -> Result<()> {
        let before = self.snapshot(|db| Meta::load(db))?;
        if !before.must_erase {
            return Ok(());
        }
        // Once before, since rewriting the file is in vain while a reader is in the way.
        self.database.empty_wal(wait_for_readers)?;
        self.database.vacuum()?;
        self.database.empty_wal(wait_for_readers)?;
        self.commit(|writer| {
            // Another process may have forgotten more in the meantime.
            let meta = writer.meta();
            meta.must_erase &= meta.retracted_at != before.retracted_at;
            Ok(())
        })
    }
}
