//! Sorting and cutting a list, the same way for every kind of row.

use std::cmp::Reverse;
use std::str::FromStr;

use super::error::Problem;
use crate::{Totals, Usd};

/// What a list is sorted by, the most or the latest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// The cost. Rows without a price follow, by their tokens.
    Cost,
    /// The waste. Rows without a priced break follow, by their lost tokens.
    Waste,
    /// The number of steps.
    Steps,
    /// The time.
    Time,
}

/// How a list is sorted and cut. The default leaves it as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// What to sort by, if not by the list's own order.
    pub sort: Option<Sort>,
    /// The most rows to keep.
    pub limit: Option<usize>,
}

impl Sort {
    /// Every one.
    pub const ALL: [Self; 4] = [Self::Cost, Self::Waste, Self::Steps, Self::Time];

    /// The name that it is parsed from.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cost => "cost",
            Self::Waste => "waste",
            Self::Steps => "steps",
            Self::Time => "time",
        }
    }

    /// A key by which the row with these totals and this time sorts into its place.
    pub(crate) fn key(self, totals: &Totals, time: u64) -> Reverse<(Option<Usd>, u64)> {
        Reverse(match self {
            Self::Cost => (totals.cost.usd(), totals.unpriced_tokens),
            Self::Waste => (totals.losses.waste.usd(), totals.losses.lost_tokens),
            Self::Steps => (None, totals.steps),
            Self::Time => (None, time),
        })
    }
}

impl FromStr for Sort {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        let found = Self::ALL.into_iter().find(|sort| name.eq_ignore_ascii_case(sort.as_str()));
        found.ok_or_else(|| Problem::not_one_of(name, Self::ALL.map(Self::as_str)))
    }
}

/// A row of a list that an [`Order`] can arrange.
pub trait Ranked {
    /// Whether such a list runs from the oldest to the latest unless it is sorted.
    const IS_CHRONOLOGICAL: bool = false;

    /// Its sums.
    fn totals(&self) -> Totals;

    /// A number that is higher for a later row.
    fn time(&self) -> u64;
}

impl Order {
    /// Sorts and cuts a list, and returns how many rows it left out. Rows that tie keep their
    /// order. A list that runs forward in time keeps its end, as that is the latest.
    ///
    /// ```
    /// use stepfeed_insight::{Analyst, Order, Period, PeriodTally, demo};
    ///
    /// let tally = PeriodTally::new(Period::Day, &[]);
    /// let mut days = Analyst::default().view(tally, demo::sessions(1_800_000_000_000));
    /// let last = days.last().cloned();
    /// assert!(Order { sort: None, limit: Some(1) }.arrange(&mut days) > 0);
    /// assert_eq!(days, Vec::from_iter(last));
    /// ```
    pub fn arrange<Row: Ranked>(self, rows: &mut Vec<Row>) -> usize {
        if let Some(sort) = self.sort {
            rows.sort_by_cached_key(|row| sort.key(&row.totals(), row.time()));
        }
        let left_out = rows.len().saturating_sub(self.limit.unwrap_or(usize::MAX));
        if self.sort.is_none() && Row::IS_CHRONOLOGICAL {
            rows.drain(..left_out);
        } else {
            rows.truncate(rows.len() - left_out);
        }
        left_out
    }
}
