//! Telling a file that has grown from one that was rewritten.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::file;

const FINGERPRINT_BYTES: u64 = 1_024;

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
    /// Leaves the file's own position as it was.
    pub(super) fn take(mut file: &File, metadata: &Metadata, offset: u64) -> io::Result<Self> {
        let resume_at = file.stream_position()?;
        let start = offset.saturating_sub(FINGERPRINT_BYTES);
        let mut bytes = Vec::with_capacity(FINGERPRINT_BYTES as usize + 1);
        file.seek(SeekFrom::Start(start))?;
        file.take(offset - start).read_to_end(&mut bytes)?;
        file.seek(SeekFrom::Start(resume_at))?;
        Ok(Self {
            identity: file::identity(metadata),
            before_offset: xxh3_64(&bytes),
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
