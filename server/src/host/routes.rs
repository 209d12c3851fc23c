//! What is served at which path.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{DefaultBodyLimit, FromRequest, Query, Request as HttpRequest, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Router, middleware};
use hyper::body::Body;
use stepfeed_contract::{Method, Refusal, RefusalCode, Request, SubscribeRequest, Success};
use stepfeed_feed::Feed;
use stepfeed_insight::Analyst;
use tokio::sync::{Mutex, watch};

use super::reply::{Refused, blocking, json};
use super::token::Token;
use super::{Phase, admission, events};

const MAX_BODY_BYTES: usize = 1 << 20;

/// What every route shares.
pub(crate) struct App {
    pub(crate) feed: Arc<Feed>,
    pub(crate) analyst: Analyst,
    pub(super) token: Token,
    pub(super) port: u16,
    pub(super) phase: watch::Receiver<Phase>,
    pub(super) request_timeout: Duration,
    /// Announcements queue here. Behind another process's import they would take every worker.
    pub(super) announcing: Arc<Mutex<()>>,
}

impl App {
    /// Waits until the server is in this phase or a later one, and says in which.
    pub(super) async fn reach(&self, wanted: Phase) -> Phase {
        let mut phase = self.phase.clone();
        let reached = phase.wait_for(|phase| *phase >= wanted).await;
        reached.map_or(Phase::Draining { imported: false }, |phase| *phase)
    }
}

pub(super) fn router(app: Arc<App>) -> Router {
    let elsewhere = |status| {
        move || async move { Refused::new(status, RefusalCode::UnknownMethod, "POST requests to /rpc") }
    };
    Router::new()
        .route("/rpc", post(rpc))
        .route("/events", get(page_events))
        .merge(crate::page::routes())
        .fallback(elsewhere(StatusCode::NOT_FOUND))
        .method_not_allowed_fallback(elsewhere(StatusCode::METHOD_NOT_ALLOWED))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), admission::guard))
        .with_state(app)
}

async fn rpc(State(app): State<Arc<App>>, request: HttpRequest) -> Result<Response, Refused> {
    let body = receive(request, app.request_timeout).await?;
    let turn = match Request::decode(&body)?.method {
        Method::Announce => Some(app.announcing.clone().lock_owned().await),
        _ => None,
    };
    blocking(move || {
        let (request, _turn) = (Request::decode(&body)?, turn);
        Ok(match request.method {
            Method::Subscribe => events::stream(app.feed.subscribe(&request.params()?)?),
            _ => json(&Success { result: app.feed.answer(&request)? }),
        })
    })
    .await
}

/// Notices for an `EventSource`. They take no subscription slot, so open tabs keep no program out.
async fn page_events(
    State(app): State<Arc<App>>,
    query: Result<Query<SubscribeRequest>, QueryRejection>,
) -> Result<Response, Refused> {
    let Query(request) =
        query.map_err(|error| Refusal::new(RefusalCode::Malformed, error.body_text()))?;
    blocking(move || Ok(events::stream(app.feed.observe(&request)?))).await
}

async fn receive(request: HttpRequest, timeout: Duration) -> Result<Bytes, Refused> {
    let refuse = |status| {
        let message = match status {
            StatusCode::PAYLOAD_TOO_LARGE => "a request can have 1 MiB at most",
            _ => "the request did not arrive whole",
        };
        Refused::new(status, RefusalCode::Malformed, message)
    };
    if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(refuse(StatusCode::PAYLOAD_TOO_LARGE));
    }
    let body = tokio::time::timeout(timeout, Bytes::from_request(request, &())).await;
    body.map_err(|_| refuse(StatusCode::REQUEST_TIMEOUT))?.map_err(|error| refuse(error.status()))
}
