//! `SHA256SUMS` files. Each pins every other file below its folder, in the format of `sha256sum`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{LoadError, files};

const SUMS_FILE: &str = "SHA256SUMS";

/// Checks every `SHA256SUMS` below `folder`, and returns how many there are.
///
/// # Errors
/// If a file has changed, is missing, or is not listed.
pub fn verify_sums(folder: &Path) -> Result<usize, LoadError> {
    let all = files::below(folder)?;
    let pinned_folders = files::folders_with(&all, SUMS_FILE);
    // Innermost first, so that the error names the nearest list.
    pinned_folders.iter().rev().try_for_each(|folder| verify(folder))?;
    Ok(pinned_folders.len())
}

/// Writes the `SHA256SUMS` of `folder`.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("README.md"), "Vectors")?;
/// stepfeed_conformance::write_sums(folder.path())?;
/// assert_eq!(stepfeed_conformance::verify_sums(folder.path())?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a file cannot be read, or the list cannot be written.
pub fn write_sums(folder: &Path) -> Result<(), LoadError> {
    let lines: String =
        digests(folder)?.iter().map(|(name, digest)| format!("{digest}  {name}\n")).collect();
    let path = folder.join(SUMS_FILE);
    fs::write(&path, lines).map_err(|error| LoadError::new(&path, error))
}

fn verify(folder: &Path) -> Result<(), LoadError> {
    let path = folder.join(SUMS_FILE);
    let fail = |problem| Err(LoadError::new(&path, problem));
    let mut unlisted = digests(folder)?;
    for (number, line) in (1..).zip(files::text(&path)?.lines()) {
        // `sha256sum` marks a name with `*` when it reads in binary mode.
        let Some((pinned, name)) = line.split_once("  ").or_else(|| line.split_once(" *")) else {
            if line.is_empty() {
                continue;
            }
            return fail(format!("line {number} is not a digest and a name"));
        };
        match unlisted.remove(name.trim_start_matches("./")) {
            Some(digest) if digest.eq_ignore_ascii_case(pinned) => {}
            Some(_) => return fail(format!("{name} has changed")),
            None => return fail(format!("{name} is missing")),
        }
    }
    unlisted.keys().next().map_or(Ok(()), |name| fail(format!("{name} is not listed")))
}

fn digests(folder: &Path) -> Result<BTreeMap<String, String>, LoadError> {
    let own = folder.join(SUMS_FILE);
    let digest = |path: &Path| {
        let digest = Sha256::digest(fs::read(path).map_err(|error| LoadError::new(path, error))?);
        Ok((
            files::relative(folder, path),
            digest.iter().map(|byte| format!("{byte:02x}")).collect(),
        ))
    };
    files::below(folder)?.iter().filter(|path| **path != own).map(|path| digest(path)).collect()
}
