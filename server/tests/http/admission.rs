//! The token, the cookie, and requests from elsewhere.

use std::sync::Arc;

use serde_json::json;
use stepfeed_feed::Feed;
use stepfeed_server::{Config, Server, StartError};

use crate::support::*;

fn read_with(server: &Server, headers: &[&str]) -> Answer {
    send(server, &request("POST /rpc", headers, &body(READ, json!({}))))
}

#[test]
fn nothing_is_served_without_the_token() {
    let (_, server) = serve(feed());
    let (host, token) = (host(&server), server.token());
    for credentials in [
        "Accept: */*".to_owned(),
        "Authorization: Bearer ".to_owned(),
        format!("Authorization: Bearer {}", &token[1..]),
        format!("Authorization: Bearer {token}0"),
        format!("Authorization: Basic {token}"),
        format!("Cookie: stepfeed-1={token}"),
        format!("Cookie: stepfeed-{}=0", server.address().port()),
    ] {
        read_with(&server, &[&host, &credentials]).refused(401, "not_permitted");
    }
    let in_query = format!("POST /rpc?token={token}");
    for target in ["GET /", "GET /?token=0", "GET /events", "GET /rpc", "GET /nowhere", &in_query] {
        send(&server, &request(target, &[&host], "")).refused(401, "not_permitted");
    }
    let subscribe = request("POST /rpc", &[&host], &body(SUBSCRIBE, json!({})));
    send(&server, &subscribe).refused(401, "not_permitted");
}

#[test]
fn a_foreign_host_or_origin_is_refused_despite_the_token() {
    let (_, server) = serve(feed());
    let (host, bearer, port) = (host(&server), bearer(&server), server.address().port());
    for name in ["other.invalid", "127.0.0.1.other.invalid", "localhost.invalid", "a@localhost"] {
        read_with(&server, &[&format!("Host: {name}:{port}"), &bearer])
            .refused(403, "not_permitted");
    }
    read_with(&server, &[&bearer]).refused(403, "not_permitted");
    for origin in ["null", "http://other.invalid", "http://127.0.0.1:1"] {
        read_with(&server, &[&host, &bearer, &format!("Origin: {origin}")])
            .refused(403, "not_permitted");
    }
    for name in ["127.0.0.1", "localhost", "[::1]"] {
        let (host, origin) =
            (format!("Host: {name}:{port}"), format!("Origin: http://{name}:{port}"));
        assert_eq!(read_with(&server, &[&host, &origin, &bearer]).status, 200);
    }
}

#[test]
fn the_link_is_traded_for_a_cookie_that_admits_the_page_alone() {
    let (feed, server) = serve(feed());
    let (host, port, token) = (host(&server), server.address().port(), server.token());
    let trade = send(&server, &request(&format!("GET /?token={token}"), &[&host], ""));
    assert_eq!((trade.status, trade.header("location")), (303, Some("/")));
    let expected = format!("stepfeed-{port}={token}; Path=/; HttpOnly; SameSite=Strict");
    assert_eq!(trade.header("set-cookie"), Some(&*expected));

    let cookie = format!("Cookie: theme=é; stepfeed-{port}={token}");
    let events = |site: &str| {
        let site = format!("Sec-Fetch-Site: {site}");
        send(&server, &request("GET /events", &[&host, &cookie, &site], ""))
    };
    let mut stream = events("same-origin");
    feed.insert([call("s", 1)]).unwrap();
    assert_eq!(stream.notice(), feed.through().unwrap().as_str());
    assert_eq!(read_with(&server, &[&host, &cookie]).status, 200);

    events("same-site").refused(401, "not_permitted");
    events("cross-site").refused(401, "not_permitted");
    read_with(&server, &[&host, &cookie, "Origin: http://127.0.0.1:1"])
        .refused(403, "not_permitted");
}

#[test]
fn only_a_free_loopback_address_is_listened_on() {
    let (feed, server) = serve(feed());
    let start = |listen| Server::start(feed.clone(), Config { listen, ..Config::default() });
    assert!(matches!(start(server.address()), Err(StartError::InUse(_))));
    assert!(matches!(start(([0, 0, 0, 0], 0).into()), Err(StartError::NotLoopback(_))));
    assert_ne!(start(Config::default().listen).unwrap().token(), server.token());
}

#[test]
fn the_token_is_kept_privately_beside_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let feed = Arc::new(Feed::open(folder.path().join("store.db")).unwrap());
    let start = || Server::start(feed.clone(), Config::default());
    let file = folder.path().join("store.db.token");

    let token = start().unwrap().token().to_owned();
    assert_eq!(std::fs::read_to_string(&file).unwrap().trim(), token);
    assert_eq!(start().unwrap().token(), token);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = || file.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(), 0o600);
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o644)).unwrap();
        assert_ne!(start().unwrap().token(), token);
        assert_eq!(mode(), 0o600);
    }
    std::fs::write(&file, "").unwrap();
    assert!(matches!(start(), Err(StartError::Token { .. })));
}
