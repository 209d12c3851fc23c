//! The web page over HTTP. `stepfeed-page` tests the documents themselves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use stepfeed_server::Server;

use crate::support::*;

fn get(server: &Server, address: &str, headers: &[&str]) -> Answer {
    let (host, bearer) = (host(server), bearer(server));
    send(server, &request(&format!("GET {address}"), &[&[&*host, &bearer], headers].concat(), ""))
}

#[test]
fn every_path_needs_the_token_and_has_its_status_and_the_policy() {
    let (feed, server) = serve(feed());
    feed.insert([call("s", 0)]).unwrap();
    for (address, status, media_type) in [
        ("/", 200, "text/html"),
        ("/session?harness=pi&id=s", 200, "text/html"),
        ("/sessions?since=soon", 400, "text/html"),
        ("/session?harness=pi&id=gone", 404, "text/html"),
        ("/nowhere", 404, "text/html"),
        ("/page.css", 200, "text/css"),
        ("/live.js", 200, "text/javascript"),
        ("/icon.svg", 200, "image/svg+xml"),
    ] {
        let without = request(&format!("GET {address}"), &[&host(&server)], "");
        assert_eq!(send(&server, &without).status, 401);
        let answer = get(&server, address, &[]);
        assert_eq!(answer.status, status, "{address}");
        assert!(answer.header("content-type").unwrap().starts_with(media_type));
        let policy = answer.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        assert!(!answer.text().contains(server.token()));
    }
}

#[test]
fn a_page_is_current_until_a_step_comes_or_goes_or_a_minute_passes() {
    let now_ms = Arc::new(AtomicU64::new(NOW_MS));
    let clock = now_ms.clone();
    let (feed, server) = serve(feed().with_clock(move || clock.load(Ordering::SeqCst)));
    let changes: [&dyn Fn(); 4] = [
        &|| feed.insert([call("s", 0), call("other", 0)]).unwrap(),
        &|| _ = feed.forget(|call| call.labels.session == "other").unwrap(),
        &|| _ = feed.forget(|_| true).unwrap(),
        &|| _ = now_ms.fetch_add(60_000, Ordering::SeqCst),
    ];
    for change in changes {
        let shown = format!("If-None-Match: {}", get(&server, "/", &[]).header("etag").unwrap());
        assert_eq!(get(&server, "/", &[&shown]).status, 304);
        change();
        assert_eq!(get(&server, "/", &[&shown]).status, 200);
    }
}
