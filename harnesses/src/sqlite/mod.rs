//! Reading an agent's SQLite database, which may be in use, from where the last read stopped.
//!
//! A reader says what to make of one page of rows. Here each page gets a consistent view of the
//! database, and its calls are handed on together with the state after it.

mod column;
mod live;
mod recent;
mod table;
mod unknown_tables;

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::column::{bytes, columns, count, text, time_ms, whole};
use self::live::LiveDatabase;
pub(crate) use self::live::Snapshot;
pub(crate) use self::recent::Recent;
pub(crate) use self::table::{Cursor, Lookup, Next, Table};
use crate::output::Output;
use crate::{ReadError, file};

/// A commit becomes visible a moment after its last write to the WAL, with no further sign.
const COMMIT_TAKES_MS: u64 = 2_000;

/// The part of reading a database that is particular to an agent.
///
/// The value is the reader's memory of the rows so far, and is saved with the position. It must
/// hold no prompt text.
pub(crate) trait PageReader: Clone + Serialize + DeserializeOwned {
    /// Reads the next page of rows. If the page turns out to be torn, all that it did is undone.
    fn read_page(&mut self, database: &Snapshot, out: &mut Output) -> rusqlite::Result<Next>;

    /// Each table whose rows are calls, with its first two columns and the cursor in it. If they
    /// have lost no row, a correction may delete the calls that it does not find again.
    fn cursors(&self) -> Vec<(&'static str, &'static [&'static str], Cursor)>;
}

/// Reads the rows of `path` that are new. `fresh` is the reader as it is before the first row.
pub(crate) fn read<R: PageReader>(
    path: &Path,
    fresh: R,
    out: &mut Output,
) -> Result<(), ReadError> {
    let now_ms = file::now_ms();
    let mut database = LiveDatabase::new(path);
    let mut reader = match out.saved::<(Vec<Cursor>, R)>() {
        Some((_, reader)) => reader,
        None => {
            if let Some(cursors) = out.saved_by_any_version::<Vec<Cursor>>() {
                out.still_has_all_records(
                    database.consistently(|it| has_all_rows(it, &fresh, &cursors))?,
                );
            }
            out.start_over();
            fresh.clone()
        }
    };
    loop {
        let before = out.position().clone();
        let next;
        (reader, next) = database.consistently(|snapshot| {
            out.roll_back(&before);
            let mut reader = reader.clone();
            reader.read_page(snapshot, out).map(|next| (reader, next))
        })?;
        if next == Next::StartOver {
            out.still_has_all_records(false);
            out.start_over();
            reader = fresh.clone();
        }
        let cursors: Vec<_> = reader.cursors().into_iter().map(|(.., cursor)| cursor).collect();
        out.save(&(cursors, &reader));
        if next == Next::End {
            break;
        }
        out.flush();
    }

    if let Ok(wal) = wal(path).metadata() {
        let age_ms = now_ms.abs_diff(file::modified_ms(&wal));
        if age_ms < COMMIT_TAKES_MS {
            out.revisit_at(now_ms + age_ms.max(10));
        }
    }
    Ok(())
}

fn has_all_rows(
    database: &Snapshot,
    reader: &impl PageReader,
    saved: &[Cursor],
) -> rusqlite::Result<bool> {
    let tables = reader.cursors();
    let mut has_all = !saved.is_empty() && saved.len() == tables.len();
    for ((name, columns, _), cursor) in tables.into_iter().zip(saved) {
        has_all &= match database.table(name, columns)? {
            Some(table) => table.has_all_rows_up_to(cursor)?,
            None => *cursor == Cursor::default(),
        };
    }
    Ok(has_all)
}

/// A database's write-ahead log, which has its latest changes.
pub(crate) fn wal(database: &Path) -> PathBuf {
    file::with_suffix(database, "-wal")
}

/// Whether a file that begins with `head` is a database with all these tables.
pub(crate) fn has_tables(path: &Path, head: &[u8], tables: &[&'static str]) -> bool {
    let has_all = |database: &Snapshot| {
        tables.iter().try_fold(true, |all, name| Ok(all && database.table(name, &[])?.is_some()))
    };
    head.starts_with(file::SQLITE_MAGIC)
        && LiveDatabase::new(path).consistently(has_all).unwrap_or(false)
}
