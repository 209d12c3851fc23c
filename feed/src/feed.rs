//! The handle that everything else hangs on.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::Connection;
use stepfeed_contract::Cursor;
use stepfeed_harnesses::{Call, Sighting};

use crate::cursor::Issuer;
use crate::error::Result;
use crate::store::{Meta, Origin, Store, name_hash};
use crate::subscriptions::Hub;
use crate::writer::Writer;

/// A store of calls, and the feed of their rows.
pub struct Feed {
    store: Arc<Store>,
    pub(crate) hub: Arc<Hub>,
    pub(crate) cursors: Issuer,
    clock: Box<dyn Fn() -> u64 + Send + Sync>,
}

impl Feed {
    /// Opens a store. A new one is created, with its folder, readable by its owner only.
    ///
    /// # Errors
    /// If the file is damaged, is no store or comes from a newer version. It is left untouched.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Store::open(path.as_ref())?)
    }

    /// A store that lasts as long as the value.
    ///
    /// # Errors
    /// Only if the system has no memory to give.
    pub fn in_memory() -> Result<Self> {
        Self::new(Store::in_memory()?)
    }

    fn new(store: Store) -> Result<Self> {
        let cursors = Issuer::new(store.read(|db| Meta::load(db))?.store_id);
        let clock =
            || SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_millis() as u64);
        let store = Arc::new(store);
        let hub = Arc::new(Hub::new(store.clone(), cursors.clone()));
        Ok(Self { store, hub, cursors, clock: Box::new(clock) })
    }

    /// Replaces the clock, which gives Unix milliseconds and decides what is in the 24-hour window.
    #[must_use]
    pub fn with_clock(self, clock: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// The store's file, or `None` if it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.store.path()
    }

    /// The time on the feed's clock.
    pub fn now_ms(&self) -> u64 {
        (self.clock)()
    }

    /// The newest cursor. It moves with every commit that adds or changes a row.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn through(&self) -> Result<Cursor> {
        Ok(self.cursors.format(self.snapshot(|db| Meta::load(db))?.last_cursor))
    }

    /// Adds calls that come from no file. One with a known harness and `step_ref` replaces that one.
    ///
    /// ```
    /// use stepfeed_feed::Feed;
    /// use stepfeed_harnesses::Call;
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
            calls.into_iter().try_for_each(|call| {
                let sighting = Sighting { key: name_hash(&call), call, ..Sighting::default() };
                writer.add(sighting, Origin::Inserted)
            })
        })
    }

    /// Runs `read` on one unchanging view of the store.
    pub(crate) fn snapshot<T>(&self, read: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.store.read(read)
    }

    /// Runs `write` as one transaction.
    pub(crate) fn commit<T>(&self, write: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let result = self.store.write(|db| {
            let mut writer = Writer::new(db, self.now_ms())?;
            let result = write(&mut writer)?;
            writer.finish()?;
            Ok(result)
        })?;
        self.hub.committed();
        Ok(result)
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Feed").field("path", &self.store.path()).finish_non_exhaustive()
    }
}
