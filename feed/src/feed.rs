//! The handle that everything else hangs on.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::Connection;
use stepfeed_call::Call;
use stepfeed_contract::Cursor;

use crate::error::Result;
use crate::store::database::{Closing, Database, lock};
use crate::store::meta::Meta;
use crate::store::record::Origin;
use crate::store::sessions::SessionId;
use crate::store::transaction::Waiting;
use crate::subscriptions::Hub;
use crate::writer::Writer;

/// Most imports are over sooner, and so pay for one commit only.
const FIRST_COMMIT_AFTER: Duration = Duration::from_millis(500);

/// A store of calls, and the feed of their rows.
pub struct Feed {
    pub(crate) database: Arc<Database>,
    pub(crate) hub: Arc<Hub>,
    _closing: Closing,
    clock: Box<dyn Fn() -> u64 + Send + Sync>,
    pub(crate) first_commit_after: Duration,
    /// The newest cursor, as this handle's last commit left it.
    own_cursor: Mutex<Option<u64>>,
    /// The sessions in which reads have met damage, and have gone on without it.
    pub(crate) damaged_sessions: Mutex<BTreeSet<SessionId>>,
    /// What this handle's scans refused, or did not get to.
    pub(crate) unread_files: Mutex<BTreeSet<PathBuf>>,
}

impl Feed {
    /// Opens a store, and migrates one of an earlier format. A new one is created, with its folder,
    /// readable by its owner only.
    ///
    /// # Errors
    /// If the file is damaged, is no store or comes from a newer version. It is left untouched.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Waiting::default())
    }

    /// Opens a store, and says how to wait while another process writes to it.
    ///
    /// # Errors
    /// As [`Feed::open`].
    pub fn open_with(path: impl AsRef<Path>, waiting: Waiting) -> Result<Self> {
        Self::new(Database::open(path.as_ref(), waiting)?)
    }

    /// A store that lasts as long as the value.
    ///
    /// # Errors
    /// Only if the system has no memory to give.
    pub fn in_memory() -> Result<Self> {
        Self::new(Database::in_memory()?)
    }

    fn new(database: Database) -> Result<Self> {
        let meta = database.read(|db| Meta::load(db))?;
        let clock =
            || SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_millis() as u64);
        let database = Arc::new(database);
        let feed = Self {
            hub: Arc::new(Hub::new(database.clone(), meta.cursors())),
            own_cursor: Mutex::new(database.is_new.then_some(0)),
            _closing: Closing(database.clone()),
            database,
            clock: Box::new(clock),
            first_commit_after: FIRST_COMMIT_AFTER,
            damaged_sessions: Mutex::default(),
            unread_files: Mutex::default(),
        };
        // This last part of the migration needs the writer, which the others come before.
        if meta.has_opencode2 {
            feed.commit(|writer| writer.merge_opencode2())?;
        }
        Ok(feed)
    }

    /// Sets how soon a long scan first commits: after half a second by default, and from then on
    /// at growing intervals. A process that may be killed early wants less.
    #[must_use]
    pub fn with_first_commit_after(self, first_commit_after: Duration) -> Self {
        Self { first_commit_after, ..self }
    }

    /// Replaces the clock, which gives Unix milliseconds and decides what is in the 24-hour window.
    #[must_use]
    pub fn with_clock(self, clock: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// The store's file, or `None` if it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.database.path()
    }

    /// The time on the feed's clock.
    pub fn now_ms(&self) -> u64 {
        (self.clock)()
    }

    /// The newest cursor. It moves with every commit that adds, changes or deletes a row.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn through(&self) -> Result<Cursor> {
        let meta = self.snapshot(|db| Meta::load(db))?;
        Ok(meta.cursors().format(meta.last_cursor))
    }

    /// Adds calls that come from no file. One with a known harness and `step_ref` replaces that one.
    ///
    /// ```
    /// use stepfeed_feed::{Call, Feed};
    ///
    /// let feed = Feed::in_memory()?;
    /// feed.insert([Call { step_ref: "a".into(), ..Call::default() }])?;
    /// assert_eq!(feed.calls("", "")?.len(), 1);
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn insert(&self, calls: impl IntoIterator<Item = Call>) -> Result<()> {
        self.commit(|writer| {
            calls.into_iter().try_for_each(|call| writer.add_by_name(call, 0, Origin::Inserted))
        })
    }

    /// Runs `read` on one unchanging view of the store.
    pub(crate) fn snapshot<T>(&self, read: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.database.read(read)
    }

    /// Runs `write` as one transaction.
    pub(crate) fn commit<T>(&self, write: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let (result, own_cursor) = self.database.write(|db| {
            // A store in memory has no backups to be restored from.
            let is_own = |cursor| self.path().is_none() || *lock(&self.own_cursor) == Some(cursor);
            let mut writer = Writer::new(db, self.now_ms(), is_own)?;
            Ok((write(&mut writer)?, writer.finish()?))
        })?;
        *lock(&self.own_cursor) = own_cursor;
        self.hub.committed();
        Ok(result)
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Feed").field("path", &self.database.path()).finish_non_exhaustive()
    }
}
