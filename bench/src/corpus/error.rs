//! Why generating a corpus fails.

use std::io;
use std::path::PathBuf;

/// Why a corpus could not be written or read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The [`Spec`](super::Spec) is out of range.
    #[error("{0}")]
    Spec(&'static str),
    /// The folder already holds something, and might be somebody's real home.
    #[error("{} is not empty", .0.display())]
    NotEmpty(PathBuf),
    /// The folder has no readable `truth.json`.
    #[error("{} is not a generated corpus: cannot read its truth.json", .0.display())]
    NotACorpus(PathBuf, #[source] io::Error),
    /// A file could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// An agent's database could not be written.
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
}
