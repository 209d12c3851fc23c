//! What tells, in any store, which records are one call and which of them counts.

use stepfeed_harnesses::{Likeness, Rank};

/// All that a call must carry to another store, so that it counts once there.
///
/// Of the records of one call, the one with the most corrections counts. Among those it is the one
/// with the best rank, and among those the one that was revised last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The key that its reader gave it.
    pub key: u64,
    /// How it relates to other records with its key.
    pub likeness: Likeness,
    /// How likely it is to be the original.
    pub rank: Rank,
    /// Its place among its session's calls of one millisecond.
    pub order: u64,
    /// What it was made from.
    pub basis: Basis,
    /// How often and when it has changed.
    pub revision: Revision,
}

/// What a record was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    /// An agent's own record.
    #[default]
    File,
    /// A runner's announcement. It gives way to an agent's record with its `step_ref`.
    Runner,
    /// What was left of a damaged store. It gives way likewise.
    Recovered,
}

/// How a record stands to its older selves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    /// How often it has changed in a way that would otherwise lose against its older self: it was
    /// deleted, came back, got a worse rank or, being streamed, a smaller output.
    pub corrections: u32,
    /// When a store first saw it as it is now, in Unix milliseconds.
    pub at_ms: u64,
}

impl Revision {
    /// The next one. It is later even if the clock was set back.
    #[must_use]
    pub fn next(self, now_ms: u64) -> Self {
        Self { at_ms: now_ms.max(self.at_ms.saturating_add(1)), ..self }
    }

    pub(crate) fn corrected(self) -> Self {
        Self { corrections: self.corrections.saturating_add(1), ..self }
    }
}

/// Says that no call has a key: a correction deleted it, or gave it another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deletion {
    /// The key that the call had.
    pub key: u64,
    /// Its likeness, which tells it from another original with that key.
    pub likeness: Likeness,
    /// It holds against records with no more corrections than this.
    pub revision: Revision,
}

impl Deletion {
    pub(crate) fn is_of(&self, key: u64, likeness: Likeness) -> bool {
        self.key == key
            && !matches!(
                (self.likeness, likeness),
                (Likeness::Original(left), Likeness::Original(right)) if left != right
            )
    }
}
