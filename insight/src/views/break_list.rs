//! Every break, costliest first.

use std::cmp::{Ordering, Reverse};

use stepfeed_call::Call;

use crate::{Analyst, Break, Order, Sort, Tally, Totals, Usd};

/// Every break, and the totals of the calls among which they are.
///
/// ```
/// use stepfeed_insight::{Analyst, BreakTally, demo};
///
/// let list = Analyst::default().view(BreakTally::default(), demo::sessions(1_800_000_000_000));
/// assert!(list.breaks[0].waste >= list.breaks[1].waste);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BreakList {
    /// The costliest first, then the unpriced by size, then the expected.
    pub breaks: Vec<Break>,
    /// The sums of all selected calls.
    pub totals: Totals,
    /// The cost of the step of each break.
    step_costs: Vec<Option<Usd>>,
}

impl BreakList {
    /// Sorts and cuts the list, and returns how many breaks it left out. A break's cost is that of
    /// its whole step. The totals stay those of all.
    pub fn arrange(&mut self, Order { sort, limit }: Order) -> usize {
        self.sort_by(|(a, a_cost), (b, b_cost)| match sort {
            Some(Sort::Cost) => b_cost.cmp(a_cost),
            Some(Sort::Time) => b.occurred_at_ms.cmp(&a.occurred_at_ms),
            Some(Sort::Waste | Sort::Steps) | None => Ordering::Equal,
        });
        let left_out = self.breaks.len().saturating_sub(limit.unwrap_or(usize::MAX));
        self.breaks.truncate(self.breaks.len() - left_out);
        self.step_costs.truncate(self.breaks.len());
        left_out
    }

    /// Sorts by `first`, and then by waste.
    fn sort_by(&mut self, first: impl Fn(&Costed, &Costed) -> Ordering) {
        let mut rows: Vec<_> = self.breaks.drain(..).zip(self.step_costs.drain(..)).collect();
        rows.sort_unstable_by(|a, b| first(a, b).then_with(|| weight(&a.0).cmp(&weight(&b.0))));
        (self.breaks, self.step_costs) = rows.into_iter().unzip();
    }
}

/// A key that puts the costliest break first.
pub(super) fn weight(it: &Break) -> impl Ord {
    let size = (!it.cause.is_expected(), it.waste, it.lost_tokens, it.occurred_at_ms);
    (Reverse(size), &it.labels.harness, &it.step_ref)
}

type Costed = (Break, Option<Usd>);

/// Makes a [`BreakList`].
#[derive(Clone, Debug, Default)]
pub struct BreakTally(BreakList);

impl Tally for BreakTally {
    type View = BreakList;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        analyst.assess(session, |_, call, found| {
            self.0.totals.record(call, &found);
            self.0.step_costs.extend(found.cache_break.is_some().then_some(found.cost));
            self.0.breaks.extend(found.cache_break.map(|it| *it));
        });
    }

    fn merge(mut self, other: Self) -> Self {
        self.0.breaks.extend(other.0.breaks);
        self.0.step_costs.extend(other.0.step_costs);
        self.0.totals += &other.0.totals;
        self
    }

    fn finish(mut self) -> BreakList {
        self.0.sort_by(|_, _| Ordering::Equal);
        self.0
    }
}
