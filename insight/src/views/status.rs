//! One session as a status line shows it.

use stepfeed_call::{Call, History, Scope};

use super::latest::until_now;
use super::sessions::SessionSum;
use crate::units::HOUR_MS;
use crate::wording::start_of_day_ms;
use crate::{
    Amount, Analyst, Break, LatestTally, Outlook, SessionRow, SessionTally, SessionTree, Tally,
};

/// A break is news for this long, or until the next step if that comes later.
const FRESH_MS: u64 = 5 * 60_000;
/// How far back the latest session is looked for, before the whole history is.
const LOOK_BACK_MS: [u64; 4] = [HOUR_MS, 8 * HOUR_MS, 64 * HOUR_MS, 512 * HOUR_MS];

/// One session with its subagents, at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// The session.
    pub session: SessionRow,
    /// Its cache, if it has one in use.
    pub outlook: Option<Outlook>,
    /// Its last break, if that has just happened and was not expected.
    pub fresh_break: Option<Break>,
    pub(super) family: SessionTree,
    pub(super) family_cost_today: Amount,
}

impl Analyst {
    /// The status of one session, if it has a call. No other session is loaded but its subagents.
    ///
    /// ```
    /// use stepfeed_insight::{Analyst, demo};
    ///
    /// let now_ms = 1_800_000_000_000;
    /// let (analyst, history) = (Analyst::default(), demo::sessions(now_ms));
    /// let latest = analyst.latest_status(&history, now_ms).unwrap().unwrap();
    /// let labels = &latest.session.labels;
    /// let Ok(status) = analyst.status(&history, &labels.harness, &labels.session, now_ms);
    /// assert_eq!(status.unwrap().outlook.unwrap().is_warm(now_ms), Some(true));
    /// ```
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn status<H: History>(
        &self,
        history: &H,
        harness: &str,
        session: &str,
        now_ms: u64,
    ) -> Result<Option<Status>, H::Error> {
        let tally = StatusTally {
            name: (harness, session),
            now_ms,
            day_start_ms: start_of_day_ms(now_ms, &self.time_zone),
            family: SessionTally::default(),
            cost_today: Amount::default(),
            own: None,
        };
        self.view_in(history, Scope::WithSubagents { harness, session }, &tally)
    }

    /// The status of the session that a [`LatestTally`] finds. Recent sessions are tried first.
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn latest_status<H: History>(
        &self,
        history: &H,
        now_ms: u64,
    ) -> Result<Option<Status>, H::Error> {
        for since_ms in LOOK_BACK_MS.map(|ms| now_ms.saturating_sub(ms)).into_iter().chain([0]) {
            let scope = Scope::ActiveSince(since_ms);
            let Some(found) = self.view_in(history, scope, &LatestTally::new(now_ms))? else {
                continue;
            };
            let SessionRow { labels, last_ms, .. } = &found.session;
            if since_ms == 0 || (*last_ms >= since_ms && labels.parent_session.is_none()) {
                return self.status(history, &labels.harness, &labels.session, now_ms);
            }
        }
        Ok(None)
    }
}

#[derive(Clone)]
struct StatusTally<'a> {
    name: (&'a str, &'a str),
    now_ms: u64,
    day_start_ms: u64,
    family: SessionTally,
    cost_today: Amount,
    /// The outlook and the fresh break of the session itself.
    own: Option<(Option<Outlook>, Option<Break>)>,
}

impl Tally for StatusTally<'_> {
    type View = Option<Status>;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let (mut sum, mut last_break, mut last_ms) = (SessionSum::default(), None, 0);
        let tracker = analyst.assess(until_now(session, self.now_ms), |_, call, found| {
            sum.record(call, &found);
            last_ms = call.occurred_at_ms;
            if last_ms >= self.day_start_ms {
                self.cost_today += found.amount();
            }
            last_break =
                found.cache_break.filter(|it| !it.cause.is_expected()).or(last_break.take());
        });
        self.family.push(sum);
        if session.first().is_some_and(|call| call.labels.session == self.name.1) {
            let outlook = tracker.and_then(|tracker| tracker.outlook());
            let is_warm = outlook.is_some_and(|it| it.is_warm(self.now_ms) == Some(true));
            let fresh_break = last_break.filter(|it| {
                self.now_ms.saturating_sub(it.occurred_at_ms) <= FRESH_MS
                    || (is_warm && it.occurred_at_ms == last_ms)
            });
            self.own = Some((outlook, fresh_break.map(|it| *it)));
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.cost_today += other.cost_today;
        Self { family: self.family.merge(other.family), own: self.own.or(other.own), ..self }
    }

    fn finish(self) -> Option<Status> {
        let (family, (outlook, fresh_break)) = (self.family.finish(), self.own?);
        let session = family.get(self.name.0, self.name.1)?.clone();
        Some(Status { session, outlook, fresh_break, family, family_cost_today: self.cost_today })
    }
}
