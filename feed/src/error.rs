//! What can go wrong.

use stepfeed_contract::{Refusal, RefusalCode};

/// Why an operation did not happen. The store is then as it was before, except that a long
/// scan keeps what it has committed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The contract refuses the request.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The store's content is not what was written.
    #[error("the store is damaged")]
    Damaged,
    /// The file is something else.
    #[error("the file is not a stepfeed store, or its start is damaged")]
    NotAStore,
    /// A later version has changed the store's format.
    #[error("the store has format {0}, which only a newer stepfeed can read")]
    Newer(u32),
    /// A later version has stored something in a call that this one would lose.
    #[error("the store has calls that only a newer stepfeed can read")]
    NewerCalls,
    /// Another process held the store for longer than [`Waiting`](crate::Waiting) allows.
    #[error("another process is using the store")]
    Busy,
    /// This many calls were forgotten, and no query finds them. But their bytes are still in the
    /// store's files, until a later scan or `forget` can erase them.
    #[error(
        "the calls are out of the history, but could not yet be erased from its files: {reason}"
    )]
    NotErased {
        /// How many calls were forgotten.
        count: u64,
        /// What is in the way.
        reason: Box<Error>,
    },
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
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
            QueryReturnedNoRows, Utf8Error,
        };
        use rusqlite::ErrorCode::{
            CannotOpen, DatabaseBusy, DatabaseCorrupt, NotADatabase, ReadOnly,
        };
        match (error.sqlite_error_code(), error) {
            (Some(NotADatabase), _) => Self::NotAStore,
            (Some(DatabaseBusy), _) => Self::Busy,
            (Some(CannotOpen | ReadOnly), _) => Self::NotWritable,
            (Some(DatabaseCorrupt), _)
            | (_, QueryReturnedNoRows | InvalidColumnType(..) | FromSqlConversionFailure(..))
            | (_, IntegralValueOutOfRange(..) | Utf8Error(..)) => Self::Damaged,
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

/// `None` for damage, so that the caller can go on without that part.
pub(crate) fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Damaged) => Ok(None),
        result => result.map(Some),
    }
}
