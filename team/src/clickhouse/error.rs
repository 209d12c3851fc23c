//! Why a push or a pull stopped.

use std::io;

/// Why a push or a pull stopped. Running it again doubles nothing. No message holds the password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The store or the records are at fault, and not the server.
    #[error(transparent)]
    Local(#[from] crate::Error),
    /// There is a password, and the address is neither HTTPS nor on this machine.
    #[error("the password would cross the network unencrypted; use https")]
    Unencrypted,
    /// No connection could be made.
    #[error("cannot connect: {0}")]
    Unreachable(String),
    /// The TLS handshake failed, as it does for a certificate that the system does not trust.
    #[error("no trusted connection: {0}")]
    Untrusted(String),
    /// The server was silent for too long.
    #[error("the server did not answer in time")]
    Timeout,
    /// The connection ended early.
    #[error("the connection broke: {0}")]
    Broken(String),
    /// The server does not accept the user and password.
    #[error("the server refused the user or the password")]
    Login,
    /// The user may only read, or the table is read-only for now.
    #[error("the server is read-only for this user: {0}")]
    ReadOnly(String),
    /// The server has no room.
    #[error("the server's disk is full: {0}")]
    Full(String),
    /// The database or its table is not there.
    #[error("nothing has been pushed to this database")]
    Missing,
    /// ClickHouse reported another error.
    #[error("the server failed with code {code}: {message}")]
    Server {
        /// ClickHouse's number for the error.
        code: u32,
        /// Its words.
        message: String,
    },
    /// What answered is not ClickHouse's HTTP interface, or a proxy before it has failed.
    #[error("the answer is not from ClickHouse's HTTP interface: {0}")]
    NotClickHouse(String),
}

/// ClickHouse's code for a missing right.
pub(super) const ACCESS_DENIED: u32 = 497;
/// A message can quote a whole query, or a row.
const MESSAGE_CHARS: usize = 300;

impl Error {
    /// The error that a reply's text reports, which may follow the start of a result.
    pub(super) fn in_reply(text: &str) -> Option<Self> {
        let (code, message) = text.match_indices("Code: ").find_map(|(at, start)| {
            let (code, rest) = text[at + start.len()..].split_once([',', '.'])?;
            Some((code.parse().ok()?, rest.split_once("Exception: ")?.1))
        })?;
        let message = excerpt(message.split(", e.what() = ").next().unwrap_or_default());
        Some(match code {
            192..=195 | 516 => Self::Login,
            164 | 242 => Self::ReadOnly(message),
            243 => Self::Full(message),
            _ if message.contains("No space left") => Self::Full(message),
            60 | 81 => Self::Missing,
            _ => Self::Server { code, message },
        })
    }
}

pub(super) fn excerpt(text: &str) -> String {
    text.trim().lines().next().unwrap_or_default().chars().take(MESSAGE_CHARS).collect()
}

impl From<stepfeed_feed::Error> for Error {
    fn from(error: stepfeed_feed::Error) -> Self {
        Self::Local(error.into())
    }
}

/// Not `From`, so that no type of the HTTP client is a part of the API.
pub(super) fn of_transport(error: ureq::Error) -> Error {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
    match error {
        ureq::Error::Timeout(_) => Error::Timeout,
        ureq::Error::Rustls(reason) => Error::Untrusted(reason.to_string()),
        ureq::Error::Protocol(reason) => Error::NotClickHouse(reason.to_string()),
        ureq::Error::Io(reason) if reason.get_ref().is_some_and(|it| it.is::<rustls::Error>()) => {
            Error::Untrusted(reason.to_string())
        }
        ureq::Error::Io(reason) => match reason.kind() {
            TimedOut => Error::Timeout,
            BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => {
                Error::Broken(reason.to_string())
            }
            _ => Error::Unreachable(reason.to_string()),
        },
        other => Error::Unreachable(other.to_string()),
    }
}

/// An error while a reply is read, when the server was plainly reachable.
pub(super) fn of_reading(error: io::Error) -> Error {
    match of_transport(error.into()) {
        Error::Unreachable(reason) | Error::NotClickHouse(reason) => Error::Broken(reason),
        other => other,
    }
}

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;
