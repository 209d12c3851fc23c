//! What `watch` remembers of each session: much while it is active, and one time once it is not.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use stepfeed_contract::FEED_WINDOW_MS;
use stepfeed_feed::Feed;
use stepfeed_insight::{
    Analyst, Cause, History, Labels, LiveSession, Outlook, Scope, SessionInfo, Usd,
};

use super::event::{Event, is_costly};

/// The warning comes when a fifth of the lifetime is left, but no earlier than this.
const MAX_LEAD_MS: u64 = 5 * 60_000;
/// A session with no warning to come is freed after this long without news.
const QUIET_MS: u64 = 10 * 60_000;

/// A session's harness and id.
type Name = (String, String);

pub(super) struct Sessions {
    analyst: Analyst,
    costly: Usd,
    active: HashMap<Name, Active>,
    /// The time of the last step of each other session that the feed can still send rows of.
    quiet: HashMap<Name, u64>,
}

#[derive(Default)]
struct Active {
    live: LiveSession,
    /// Tells a new step from one whose row is sent again.
    seen: HashSet<String>,
    /// The cause that each break was last given.
    causes: HashMap<String, Cause>,
    last_step_ms: u64,
    heard_at_ms: u64,
    /// When to warn, and of whose cache.
    warning: Option<(u64, Arc<Labels>)>,
}

/// What is to be said of one selected step.
pub(super) struct News {
    pub is_new: bool,
    pub event: Option<Event>,
}

impl Sessions {
    /// Takes all that is in the store as seen, and sets the warnings of the caches that are warm.
    pub(super) fn start(feed: &Feed, analyst: Analyst, costly: Usd) -> Result<Self> {
        let mut sessions = Self { analyst, costly, active: HashMap::new(), quiet: HashMap::new() };
        let since_ms = feed.now_ms().saturating_sub(FEED_WINDOW_MS);
        for info in feed.sessions_in(Scope::ActiveSince(since_ms))? {
            let name = (info.harness.clone(), info.session.clone());
            sessions.quiet.insert(name.clone(), info.last_ms.min(feed.now_ms()));
            if info.parent_session.is_none() && sessions.analyst.filter.may_select(&info) {
                sessions.update(feed, name.clone(), &[])?;
                // Not heard from: it stays only if a warning is to come.
                sessions.active.entry(name).and_modify(|it| it.heard_at_ms = 0);
                sessions.free_quiet(feed.now_ms());
            }
        }
        Ok(sessions)
    }

    /// Takes the `step_ref` and time of a session's rows that came, and returns the news by `step_ref`.
    pub(super) fn update(
        &mut self,
        feed: &Feed,
        name: Name,
        rows: &[(&str, u64)],
    ) -> Result<HashMap<String, News>> {
        let (now_ms, analyst) = (feed.now_ms(), &mut self.analyst);
        let seen_through_ms = (!self.active.contains_key(&name))
            .then(|| self.quiet.remove(&name).unwrap_or(now_ms.saturating_sub(FEED_WINDOW_MS)));
        let Active { live, seen, causes, last_step_ms, heard_at_ms, warning } =
            self.active.entry(name.clone()).or_default();
        let changed_ms = rows.iter().map(|(_, at_ms)| *at_ms).min().unwrap_or(0);
        let calls = feed.calls_since(&name.0, &name.1, live.rewind(changed_ms))?;
        if seen_through_ms.is_some() {
            let info = SessionInfo::of(&calls);
            analyst.filter = analyst.filter.clone().with_subagents(info.as_slice());
        }
        let (filter, calls) = (&analyst.filter, analyst.settle(&calls));

        let came: HashSet<_> = rows.iter().map(|(step_ref, _)| *step_ref).collect();
        let mut news = HashMap::new();
        live.update(analyst, &calls, |call, found| {
            let is_old = seen_through_ms.is_some_and(|it| call.occurred_at_ms <= it);
            if !(is_old || came.contains(&*call.step_ref) || seen.contains(&call.step_ref)) {
                // It is in the store already, but its row is yet to come.
                return;
            }
            let is_new = seen.insert(call.step_ref.clone()) && !is_old;
            let is_selected = filter.selects(&call.labels, call.occurred_at_ms)
                && filter.selects_cause(found.as_ref().map(|it| &it.cause));
            let event = found.and_then(|found| {
                match causes.insert(call.step_ref.clone(), found.cause.clone()) {
                    None => (!is_old).then_some(Event::Break(found)),
                    Some(before) => (before != found.cause).then_some(Event::Corrected(found)),
                }
            });
            if is_selected {
                news.insert(call.step_ref.clone(), News { is_new, event });
            }
        });

        *heard_at_ms = now_ms;
        let Some(last) = calls.iter().rfind(|call| call.is_step()) else { return Ok(news) };
        // Each idle spell gets one warning. A subagent that has fallen silent has ended.
        if std::mem::replace(last_step_ms, last.occurred_at_ms) != last.occurred_at_ms {
            let is_wanted = last.labels.parent_session.is_none()
                && filter.selects(&last.labels, last.occurred_at_ms);
            let at_ms =
                live.outlook().filter(|_| is_wanted).and_then(|it| warn_at_ms(&it, self.costly));
            *warning = at_ms.map(|at_ms| (at_ms, last.labels.clone()));
        }
        Ok(news)
    }

