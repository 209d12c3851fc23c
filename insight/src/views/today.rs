//! What a status line says besides its own session: today's cost, and the open limit window.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};
use stepfeed_call::{History, RateWindow, Scope};

use crate::units::{HOUR_MS, MINUTE_MS};
use crate::wording::{duration, start_of_day_ms, window_length};
use crate::{Amount, Analyst, Field, Filter, LimitWindow, SessionRow, SessionTally, Status};

/// An inferred window is exact if the agent has rested for five hours in this time.
const WINDOW_LOOK_BACK_MS: u64 = 48 * HOUR_MS;

/// The day so far. It takes every recent session to make, so it can be saved and used for a while.
///
/// ```
/// use stepfeed_insight::{Analyst, demo};
///
/// let now_ms = 1_800_000_000_000;
/// let (analyst, history) = (Analyst::default(), demo::sessions(now_ms));
/// let Ok(today) = analyst.today(&history, "claude-code", now_ms);
/// let status = analyst.latest_status(&history, now_ms).unwrap().unwrap();
/// println!("{} today", today.cost_with(&status));
/// assert!(today.window.is_some_and(|window| window.resets_at_ms > now_ms));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Today {
    /// When the day began, in Unix milliseconds.
    pub starts_at_ms: u64,
    /// The agent's open window that is nearest to its limit.
    pub window: Option<OpenWindow>,
    /// The cost of each session of the agent, by a hash of its id, so that a saved day names none.
    sessions: Vec<(u64, Amount)>,
    other_agents: Amount,
}

/// A limit window that is open.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenWindow {
    /// Its length.
    pub minutes: u32,
    /// Its end, in Unix milliseconds.
    pub resets_at_ms: u64,
    /// The share of the limit that is used. `None` if the window is inferred.
    pub used_percent: Option<f64>,
}

impl Analyst {
    /// Today's cost of all agents, and the limit window of one.
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn today<H: History>(
        &self,
        history: &H,
        harness: &str,
        now_ms: u64,
    ) -> Result<Today, H::Error> {
        let starts_at_ms = start_of_day_ms(now_ms, &self.time_zone);
        let ends_at_ms = start_of_day_ms(starts_at_ms + 26 * HOUR_MS, &self.time_zone);
        let day = self.with_filter(self.filter.clone().since(starts_at_ms).until(ends_at_ms));
        let (mut sessions, mut other_agents) = (Vec::new(), Amount::default());
        for row in day.view_of(history, &SessionTally::default())?.rows {
            match row.labels.harness == harness {
                true => sessions.push((hash(&row), row.totals.cost)),
                false => other_agents += row.totals.cost,
            }
        }

        let agent = self.with_filter(Filter::default().with(Field::Harness, Some(harness)));
        let recent = Scope::ActiveSince(now_ms.saturating_sub(WINDOW_LOOK_BACK_MS));
        let windows = agent.windows_inferring(history, recent, |it| self.infers_windows_of(it))?;
        // Two days say nothing of where an inferred week began.
        let is_known =
            |it: &&LimitWindow| !it.is_inferred() || it.minutes == RateWindow::FIVE_HOURS;
        let open = windows.iter().filter(is_known).map(|it| OpenWindow {
            minutes: it.minutes,
            resets_at_ms: it.resets_at_ms,
            used_percent: it.used_percent,
        });
        let begun =
            open.filter(|it| it.resets_at_ms <= now_ms + (u64::from(it.minutes) + 5) * MINUTE_MS);
        Ok(Today {
            starts_at_ms,
            window: OpenWindow::fullest(begun, now_ms),
            sessions,
            other_agents,
        })
    }
}

impl Today {
    /// Today's cost, with that of one session and its subagents as of `status`, which may be newer.
    pub fn cost_with(&self, status: &Status) -> Amount {
        let family: HashSet<_> = status.family.rows.iter().map(hash).collect();
        let mut cost = self.other_agents;
        cost += status.family_cost_today;
        self.sessions.iter().filter(|(id, _)| !family.contains(id)).for_each(|(_, it)| cost += *it);
        cost
    }
}

fn hash(row: &SessionRow) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(&row.labels.session)
}

impl OpenWindow {
    /// Of the windows that have not ended, the one nearest to its limit, and else the shortest.
    pub fn fullest(windows: impl IntoIterator<Item = Self>, now_ms: u64) -> Option<Self> {
        let open = windows.into_iter().filter(|window| window.resets_at_ms > now_ms);
        open.max_by_key(|it| (it.used_percent.map(|used| used as u64), Reverse(it.minutes)))
    }

    /// The window in a phrase, such as `5 h limit 42%, resets in 2 h`. A `~` marks an inferred one.
    pub fn describe(&self, now_ms: u64) -> String {
        let (length, left) =
            (window_length(self.minutes), self.resets_at_ms.saturating_sub(now_ms));
        match self.used_percent {
            Some(used) => format!("{length} limit {used:.0}%, resets in {}", duration(left)),
            None => format!("{length} window resets in ~{}", duration(left)),
        }
    }
}
