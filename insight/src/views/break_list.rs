//! Every break, costliest first.

use stepfeed_harnesses::Call;

use crate::{Analyst, Break, Tally, Totals};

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
}

/// Makes a [`BreakList`].
#[derive(Clone, Debug, Default)]
pub struct BreakTally(BreakList);

impl Tally for BreakTally {
    type View = BreakList;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        analyst.assess(session, |_, call, found| {
            self.0.totals.record(call, &found);
            self.0.breaks.extend(found.cache_break.map(|it| *it));
        });
    }

    fn merge(mut self, other: Self) -> Self {
        self.0.breaks.extend(other.0.breaks);
        self.0.totals += &other.0.totals;
        self
    }

    fn finish(mut self) -> BreakList {
        let weight =
            |it: &Break| (!it.cause.is_expected(), it.waste, it.lost_tokens, it.occurred_at_ms);
        self.0.breaks.sort_unstable_by(|a, b| {
            let by_identity =
                || (&a.labels.harness, &a.step_ref).cmp(&(&b.labels.harness, &b.step_ref));
            weight(b).cmp(&weight(a)).then_with(by_identity)
        });
        self.0
    }
}
