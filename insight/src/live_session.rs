//! Following a session that is still growing, without going through it again for each step.

use stepfeed_call::{Call, CallKind};

use crate::{Analyst, Break, Outlook, Tracker};

/// How many of the latest calls are assessed again at each update: a streamed call's counts still
/// change, and the steps after a break can settle its cause.
const OPEN_CALLS: usize = 3;

/// The state of one growing session.
///
/// ```
/// use stepfeed_insight::{Analyst, LiveSession, demo};
///
/// let (calls, analyst) = (&demo::sessions(1_800_000_000_000)[0], Analyst::default());
/// let mut live = LiveSession::default();
/// for (index, new) in calls.iter().enumerate() {
///     let from_ms = live.rewind(new.occurred_at_ms);
///     let tail = &calls[calls.partition_point(|call| call.occurred_at_ms < from_ms)..=index];
///     assert!(tail.len() <= 4);
///     live.update(&analyst, tail, |call, found| println!("{} {:?}", call.step_ref, found));
/// }
/// assert!(live.outlook().is_some());
/// ```
#[derive(Clone, Debug, Default)]
pub struct LiveSession {
    /// The tracker after all the calls before `open_from_ms`.
    settled: Option<Tracker>,
    open_from_ms: u64,
    outlook: Option<Outlook>,
}

impl LiveSession {
    /// Prepares for calls that are new or changed from `changed_ms` on, and returns the time from
    /// which [`LiveSession::update`] needs the session's calls. A change far back needs them all.
    pub fn rewind(&mut self, changed_ms: u64) -> u64 {
        if changed_ms < self.open_from_ms {
            *self = Self::default();
        }
        self.open_from_ms
    }

    /// Assesses the calls that [`LiveSession::rewind`] asked for, and visits each with its break.
    pub fn update(
        &mut self,
        analyst: &Analyst,
        calls: &[Call],
        mut visit: impl FnMut(&Call, Option<Box<Break>>),
    ) {
        let Some(first_open) = calls.get(calls.len().saturating_sub(OPEN_CALLS)) else { return };
        self.open_from_ms = first_open.occurred_at_ms;
        let open_from = calls.partition_point(|call| call.occurred_at_ms < self.open_from_ms);
        let mut tracker = self.settled.take().unwrap_or_else(|| analyst.tracker_for(calls));
        for (index, call) in calls.iter().enumerate() {
            if index == open_from {
                self.settled = Some(tracker.clone());
            }
            if call.kind != CallKind::LimitHit {
                visit(
                    call,
                    tracker.push_before(&analyst.prices, call, &calls[index + 1..]).cache_break,
                );
            }
        }
        self.outlook = tracker.outlook();
    }

    /// The cache as the latest call left it.
    pub fn outlook(&self) -> Option<Outlook> {
        self.outlook
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::{Cause, Timeline, demo};

    #[test]
    fn step_by_step_it_ends_with_the_breaks_of_a_report() {
        let (analyst, mut corrections) = (Analyst::default(), 0);
        for calls in demo::sessions(1_800_000_000_000) {
            let (mut live, mut causes) = (LiveSession::default(), BTreeMap::<_, Cause>::new());
            for (index, new) in calls.iter().enumerate() {
                let from_ms = live.rewind(new.occurred_at_ms);
                let from = calls.partition_point(|call| call.occurred_at_ms < from_ms);
                live.update(&analyst, &calls[from..=index], |call, found| {
                    let Some(found) = found else { return };
                    let before = causes.insert(call.step_ref.clone(), found.cause.clone());
                    corrections += usize::from(before.is_some_and(|it| it != found.cause));
                });
            }
            let timeline = Timeline::new(&analyst, &calls);
            let breaks = timeline.entries.into_iter().filter_map(|entry| entry.cache_break);
            assert_eq!(causes, breaks.map(|it| (it.step_ref, it.cause)).collect());
            assert_eq!(live.outlook(), timeline.outlook);
        }
        assert!(corrections > 0, "a provider's miss shows only at the next step");
    }
}
