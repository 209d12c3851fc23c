//! A consistent view of a database that another program may open, write or close at any moment.
//!
//! An ordinary read-only connection creates the `-wal` and `-shm` files if they are missing, and
//! writes to the second. An agent's store is never changed, so SQLite's locks are used only while
//! the agent's own side files are there. Otherwise the read takes no lock and is checked
//! afterwards: if the files changed meanwhile, it may be torn, and is done again.

use std::fs::Metadata;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};

use crate::{ReadError, file};

/// Each page is a transaction of its own: a long one would keep the agent from checkpointing.
const PAGE_ROWS: usize = 2_048;
/// A torn page is tried again with fewer rows, down to this many, to fit between two writes.
const FEWEST_PAGE_ROWS: usize = 32;
const RETRY_PAUSE: Duration = Duration::from_millis(1);
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);
/// File times advance in steps of up to this. A second write within one step leaves them the same.
const FILE_CLOCK_TICK_MS: u64 = 10;

/// The database within one read transaction.
pub(crate) struct Snapshot<'a> {
    pub(super) connection: &'a Connection,
    pub(super) page_rows: usize,
    pub path: &'a Path,
}

pub(super) struct LiveDatabase<'a> {
    path: &'a Path,
    /// The connection of the last good read, and the files as they were before it was opened.
    open: Option<(Connection, Files)>,
    page_rows: usize,
}

impl<'a> LiveDatabase<'a> {
    pub(super) fn new(path: &'a Path) -> Self {
        Self { path, open: None, page_rows: PAGE_ROWS }
    }

    /// Runs `read` until it has seen one committed state of the database.
    pub(super) fn consistently<T>(
        &mut self,
        mut read: impl FnMut(&Snapshot) -> rusqlite::Result<T>,
    ) -> Result<T, ReadError> {
        let deadline = Instant::now() + GIVE_UP_AFTER;
        while Instant::now() < deadline {
            let (connection, before) = match self.open.take() {
                Some(open) => open,
                None => self.connect()?,
            };
            let outcome = connection.unchecked_transaction().and_then(|_transaction| {
                read(&Snapshot {
                    connection: &connection,
                    page_rows: self.page_rows,
                    path: self.path,
                })
            });
            let now = Files::of(self.path)?;
            match outcome {
                Ok(value) if !before.may_be_torn_by(&now) => {
                    self.open = Some((connection, before));
                    return Ok(value);
                }
                Ok(_) => self.page_rows = FEWEST_PAGE_ROWS.max(self.page_rows / 4),
                Err(error) if now == before && !is_passing(&error) => return Err(error.into()),
                Err(_) => {}
            }
            drop(connection);
            sleep(RETRY_PAUSE);
        }
        Err(ReadError::Busy)
    }

    fn connect(&self) -> Result<(Connection, Files), ReadError> {
        let files = Files::of(self.path)?;
        let parameters = match files.access {
            Access::Locked => "readonly_shm=1",
            Access::UnlockedWithWal if cfg!(windows) => "vfs=win32-none",
            Access::UnlockedWithWal => "vfs=unix-none",
            Access::Unlocked => "immutable=1",
        };
        if files.access != Access::Locked {
            // From then on, any write shows in the files' stamps.
            let age_ms = file::now_ms().abs_diff(files.modified_ms);
            sleep(Duration::from_millis(FILE_CLOCK_TICK_MS.saturating_sub(age_ms)));
        }

        let encoded = percent_encode(self.path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection =
            Connection::open_with_flags(format!("file:{encoded}?mode=ro&{parameters}"), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // The lock that SQLite would wait for is that of an agent that is removing its side files.
        connection.busy_timeout(Duration::ZERO)?;
        if files.access == Access::UnlockedWithWal {
            // In this mode SQLite keeps the WAL's index in memory, and needs no `-shm`.
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        Ok((connection, files))
    }
}

/// Whether an error only says that the agent is starting, committing or stopping.
fn is_passing(error: &rusqlite::Error) -> bool {
    use ErrorCode::{DatabaseBusy, FileLockingProtocolFailed};
    use ffi::{SQLITE_READONLY_CANTINIT, SQLITE_READONLY_CANTLOCK, SQLITE_READONLY_RECOVERY};
    error.sqlite_error().is_some_and(|error| {
        matches!(error.code, DatabaseBusy | FileLockingProtocolFailed)
            || [SQLITE_READONLY_CANTINIT, SQLITE_READONLY_CANTLOCK, SQLITE_READONLY_RECOVERY]
                .contains(&error.extended_code.get())
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// The agent's side files are there, so SQLite's locks keep a read consistent.
    Locked,
    /// There is a WAL without its index, as after a copy or a crash.
    UnlockedWithWal,
    /// All is in the main file, as it is while the agent is not running.
    Unlocked,
}

/// What the file system says about a database.
#[derive(PartialEq)]
struct Files {
    access: Access,
    main_stamp: u64,
    wal_stamp: Option<u64>,
    modified_ms: u64,
}

impl Files {
    fn of(path: &Path) -> Result<Self, ReadError> {
        // The main file comes first: a checkpoint that ends before the WAL is looked for then shows.
        let main = path.metadata()?;
        let [wal, index, journal] = ["-wal", "-shm", "-journal"].map(|suffix| {
            file::with_suffix(path, suffix).metadata().ok().filter(Metadata::is_file)
        });
        let access = match (&wal, index) {
            // SQLite would delete the WAL of an empty database.
            _ if main.len() == 0 => Access::Unlocked,
            (Some(_), Some(_)) => Access::Locked,
            (Some(wal), None) if wal.len() > 0 => Access::UnlockedWithWal,
            (None, _) if journal.is_some_and(|journal| journal.len() > 0) => Access::Locked,
            _ => Access::Unlocked,
        };
        Ok(Self {
            access,
            main_stamp: file::stamp(&main),
            wal_stamp: wal.as_ref().map(file::write_stamp),
            modified_ms: file::modified_ms(&main).max(wal.as_ref().map_or(0, file::modified_ms)),
        })
    }

    fn may_be_torn_by(&self, now: &Self) -> bool {
        match self.access {
            Access::Locked => false,
            Access::UnlockedWithWal => self != now,
            Access::Unlocked => self.main_stamp != now.main_stamp,
        }
    }
}
