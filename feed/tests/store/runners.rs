//! Steps that a runner announces and an agent records too, and what format 1 stored of them.

use std::fs;

use serde_json::{Value, json};
use stepfeed_contract::{
    MissCause, ReadRequest, RefusalCode, StepRow, StepSource, check_row, judge_session,
};
use stepfeed_feed::{Error, Feed};

use crate::support::{Scratch, TRANSCRIPT, open, responses, rows, scan};

/// What release 0.1.0 stored of these announcements, all by the runner `r`:
///
/// - 400 steps of the session `s`, the last hundred first, whose model changes after every third;
/// - `msg_both` and `msg_only` for the host `opencode2`, and `msg_both` for `opencode` too;
/// - one step by a runner that is itself named `opencode2`;
/// - the first message of `pi_session`, whose file it read too.
fn released_store(scratch: &Scratch) -> Feed {
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runner-stores/format-1.db");
    fs::copy(released, scratch.path("store.db")).unwrap();
    open(&scratch.path("store.db"))
}

const ANNOUNCED_MS: u64 = 1_800_000_000_000;
const PI_FILE: &str = ".pi/agent/sessions/x/p1.jsonl";
const PI_REFS: [&str; 2] = [
    "pi:message:e1:1800000000000:p:m:Some(7):Some(30):Some(0):None",
    "pi:message:e2:1800000001000:p:m:Some(7):Some(30):Some(0):None",
];

/// Two messages without a response id. pi's first format has no entry ids.
fn pi_session(has_ids: bool) -> String {
    let header = json!({"type": "session", "id": "p1", "timestamp": "2027-01-15T07:00:00.000Z"});
    let message = |number: u64| {
        let usage = json!({"input": 7, "output": 30, "cacheRead": 0});
        json!({
            "type": "message", "id": has_ids.then(|| format!("e{}", number + 1)),
            "timestamp": format!("2027-01-15T08:00:0{number}.000Z"),
            "message": {"role": "assistant", "provider": "p", "model": "m", "usage": usage},
        })
    };
    format!("{header}\n{}\n{}\n", message(0), message(1))
}

fn announce(feed: &Feed, number: u64, members: Value) -> Result<(), Error> {
    let mut event = json!({
        "runner": "r", "session_ref": "r", "log_incarnation": "i", "seq": number, "run_id": "run",
        "step_id": number.to_string(), "attempt": 1, "terminal_status": "completed", "harness": "r",
        "session": "s", "provider": "p", "model": "m", "started_at_ms": ANNOUNCED_MS + number - 1,
        "finished_at_ms": ANNOUNCED_MS + number, "input_tokens": 7,
    });
    event.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    feed.announce(serde_json::from_value(event).unwrap()).map(drop)
}

fn refs(feed: &Feed, harness: &str) -> Vec<String> {
    rows(feed).into_iter().filter(|row| row.harness == harness).map(|row| row.step_ref).collect()
}

#[test]
fn format_1_rows_get_their_causes_in_the_history_and_in_the_feed() {
    let scratch = Scratch::new();
    let feed = released_store(&scratch);
    feed.check().unwrap();
    let stored: Vec<_> = rows(&feed).into_iter().filter(|row| row.harness == "r").collect();
    let steps: Vec<_> = stored.iter().map(StepRow::to_step).collect();
    let causes: Vec<_> = stored.iter().map(|row| row.cause.clone()).collect();
    assert_eq!(causes, Vec::from_iter(judge_session(&steps).into_iter().map(|it| it.cause)));
    assert!(causes.contains(&Some(MissCause::AccountOrModelChanged)));
    assert!(causes.contains(&Some(MissCause::Unexplained)));

    let mut sent =
        feed.read(&ReadRequest { limit: Some(1_000), ..Default::default() }).unwrap().rows;
    sent.retain(|row| row.harness == "r");
    sent.sort_by_key(|row| row.occurred_at_ms);
    assert!(sent.len() == 400 && sent == stored);
    sent.iter().try_for_each(check_row).unwrap();
}

