//! A period against the one before it.

use jiff::ToSpan;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use stepfeed_call::History;

use crate::units::DAY_MS;
use crate::wording::{counted, percent, time, timestamp};
use crate::{Analyst, Overview, Period, PeriodRow, Totals};

/// With no period asked for, the last days with calls are compared with as many before them.
const USUAL_DAYS: i64 = 7;

/// The totals of a period, and of the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// The later period.
    pub current: PeriodTotals,
    /// The earlier one.
    pub previous: PeriodTotals,
    is_whole_view: bool,
}

/// The sums of the selected calls in a stretch of time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeriodTotals {
    /// The first moment, in Unix milliseconds.
    pub since_ms: u64,
    /// The first moment that is left out.
    pub until_ms: u64,
    /// The sums.
    pub totals: Totals,
}

impl Analyst {
    /// Compares this analyst's overview with the period before. If the filter has no start, its
    /// last seven days are compared. `None` if the earlier period has no calls.
    ///
    /// ```
    /// use stepfeed_insight::{Analyst, Filter, OverviewTally, demo};
    ///
    /// let (now_ms, days_3) = (1_800_000_000_000, 3 * 86_400_000);
    /// let history = demo::sessions(now_ms);
    /// let analyst = Analyst::default().with_filter(Filter::default().since(now_ms - days_3));
    /// let overview = analyst.view(OverviewTally::default(), &history);
    /// let Ok(comparison) = analyst.compare(&history, &overview, now_ms);
    /// assert_eq!(comparison.unwrap().previous.since_ms, now_ms - 2 * days_3);
    /// ```
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn compare<H: History>(
        &self,
        history: &H,
        overview: &Overview,
        now_ms: u64,
    ) -> Result<Option<Comparison>, H::Error> {
        let Some(since_ms) = self.filter.since_ms else {
            return Ok(last_days(&overview.days, &self.time_zone, now_ms));
        };
        let until_ms = self.filter.until_ms.unwrap_or(u64::MAX).min(now_ms).max(since_ms);
        let current = PeriodTotals { since_ms, until_ms, totals: overview.totals };
        let Some([since_ms, until_ms]) = period_before(since_ms, until_ms, &self.time_zone) else {
            return Ok(None);
        };
        let mut earlier = self.clone();
        (earlier.filter.since_ms, earlier.filter.until_ms) = (Some(since_ms), Some(until_ms));
        let totals = earlier.totals_of(history)?;
        Ok(Comparison::new(current, PeriodTotals { since_ms, until_ms, totals }, true))
    }
}

/// A period that starts at midnight moves back by whole days, so that this morning is compared with
/// yesterday's. One that starts with a month moves back by whole months, unless it is a week or less.
fn period_before(since_ms: u64, until_ms: u64, zone: &TimeZone) -> Option<[u64; 2]> {
    let [since, until] = [since_ms, until_ms].map(|at_ms| zone.to_datetime(timestamp(at_ms)));
    if since.time() != Time::midnight() {
        return Some([since_ms.saturating_sub(until_ms - since_ms), since_ms]);
    }
    let last_day = zone.to_datetime(timestamp(until_ms.saturating_sub(1))).date();
    let count = |period: Period| period.between(since.date(), last_day) as i64 + 1;
    let shift = match since.day() == 1 && count(Period::Day) > USUAL_DAYS {
        true => jiff::Span::new().try_months(count(Period::Month)),
        false => jiff::Span::new().try_days(count(Period::Day)),
    };
    let shift = shift.ok()?;
    let earlier = |at: jiff::civil::DateTime| unix_ms(at.checked_sub(shift).ok()?, zone);
    Some([earlier(since)?, earlier(until)?])
}

fn last_days(days: &[PeriodRow], zone: &TimeZone, now_ms: u64) -> Option<Comparison> {
    let today = zone.to_datetime(timestamp(now_ms)).date();
    let end = days.iter().rfind(|day| day.start <= today)?.start.tomorrow().ok()?;
    let period = |end: Date| {
        let start = end.checked_sub(USUAL_DAYS.days()).ok()?;
        let within = days.iter().filter(|day| (start..end).contains(&day.start));
        let (since_ms, until_ms) = (unix_ms(start.into(), zone)?, unix_ms(end.into(), zone)?);
        Some((
            start,
            PeriodTotals { since_ms, until_ms, totals: within.map(|it| &it.totals).sum() },
        ))
    };
    let (start, current) = period(end)?;
    Comparison::new(current, period(start)?.1, false)
}

fn unix_ms(at: jiff::civil::DateTime, zone: &TimeZone) -> Option<u64> {
    zone.to_timestamp(at).ok()?.as_millisecond().try_into().ok()
}

impl Comparison {
    fn new(current: PeriodTotals, previous: PeriodTotals, is_whole_view: bool) -> Option<Self> {
        (!previous.totals.is_empty()).then_some(Self { current, previous, is_whole_view })
    }

    /// Both periods' spend and waste, and the change, in a sentence.
    pub fn describe(&self, zone: &TimeZone) -> String {
        let PeriodTotals { since_ms, until_ms, totals: before } = &self.previous;
        let now = &self.current.totals;
        let last_moment = |until_ms: u64, format| time(until_ms.saturating_sub(1), zone, format);
        let lead = if self.is_whole_view {
            let format = if until_ms - since_ms < DAY_MS { "%F %R" } else { "%F" };
            format!(
                "Against {} to {}",
                time(*since_ms, zone, format),
                last_moment(*until_ms, format)
            )
        } else {
            let (days, last) =
                (counted(USUAL_DAYS as u64, "day"), last_moment(self.current.until_ms, "%F"));
            format!("The {days} to {last}, against the {USUAL_DAYS} before")
        };
        let change = now.cost.usd().zip(before.cost.usd()).filter(|(_, it)| it.dollars() > 0.0);
        let change = change.filter(|_| !now.cost.is_partial() && !before.cost.is_partial());
        let change = change.map(|(now, before)| now.dollars() / before.dollars() - 1.0);
        let change = change.map(|it| {
            format!(" ({}{})", if it < 0.0 { "down " } else { "up " }, percent(it.abs()))
        });
        let waste = |totals: &Totals| match totals.waste_share() {
            Some(share) => format!("{} ({})", totals.waste_label(), percent(share)),
            None => totals.waste_label(),
        };
        let (change, [from, to]) = (change.unwrap_or_default(), [before, now].map(waste));
        format!("{lead}: spend {} → {}{change}, waste {from} → {to}.", before.cost, now.cost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_period_before_is_its_like() {
        let zone = TimeZone::UTC;
        let ms = |at: &str| unix_ms(at.parse().unwrap(), &zone).unwrap();
        for [since, until, before_since, before_until] in [
            ["2027-01-10T09:00", "2027-01-17T09:00", "2027-01-03T09:00", "2027-01-10T09:00"],
            ["2027-01-01T00:00", "2027-01-01T11:00", "2026-12-31T00:00", "2026-12-31T11:00"],
            ["2027-01-04T00:00", "2027-01-11T00:00", "2026-12-28T00:00", "2027-01-04T00:00"],
            ["2027-03-01T00:00", "2027-04-01T00:00", "2027-02-01T00:00", "2027-03-01T00:00"],
            ["2027-03-01T00:00", "2027-03-20T12:00", "2027-02-01T00:00", "2027-02-20T12:00"],
        ] {
            let expected = [before_since, before_until].map(ms);
            assert_eq!(period_before(ms(since), ms(until), &zone), Some(expected), "{since}");
        }
    }
}
