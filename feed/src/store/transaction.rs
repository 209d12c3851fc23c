//! Transactions, and waiting for another process's.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;

use crate::error::{Error, Result};

/// A shorter wait is not worth a word.
const SILENT_WAIT: Duration = Duration::from_secs(1);
/// With a WAL, reading waits only while another process recovers the store or closes it.
pub(super) const READ_WAIT: Duration = Duration::from_secs(30);

/// What to do while another process writes to the store. Reading does not wait for that.
///
/// ```
/// use std::time::Duration;
/// use stepfeed_feed::{Feed, Waiting};
///
/// # let folder = tempfile::tempdir()?;
/// let waiting = Waiting::at_most(Duration::from_secs(5)).with_notice(|| eprintln!("waiting"));
/// let feed = Feed::open_with(folder.path().join("store.db"), waiting)?;
/// # Ok::<(), stepfeed_feed::Error>(())
/// ```
pub struct Waiting {
    pub(super) limit: Duration,
    notice: Arc<dyn Fn() + Send + Sync>,
}

/// Ten minutes, since another process may be in the middle of a long import.
impl Default for Waiting {
    fn default() -> Self {
        Self::at_most(Duration::from_secs(600))
    }
}

impl Waiting {
    /// After this long, or a day at most, a write fails with [`Error::Busy`].
    pub fn at_most(limit: Duration) -> Self {
        Self { limit: limit.min(Duration::from_secs(86_400)), notice: Arc::new(|| ()) }
    }

    /// Calls `notice` when a write has waited for a second, and goes on waiting.
    #[must_use]
    pub fn with_notice(self, notice: impl Fn() + Send + Sync + 'static) -> Self {
        Self { notice: Arc::new(notice), ..self }
    }

    pub(super) fn shortened(&self, limit: Duration) -> Self {
        Self { limit: self.limit.min(limit), notice: Arc::clone(&self.notice) }
    }

    /// Runs something that needs the write lock.
    pub(crate) fn run<T>(&self, db: &Connection, attempt: impl Fn() -> Result<T>) -> Result<T> {
        db.busy_timeout(self.limit.min(SILENT_WAIT))?;
        let mut outcome = attempt();
        if matches!(outcome, Err(Error::Busy)) && self.limit > SILENT_WAIT {
            (self.notice)();
            db.busy_timeout(self.limit - SILENT_WAIT)?;
            outcome = attempt();
        }
        db.busy_timeout(READ_WAIT)?;
        outcome
    }

    pub(crate) fn begin(&self, db: &Connection) -> Result<()> {
        self.run(db, || Ok(db.execute_batch("BEGIN IMMEDIATE")?))
    }
}

impl fmt::Debug for Waiting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Waiting").field("limit", &self.limit).finish_non_exhaustive()
    }
}

pub(super) fn read<T>(
    db: &mut Connection,
    work: impl FnOnce(&mut Connection) -> Result<T>,
) -> Result<T> {
    db.prepare_cached("BEGIN")?.execute([])?;
    // Rolling back ends a read too, and unlike a commit does not fail after a damaged page.
    let open = RollBack(db);
    work(open.0)
}

pub(super) fn write<T>(
    db: &mut Connection,
    waiting: &Waiting,
    work: impl FnOnce(&mut Connection) -> Result<T>,
) -> Result<T> {
    waiting.begin(db)?;
    let open = RollBack(db);
    let result = work(open.0)?;
    open.0.execute_batch("COMMIT")?;
    Ok(result)
}

/// Unlike a `rusqlite::Transaction`, this lends out a connection that other threads can use.
struct RollBack<'a>(&'a mut Connection);

impl Drop for RollBack<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            // If even this fails, closing the connection rolls back.
            let _ = self.0.prepare_cached("ROLLBACK").and_then(|mut it| it.execute([]));
        }
    }
}
