//! What is served at which path.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{DefaultBodyLimit, FromRequest, Query, Request as HttpRequest, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use hyper::body::Body;
use stepfeed_contract::{Method, Refusal, RefusalCode, Request, SubscribeRequest, Success};

use crate::app::App;
use crate::reply::{HttpError, blocking, json};
use crate::{auth, breaks, events, pages};

const MAX_BODY_BYTES: usize = 1 << 20;

pub(crate) fn router(app: Arc<App>) -> Router {
    Router::new()
        .route("/rpc", post(rpc))
        .route("/events", get(get_events))
        .fallback(page_or_not_found)
        .method_not_allowed_fallback(async || unknown_route(StatusCode::METHOD_NOT_ALLOWED))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), auth::guard))
        .with_state(app)
}

fn unknown_route(status: StatusCode) -> HttpError {
    HttpError::new(status, RefusalCode::UnknownMethod, "POST requests to /rpc")
}

async fn page_or_not_found(State(app): State<Arc<App>>, request: HttpRequest) -> Response {
    if !pages::is_for_page(&request) {
        return unknown_route(StatusCode::NOT_FOUND).into_response();
    }
    let (head, _) = request.into_parts();
    let page = blocking(move || pages::respond(&app, &head)).await;
    page.unwrap_or_else(|error| pages::error_page(&error))
}

async fn rpc(State(app): State<Arc<App>>, request: HttpRequest) -> Result<Response, HttpError> {
    let body = receive(request, app.request_timeout).await?;
    let queue_lock = match Request::decode(&body)?.method {
        Method::Announce => Some(app.announcing.clone().lock_owned().await),
        _ => None,
    };
    blocking(move || {
        let (request, _queue_lock) = (Request::decode(&body)?, queue_lock);
        Ok(match request.method {
            Method::Subscribe => events::stream(app.feed.subscribe(&request.params()?)?),
            Method::Breaks => breaks::respond(&app.feed, &app.site.analyst, &request.params()?)?,
            _ => json(&Success { result: app.feed.answer(&request)? }),
        })
    })
    .await
}

/// Notices for an `EventSource`. They take no subscription slot, so open tabs keep no program out.
async fn get_events(
    State(app): State<Arc<App>>,
    query: Result<Query<SubscribeRequest>, QueryRejection>,
) -> Result<Response, HttpError> {
    let Query(request) =
        query.map_err(|error| Refusal::new(RefusalCode::Malformed, error.body_text()))?;
    blocking(move || Ok(events::stream(app.feed.observe(&request)?))).await
}

async fn receive(request: HttpRequest, timeout: Duration) -> Result<Bytes, HttpError> {
    let refuse = |status| {
        let message = match status {
            StatusCode::PAYLOAD_TOO_LARGE => "a request can have 1 MiB at most",
            _ => "the request did not arrive whole",
        };
        HttpError::new(status, RefusalCode::Malformed, message)
    };
    if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(refuse(StatusCode::PAYLOAD_TOO_LARGE));
    }
    let body = tokio::time::timeout(timeout, Bytes::from_request(request, &())).await;
    body.map_err(|_| refuse(StatusCode::REQUEST_TIMEOUT))?.map_err(|error| refuse(error.status()))
}
