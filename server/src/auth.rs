//! Authentication: a request needs the token, a loopback `Host`, and no foreign `Origin`.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use stepfeed_contract::{Refusal, RefusalCode};

use crate::app::{App, Phase};
use crate::pages;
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
    let is_for_page = pages::is_for_page(&request);
    let mut response = match authenticate(&app, request, next).await {
        Err(error) if is_for_page => pages::error_page(&error),
        outcome => outcome.into_response(),
    };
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
    let is_for_page = pages::is_for_page(&request);
    if let Some(address) = link_target(app, request.uri()).filter(|_| is_for_page) {
        let cookie = [(header::SET_COOKIE, app.browser_key.set_cookie())];
        return Ok((cookie, Redirect::to(&address)).into_response());
    }
    let has_cookie = is_for_page && app.browser_key.admits(request.uri().path(), headers);
    if !(has_cookie || has_bearer_token(app, headers)) {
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

/// Where a link with the token leads: to the same view below the root, without the token.
fn link_target(app: &App, link: &Uri) -> Option<String> {
    let (tokens, others): (Vec<_>, Vec<_>) =
        link.query()?.split('&').partition(|pair| pair.starts_with("token="));
    let path = app.browser_key.strip_root(link.path()).unwrap_or(link.path());
    let separator = if others.is_empty() { "" } else { "?" };
    (app.token.is(tokens.first()?.strip_prefix("token=")?))
        .then(|| format!("{}{path}{separator}{}", app.browser_key.root(), others.join("&")))
}

fn has_bearer_token(app: &App, headers: &HeaderMap) -> bool {
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    credentials.and_then(|text| text.split_once(' ')).is_some_and(|(scheme, token)| {
        scheme.eq_ignore_ascii_case("bearer") && app.token.is(token.trim())
    })
}
