//! Requests that are too large or never end.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use stepfeed_feed::Feed;
use stepfeed_server::{Config, Server};

use crate::support::*;

const MIB: usize = 1 << 20;

fn with_timeout(request_timeout: Duration) -> Server {
    Server::start(Arc::new(feed()), Config { request_timeout, ..Config::default() }).unwrap()
}

fn is_hung_up(stream: &mut TcpStream) -> bool {
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    match stream.read_to_end(&mut Vec::new()) {
        Ok(_) => true,
        Err(error) => error.kind() == std::io::ErrorKind::ConnectionReset,
    }
}

#[test]
fn a_body_can_have_one_mebibyte() {
    let (_, server) = serve(feed());
    let read = body(READ, json!({}));
    let padded = |size: usize| read.clone() + &" ".repeat(size - read.len());
    assert_eq!(send(&server, &post(&server, &padded(MIB))).status, 200);
    for size in [MIB + 1, 8 * MIB] {
        send(&server, &post(&server, &padded(size))).refused(413, "malformed");
    }

    let head = format!("POST /rpc HTTP/1.1\r\n{}\r\n{}\r\n", host(&server), bearer(&server));
    let promised = format!("{head}Content-Length: 9000000000\r\n\r\n");
    send(&server, &promised).refused(413, "malformed");
    let chunk = format!("{:x}\r\n{}\r\n", MIB + 1, padded(MIB + 1));
    let endless = format!("{head}Transfer-Encoding: chunked\r\n\r\n{chunk}");
    send(&server, &endless).refused(413, "malformed");
}

#[test]
fn a_request_that_never_ends_is_cut_off() {
    let server = with_timeout(Duration::from_secs(1));
    let (mut silent, mut headless) = (connect(&server), connect(&server));
    headless.write_all(b"POST /rpc HTTP/1.1\r\nHo").unwrap();
    let whole = post(&server, &body(READ, json!({})));
    send(&server, &whole[..whole.len() - 1]).refused(408, "malformed");
    assert!(is_hung_up(&mut silent) && is_hung_up(&mut headless));
}

#[test]
fn idle_unauthenticated_connections_make_way_and_hold_nothing_up() {
    let server = with_timeout(10 * PATIENCE);
    let mut subscriber = rpc(&server, SUBSCRIBE, json!({}));
    let mut idle: Vec<_> = (0..300).map(|_| connect(&server)).collect();

    assert_eq!(rpc(&server, "usage.steps.announce", event("one")).status, 200);
    assert!(subscriber.event().is_some());
    assert!(is_hung_up(&mut idle[0]));
}

#[test]
fn an_overlong_head_is_refused() {
    let (_, server) = serve(feed());
    let padding = format!("Padding: {}", "x".repeat(70_000));
    let headers = [&*host(&server), &bearer(&server), &padding];
    assert_eq!(send(&server, &request("POST /rpc", &headers, "")).status, 431);
}

#[test]
fn announcements_that_wait_for_another_writer_hold_up_no_read() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Feed::open(folder.path().join("store.db")).unwrap().with_clock(|| NOW_MS);
    let (_, server) = serve(open());
    let mut waiting = Vec::new();
    // The other writer's transaction is open while it takes its calls.
    let calls = std::iter::once_with(|| {
        for number in 0..40 {
            let announce = body("usage.steps.announce", event(&number.to_string()));
            let mut stream = connect(&server);
            stream.write_all(post(&server, &announce).as_bytes()).unwrap();
            waiting.push(stream);
        }
        assert_eq!(rpc(&server, READ, json!({})).status, 200);
        call("s", 1)
    });
    open().insert(calls).unwrap();
    assert!(waiting.into_iter().all(|stream| Answer::to("", stream).status == 200));
}
