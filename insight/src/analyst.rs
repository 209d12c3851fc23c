//! The way from sessions to a view: assess every call, and tally the selected ones.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::tz::TimeZone;
use stepfeed_call::{Call, CallKind, History, Scope, SessionInfo};

use crate::prices::with_serving_models;
use crate::projects::UsedFolders;
use crate::{Assessment, Filter, Omissions, Prices, Projects, Tracker};

/// What every view is made with. Threads can share one, and a clone shares its prices.
#[derive(Clone, Debug)]
pub struct Analyst {
    /// The prices.
    pub prices: Arc<Prices>,
    /// Which calls are counted.
    pub filter: Filter,
    /// The zone in which days begin.
    pub time_zone: TimeZone,
    /// The history's projects. Views set this themselves: see [`Analyst::ready_for`].
    pub projects: Arc<Projects>,
    /// What the history lacks, which every total then says. Views set this too.
    pub omissions: Omissions,
}

/// Built-in prices, every call, and UTC.
impl Default for Analyst {
    fn default() -> Self {
        Self {
            prices: Arc::default(),
            filter: Filter::default(),
            time_zone: TimeZone::UTC,
            projects: Arc::default(),
            omissions: Omissions::default(),
        }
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

    /// Whether the view names projects. If not, they need not be settled from the whole history.
    fn shows_projects(&self) -> bool {
        true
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

    fn shows_projects(&self) -> bool {
        self.0.shows_projects() || self.1.shows_projects()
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
        Self { filter, ..self.clone() }
    }

    /// An analyst that knows a history's subagents and projects, and what it lacks. Views make one
    /// themselves. It is for those who go through sessions on their own.
    ///
    /// ```
    /// use stepfeed_insight::{Analyst, Timeline, demo};
    ///
    /// let history = demo::sessions(1_800_000_000_000);
    /// let Ok(analyst) = Analyst::default().ready_for(&history);
    /// let session = analyst.settle(&history[0]);
    /// assert!(Timeline::new(&analyst, &session).totals.omissions.is_empty());
    /// ```
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn ready_for<H: History>(&self, history: &H) -> Result<Self, H::Error> {
        let analyst = self.knowing(&history.sessions_in(Scope::All)?);
        Ok(Self { omissions: history.unread()?.into(), ..analyst })
    }

    fn knowing(&self, sessions: &[SessionInfo]) -> Self {
        let filter = self.filter.clone().with_subagents(sessions);
        Self { projects: Arc::new(Projects::of(sessions)), ..self.with_filter(filter) }
    }

    /// A session's calls as views take them: each with its project, and the model that served it.
    pub fn settle<'a>(&self, session: &'a [Call]) -> Cow<'a, [Call]> {
        with_serving_models(&self.prices, self.projects.assign(session))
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
        let filter = self.filter.clone().with_subagents_in(history)?;
        let mut analyst = Self { omissions: history.unread()?.into(), ..self.with_filter(filter) };
        let mut tally = analyst.fold(history, scope, empty)?;
        // Damage is found by reading, and then every total has to say so.
        let unread = history.unread()?;
        if unread.damaged_calls > analyst.omissions.unread.damaged_calls {
            analyst.omissions = unread.into();
            tally = analyst.fold(history, scope, empty)?;
        }
        Ok(tally.finish())
    }

    fn fold<H: History, T: Tally>(
        &self,
        history: &H,
        scope: Scope<'_>,
        empty: &T,
    ) -> Result<T, H::Error> {
        // Projects follow from all sessions, which are noted as they are listed for the fold. One
        // session's view must stay quick in any history, so it goes by its own paths.
        let (scope, since_ms) = match scope {
            Scope::ActiveSince(since_ms) if empty.shows_projects() => (Scope::All, since_ms),
            _ => (scope, 0),
        };
        let (used, ready) = (Mutex::<UsedFolders>::default(), OnceLock::new());
        let used = || used.lock().unwrap_or_else(PoisonError::into_inner);
        let select = |session: &SessionInfo| {
            if empty.shows_projects() {
                used().note(session);
            }
            session.last_ms >= since_ms && self.filter.may_select(session)
        };
        let add = |tally: &mut T, session: &[Call]| {
            if !empty.shows_projects() {
                return tally.add(self, &with_serving_models(&self.prices, session.into()));
            }
            let with_projects =
                || Self { projects: Projects::of_folders(&used()).into(), ..self.clone() };
            let analyst = ready.get_or_init(with_projects);
            tally.add(analyst, &analyst.settle(session));
        };
        history.fold_in(scope, select, || empty.clone(), add, T::merge)
    }

    /// Makes a view of some sessions, on this thread.
    pub fn view<T: Tally>(
        &self,
        mut tally: T,
        sessions: impl IntoIterator<Item = impl AsRef<[Call]>>,
    ) -> T::View {
        let sessions = Vec::from_iter(sessions);
        let infos = Vec::from_iter(sessions.iter().filter_map(|it| SessionInfo::of(it.as_ref())));
        let analyst = self.knowing(&infos);
        for session in sessions {
            tally.add(&analyst, &analyst.settle(session.as_ref()));
        }
        tally.finish()
    }

    pub(crate) fn selects(&self, call: &Call) -> bool {
        call.kind != CallKind::LimitHit && self.filter.selects(&call.labels, call.occurred_at_ms)
    }

    pub(crate) fn tracker_for(&self, session: &[Call]) -> Tracker {
        Tracker::foreseeing(session).in_zone(self.time_zone.clone())
    }

    /// Assesses a session, and visits each selected call with its position. Returns the tracker
    /// as the last selected call left it, if there was one.
    pub fn assess<'a>(
        &self,
        session: &'a [Call],
        mut visit: impl FnMut(usize, &'a Call, Assessment),
    ) -> Option<Tracker> {
        let last = session.iter().rposition(|call| self.selects(call))?;
        let mut tracker = self.tracker_for(session);
        let calls = session.iter().enumerate().take(last + 1);
        for (index, call) in calls.filter(|(_, call)| call.kind != CallKind::LimitHit) {
            let rest = session.get(index + 1..).unwrap_or_default();
            let mut assessment = tracker.push_before(&self.prices, call, rest);
            assessment.omissions = self.omissions;
            let cause = assessment.cache_break.as_ref().map(|found| &found.cause);
            if self.selects(call) && self.filter.selects_cause(cause) {
                visit(index, call, assessment);
            }
        }
        Some(tracker)
    }
}
