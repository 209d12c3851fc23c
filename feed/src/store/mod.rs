//! The SQLite file: its connections, and one module for each kind of thing in it.
//!
//! A row for each call would cost more to write than the call costs to parse. So calls are packed
//! into *chunks*, each a stretch of one session, and a compact lookup says which chunk has a key.

pub(crate) mod chunks;
mod codec;
mod lookup;
mod record;
mod schema;
pub(crate) mod sessions;
pub(crate) mod sources;
pub(crate) mod window;

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, OpenFlags};

pub(crate) use self::lookup::Lookup;
pub(crate) use self::record::{Origin, Record, name_hash};
pub(crate) use self::schema::Meta;
use crate::error::Result;

pub(crate) struct Store {
    /// `None` for a store in memory, whose one connection is all there is.
    path: Option<PathBuf>,
    idle: Mutex<Vec<Connection>>,
    /// Queues this process's writers, which SQLite would have poll for its lock.
    writing: Mutex<()>,
}

impl Store {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // An absolute path is never one of SQLite's special names.
        let path = std::path::absolute(path)?;
        create_private(&path)?;
        Self::new(connect(&path)?, Some(path))
    }

    pub(crate) fn in_memory() -> Result<Self> {
        Self::new(Connection::open_in_memory()?, None)
    }

    fn new(mut db: Connection, path: Option<PathBuf>) -> Result<Self> {
        schema::prepare(&mut db)?;
        Ok(Self { path, idle: Mutex::new(vec![db]), writing: Mutex::default() })
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.connection(|db| transaction(db, "BEGIN", read))
    }

    pub(crate) fn write<T>(&self, write: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let _turn = lock(&self.writing);
        self.connection(|db| transaction(db, "BEGIN IMMEDIATE", write))
    }

    /// Rewrites the file, so that what was deleted is in none of its pages, nor in its log.
    pub(crate) fn compact(&self) -> Result<()> {
        let _turn = lock(&self.writing);
        self.connection(|db| Ok(db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?))
    }

    fn connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut idle = lock(&self.idle);
        let Some(path) = &self.path else {
            return work(idle.first_mut().ok_or(crate::Error::Damaged)?);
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

/// Unlike a `rusqlite::Transaction`, this lends out a connection that other threads can use.
fn transaction<T>(
    db: &mut Connection,
    begin: &str,
    work: impl FnOnce(&mut Connection) -> Result<T>,
) -> Result<T> {
    struct RollBack<'a>(&'a mut Connection);

    impl Drop for RollBack<'_> {
        fn drop(&mut self) {
            if !self.0.is_autocommit() {
                // If even this fails, closing the connection rolls back.
                let _ = self.0.execute_batch("ROLLBACK");
            }
        }
    }

    db.execute_batch(begin)?;
    let open = RollBack(db);
    let result = work(open.0)?;
    open.0.execute_batch("COMMIT")?;
    Ok(result)
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(path, flags)?;
    db.set_prepared_statement_cache_capacity(32);
    // Another process may be in the middle of a long import.
    db.busy_timeout(schema::PATIENCE)?;
    // With a write-ahead log, a power cut can then lose the last commits but never the store.
    db.pragma_update(None, "synchronous", "NORMAL")?;
    Ok(db)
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
