//! How far a source has been read, and by which pass over it.

use serde::{Deserialize, Serialize};

/// How far a source has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The source's [`stamp`](crate::Source::stamp), once it has been read to its end.
    pub stamp: Option<u64>,
    /// When to read the source again even if it has not changed, in Unix milliseconds.
    /// 0 stands for whenever the next scan is.
    pub revisit_at_ms: Option<u64>,
    /// The [version](crate::Source::reader_version) of the reader that got here. With any other,
    /// the source is read from its start, as a correction. No reader has version 0.
    pub reader_version: u32,
    /// The current pass over the source.
    pub pass: Pass,
    /// How many records have been skipped.
    pub skipped: u64,
    /// The first few of them.
    pub first_skipped: Vec<SkippedRecord>,
    /// The reader's own notes. They hold ids and counts, and no prompt text.
    pub state: Vec<u8>,
}

/// One reading of a source from its start, with all the later ones that went on from there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pass {
    /// Rises whenever the source is read from its start.
    pub number: u32,
    /// Why the pass began.
    pub reason: PassReason,
}

/// Why a source was read from its start, which says what it means if a known call does not come again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PassReason {
    /// The source is new or was rewritten. A missing call was cut from it, and is still history.
    #[default]
    NewContent,
    /// The reader changed, or a correction was asked for, so this pass outranks earlier ones. The
    /// source may have lost records too, so a missing call is still history.
    Correction,
    /// As `Correction`, and the source still has every record of the previous pass. A missing call
    /// was a mistake of the earlier reader.
    CorrectionOfSameContent,
}

/// A record that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkippedRecord {
    /// Its place in the source, such as `line 12`.
    pub place: String,
    /// What is wrong with it.
    pub reason: String,
}
