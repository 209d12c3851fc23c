//! Totals per day, week or month.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use stepfeed_harnesses::{Call, Labels};

use super::merge_maps;
use crate::wording::timestamp;
use crate::{Analyst, Assessment, Tally, Totals};

/// A stretch of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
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
            Self::Day => date,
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
            Self::Day => days,
            Self::Week => days / 7,
            Self::Month => months(last) - months(first),
        };
        count.try_into().unwrap_or(0)
    }

    /// The name of the period that starts on a day: that date, or `2027-01` for a month.
    pub fn label(self, start: Date) -> String {
        start.strftime(if self == Self::Month { "%Y-%m" } else { "%F" }).to_string()
    }
}

/// What to split each period by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupBy {
    /// The model's id.
    Model,
    /// The project's path.
    Project,
    /// The agent.
    Harness,
}

impl GroupBy {
    fn group(self, labels: &Labels) -> Option<&str> {
        match self {
            Self::Model => labels.model.as_deref(),
            Self::Project => labels.project.as_deref(),
            Self::Harness => Some(&labels.harness),
        }
    }
}

/// The totals of one period, or of one group in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PeriodRow {
    /// The period's first day.
    pub start: Date,
    /// The model, project or agent, if periods are split and the calls name one.
    pub group: Option<String>,
    /// The sums.
    pub totals: Totals,
}

/// Totals each period that has calls, oldest first.
///
/// ```
/// use stepfeed_insight::{Analyst, GroupBy, Period, PeriodTally, demo};
///
/// let tally = PeriodTally::new(Period::Week, Some(GroupBy::Harness));
/// for row in Analyst::default().view(tally, demo::sessions(1_800_000_000_000)) {
///     assert_eq!(row.start.weekday(), jiff::civil::Weekday::Monday);
///     println!("{} {:?} {}", row.start, row.group, row.totals.cost);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct PeriodTally {
    period: Period,
    by: Option<GroupBy>,
    rows: BTreeMap<(Date, Option<String>), Totals>,
    run: Option<Run>,
}

/// Neighbouring calls of one day and group, which need no calendar or map look-up.
#[derive(Clone, Debug)]
struct Run {
    span_ms: Range<u64>,
    row: PeriodRow,
}

impl PeriodTally {
    /// An empty tally.
    pub fn new(period: Period, by: Option<GroupBy>) -> Self {
        Self { period, by, rows: BTreeMap::new(), run: None }
    }

    pub(super) fn record(&mut self, zone: &TimeZone, call: &Call, assessment: &Assessment) {
        let at_ms = call.occurred_at_ms;
        let group = self.by.and_then(|by| by.group(&call.labels));
        let fits = |run: &Run| run.span_ms.contains(&at_ms) && run.row.group.as_deref() == group;
        if !self.run.as_ref().is_some_and(fits) {
            self.end_run();
        }
        let run = self.run.get_or_insert_with(|| {
            let (date, end_ms) = day_of(zone, at_ms);
            let (start, group) = (self.period.start(date), group.map(str::to_owned));
            Run {
                span_ms: at_ms..end_ms,
                row: PeriodRow { start, group, totals: Totals::default() },
            }
        });
        run.row.totals.record(call, assessment);
    }

    fn end_run(&mut self) {
        if let Some(Run { row, .. }) = self.run.take() {
            *self.rows.entry((row.start, row.group)).or_default() += &row.totals;
        }
    }
}

/// The date at a moment, and a later moment up to which the date stays the same.
fn day_of(zone: &TimeZone, at_ms: u64) -> (Date, u64) {
    let at = timestamp(at_ms);
    let local = zone.to_datetime(at);
    let elapsed_ms = local.time().duration_since(jiff::civil::Time::midnight()).as_millis();
    let midnight_ms = at_ms.saturating_add(86_400_000 - elapsed_ms as u64);
    let clock_change = zone.following(at).next().map(|it| it.timestamp().as_millisecond() as u64);
    (local.date(), midnight_ms.min(clock_change.unwrap_or(u64::MAX)))
}

impl Tally for PeriodTally {
    type View = Vec<PeriodRow>;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        analyst.assess(session, |_, call, found| self.record(&analyst.time_zone, call, &found));
    }

    fn merge(mut self, mut other: Self) -> Self {
        other.end_run();
        merge_maps(&mut self.rows, other.rows, |sum, totals| *sum += &totals);
        self
    }

    fn finish(mut self) -> Vec<PeriodRow> {
        self.end_run();
        let rows = self.rows.into_iter();
        rows.map(|((start, group), totals)| PeriodRow { start, group, totals }).collect()
    }
}
