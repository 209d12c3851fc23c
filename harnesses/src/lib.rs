#![doc = include_str!("../README.md")]
// Each reader uses only a part of the shared mechanics.
#![cfg_attr(not(feature = "all"), allow(dead_code, unused_imports, unused_macros))]

mod agents;
mod call;
mod error;
mod file;
mod home;
mod json;
mod lines;
mod output;
mod own_folder;
mod recognise;
mod sessions;
mod sighting;
mod source;
mod stores;
mod walk;

pub use call::{Call, CallKind, Labels};
pub use error::{ReadError, Refused, UnusablePlace};
pub use home::Home;
pub use output::{MAX_TIME_MS, MAX_TOKENS, Position, Reading, SkippedRecord, is_believable};
pub use sessions::Sessions;
pub use sighting::{Likeness, Rank, Sighting};
pub use source::{ReadOptions, Source};
pub use stores::{Found, Root, Stores};
