//! Why a whole file could not be read.

use std::io;
use std::path::PathBuf;

/// Why a source was refused. No variant quotes the text of a record.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system would not read it.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is a pipe, a socket or a device, and reading it might never end.
    #[error("not a regular file")]
    NotAFile,
    /// It is in no format that a reader knows.
    #[error("holds no records of a known agent")]
    UnknownFormat,
    /// It says where to look for calls, and cannot be used.
    #[error("{0}")]
    Place(String),
    /// It is not the JSON document that it should be, perhaps because it is being written.
    #[error("{0}; it will be read again on the next run")]
    Json(String),
    /// An agent's database could not be queried.
    #[cfg(feature = "sqlite")]
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    /// An agent's database was locked, or changed under every try, for several seconds.
    #[error("the database is busy; it will be read again on the next run")]
    Busy,
    /// A task of Zoo Code or a relative was refused.
    #[cfg(feature = "tasks")]
    #[error(transparent)]
    Zoo(#[from] stepfeed_zoo_adapter::Error),
}

impl ReadError {
    /// Whether [`skip_unknown_kinds`](crate::ReadOptions::skip_unknown_kinds) would get past it.
    pub fn is_unknown_kind(&self) -> bool {
        match self {
            #[cfg(feature = "tasks")]
            Self::Zoo(stepfeed_zoo_adapter::Error::UnknownKind { .. }) => true,
            _ => false,
        }
    }

    /// Whether the file is simply no longer there, which is no fault: agents delete their files.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == io::ErrorKind::NotFound)
    }
}

/// A file or folder that was not read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct Refused {
    /// Where it is.
    pub path: PathBuf,
    /// What is wrong with it.
    pub reason: ReadError,
}

/// A settings file or a listed folder that was of no use in finding stores.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnusablePlace {
    /// Where it is.
    pub path: PathBuf,
    /// What is wrong with it.
    pub reason: String,
    /// Whether calls may be missed because of it. A search then lists it as [`Refused`].
    pub may_hide_calls: bool,
}
