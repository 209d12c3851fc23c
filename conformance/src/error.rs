//! Why a folder of vectors cannot be used.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file that is unreadable, ill-formed, or not what its index or its checksum says.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct LoadError {
    path: PathBuf,
    problem: String,
}

impl LoadError {
    pub(crate) fn new(path: &Path, problem: impl Display) -> Self {
        Self { path: path.to_owned(), problem: problem.to_string() }
    }
}
