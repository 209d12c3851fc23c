//! Listing and reading the files of a folder.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::LoadError;

/// Every file below `folder`, sorted. Hidden files and folders are left out.
pub(crate) fn below(folder: &Path) -> Result<Vec<PathBuf>, LoadError> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    }) {
        let entry = entry.map_err(|error| LoadError::new(folder, error))?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// The folders of the files that have this name.
pub(crate) fn folders_with<'a>(files: &'a [PathBuf], name: &str) -> Vec<&'a Path> {
    files.iter().filter(|file| file.ends_with(name)).filter_map(|file| file.parent()).collect()
}

/// `path` as seen from `folder`, with `/` on every system.
pub(crate) fn relative(folder: &Path, path: &Path) -> String {
    let parts = path.strip_prefix(folder).unwrap_or(path).iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub(crate) fn text(path: &Path) -> Result<String, LoadError> {
    fs::read_to_string(path).map_err(|error| LoadError::new(path, error))
}

pub(crate) fn json<T: DeserializeOwned>(path: &Path) -> Result<T, LoadError> {
    serde_json::from_str(text(path)?.trim_start_matches('\u{feff}'))
        .map_err(|error| LoadError::new(path, error))
}
