//! The reader recovers from everything, and ends up holding exactly the store's rows.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::json;
use stepfeed_client::{Client, ClientError, Reader, Update};
use stepfeed_contract::{Cursor, FEED_WINDOW_MS, LatestRows, RefusalCode, SessionFilter};
use stepfeed_feed::Feed;
use stepfeed_feed::harnesses::{ReadOptions, Stores};
use stepfeed_harnesses::Call;
use stepfeed_server::Server;

use crate::relay::Relay;
use crate::support::*;

fn client(server: &Server) -> Client {
    Client::new(&server.url()).unwrap()
}

fn stored(feed: &Feed, session: Option<&str>) -> LatestRows {
    let mut rows = LatestRows::default();
    let keep = |row| Ok::<_, stepfeed_feed::Error>(_ = rows.insert(row));
    feed.for_each_row(|it| session.is_none_or(|name| name == it.session), |_| true, keep).unwrap();
    rows
}

/// A reader on a thread that goes no further than it is asked to.
struct Follower {
    updates: mpsc::Receiver<Update>,
    rows: LatestRows,
    reloads: usize,
    interruptions: Vec<ClientError>,
}

impl Follower {
    fn new(reader: Reader, backlog: usize) -> Self {
        let (sender, updates) = mpsc::sync_channel(backlog);
        thread::spawn(move || reader.map(Result::unwrap).try_for_each(|it| sender.send(it).ok()));
        Self { updates, rows: LatestRows::default(), reloads: 0, interruptions: vec![] }
    }

    /// Takes one update, and returns its cursor if it has one.
    fn step(&mut self) -> Option<Cursor> {
        match self.updates.recv_timeout(PATIENCE).unwrap() {
            Update::Rows(rows) => self.rows.extend(rows),
            Update::Reloading => {
                self.rows.clear();
                self.reloads += 1;
            }
            Update::Interrupted(why) => self.interruptions.push(why),
            Update::CaughtUp(cursor) => return Some(cursor),
        }
        None
    }

    #[track_caller]
    fn comes_to_hold(&mut self, feed: &Feed, session: Option<&str>) {
        let through = Some(feed.through().unwrap());
        eventually("the reader has caught up", || self.step() == through);
        let [held, stored] = [&self.rows, &stored(feed, session)].map(|rows| {
            // The history's cursors are not those of the feed.
            let mut rows = Vec::from_iter(rows.iter().cloned());
            rows.iter_mut().for_each(|row| row.cursor = Cursor::new(""));
            rows
        });
        assert!(held == stored, "it holds {} rows of {}", held.len(), stored.len());
    }
}

fn only(session: &str) -> Option<SessionFilter> {
    Some(SessionFilter { harness: "pi".into(), session: session.into() })
}

fn is_refusal(error: &ClientError, code: RefusalCode) -> bool {
    matches!(error, ClientError::Refused(refusal) if refusal.code == code)
}

/// Steps in random order, of which many are written again with other counts.
fn write_at_random(feed: &Feed, client: &Client, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..150 {
        let (session, number) = (["a", "b", "c"][random.usize(..3)], random.u64(..200));
        if random.u8(..4) == 0 {
            let mut event = event("step");
            event["session"] = json!(session);
            event["harness_step_ref"] = json!(format!("{session}-{number}"));
            eventually("the step is announced", || client.announce(&event).is_ok());
        } else {
            let mut call = call(session, number);
            call.tokens.cache_read = Some(random.u64(..3) * 500);
            feed.insert([call]).unwrap();
        }
        thread::sleep(Duration::from_millis(random.u64(..6)));
    }
}

