//! The connections to the store's file.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::checkpoint::BackgroundCheckpoint;
use super::transaction::{self, READ_WAIT, Waiting};
use super::{formats, salvage};
use crate::error::{Error, Result};

/// The size from which a commit moves the WAL into the file, and to which it is then cut back.
const WAL_BYTES_KEPT: u32 = 16 << 20;

pub(crate) struct Database {
    /// `None` for a store in memory, whose one connection is all there is.
    path: Option<PathBuf>,
    checkpoint: BackgroundCheckpoint,
    idle: Mutex<Vec<Connection>>,
    /// Shared by those who have taken a connection.
    in_use: RwLock<()>,
    /// Queues this process's writers, which SQLite would have poll for its lock.
    writing: Mutex<()>,
    pub waiting: Waiting,
    /// Whether this process created the store.
    pub is_new: bool,
}

/// Closes the connections when it is dropped, which leaves the whole store in its one file. Another
/// thread may still hold the database for a moment, and the process may end before that thread does.
pub(crate) struct Closing(pub Arc<Database>);

impl Drop for Closing {
    fn drop(&mut self) {
        if self.0.path.is_some() {
            self.0.checkpoint.wait();
            let _alone = self.0.in_use.write();
            lock(&self.0.idle).clear();
        }
    }
}

impl Database {
    pub(crate) fn open(path: &Path, waiting: Waiting) -> Result<Self> {
        // An absolute path is never one of SQLite's special names.
        let path = std::path::absolute(path)?;
        create_private(&path)?;
        Self::new(connect(&path)?, Some(path), waiting)
    }

    pub(crate) fn in_memory() -> Result<Self> {
        let db = Connection::open_in_memory()?;
        configure(&db)?;
        Self::new(db, None, Waiting::default())
    }

    fn new(mut db: Connection, path: Option<PathBuf>, waiting: Waiting) -> Result<Self> {
        let is_new = formats::prepare(&mut db, &waiting)?;
        Ok(Self {
            path,
            checkpoint: BackgroundCheckpoint::default(),
            idle: Mutex::new(vec![db]),
            in_use: RwLock::default(),
            writing: Mutex::default(),
            waiting,
            is_new,
        })
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.connection(|db| transaction::read(db, read))
    }

    pub(crate) fn write<T>(&self, write: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let _turn = lock(&self.writing);
        self.connection(|db| transaction::write(db, &self.waiting, write))
    }

    /// After a large commit, this saves most of the wait when the store is closed.
    pub(crate) fn checkpoint_in_background(&self) {
        if let Some(Ok(db)) = self.path().map(connect) {
            self.checkpoint.start(db);
        }
    }

    /// Rewrites every page, so that none holds what was deleted. The old ones stay until the WAL
    /// has been emptied.
    pub(crate) fn vacuum(&self) -> Result<()> {
        let _turn = lock(&self.writing);
        self.connection(|db| self.waiting.run(db, || Ok(db.execute_batch("VACUUM")?)))
    }

    /// Moves the WAL into the file and empties it. That fails while a reader is in the way.
    pub(crate) fn empty_wal(&self, limit: Duration) -> Result<()> {
        let _turn = lock(&self.writing);
        self.checkpoint.wait();
        self.connection(|db| {
            let checkpoint = || db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |it| it.get(0));
            let waiting = self.waiting.shortened(limit);
            waiting.run(db, || if checkpoint()? { Err(Error::Busy) } else { Ok(()) })
        })
    }

    /// Replaces the file's content with all of its rows that can still be read.
    pub(crate) fn salvage(&self) -> Result<()> {
        let _turn = lock(&self.writing);
        self.checkpoint.wait();
        self.connection(|db| salvage::rebuild(db, &self.waiting))
    }

    fn connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let _using = self.in_use.read();
        let mut idle = lock(&self.idle);
        let Some(path) = &self.path else {
            return work(idle.first_mut().ok_or(Error::Damaged)?);
        };
        let spare = idle.pop();
        drop(idle);
        let mut db = spare.map_or_else(|| connect(path), Ok)?;
        let result = work(&mut db);
        lock(&self.idle).push(db);
        result
    }
}

/// A file that SQLite keeps beside the store, such as `-wal`.
pub(crate) fn side_file(store: &Path, suffix: &str) -> PathBuf {
    let mut path = store.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(path, flags)?;
    configure(&db)?;
    Ok(db)
}

fn configure(db: &Connection) -> Result<()> {
    db.set_prepared_statement_cache_capacity(64);
    db.busy_timeout(READ_WAIT)?;
    // With a WAL, a power cut can then lose the last commits but never the store.
    db.pragma_update(None, "synchronous", "NORMAL")?;
    db.pragma_update(None, "wal_autocheckpoint", WAL_BYTES_KEPT / formats::PAGE_BYTES)?;
    Ok(db.pragma_update(None, "journal_size_limit", WAL_BYTES_KEPT)?)
}

/// SQLite gives its side files the permissions of the main one.
fn create_private(path: &Path) -> io::Result<()> {
    // Opening a file that exists and closing it would drop this process's locks on it.
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("not a regular file")),
        // An empty file, as `touch` leaves, is about to become a store.
        #[cfg(unix)]
        Ok(metadata) if metadata.len() == 0 => {
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
            return std::fs::set_permissions(path, private);
        }
        Ok(_) => return Ok(()),
        Err(_) => {}
    }
    let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
    // On Windows both inherit the access list of the user's profile.
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    path.parent().map_or(Ok(()), |parent| folder.recursive(true).create(parent))?;
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