#[test]
fn a_step_that_format_1_holds_can_be_announced_again() {
    let scratch = Scratch::new();
    let feed = released_store(&scratch);
    let before = rows(&feed);
    announce(&feed, 6, json!({"model": "m0"})).unwrap();
    let host = json!({"harness": "opencode2", "session": "ses_1", "harness_step_ref": "msg_only"});
    announce(&feed, 1, host).unwrap();
    assert!(announce(&feed, 6, json!({"model": "m1"})).is_err());
    assert_eq!(rows(&feed), before);
}

#[test]
fn stored_opencode2_steps_become_those_of_opencode_and_count_once() {
    let scratch = Scratch::new();
    let feed = released_store(&scratch);
    assert_eq!(refs(&feed, "opencode"), ["msg_both", "msg_only"]);
    assert_eq!(refs(&feed, "opencode2"), ["run#1#1"]);
}

#[test]
fn stored_pi_messages_take_the_contracts_spelling_and_count_once() {
    let scratch = Scratch::new();
    let feed = released_store(&scratch);
    assert_eq!(refs(&feed, "pi").len(), 3);
    let after = Some(feed.through().unwrap());

    scratch.write(PI_FILE, pi_session(true));
    scan(&feed, &scratch.stores());
    assert_eq!(refs(&feed, "pi"), PI_REFS);
    assert!(is_expired(&feed, &ReadRequest { after, ..ReadRequest::default() }));
}

#[test]
fn a_correction_takes_the_name_that_an_announcement_holds() {
    let scratch = Scratch::new();
    scratch.write(PI_FILE, pi_session(false));
    assert_eq!(scratch.refs(), PI_REFS.map(|it| it.replace("e1", "").replace("e2", "")));
    let step = json!({"harness": "pi", "session": "p1", "harness_step_ref": PI_REFS[0]});
    announce(&scratch.feed, 1, step).unwrap();

    scratch.write(PI_FILE, pi_session(true));
    scratch.rescan();
    assert_eq!(refs(&scratch.feed, "pi"), PI_REFS);
}

fn is_expired(feed: &Feed, request: &ReadRequest) -> bool {
    matches!(feed.read(request), Err(Error::Refused(it)) if it.code == RefusalCode::CursorExpired)
}

#[test]
fn only_followers_of_one_session_reload_when_the_agent_names_another() {
    let scratch = Scratch::new();
    announce(&scratch.feed, 1, json!({"harness": "claude-code", "harness_step_ref": "m1"}))
        .unwrap();
    let whole = ReadRequest { after: scratch.feed.through().ok(), ..ReadRequest::default() };
    let (harness, session) = (Some("claude-code".into()), Some("s".into()));
    let mut one = ReadRequest { harness, session, ..whole.clone() };

    scratch.write(TRANSCRIPT, responses([1, 2]));
    let recorded = scratch.rows();
    assert_eq!(scratch.feed.read(&whole).unwrap().rows, recorded);
    assert!(is_expired(&scratch.feed, &one));

    // A new follower still pages through the rows from before the move.
    (one.session, one.after, one.limit) = (Some("s1".into()), None, Some(1));
    one.after = scratch.feed.read(&one).unwrap().next;
    assert_eq!(scratch.feed.read(&one).unwrap().rows[0].step_ref, "m2");
}

#[test]
fn the_agents_record_keeps_the_digests_that_were_announced() {
    let scratch = Scratch::new();
    let step = json!({
        "harness": "claude-code", "session": "s1", "harness_step_ref": "m1", "system_digest": "9f2c",
        "cache": {"ttl_ms": 300_000},
    });
    announce(&scratch.feed, 1, step).unwrap();
    scratch.write(TRANSCRIPT, responses([1]));
    for rows in [scratch.rows(), scratch.rescan()] {
        let [row] = &rows[..] else { panic!("{rows:?}") };
        assert_eq!((&row.source, &row.run_id), (&StepSource::File, &None));
        assert_eq!((row.system_digest.as_deref(), row.cache_ttl_ms), (Some("9f2c"), Some(300_000)));
    }
}
