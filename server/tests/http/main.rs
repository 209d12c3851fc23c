//! The server and the client, on real sockets. The reference crate's types decode every reply.
#![allow(clippy::unwrap_used, clippy::panic)]

mod admission;
mod announce;
mod breaks;
mod client;
mod limits;
mod operations;
mod page;
mod relay;
mod streams;
mod support;
