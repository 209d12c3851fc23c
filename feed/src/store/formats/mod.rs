//! The store's formats, and bringing a file to the current one.

mod causes;
mod format_1;
mod format_2;

use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use super::transaction::{self, Waiting};
use crate::error::{Error, Result};

/// "stfd", in the file's header.
const APPLICATION_ID: i32 = 0x7374_6664;
/// Twice the default, which halves the writes of an import and costs a single new step little.
pub(super) const PAGE_BYTES: u32 = 8_192;

/// Does a part of a migration, short enough for a process that is killed several times a second.
/// It gets `None` at first, and then what it last returned, until it returns `None`.
type Migration = fn(&Connection, Option<i64>) -> Result<Option<i64>>;

/// The first entry turns format 1 into format 2. A released entry is never edited.
const MIGRATIONS: &[Migration] = &[format_2::migrate];
const CURRENT: u32 = MIGRATIONS.len() as u32 + 1;

#[derive(Clone, Copy, PartialEq)]
struct Format {
    /// 0 for an empty file.
    version: u32,
    /// Whether the migration to `version` is still under way.
    is_migrating: bool,
}

const READY: Format = Format { version: CURRENT, is_migrating: false };

/// Brings a store to the current format. Nothing is written to a file that is not a known one.
/// Returns whether the store is new.
pub(super) fn prepare(db: &mut Connection, waiting: &Waiting) -> Result<bool> {
    let mut found = format(db)?;
    let is_new = found.version == 0;
    if is_new {
        // There is nothing to lose yet, and five waits for the disk to save.
        db.pragma_update(None, "synchronous", "OFF")?;
        db.pragma_update(None, "page_size", PAGE_BYTES)?;
        use_write_ahead_log(db)?;
        transaction::write(db, &Waiting::default(), |db| advance(db))?;
        db.pragma_update(None, "synchronous", "NORMAL")?;
        found = format(db)?;
    }
    while found != READY {
        transaction::write(db, waiting, |db| advance(db))?;
        found = format(db)?;
    }
    Ok(is_new)
}

fn advance(db: &Connection) -> Result<()> {
    // Another process may have gone on while this one waited for the lock.
    let (version, progress) = match format(db)? {
        READY => return Ok(()),
        Format { version: 0, .. } => {
            format_2::create(db)?;
            db.pragma_update(None, "application_id", APPLICATION_ID)?;
            return Ok(db.pragma_update(None, "user_version", CURRENT)?);
        }
        Format { version, is_migrating: true } => {
            (version, Some(db.query_row("SELECT progress FROM migration", [], |row| row.get(0))?))
        }
        Format { version, is_migrating: false } => {
            // The version rises first, so that an older stepfeed leaves a half-migrated store alone.
            db.pragma_update(None, "user_version", version + 1)?;
            db.execute_batch("CREATE TABLE migration AS SELECT 0 AS progress")?;
            (version + 1, None)
        }
    };
    let migration = version.checked_sub(2).and_then(|index| MIGRATIONS.get(index as usize));
    match migration.ok_or(Error::Damaged)?(db, progress)? {
        Some(progress) => db.execute("UPDATE migration SET progress = ?", [progress])?,
        None => db.execute("DROP TABLE migration", [])?,
    };
    Ok(())
}

fn format(db: &Connection) -> Result<Format> {
    let query =
        "SELECT application_id, user_version, (SELECT max(name = 'migration') FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let header: (i32, i32, Option<bool>) =
        db.prepare_cached(query)?.query_row([], |row| row.try_into())?;
    match header {
        (0, 0, None) => Ok(Format { version: 0, is_migrating: false }),
        (APPLICATION_ID, version @ 1.., is_migrating) => match version.cast_unsigned() {
            version @ ..=CURRENT => {
                Ok(Format { version, is_migrating: is_migrating == Some(true) })
            }
            newer => Err(Error::Newer(newer)),
        },
        _ => Err(Error::NotAStore),
    }
}

/// SQLite does not wait for its lock here, and processes that start together do collide.
fn use_write_ahead_log(db: &Connection) -> Result<()> {
    let started = Instant::now();
    loop {
        match db.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < transaction::READ_WAIT =>
            {
                std::thread::sleep(Duration::from_millis(2));
            }
            result => return Ok(result?),
        }
    }
}
