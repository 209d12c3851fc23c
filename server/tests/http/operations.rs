//! Each operation's reply, and its refusals.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cortexkit_usage_steps as reference;
use serde_json::{Value, json};
use stepfeed_contract::FEED_WINDOW_MS;
use stepfeed_harnesses::Call;
use stepfeed_server::{Config, Server};

use crate::support::*;

#[test]
fn pages_lead_to_the_end() {
    let (feed, server) = serve(feed());
    feed.insert((0..1_500).map(|number| call("s", number))).unwrap();

    let first: reference::ReadReply = rpc(&server, READ, json!({"limit": 1000})).result();
    let params = json!({"limit": 1000, "after": first.next});
    let last: reference::ReadReply = rpc(&server, READ, params).result();
    assert_eq!((first.rows.len(), last.rows.len(), last.next), (1_000, 500, None));
    assert_eq!(last.rows[499].cursor, last.through);
}

#[test]
fn history_is_served() {
    let (feed, server) = serve(feed());
    feed.insert([call("s", 1), call("s", 2)]).unwrap();

    let sessions: Value = rpc(&server, "usage.cache.sessions", json!({})).result();
    assert_eq!(sessions["sessions"][0]["steps"], 2);
    let params = json!({"harness": "pi", "session": "s", "limit": 1});
    let steps: Value = rpc(&server, "usage.cache.steps", params).result();
    let step = json!({
        "cursor": 2, "step_ref": "s-2", "occurred_at_ms": NOW_MS + 2, "input": 10, "cache_read": 1_000,
        "prompt": 1_010, "retention": 1_000.0 / 1_010.0, "verdict": "stable", "prompt_dropped": false,
    });
    let expected = json!({
        "harness": "pi", "session": "s", "steps": [step], "earlier_steps": true, "undated_steps": 0,
        "earlier_count": 1,
    });
    assert_eq!(steps, expected);
}

#[test]
fn an_announced_step_is_served_until_the_agents_record_replaces_it() {
    let (feed, server) = serve(feed());
    let sources = || {
        let page: reference::ReadReply = rpc(&server, READ, json!({})).result();
        page.rows.iter().map(|row| json!(row.source)).collect::<Vec<_>>()
    };
    let mut announced = event("one");
    announced["harness_step_ref"] = json!("s-1");
    let announce = || rpc(&server, "usage.steps.announce", announced.clone());

    let notice: reference::Notice = announce().result();
    assert_eq!(announce().result::<reference::Notice>(), notice);
    assert_eq!(sources(), ["runner"]);
    feed.insert([call("s", 1)]).unwrap();
    assert_eq!(announce().status, 200);
    assert_eq!(sources(), ["file"]);
    assert_eq!(feed.list_sessions().unwrap()[0].steps, 1);
}

#[test]
fn a_faulty_request_is_refused_and_stores_nothing() {
    let (feed, server) = serve(feed());
    let foreign = crate::support::feed().through().unwrap();
    let mut with_content = event("one");
    with_content["prompt"] = json!("a secret");

    for (method, params, status, code) in [
        (READ, json!({"limt": 5}), 400, "malformed"),
        (READ, json!([]), 400, "malformed"),
        (READ, json!({"limit": 0}), 400, "invalid_request"),
        (READ, json!({"after": foreign}), 400, "invalid_request"),
        (READ, json!({"harness": "pi"}), 400, "invalid_request"),
        (READ, json!({"limit": 1001}), 400, "range_too_large"),
        (SUBSCRIBE, json!({"after": "c1"}), 400, "malformed"),
        (SUBSCRIBE, json!({"session": "s"}), 400, "invalid_request"),
        ("usage.cache.sessions", json!({"limit": 201}), 400, "range_too_large"),
        ("usage.cache.steps", json!({}), 400, "malformed"),
        ("usage.steps.announce", with_content, 400, "malformed"),
        ("usage.steps.announce", event("a#b"), 400, "invalid_request"),
        ("usage.steps.write", json!({}), 404, "unknown_method"),
    ] {
        rpc(&server, method, params).refused(status, code);
    }
    for body in ["", "{", "[]", &"[".repeat(100_000)] {
        send(&server, &post(&server, body)).refused(400, "malformed");
    }
    for (target, status) in [("GET /rpc", 405), ("POST /nowhere", 404)] {
        let request = request(target, &[&host(&server), &bearer(&server)], "");
        send(&server, &request).refused(status, "unknown_method");
    }
    assert_eq!(feed.list_sessions().unwrap(), []);
}

#[test]
fn an_expired_cursor_is_refused_with_the_newest() {
    let now_ms = Arc::new(AtomicU64::new(NOW_MS));
    let clock = now_ms.clone();
    let (feed, server) = serve(feed().with_clock(move || clock.load(Ordering::SeqCst)));
    let start = feed.through().unwrap();
    feed.insert([call("s", 1)]).unwrap();
    now_ms.fetch_add(FEED_WINDOW_MS + 1, Ordering::SeqCst);

    let refusal = rpc(&server, READ, json!({"after": start})).refused(410, "cursor_expired");
    assert_eq!(refusal.detail, Some(json!({"through": feed.through().unwrap()})));
}

fn importing(calls: Vec<Call>) -> (Arc<stepfeed_feed::Feed>, Server, String) {
    let feed = Arc::new(feed());
    feed.insert(calls).unwrap();
    let config = Config { importing: true, ..Config::default() };
    let server = Server::start(feed.clone(), config).unwrap();
    let read = post(&server, &body(READ, json!({})));
    (feed, server, read)
}

/// Sends a request, and makes sure by a later one that the server has taken up its connection.
fn hold(server: &Server, read: &str) -> std::net::TcpStream {
    let mut held = connect(server);
    std::io::Write::write_all(&mut held, read.as_bytes()).unwrap();
    send(server, &request("POST /rpc", &[&host(server)], "")).refused(401, "not_permitted");
    held
}

#[test]
fn a_request_during_the_import_gets_the_whole_history() {
    let (feed, server, read) = importing(vec![call("s", 1)]);
    let held = hold(&server, &read);
    feed.insert([call("s", 2)]).unwrap();
    server.finish_import();
    assert_eq!(Answer::to("", held).result::<reference::ReadReply>().rows.len(), 2);
}

#[test]
fn an_import_that_is_cut_short_is_never_served() {
    let (_, server, read) = importing(vec![call("s", 1)]);
    let held = hold(&server, &read);
    drop(server);
    Answer::to("", held).refused(503, "draining");
}
