//! The sessions whose caches are warm now.

use stepfeed_call::Call;

use crate::{Analyst, Latest, LatestTally, Tally};

/// No cache is taken to live longer than a day.
const LONGEST_LIFETIME_MS: u64 = 24 * 3_600_000;

/// Finds the sessions whose caches are known to be warm, the first to go cold first. Subagents are
/// left out, as nobody can keep theirs warm.
///
/// ```
/// use stepfeed_insight::{Analyst, WarmTally, demo};
///
/// let now_ms = 1_800_000_000_000;
/// let warm = Analyst::default().view(WarmTally::new(now_ms), demo::sessions(now_ms));
/// assert!(warm[0].outlook.is_some_and(|outlook| outlook.cold_at_ms() > Some(now_ms)));
/// ```
#[derive(Clone, Debug)]
pub struct WarmTally {
    now_ms: u64,
    warm: Vec<Latest>,
}

impl WarmTally {
    /// An empty tally, for this moment in Unix milliseconds.
    pub fn new(now_ms: u64) -> Self {
        Self { now_ms, warm: Vec::new() }
    }
}

impl Tally for WarmTally {
    type View = Vec<Latest>;

    fn active_since_ms(&self) -> u64 {
        self.now_ms.saturating_sub(LONGEST_LIFETIME_MS)
    }

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let Some(last) = session.last() else { return };
        if last.labels.parent_session.is_none() && last.occurred_at_ms >= self.active_since_ms() {
            let latest = analyst.view(LatestTally::new(self.now_ms), [session]);
            let is_warm = |it: &Latest| it.outlook?.is_warm(self.now_ms);
            self.warm.extend(latest.filter(|latest| is_warm(latest) == Some(true)));
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.warm.extend(other.warm);
        self
    }

    fn finish(mut self) -> Vec<Latest> {
        self.warm.sort_by_cached_key(|Latest { session, outlook }| {
            (outlook.and_then(|it| it.cold_at_ms()), session.labels.clone())
        });
        self.warm
    }
}
