//! Totals per hour, day, week or month.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use stepfeed_call::{Call, History};

use super::merge_maps;
use crate::units::HOUR_MS;
use crate::wording::timestamp;
use crate::{Analyst, Assessment, Field, Ranked, Tally, Totals};

/// A stretch of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    /// An hour of the clock.
    Hour,
    /// A day.
    Day,
    /// A week from Monday.
    Week,
    /// A month.
    Month,
}

impl Period {
    /// The first day of the period that holds `date`.
    pub fn start(self, date: Date) -> Date {
        match self {
            Self::Hour | Self::Day => date,
            Self::Week => date.saturating_sub(date.weekday().to_monday_zero_offset().days()),
            Self::Month => date.first_of_month(),
        }
    }

    /// How many periods after that of `first` comes that of `last`.
    ///
    /// ```
    /// use jiff::civil::date;
    /// use stepfeed_insight::Period::{Day, Month, Week};
    ///
    /// let (sunday, monday) = (date(2026, 12, 27), date(2027, 1, 4));
    /// assert_eq!([Day, Week, Month].map(|period| period.between(sunday, monday)), [8, 2, 1]);
    /// ```
    pub fn between(self, first: Date, last: Date) -> usize {
        let days = self.start(last).duration_since(self.start(first)).as_hours() / 24;
        let months = |date: Date| i64::from(date.year()) * 12 + i64::from(date.month());
        let count = match self {
            Self::Hour => days * 24,
            Self::Day => days,
            Self::Week => days / 7,
            Self::Month => months(last) - months(first),
        };
        count.try_into().unwrap_or(0)
    }

    /// The heading of a column of such periods.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Hour => "Hour",
            Self::Day => "Day",
            Self::Week => "Week of",
            Self::Month => "Month",
        }
    }

    /// The name of the period that starts on a day: that date, or `2027-01` for a month.
    pub fn label(self, start: Date) -> String {
        start.strftime(if self == Self::Month { "%Y-%m" } else { "%F" }).to_string()
    }
}

/// The totals of one period, or of one group in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeriodRow {
    /// The period's first day.
    pub start: Date,
    /// The hour of that day, if the period is an hour.
    pub hour: Option<u8>,
    /// The value of each field that periods are split by, where the calls have one.
    pub group: Vec<Option<String>>,
    /// The sums.
    pub totals: Totals,
}

impl PeriodRow {
    pub(super) fn whole((start, totals): (Date, Totals)) -> Self {
        Self { start, totals, ..Self::default() }
    }

    /// The name of its period: `2027-01-02 15:00`, `2027-01-02` or `2027-01`.
    pub fn label(&self, period: Period) -> String {
        let hour = self.hour.map(|hour| format!(" {hour:02}:00"));
        period.label(self.start) + hour.as_deref().unwrap_or_default()
    }
}

impl Ranked for PeriodRow {
    const IS_CHRONOLOGICAL: bool = true;

    fn totals(&self) -> Totals {
        self.totals
    }

    fn time(&self) -> u64 {
        Period::Hour.between(Date::ZERO, self.start) as u64 + u64::from(self.hour.unwrap_or(0))
    }
}

/// Totals each period that has calls, oldest first, and the costliest group of each first.
///
/// ```
/// use stepfeed_insight::{Analyst, Field, Period, PeriodTally, demo};
///
/// let tally = PeriodTally::new(Period::Week, &[Field::Harness]);
/// for row in Analyst::default().view(tally, demo::sessions(1_800_000_000_000)) {
///     assert_eq!(row.start.weekday(), jiff::civil::Weekday::Monday);
///     println!("{} {:?} {}", row.start, row.group, row.totals.cost);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct PeriodTally {
    period: Period,
    by: Vec<Field>,
    rows: BTreeMap<RowKey, Totals>,
    run: Option<Run>,
    /// The periods in which the filter starts or ends, as the start and hour of their rows.
    cut: Option<Vec<(Date, Option<u8>)>>,
}

/// The start, hour and group of a [`PeriodRow`].
type RowKey = (Date, Option<u8>, Vec<Option<String>>);

/// Neighbouring calls of one day or hour, and group, which need no calendar or map look-up.
#[derive(Clone, Debug)]
struct Run {
    span_ms: Range<u64>,
    row: PeriodRow,
}

