//! What is forgotten is gone from every table and the WAL, and stays gone.

use std::fs;
use std::time::Duration;

use serde_json::json;
use stepfeed_contract::{ReadRequest, RefusalCode, SubscribeRequest, Verdict};
use stepfeed_feed::{Error, Feed, Next, Waiting};

use crate::support::{
    STORE, Scratch, T0, TRANSCRIPT, announce_response, follow, lines, response, responses, rows,
    scan,
};

const SECRET: &str = ".claude/projects/-src-needle/needle-session.jsonl";

/// A transcript whose path, project, session and ids all have the word `needle`.
fn secret(numbers: impl IntoIterator<Item = u64>) -> String {
    let text = responses(numbers).replace("shop", "needle").replace("s1", "needle-session");
    text.replace(r#""id":"m"#, r#""id":"needle"#)
}

fn forget_secret(feed: &Feed) -> Result<u64, Error> {
    feed.forget(|call| call.labels.session == "needle-session")
}

fn has_traces(scratch: &Scratch) -> bool {
    // The index of the WAL holds only numbers, and closing it here would drop SQLite's locks.
    let files = [STORE.to_owned(), format!("{STORE}-wal")];
    files
        .iter()
        .any(|it| String::from_utf8_lossy(&fs::read(scratch.path(it)).unwrap()).contains("needle"))
}

#[test]
fn no_name_is_left_or_comes_back_with_a_scan() {
    let scratch = Scratch::on_disk();
    scratch.write(TRANSCRIPT, responses([1]));
    scratch.write(SECRET, secret([2, 3]) + "{ a skipped record\n");
    scratch.write(".claude/projects/-src-needle/copy.jsonl", secret([2]));
    scratch.write(".claude/projects/-src-needle/no-calls.jsonl", "{\"cwd\":\"/src/needle\"}\n");
    scratch.scan();
    assert!(has_traces(&scratch));

    assert_eq!(forget_secret(&scratch.feed).unwrap(), 2);
    assert!(!has_traces(&scratch));
    assert_eq!(scratch.scan().read, 0, "forgetting starts no import");
    scratch.append(SECRET, "{}\n");
    scratch.write(".claude/projects/-src-needle/later-copy.jsonl", secret([3]));
    assert_eq!(scratch.refs(), ["m1"]);
    assert_eq!(scratch.rescan().len(), 1);
    assert!(!has_traces(&scratch));
    assert_eq!(scratch.feed.left_out().unwrap().skipped_records, 0);
}

#[test]
fn the_rest_is_judged_again_and_its_file_is_still_followed() {
    let scratch = Scratch::on_disk();
    scratch.write(TRANSCRIPT, responses([1, 2]));
    scratch.scan();
    assert_eq!(scratch.feed.forget(|call| call.step_ref == "m1").unwrap(), 1);
    let left = scratch.rows();
    assert_eq!(Vec::from_iter(left.iter().map(|it| &it.verdict)), [&Verdict::ColdStart]);
    assert_eq!(scratch.feed.read(&ReadRequest::default()).unwrap().rows, left);

    scratch.feed.forget(|_| true).unwrap();
    scratch.append(TRANSCRIPT, responses([3]));
    assert_eq!(scratch.refs(), ["m3"]);
}

#[test]
fn a_call_does_not_return_by_another_way_or_with_other_counts() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses([1]));
    announce_response(&scratch.feed, 2);
    assert_eq!(scratch.refs().len(), 2);
    scratch.feed.forget(|_| true).unwrap();

    announce_response(&scratch.feed, 1);
    announce_response(&scratch.feed, 2);
    let mut recounted = response(1);
    recounted["message"]["usage"]["input_tokens"] = json!(4);
    scratch.write(TRANSCRIPT, lines([recounted, response(2)]));
    assert_eq!(scratch.refs(), [""; 0]);
}

#[test]
fn forgetting_one_call_of_a_relay_does_not_stop_its_next() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses([1]));
    scratch.scan();
    scratch.feed.forget(|_| true).unwrap();
    scratch
        .append(TRANSCRIPT, lines([json!({"type": "user"})]) + &responses([2]).replace("m2", "m1"));
    assert_eq!(Vec::from_iter(scratch.rows().iter().map(|it| it.occurred_at_ms)), [T0 + 2_000]);
}

#[test]
fn followers_must_reload_and_a_new_reader_can_page() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses([1, 2, 3]));
    scratch.write(SECRET, secret([4]));
    scratch.scan();
    let (feed, held) = (&scratch.feed, scratch.feed.through().unwrap());
    let of_secret = SubscribeRequest {
        harness: Some("claude-code".into()),
        session: Some("needle-session".into()),
    };
    let mut subscription = feed.subscribe(&of_secret).unwrap();

    feed.forget(|_| false).unwrap();
    assert_eq!(follow(feed, Some(&held)), Ok(vec![]));
    forget_secret(feed).unwrap();
    assert!(matches!(subscription.wait(Duration::ZERO), Next::Notice(_)));
    assert_eq!(follow(feed, Some(&held)), Err(RefusalCode::CursorExpired));

    let first = feed.read(&ReadRequest { limit: Some(1), ..ReadRequest::default() }).unwrap();
    assert_eq!(follow(feed, first.next.as_ref()).unwrap(), ["m2", "m3"]);
    assert_eq!(follow(feed, Some(&first.through)), Ok(vec![]));
}

#[test]
fn bytes_that_a_reader_keeps_alive_are_reported_and_erased_later() {
    let scratch = Scratch::new();
    scratch.write(SECRET, secret([1]));
    let feed = Feed::open_with(scratch.path(STORE), Waiting::at_most(Duration::ZERO)).unwrap();
    scan(&feed, &scratch.stores());
    let reader = rusqlite::Connection::open(scratch.path(STORE)).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    reader.query_row("SELECT count(*) FROM chunks", [], |_| Ok(())).unwrap();

    assert!(matches!(forget_secret(&feed), Err(Error::NotErased { count: 1, .. })));
    assert_eq!(rows(&feed), []);
    drop(reader);
    scan(&feed, &scratch.stores());
    assert!(!has_traces(&scratch));
}
