//! The web page over HTTP.

use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use crate::app::App;
use crate::page::{locked_html, problem_html};
use crate::reply::HttpError;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
                      img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// Whether a person is to read the answer. A program's requests are answered in JSON.
pub(crate) fn is_for_page(request: &Request) -> bool {
    matches!(*request.method(), Method::GET | Method::HEAD)
        && !matches!(request.uri().path(), "/rpc" | "/events")
}

pub(crate) fn respond(app: &App, request: &Parts) -> Result<Response, HttpError> {
    // A browser asks below its root, and the holder of the token need not.
    let (root, path) = match app.browser_key.strip_root(request.uri.path()) {
        Some(path) => (app.browser_key.root(), path),
        None => (String::new(), request.uri.path()),
    };
    let (status, media_type, body) =
        crate::page::render(&app.analyst, &app.feed, &root, path, &request.uri)?;
    let headers = [(header::CONTENT_TYPE, media_type), (header::CONTENT_SECURITY_POLICY, POLICY)];
    Ok((status, headers, body).into_response())
}

pub(crate) fn error_page(HttpError(status, refusal): &HttpError) -> Response {
    let document = match *status {
        StatusCode::UNAUTHORIZED => {
            let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
            return (*status, challenge, Html(locked_html())).into_response();
        }
        StatusCode::FORBIDDEN => problem_html(
            "This address is not served",
            &refusal.message,
            "Open the link that `stepfeed serve` printed. From another machine, use an SSH tunnel.",
        ),
        StatusCode::SERVICE_UNAVAILABLE => problem_html(
            "stepfeed is stopping",
            &refusal.message,
            "Run `stepfeed serve` again, and reload this page.",
        ),
        _ => problem_html(
            "The store cannot be read",
            &refusal.message,
            "`stepfeed doctor` checks the store, and says what to do.",
        ),
    };
    (*status, Html(document)).into_response()
}
