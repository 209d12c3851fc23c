//! What can go wrong.

use stepfeed_contract::{Refusal, RefusalCode};

/// Why an operation did not happen. The store is then as it was before.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The contract refuses the request.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The store's content is not what was written.
    #[error("the store is damaged; restore it from a backup, or move it aside to start a new one")]
    Damaged,
    /// The file is something else.
    #[error("the file is not a stepfeed store, or its start is damaged")]
    NotAStore,
    /// A later version has changed the store's format.
    #[error("the store has format {0}, which only a newer stepfeed can read")]
    Newer(u32),
    /// The store needs its side files even to be read.
    #[error("the store and its folder must be readable and writable")]
    NotWritable,
    /// The store's file or folder could not be made.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// SQLite failed, as it does when the disk is full.
    #[error("{0}")]
    Database(rusqlite::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, QueryReturnedNoRows};
        use rusqlite::ErrorCode::{CannotOpen, DatabaseCorrupt, NotADatabase, ReadOnly};
        match (error.sqlite_error_code(), error) {
            (Some(NotADatabase), _) => Self::NotAStore,
            (Some(CannotOpen | ReadOnly), _) => Self::NotWritable,
            (Some(DatabaseCorrupt), _)
            | (_, QueryReturnedNoRows | InvalidColumnType(..) | FromSqlConversionFailure(..)) => {
                Self::Damaged
            }
            (_, error) => Self::Database(error),
        }
    }
}

impl From<postcard::Error> for Error {
    fn from(_: postcard::Error) -> Self {
        Self::Damaged
    }
}

/// A failure of the store has no code in the contract, and is sent as `internal`.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal,
            _ => Self::new(RefusalCode::from("internal"), error.to_string()),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
