//! How a browser is let in without holding the token.
//!
//! Browsers send a host's cookies to all its ports, but only to the cookie's path. So the page lies
//! below a root that cannot be guessed, and the cookie is for that root alone: no other server gets
//! it. The root without the cookie opens nothing, so an address can be shown or bookmarked.

use axum::http::{HeaderMap, HeaderValue, header};

use crate::token::Token;

const COOKIE_NAME: &str = "stepfeed";
/// The page's `resume.js` knows a root by its length.
const ROOT_BYTES: usize = 8;
const COOKIE_BYTES: usize = 16;

pub(crate) struct BrowserKey {
    root: Token,
    cookie: Token,
}

impl BrowserKey {
    /// It follows from the token, so an open page outlasts a restart as the token does.
    pub(crate) fn new(token: &Token) -> Self {
        Self {
            root: token.derive("root", ROOT_BYTES),
            cookie: token.derive("cookie", COOKIE_BYTES),
        }
    }

    /// What comes before the page's paths.
    pub(crate) fn root(&self) -> String {
        format!("/{}", self.root.as_str())
    }

    /// The rest of a path, if it lies below the root.
    pub(crate) fn strip_root<'a>(&self, path: &'a str) -> Option<&'a str> {
        let first = path.split('/').nth(1)?;
        self.root.is(first).then(|| path.get(first.len() + 1..)).flatten()
    }

    /// `Lax`, since `Strict` would keep the cookie from a link that is clicked on another site.
    pub(crate) fn set_cookie(&self) -> String {
        let (value, root) = (self.cookie.as_str(), self.root());
        format!("{COOKIE_NAME}={value}; Path={root}; HttpOnly; SameSite=Lax")
    }

    /// Another site may lead the user to the page, but not load it. To `SameSite`, a page on
    /// another port is the same site, so the browser is asked who sent the request.
    pub(crate) fn admits(&self, path: &str, headers: &HeaderMap) -> bool {
        let is_own =
            headers.get("sec-fetch-site").is_none_or(|it| it == "same-origin" || it == "none");
        let is_visit = headers.get("sec-fetch-dest").is_some_and(|it| it == "document");
        // Other programs' cookies for this host come along, and need not be ASCII.
        let is_ours = |line: &HeaderValue| {
            let line = String::from_utf8_lossy(line.as_bytes());
            let mut cookies = line.split(';').filter_map(|pair| pair.trim().split_once('='));
            cookies.any(|(name, value)| name == COOKIE_NAME && self.cookie.is(value))
        };
        (is_own || is_visit)
            && self.strip_root(path).is_some()
            && headers.get_all(header::COOKIE).iter().any(is_ours)
    }
}
