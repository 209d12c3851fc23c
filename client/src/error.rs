//! Why a call to a server fails.

use std::io;

use stepfeed_contract::Refusal;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The text is not what a server prints.
    #[error("a server's URL has the form http://127.0.0.1:PORT/?token=TOKEN")]
    InvalidUrl,
    /// The server refused the request, or ended a subscription with a reason.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The server cannot be reached, or the connection broke.
    #[error("no connection to the server: {0}")]
    Connection(#[from] io::Error),
    /// The server ended a subscription, as it does when it stops.
    #[error("the server has stopped")]
    Stopped,
    /// What was sent or received is not the contract's JSON.
    #[error("not a message of the feed: {0}")]
    Json(#[from] serde_json::Error),
}

pub(crate) type Result<T> = std::result::Result<T, ClientError>;
