//! The readers, through the public API.
#![cfg(test)]

mod cases;
mod damage;
mod discovery;
mod formats;
mod live_database;
mod places;
mod projects;
mod scratch;
#[path = "../support/mod.rs"]
mod support;
