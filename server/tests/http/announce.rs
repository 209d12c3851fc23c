//! What a runner sends, and what it and its followers get back.

use serde_json::{Value, json};
use stepfeed_client::Client;
use stepfeed_client::runner_ids::{AnnounceRequest, Announcement, StepLabels};
use stepfeed_contract::{MissCause, ReadReply, ReadRequest};
use stepfeed_server::Server;

use crate::support::*;

const ANNOUNCE: &str = "usage.steps.announce";

fn event_with(step_id: &str, members: Value) -> Value {
    let mut event = event(step_id);
    event.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    event
}

fn rows(server: &Server) -> Value {
    rpc(server, READ, json!({})).result::<Value>()["rows"].take()
}

#[test]
fn every_added_member_comes_back_in_the_row() {
    let (_, server) = serve(feed());
    let same = json!({
        "message_id": "m7", "started_at_ms": NOW_MS - 900, "finished_at_ms": NOW_MS, "warm_up": true,
        "account_ref": "5e".repeat(32), "tools_digest": "t1", "system_digest": "s1",
        "view_version": 0, "signed_floor": "f1", "sent_to_last_content_ms": 800,
        "first_to_last_content_ms": 650, "route_decision_id": "d1",
    });
    let mut event = event_with("one", same.clone());
    event["cache"] = json!({"ttl_ms": 300_000, "implicit": true, "warming": {"on": true}});
    event["fallback"] = json!({"from": "acme-2"});
    rpc(&server, ANNOUNCE, event).result::<Value>();

    let row = &rows(&server)[0];
    for (member, value) in same.as_object().unwrap() {
        assert_eq!(&row[member], value, "{member}");
    }
    assert_eq!((&row["cache_ttl_ms"], &row["cache_implicit"]), (&json!(300_000), &json!(true)));
    stepfeed_contract::check_row_json(row.to_string().as_bytes()).unwrap();
}

#[test]
fn a_batch_brings_its_labels_and_its_misses_get_a_cause() {
    let (feed, server) = serve(feed());
    let labels = StepLabels {
        project: Some("/src/shop".into()),
        branch: Some("main".into()),
        parent_session: Some("root".into()),
        harness_version: Some("2.1".into()),
        effort: Some("high".into()),
        after_compaction: Some(true),
    };
    let announcement = |(seq, read, digest): (u64, u64, &str)| {
        let members = json!({"seq": seq, "cached_input_tokens": read, "system_digest": digest});
        let event = serde_json::from_value(event_with(&format!("{}", 9 - seq), members)).unwrap();
        Announcement { event, labels: Some(labels.clone()) }
    };
    let batch = [(1, 900, "a"), (2, 100, "b"), (3, 10, "b")].map(announcement).into();
    let client = Client::new(&server.url()).unwrap();
    let notice = client.announce(&AnnounceRequest { batch }).unwrap();

    let ReadReply { rows, through, .. } = client.read(&ReadRequest::default()).unwrap();
    assert_eq!(through, notice.through);
    assert_eq!(
        Vec::from_iter(rows.into_iter().map(|row| row.cause)),
        [None, Some(MissCause::ToolsOrSystemChanged), Some(MissCause::Unexplained)]
    );
    let call = feed.calls("a-runner", "s").unwrap().remove(0);
    let stored = StepLabels {
        project: call.labels.project.clone(),
        branch: call.labels.branch.clone(),
        parent_session: call.labels.parent_session.clone(),
        harness_version: call.labels.agent_version.clone(),
        effort: call.labels.effort.clone(),
        after_compaction: Some(call.after_compaction),
    };
    assert_eq!(stored, labels);
}

#[test]
fn the_same_again_changes_nothing_and_other_values_are_refused_with_their_batch() {
    let (_, server) = serve(feed());
    rpc(&server, ANNOUNCE, event("one")).result::<Value>();
    let first = rows(&server);
    rpc(&server, ANNOUNCE, json!({"batch": [event("one"), event("one")]})).result::<Value>();

    let other = |members| event_with("one", members);
    for (contradiction, complaint) in [
        (other(json!({"input_tokens": 41})), "run#one#1"),
        (other(json!({"session": "other"})), "run#one#1"),
        (other(json!({"started_at_ms": NOW_MS - 1})), "run#one#1"),
        (json!({"event": event("one"), "labels": {"effort": "low"}}), "run#one#1"),
        (event_with("two", json!({"input_tokens": 41})), "run#two#1"),
    ] {
        let batch = json!({"batch": [event("two"), contradiction]});
        let refusal = rpc(&server, ANNOUNCE, batch).refused(400, "invalid_request");
        let expected =
            format!("`batch[1]`: step {complaint:?} was already announced with other values");
        assert_eq!(refusal.message, expected);
        assert_eq!(rows(&server), first);
    }
}

#[test]
fn a_wrong_value_is_refused_by_its_members_name() {
    let (_, server) = serve(feed());
    for (member, value, code) in [
        ("finished_at_ms", json!(NOW_MS / 1_000), "invalid_request"),
        ("finished_at_ms", json!(NOW_MS * 1_000), "invalid_request"),
        ("finished_at_ms", json!(0), "invalid_request"),
        ("started_at_ms", json!(NOW_MS / 1_000), "invalid_request"),
        ("started_at_ms", json!(NOW_MS as f64 + 0.25), "malformed"),
        ("finished_at_ms", json!("2027-01-15T08:00:00Z"), "malformed"),
        ("step_id", json!(7), "malformed"),
        ("input_tokens", json!(-1), "malformed"),
        ("output_tokens", json!(u64::MAX), "invalid_request"),
        ("model", json!("x".repeat(1_025)), "invalid_request"),
        ("message_id", json!("x".repeat(1_025)), "invalid_request"),
        ("system_digest", json!("You are helpful"), "invalid_request"),
        ("cache", json!({"ttl_ms": "5m"}), "malformed"),
    ] {
        let event = event_with("one", json!({member: value}));
        for params in [json!({"batch": [{"event": event}]}), event] {
            let refusal = rpc(&server, ANNOUNCE, params).refused(400, code);
            assert!(refusal.message.contains(&format!("`{member}`")), "{}", refusal.message);
        }
    }
    assert_eq!(rows(&server), json!([]));
}

#[test]
fn a_start_of_zero_is_unknown() {
    let (_, server) = serve(feed());
    rpc(&server, ANNOUNCE, event_with("one", json!({"started_at_ms": 0}))).result::<Value>();
    assert_eq!(rows(&server)[0].get("started_at_ms"), None);
}

#[test]
fn flex_is_kept_for_the_price_and_stays_off_the_wire() {
    let (feed, server) = serve(feed());
    let mut flex = call("s", 1);
    std::sync::Arc::make_mut(&mut flex.labels).service_tier_applied = Some("flex".into());
    feed.insert([flex.clone()]).unwrap();
    cortexkit_usage_steps::StepRow::check_closed(&rows(&server)[0]).unwrap();
    assert_eq!(feed.calls("pi", "s").unwrap(), [flex]);
}
