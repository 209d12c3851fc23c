//! The one mechanism for copies: every sighting of a call has its key, and a rank.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Call;

/// A call as one record of one file shows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    /// The same for every copy of the call, in whatever file.
    pub key: u64,
    /// Decides which copy is kept.
    pub rank: Rank,
    /// How this copy relates to others with its key.
    pub likeness: Likeness,
    /// The record's place in its file, which orders the calls of one millisecond.
    pub order: u64,
    /// What the record says.
    pub call: Call,
}

/// How likely a sighting is to be the original. Compared member by member, and the lowest wins.
pub type Rank = [u64; 4];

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
    /// Whether two sightings share a key only by coincidence.
    pub fn is_other_call_than(&self, other: &Self) -> bool {
        matches!(
            (self.likeness, other.likeness),
            (Likeness::Original(left), Likeness::Original(right)) if left != right
        )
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

    /// Makes one sighting of two with the same key.
    ///
    /// ```
    /// use stepfeed_harnesses::{Likeness, Sighting};
    ///
    /// let block = |rank, output| {
    ///     let mut block = Sighting { rank, likeness: Likeness::Streamed, ..Sighting::default() };
    ///     block.call.tokens.output = Some(output);
    ///     block
    /// };
    /// let mut kept = block([0; 4], 1);
    /// kept.merge(block([1; 4], 250), true);
    /// assert_eq!((kept.rank, kept.call.tokens.output), ([0; 4], Some(250)));
    /// ```
    pub fn merge(&mut self, mut later: Self, same_file: bool) {
        if self.yields_to(&later, same_file) {
            std::mem::swap(self, &mut later);
        }
        let loser = later.call;
        if self.likeness == Likeness::Streamed && progress(&loser) > progress(&self.call) {
            self.call.tokens.output = loser.tokens.output;
            self.call.tokens.reasoning = loser.tokens.reasoning;
            let (kept, ending) = (&mut self.call.labels, &loser.labels);
            if (&kept.finish, &kept.miss_reason) != (&ending.finish, &ending.miss_reason) {
                let kept = Arc::make_mut(kept);
                kept.finish = ending.finish.clone().or(kept.finish.take());
                kept.miss_reason = ending.miss_reason.clone().or(kept.miss_reason.take());
            }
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

/// Hashes what identifies a call. Stores keep the result, so a reader's recipe must never change.
pub(crate) fn key(texts: &[&str], numbers: &[u64]) -> u64 {
    let seed = texts.iter().fold(0, |seed, text| xxh3_64_with_seed(text.as_bytes(), seed));
    numbers.iter().fold(seed, |seed, number| xxh3_64_with_seed(&number.to_le_bytes(), seed))
}
