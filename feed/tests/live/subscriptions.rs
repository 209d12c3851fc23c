//! Notices, their pace, slots and endings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use stepfeed_contract::{Notice, Refusal, RefusalCode, SubscribeRequest};
use stepfeed_feed::{Feed, Next, Subscription};
use stepfeed_harnesses::{Call, Labels};

use crate::PATIENCE;

const NOW: Duration = Duration::ZERO;

/// Commits one step, and returns the notice of it.
fn commit(feed: &Feed, session: &str, number: u64) -> Next {
    let labels = Labels { harness: "pi".into(), session: session.into(), ..Labels::default() };
    let (step_ref, labels) = (format!("{session}-{number}"), Arc::new(labels));
    feed.insert([Call { step_ref, labels, occurred_at_ms: feed.now_ms(), ..Call::default() }])
        .unwrap();
    Next::Notice(Notice { through: feed.through().unwrap() })
}

fn subscribe(feed: &Feed, session: Option<&str>) -> Result<Subscription, RefusalCode> {
    let harness = session.map(|_| "pi".to_owned());
    let request = SubscribeRequest { harness, session: session.map(str::to_owned) };
    feed.subscribe(&request).map_err(|error| Refusal::from(error).code)
}

#[test]
fn the_first_notice_comes_at_once_and_later_ones_are_coalesced() {
    let feed = Feed::in_memory().unwrap();
    commit(&feed, "s", 0);
    let mut subscription = subscribe(&feed, None).unwrap();
    assert_eq!(subscription.wait(NOW), Next::Pending(None));

    let first = commit(&feed, "s", 1);
    let started = Instant::now();
    assert_eq!(subscription.wait(NOW), first);
    commit(&feed, "s", 2);
    let last = commit(&feed, "s", 3);
    assert_eq!(subscription.wait(PATIENCE), last);
    assert!(started.elapsed() >= Duration::from_millis(250));
    assert_eq!(subscription.wait(NOW), Next::Pending(None));
}

#[test]
fn a_commit_that_changes_nothing_or_another_session_is_not_notified() {
    let feed = Feed::in_memory().unwrap().with_clock(|| 1).with_notice_interval(NOW);
    let mut mine = subscribe(&feed, Some("mine")).unwrap();
    commit(&feed, "other", 1);
    assert_eq!(mine.wait(NOW), Next::Pending(None));
    let notice = commit(&feed, "mine", 1);
    assert_eq!(mine.wait(NOW), notice);
    commit(&feed, "mine", 1);
    assert_eq!(mine.wait(NOW), Next::Pending(None));
}

#[test]
fn sixteen_are_open_at_a_time() {
    let feed = Feed::in_memory().unwrap();
    let _display = feed.observe(&SubscribeRequest::default()).unwrap();
    let mut open: Vec<_> = (0..16).map(|_| subscribe(&feed, None).unwrap()).collect();
    assert_eq!(subscribe(&feed, None).unwrap_err(), RefusalCode::SubscriptionCapacity);
    open.pop();
    assert!(subscribe(&feed, None).is_ok());
}

#[test]
fn a_subscriber_lags_past_32_untaken_notices_and_an_observer_never() {
    let feed = Feed::in_memory().unwrap().with_notice_interval(NOW);
    let mut subscription = subscribe(&feed, None).unwrap();
    let mut display = feed.observe(&SubscribeRequest::default()).unwrap();
    let commit_all = |numbers: std::ops::Range<u64>| {
        numbers.fold(Next::Pending(None), |_, number| commit(&feed, "s", number))
    };
    let notice = commit_all(0..32);
    assert_eq!(subscription.wait(NOW), notice);
    let notified = feed.through().unwrap();

    let notice = commit_all(32..65);
    let Next::Ended(Some(ending)) = subscription.wait(NOW) else { panic!("it did not lag") };
    assert_eq!((&ending.code, ending.through()), (&RefusalCode::Lagged, Some(&notified)));
    assert_eq!(display.wait(NOW), notice);
}

#[test]
fn draining_wakes_and_ends_every_subscription() {
    let feed = Feed::in_memory().unwrap();
    let mut subscription = subscribe(&feed, None).unwrap();
    let waiting = std::thread::spawn(move || subscription.wait(Duration::MAX));
    let drain = feed.drain();
    assert_eq!(waiting.join().unwrap(), Next::Ended(None));
    assert_eq!(subscribe(&feed, None).unwrap_err(), RefusalCode::Draining);
    drop(drain);
    assert!(subscribe(&feed, None).is_ok());
}

#[test]
fn commits_through_another_handle_are_notified() {
    let folder = tempfile::tempdir().unwrap();
    let [feed, other] = [(); 2].map(|()| Feed::open(folder.path().join("store.db")).unwrap());
    let [mut all, mut mine] = [None, Some("mine")].map(|it| subscribe(&feed, it).unwrap());
    let notice = commit(&other, "other", 1);
    assert_eq!(all.wait(PATIENCE), notice);
    let notice = commit(&other, "mine", 1);
    assert_eq!(mine.wait(PATIENCE), notice);
}
