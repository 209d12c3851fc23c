//! The way from sessions to a view: assess every call, and tally the selected ones.

use jiff::tz::TimeZone;
use stepfeed_harnesses::Call;

use crate::{Assessment, Filter, Prices, Tracker};

/// What every view is made with. Threads can share one.
#[derive(Debug)]
pub struct Analyst {
    /// The prices.
    pub prices: Prices,
    /// Which calls are counted.
    pub filter: Filter,
    /// The zone in which days begin.
    pub time_zone: TimeZone,
}

/// Built-in prices, every call, and UTC.
impl Default for Analyst {
    fn default() -> Self {
        Self { prices: Prices::default(), filter: Filter::default(), time_zone: TimeZone::UTC }
    }
}

/// A view in the making. It takes whole sessions, in any order and on any number of threads, and
/// the result is the same however they were shared out.
pub trait Tally: Clone + Send + Sync {
    /// The finished view.
    type View;

    /// Adds one session: all of its calls, in time order.
    fn add(&mut self, analyst: &Analyst, session: &[Call]);

    /// Joins this with a tally of other sessions.
    #[must_use]
    fn merge(self, other: Self) -> Self;

    /// Puts the result in order.
    fn finish(self) -> Self::View;
}

impl Analyst {
    /// Makes a view of some sessions, on this thread.
    pub fn view<T: Tally>(
        &self,
        mut tally: T,
        sessions: impl IntoIterator<Item = impl AsRef<[Call]>>,
    ) -> T::View {
        for session in sessions {
            tally.add(self, session.as_ref());
        }
        tally.finish()
    }

    pub(crate) fn selects(&self, call: &Call) -> bool {
        self.filter.selects(&call.labels, call.occurred_at_ms)
    }

    /// Assesses a session, and visits each selected call with its position. Returns the tracker
    /// as the last selected call left it, if there was one.
    pub(crate) fn assess<'a>(
        &self,
        session: &'a [Call],
        mut visit: impl FnMut(usize, &'a Call, Assessment),
    ) -> Option<Tracker> {
        let last = session.iter().rposition(|call| self.selects(call))?;
        let mut tracker = Tracker::foreseeing(session);
        for (index, call) in session.iter().enumerate().take(last + 1) {
            let rest = session.get(index + 1..).unwrap_or_default();
            let assessment = tracker.push_before(&self.prices, call, rest);
            if self.selects(call) {
                visit(index, call, assessment);
            }
        }
        Some(tracker)
    }
}
