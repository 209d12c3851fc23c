//! What every blob has around its content: a version before it, and a checksum after it, since
//! SQLite does not check a blob's bytes.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// The layout of blobs. A new optional member does not change it: see `members`.
const VERSION: u8 = 2;

/// A blob with no content yet.
pub(super) fn begin(room: usize) -> Vec<u8> {
    let mut blob = Vec::with_capacity(room + 9);
    blob.push(VERSION);
    blob
}

pub(super) fn end(mut blob: Vec<u8>) -> Vec<u8> {
    blob.extend_from_slice(&xxh3_64(&blob).to_le_bytes());
    blob
}

pub(super) fn of_bytes(content: &[u8]) -> Vec<u8> {
    let mut blob = begin(content.len());
    blob.extend_from_slice(content);
    end(blob)
}

pub(super) fn of_value(value: &impl Serialize, room: usize) -> Result<Vec<u8>> {
    Ok(end(postcard::to_extend(value, begin(room))?))
}

pub(super) fn without_checksum(blob: &[u8]) -> Result<&[u8]> {
    match blob.split_last_chunk() {
        Some((rest, checksum)) if xxh3_64(rest).to_le_bytes() == *checksum => Ok(rest),
        _ => Err(Error::Damaged),
    }
}

pub(super) fn bytes(blob: &[u8]) -> Result<&[u8]> {
    match without_checksum(blob)? {
        [VERSION, content @ ..] => Ok(content),
        [version, ..] if *version > VERSION => Err(Error::NewerCalls),
        _ => Err(Error::Damaged),
    }
}

pub(super) fn value<'a, T: Deserialize<'a>>(blob: &'a [u8]) -> Result<T> {
    Ok(postcard::from_bytes(bytes(blob)?)?)
}

/// A blob column, without a copy.
pub(super) fn column<'a>(row: &'a rusqlite::Row<'_>, index: usize) -> Result<&'a [u8]> {
    row.get_ref(index)?.as_blob().map_err(|_| Error::Damaged)
}
