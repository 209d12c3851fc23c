//! Moving a large commit from the WAL into the file, while its calls are already being read.

use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use rusqlite::Connection;

use super::database::lock;

/// A checkpoint mostly waits for the disk.
#[derive(Default)]
pub(super) struct BackgroundCheckpoint(Mutex<Option<JoinHandle<()>>>);

impl BackgroundCheckpoint {
    /// If it fails, SQLite's own checkpoint does the work later.
    pub(super) fn start(&self, db: Connection) {
        self.wait();
        let checkpoint = move || drop(db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)"));
        *lock(&self.0) = thread::Builder::new().spawn(checkpoint).ok();
    }

    pub(super) fn wait(&self) {
        if let Some(running) = lock(&self.0).take() {
            let _ = running.join();
        }
    }
}
