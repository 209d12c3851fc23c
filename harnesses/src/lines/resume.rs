//! Telling a file that has grown from one that was rewritten.

use std::fs::{File, Metadata};
use std::io;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::file;

const FINGERPRINT_BYTES: usize = 1_024;

/// The end of the last whole line that was read.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub offset: u64,
    pub lines: u64,
}

/// What a file was like when it had been read up to an offset.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    identity: u64,
    before_offset: u64,
    size: u64,
    stamp: u64,
}

impl Fingerprint {
    pub(super) fn take(file: &File, metadata: &Metadata, offset: u64) -> io::Result<Self> {
        let start = offset.saturating_sub(FINGERPRINT_BYTES as u64);
        let bytes = &mut [0; FINGERPRINT_BYTES][..(offset - start) as usize];
        let length = file::read_at(file, bytes, start)?;
        Ok(Self {
            identity: file::identity(file, metadata)?,
            before_offset: xxh3_64(&bytes[..length]),
            size: metadata.len(),
            stamp: file::stamp(metadata),
        })
    }

    /// Whether the file is as it was, or has only grown. A change without growth is a rewrite.
    pub(super) fn continues(&self, earlier: &Self) -> bool {
        (self.identity, self.before_offset) == (earlier.identity, earlier.before_offset)
            && (self.size > earlier.size || self.stamp == earlier.stamp)
    }
}
