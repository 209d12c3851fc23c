//! The page's paths, and reading the store for each.

use axum::extract::Query;
use axum::http::{StatusCode, Uri};
use serde::Deserialize;
use stepfeed_feed::{Error, Feed};
use stepfeed_insight::{Analyst, OverviewTally, SessionTally, Timeline};

use super::{Page, frame, overview, session};

/// What an address asks for. `from` is the first row of a long list, counted from 0.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    harness: String,
    id: String,
    from: Option<usize>,
}

pub(crate) fn render(
    analyst: &Analyst,
    feed: &Feed,
    root: &str,
    path: &str,
    uri: &Uri,
) -> Result<(StatusCode, &'static str, String), Error> {
    let page = Page { analyst, root, is_served: true };
    let asset = |kind, text: &str| Ok((StatusCode::OK, kind, text.to_owned()));
    let document = match (path, Query::try_from_uri(uri)) {
        ("/page.css", _) => return asset("text/css; charset=utf-8", frame::STYLE),
        ("/live.js", _) => return asset("text/javascript; charset=utf-8", include_str!("live.js")),
        ("/icon.svg", _) => return asset("image/svg+xml", frame::ICON),
        ("" | "/", Ok(Query(wanted))) => front(page, feed, wanted)?,
        ("/sessions", Ok(Query(wanted))) => all_sessions(page, feed, wanted)?,
        ("/session", Ok(Query(wanted))) => one_session(page, feed, wanted)?,
        _ => None,
    };
    let status = if document.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    Ok((status, "text/html; charset=utf-8", document.unwrap_or_else(|| frame::not_found(page))))
}

fn front(page: Page, feed: &Feed, _: Wanted) -> Result<Option<String>, Error> {
    Ok(Some(overview::document(page, &page.analyst.view_of(feed, &OverviewTally::default())?)))
}

fn all_sessions(page: Page, feed: &Feed, wanted: Wanted) -> Result<Option<String>, Error> {
    let tree = page.analyst.view_of(feed, &SessionTally::default())?;
    Ok(Some(overview::session_list(page, &tree, wanted.from.unwrap_or(0))))
}

fn one_session(page: Page, feed: &Feed, wanted: Wanted) -> Result<Option<String>, Error> {
    let tree = page.analyst.view_of(feed, &SessionTally::default())?;
    let Some(row) = tree.get(&wanted.harness, &wanted.id) else { return Ok(None) };
    let calls = feed.calls(&wanted.harness, &wanted.id)?;
    let timeline = Timeline::new(page.analyst, &calls);
    Ok(Some(session::document(page, &tree, row, &timeline, wanted.from)))
}
