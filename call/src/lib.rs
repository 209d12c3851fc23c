#![doc = include_str!("../README.md")]

mod call;
mod events;
mod history;
mod labels;
pub mod limits;
mod rate_limits;
mod release;
mod tags;
mod wire;

pub use call::{Call, CallKind};
pub use events::{Event, Events};
pub use history::{History, Scope, SessionInfo, Unread};
pub use labels::Labels;
pub use rate_limits::{RateLimits, RateWindow};
pub use release::{Release, release};
pub use stepfeed_contract::{self as contract, Tokens};
pub use tags::{InvalidTag, Tags};
