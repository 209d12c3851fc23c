//! The way from sessions to a view: assess every call, and tally the selected ones.

use std::sync::Arc;

use jiff::tz::TimeZone;
use stepfeed_call::{Call, History, Scope, SessionInfo};

use crate::{Assessment, Filter, Prices, Tracker};

/// What every view is made with. Threads can share one, and a clone shares its prices.
#[derive(Clone, Debug)]
pub struct Analyst {
    /// The prices.
    pub prices: Arc<Prices>,
    /// Which calls are counted.
    pub filter: Filter,
    /// The zone in which days begin.
    pub time_zone: TimeZone,
}

/// Built-in prices, every call, and UTC.
impl Default for Analyst {
    fn default() -> Self {
        Self { prices: Arc::default(), filter: Filter::default(), time_zone: TimeZone::UTC }
    }
}

/// A view in the making. It takes whole sessions, in any order and on any number of threads, and
/// the result is the same however they were shared out.
pub trait Tally: Clone + Send + Sync {
    /// The finished view.
    type View;

    /// A session with no call from this time on adds nothing, and need not be loaded.
    fn active_since_ms(&self) -> u64 {
        0
    }

    /// Adds one session: all of its calls, in time order.
    fn add(&mut self, analyst: &Analyst, session: &[Call]);

    /// Joins this with a tally of other sessions.
    #[must_use]
    fn merge(self, other: Self) -> Self;

    /// Puts the result in order.
    fn finish(self) -> Self::View;
}

/// Two views from one pass over a history.
impl<A: Tally, B: Tally> Tally for (A, B) {
    type View = (A::View, B::View);

    fn active_since_ms(&self) -> u64 {
        self.0.active_since_ms().min(self.1.active_since_ms())
    }

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        self.0.add(analyst, session);
        self.1.add(analyst, session);
    }

    fn merge(self, other: Self) -> Self {
        (self.0.merge(other.0), self.1.merge(other.1))
    }

    fn finish(self) -> Self::View {
        (self.0.finish(), self.1.finish())
    }
}

impl Analyst {
    /// The same prices and time zone, with another filter.
    #[must_use]
    pub fn with_filter(&self, filter: Filter) -> Self {
        Self { prices: self.prices.clone(), filter, time_zone: self.time_zone.clone() }
    }

    /// Makes a view of a history, such as a store. Only sessions that can count are loaded.
    ///
    /// ```
    /// use stepfeed_insight::{Analyst, SessionTally, demo};
    ///
    /// let history = demo::sessions(1_800_000_000_000);
    /// let Ok(tree) = Analyst::default().view_of(&history, &SessionTally::default());
    /// assert_eq!(tree.rows.len(), history.len());
    /// ```
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn view_of<H: History, T: Tally>(
        &self,
        history: &H,
        empty: &T,
    ) -> Result<T::View, H::Error> {
        let scope = match self.filter.since_ms.unwrap_or(0).max(empty.active_since_ms()) {
            0 => Scope::All,
            since_ms => Scope::ActiveSince(since_ms),
        };
        self.view_in(history, scope, empty)
    }

    /// Makes a view of a part of a history, such as one session with its subagents.
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn view_in<H: History, T: Tally>(
        &self,
        history: &H,
        scope: Scope<'_>,
        empty: &T,
    ) -> Result<T::View, H::Error> {
        let analyst = self.with_filter(self.filter.clone().with_subagents_in(history)?);
        let select = |session: &SessionInfo| analyst.filter.may_select(session);
        let add = |tally: &mut T, session: &[Call]| tally.add(&analyst, session);
        Ok(history.fold_in(scope, select, || empty.clone(), add, T::merge)?.finish())
    }

    /// Makes a view of some sessions, on this thread.
    pub fn view<T: Tally>(
        &self,
        mut tally: T,
        sessions: impl IntoIterator<Item = impl AsRef<[Call]>>,
    ) -> T::View {
        let sessions = Vec::from_iter(sessions);
        let infos = Vec::from_iter(sessions.iter().filter_map(|it| SessionInfo::of(it.as_ref())));
        let analyst = self.with_filter(self.filter.clone().with_subagents(&infos));
        for session in sessions {
            tally.add(&analyst, session.as_ref());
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
        let mut tracker = Tracker::foreseeing(session).in_zone(self.time_zone.clone());
        for (index, call) in session.iter().enumerate().take(last + 1) {
            let rest = session.get(index + 1..).unwrap_or_default();
            let assessment = tracker.push_before(&self.prices, call, rest);
            let cause = assessment.cache_break.as_ref().map(|found| &found.cause);
            if self.selects(call) && self.filter.selects_cause(cause) {
                visit(index, call, assessment);
            }
        }
        Some(tracker)
    }
}
