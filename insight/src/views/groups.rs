//! Totals per model, project or other group, over all selected time.

use std::collections::BTreeMap;

use stepfeed_call::Call;

use crate::{Analyst, Field, Order, Period, PeriodRow, PeriodTally, Ranked, Sort, Tally, Totals};

/// The totals of one group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupRow {
    /// Its value of each field, where the calls have one.
    pub group: Vec<Option<String>>,
    /// The sums.
    pub totals: Totals,
    last_day: u64,
}

/// Totals each group that has calls, costliest first.
///
/// ```
/// use stepfeed_insight::{Analyst, Field, GroupTally, demo};
///
/// let tally = GroupTally::new(&[Field::Harness, Field::Model]);
/// let groups = Analyst::default().view(tally, demo::sessions(1_800_000_000_000));
/// assert_eq!(groups[0].group.len(), 2);
/// assert!(groups[0].totals.cost.usd() >= groups[1].totals.cost.usd());
/// ```
#[derive(Clone, Debug)]
pub struct GroupTally(PeriodTally);

impl GroupTally {
    /// An empty tally.
    pub fn new(by: &[Field]) -> Self {
        Self(PeriodTally::new(Period::Day, by))
    }
}

impl Tally for GroupTally {
    type View = Vec<GroupRow>;

    fn shows_projects(&self) -> bool {
        self.0.shows_projects()
    }

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        // Not its `add`, which would mark the days that the filter cuts.
        analyst.assess(session, |_, call, found| self.0.record(&analyst.time_zone, call, &found));
    }

    fn merge(self, other: Self) -> Self {
        Self(self.0.merge(other.0))
    }

    fn finish(self) -> Vec<GroupRow> {
        let mut groups = BTreeMap::<_, GroupRow>::new();
        for day in self.0.finish() {
            let (last_day, PeriodRow { group, totals, .. }) = (day.time(), day);
            let row = groups.entry(group).or_default();
            row.totals += &totals;
            row.last_day = last_day;
        }
        let mut rows = groups.into_iter().map(|(group, row)| GroupRow { group, ..row }).collect();
        Order { sort: Some(Sort::Cost), limit: None }.arrange(&mut rows);
        rows
    }
}

impl Ranked for GroupRow {
    fn totals(&self) -> Totals {
        self.totals
    }

    fn time(&self) -> u64 {
        self.last_day
    }
}
