//! The readers and the store together, through the public API.
#![cfg(test)]

mod bad_files;
mod cases;
mod copies;
mod incremental;
mod model;
mod operations;
mod released;
mod support;
mod upkeep;
