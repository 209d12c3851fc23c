//! The third way in which agents save: rows in a SQLite database in WAL mode.

use std::path::Path;

use rusqlite::Connection;

use super::files::create_folder_of;
use crate::corpus::error::Error;
use crate::corpus::session::Session;

/// Lets `write` add each session's rows, oldest session first, in one transaction.
pub(super) fn fill(
    path: &Path,
    schema: &str,
    sessions: &[Session],
    write: impl Fn(&Connection, &Session) -> rusqlite::Result<()>,
) -> Result<(), Error> {
    create_folder_of(path)?;
    let mut database = Connection::open(path)?;
    database.pragma_update(None, "synchronous", "off")?;
    let transaction = database.transaction()?;
    transaction.execute_batch(schema)?;
    let mut oldest_first: Vec<_> = sessions.iter().collect();
    oldest_first.sort_by_key(|session| session.started_ms);
    oldest_first.into_iter().try_for_each(|session| write(&transaction, session))?;
    transaction.commit()?;
    // Only now, so that a new database is written once and not also to the log.
    Ok(database.pragma_update(None, "journal_mode", "wal")?)
}
