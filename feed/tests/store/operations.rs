//! What the feed's scenario vectors leave out: files behind the operations, and long sessions.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use stepfeed_contract::{
    FEED_WINDOW_MS, ReadRequest, Refusal, RefusalCode, SessionsRequest, StepSource, StepsRequest,
};
use stepfeed_feed::Feed;

use crate::support::{Scratch, T0, TRANSCRIPT, responses, rows, scan, without_cursors};

fn announce(feed: &Feed, change: impl FnOnce(&mut Value)) -> Result<(), RefusalCode> {
    let mut event = json!({
        "runner": "example-runner", "session_ref": "r", "log_incarnation": "i", "seq": 1,
        "run_id": "run", "step_id": "a", "attempt": 1, "terminal_status": "completed",
        "harness": "claude-code", "session": "other", "harness_step_ref": "m1", "provider": "p",
        "model": "m", "started_at_ms": T0, "finished_at_ms": T0 + 5, "input_tokens": 7,
    });
    change(&mut event);
    let outcome = feed.announce(serde_json::from_value(event).unwrap());
    outcome.map(drop).map_err(|error| Refusal::from(error).code)
}

#[test]
fn the_agents_record_replaces_an_announcement_for_good() {
    let scratch = Scratch::new();
    announce(&scratch.feed, |_| {}).unwrap();
    let announced = scratch.rows();
    assert_eq!(announced[0].source, StepSource::Runner);
    announce(&scratch.feed, |_| {}).unwrap();
    assert_eq!(scratch.rows(), announced);

    scratch.write(TRANSCRIPT, responses([1]));
    let recorded = scratch.rows();
    assert_eq!((recorded.len(), &recorded[0].source), (1, &StepSource::File));
    assert_eq!(scratch.feed.list_sessions().unwrap().len(), 1);
    announce(&scratch.feed, |_| {}).unwrap();
    assert_eq!(scratch.feed.read(&ReadRequest::default()).unwrap().rows, recorded);
}

#[test]
fn history_pages_back_through_a_long_session() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses(0..450));
    let all = scratch.rows();

    let (harness, session) = ("claude-code".to_owned(), "s1".to_owned());
    let mut request = StepsRequest { harness, session, ..StepsRequest::default() };
    for range in [250..450, 50..250, 0..50] {
        let reply = scratch.feed.steps(&request).unwrap();
        assert_eq!(reply.earlier_steps, range.start > 0);
        let page = reply.steps.into_iter().map(|step| step.into_row("claude-code", "s1")).collect();
        assert_eq!(without_cursors(page), without_cursors(all[range].to_vec()));
        request.before = reply.earlier_count;
    }

    let [summary] = &scratch.feed.sessions(&SessionsRequest::default()).unwrap().sessions[..]
    else {
        panic!("one session");
    };
    let read = (0..450).sum::<u64>() * 1_000;
    assert_eq!(summary.hit_ratio, Some(read as f64 / (read + 450 * 1_003) as f64));
    assert_eq!((summary.steps, summary.busts, summary.last_activity_ms), (450, 0, T0 + 449_000));
    assert_eq!(summary.project_root.as_deref(), Some("/src/shop"));

    // The bound falls inside a chunk, and whole ones follow.
    let request = SessionsRequest { since_ms: Some(T0 + 150_000), ..SessionsRequest::default() };
    let since = scratch.feed.sessions(&request).unwrap().sessions.remove(0);
    let read = (150..450).sum::<u64>() * 1_000;
    assert_eq!(
        (since.steps, since.hit_ratio),
        (300, Some(read as f64 / (read + 300 * 1_003) as f64))
    );
}

#[test]
fn a_clock_set_back_loses_no_row_and_reuses_no_cursor() {
    let (scratch, now) = (Scratch::new(), Arc::new(AtomicU64::new(T0)));
    let clock = Arc::clone(&now);
    let feed = Feed::in_memory().unwrap().with_clock(move || clock.load(Ordering::Relaxed));
    for (number, time) in [(1, T0), (2, T0 - 9 * FEED_WINDOW_MS), (3, T0)] {
        now.store(time, Ordering::Relaxed);
        scratch.append(TRANSCRIPT, responses([number]));
        scan(&feed, &scratch.stores());
    }
    let sent = feed.read(&ReadRequest::default()).unwrap().rows;
    assert_eq!((sent.len(), &sent), (3, &rows(&feed)));
    assert!(sent.windows(2).all(|pair| pair[0].cursor != pair[1].cursor));
}
