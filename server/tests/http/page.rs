//! The web page's documents, as served and as files.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::tz::TimeZone;
use stepfeed_contract::Tokens;
use stepfeed_harnesses::{Call, CallKind};
use stepfeed_insight::{Analyst, Filter, OverviewTally, Timeline, demo};
use stepfeed_server::{Config, Server, overview_html, session_html};

use crate::support::{Answer, NOW_MS, bearer, call, feed, host, request, send};

const SESSION: &str = "/session?harness=pi&id=s";

fn serve_with(analyst: Analyst, calls: impl IntoIterator<Item = Call>) -> Server {
    let feed = feed();
    feed.insert(calls).unwrap();
    Server::start(Arc::new(feed), Config { analyst, ..Config::default() }).unwrap()
}

fn serve(calls: impl IntoIterator<Item = Call>) -> Server {
    serve_with(Analyst::default(), calls)
}

fn get(server: &Server, address: &str) -> Answer {
    send(server, &request(&format!("GET {address}"), &[&host(server), &bearer(server)], ""))
}

#[track_caller]
fn page(server: &Server, address: &str) -> String {
    let answer = get(server, address);
    assert_eq!(answer.status, 200, "{address}");
    answer.text()
}

/// The files of the overview and of the one session that the calls make.
fn files(calls: &[Call]) -> [String; 2] {
    let analyst = Analyst::default();
    let overview = analyst.view(OverviewTally::default(), [calls]);
    let (tree, timeline) = (&overview.sessions, Timeline::new(&analyst, calls));
    [overview_html(&analyst, &overview), session_html(&analyst, tree, &tree.rows[0], &timeline)]
}

/// Every text that stands between `start` and `end`.
fn between<'a>(document: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    document.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

/// Spent, wasted, hits and breaks.
fn headline(document: &str) -> Vec<&str> {
    let figures = between(document, "<dd class=\"figure", "<").into_iter();
    figures.map(|figure| figure.split_once('>').unwrap().1).collect()
}

/// The documents that links lead to from the front. Each link and its fragment must be there.
fn crawl(server: &Server) -> Vec<String> {
    let (mut seen, mut documents) = (BTreeSet::new(), Vec::new());
    let mut queue = vec!["/".to_owned()];
    while let Some(link) = queue.pop() {
        let (address, fragment) = link.split_once('#').unwrap_or((&link, "main"));
        let document = page(server, address);
        assert!(document.contains(&format!("id=\"{fragment}\"")), "{link}");
        assert_fragments_exist(&document);
        let links = between(&document, "href=\"/", "\"").into_iter();
        let links = links.map(|link| format!("/{}", link.replace("&amp;", "&")));
        queue.extend(links.filter(|link| !link.contains('.') && seen.insert(link.clone())));
        documents.push(document);
    }
    documents
}

fn assert_fragments_exist(document: &str) {
    let ids = between(document, " id=\"", "\"");
    let unique = BTreeSet::from_iter(&ids);
    assert_eq!(unique.len(), ids.len());
    assert!(between(document, "href=\"#", "\"").iter().all(|id| unique.contains(id)));
}

/// A step of `model` that read and wrote so many tokens.
fn step(number: u64, model: &str, read: Option<u64>, written: u64) -> Call {
    let mut step = call("s", number);
    Arc::make_mut(&mut step.labels).model = Some(model.to_owned());
    step.tokens = Tokens { cache_read: read, cache_write: Some(written), ..Tokens::default() };
    step
}

/// The second step pays again for 100,000 tokens.
fn one_break(model: &str) -> [Call; 2] {
    [0, 1].map(|number| step(number, model, Some(0), 100_000))
}

/// Every hundredth step is a break.
fn long_session(steps: u64) -> Vec<Call> {
    let counts = |number| if number % 100 == 0 { (0, 50_000) } else { (50_000, 0) };
    let step = |number| step(number, "claude-sonnet-4-5", Some(counts(number).0), counts(number).1);
    (0..steps).map(step).collect()
}

#[test]
fn the_figures_follow_the_prices() {
    // Writing costs $3.75 a million tokens, and reading $0.30.
    let server = serve(one_break("claude-sonnet-4-5").into_iter().map(|mut call| {
        call.tokens.cache_write = Some(200_000);
        call
    }));
    for address in ["/", SESSION] {
        assert_eq!(headline(&page(&server, address)), ["$1.50", "$0.69", "0%", "1"]);
    }
}

#[test]
fn what_is_unknown_or_unpriced_is_never_zero() {
    let silent = [0, 1].map(|number| step(number, "homemade", None, 100_000));
    for (calls, figures) in [
        (one_break("homemade"), ["unpriced", "unpriced", "0%", "1"]),
        (silent, ["unpriced", "-", "-", "-"]),
    ] {
        for document in files(&calls) {
            assert_eq!(headline(&document), figures);
            assert!(!document.contains("$0"));
        }
    }
}

#[test]
fn the_filter_and_the_time_zone_apply_and_are_named() {
    let analyst = Analyst {
        filter: Filter::default().since(NOW_MS + 1),
        time_zone: TimeZone::fixed(jiff::tz::offset(-9)),
        ..Analyst::default()
    };
    let server = serve_with(analyst, [call("s", 0), call("s", 1), call("earlier", 0)]);
    let front = page(&server, "/");
    for text in ["1 step in 1 session of pi, 2027-01-14.", "since 2027-01-14 23:00", "UTC-09"] {
        assert!(front.contains(text), "{text}");
    }
    assert_eq!(between(&page(&server, SESSION), "<th scope=\"row\">", "<"), ["2"]);
    assert_eq!(get(&server, "/session?harness=pi&id=earlier").status, 404);
}

