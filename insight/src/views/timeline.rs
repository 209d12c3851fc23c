//! One session, call by call.

use stepfeed_call::{Call, CallKind};
use stepfeed_contract::{Judge, Verdict};

use crate::{Amount, Analyst, Break, Outlook, Totals};

/// The selected calls of one session, with their costs and breaks.
///
/// ```
/// use stepfeed_insight::{Analyst, Timeline, demo};
///
/// let sessions = demo::sessions(1_800_000_000_000);
/// let timeline = Timeline::new(&Analyst::default(), &sessions[0]);
/// assert_eq!(timeline.entries[0].number, Some(1));
/// assert!(timeline.entries.iter().any(|entry| entry.cache_break.is_some()));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline<'a> {
    /// The calls, oldest first.
    pub entries: Vec<TimelineEntry<'a>>,
    /// Their sums.
    pub totals: Totals,
    /// The cache as the last of them left it.
    pub outlook: Option<Outlook>,
}

/// One call of a [`Timeline`].
#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEntry<'a> {
    /// The call.
    pub call: &'a Call,
    /// Its place among all the session's steps, from 1. A call without counts has none.
    pub number: Option<usize>,
    /// The feed's verdict on it, which can differ from `cache_break`.
    pub verdict: Option<Verdict>,
    /// What it cost, as far as that is known.
    pub cost: Amount,
    /// The break, if it is one.
    pub cache_break: Option<Box<Break>>,
}

impl TimelineEntry<'_> {
    /// What the call does, unless it is a turn of the conversation.
    pub fn purpose(&self) -> Option<&'static str> {
        match self.call.kind {
            CallKind::Turn => None,
            CallKind::Summary => Some("writes a compaction's summary"),
            CallKind::CacheWarm => Some("keeps the cache warm"),
            CallKind::CostOnly => Some("left a cost and no counts, as a condense does"),
            CallKind::LimitHit => Some("was refused at a usage limit"),
        }
    }
}

impl<'a> Timeline<'a> {
    /// The timeline of a session: all of its calls, in time order.
    pub fn new(analyst: &Analyst, session: &'a [Call]) -> Self {
        let harness = session.first().map_or("", |call| &call.labels.harness);
        let reads_cache = session.iter().any(|call| call.tokens.cache_read > Some(0));
        let (mut judge, mut number) = (Judge::new(harness, reads_cache), 0);
        let mut judged = session.iter().enumerate().map(|(index, call)| {
            let step = call.is_step().then(|| {
                number += 1;
                (number, judge.judge(&call.tokens, call.request_body_len).verdict)
            });
            (index, step)
        });

        let (mut entries, mut totals) = (Vec::new(), Totals::default());
        let tracker = analyst.assess(session, |index, call, found| {
            totals.record(call, &found);
            let step = judged.find(|(at, _)| *at == index).and_then(|(_, step)| step);
            let ((number, verdict), cost) = (step.unzip(), found.amount());
            entries.push(TimelineEntry {
                call,
                number,
                verdict,
                cost,
                cache_break: found.cache_break,
            });
        });
        Self { entries, totals, outlook: tracker.and_then(|tracker| tracker.outlook()) }
    }

    /// The largest prompt, to scale bars by.
    pub fn peak_prompt(&self) -> u64 {
        self.entries.iter().map(|entry| entry.call.tokens.prompt()).max().unwrap_or(0)
    }
}
