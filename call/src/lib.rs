#![doc = include_str!("../README.md")]

mod call;
mod history;
mod labels;
pub mod limits;
mod wire;

pub use call::{Call, CallKind};
pub use history::{History, Scope, SessionInfo};
pub use labels::Labels;
pub use stepfeed_contract::{self as contract, Tokens};
