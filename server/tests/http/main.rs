//! The server and the client, on real sockets. The reference crate's types decode every reply.
#![allow(clippy::unwrap_used, clippy::panic)]

mod admission;
#[cfg(feature = "client")]
mod client;
mod limits;
mod operations;
mod page;
#[cfg(feature = "client")]
mod relay;
mod streams;
mod support;
