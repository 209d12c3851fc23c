#![doc = include_str!("../README.md")]

mod client;
mod error;
mod history;
mod notices;
mod reader;

pub use client::Client;
pub use error::ClientError;
pub use notices::Notices;
pub use reader::{Reader, Update};
/// The requests, replies and rows that the client's methods take and give.
pub use stepfeed_contract as contract;
/// The events that [`Client::announce`] sends.
pub use stepfeed_runner_ids as runner_ids;
