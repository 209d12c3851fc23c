//! Authentication: a request needs the token, a loopback `Host`, and no foreign `Origin`.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use stepfeed_contract::{Refusal, RefusalCode};

use crate::app::{App, Phase};
use crate::reply::HttpError;

/// Marks a connection once one of its requests has been authenticated.
#[derive(Clone, Default)]
pub(crate) struct Authenticated(Arc<AtomicBool>);

impl Authenticated {
    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Every request is authenticated before it is routed.
pub(crate) async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = authenticate(&app, request, next).await.into_response();
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn authenticate(app: &App, request: Request, next: Next) -> Result<Response, HttpError> {
    let headers = request.headers();
    check_site(headers)?;
    if link_token(&request).is_some_and(|token| app.token.is(token)) {
        let (name, token) = (cookie_name(app), app.token.as_str());
        let cookie = format!("{name}={token}; Path=/; HttpOnly; SameSite=Strict");
        return Ok(([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response());
    }
    if !(has_bearer_token(app, headers) || has_cookie(app, headers)) {
        let message = "send the token as a bearer token, or open the link that the server printed";
        return Err(HttpError::new(StatusCode::UNAUTHORIZED, RefusalCode::NotPermitted, message));
    }
    if let Some(Authenticated(flag)) = request.extensions().get() {
        flag.store(true, Ordering::Relaxed);
    }
    match app.reach(Phase::Serving).await {
        Phase::Serving | Phase::Draining { imported: true } => Ok(next.run(request).await),
        _ => Err(Refusal::new(RefusalCode::Draining, "the provider is stopping").into()),
    }
}

/// A foreign `Host` is a name that somebody has pointed at this machine. Its port may be any,
/// since a tunnel changes it.
fn check_site(headers: &HeaderMap) -> Result<(), Refusal> {
    let refuse = |message| Err(Refusal::new(RefusalCode::NotPermitted, message));
    let hosts: Vec<_> = headers.get_all(header::HOST).iter().map(HeaderValue::to_str).collect();
    let own_origin = match hosts[..] {
        [Ok(host)] if is_loopback(host) => format!("http://{host}"),
        _ => return refuse("the Host must be localhost or a loopback address"),
    };
    if headers.get_all(header::ORIGIN).iter().any(|origin| *origin != own_origin) {
        return refuse("requests from other origins are not admitted");
    }
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        !host.contains('@')
            && (name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback()))
    })
}

fn link_token(request: &Request) -> Option<&str> {
    let is_link = request.method() == Method::GET && request.uri().path() == "/";
    let query = request.uri().query().filter(|_| is_link)?;
    query.split('&').find_map(|pair| pair.strip_prefix("token="))
}

fn has_bearer_token(app: &App, headers: &HeaderMap) -> bool {
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    credentials.and_then(|text| text.split_once(' ')).is_some_and(|(scheme, token)| {
        scheme.eq_ignore_ascii_case("bearer") && app.token.is(token.trim())
    })
}

/// To `SameSite`, a page on another port is the same site, so the browser is asked as well.
fn has_cookie(app: &App, headers: &HeaderMap) -> bool {
    let is_own = headers.get("sec-fetch-site").is_none_or(|it| it == "same-origin" || it == "none");
    let name = cookie_name(app);
    // Other programs' cookies for this host come along, and need not be ASCII.
    let is_ours = |line: &HeaderValue| {
        let line = String::from_utf8_lossy(line.as_bytes());
        let mut cookies = line.split(';').filter_map(|pair| pair.trim().split_once('='));
        cookies.any(|(key, token)| key == name && app.token.is(token))
    };
    is_own && headers.get_all(header::COOKIE).iter().any(is_ours)
}

/// Browsers share cookies between the ports of a host.
fn cookie_name(app: &App) -> String {
    format!("stepfeed-{}", app.port)
}
