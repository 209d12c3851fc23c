//! The readers and the store together, through the public API.
#![cfg(test)]

mod cases;
mod copies;
mod damage;
mod discovery;
mod formats;
mod incremental;
mod model;
mod operations;
mod released;
mod support;
mod upkeep;