#[test]
fn through_writers_cuts_and_restarts_it_holds_the_stores_rows() {
    let first = std::env::var("PROPTEST_RNG_SEED").map_or(1, |seed| seed.parse().unwrap());
    for seed in first..first + 3 {
        let folder = tempfile::tempdir().unwrap();
        let open = || {
            let feed = Feed::open(folder.path().join("store.db")).unwrap().with_clock(|| NOW_MS);
            feed.with_notice_interval(Duration::from_millis(5))
        };
        let (relay, mut server) = (Relay::new(), serve(open()).1);
        relay.point_at(Some(&server));
        let client = relay.client(&server);
        let [mut all, mut one] =
            [None, only("a")].map(|filter| Follower::new(client.follow(filter, None), 10_000));
        while all.step().is_none() {}

        let mut random = fastrand::Rng::with_seed(seed);
        let _last_server = thread::scope(|scope| {
            for writer in 0..3 {
                let (feed, client) = (open(), &client);
                scope.spawn(move || write_at_random(&feed, client, seed * 10 + writer));
            }
            for round in 1..=10 {
                thread::sleep(Duration::from_millis(random.u64(..80)));
                relay.cut();
                if round % 4 == 0 {
                    relay.point_at(None);
                    drop(server);
                    server = serve(open()).1;
                    relay.point_at(Some(&server));
                }
            }
            server
        });

        let feed = open();
        all.comes_to_hold(&feed, None);
        // A filtered reader learns the feed's newest cursor with a step of its own session.
        feed.insert([call("a", 1_000)]).unwrap();
        one.comes_to_hold(&feed, Some("a"));
        assert!(!all.interruptions.is_empty() && all.reloads == 0);
    }
}

#[test]
fn an_expired_or_foreign_cursor_reloads_the_history() {
    let now_ms = Arc::new(AtomicU64::new(NOW_MS));
    let clock = now_ms.clone();
    let (feed, server) = serve(feed().with_clock(move || clock.load(Ordering::SeqCst)));
    let expired = feed.through().unwrap();
    feed.insert((0..2_500).map(|number| call("long", number)).chain([call("short", 1)])).unwrap();
    client(&server).announce(&event("announced")).unwrap();
    now_ms.fetch_add(FEED_WINDOW_MS + 1, Ordering::SeqCst);

    for cursor in [expired, Cursor::new("another store's")] {
        for session in [None, Some("short")] {
            let reader = client(&server).follow(session.and_then(only), Some(cursor.clone()));
            let mut follower = Follower::new(reader, 0);
            follower.comes_to_hold(&feed, session);
            assert_eq!(follower.reloads, 1);
        }
    }
}

#[test]
fn a_reload_gets_every_session() {
    // So old that only the history has them, and all of one time, which is no help in paging.
    let (feed, server) = serve(feed().with_clock(|| NOW_MS + 2 * FEED_WINDOW_MS));
    feed.insert((0..400).map(|number| call(&format!("s{number}"), 0))).unwrap();
    let mut follower = Follower::new(client(&server).follow(None, Some(Cursor::new("lost"))), 0);
    follower.comes_to_hold(&feed, None);
    assert_eq!((follower.reloads, follower.rows.len()), (1, 400));
}

#[test]
fn a_runner_that_has_announced_nothing_has_an_empty_history() {
    let (feed, server) = serve(feed());
    let filter = SessionFilter { harness: "a-runner".into(), session: "s".into() };
    let reader = client(&server).follow(Some(filter), Some(Cursor::new("lost")));
    Follower::new(reader, 0).comes_to_hold(&feed, Some("s"));
}

#[test]
fn a_forgotten_row_is_dropped() {
    for session in [None, Some("a")] {
        let (feed, server) = serve(feed());
        feed.insert([call("a", 1), call("a", 2), call("b", 3)]).unwrap();
        let mut follower = Follower::new(client(&server).follow(session.and_then(only), None), 0);
        follower.comes_to_hold(&feed, session);

        // The last of its session, so that no other row changes with it.
        assert_eq!(feed.forget(|call| call.step_ref == "a-2").unwrap(), 1);
        follower.comes_to_hold(&feed, session);
        assert_eq!((follower.reloads, follower.rows.get("pi", "a-2")), (1, None));
    }
}

