//! Single steps in an order, such as the ten costliest.

use std::cmp::Reverse;
use std::sync::Arc;

use stepfeed_call::{Call, Labels};

use crate::{Amount, Analyst, Order, Sort, Tally, Totals, Usd};

/// The steps that an order keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepList {
    /// The steps: sorted, or else oldest first.
    pub steps: Vec<ListedStep>,
    /// How many more were selected.
    pub left_out: usize,
}

/// One step of a [`StepList`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedStep {
    /// Its agent, session and the rest.
    pub labels: Arc<Labels>,
    /// Its id.
    pub step_ref: String,
    /// What it cost.
    pub cost: Amount,
    /// What its break wasted.
    pub waste: Amount,
    place: Place,
}

/// Lower for a step that comes earlier in the sorted list.
type Place = (Reverse<(Option<Usd>, u64)>, Reverse<u64>);

/// Makes a [`StepList`]. With a limit, its memory does not grow with the history.
///
/// ```
/// use stepfeed_insight::{Analyst, Order, Sort, StepTally, demo};
///
/// let tally = StepTally::new(Order { sort: Some(Sort::Cost), limit: Some(2) });
/// let list = Analyst::default().view(tally, demo::sessions(1_800_000_000_000));
/// assert!(list.steps.len() == 2 && list.steps[0].cost >= list.steps[1].cost);
/// ```
#[derive(Clone, Debug)]
pub struct StepTally {
    order: Order,
    list: StepList,
    /// The place of the last step that a cut kept. No step after it can make the list.
    last_place: Option<Place>,
}

impl StepTally {
    /// An empty tally. A limit without a sort keeps the latest steps.
    pub fn new(order: Order) -> Self {
        Self { order, list: StepList::default(), last_place: None }
    }

    fn limit(&self) -> usize {
        self.order.limit.unwrap_or(usize::MAX)
    }

    fn cut(&mut self) {
        fn key(step: &ListedStep) -> impl Ord {
            (step.place, &step.labels.harness, &step.step_ref)
        }
        let (limit, StepList { steps, left_out }) = (self.limit(), &mut self.list);
        steps.sort_by(|a, b| key(a).cmp(&key(b)));
        *left_out += steps.len().saturating_sub(limit);
        steps.truncate(limit);
        self.last_place = steps.get(limit.saturating_sub(1)).map(|step| step.place);
    }
}

impl Tally for StepTally {
    type View = StepList;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let sort = self.order.sort.unwrap_or(Sort::Time);
        analyst.assess(session, |_, call, found| {
            if !call.is_step() {
                return;
            }
            let (mut totals, at_ms) = (Totals::default(), call.occurred_at_ms);
            totals.record(call, &found);
            let place = (sort.key(&totals, at_ms), Reverse(at_ms));
            if self.last_place.is_some_and(|last| place > last) {
                self.list.left_out += 1;
                return;
            }
            let (labels, step_ref) = (call.labels.clone(), call.step_ref.clone());
            let (cost, waste) = (totals.cost, totals.losses.waste);
            self.list.steps.push(ListedStep { labels, step_ref, cost, waste, place });
        });
        if self.list.steps.len() / 2 > self.limit() {
            self.cut();
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.list.steps.extend(other.list.steps);
        self.list.left_out += other.list.left_out;
        self
    }

    fn finish(mut self) -> StepList {
        self.cut();
        if self.order.sort.is_none() {
            self.list.steps.reverse();
        }
        self.list
    }
}
