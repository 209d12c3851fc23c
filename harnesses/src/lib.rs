#![doc = include_str!("../README.md")]
// Each reader uses only a part of the shared mechanics.
#![cfg_attr(not(feature = "all"), allow(dead_code, unused_imports, unused_macros))]

mod agents;
mod changes;
mod error;
mod file;
mod found;
mod home;
mod input;
mod json;
mod lines;
mod output;
mod own_folder;
mod position;
mod recognise;
mod repository;
mod sessions;
mod sighting;
mod source;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stores;
mod unknown_usage;
mod walk;

pub use agents::{HARNESSES, KNOWN_AGENTS, KnownAgent};
pub use error::{ReadError, Refused, UnusablePlace};
pub use found::{Found, Root};
pub use home::Home;
pub use input::ReadOptions;
pub use output::Reading;
pub use position::{Pass, PassReason, Position, SkippedRecord};
pub use repository::Repository;
pub use sessions::Sessions;
pub use sighting::{Likeness, Rank, Sighting};
pub use source::Source;
pub use stepfeed_call::{
    Call, CallKind, Event, Events, History, Labels, Scope, SessionInfo, Tokens, Unread,
};
pub use stores::Stores;
