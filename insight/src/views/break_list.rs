//! Every break, costliest first.

use stepfeed_harnesses::Call;

use crate::{Analyst, Break, Tally};

/// Lists every break: costliest first, then the unpriced by size, then the expected.
///
/// ```
/// use stepfeed_insight::{Analyst, BreakTally, demo};
///
/// let breaks = Analyst::default().view(BreakTally::default(), demo::sessions(1_800_000_000_000));
/// assert!(breaks[0].waste >= breaks[1].waste);
/// ```
#[derive(Clone, Debug, Default)]
pub struct BreakTally(Vec<Break>);

impl Tally for BreakTally {
    type View = Vec<Break>;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        analyst.assess(session, |_, _, found| self.0.extend(found.cache_break.map(|it| *it)));
    }

    fn merge(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn finish(mut self) -> Vec<Break> {
        let weight =
            |it: &Break| (!it.cause.is_expected(), it.waste, it.lost_tokens, it.occurred_at_ms);
        self.0.sort_unstable_by(|a, b| {
            let by_identity =
                || (&a.labels.harness, &a.step_ref).cmp(&(&b.labels.harness, &b.step_ref));
            weight(b).cmp(&weight(a)).then_with(by_identity)
        });
        self.0
    }
}
