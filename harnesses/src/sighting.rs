//! The one mechanism for copies: every sighting of a call has its key, and a rank.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Call;

/// A call as one record of one file shows it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// The same for every copy of the call, in whatever file.
    pub key: u64,
    /// Another key under which this very call may be known: the one that an earlier version of the
    /// reader gave it, or that of a provisional record. What is known under it makes way.
    pub replaces: Option<u64>,
    /// Decides which copy is kept.
    pub rank: Rank,
    /// How this copy relates to others with its key.
    pub likeness: Likeness,
    /// The record's place in its file, which orders the calls of one millisecond.
    pub order: u64,
    /// What the record says.
    pub call: Call,
}

/// How likely a sighting is to be the original. The members are compared in their order, and the
/// lowest wins. A reader leaves at 0 those that its agent's records do not show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// How strongly the record is marked as a copy.
    pub copy: u8,
    /// When the record was written, where a copy gets a new time.
    pub written_ms: u64,
    /// When its session began. A fork is younger than its original.
    pub session_started_ms: u64,
    /// How many facts the record lacks that another may have.
    pub missing_facts: u8,
    /// How often the record was passed on: by a fork, a migration, or a parent that wraps it.
    pub hops: u32,
    /// Its line, where a file repeats records and the first is the true one.
    pub line: u64,
}

/// How the sightings that share a key relate to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Likeness {
    /// They are one call, and should agree.
    #[default]
    Exact,
    /// They are one call, written down while it streamed: the largest output is the final one.
    Streamed,
    /// This one is no copy, and has this hash of an id. An original with another id is another call.
    Original(u64),
}

impl Sighting {
    /// A sighting of the best rank.
    pub fn new(key: u64, call: Call) -> Self {
        let (rank, likeness) = Default::default();
        Self { key, replaces: None, rank, likeness, order: 0, call }
    }

    /// Whether two sightings share a key only by coincidence.
    pub fn is_other_call_than(&self, other: &Self) -> bool {
        matches!(
            (self.likeness, other.likeness),
            (Likeness::Original(left), Likeness::Original(right)) if left != right
        )
    }

    /// The key to try next, if the sighting that is known under this one's is another call.
    pub fn other_key(&self, known: Option<&Self>) -> Option<u64> {
        let Likeness::Original(id) = self.likeness else { return None };
        known.filter(|known| known.is_other_call_than(self)).map(|_| self.key.rotate_left(1) ^ id)
    }

    /// Whether the sighting that is known under the key in `replaces` really is this call. An old key
    /// that was made of a line's place can be another call's, once the file has been cut.
    pub fn takes_over(&self, known: &Self) -> bool {
        let (new, old) = (&self.call, &known.call);
        self.replaces == Some(known.key)
            && (self.likeness == Likeness::Streamed
                || new.occurred_at_ms == old.occurred_at_ms
                || new.tokens == old.tokens)
    }

    /// Whether a later sighting takes this one's place.
    ///
    /// Between files, the answer depends on the two sightings alone and not on which came first.
    /// Within a file, a record of equal rank is a newer version of itself.
    pub fn yields_to(&self, later: &Self, same_file: bool) -> bool {
        match later.rank.cmp(&self.rank) {
            Ordering::Equal => same_file || later.fullness() > self.fullness(),
            other => other.is_lt(),
        }
    }

    /// Makes one sighting of two with the same key. What only the loser knows is kept.
    ///
    /// ```
    /// use stepfeed_harnesses::{Call, Likeness, Sighting};
    ///
    /// let block = |line, output| {
    ///     let mut block = Sighting::new(7, Call::default());
    ///     (block.rank.line, block.likeness) = (line, Likeness::Streamed);
    ///     block.call.tokens.output = Some(output);
    ///     block
    /// };
    /// let mut kept = block(1, 1);
    /// kept.merge(block(2, 250), true);
    /// assert_eq!((kept.rank.line, kept.call.tokens.output), (1, Some(250)));
    /// ```
    pub fn merge(&mut self, mut later: Self, same_file: bool) {
        if self.yields_to(&later, same_file) {
            std::mem::swap(self, &mut later);
        }
        self.replaces = self.replaces.or(later.replaces);
        // A copy in another file can have new times.
        if same_file && self.likeness == Likeness::Streamed {
            self.call.finished_at_ms = self.call.finished_at_ms.max(later.call.finished_at_ms);
        }
        self.take_final_counts(&later.call);
        self.keep_known(&later.call);
    }

    /// For a streamed call, takes the ending of a record that got further.
    pub fn take_final_counts(&mut self, other: &Call) {
        if self.likeness == Likeness::Streamed && progress(other) > progress(&self.call) {
            self.call.tokens.output = other.tokens.output;
            self.call.tokens.reasoning = other.tokens.reasoning;
            let (kept, ending) = (&mut self.call.labels, &other.labels);
            if (&kept.finish, &kept.miss_reason) != (&ending.finish, &ending.miss_reason) {
                let kept = Arc::make_mut(kept);
                kept.finish = ending.finish.clone().or(kept.finish.take());
                kept.miss_reason = ending.miss_reason.clone().or(kept.miss_reason.take());
            }
        }
    }

    /// Fills in what this sighting does not know. A fork's labels describe the fork, so only a
    /// record of the same session is believed.
    pub fn keep_known(&mut self, other: &Call) {
        if self.call.labels.session == other.labels.session {
            self.call.fill_from(other);
        }
    }

    /// Whether two sightings of a call contradict each other about its counts.
    pub fn contradicts(&self, other: &Self) -> bool {
        let counts = |call: &Call| (call.tokens.prompt(), call.tokens.output);
        self.likeness != Likeness::Streamed && counts(&self.call) != counts(&other.call)
    }

    /// A total order for copies of equal rank: the one that knows more, else any fixed one.
    fn fullness(&self) -> impl Ord {
        let Call { tokens, labels, occurred_at_ms, step_ref, cost_usd, .. } = &self.call;
        let known = [&labels.finish, &labels.model, &labels.project].map(Option::is_some);
        let arbitrary = Reverse((occurred_at_ms, labels, step_ref, self.order));
        (tokens.prompt(), tokens, known, cost_usd.map(f64::to_bits), arbitrary)
    }
}

fn progress(call: &Call) -> impl Ord + use<> {
    (call.tokens.output, call.labels.finish.is_some(), call.tokens.reasoning)
}

/// Hashes what identifies a call. Stores keep the result, also for calls that were forgotten, so a
/// reader that changes its recipe must give the old key as [`Sighting::replaces`].
pub(crate) fn key(texts: &[&str], numbers: &[u64]) -> u64 {
    let seed = texts.iter().fold(0, |seed, text| xxh3_64_with_seed(text.as_bytes(), seed));
    numbers.iter().fold(seed, |seed, number| xxh3_64_with_seed(&number.to_le_bytes(), seed))
}