#[test]
fn a_row_that_a_correction_renames_is_dropped() {
    let (home, (feed, server)) = (tempfile::tempdir().unwrap(), serve(feed()));
    let file = home.path().join("s.jsonl");
    // The entry's id is a part of this message's `step_ref`, and not of its key.
    let read_with_id = |id: &str| {
        let header = json!({"type": "session", "id": "a", "timestamp": NOW_MS, "cwd": "/src"});
        let message = json!({"role": "assistant", "usage": {"input": 7, "output": 30}});
        let entry = json!({"type": "message", "id": id, "timestamp": NOW_MS, "message": message});
        std::fs::write(&file, format!("{header}\n{entry}\n")).unwrap();
        feed.reset_positions().unwrap();
        feed.scan(Stores::named([&file]).find(), ReadOptions::default(), |_| {}).unwrap();
    };
    read_with_id("e1");
    let mut followers = [None, Some("a")].map(|session| {
        let mut follower = Follower::new(client(&server).follow(session.and_then(only), None), 0);
        follower.comes_to_hold(&feed, session);
        follower
    });
    read_with_id("e2");
    for follower in &mut followers {
        follower.comes_to_hold(&feed, None);
        let refs = Vec::from_iter(follower.rows.iter().map(|row| &row.step_ref[..13]));
        assert_eq!((follower.reloads, refs), (1, vec!["pi:message:e2"]));
    }
}

#[test]
fn a_row_that_is_forgotten_during_a_reload_is_dropped() {
    let (feed, server) = serve(feed());
    feed.insert([call("a", 1), call("a", 2)]).unwrap();
    let mut reader = client(&server).follow(None, Some(Cursor::new("lost")));
    assert!(matches!(reader.next(), Some(Ok(Update::Reloading))));
    assert!(matches!(reader.next(), Some(Ok(Update::Rows(rows))) if rows.len() == 2));
    feed.forget(|call| call.step_ref == "a-2").unwrap();
    assert!(matches!(reader.next(), Some(Ok(Update::Reloading))));
}

#[test]
fn it_waits_for_a_slot() {
    let (feed, server) = serve(feed());
    let client = client(&server);
    let mut open: Vec<_> =
        (0..16).map(|_| client.subscribe(&Default::default()).unwrap()).collect();
    let mut follower = Follower::new(client.follow(None, None), 0);
    follower.step();
    assert!(is_refusal(&follower.interruptions[0], RefusalCode::SubscriptionCapacity));

    feed.insert([call("s", 1)]).unwrap();
    assert_eq!(open[0].wait().unwrap().through, feed.through().unwrap());
    open.pop();
    follower.comes_to_hold(&feed, None);
    drop(server);
    assert!(matches!(open[0].wait(), Err(ClientError::Stopped)));
}

#[test]
fn it_goes_on_after_lagging() {
    // Without a pause between notices, the socket of a reader that is not driven soon fills.
    let (feed, server) = serve(feed().with_notice_interval(Duration::ZERO));
    let mut reader = client(&server).follow(None, None);
    assert!(matches!(reader.next(), Some(Ok(Update::CaughtUp(_)))));
    let idle = stepfeed_contract::SubscribeRequest {
        harness: Some("pi".into()),
        session: Some("idle".into()),
    };
    let _others: Vec<_> = (0..15).map(|_| feed.subscribe(&idle).unwrap()).collect();
    let mut changes = 0..;
    eventually("the reader lags", || {
        for change in changes.by_ref().take(500) {
            feed.insert([Call { request_body_len: Some(change), ..call("s", 1) }]).unwrap();
        }
        feed.subscribe(&idle).is_ok()
    });

    let mut follower = Follower::new(reader, 0);
    while follower.interruptions.is_empty() {
        follower.step();
    }
    assert!(is_refusal(&follower.interruptions[0], RefusalCode::Lagged));
    feed.insert([call("s", 2)]).unwrap();
    follower.comes_to_hold(&feed, None);
}

#[test]
fn a_wrong_token_ends_it() {
    let (_, server) = serve(feed());
    let updates: Vec<_> = Client::new(&(server.url() + "0")).unwrap().follow(None, None).collect();
    assert!(matches!(&updates[..], [Err(error)] if is_refusal(error, RefusalCode::NotPermitted)));
}
