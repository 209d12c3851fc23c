//! The web page over HTTP.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use stepfeed_insight::History;
use stepfeed_page::{Outcome, locked_html, problem_html};

use crate::app::App;
use crate::reply::HttpError;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
                      img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";
/// Relative dates and open windows move with the clock, and an open page follows in these steps.
const CLOCK_STEP_MS: u64 = 60_000;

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
    let now_ms = app.feed.now_ms();
    let revision = revision(app, now_ms)?;
    let etag = format!("\"{revision}\"");
    if request.headers.get(header::IF_NONE_MATCH).is_some_and(|it| *it == etag) {
        return Ok((StatusCode::NOT_MODIFIED, [(header::ETAG, etag)]).into_response());
    }

    let mut asked = stepfeed_page::Request::new(path, now_ms);
    (asked.query, asked.root) = (request.uri.query().unwrap_or_default(), &root);
    asked.revision = Some(&revision);
    let page = app.site.respond(&*app.feed, &asked)?;
    let status = match page.outcome {
        Outcome::Found => StatusCode::OK,
        Outcome::Invalid => StatusCode::BAD_REQUEST,
        Outcome::NotFound => StatusCode::NOT_FOUND,
    };
    let headers =
        [(header::CONTENT_TYPE, page.media_type), (header::CONTENT_SECURITY_POLICY, POLICY)];
    Ok((status, headers, [(header::ETAG, etag)], page.body).into_response())
}

/// Changes whenever a view may have. It is taken before the view, which is thus never older.
fn revision(app: &App, now_ms: u64) -> Result<String, stepfeed_feed::Error> {
    let mut hasher = DefaultHasher::new();
    let unread = app.feed.unread()?;
    let unread = [unread.refused_files, unread.skipped_records, unread.damaged_calls];
    (app.started, app.feed.through()?.as_str(), unread, now_ms / CLOCK_STEP_MS).hash(&mut hasher);
    Ok(format!("{:x}", hasher.finish()))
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
