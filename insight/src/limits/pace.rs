//! How fast an open window is being used, and where that leads.

use jiff::tz::TimeZone;

use crate::wording::{duration, time};
use crate::{Totals, Usd};

const HOUR_MS: f64 = 3_600_000.0;
/// A window's first minutes say little, so what they used is spread over at least this long.
const SHORTEST_SAMPLE_MS: u64 = 15 * 60_000;

/// The average rate of an open window so far, carried on to its end.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pace {
    /// The cost of an hour, if any call has a price and the filter does not cut the window.
    pub cost_per_hour: Option<Usd>,
    /// The window's cost by its end.
    pub projected_cost: Option<Usd>,
    /// The share of the limit by its end, if the agent records it. It can be above 100.
    pub projected_percent: Option<f64>,
    /// When the limit will be reached, if that is yet to come and before the window's end.
    pub full_at_ms: Option<u64>,
    left_ms: u64,
    is_fully_priced: bool,
}

impl Pace {
    /// The pace of a window from `starts_at_ms` to `resets_at_ms`, whose first call was made at
    /// `first_call_ms`.
    pub(super) fn new(
        [starts_at_ms, first_call_ms, now_ms, resets_at_ms]: [u64; 4],
        totals: &Totals,
        used_percent: Option<f64>,
    ) -> Self {
        let left_ms = resets_at_ms.saturating_sub(now_ms);
        let since = |from_ms: u64| now_ms.saturating_sub(from_ms).max(SHORTEST_SAMPLE_MS) as f64;
        let whole_cost = totals.cost.usd().filter(|_| !totals.omissions.is_period_cut);
        let cost = whole_cost.map(|usd| (usd, usd.dollars() / since(first_call_ms)));
        // The share is the whole account's, which may have been used before our first call.
        let percent =
            used_percent.filter(|&it| it < 100.0).map(|it| (it, it / since(starts_at_ms)));
        let until_full_ms = percent.map(|(used, per_ms)| ((100.0 - used) / per_ms) as u64);
        Self {
            cost_per_hour: cost.map(|(_, per_ms)| Usd::from_dollars(per_ms * HOUR_MS)),
            projected_cost: cost.map(|(usd, rate)| usd + Usd::from_dollars(rate * left_ms as f64)),
            projected_percent: percent.map(|(used, per_ms)| used + per_ms * left_ms as f64),
            full_at_ms: until_full_ms.filter(|&it| it < left_ms).map(|it| now_ms + it),
            left_ms,
            is_fully_priced: !totals.cost.is_partial(),
        }
    }

    /// The time left, the burn rate and where it leads, in a sentence or two.
    pub fn describe(&self, zone: &TimeZone) -> String {
        let mut text = format!("Resets in {}.", duration(self.left_ms));
        if let Some((rate, total)) = self.cost_per_hour.zip(self.projected_cost) {
            let more = if self.is_fully_priced { "" } else { "+" };
            text += &format!(" At {rate}{more} an hour, it ends at {total}{more}.");
        }
        match (self.full_at_ms, self.projected_percent) {
            (Some(at_ms), _) => {
                text + &format!(" At this pace the limit is hit at {}.", time(at_ms, zone, "%a %R"))
            }
            (None, Some(percent)) => text + &format!(" On course for {percent:.0}% of the limit."),
            (None, None) => text,
        }
    }
}
