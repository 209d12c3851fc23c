//! The token, the cookie, and requests from elsewhere.

use std::sync::Arc;

use serde_json::json;
use stepfeed_feed::Feed;
use stepfeed_server::{Config, Server, StartError};

use crate::support::*;

const HTML: &str = "text/html; charset=utf-8";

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
        format!("Cookie: stepfeed={token}"),
    ] {
        read_with(&server, &[&host, &credentials]).refused(401, "not_permitted");
    }
    let in_query = format!("POST /rpc?token={token}");
    for target in ["GET /events", "GET /rpc", "POST /nowhere", &in_query] {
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

fn get_with(server: &Server, address: &str, headers: &[&str]) -> Answer {
    send(server, &request(&format!("GET {address}"), &[&[&*host(server)], headers].concat(), ""))
}

/// The page's root, and the header with its cookie.
fn follow_link(server: &Server) -> (String, String) {
    let trade = get_with(server, &format!("/?token={}", server.token()), &[]);
    let root = trade.header("location").unwrap().strip_suffix('/').unwrap();
    let (cookie, attributes) = trade.header("set-cookie").unwrap().split_once("; ").unwrap();
    assert_eq!((trade.status, root.len()), (303, 17));
    assert_eq!(attributes, format!("Path={root}; HttpOnly; SameSite=Lax"));
    assert!(!server.token().contains(&root[1..]) && !cookie.contains(server.token()));
    (root.to_owned(), format!("Cookie: theme=é; {cookie}"))
}

#[test]
fn the_link_is_traded_for_a_root_and_a_cookie_that_together_open_only_the_page() {
    let (_, server) = serve(feed());
    let (root, cookie) = follow_link(&server);
    for address in [root.clone(), format!("{root}/"), format!("{root}/sessions")] {
        assert_eq!(get_with(&server, &address, &[&cookie]).status, 200);
        assert_eq!(get_with(&server, &address, &[]).status, 401);
    }
    for address in ["/", "/sessions", "/events", "/0123456789abcdef/"] {
        assert_eq!(get_with(&server, address, &[&cookie]).status, 401);
    }
    assert_eq!(get_with(&server, &format!("{root}/events"), &[&cookie]).status, 404);
    for target in ["POST /rpc".to_owned(), format!("POST {root}/rpc")] {
        let read = request(&target, &[&host(&server), &cookie], &body(READ, json!({})));
        send(&server, &read).refused(401, "not_permitted");
    }
}

#[test]
fn another_site_can_lead_to_the_page_but_not_load_it() {
    let (_, server) = serve(feed());
    let (root, cookie) = follow_link(&server);
    for site in ["Sec-Fetch-Site: same-site", "Sec-Fetch-Site: cross-site"] {
        for (kind, status) in [("document", 200), ("iframe", 401), ("script", 401), ("empty", 401)]
        {
            let kind = format!("Sec-Fetch-Dest: {kind}");
            assert_eq!(get_with(&server, &root, &[&cookie, site, &kind]).status, status);
        }
    }
}

#[test]
fn the_link_keeps_its_view_and_filters() {
    let (_, server) = serve(feed());
    let (root, _) = follow_link(&server);
    let trade = get_with(&server, &format!("/sessions?since=7d&token={}", server.token()), &[]);
    assert_eq!(trade.header("location"), Some(&*format!("{root}/sessions?since=7d")));
}

#[test]
fn a_browser_without_the_token_is_told_what_to_do() {
    let (_, server) = serve(feed());
    for address in ["/", "/?token=0", "/nowhere", "/page.css"] {
        let answer = get_with(&server, address, &[]);
        assert_eq!((answer.status, answer.header("content-type")), (401, Some(HTML)));
        assert!(answer.text().contains("<code>stepfeed serve</code>"));
    }
    let foreign = send(&server, &request("GET /", &["Host: other.invalid"], ""));
    assert_eq!((foreign.status, foreign.header("content-type")), (403, Some(HTML)));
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