impl PeriodTally {
    /// An empty tally.
    pub fn new(period: Period, by: &[Field]) -> Self {
        Self { period, by: by.to_vec(), rows: BTreeMap::new(), run: None, cut: None }
    }

    pub(super) fn record(&mut self, zone: &TimeZone, call: &Call, assessment: &Assessment) {
        let at_ms = call.occurred_at_ms;
        let group = || self.by.iter().map(|field| field.of(&call.labels));
        if let Some(Run { span_ms, row }) = &mut self.run
            && span_ms.contains(&at_ms)
            && group().eq(row.group.iter().map(Option::as_deref))
        {
            return row.totals.record(call, assessment);
        }
        let group = group().map(|value| value.map(str::to_owned)).collect();
        let ((start, hour), end_ms) = self.period_at(zone, at_ms);
        let mut row = PeriodRow { start, hour, group, totals: Totals::default() };
        row.totals.record(call, assessment);
        row.totals.omissions.is_period_cut =
            self.cut.iter().flatten().any(|&it| it == (start, hour));
        self.end_run();
        self.run = Some(Run { span_ms: at_ms..end_ms, row });
    }

    /// The start and hour of a moment's period, and a later moment up to which it stays the same.
    fn period_at(&self, zone: &TimeZone, at_ms: u64) -> ((Date, Option<u8>), u64) {
        let is_hourly = self.period == Period::Hour;
        let (local, end_ms) =
            local_time(zone, at_ms, if is_hourly { HOUR_MS } else { 24 * HOUR_MS });
        ((self.period.start(local.date()), is_hourly.then_some(local.hour() as u8)), end_ms)
    }

    fn periods_cut_by(&self, analyst: &Analyst) -> Vec<(Date, Option<u8>)> {
        let period = |at_ms| self.period_at(&analyst.time_zone, at_ms).0;
        let bounds = [analyst.filter.since_ms, analyst.filter.until_ms].into_iter().flatten();
        bounds
            .filter(|&at_ms| at_ms > 0 && period(at_ms - 1) == period(at_ms))
            .map(period)
            .collect()
    }

    fn end_run(&mut self) {
        if let Some(Run { row, .. }) = self.run.take() {
            *self.rows.entry((row.start, row.hour, row.group)).or_default() += &row.totals;
        }
    }
}

/// The clock at a moment, and a later moment up to which it stays in the same hour or day.
fn local_time(zone: &TimeZone, at_ms: u64, unit_ms: u64) -> (DateTime, u64) {
    let at = timestamp(at_ms);
    let local = zone.to_datetime(at);
    let elapsed_ms = local.time().duration_since(jiff::civil::Time::midnight()).as_millis();
    let end_ms = at_ms.saturating_add(unit_ms - elapsed_ms as u64 % unit_ms);
    let clock_change = zone.following(at).next().map(|it| it.timestamp().as_millisecond() as u64);
    (local, end_ms.min(clock_change.unwrap_or(u64::MAX)))
}

impl Tally for PeriodTally {
    type View = Vec<PeriodRow>;

    fn shows_projects(&self) -> bool {
        self.by.contains(&Field::Project)
    }

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        if self.cut.is_none() {
            self.cut = Some(self.periods_cut_by(analyst));
        }
        analyst.assess(session, |_, call, found| self.record(&analyst.time_zone, call, &found));
    }

    fn merge(mut self, mut other: Self) -> Self {
        other.end_run();
        merge_maps(&mut self.rows, other.rows, |sum, totals| *sum += &totals);
        self
    }

    fn finish(mut self) -> Vec<PeriodRow> {
        self.end_run();
        let row = |((start, hour, group), totals)| PeriodRow { start, hour, group, totals };
        let mut rows: Vec<_> = self.rows.into_iter().map(row).collect();
        rows.sort_by_key(|row| (row.start, row.hour, Reverse(row.totals.cost.usd())));
        rows
    }
}

impl Analyst {
    /// The sums of all selected calls.
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn totals_of<H: History>(&self, history: &H) -> Result<Totals, H::Error> {
        let months = self.view_of(history, &PeriodTally::new(Period::Month, &[]))?;
        Ok(months.iter().map(|row| &row.totals).sum())
    }
}
