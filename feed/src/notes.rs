//! Small values that a program keeps with the history, such as the time of its last full scan.

use crate::error::Result;
use crate::feed::Feed;
use crate::store::notes;

impl Feed {
    /// The value last noted under a name.
    ///
    /// ```
    /// let feed = stepfeed_feed::Feed::in_memory()?;
    /// feed.set_note("my-app/version", b"3")?;
    /// assert_eq!(feed.note("my-app/version")?.as_deref(), Some(&b"3"[..]));
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn note(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.snapshot(|db| notes::load(db, name))
    }

    /// Notes a value. Only a hash of the name is kept, but the value is kept as it is and outlives
    /// [`Feed::forget`], so it should name no project or session.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn set_note(&self, name: &str, value: &[u8]) -> Result<()> {
        self.set_notes([(name, value)])
    }

    /// Notes several values in one transaction.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn set_notes<'a>(
        &self,
        values: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<()> {
        let mut values = values.into_iter();
        self.database.write(|db| values.try_for_each(|(name, value)| notes::save(db, name, value)))
    }
}