    /// The time of the next warning.
    pub(super) fn next_warning_ms(&self) -> Option<u64> {
        self.active.values().filter_map(|session| Some(session.warning.as_ref()?.0)).min()
    }

    /// The caches to warn of now.
    pub(super) fn take_warnings(&mut self, now_ms: u64) -> Vec<Event> {
        let take = |session: &mut Active| {
            let (_, labels) = session.warning.take_if(|(at_ms, _)| *at_ms <= now_ms)?;
            let outlook = session.live.outlook().filter(|it| it.is_warm(now_ms) == Some(true))?;
            Some(Event::GoingCold(labels, outlook))
        };
        self.active.values_mut().filter_map(take).collect()
    }

    /// Keeps only the time of a session that has gone cold, and nothing once the feed has let it go.
    pub(super) fn free_quiet(&mut self, now_ms: u64) {
        let is_quiet = |_: &Name, it: &mut Active| {
            let is_warm = it.live.outlook().and_then(|it| it.is_warm(now_ms)) == Some(true);
            !(is_warm && it.warning.is_some()) && now_ms.saturating_sub(it.heard_at_ms) > QUIET_MS
        };
        let freed = Vec::from_iter(self.active.extract_if(is_quiet));
        if !freed.is_empty() {
            self.quiet.retain(|_, last_ms| now_ms.saturating_sub(*last_ms) <= FEED_WINDOW_MS);
            self.quiet
                .extend(freed.into_iter().map(|(name, it)| (name, it.last_step_ms.min(now_ms))));
        }
    }
}

fn warn_at_ms(outlook: &Outlook, costly: Usd) -> Option<u64> {
    let lead_ms = MAX_LEAD_MS.min(outlook.lifetime.ms() / 5);
    let is_costly = is_costly(outlook.at_stake, outlook.cached_tokens, costly);
    Some(outlook.cold_at_ms().filter(|_| is_costly)?.saturating_sub(lead_ms))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use stepfeed_contract::Tokens;
    use stepfeed_insight::Call;

    use super::*;

    const START_MS: u64 = 1_797_336_000_000;
    const MINUTE_MS: u64 = 60_000;

    /// Two hours with a step in each of `minutes` that writes `tokens` for five minutes. Returns
    /// the minutes of the warnings, those of the breaks, and how many sessions are held at the end.
    fn run(parent: Option<&str>, tokens: u64, minutes: &[u64]) -> (Vec<u64>, Vec<u64>, usize) {
        let clock = Arc::new(AtomicU64::new(START_MS));
        let now = clock.clone();
        let feed = Feed::in_memory().unwrap().with_clock(move || now.load(Relaxed));
        let mut sessions =
            Sessions::start(&feed, Analyst::default(), Usd::from_dollars(0.1)).unwrap();
        let mut labels = Labels::new("pi", "s");
        labels.model = Some("claude-sonnet-4-5".into());
        labels.parent_session = parent.map(Into::into);
        let tokens = Tokens { cache_read: Some(0), cache_write: Some(tokens), ..Tokens::default() };

        let (mut warnings, mut breaks) = (Vec::new(), Vec::new());
        for minute in 0..120 {
            let now_ms = START_MS + minute * MINUTE_MS;
            clock.store(now_ms, Relaxed);
            if minutes.contains(&minute) {
                let call = Call::new(minute.to_string(), now_ms, labels.clone());
                feed.insert([call.with_tokens(tokens)]).unwrap();
                let news = sessions
                    .update(&feed, ("pi".into(), "s".into()), &[(&minute.to_string(), now_ms)])
                    .unwrap();
                assert_eq!(news.values().filter(|news| news.is_new).count(), 1);
                let found = news.values().filter(|it| matches!(it.event, Some(Event::Break(_))));
                breaks.extend(found.map(|_| minute));
            }
            warnings.extend(sessions.take_warnings(now_ms).iter().map(|_| minute));
            sessions.free_quiet(now_ms);
        }
        (warnings, breaks, sessions.active.len())
    }

    #[test]
    fn each_idle_spell_gets_one_warning_each_break_one_report_and_then_all_is_freed() {
        assert_eq!(run(None, 100_000, &[0, 2, 60, 100]), (vec![6, 64, 104], vec![2, 60, 100], 0));
    }

    #[test]
    fn there_is_no_warning_where_nothing_can_or_need_be_done() {
        assert!(run(Some("parent"), 100_000, &[0]).0.is_empty());
        assert!(run(None, 10_000, &[0]).0.is_empty());
    }
}
