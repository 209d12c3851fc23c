//! Why a server does not start.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

/// Why a server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// Other machines could reach the address.
    #[error("{0} is not a loopback address, and the feed is for this machine only")]
    NotLoopback(SocketAddr),
    /// Something else listens there.
    #[error("{0} is in use, perhaps by another stepfeed")]
    InUse(SocketAddr),
    /// The token's file cannot be read or written.
    #[error("cannot keep the token in {}", path.display())]
    Token {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: io::Error,
    },
    /// The system refused a socket or a thread.
    #[error(transparent)]
    Io(#[from] io::Error),
}
