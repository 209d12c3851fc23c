//! A call, with all that the store knows about it.

use stepfeed_call::Call;
use stepfeed_contract::{Judgement, Step, StepRow, StepSource};
use stepfeed_harnesses::{Likeness, Sighting};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::identity::{Basis, Identity, Revision};
use crate::cursor::Issuer;

/// A time in Unix milliseconds, and the order within it.
pub(crate) type Moment = (u64, u64);

/// A hash of a source's path.
pub(crate) type SourceId = i64;

/// Where a record came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Runner,
    Inserted,
    /// A chunk whose calls were whole, and whose keys were damaged.
    Recovered,
    /// Another store.
    Imported(Basis),
    /// A source, and the latest pass over it that showed the call.
    Source {
        id: SourceId,
        pass: u32,
    },
}

impl Origin {
    pub(crate) fn source(self) -> Option<SourceId> {
        match self {
            Self::Source { id, .. } => Some(id),
            Self::Runner | Self::Inserted | Self::Recovered | Self::Imported(_) => None,
        }
    }

    pub(crate) fn basis(self) -> Basis {
        match self {
            Self::Source { .. } | Self::Inserted => Basis::File,
            Self::Runner => Basis::Runner,
            Self::Recovered => Basis::Recovered,
            Self::Imported(basis) => basis,
        }
    }

    /// Whether the record only stands in until a source shows a call of its name.
    pub(crate) fn is_stand_in(self) -> bool {
        self.basis() != Basis::File
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    /// The best sighting so far. Its `step_ref` may have a suffix.
    pub sighting: Sighting,
    pub origin: Origin,
    /// Another source that has shown the call, and that is read again if a correction deletes it.
    pub also_in: Option<SourceId>,
    /// How many bytes were added to `step_ref`, because an earlier call has the same one.
    pub suffix_len: u32,
    /// The number of its row, or `None` until the row as it is now has been given one.
    pub cursor: Option<u64>,
    /// Whether its rows go to the feed. One that was old when first seen is history only.
    pub is_live: bool,
    pub judgement: Judgement,
    pub revision: Revision,
    /// How often its key was changed, because another call has it.
    pub key_moves: u32,
}

impl Record {
    pub(crate) fn new(sighting: Sighting, origin: Origin) -> Self {
        let judgement = Judgement::default();
        Self {
            sighting,
            origin,
            also_in: None,
            suffix_len: 0,
            cursor: None,
            is_live: false,
            judgement,
            revision: Revision::default(),
            key_moves: 0,
        }
    }

    /// Undoes [`Sighting::other_key`], whose result depends on which call a store saw first.
    pub(crate) fn readers_key(&self) -> u64 {
        let Sighting { key, likeness, .. } = self.sighting;
        let Likeness::Original(id) = likeness else { return key };
        (0..self.key_moves).fold(key, |key, _| (key ^ id).rotate_right(1))
    }

    pub(crate) fn identity(&self) -> Identity {
        let Sighting { likeness, rank, order, .. } = self.sighting;
        let (basis, revision) = (self.origin.basis(), self.revision);
        Identity { key: self.readers_key(), likeness, rank, order, basis, revision }
    }

    pub(crate) fn is_imported_file(&self) -> bool {
        self.origin == Origin::Imported(Basis::File)
    }

    /// Whether a sighting with its name and another key is this call, as another version of its
    /// reader sees it.
    pub(crate) fn is_twin_of(&self, other: &Sighting) -> bool {
        self.at_ms() == other.call.occurred_at_ms
            && self.call().labels.session == other.call.labels.session
            && !self.sighting.is_other_call_than(other)
    }

    pub(crate) fn call(&self) -> &Call {
        &self.sighting.call
    }

    pub(crate) fn at_ms(&self) -> u64 {
        self.call().occurred_at_ms
    }

    /// Its place in its session, as far as it decides its chunk.
    pub(crate) fn moment(&self) -> Moment {
        (self.at_ms(), self.sighting.order)
    }

    /// Its place in its session.
    pub(crate) fn place(&self) -> (Moment, &str) {
        (self.moment(), &self.call().step_ref)
    }

    /// The two hashes under which the lookup knows it.
    pub(crate) fn hashes(&self) -> [u64; 2] {
        [self.sighting.key, name_hash(self.call())]
    }

    /// Makes way for an earlier call that has the same `step_ref`.
    pub(crate) fn add_suffix(&mut self) {
        let suffix = match self.suffix_len {
            0 => format!(":{}", self.at_ms()),
            _ => format!(":{:x}", self.sighting.key),
        };
        self.suffix_len += suffix.len() as u32;
        self.sighting.call.step_ref.push_str(&suffix);
    }

    /// Its `step_ref` as its reader gave it.
    pub(crate) fn plain_ref(&self) -> &str {
        let step_ref = &self.call().step_ref;
        let length = step_ref.len().saturating_sub(self.suffix_len as usize);
        step_ref.get(..length).unwrap_or(step_ref)
    }

    /// The sighting as its reader gave it.
    pub(crate) fn without_suffix(&self) -> Sighting {
        let mut sighting = self.sighting.clone();
        sighting.call.step_ref.truncate(self.plain_ref().len());
        sighting
    }

    pub(crate) fn to_step(&self) -> Step {
        let source = if self.origin.basis() == Basis::Runner {
            StepSource::Runner
        } else {
            StepSource::File
        };
        Step { source, ..self.call().to_step() }
    }

    pub(crate) fn to_row(&self, cursors: &Issuer) -> StepRow {
        let cursor = cursors.format(self.cursor.unwrap_or(0));
        StepRow::new(cursor, self.to_step(), self.judgement.clone())
    }
}

/// A hash of a call's identity on the wire.
pub(crate) fn name_hash(call: &Call) -> u64 {
    pair_hash(&call.labels.harness, &call.step_ref)
}

pub(crate) fn pair_hash(harness: &str, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), !xxh3_64(harness.as_bytes()))
}
