//! The session that the user is in.

use stepfeed_call::{Call, Labels};

use super::sessions::SessionSum;
use crate::{Analyst, Outlook, SessionRow, Tally, short_ids};

/// How far an agent's clock may run ahead of ours before its steps count as dated in the future.
const CLOCK_SKEW_MS: u64 = 5 * 60_000;

/// The latest session, and the state of its cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Latest {
    /// The session.
    pub session: SessionRow,
    /// Its cache, if it has one in use.
    pub outlook: Option<Outlook>,
}

/// Finds the latest session. A subagent counts only if nothing else is selected: while one works,
/// it is its parent's cache that goes cold. Steps that are dated in the future are passed over.
///
/// ```
/// use stepfeed_insight::{Analyst, LatestTally, demo};
///
/// let now_ms = 1_800_000_000_000;
/// let latest = Analyst::default().view(LatestTally::new(now_ms), demo::sessions(now_ms));
/// assert_eq!(latest.and_then(|latest| latest.outlook?.is_warm(now_ms)), Some(true));
/// ```
#[derive(Clone, Debug)]
pub struct LatestTally {
    now_ms: u64,
    latest: Option<Latest>,
}

/// A session without the calls that are dated in the future.
pub(super) fn until_now(session: &[Call], now_ms: u64) -> &[Call] {
    let future_ms = now_ms.saturating_add(CLOCK_SKEW_MS);
    &session[..session.partition_point(|call| call.occurred_at_ms <= future_ms)]
}

fn rank(labels: &Labels, last_ms: u64) -> (bool, u64, &str, &str) {
    (labels.parent_session.is_none(), last_ms, &labels.harness, &labels.session)
}

impl LatestTally {
    /// An empty tally, for this moment in Unix milliseconds.
    pub fn new(now_ms: u64) -> Self {
        Self { now_ms, latest: None }
    }

    fn rank(&self) -> Option<(bool, u64, &str, &str)> {
        self.latest.as_ref().map(|Latest { session, .. }| rank(&session.labels, session.last_ms))
    }
}

impl Tally for LatestTally {
    type View = Option<Latest>;

    fn shows_projects(&self) -> bool {
        false
    }

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let session = until_now(session, self.now_ms);
        let last = session.iter().rfind(|call| analyst.selects(call));
        if last.map(|call| rank(&call.labels, call.occurred_at_ms)) > self.rank() {
            let mut sum = SessionSum::default();
            let tracker = analyst.assess(session, |_, call, found| sum.record(call, &found));
            let outlook = tracker.and_then(|tracker| tracker.outlook());
            let row =
                sum.into_row().filter(|row| Some(rank(&row.labels, row.last_ms)) > self.rank());
            if let Some(mut session) = row {
                session.short_id = short_ids(&[&session.labels.session]).concat();
                self.latest = Some(Latest { session, outlook });
            }
        }
    }

    fn merge(self, other: Self) -> Self {
        if other.rank() > self.rank() { other } else { self }
    }

    fn finish(self) -> Option<Latest> {
        self.latest
    }
}
