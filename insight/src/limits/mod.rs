//! The windows of a plan's usage limits, and what was done in each.
//!
//! A window's bounds depend on every call of its agent, whatever the filter. So one pass over the
//! history finds the bounds, and a second adds up the selected calls in them.

mod bounds;
mod pace;

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use stepfeed_call::{Call, CallKind, History, Scope};

use self::bounds::{Bounds, Evidence};
pub use self::pace::Pace;
use crate::merge::merge_maps;
use crate::views::SessionSum;
use crate::wording::{counted, time, window_length};
use crate::{Analyst, Order, Ranked, SessionTally, SessionTree, Sort, Tally, Totals};

/// The agents whose makers' plans have 5-hour and weekly limits.
const AGENTS_WITH_WINDOWS: [&str; 2] = ["claude-code", "codex"];
/// How many of a window's hits are named.
const FIRST_HITS: usize = 3;

/// One window of one limit.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LimitWindow {
    /// The agent.
    pub harness: String,
    /// The provider's id for the limit, unless it is the plan's main one.
    pub name: Option<String>,
    /// The window's length.
    pub minutes: u32,
    /// Its start, in Unix milliseconds.
    pub starts_at_ms: u64,
    /// Its end.
    pub resets_at_ms: u64,
    /// The highest share of the limit that the agent recorded, which is the whole account's.
    /// `None` if the agent recorded nothing, and the window is inferred.
    pub used_percent: Option<f64>,
    /// When the limit was reached, and when a request was refused, oldest first.
    pub hits_ms: Vec<u64>,
    /// The sums of the selected calls in it.
    pub totals: Totals,
    /// The sessions that made them, over those calls alone, costliest first.
    pub sessions: SessionTree,
}

impl LimitWindow {
    /// Whether its bounds are inferred from the times of calls, and not the agent's own.
    pub fn is_inferred(&self) -> bool {
        self.used_percent.is_none()
    }

    /// Whether it holds this moment.
    pub fn is_open(&self, now_ms: u64) -> bool {
        (self.starts_at_ms..self.resets_at_ms).contains(&now_ms)
    }

    /// The burn rate and where it leads, if the window is open.
    pub fn pace(&self, now_ms: u64) -> Option<Pace> {
        let first_call_ms = self.sessions.rows.iter().map(|row| row.first_ms).min();
        let times = [self.starts_at_ms, first_call_ms.unwrap_or(now_ms), now_ms, self.resets_at_ms];
        self.is_open(now_ms).then(|| Pace::new(times, &self.totals, self.used_percent))
    }

    /// Its length in words, such as `5 h` or `week`, and the limit's name if it has one.
    pub fn label(&self) -> String {
        let length = window_length(self.minutes);
        self.name.iter().fold(length, |length, name| format!("{length} {name}"))
    }

    /// The share of the limit that was used, as in `42%`, or `-` if it is not recorded.
    pub fn used_label(&self) -> String {
        self.used_percent.map_or_else(|| "-".to_owned(), |used| format!("{used:.0}%"))
    }

    /// When the limit was hit, in a sentence, if it was.
    pub fn describe_hits(&self, zone: &TimeZone) -> Option<String> {
        let (first, rest) = self.hits_ms.split_at(self.hits_ms.len().min(FIRST_HITS));
        let times = Vec::from_iter(first.iter().map(|&at_ms| time(at_ms, zone, "%F %R")));
        let more =
            (!rest.is_empty()).then(|| format!(" and {}", counted(rest.len() as u64, "more time")));
        (!times.is_empty())
            .then(|| format!("Limit hit at {}{}.", times.join(", "), more.unwrap_or_default()))
    }

    /// The sums of some windows. A call is in one of each length, so only each agent's longest count.
    pub fn sum(windows: &[Self]) -> Totals {
        let mut longest = BTreeMap::new();
        for window in windows {
            let minutes = longest.entry(&window.harness).or_insert(0);
            *minutes = window.minutes.max(*minutes);
        }
        windows.iter().filter(|it| longest[&it.harness] == it.minutes).map(|it| &it.totals).sum()
    }
}

impl Ranked for LimitWindow {
    const IS_CHRONOLOGICAL: bool = true;

    fn totals(&self) -> Totals {
        self.totals
    }

    fn time(&self) -> u64 {
        self.resets_at_ms
    }
}

impl Analyst {
    /// Every window that holds a selected call, in the order in which they end.
    ///
    /// Where Claude Code, Codex or an agent that the filter names records no window, one is
    /// inferred: it opens at the full hour before the first call that lies in no window, and lasts
    /// five hours, or a week. A `scope` other than [`Scope::All`] is quicker, but may start in the
    /// middle of such a window.
    ///
    /// ```
    /// use stepfeed_insight::{Analyst, Scope, demo};
    ///
    /// let now_ms = 1_800_000_000_000;
    /// let Ok(windows) = Analyst::default().limit_windows(&demo::sessions(now_ms), Scope::All);
    /// for window in windows.iter().filter(|window| window.is_open(now_ms)) {
    ///     println!("{} {}: {}", window.harness, window.label(), window.totals.cost);
    /// }
    /// ```
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn limit_windows<H: History>(
        &self,
        history: &H,
        scope: Scope<'_>,
    ) -> Result<Vec<LimitWindow>, H::Error> {
        self.windows_inferring(history, scope, |harness| self.infers_windows_of(harness))
    }

