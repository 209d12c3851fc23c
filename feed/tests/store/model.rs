//! The store, with its chunks and its window, against the plain rules applied to whole sessions.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::option::weighted;
use proptest::prelude::*;
use stepfeed_contract::{Cursor, LatestRows, ReadRequest, StepRow, Tokens, judge_session};
use stepfeed_feed::Feed;
use stepfeed_harnesses::{Call, Labels};

use crate::support::{T0, rows, without_cursors};

/// Runs of calls that are alike, so that whole chunks have no baseline or no positive read.
fn batch() -> impl Strategy<Value = Vec<Call>> {
    let read = weighted(0.5, prop_oneof![Just(0), Just(0), 1..40_000_u64]);
    let count = prop_oneof![1..4_u64, 100..300_u64];
    (0..2_u8, 0..900_u64, count, 0..900_u64, 0..3_u64, read, 0..3_u64).prop_map(
        |(session, first_id, count, first_ms, pace, cache_read, view)| {
            let (harness, session) = ("pi".to_owned(), session.to_string());
            let labels = Arc::new(Labels {
                harness,
                session,
                view_version: Some(view),
                ..Labels::default()
            });
            let call = |index| Call {
                step_ref: format!("{:04}", first_id + index),
                occurred_at_ms: T0 + first_ms + index * pace,
                labels: Arc::clone(&labels),
                tokens: Tokens { input: Some(index), cache_read, ..Tokens::default() },
                ..Call::default()
            };
            (0..count).map(call).collect()
        },
    )
}

fn judged(calls: &BTreeMap<String, Call>) -> LatestRows {
    let judge = |session| {
        let steps: Vec<_> =
            calls.values().map(Call::to_step).filter(|it| it.session == session).collect();
        let judgements = judge_session(&steps);
        steps.into_iter().zip(judgements).map(|(step, it)| StepRow::new(Cursor::new(""), step, it))
    };
    ["0", "1"].into_iter().flat_map(judge).collect()
}

fn read_on(feed: &Feed, after: &mut Option<Cursor>) -> Vec<StepRow> {
    let mut sent = Vec::new();
    loop {
        let page =
            feed.read(&ReadRequest { after: after.take(), ..ReadRequest::default() }).unwrap();
        sent.extend(page.rows);
        let is_last = page.next.is_none();
        *after = page.next.or(Some(page.through));
        if is_last {
            return sent;
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, failure_persistence: None, max_shrink_iters: 50,
        ..ProptestConfig::default()
    })]

    #[test]
    fn exactly_the_rows_that_change_are_sent_again(batches in prop::collection::vec(batch(), 1..10)) {
        let feed = Feed::in_memory().unwrap().with_clock(|| T0);
        let (mut calls, mut before, mut after) = (BTreeMap::new(), LatestRows::default(), None);
        for batch in batches {
            calls.extend(batch.iter().map(|call| (call.step_ref.clone(), call.clone())));
            feed.insert(batch).unwrap();

            let now = judged(&calls);
            // A follower of one session would keep the row of a call that has left it.
            let has_moved = |row: &StepRow| {
                before.get("pi", &row.step_ref).is_some_and(|old| old.session != row.session)
            };
            let (harness, session) = (Some("pi".into()), Some("0".into()));
            let request = ReadRequest { after: after.clone(), limit: None, harness, session };
            prop_assert_eq!(feed.read(&request).is_err(), now.iter().any(has_moved));
            let changed = now.iter().filter(|row| before.get("pi", &row.step_ref) != Some(row));
            let mut sent = without_cursors(read_on(&feed, &mut after));
            sent.sort_by(|left, right| left.step_ref.cmp(&right.step_ref));
            prop_assert!(sent.iter().eq(changed));
            before = now;
        }

        let stored = rows(&feed);
        prop_assert!(stored.is_sorted_by_key(|row| row.occurred_at_ms));
        let in_feed = read_on(&feed, &mut None);
        prop_assert_eq!([stored.len(), in_feed.len()], [before.len(); 2]);
        prop_assert!(LatestRows::from_iter(in_feed) == LatestRows::from_iter(stored.clone()));
        prop_assert!(LatestRows::from_iter(without_cursors(stored)) == before);
    }
}
