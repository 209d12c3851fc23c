//! `usage.cache.breaks`, through the client.

use std::sync::Arc;

use serde_json::{Value, json};
use stepfeed_client::Client;
use stepfeed_contract::{BreaksReply, BreaksRequest, FEED_WINDOW_MS};
use stepfeed_feed::{Feed, Labels};
use stepfeed_insight::{Analyst, Filter};
use stepfeed_server::{Config, Server};

use crate::support::*;

const BREAKS: &str = "usage.cache.breaks";

/// A step that writes its whole prompt to the cache again.
fn miss(session: &str, number: u64, written: u64) -> stepfeed_feed::Call {
    let mut call = call(session, number);
    let model = Some("claude-sonnet-4-5".into());
    let parent_session = (session == "child").then(|| "a".into());
    call.labels = Arc::new(Labels { model, parent_session, ..Labels::new("pi", session) });
    (call.tokens.cache_read, call.tokens.cache_write) = (Some(0), Some(written));
    call
}

/// In each session every step but the first is a break, and costs more than the one before.
fn with_breaks(feed: Feed) -> Feed {
    for (session, start) in [("a", 20_000), ("b", 40_000), ("child", 60_000)] {
        feed.insert((0..3).map(|number| miss(session, number, start + 1_000 * number))).unwrap();
    }
    feed
}

fn page(server: &Server, request: &BreaksRequest) -> (Vec<Value>, BreaksRequest) {
    let reply: BreaksReply = Client::new(&server.url()).unwrap().breaks(request).unwrap();
    let refs = reply.breaks.iter().map(|found| found["step_ref"].clone()).collect();
    (refs, BreaksRequest { after: reply.next, ..request.clone() })
}

#[test]
fn a_session_is_without_its_subagents_and_a_time_bound_is_inclusive() {
    let (_, server) = serve(with_breaks(feed().with_clock(|| NOW_MS + FEED_WINDOW_MS + 2)));
    let refs = |params| page(&server, &serde_json::from_value(params).unwrap()).0;
    assert_eq!(refs(json!({"harness": "pi", "session": "a"})), ["a-2", "a-1"]);
    assert_eq!(refs(json!({"harness": "pi", "session": "a", "since_ms": NOW_MS + 2})), ["a-2"]);
    assert_eq!(refs(json!({"harness": "pi", "session": "none"})).len(), 0);
    assert_eq!(refs(json!({"since_ms": NOW_MS + 1})).len(), 6);
    assert_eq!(refs(json!({})), ["child-2", "b-2", "a-2"]);
}

#[test]
fn a_costlier_break_between_two_pages_shifts_nothing() {
    let (feed, server) = serve(with_breaks(feed()));
    let (first, request) = page(&server, &BreaksRequest { limit: Some(3), ..Default::default() });
    assert_eq!(first, ["child-2", "child-1", "b-2"]);
    feed.insert([miss("child", 3, 90_000)]).unwrap();
    let (second, end) = page(&server, &request);
    assert_eq!(second, ["b-1", "a-2", "a-1"]);
    assert_eq!(end.after, None);

    feed.forget(|call| call.step_ref == "b-2").unwrap();
    rpc(&server, BREAKS, json!(request)).refused(410, "cursor_expired");
}

#[test]
fn the_servers_own_filter_does_not_narrow_it() {
    let analyst = Analyst::default().with_filter(Filter::default().until(1));
    let config = Config { analyst, ..Config::default() };
    let server = Server::start(Arc::new(with_breaks(feed())), config).unwrap();
    assert_eq!(page(&server, &BreaksRequest::default()).0.len(), 6);
}

#[test]
fn a_wrong_request_is_refused() {
    let (_, server) = serve(feed());
    for (params, code) in [
        (json!({"session": "a"}), "invalid_request"),
        (json!({"after": "made up"}), "invalid_request"),
        (json!({"harness": "claude", "session": "a"}), "unknown_harness"),
        (json!({"limit": 1_001}), "range_too_large"),
        (json!({"since": 0}), "malformed"),
    ] {
        rpc(&server, BREAKS, params).refused(400, code);
    }
}
