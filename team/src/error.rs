//! What can go wrong.

use crate::version::VERSION;

/// Why an export or an import stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] stepfeed_feed::Error),
    /// The input could not be read, or the output not written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A record is of a later version, which may mean something else by its members.
    #[error("the records have version {0}, and this stepfeed reads only {VERSION}; upgrade it")]
    Newer(u64),
}

/// Why one record was left out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadRecord {
    /// It is no record at all.
    #[error("it is neither a JSON object nor a row below an export's CSV header")]
    NoRecord,
    /// It is no JSON, or a member has the wrong type. This is the column of the fault.
    #[error("the JSON is broken, or a value has the wrong type, at column {0}")]
    Json(usize),
    /// It has another number of cells than the header.
    #[error("it has {found} cells, and the header has {expected}")]
    Cells {
        /// The row's.
        found: usize,
        /// The header's.
        expected: usize,
    },
    /// It is not UTF-8.
    #[error("it is not UTF-8 text; unpack a compressed file first")]
    NotText,
    /// It is longer than any record can be.
    #[error("it is longer than 1 MB")]
    TooLong,
    /// It has no version, as other JSON has none.
    #[error("it has no `version`, so it is no record of an export")]
    NoVersion,
    /// A time has lost its last digits.
    #[error("a spreadsheet has rounded its time; import the file as it was exported")]
    Rounded,
    /// A count is above what any model takes.
    #[error("a token count is absurdly large")]
    Tokens,
    /// A member that it needs is absent.
    #[error("it has no `{0}`")]
    Missing(&'static str),
    /// A member has a value that it cannot have.
    #[error("its `{0}` is not valid")]
    Invalid(&'static str),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
