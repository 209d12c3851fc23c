//! The readers and the store together, through the public API.
#![cfg(test)]

mod bad_files;
mod cases;
mod copies;
mod corrections;
mod damage;
mod forgetting;
mod imports;
mod incremental;
mod life;
mod migration;
mod model;
mod operations;
mod released;
mod runners;
mod sharing;
mod support;
mod upkeep;
