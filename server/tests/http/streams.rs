//! Subscriptions: their notices, their slots and their endings.

use std::io::Write;
use std::time::Duration;

use cortexkit_usage_steps as reference;
use serde_json::json;
use socket2::{Domain, Socket, Type};
use stepfeed_server::Server;

use crate::support::*;

fn subscribe(server: &Server) -> Answer {
    rpc(server, SUBSCRIBE, json!({}))
}

fn take_all_slots(server: &Server) -> Vec<Answer> {
    (0..16).map(|_| subscribe(server)).inspect(|open| assert_eq!(open.status, 200)).collect()
}

#[test]
fn a_filtered_stream_hears_of_its_session_only() {
    let (feed, server) = serve(feed());
    let mut all = subscribe(&server);
    let mut one = rpc(&server, SUBSCRIBE, json!({"harness": "pi", "session": "mine"}));

    feed.insert([call("other", 1)]).unwrap();
    assert_eq!(all.notice(), feed.through().unwrap().as_str());
    feed.insert([call("mine", 1)]).unwrap();
    for stream in [&mut all, &mut one] {
        assert_eq!(stream.notice(), feed.through().unwrap().as_str());
    }
}

#[test]
fn a_slot_is_freed_when_its_subscriber_leaves() {
    let (_, server) = serve(feed());
    let mut open = take_all_slots(&server);
    subscribe(&server).refused(429, "subscription_capacity");
    open.pop();
    eventually("the slot is free", || subscribe(&server).status == 200);
}

#[test]
fn pages_take_no_slots() {
    let (_, server) = serve(feed());
    let page = |query: &str| {
        let target = format!("GET /events{query}");
        send(&server, &request(&target, &[&host(&server), &bearer(&server)], ""))
    };
    let _tabs: Vec<_> = (0..20).map(|_| page("")).collect();
    let _programs = take_all_slots(&server);
    assert_eq!(page("?harness=pi&session=a%20b").status, 200);
    page("?harness=pi").refused(400, "invalid_request");
    page("?colour=red").refused(400, "malformed");
}

#[test]
fn a_subscriber_that_stops_reading_lags() {
    let (feed, server) = serve(feed().with_notice_interval(Duration::from_micros(200)));
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.set_recv_buffer_size(1).unwrap();
    socket.connect(&server.address().into()).unwrap();
    let mut stalled = Answer::to(&post(&server, &body(SUBSCRIBE, json!({}))), socket.into());
    let mut last_notified = feed.through().unwrap().to_string();

    // The others are never notified, so the one slot that can come free is the stalled one's.
    let idle = json!({"harness": "pi", "session": "idle"});
    let _others: Vec<_> = (0..15).map(|_| rpc(&server, SUBSCRIBE, idle.clone())).collect();
    let mut numbers = 0..;
    eventually("the subscriber lags", || {
        numbers.by_ref().take(20).for_each(|it| feed.insert([call(&it.to_string(), 1)]).unwrap());
        subscribe(&server).status == 200
    });

    let ending: reference::Refusal = loop {
        let event = stalled.event().unwrap();
        match event.strip_prefix("event: error\ndata: ") {
            Some(data) => break serde_json::from_str(data).unwrap(),
            None => last_notified = through_of(&event),
        }
    };
    assert_eq!(ending.code, "lagged");
    assert_eq!(ending.detail, Some(json!({"through": last_notified})));
    assert_eq!(stalled.event(), None);
}

#[test]
fn stopping_ends_streams_cleanly_and_refuses_new_ones() {
    let (feed, server) = serve(feed());
    let address = server.address();
    let request = post(&server, &body(SUBSCRIBE, json!({})));
    let (most, rest) = request.split_at(request.len() - 1);
    let mut late = connect(&server);
    late.write_all(most.as_bytes()).unwrap();
    let mut open = subscribe(&server);

    let stopping = std::thread::spawn(move || drop(server));
    assert_eq!(open.event(), None);
    Answer::to(rest, late).refused(503, "draining");
    stopping.join().unwrap();

    let config = stepfeed_server::Config { listen: address, ..Default::default() };
    assert_eq!(subscribe(&Server::start(feed, config).unwrap()).status, 200);
}
