//! `serve` and `watch`, as processes that run until they get a signal.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

mod browser;
mod firefox;
mod page;
mod process;
mod runners;
mod serve;
mod signals;
mod watch;
