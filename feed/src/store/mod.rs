//! The SQLite file: its connections, and one module for each kind of thing in it.
//!
//! A row for each call would cost more to write than the call costs to parse. So calls are packed
//! into *chunks*, each a stretch of one session, and a compact lookup says which chunk has a key.

mod blob;
mod bloom;
pub(crate) mod changes;
mod checkpoint;
pub(crate) mod chunks;
mod codec;
pub(crate) mod database;
mod formats;
pub(crate) mod identity;
pub(crate) mod lookup;
pub(crate) mod losses;
mod members;
pub(crate) mod meta;
pub(crate) mod notes;
pub(crate) mod record;
mod salvage;
pub(crate) mod sessions;
pub(crate) mod sources;
pub(crate) mod tag_rules;
mod tagged;
pub(crate) mod tombstones;
pub(crate) mod transaction;
pub(crate) mod window;