#[test]
fn names_stay_text_and_any_id_can_be_linked() {
    let name = "</title><x y=\"'&#%+ ?/../\u{202e}\x1b";
    let mut calls = demo::sessions(NOW_MS).concat();
    for call in &mut calls {
        let labels = call.labels.map(|text| format!("{name}{text}{name}<x"));
        call.labels = Arc::new(labels);
    }
    let documents = crawl(&serve(calls));
    let sessions = documents.iter().filter(|it| it.contains("id=\"timeline\""));
    assert_eq!(sessions.count(), demo::sessions(NOW_MS).len());
    for document in documents {
        assert!(document.contains("&lt;x"));
        assert!(!document.contains("<x") && !document.contains(['\u{202e}', '\x1b']));
    }
}

#[test]
fn a_parent_and_its_subagents_link_to_each_other() {
    let [child, orphan] = [("child", "s"), ("orphan", "gone")].map(|(id, parent)| {
        let mut call = call(id, 1);
        Arc::make_mut(&mut call.labels).parent_session = Some(parent.to_owned());
        call
    });
    let server = serve([call("s", 0), child, orphan]);
    for (id, linked) in [("s", &["child"][..]), ("child", &["s"]), ("orphan", &[])] {
        let document = page(&server, &format!("/session?harness=pi&id={id}"));
        assert_eq!(between(&document, "&amp;id=", "\""), linked);
    }
}

#[test]
fn long_lists_come_in_parts_that_reach_every_row() {
    let others = (0..210).map(|number| call(&format!("other{number}"), 0));
    let documents = crawl(&serve(long_session(450).into_iter().chain(others)));
    let mut steps = BTreeSet::new();
    for document in &documents {
        let rows = between(document, "id=\"call-", "\"");
        assert!(rows.len() <= 200 && between(document, "<th class=\"id", ">").len() <= 200);
        steps.extend(rows);
    }
    assert_eq!(steps.len(), 450);
    assert_eq!(documents.iter().filter(|it| it.contains("<h1>Session other")).count(), 210);
}

#[test]
fn a_long_session_has_a_bar_for_every_step_and_opens_at_its_end() {
    let server = serve(long_session(5_000));
    for address in [SESSION.to_owned(), format!("{SESSION}&from={}", usize::MAX)] {
        let document = page(&server, &address);
        let chart = between(&document, "id=\"timeline\"", "</section>")[0];
        let bars = between(chart, " d=\"", "\"").into_iter().map(|path| path.matches('M').count());
        assert_eq!(bars.collect::<Vec<_>>(), [4_950, 50], "read, and written");
        assert_eq!(between(chart, "class=\"marks\"", "</svg>")[0].matches('▼').count(), 49);
        assert!(document.contains("<h2>Steps 4,801 to 5,000</h2>"));
        assert!(document.contains("The 25 costliest of 49 cache breaks"));
    }
}

#[test]
fn a_file_has_every_step_and_needs_nothing_else() {
    let documents = files(&long_session(450));
    assert_eq!(between(&documents[1], "id=\"call-", "\"").len(), 450);
    for document in documents {
        assert!(document.contains("default-src 'none'"));
        assert!(between(&document, "href=\"", "\"").iter().all(|link| link.starts_with('#')));
        assert_fragments_exist(&document);
        for outside in ["<script", "<link", "src=", "url(", "@import"] {
            assert!(!document.contains(outside), "{outside}");
        }
    }
}

#[test]
fn extreme_calls_still_make_a_chart() {
    let huge = step(1, "claude-sonnet-4-5", Some(u64::MAX), u64::MAX);
    let cost_only = Call { kind: CallKind::CostOnly, cost_usd: Some(1e300), ..call("s", 0) };
    let no_tokens = Call { occurred_at_ms: 0, tokens: Tokens::default(), ..call("s", 0) };
    let far_apart = vec![no_tokens.clone(), Call { occurred_at_ms: u64::MAX, ..huge }];
    for calls in [vec![cost_only], vec![no_tokens], far_apart] {
        for document in files(&calls) {
            assert!(document.contains("class=\"plot\"") && document.len() < 50_000);
            assert!(!document.contains("NaN") && !document.contains("inf%"));
        }
    }
}

#[test]
fn an_empty_page_says_what_to_try() {
    assert!(page(&serve([]), "/").contains("stepfeed serve --demo"));
    let filter = Filter::default().with(stepfeed_insight::Field::Project, Some("shop"));
    let server = serve_with(Analyst { filter, ..Analyst::default() }, [call("s", 0)]);
    for address in ["/", "/sessions"] {
        let document = page(&server, address);
        assert!(document.contains("No step matches") && document.contains("project shop"));
    }
    for address in [SESSION, "/session", "/sessions?from=soon"] {
        let answer = get(&server, address);
        assert_eq!(answer.status, 404);
        assert!(answer.text().contains("Nothing at this address"));
    }
}

#[test]
fn every_path_needs_the_token_and_every_document_has_the_policy() {
    let server = serve([call("s", 0)]);
    for address in ["/", "/sessions", SESSION, "/page.css", "/live.js", "/icon.svg"] {
        let without = request(&format!("GET {address}"), &[&host(&server)], "");
        assert_eq!(send(&server, &without).status, 401);
        let answer = get(&server, address);
        assert_eq!(answer.status, 200);
        if !address.contains('.') {
            let policy = answer.header("content-security-policy").unwrap();
            assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        }
        assert!(!answer.text().contains(server.token()));
    }
}