    /// Most agents have no such limits, unless the user knows better.
    pub(crate) fn infers_windows_of(&self, harness: &str) -> bool {
        AGENTS_WITH_WINDOWS.contains(&harness) || self.filter.names_agent(harness)
    }

    pub(crate) fn windows_inferring<H: History>(
        &self,
        history: &H,
        scope: Scope<'_>,
        may_infer: impl Fn(&str) -> bool,
    ) -> Result<Vec<LimitWindow>, H::Error> {
        let evidence = history.fold_in(
            scope,
            |info| self.filter.selects_agent(&info.harness),
            Evidence::default,
            Evidence::add,
            Evidence::merge,
        )?;
        let bounds = evidence.into_bounds(may_infer);
        let tally = WindowTally { bounds: &bounds, sums: BTreeMap::new() };
        let mut windows = self.view_in(history, scope, &tally)?;
        for LimitWindow { starts_at_ms, resets_at_ms, totals, .. } in &mut windows {
            let is_inside = |at_ms: &u64| *starts_at_ms < *at_ms && *at_ms < *resets_at_ms;
            let ends = [self.filter.since_ms, self.filter.until_ms];
            totals.omissions.is_period_cut = ends.iter().flatten().any(is_inside);
        }
        Ok(windows)
    }
}

#[derive(Clone)]
struct WindowTally<'a> {
    bounds: &'a Bounds,
    /// By the window's index in `bounds`.
    sums: BTreeMap<usize, WindowSum>,
}

#[derive(Clone, Default)]
struct WindowSum {
    sessions: SessionTally,
    refusals_ms: Vec<u64>,
}

impl Tally for WindowTally<'_> {
    type View = Vec<LimitWindow>;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let Some(first) = session.first() else { return };
        let windows = self.bounds.of_agent(&first.labels.harness);
        if windows.is_empty() {
            return;
        }
        // Neighbouring calls are mostly in the same windows, so they are added up before those are.
        let mut runs = Vec::<(&Call, u64, SessionSum)>::new();
        analyst.assess(session, |_, call, found| {
            let goes_on = |(first, until_ms, _): &(&Call, u64, _)| {
                call.occurred_at_ms < *until_ms && call.rate_limits == first.rate_limits
            };
            if !runs.last().is_some_and(goes_on) {
                runs.push((call, windows.first_reset_ms(call), SessionSum::default()));
            }
            if let Some((.., sum)) = runs.last_mut() {
                sum.record(call, &found);
            }
        });
        let mut parts = BTreeMap::<usize, SessionSum>::new();
        for (first, _, sum) in &runs {
            windows.holding(first).for_each(|at| parts.entry(at).or_default().append(sum));
        }
        for (at, part) in parts {
            self.sums.entry(at).or_default().sessions.push(part);
        }
        let refusals = session.iter().filter(|call| call.kind == CallKind::LimitHit);
        for call in refusals.filter(|it| analyst.filter.selects(&it.labels, it.occurred_at_ms)) {
            if let Some(at) = windows.that_refused(call) {
                self.sums.entry(at).or_default().refusals_ms.push(call.occurred_at_ms);
            }
        }
    }

    fn merge(mut self, other: Self) -> Self {
        merge_maps(&mut self.sums, other.sums, |sum, other| {
            sum.sessions = std::mem::take(&mut sum.sessions).merge(other.sessions);
            sum.refusals_ms.extend(other.refusals_ms);
        });
        self
    }

    fn finish(self) -> Vec<LimitWindow> {
        let window = |(at, sum): (usize, WindowSum)| {
            let (harness, span) = self.bounds.get(at);
            let mut sessions = sum.sessions.finish();
            sessions.arrange(Order { sort: Some(Sort::Cost), limit: None });
            let mut hits_ms = sum.refusals_ms;
            hits_ms.extend(span.full_at_ms);
            hits_ms.sort_unstable();
            hits_ms.dedup();
            LimitWindow {
                harness: harness.to_owned(),
                name: span.name.clone(),
                minutes: span.minutes,
                starts_at_ms: span.starts_at_ms,
                resets_at_ms: span.resets_at_ms,
                used_percent: span.used_percent,
                hits_ms,
                totals: sessions.totals(),
                sessions,
            }
        };
        let mut windows: Vec<_> = self.sums.into_iter().map(window).collect();
        windows.sort_by_key(|window| window.resets_at_ms);
        windows
    }
}
