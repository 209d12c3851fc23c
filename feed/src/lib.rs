#![doc = include_str!("../README.md")]

mod announce;
mod calls;
mod check;
mod cursor;
mod error;
mod feed;
#[cfg(feature = "follow")]
mod follow;
mod forget;
mod health;
mod history;
mod notes;
mod operations;
mod readers;
mod repair;
mod rows;
mod scan;
mod sharing;
mod store;
mod subscriptions;
mod writer;

pub use check::Damage;
pub use error::Error;
pub use feed::Feed;
#[cfg(feature = "follow")]
pub use follow::{FollowOptions, Following, Trouble};
pub use health::{Conflict, Health, LeftOut};
pub use operations::Reply;
pub use scan::{Progress, Scan};
pub use sharing::{Changes, Entry, Filing};
pub use stepfeed_call::{Call, CallKind, History, Labels, Scope, SessionInfo, Tags};
pub use store::identity::{Basis, Deletion, Identity, Revision};
pub use store::losses::LostCalls;
pub use store::sources::SkippedInSource;
pub use store::tag_rules::TagRules;
pub use store::transaction::Waiting;
pub use subscriptions::{Drain, Next, Subscription};
pub use writer::Imported;
pub use {
    rusqlite, stepfeed_contract as contract, stepfeed_harnesses as harnesses,
    stepfeed_runner_ids as runner_ids,
};
