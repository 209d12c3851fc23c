#![doc = include_str!("../README.md")]

mod calls;
mod cursor;
mod error;
mod feed;
#[cfg(feature = "follow")]
mod follow;
mod forget;
mod health;
mod history;
mod operations;
mod readers;
mod scan;
mod store;
mod subscriptions;
mod writer;

pub use calls::SessionInfo;
pub use error::Error;
pub use feed::Feed;
#[cfg(feature = "follow")]
pub use follow::{FollowOptions, Following, Trouble};
pub use health::{Conflict, Health, SkippedInSource};
pub use operations::Reply;
pub use scan::{Progress, Scan};
pub use subscriptions::{Drain, Next, Subscription};
