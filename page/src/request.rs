//! What a site is asked, and what it answers. Neither knows of HTTP.

/// An address that is asked for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The path below the root, such as `/breaks`.
    pub path: &'a str,
    /// What follows the `?`, still encoded.
    pub query: &'a str,
    /// The time in Unix milliseconds, from which `7d` counts back and caches count down.
    pub now_ms: u64,
    /// What links put before every path: nothing, or a path with no slash at its end.
    pub root: &'a str,
    /// Any word that changes when the history does. An open page sends it back as `If-None-Match`,
    /// and takes the status 304 to mean that it is current.
    pub revision: Option<&'a str>,
}

impl<'a> Request<'a> {
    /// A request for an address such as `/breaks?since=7d`, with no root and no revision.
    pub fn new(address: &'a str, now_ms: u64) -> Self {
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        Self { path, query, now_ms, root: "", revision: None }
    }
}

/// A document, or a file that documents load.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// Whether this is what was asked for, or a page that says why not.
    pub outcome: Outcome,
    /// The body's type, such as `text/html; charset=utf-8`.
    pub media_type: &'static str,
    /// The text.
    pub body: String,
}

/// How a request went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The body is what was asked for.
    Found,
    /// A query parameter cannot be used, and the body says which.
    Invalid,
    /// There is no such view, session or finding.
    NotFound,
}
