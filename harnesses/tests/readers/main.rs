//! The readers, through the public API.
#![cfg(test)]

mod cases;
mod cline;
mod copilot;
mod damage;
mod discovery;
mod events;
mod formats;
mod goose;
mod kilo;
mod live_database;
mod openclaw;
mod pinned;
mod places;
mod projects;
mod qwen;
mod registry;
mod scratch;
#[path = "../support/mod.rs"]
mod support;
mod timing;
