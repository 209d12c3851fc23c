//! The page's paths, and reading the store for each.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;
use stepfeed_feed::{Error, Feed};
use stepfeed_insight::{OverviewTally, SessionTally, Timeline};

use super::{Page, frame, overview, session};
use crate::app::App;
use crate::reply::{HttpError, blocking};
use crate::views::view;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
                      img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// What an address asks for. `from` is the first row of a long list, counted from 0.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    harness: String,
    id: String,
    from: Option<usize>,
}

/// Makes a document, or `None` if the store has no such thing.
type Render = fn(Page, &Feed, Wanted) -> Result<Option<String>, Error>;

pub(crate) fn routes() -> Router<Arc<App>> {
    let page = |render| get(move |State(app), query| respond(app, query, render));
    let asset = |kind, text| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    Router::new()
        .route("/", page(front as Render))
        .route("/sessions", page(all_sessions))
        .route("/session", page(one_session))
        .route("/page.css", asset("text/css; charset=utf-8", frame::STYLE))
        .route("/live.js", asset("text/javascript; charset=utf-8", include_str!("live.js")))
        .route("/icon.svg", asset("image/svg+xml", frame::ICON))
}

async fn respond(
    app: Arc<App>,
    query: Result<Query<Wanted>, QueryRejection>,
    render: Render,
) -> Result<Response, HttpError> {
    blocking(move || {
        let page = Page { analyst: &app.analyst, is_served: true };
        let document = query.map_or(Ok(None), |Query(wanted)| render(page, &app.feed, wanted))?;
        let status = if document.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
        let document = document.unwrap_or_else(|| frame::not_found(page));
        Ok((status, [(header::CONTENT_SECURITY_POLICY, POLICY)], Html(document)).into_response())
    })
    .await
}

fn front(page: Page, feed: &Feed, _: Wanted) -> Result<Option<String>, Error> {
    Ok(Some(overview::document(page, &view(feed, page.analyst, &OverviewTally::default())?)))
}

fn all_sessions(page: Page, feed: &Feed, wanted: Wanted) -> Result<Option<String>, Error> {
    let tree = view(feed, page.analyst, &SessionTally::default())?;
    Ok(Some(overview::session_list(page, &tree, wanted.from.unwrap_or(0))))
}

fn one_session(page: Page, feed: &Feed, wanted: Wanted) -> Result<Option<String>, Error> {
    let tree = view(feed, page.analyst, &SessionTally::default())?;
    let Some(row) = tree.get(&wanted.harness, &wanted.id) else { return Ok(None) };
    let calls = feed.calls(&wanted.harness, &wanted.id)?;
    let timeline = Timeline::new(page.analyst, &calls);
    Ok(Some(session::document(page, &tree, row, &timeline, wanted.from)))
}
