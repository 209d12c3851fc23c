//! Replies and refusals as HTTP responses, and work that must stay off the server's thread.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use stepfeed_contract::{Refusal, RefusalCode};

/// A refusal, and the status that it is sent with.
pub(crate) struct HttpError(pub(crate) StatusCode, pub(crate) Refusal);

impl HttpError {
    pub(crate) fn new(status: StatusCode, code: RefusalCode, message: &str) -> Self {
        Self(status, Refusal::new(code, message))
    }
}

impl From<Refusal> for HttpError {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal.code {
            RefusalCode::Malformed
            | RefusalCode::InvalidRequest
            | RefusalCode::UnknownHarness
            | RefusalCode::RangeTooLarge => StatusCode::BAD_REQUEST,
            RefusalCode::NotPermitted => StatusCode::FORBIDDEN,
            RefusalCode::UnknownMethod => StatusCode::NOT_FOUND,
            RefusalCode::CursorExpired => StatusCode::GONE,
            RefusalCode::SubscriptionCapacity => StatusCode::TOO_MANY_REQUESTS,
            RefusalCode::Draining => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, refusal)
    }
}

impl From<stepfeed_feed::Error> for HttpError {
    fn from(error: stepfeed_feed::Error) -> Self {
        Refusal::from(error).into()
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        let challenge = (self.0 == StatusCode::UNAUTHORIZED).then_some(challenge);
        (self.0, challenge, json(&self.1)).into_response()
    }
}

pub(crate) fn json(body: &impl Serialize) -> Response {
    match serde_json::to_vec(body) {
        Ok(body) => ([(header::CONTENT_TYPE, "application/json")], body).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Runs `work` on a worker. Every use of the feed goes through here, since it can block.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, HttpError> + Send + 'static,
) -> Result<T, HttpError> {
    let failed = |_| Refusal::new(RefusalCode::from("internal"), "the request failed");
    tokio::task::spawn_blocking(work).await.map_err(failed)?
}
