//! The session that the user is in.

use stepfeed_harnesses::{Call, Labels};

use super::sessions::SessionSum;
use crate::{Analyst, Outlook, SessionRow, Tally};

/// The latest session, and the state of its cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Latest {
    /// The session.
    pub session: SessionRow,
    /// Its cache, if it has one in use.
    pub outlook: Option<Outlook>,
}

/// Finds the latest session. A subagent counts only if nothing else is selected: while one works,
/// it is its parent's cache that goes cold.
///
/// ```
/// use stepfeed_insight::{Analyst, LatestTally, demo};
///
/// let now_ms = 1_800_000_000_000;
/// let latest = Analyst::default().view(LatestTally::default(), demo::sessions(now_ms));
/// assert_eq!(latest.and_then(|latest| latest.outlook?.is_warm(now_ms)), Some(true));
/// ```
#[derive(Clone, Debug, Default)]
pub struct LatestTally(Option<Latest>);

fn rank(labels: &Labels, last_ms: u64) -> (bool, u64, &str, &str) {
    (labels.parent_session.is_none(), last_ms, &labels.harness, &labels.session)
}

impl LatestTally {
    fn rank(&self) -> Option<(bool, u64, &str, &str)> {
        self.0.as_ref().map(|Latest { session, .. }| rank(&session.labels, session.last_ms))
    }
}

impl Tally for LatestTally {
    type View = Option<Latest>;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let last = session.iter().rfind(|call| analyst.selects(call));
        if last.map(|call| rank(&call.labels, call.occurred_at_ms)) > self.rank() {
            let mut sum = SessionSum::default();
            let tracker = analyst.assess(session, |_, call, found| sum.record(call, &found));
            let outlook = tracker.and_then(|tracker| tracker.outlook());
            self.0 = sum.into_row().map(|session| Latest { session, outlook });
        }
    }

    fn merge(self, other: Self) -> Self {
        if other.rank() > self.rank() { other } else { self }
    }

    fn finish(self) -> Option<Latest> {
        self.0
    }
}
