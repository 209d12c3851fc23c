//! Small values that a program keeps with the history, such as the time of its last full scan.

use rusqlite::OptionalExtension;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::feed::Feed;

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
        self.snapshot(|db| {
            let mut statement = db.prepare_cached("SELECT value FROM notes WHERE id = ?")?;
            Ok(statement.query_row([id(name)], |row| row.get(0)).optional()?)
        })
    }

    /// Notes a value. Only a hash of the name is kept, but the value is kept as it is and outlives
    /// [`Feed::forget`], so it should name no project or session.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn set_note(&self, name: &str, value: &[u8]) -> Result<()> {
        self.database.write(|db| {
            db.prepare_cached("REPLACE INTO notes VALUES (?, ?)")?.execute((id(name), value))?;
            Ok(())
        })
    }
}

fn id(name: &str) -> i64 {
    xxh3_64(name.as_bytes()).cast_signed()
}
