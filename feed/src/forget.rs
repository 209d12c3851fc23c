//! Deleting history.

use stepfeed_harnesses::Call;

use crate::Feed;
use crate::error::Result;
use crate::store::sessions::Session;
use crate::store::sources;

impl Feed {
    /// Deletes the calls that `matches` accepts, and returns how many there were.
    ///
    /// A hash of each is kept, so that it does not come back from a file that still holds it. The
    /// steps that remain are judged again without it.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn forget(&self, matches: impl Fn(&Call) -> bool) -> Result<u64> {
        let count = self.commit(|writer| {
            let sessions = Session::select_in_order(writer.db(), |_| true)?;
            let counts = sessions.iter().map(|session| writer.forget(session, &matches));
            let count = counts.sum::<Result<u64>>()?;
            if count > 0 {
                // Positions hold paths and project names, of deleted files too.
                sources::reset(writer.db())?;
            }
            Ok(count)
        })?;
        if count > 0 {
            self.store().compact()?;
        }
        Ok(count)
    }
}
