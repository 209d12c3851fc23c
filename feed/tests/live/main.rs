//! Subscriptions, and following files as they change.
#![allow(clippy::unwrap_used, clippy::panic)]

mod following;
mod subscriptions;

/// Only a failing test waits this long.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);
